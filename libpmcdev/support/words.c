// SPDX-License-Identifier: MIT
/* Strings, names and the lines of small files.  words.h describes each call. */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "support/words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

void pmcs_append(char *text, size_t size, const char *format, ...)
{
	size_t used = strnlen(text, size);
	va_list args;

	va_start(args, format);
	vsnprintf(text + used, size - used, format, args);
	va_end(args);
}

void pmcs_make_one_line(char *text)
{
	for (; *text; text++)
		if ((unsigned char)*text < ' ' || *text == 0x7f)
			*text = '?';
}

size_t pmcs_trimmed(const char *text, size_t length)
{
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return length;
}

void pmcs_copy_lower(char *to, const char *from)
{
	while (*from)
		*to++ = pmcs_lower(*from++);
	*to = '\0';
}

bool pmcs_same_name(const char *a, const char *b)
{
	while (*a && pmcs_lower(*a) == pmcs_lower(*b))
		a++, b++;
	return !*a && !*b;
}

bool pmcs_is_word(const char *text, size_t length, const char *word)
{
	if (strlen(word) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if (pmcs_lower(text[i]) != word[i])
			return false;
	return true;
}

bool pmcs_next_word(const char **list, char word[PMC_NAME_SIZE])
{
	const char *start = *list + strspn(*list, BLANKS);
	size_t length = strcspn(start, BLANKS);

	*list = start + length;
	if (length >= PMC_NAME_SIZE)
		length = PMC_NAME_SIZE - 1;
	memcpy(word, start, length);
	word[length] = '\0';
	return length;
}

static bool ends_word(char c)
{
	return !c || c == ' ' || c == '\t';
}

bool pmcs_has_word(const char *list, const char *name)
{
	while (*list) {
		const char *rest = name;

		while (!ends_word(*list) &&
		       pmcs_lower(*list) == pmcs_lower(*rest))
			list++, rest++;
		if (!*rest && rest != name && ends_word(*list))
			return true;
		while (!ends_word(*list))
			list++;
		list += !!*list;
	}
	return false;
}

char *pmcs_lines_begin(char *text)
{
	char *to;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	/* Text that is pasted from a web page has no-break spaces. */
	to = text;
	for (const char *from = text; *from;) {
		if (strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) !=
		    0) {
			*to++ = *from++;
			continue;
		}
		*to++ = ' ';
		from += strlen(NO_BREAK_SPACE);
	}
	*to = '\0';
	return text;
}

char *pmcs_lines_next(char **text)
{
	char *line = *text, *end = line + strcspn(line, "\r\n");

	*text = end + !!*end + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

bool pmcs_read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, line, size - 1);

	if (fd >= 0)
		close(fd);
	line[got > 0 ? got : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got > 0;
}
