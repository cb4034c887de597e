// SPDX-License-Identifier: MIT
/* The regions lock, and setting regions up for a process and its forked children. */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"
#include "region/region.h"
#include "support/cpu.h"

struct regions pmci_regions;
THREAD_LOCAL volatile uintptr_t pmci_inside;

static struct regions *const regions = &pmci_regions;

/* A signal handler may call exit() while its thread has the lock. */
static THREAD_LOCAL unsigned int lock_depth;
static THREAD_LOCAL int callers_cancel_state;
static THREAD_LOCAL bool is_choosing;

/* No handler may run while lock_depth and the lock disagree. */
static void set_locked(bool locked)
{
	sigset_t all, callers;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &callers);
	if (locked) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE,
				       &callers_cancel_state);
		pmci_regions_lock();
	} else {
		pmci_regions_unlock();
		pthread_setcancelstate(callers_cancel_state, NULL);
	}
	lock_depth = locked;
	pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

/* Takes the regions lock. Pass the result to pmci_regions_leave(). */
uintptr_t pmci_regions_enter(void)
{
	uintptr_t outer = pmci_inside;

	pmci_inside = outer ?: (uintptr_t)__builtin_dwarf_cfa();
	if (lock_depth)
		lock_depth++;
	else
		set_locked(true);
	return outer;
}

void pmci_regions_leave(uintptr_t outer)
{
	if (lock_depth > 1)
		lock_depth--;
	else
		set_locked(false);
	pmci_inside = outer;
}

bool pmci_regions_are_set_up(void)
{
	return regions->epoch && regions->epoch == pmci_process_epoch();
}

/* The report tells of failures, since few programs check. */
int pmci_regions_note_failure(int ret)
{
	uintptr_t outer = pmci_regions_enter();
	struct failures *failures = &regions->failures;

	if (!failures->count++)
		snprintf(failures->first, sizeof(failures->first), "%s",
			 pmc_error());
	if (pmci_share_head())
		pmci_share_head()->failures = *failures;
	pmci_regions_leave(outer);
	return ret;
}

/* The caller holds the lock.  A later @sentence replaces an earlier one. */
static void set_trouble(const char *sentence, const char *detail)
{
	snprintf(regions->trouble, sizeof(regions->trouble), "%s%s", sentence,
		 detail);
	if (pmci_share_head())
		memcpy(pmci_share_head()->trouble, regions->trouble,
		       sizeof(regions->trouble));
}

/* The calling thread could not read its counts, and pmc_error() says why. */
void pmci_regions_note_trouble(void)
{
	uintptr_t outer = pmci_regions_enter();

	set_trouble("some counts could not be read: ", pmc_error());
	pmci_regions_leave(outer);
}

/* A thread has opened its view, perhaps without a page.  Under the lock. */
void pmci_regions_note_view(void)
{
	if (regions->pmc && regions->pmc->is_slowed && !*regions->trouble)
		set_trouble(
			"counts are read by ioctl, which is slower: ",
			"a real-time thread kept the module off a CPU; keep such threads below priority 99, or 50 before Linux 5.14");
}

static void open_lease(void)
{
	int ret = pmci_open(&regions->choice.ctl, USER_REGIONS, &regions->pmc);

	if (!ret)
		ret = pmci_read_record(regions->pmc, PMC_READ_TOTAL,
				       &regions->scheme.before);
	regions->error = -ret;
	if (ret) {
		regions->pmc = NULL;
		snprintf(regions->why, sizeof(regions->why), "%s", pmc_error());
	}
}

static void set_up_first(const struct choice *choice)
{
	regions->choice = *choice;
	if (!getcwd(regions->directory, sizeof(regions->directory)))
		*regions->directory = '\0';
	open_lease();
	if (!regions->choice.ctl.info.out_vendor)
		pmcs_identify_cpu(&regions->choice.ctl.info);
	regions->scheme.width = 0;
}

/* The thread that forked keeps its cells, so the events may not change. */
static void set_up_child(void)
{
	if (!regions->pmc)
		return;
	regions->choice.ctl.is_default = false;
	open_lease();
}

/* The process's totals are from here on. */
static void mark_start(void)
{
	struct scheme *scheme = &regions->scheme;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	scheme->start_us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
	scheme->started = __builtin_ia32_rdtsc();
	if (regions->pmc)
		pmci_read_record(regions->pmc, PMC_READ_TOTAL, &scheme->before);
}

/* @choice is NULL in a forked child. */
static void set_up(const struct choice *choice)
{
	pmci_share_forget();
	if (choice)
		set_up_first(choice);
	else
		set_up_child();
	pmci_choice_apply(regions);
	regions->ledgers = regions->rest = NULL;
	regions->tail = &regions->ledgers;
	regions->nr_threads = regions->nr_kept = 0;
	regions->failures.count = 0;
	*regions->trouble = '\0';
	mark_start();
	pmci_output_set_up();
	/* Again, since with metrics that takes millions of instructions. */
	mark_start();
	regions->epoch = pmci_process_epoch();
}

/* Whichever thread comes first decides the settings, for good. */
static int take_settings(const pmc_control_t *ctl)
{
	uintptr_t outer = pmci_regions_enter();
	bool is_late = ctl && regions->has_asked;

	if (!regions->has_asked && ctl)
		regions->asked = *ctl;
	else if (!regions->has_asked)
		pmc_getargs(&regions->asked, NULL, NULL);
	regions->has_asked = true;
	pmci_regions_leave(outer);
	if (!is_late)
		return 0;
	return pmci_fail_literal(
		EALREADY,
		"regions are set up already; call pmc_region_init() before the first one");
}

static int choose_and_set_up(void)
{
	struct choice *choice = NULL;
	uintptr_t outer;

	if (!regions->epoch && !(choice = pmci_choose(&regions->asked)))
		return pmci_fail_no_memory();
	outer = pmci_regions_enter();
	if (!pmci_regions_are_set_up())
		set_up(regions->epoch ? NULL : choice);
	pmci_regions_leave(outer);
	free(choice);
	return 0;
}

/* In the C locale, since its sentences end up in the report. */
static int set_up_process(const pmc_control_t *ctl)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	locale_t callers = uselocale(plain);
	int ret = take_settings(ctl) ?: choose_and_set_up();

	uselocale(callers);
	if (plain)
		freelocale(plain);
	return ret;
}

/* Fails only if not even times can be kept, or @ctl comes too late. */
int pmci_regions_set_up(const pmc_control_t *ctl)
{
	int saved_errno = errno, ret = pmci_process_init(), cancel;
	uintptr_t outer = pmci_inside;

	if (!ret && (lock_depth || is_choosing))
		ret = pmci_fail_literal(
			EDEADLK,
			"regions were entered from within themselves; keep them out of signal handlers, and call pmc_region_init() before an allocator uses them");
	if (!ret && (ctl || !pmci_regions_are_set_up())) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
		pmci_inside = outer ?: (uintptr_t)__builtin_dwarf_cfa();
		is_choosing = true;
		ret = set_up_process(ctl);
		is_choosing = false;
		pmci_inside = outer;
		pthread_setcancelstate(cancel, NULL);
	}
	errno = saved_errno;
	return ret;
}

int pmc_region_init(const pmc_control_t *ctl)
{
	int ret = pmci_regions_set_up(ctl);

	if (!ret && regions->error)
		ret = pmci_fail(regions->error, "%s", regions->why);
	return ret;
}

int pmc_region_status(void)
{
	return pmc_region_init(NULL);
}
