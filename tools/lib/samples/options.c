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

/* A comma between brackets, as in "pair<int, int>", does not end a name. */
static size_t name_length(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (list[length] != ',' || depth);
	     length++) {
		if (strchr("<(", list[length]))
			depth++;
		else if (depth && strchr(">)", list[length]))
			depth--;
	}
	return length;
}

void choose_names(void *to, const char *list)
{
	struct choice *choice = to;
	const char *rest = list;

	do {
		size_t length = name_length(rest += strspn(rest, BLANKS));

		if (!length)
			die("an empty name in '%s'; give names with commas between them",
			    list);
		choice_add(choice,
			   must_format("%.*s", (int)pmcs_trimmed(rest, length),
				       rest));
		rest += length;
	} while (*rest++);
}

void choice_add(struct choice *choice, const char *name)
{
	choice->names = (const char **)grow((void *)choice->names,
					    choice->count, sizeof(name));
	choice->names[choice->count++] = name;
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

/* Whether @name is in @choice, wholly or up to a character of @ends. */
static bool is_chosen(const struct choice *choice, const char *name,
		      const char *ends)
{
	for (size_t i = 0; i < choice->count; i++) {
		size_t length = strlen(choice->names[i]);

		if (!strncmp(name, choice->names[i], length) &&
		    strchr(ends, name[length]))
			return true;
	}
	return !choice->count;
}

bool is_chosen_comm(const char *comm)
{
	return is_chosen(&reading.comms, comm, "");
}

bool is_chosen_library(const char *path)
{
	return is_chosen(&reading.libraries, path, "") ||
	       is_chosen(&reading.libraries, basename(path), "");
}

/* Parameters follow a '(', a template's arguments a '<', and a clone's number a '.'. */
bool is_chosen_function(const char *name)
{
	const char *blank = name + strcspn(name, " (<");

	/* A template's name comes after the type that it returns. */
	return is_chosen(&reading.functions, name, "(<.") ||
	       (*blank == ' ' && is_chosen_function(blank + 1));
}
