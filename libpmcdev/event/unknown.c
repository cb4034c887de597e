// SPDX-License-Identifier: MIT
/*
 * Writes the message for a name that is no event's or metric's, for event.c and
 * formula/.  It says where else the name belongs, if it is known, or suggests the
 * name that the user most likely meant.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "event/event.h"
#include "support/generic.h"
#include "support/words.h"

#define SEPARATORS "-_.:"
/*
 * A changed letter counts as a typo only in a word of this length or more.  In a
 * shorter one it makes another name, as with DCM and TCM.
 */
#define LONG_WORD 5

/* Generic events of perf's for which we have no preset. */
static const char perf_only_events[] =
	"iTLB-loads dTLB-prefetches dTLB-prefetch-misses L1-icache-prefetch-misses "
	"L1-dcache-prefetches L1-dcache-prefetch-misses "
	"L1-icache-prefetches LLC-prefetches LLC-prefetch-misses node-loads "
	"node-load-misses node-stores node-store-misses node-prefetches "
	"node-prefetch-misses";

/* Events that the commands count by other means than the cores' counters. */
static const char kernel_events[] =
	"task-clock context-switches cs cpu-migrations migrations page-faults faults";
static const char socket_events[] =
	"memory-reads memory-writes memory-traffic energy-pkg energy-cores energy-ram";

/* How well two names match, from worst to best. */
enum likeness {
	UNLIKE,
	ONE_TYPO,
	ALIKE
};

/* The search for the known name that is closest to what was typed. */
struct guess {
	char typed[PMC_NAME_SIZE]; /* after normalize() */
	enum likeness likeness;
	char name[PMC_NAME_SIZE]; /* the best so far, if any */
};

/* Copies a name in lower case, with '-' for every separator: people mix them up. */
static void normalize(char *to, const char *from)
{
	for (; *from; from++)
		*to++ = (char)(strchr(SEPARATORS, *from) ? '-' :
							   pmcs_lower(*from));
	*to = '\0';
}

/*
 * Whether letter @at of @name is in a long word, and is not its first.  A first
 * letter is no typo, since it is all that tells icache from dcache.
 */
static bool is_inside_long_word(const char *name, size_t at)
{
	size_t start = at;

	while (start && name[start - 1] != '-')
		start--;
	return start < at && strcspn(name + start, "-") >= LONG_WORD;
}

/*
 * Whether @longer is @shorter with one more letter at @at, or with "es" at the
 * end.  The two are the same before @at.
 */
static bool adds_to(const char *longer, const char *shorter, size_t at)
{
	if (!longer[at] || pmcs_is_digit(longer[at]))
		return false;
	/* A letter after a cache's level is no typo: L1D and L1I are not L1. */
	if (at && pmcs_is_digit(longer[at - 1]) && longer[at] != '-')
		return false;
	return !strcmp(longer + at + 1, shorter + at) ||
	       (!shorter[at] && !strcmp(longer + at, "es"));
}

/*
 * A typo adds, drops or changes one letter, or swaps two neighbours.  A name that
 * is further off, or has another number, more likely means something else,
 * and a suggestion would lead the user to count the wrong thing.
 */
static enum likeness compare(const char *typed, const char *name)
{
	size_t at = 0;

	while (typed[at] && typed[at] == name[at])
		at++;
	if (typed[at] == name[at])
		return ALIKE;
	if (adds_to(typed, name, at) || adds_to(name, typed, at))
		return ONE_TYPO;
	if (!typed[at] || !name[at] || pmcs_is_digit(typed[at]) ||
	    pmcs_is_digit(name[at]))
		return UNLIKE;
	if (!strcmp(typed + at + 1, name + at + 1))
		return is_inside_long_word(name, at) ? ONE_TYPO : UNLIKE;
	if (typed[at] == name[at + 1] && typed[at + 1] == name[at] &&
	    !strcmp(typed + at + 2, name + at + 2))
		return ONE_TYPO;
	return UNLIKE;
}

static void try_words(struct guess *guess, const char *list)
{
	char word[PMC_NAME_SIZE], normalized[PMC_NAME_SIZE];

	while (pmcs_next_word(&list, word)) {
		enum likeness likeness;

		normalize(normalized, word);
		likeness = compare(guess->typed, normalized);
		if (likeness > guess->likeness) {
			guess->likeness = likeness;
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

/* Finds the name of these @kinds that is most like @name. */
static struct guess nearest(const struct pmc_info *info, uint32_t kinds,
			    const char *name)
{
	struct guess guess = { .likeness = UNLIKE };

	normalize(guess.typed, name);
	pmc_names_walk(info, kinds, try_name, &guess);
	return guess;
}

bool pmci_counted_by_kernel(const char *name)
{
	return pmcs_has_word(kernel_events, name);
}

bool pmci_counted_by_socket(const char *name)
{
	return pmcs_has_word(socket_events, name);
}

/*
 * Fails with a message of its own if @name is one that users may well expect to
 * be an event of the cores.  Otherwise returns 0.
 */
static int fail_not_event(const char *typed, const char *name)
{
	if (pmcs_has_word(perf_only_events, name))
		return pmci_fail(
			EOPNOTSUPP,
			"perf's event '%s' has no preset, as its meaning varies too much; find a native event with 'pmcdev list WORD'",
			typed);
	/* PAPI's own default list has perf::TASK-CLOCK.  Regions count the rest of it. */
	if (pmcs_has_word(kernel_events, name))
		return pmci_fail(
			pmcs_is_generic_spelling(typed) ? EOPNOTSUPP : ENOENT,
			"'%s' is counted by the kernel and not by the CPU; only 'pmcdev stat' has it",
			typed);
	if (pmcs_same_name(name, "memory-bandwidth"))
		return pmci_fail(
			ENOENT,
			"'%s' is a rate of a whole socket; only 'pmcdev stat' has it",
			typed);
	if (pmcs_has_word(socket_events, name))
		return pmci_fail(
			ENOENT,
			"'%s' is counted by a socket and not by a core; only 'pmcdev stat', 'pmcdev export' and rabbit have it, with no mode",
			typed);
	if (!strncmp(name, "unc_", 4))
		return pmci_fail(
			ENOENT,
			"'%s' is not an event of the cores; 'pmcdev list -k socket' shows the uncore's that pmcdev has",
			typed);
	if (!strncmp(name, "0x", 2) || strchr(name, '='))
		return pmci_fail(
			ENOENT,
			"unknown event '%s'; write a raw one as r412e or cpu/event=0x2e,umask=0x41/",
			typed);
	return 0;
}

int pmci_fail_unknown(const struct pmc_info *info, uint32_t kinds,
		      const char *typed, const char *name, const char *remark)
{
	bool metric = kinds == ANY_METRIC;
	uint32_t others = metric ? PMC_KIND_PRESET : ANY_METRIC;
	char advice[PMC_MESSAGE_SIZE / 2] = "";
	int ret = metric ? 0 : fail_not_event(typed, name);
	struct guess guess;

	if (ret)
		return ret;
	if (nearest(info, others, name).likeness == ALIKE)
		return pmci_fail(ENOENT, "'%s' is %s; ask for it as one", typed,
				 metric ? "not a metric but an event (-e)" :
					  "not an event but a metric (-M)");
	guess = nearest(info, kinds, name);
	if (guess.likeness == UNLIKE && !metric && !strncmp(name, "papi_", 5))
		return pmci_fail(
			ENOENT,
			"unknown event '%s': PAPI has no such preset on any x86 CPU; 'pmcdev list papi' shows those that it has",
			typed);
	/* The remark is about the vendor's names, so drop it if this looks unlike one. */
	if (!strpbrk(name, "_.:") && (!metric || guess.likeness != UNLIKE))
		remark = NULL;
	if (guess.likeness != UNLIKE)
		pmcs_append(advice, sizeof(advice), "did you mean '%s'? ",
			    guess.name);
	return pmci_fail(
		ENOENT,
		"unknown %s '%s'%s%s%s; %s'pmcdev list' shows the names",
		metric ? "metric" : "event", typed, remark ? " (" : "",
		remark ?: "", remark ? ")" : "", advice);
}
