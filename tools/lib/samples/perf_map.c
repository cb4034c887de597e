// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a perf map, in which a runtime names its just-in-time code.  Each line is
 * "START SIZE NAME", with both numbers in hexadecimal.  Where two overlap the later
 * wins, since the runtime has used the memory again.  code.h describes the call.
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../print.h"
#include "code.h"

#define MAX_SIZE_MIB 1024

/* Takes a number and the blanks after it, or returns false. */
static bool take_number(char **text, uint64_t *number)
{
	char *start = *text + strspn(*text, BLANKS);

	errno = 0;
	*number = strtoull(start, text, 16);
	return isxdigit((unsigned char)*start) && !errno &&
	       isblank((unsigned char)**text);
}

static bool take_line(struct code *code, char *line)
{
	struct mapping function = { 0 };
	uint64_t size;

	line[pmcs_trimmed(line, strlen(line))] = '\0';
	if (!*line)
		return true;
	if (!take_number(&line, &function.start) ||
	    !take_number(&line, &size) ||
	    __builtin_add_overflow(function.start, size, &function.end))
		return false;
	function.name = demangle(line + strspn(line, BLANKS));
	if (size)
		code->jitted = space_map(code->jitted, function);
	return true;
}

void perf_map_load(struct image *image, int fd, const char *path)
{
	struct stat status;
	FILE *file = fdopen(fd, "r");
	size_t room, bad = 0;
	char *text = NULL;

	if (!file)
		die("out of memory");
	if (!fstat(fd, &status) && status.st_size > (off_t)MAX_SIZE_MIB << 20) {
		note("'%s' is larger than %d MiB, so its code has no names",
		     path, MAX_SIZE_MIB);
		fclose(file);
		return;
	}
	while (getline(&text, &room, file) > 0)
		for (char *rest = pmcs_lines_begin(text); *rest;)
			bad += !take_line(image->code, pmcs_lines_next(&rest));
	if (bad)
		note("'%s' has %zu line%s other than 'START SIZE NAME', whose code has no names",
		     path, bad, pmcs_plural(bad));
	free(text);
	fclose(file);
}
