// SPDX-License-Identifier: MIT
/*
 * Noticing that a plain region stands around work which other threads do, as around
 * an OpenMP loop.  Its counts are then right for its own thread, and far too low for
 * what its author meant.  whole.h describes each call.
 *
 * A begin or an end cannot afford to look at other threads.  So this goes by CPU
 * time since regions were set up, which also works without counters.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "region/setup.h"
#include "region/whole.h"

/* Below this, a share says more about starting threads than about the work. */
#define LEAST_WORK_NS 1000000
/* One of two threads that share a loop does half of it. */
#define SMALL_PERCENT 60
/* Ranks that round to the same share have the same note, which is then shown once. */
#define ROUNDING 5

/* The CPU time of the process at set-up, and of the thread that did it. */
static int64_t process_before, first_before;
static pthread_t first;

static int64_t cpu_time(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

void pmci_advice_set_up(void)
{
	/* In this order, a thread that is alone never has less than the process. */
	first = pthread_self();
	first_before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
	process_before = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
}

/*
 * What the other threads had done before set-up is not known, and is left in: that
 * errs towards giving no advice.
 */
void pmci_advice_attach(struct store *store)
{
	pthread_getcpuclockid(pthread_self(), &store->clock);
	store->cpu_ns = pthread_equal(pthread_self(), first) ? -first_before :
							       0;
}

void pmci_advice_detach(struct store *store)
{
	store->cpu_ns += cpu_time(store->clock);
}

static const struct region *longest_region(void)
{
	const struct region *longest = NULL;

	for (const struct store *store = pmci_regions.stores; store;
	     store = store->next)
		for (const struct region *region =
			     store->tables[KIND_REGION].first;
		     region && store->kind == KIND_REGION;
		     region = region->next)
			if (!longest ||
			    region->totals->sums[0].inclusive >
				    longest->totals->sums[0].inclusive)
				longest = region;
	return longest;
}

/* Returns the CPU time of all the threads that have a region of the name of @region. */
static int64_t work_of_threads(const struct region *region)
{
	int64_t work = 0;

	for (const struct store *store = pmci_regions.stores; store;
	     store = store->next)
		if (store->kind == KIND_REGION &&
		    pmci_region_find(&store->tables[KIND_REGION], region->name,
				     region->length))
			work += store->cpu_ns +
				(store->thread ? cpu_time(store->clock) : 0);
	return work;
}

void pmci_advice_write(char text[PMC_MESSAGE_SIZE])
{
	const struct region *region = longest_region();
	int64_t all = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - process_before;
	int64_t percent;

	*text = '\0';
	/* Whoever has a whole-process region of that name knows already. */
	if (!region || all < LEAST_WORK_NS || pmci_whole_find(region->name))
		return;
	percent = work_of_threads(region) / (all / 100);
	if (percent < SMALL_PERCENT)
		snprintf(
			text, PMC_MESSAGE_SIZE,
			"region '%.64s' counts only the threads that began it, which did about %d%% of the process's work; to count every thread, mark it with pmc_region_begin_all() and pmc_region_end_all()",
			region->name,
			(int)(percent + ROUNDING / 2) / ROUNDING * ROUNDING);
}
