// SPDX-License-Identifier: GPL-2.0
/*
 * Decides whether a task, time, library or function is one that the user named.  People
 * type far less than a name of C++ has.  samples.h describes each call.
 */
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "code.h"

#define ANONYMOUS "(anonymous namespace)::"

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

void choose_names(void *choice, const char *list)
{
	const char *rest = list;

	do {
		size_t length = name_length(rest += strspn(rest, BLANKS));

		if (!length)
			die("an empty name in '%s'; give names with commas between them",
			    list);
		choice_add(choice,
			   intern_format("%.*s",
					 (int)pmcs_trimmed(rest, length),
					 rest));
		rest += length;
	} while (*rest++);
}

void choice_add(struct choice *choice, const char *name)
{
	choice->names = grow(choice->names, choice->count,
			     sizeof(*choice->names));
	choice->names[choice->count++] = (struct chosen){ .text = name };
}

void choose_ids(void *context, const char *list)
{
	struct ids *ids = context;

	for (char *rest = strdupa(list); rest; ids->count++) {
		ids->at = grow(ids->at, ids->count, sizeof(*ids->at));
		ids->at[ids->count] = parse_number("id", strsep(&rest, ","), 0,
						   INT_MAX);
	}
}

static uint64_t parse_seconds(const char *text)
{
	return *text ? parse_duration("--time", intern_format("%ss", text)) : 0;
}

void choose_time(const char *span)
{
	char *end = strdupa(span), *start = strsep(&end, ",");

	if (!end || start[strspn(start, "0123456789.")] ||
	    end[strspn(end, "0123456789.")])
		die("bad --time '%s'; give one span in seconds, as in 1042.5,1043; for percentages, use 'perf report'",
		    span);
	reading.first_time = parse_seconds(start);
	reading.last_time = parse_seconds(end);
	if (*end && reading.last_time <= reading.first_time)
		die("the span '%s' of --time ends before it begins; give START,END",
		    span);
}

static bool has_id(const struct ids *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->count; i++)
		if (ids->at[i] == id)
			return true;
	return !ids->count;
}

bool is_chosen_record(const struct sample_record *record)
{
	return has_id(&reading.pids, record->pid) &&
	       has_id(&reading.tids, record->tid) &&
	       (!reading.cpus || (record->cpu < MAX_CPUS &&
				  has_cpu(reading.cpus, (long)record->cpu))) &&
	       record->time >= reading.first_time &&
	       (!reading.last_time || record->time <= reading.last_time);
}

static bool is_chosen(const struct choice *choice, const char *name,
		      bool (*fits)(const char *typed, const char *name))
{
	bool found = !choice->count;

	for (size_t i = 0; i < choice->count; i++) {
		if (fits(choice->names[i].text, name)) {
			choice->names[i].is_met = true;
			found = true;
		}
	}
	return found;
}

static bool fits_whole(const char *typed, const char *name)
{
	return !strcmp(typed, name) || !fnmatch(typed, name, 0);
}

/* Returns what follows @start in @text, or NULL if that does not begin so. */
static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL :
						     text + strlen(start);
}

static bool fits_library(const char *typed, const char *path)
{
	const char *rest = after(basename(path), typed);

	return fits_whole(typed, path) || fits_whole(typed, basename(path)) ||
	       (rest && after(rest, ".so"));
}

/* Returns @name without its blanks, tags and nameless scopes, to free. */
static char *plainer(const char *name, bool keeps_arguments)
{
	char *plain = must_calloc(strlen(name) + 1, 1), *end = plain;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		/* This begins no arguments of a template, unlike most of its kind. */
		bool is_plain = at == name || keeps_arguments ||
				(end - plain >= 8 &&
				 memmem(end - 8, 8, "operator", 8));

		if (after(at, ANONYMOUS))
			at += strlen(ANONYMOUS) - 1;
		else if (after(at, "[abi:") && strchr(at, ']'))
			at = strchr(at, ']');
		else if (*at == '<' && !is_plain)
			depth++;
		else if (depth)
			depth -= *at == '>';
		else if (*at != ' ' || (at > name && at[-1] != ','))
			*end++ = *at;
	}
	return plain;
}

/* Whether @name is @typed, perhaps after a return type and before other detail. */
static bool has_stem(const char *name, const char *typed)
{
	for (;;) {
		const char *rest = after(name, typed);

		/* Parameters, arguments, a clone's number, or a script's file. */
		if (rest && (strchr("(<. ", *rest) ||
			     (rest[0] == ':' && rest[1] != ':')))
			return true;
		name += strcspn(name, " (<");
		if (*name++ != ' ')
			return false;
	}
}

static bool fits_function(const char *typed, const char *name)
{
	char *wanted = plainer(demangle(typed), true);
	char *with = plainer(name, true), *without = plainer(name, false);
	bool fits = fits_whole(typed, name) || has_stem(with, wanted) ||
		    has_stem(without, wanted);

	free(without);
	free(with);
	free(wanted);
	return fits;
}

bool is_chosen_comm(const char *comm)
{
	return is_chosen(&reading.comms, comm, fits_whole);
}

bool is_chosen_frame(const struct frame *frame)
{
	return is_chosen(&reading.libraries, frame->library, fits_library) &&
	       is_chosen(&reading.functions, frame->function, fits_function);
}

static void remark_on_unmet(const struct choice *choice, const char *kind)
{
	for (size_t i = 0; i < choice->count; i++)
		if (!choice->names[i].is_met)
			remark("no sample has the %s '%s'; 'pmcdev report -s %s' lists those that have some",
			       kind, choice->names[i].text, kind);
}

void remark_on_filters(void)
{
	remark_on_unmet(&reading.comms, "comm");
	remark_on_unmet(&reading.libraries, "library");
	remark_on_unmet(&reading.functions, "function");
}
