// SPDX-License-Identifier: MIT
/*
 * Setting regions up for a process, and again for each forked child, at the first
 * region or at pmc_region_init().  This file also has the regions lock, and
 * collects the failures that the report mentions.  setup.h describes each call.
 */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"
#include "handle/reader.h"
#include "region/report.h"
#include "region/setup.h"
#include "region/share.h"
#include "region/whole.h"
#include "support/cpu.h"

struct regions pmci_regions;
THREAD_LOCAL volatile uintptr_t pmci_library_frame;

static struct regions *const regions = &pmci_regions;

/*
 * How often this thread has entered the regions lock.  A signal handler may call
 * exit(), and so write the report, while its thread holds it.
 */
static THREAD_LOCAL unsigned int lock_depth;
static THREAD_LOCAL int callers_cancel_state;
static THREAD_LOCAL bool is_setting_up;

/*
 * Takes or releases the lock.  Signals are blocked meanwhile, so that no handler
 * finds lock_depth and the lock in disagreement.
 */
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

uintptr_t pmci_regions_enter(void)
{
	uintptr_t outer = pmci_library_frame;

	pmci_library_frame = outer ?: (uintptr_t)__builtin_dwarf_cfa();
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
	pmci_library_frame = outer;
}

bool pmci_regions_are_set_up(void)
{
	return regions->epoch && regions->epoch == pmci_process_epoch();
}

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

/*
 * Sets the report's note on reading, replacing any earlier.  Under the regions
 * lock.
 */
static void set_trouble(const char *sentence, const char *detail)
{
	snprintf(regions->trouble, sizeof(regions->trouble), "%s%s", sentence,
		 detail);
	if (pmci_share_head())
		memcpy(pmci_share_head()->trouble, regions->trouble,
		       sizeof(regions->trouble));
}

void pmci_regions_note_trouble(void)
{
	uintptr_t outer = pmci_regions_enter();

	set_trouble("some counts could not be read: ", pmc_error());
	pmci_regions_leave(outer);
}

void pmci_regions_note_reader(void)
{
	if (regions->pmc && regions->pmc->map_timed_out && !*regions->trouble)
		set_trouble(
			"counts are read by ioctl, which is slower: ",
			"a real-time thread kept the module off a CPU; keep such threads below priority 99, or 50 before Linux 5.14");
}

static void open_lease(void)
{
	int ret = pmci_open(&regions->filtered.ctl, USER_REGIONS,
			    &regions->pmc);

	if (!ret)
		ret = pmci_read_record(regions->pmc, PMC_READ_TOTAL,
				       &regions->scheme.before);
	regions->error = -ret;
	if (ret) {
		regions->pmc = NULL;
		snprintf(regions->why, sizeof(regions->why), "%s", pmc_error());
	}
}

static void set_up_first(const struct filtered_settings *filtered)
{
	regions->filtered = *filtered;
	if (!getcwd(regions->directory, sizeof(regions->directory)))
		*regions->directory = '\0';
	open_lease();
	if (!regions->filtered.ctl.info.out_vendor)
		pmcs_identify_cpu(&regions->filtered.ctl.info);
	regions->scheme.width = 0;
}

/*
 * Takes the child's own lease, if the parent had one.  The thread that forked keeps
 * its regions, which are sized for the parent's events, so the lease may not shrink
 * the list even if it is the default.
 */
static void set_up_child(void)
{
	if (!regions->pmc)
		return;
	regions->filtered.ctl.is_default = false;
	open_lease();
}

/* Records the time and the lease's counts, from which the process's totals start. */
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

/* Under the regions lock.  @filtered is NULL in a forked child. */
static void set_up(const struct filtered_settings *filtered)
{
	pmci_share_forget();
	pmci_whole_forget();
	if (filtered)
		set_up_first(filtered);
	else
		set_up_child();
	pmci_make_blank_counters(regions);
	regions->stores = regions->merged = NULL;
	regions->tail = &regions->stores;
	regions->nr_threads = regions->nr_kept = 0;
	regions->failures.count = 0;
	*regions->trouble = '\0';
	mark_start();
	pmci_reporting_set_up();
	/*
	 * Composing the placeholder needed a start time, but with metrics it takes
	 * millions of instructions.  Start again, to keep those out of the
	 * process's totals.
	 */
	pmci_advice_set_up();
	mark_start();
	regions->epoch = pmci_process_epoch();
}

/* The first thread to come here decides the settings, for the life of the process. */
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

static int filter_and_set_up(void)
{
	struct filtered_settings *filtered = NULL;
	uintptr_t outer;

	if (!regions->epoch &&
	    !(filtered = pmci_filter_settings(&regions->asked)))
		return pmci_fail_no_memory();
	outer = pmci_regions_enter();
	if (!pmci_regions_are_set_up())
		set_up(regions->epoch ? NULL : filtered);
	pmci_regions_leave(outer);
	free(filtered);
	return 0;
}

/* Works in the C locale, since its error messages end up in the report. */
static int set_up_process(const pmc_control_t *ctl)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	locale_t callers = uselocale(plain);
	int ret = take_settings(ctl) ?: filter_and_set_up();

	uselocale(callers);
	if (plain)
		freelocale(plain);
	return ret;
}

int pmci_regions_set_up(const pmc_control_t *ctl)
{
	int saved_errno = errno, ret = pmci_process_init(), cancel;
	uintptr_t outer = pmci_library_frame;

	if (!ret && (lock_depth || is_setting_up))
		ret = pmci_fail_literal(
			EDEADLK,
			"regions were entered from within themselves; keep them out of signal handlers, and call pmc_region_init() before an allocator uses them");
	if (!ret && (ctl || !pmci_regions_are_set_up())) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
		pmci_library_frame = outer ?: (uintptr_t)__builtin_dwarf_cfa();
		is_setting_up = true;
		ret = set_up_process(ctl);
		is_setting_up = false;
		pmci_library_frame = outer;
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
