// SPDX-License-Identifier: MIT
/* What to tell a user who typed a name that is no event's or metric's. */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "event/event.h"
#include "support/words.h"

#define SEPARATORS "-_.:"
/* In a shorter word another letter makes another name, as in DCM and TCM. */
#define LONG_WORD 5

static const char perfs_only[] =
	"iTLB-loads L1-dcache-prefetches L1-dcache-prefetch-misses "
	"L1-icache-prefetches LLC-prefetches LLC-prefetch-misses node-loads "
	"node-load-misses node-stores node-store-misses node-prefetches "
	"node-prefetch-misses";

static const char kernels_own[] =
	"task-clock context-switches cs cpu-migrations migrations page-faults faults";
static const char sockets_own[] =
	"memory-reads memory-writes memory-traffic memory-bandwidth energy-pkg energy-cores energy-ram";

/* The better match is the greater. */
enum likeness {
	UNLIKE,
	ONE_SLIP,
	ALIKE
};

struct guess {
	char typed[PMC_NAME_SIZE]; /* folded */
	enum likeness likeness;
	char name[PMC_NAME_SIZE];
};

/* People mix up the separators, so they all become one. */
static void fold(char *to, const char *from)
{
	for (; *from; from++)
		*to++ = (char)(strchr(SEPARATORS, *from) ? '-' :
							   pmcs_lower(*from));
	*to = '\0';
}

/* Not the first letter, which tells icache from dcache. */
static bool is_inside_long_word(const char *name, size_t at)
{
	size_t start = at;

	while (start && name[start - 1] != '-')
		start--;
	return start < at && strcspn(name + start, "-") >= LONG_WORD;
}

/* Whether @longer is @shorter with a letter at @at, or with a plural's end. */
static bool adds_to(const char *longer, const char *shorter, size_t at)
{
	if (!longer[at] || pmcs_is_digit(longer[at]))
		return false;
	/* The letter after a cache's level says which cache it is. */
	if (at && pmcs_is_digit(longer[at - 1]) && longer[at] != '-')
		return false;
	return !strcmp(longer + at + 1, shorter + at) ||
	       (!shorter[at] && !strcmp(longer + at, "es"));
}

/*
 * A slip of the finger adds, drops or changes one letter, or swaps two. A name
 * that is further off, or has another number, more likely means something else,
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
		return ONE_SLIP;
	if (!typed[at] || !name[at] || pmcs_is_digit(typed[at]) ||
	    pmcs_is_digit(name[at]))
		return UNLIKE;
	if (!strcmp(typed + at + 1, name + at + 1))
		return is_inside_long_word(name, at) ? ONE_SLIP : UNLIKE;
	if (typed[at] == name[at + 1] && typed[at + 1] == name[at] &&
	    !strcmp(typed + at + 2, name + at + 2))
		return ONE_SLIP;
	return UNLIKE;
}

static void try_words(struct guess *guess, const char *list)
{
	char word[PMC_NAME_SIZE], folded[PMC_NAME_SIZE];

	while (pmcs_next_word(&list, word)) {
		enum likeness likeness;

		fold(folded, word);
		likeness = compare(guess->typed, folded);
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

static struct guess nearest(const struct pmc_info *info, uint32_t kinds,
			    const char *name)
{
	struct guess guess = { .likeness = UNLIKE };

	fold(guess.typed, name);
	pmc_names_walk(info, kinds, try_name, &guess);
	return guess;
}

const char *pmci_counted_by(const char *name)
{
	if (pmcs_has_word(kernels_own, name))
		return "the kernel";
	return pmcs_has_word(sockets_own, name) ? "a socket" : NULL;
}

/* Returns 0 unless @name is something that could be taken for an event. */
static int fail_not_event(const char *typed, const char *name)
{
	if (pmcs_has_word(perfs_only, name))
		return pmci_fail(
			EOPNOTSUPP,
			"perf's event '%s' has no preset, as its meaning varies too much; find a native event with 'pmcdev list WORD'",
			typed);
	if (pmcs_has_word(kernels_own, name))
		return pmci_fail(
			ENOENT,
			"'%s' is counted by the kernel and not by the CPU; only 'pmcdev stat' has it",
			typed);
	if (pmcs_same_name(name, "memory-bandwidth"))
		return pmci_fail(
			ENOENT,
			"'%s' is a rate of a whole socket; only 'pmcdev stat' has it",
			typed);
	if (pmcs_has_word(sockets_own, name))
		return pmci_fail(
			ENOENT,
			"'%s' is counted by a socket and not by a core; only 'pmcdev stat', 'pmcdev export' and rabbit have it, with no mode",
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
	bool metric = kinds == PMC_KIND_METRIC;
	uint32_t others = metric ? PMC_KIND_PRESET : PMC_KIND_METRIC;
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
			"unknown event '%s': pmcdev has only some of PAPI's presets; 'pmcdev list papi' shows which, and 'pmcdev list WORD' finds native events",
			typed);
	/* The remark is about native events, whose names have separators. */
	if (!strpbrk(name, "_.:"))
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
