// SPDX-License-Identifier: GPL-2.0
/* The options that all readers of recordings have.  samples.h describes each call. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "samples.h"

struct reading reading;

void choose_input(const char *path)
{
	if (reading.input)
		die("more than one recording ('%s' and '%s'); give one",
		    reading.input, path);
	reading.input = path;
}

void choose_event(const char *name)
{
	if (reading.event)
		die("more than one -e; give one event");
	reading.event = name;
}

/* Not by realpath(), which would turn /proc/PID/root into our own root. */
static const char *parse_directory(const char *what, const char *text)
{
	char *current = *text == '/' ? NULL : realpath(".", NULL);
	char *path = current ? must_format("%s/%s", current,
					   strcmp(text, ".") ? text : "") :
			       must_format("%s", text);
	size_t length = strlen(path);
	struct stat file;

	if (stat(text, &file))
		die("bad %s '%s': %s; give a directory", what, text,
		    strerror(errno));
	if (!S_ISDIR(file.st_mode))
		die("bad %s '%s'; give a directory", what, text);
	while (length && path[length - 1] == '/')
		path[--length] = '\0';
	free(current);
	return path;
}

void choose_symfs(const char *path)
{
	reading.symfs = parse_directory("--symfs", path);
}

void choose_debug_directory(const char *path)
{
	reading.debug_directory = parse_directory("--debug-dir", path);
}

double parse_percent(const char *what, const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(value >= 0 && value <= 100))
		die("bad %s '%s'; give a percentage from 0 to 100, such as 0.5",
		    what, text);
	return value;
}
