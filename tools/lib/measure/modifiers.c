// SPDX-License-Identifier: GPL-2.0
/* Takes perf's modifiers off an event. modifiers.h describes each call. */
#include <string.h>

#include <pmcdev/plan.h>

#include "modifiers.h"

#define LETTERS "ukhIGHpPSDWebR"

static const struct refused {
	char letter;
	bool only_sampled; /* in a count it changes nothing, as with perf */
	const char *reason;
} refused[] = {
	{ 'G', false,
	  "a lease never counts a guest; count inside it, or use perf" },
	{ 'e', false,
	  "a lease's counters are always its own; leave it out, and add --whole-pmu to keep others off the rest" },
	{ 'R', false, "retirement latencies need PEBS; use perf" },
	{ 'p', true,
	  "the module offers no precise sampling; write :P for the best that it has, or use perf" },
	{ 'S', true,
	  "a sample holds no other event's count; sample each event, and 'pmcdev report' gives their ratios" },
};

/*
 * libpfm4 has unit masks such as L2_LINES_IN:S, and a modifier e for an edge. Its
 * names have underscores, and unlike perf's they are in capitals with no dot.
 */
static bool is_libpfms(const char *name, const char *letters)
{
	size_t length = letters - name;

	if (letters[-1] != ':' || !memchr(name, '_', length) ||
	    memchr(name, '/', length) || !letters[strspn(letters, "uk")])
		return false;
	return !strcmp(letters, "e") ||
	       (*name >= 'A' && *name <= 'Z' && !memchr(name, '.', length));
}

/* Returns the letters after the last colon or slash, if all are modifiers. */
static char *find_letters(char *name)
{
	char *letters = name + strlen(name);

	while (letters > name && strchr(LETTERS, letters[-1]))
		letters--;
	if (!*letters || letters < name + 2 || !strchr(":/", letters[-1]) ||
	    (letters[-1] == '/' && letters - 1 == strchr(name, '/')) ||
	    is_libpfms(name, letters))
		return NULL;
	return letters;
}

static void check(const char *typed, const struct modifiers *modifiers,
		  bool is_sampled)
{
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (strchr(modifiers->others, refused[i].letter) &&
		    (is_sampled || !refused[i].only_sampled))
			die("event '%s' has the modifier %c, but %s", typed,
			    refused[i].letter, refused[i].reason);
	if (strchr(modifiers->others, 'h') && !modifiers->mode)
		die("event '%s' has the modifier h alone, but x86 has no such mode; use :u or :k",
		    typed);
}

struct modifiers modifiers_take(char *name, bool is_sampled)
{
	struct modifiers modifiers = { 0 };
	const char *typed = strdupa(name);
	char *letters;

	/* An event in a group may have the group's after its own. */
	while ((letters = find_letters(name))) {
		for (const char *letter = letters; *letter; letter++)
			if (*letter == 'u')
				modifiers.mode |= PMC_EVENT_USER;
			else if (*letter == 'k')
				modifiers.mode |= PMC_EVENT_KERNEL;
			else
				pmcs_append(modifiers.others, PMC_NAME_SIZE,
					    "%c", *letter);
		letters[letters[-1] == ':' ? -1 : 0] = '\0';
	}
	check(typed, &modifiers, is_sampled);
	if (strchr(modifiers.others, 'W'))
		modifiers.plan_flags |= PMC_PLAN_WEAK;
	if (strchr(modifiers.others, 'D'))
		modifiers.plan_flags |= PMC_PLAN_PINNED;
	return modifiers;
}

void append_mode(char name[PMC_NAME_SIZE], uint32_t mode)
{
	if (mode)
		pmcs_append(name, PMC_NAME_SIZE, "%s%s%s",
			    name[strlen(name) - 1] == '/' ? "" : ":",
			    mode & PMC_EVENT_USER ? "u" : "",
			    mode & PMC_EVENT_KERNEL ? "k" : "");
}
