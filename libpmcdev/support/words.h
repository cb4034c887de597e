/* SPDX-License-Identifier: MIT */
/*
 * Strings, names and the lines of small files.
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

/* Adds to the string in @text, which has room for @size bytes; cuts the rest off. */
void pmcs_append(char *text, size_t size, const char *format, ...) PRINTF(3);
/* Makes each control character a '?', so that @text stays on one line. */
void pmcs_make_one_line(char *text);

/* @length less the blanks at the end of that much of @text. */
size_t pmcs_trimmed(const char *text, size_t length);
void pmcs_copy_lower(char *to, const char *from);
bool pmcs_same_name(const char *a, const char *b);
/* Whether the first @length bytes of @text are @word, which is in lower case. */
bool pmcs_is_word(const char *text, size_t length, const char *word);

/* In these two, a list is words with blanks between them. */
/* Copies the next word of *@list, if there is one, and moves past it. */
bool pmcs_next_word(const char **list, char word[PMC_NAME_SIZE]);
bool pmcs_has_word(const char *list, const char *name);

/*
 * For a file that a person wrote, with whatever editor.  The first call removes a
 * byte order mark and no-break spaces, and returns where the first line begins.
 * The second cuts a line off *@text; it may end with CR, LF or both.
 */
char *pmcs_lines_begin(char *text);
char *pmcs_lines_next(char **text);

/* The first line of a file such as sysfs has; false and empty if it has none. */
bool pmcs_read_line(const char *path, char *line, size_t size);

#endif /* PMCDEV_SUPPORT_WORDS_H */
