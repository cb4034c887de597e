/* SPDX-License-Identifier: MIT */
/*
 * Helpers for strings, names and the lines of small files, which the library's
 * parsers and the commands share.
 *
 * Names are compared without regard to letter case, and always as ASCII.  libc's
 * calls for that follow the locale, which belongs to the host program.
 */
#ifndef PMCDEV_SUPPORT_WORDS_H
#define PMCDEV_SUPPORT_WORDS_H

#include "support/base.h"

#define BLANKS " \t"

static inline char pmcs_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c);
}

static inline bool pmcs_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Appends to the string in @text, a buffer of @size bytes.  Any excess is cut off. */
void pmcs_append(char *text, size_t size, const char *format, ...) PRINTF(3);

/* Makes each control character a '?', so that @text stays on one line. */
void pmcs_make_one_line(char *text);

/* The length of the first @length bytes of @text, without the blanks at their end. */
size_t pmcs_trimmed(const char *text, size_t length);

/* Copies a string in lower case.  @to must have room for it. */
void pmcs_copy_lower(char *to, const char *from);

/* Whether two strings are equal but for letter case. */
bool pmcs_same_name(const char *a, const char *b);

/* Whether the first @length bytes of @text are @word, which is in lower case. */
bool pmcs_is_word(const char *text, size_t length, const char *word);

/*
 * Copies the next of the blank-separated words in *@list, cutting it short if it
 * is too long, and moves *@list past it.  Returns false if there are no more.
 */
bool pmcs_next_word(const char **list, char word[PMC_NAME_SIZE]);

/* Whether @name is one of the blank-separated words in @list. */
bool pmcs_has_word(const char *list, const char *name);

/*
 * Prepares the text of a file that a person wrote, with whatever editor.  Turns
 * no-break spaces into plain ones, in place, and returns where the first line
 * begins, after any byte order mark.
 */
char *pmcs_lines_begin(char *text);

/*
 * Returns the line at *@text, and moves *@text to the next.  The line may end
 * with CR, LF or both, and a NUL is written there.
 */
char *pmcs_lines_next(char **text);

/*
 * Reads the first line of a small file, such as one in sysfs, without its
 * newline.  If nothing can be read, returns false and leaves @line empty.
 */
bool pmcs_read_line(const char *path, char *line, size_t size);

#endif /* PMCDEV_SUPPORT_WORDS_H */
