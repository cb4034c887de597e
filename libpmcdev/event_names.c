// SPDX-License-Identifier: MIT
/* Comparing names, walking over them all, and finding the one that was meant. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "event_internal.h"

#define ALL_KINDS (PMC_KIND_PRESET | PMC_KIND_METRIC | PMC_KIND_NATIVE)

static const char perfs_only[] =
	"iTLB-loads L1-dcache-prefetches L1-dcache-prefetch-misses "
	"L1-icache-prefetches LLC-prefetches LLC-prefetch-misses node-loads "
	"node-load-misses node-stores node-store-misses node-prefetches "
	"node-prefetch-misses";

static const char kernels_own[] =
	"task-clock context-switches cs cpu-migrations migrations page-faults faults";
static const char sockets_own[] =
	"memory-reads memory-writes memory-traffic energy-pkg energy-cores energy-ram";

void pmci_copy_lower(char *to, const char *from)
{
	while (*from)
		*to++ = pmci_lower(*from++);
	*to = '\0';
}

bool pmci_same_name(const char *a, const char *b)
{
	while (*a && pmci_lower(*a) == pmci_lower(*b))
		a++, b++;
	return !*a && !*b;
}

bool pmci_next_word(const char **list, char word[PMC_NAME_SIZE])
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

bool pmci_has_word(const char *list, const char *name)
{
	while (*list) {
		const char *rest = name;

		while (!ends_word(*list) &&
		       pmci_lower(*list) == pmci_lower(*rest))
			list++, rest++;
		if (!*rest && rest != name && ends_word(*list))
			return true;
		while (!ends_word(*list))
			list++;
		list += !!*list;
	}
	return false;
}

struct pmc_name pmci_name(uint32_t kind, const char *name,
			  const char *description)
{
	struct pmc_name entry = {
		.size = sizeof(entry),
		.kind = kind,
		.name = name,
		.description = description ?: "",
		.aliases = "",
		.groups = "",
	};

	for (unsigned int i = 0; i < PMC_MAX_CORE_TYPES; i++)
		entry.native[i] = entry.note[i] = "";
	return entry;
}

static int walk_presets(const struct pmc_info *info, name_visitor visit,
			void *context)
{
	int ret = 0;

	for (const struct preset *p = pmci_presets; p->id && !ret; p++) {
		struct pmc_name name = pmci_name(PMC_KIND_PRESET, p->name,
						 p->description);

		name.aliases = p->aliases;
		for (unsigned int i = 0; i < info->out_nr_types; i++) {
			const struct meaning *row = pmci_preset_meaning(info, i,
									p);

			name.native[i] = row->native ?: "";
			name.note[i] = row->note ?: "";
		}
		ret = visit(&name, context);
	}
	return ret;
}

int pmc_names_walk(const struct pmc_info *info, uint32_t kinds,
		   name_visitor visit, void *context)
{
	int ret = pmci_check_info(info);

	if (kinds & ~ALL_KINDS)
		return pmci_fail_literal(
			EINVAL, "unknown kinds of name; use PMC_KIND_ flags");
	if (!ret && kinds & PMC_KIND_PRESET)
		ret = walk_presets(info, visit, context);
	if (!ret && kinds & PMC_KIND_METRIC)
		ret = pmci_metric_walk(visit, context);
	if (!ret && kinds & PMC_KIND_NATIVE)
		ret = pmci_native_walk(info, visit, context);
	return ret;
}

/* People mix up the separators, so they all count as one. */
static char fold(char c)
{
	return (char)(strchr("_.:", c) ? '-' : pmci_lower(c));
}

/* How many letters must be added, dropped, changed or swapped with the next. */
static size_t distance(const char *a, const char *b)
{
	size_t rows[3][PMC_NAME_SIZE + 1], m = strlen(a), n = strlen(b);

	if (n > PMC_NAME_SIZE)
		return SIZE_MAX;
	for (size_t j = 0; j <= n; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= m; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= n; j++) {
			bool differs = fold(a[i - 1]) != fold(b[j - 1]);

			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + differs);
			if (i > 1 && j > 1 &&
			    fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				row[j] = MIN(row[j],
					     rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[m % 3][n];
}

struct guess {
	const char *typed;
	size_t distance; /* that a better guess must be under */
	char name[PMC_NAME_SIZE];
};

static void try_words(struct guess *guess, const char *list)
{
	char word[PMC_NAME_SIZE];

	while (pmci_next_word(&list, word)) {
		size_t a = strlen(guess->typed), b = strlen(word);
		size_t found = a + b - 2 * MIN(a, b);

		if (found < guess->distance)
			found = distance(guess->typed, word);
		if (found < guess->distance) {
			guess->distance = found;
			memcpy(guess->name, word, strlen(word) + 1);
		}
	}
}

static int try_name(const struct pmc_name *name, void *guess)
{
	try_words(guess, name->name);
	try_words(guess, name->aliases);
	try_words(guess, name->groups);
	return 0;
}

static bool is_one_of(const struct pmc_info *info, uint32_t kinds,
		      const char *name)
{
	struct guess guess = { name, 1, "" };

	pmc_names_walk(info, kinds, try_name, &guess);
	return guess.name[0];
}

int pmci_fail_unknown(const struct pmc_info *info, uint32_t kinds,
		      const char *typed, const char *name, const char *remark)
{
	struct guess guess = { name, MIN(strlen(name) / 4, 4) + 2, "" };
	bool metric = kinds == PMC_KIND_METRIC;
	char advice[PMC_MESSAGE_SIZE / 2] = "";

	if (!metric && pmci_has_word(perfs_only, name))
		return pmci_fail(
			EOPNOTSUPP,
			"perf's event '%s' has no preset, as its meaning varies too much; find a native event with 'pmcdev list WORD'",
			typed);
	if (!metric && pmci_has_word(kernels_own, name))
		return pmci_fail(
			ENOENT,
			"'%s' is counted by the kernel and not by the CPU; only 'pmcdev stat' has it",
			typed);
	if (!metric && pmci_has_word(sockets_own, name))
		return pmci_fail(
			ENOENT,
			"'%s' is counted by a socket and not by a core; only 'pmcdev stat', 'pmcdev export' and rabbit have it, with no mode",
			typed);
	if (!metric && (!strncmp(name, "0x", 2) || strchr(name, '=')))
		return pmci_fail(
			ENOENT,
			"unknown event '%s'; write a raw one as r412e or cpu/event=0x2e,umask=0x41/",
			typed);
	if (is_one_of(info, metric ? PMC_KIND_PRESET : PMC_KIND_METRIC, name))
		return pmci_fail(ENOENT, "'%s' is %s; ask for it as one", typed,
				 metric ? "not a metric but an event (-e)" :
					  "not an event but a metric (-M)");
	pmc_names_walk(info, kinds, try_name, &guess);
	/* The remark is about native events, whose names have separators. */
	if (!strpbrk(name, "_.:"))
		remark = NULL;
	if (guess.name[0])
		pmci_append(advice, sizeof(advice), "did you mean '%s'? ",
			    guess.name);
	return pmci_fail(
		ENOENT,
		"unknown %s '%s'%s%s%s; %s'pmcdev list' shows the names",
		metric ? "metric" : "event", typed, remark ? " (" : "",
		remark ?: "", remark ? ")" : "", advice);
}
