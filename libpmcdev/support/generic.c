// SPDX-License-Identifier: MIT
/* Turns libpfm4's names of generic events into perf's.  generic.h describes each call. */
#include <stdio.h>
#include <string.h>

#include "support/generic.h"
#include "support/words.h"

#define PMU "perf::"
#define CONSTANT "perf_count_"

/* Returns what follows the lower-case @prefix in @name, or NULL if it has none. */
static const char *after(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	return pmcs_is_word(name, strnlen(name, length), prefix) ?
		       name + length :
		       NULL;
}

bool pmcs_is_generic_spelling(const char *name)
{
	return after(name, PMU) || after(name, CONSTANT);
}

/* Reads CACHE[:OPERATION][:RESULT].  What is left out is a read, and a miss. */
static bool respell_cache(const char *text, char name[PMC_NAME_SIZE])
{
	static const char *const caches[][2] = {
		{ "l1d", "l1-dcache" }, { "l1i", "l1-icache" },
		{ "ll", "llc" },	{ "dtlb", "dtlb" },
		{ "itlb", "itlb" },	{ "bpu", "branch" },
		{ "node", "node" },
	};
	/* Each with the ending of its accesses, and of its misses. */
	static const char *const operations[][3] = {
		{ "read", "loads", "load-misses" },
		{ "write", "stores", "store-misses" },
		{ "prefetch", "prefetches", "prefetch-misses" },
	};
	size_t length = strcspn(text, ":."), cache = 0;
	int operation = -1, result = -1;

	while (!pmcs_is_word(text, length, caches[cache][0]))
		if (++cache == ARRAY_SIZE(caches))
			return false;
	for (text += length; *text++; text += length) {
		int found = -1;

		length = strcspn(text, ":.");
		for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
			if (pmcs_is_word(text, length, operations[i][0]))
				found = (int)i;
		if (found >= 0 && operation < 0)
			operation = found;
		else if (result < 0 && pmcs_is_word(text, length, "access"))
			result = 1;
		else if (result < 0 && pmcs_is_word(text, length, "miss"))
			result = 2;
		else
			return false;
	}
	snprintf(name, PMC_NAME_SIZE, "%s-%s", caches[cache][1],
		 operations[operation < 0 ? 0 : operation]
			   [result < 0 ? 2 : result]);
	return true;
}

bool pmcs_respell_generic(char name[PMC_NAME_SIZE])
{
	char copy[PMC_NAME_SIZE];
	const char *text, *rest;

	if (!pmcs_is_generic_spelling(name))
		return false;
	memcpy(copy, name, strlen(name) + 1);
	text = after(copy, PMU) ?: copy;
	rest = after(text, CONSTANT "hw_cache_");
	if (rest && respell_cache(rest, name))
		return true;
	rest = after(text, CONSTANT "hw_") ?: after(text, CONSTANT "sw_");
	if (rest && !strcmp(rest, "ref_cpu_cycles"))
		rest = "ref-cycles";
	snprintf(name, PMC_NAME_SIZE, "%s", rest ?: text);
	for (char *c = name; rest && *c; c++)
		if (*c == '_')
			*c = '-';
	return true;
}
