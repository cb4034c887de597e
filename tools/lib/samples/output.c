// SPDX-License-Identifier: GPL-2.0
/* The notes of a reader of recordings, and its output.  samples.h describes each call. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../print.h"
#include "../replace.h"
#include "samples.h"

struct pmcs_notes notes;

static const char *subject;
static const char *first_flaw; /* the first from note() */

static const char *add_note(const char *format, va_list args)
{
	char text[PATH_MAX + PMC_MESSAGE_SIZE] = "";

	if (subject)
		pmcs_append(text, sizeof(text), "%s: ", subject);
	vsnprintf(text + strlen(text), sizeof(text) - strlen(text), format,
		  args);
	if (!pmcs_notes_add(&notes, "%s", text))
		die("out of memory");
	return intern(text);
}

void note(const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = add_note(format, args);
	va_end(args);
	first_flaw = first_flaw ?: text;
}

void remark(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_note(format, args);
	va_end(args);
}

void notes_are_about(const char *path)
{
	subject = path;
}

void print_notes(FILE *out)
{
	for (size_t i = 0; i < notes.count; i++) {
		fputs("Note: ", out);
		pmcs_plain_text(out, notes.at[i]);
		fputs(".\n", out);
	}
}

void print_if_virtual(FILE *out, const struct prologue *prologue)
{
	if (prologue->summary.machine & PMC_INFO_HYPERVISOR)
		fputs("\nRecorded on a virtual or emulated CPU.\n", out);
}

static void save(void (*print)(FILE *out), const char *path)
{
	char *text;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	print(out);
	must_close_text(out);
	if (!replace_file(path, text, size))
		die("cannot write to '%s': %s; %sgive another file", path,
		    strerror(errno),
		    errno == ENOSPC || errno == EDQUOT ? "make room, or " : "");
	free(text);
}

void write_output(void (*print)(FILE *out), bool shows_notes)
{
	if (reading.output)
		save(print, reading.output);
	else
		print(stdout);
	must_flush(stdout);
	for (size_t i = 0; !shows_notes && i < notes.count; i++)
		complain("%s", notes.at[i]);
	if (reading.strict && first_flaw)
		die("the report is not whole (%s); leave out --strict to accept it",
		    first_flaw);
}

double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

const char *short_path(const char *path)
{
	static const char *current;
	size_t length;

	if (reading.whole_paths)
		return path;
	if (!current)
		current = realpath(".", NULL) ?: "/";
	length = strlen(current);
	return !strncmp(path, current, length) && path[length] == '/' ?
		       path + length + 1 :
		       path;
}
