// SPDX-License-Identifier: MIT
/*
 * Opening and closing a handle, and the public calls on one other than pmc_read().
 * Programs call these, and regions call pmci_open().  handle.h describes the handle
 * and its locks.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/device.h"
#include "core/error.h"
#include "handle/reader.h"
#include "plan/plan.h"

#define EXITED_THREADS 256

/*
 * Whether some type of core cannot count @event.  The handle must then read by
 * ioctl, since only that tells how long a thread ran on such a core.
 */
static bool some_core_lacks(const struct pmc_info *info,
			    const struct pmc_event *event)
{
	for (uint32_t type = 0; type < info->out_nr_types; type++)
		if (!event->encoding[type].counters)
			return true;
	return false;
}

static void record_grant(pmc_t *pmc, const struct pmc_event *events,
			 uint32_t nr_events)
{
	pmc_control_t *ctl = &pmc->ctl;

	/* Only the default list shrinks, and its events have one term each. */
	if (nr_events < ctl->nr_terms) {
		ctl->nr_events = ctl->nr_terms = nr_events;
		for (uint32_t i = 0; i < nr_events; i++)
			memcpy(ctl->events[i].name, events[i].name,
			       sizeof(ctl->events[i].name));
	}
	pmc->by_ioctl = ctl->flags & PMC_CONTROL_IOCTL;
	for (uint32_t i = 0; i < nr_events; i++) {
		ctl->events[ctl->terms[i].event].mode =
			events[i].flags & (PMC_EVENT_USER | PMC_EVENT_KERNEL);
		pmc->by_ioctl |= some_core_lacks(&ctl->info, &events[i]);
	}
}

/*
 * Turns the names in @ctl into the lease's @events.  That may load libpfm4, so the
 * caller must not hold the handles lock.
 */
static int encode(pmc_control_t *ctl, struct pmc_event *events)
{
	return pmci_query_pmu(&ctl->info)    ?:
		       pmci_add_metrics(ctl) ?:
					       pmci_encode_terms(ctl, events);
}

/*
 * A refusal names an event of the lease, which may be a term of a sum and so a name
 * that the user never typed.  If so, this puts the typed name before the error
 * message.  Returns @ret.
 */
static int name_the_sum(const pmc_control_t *ctl,
			const struct pmc_lease_request *request, int ret)
{
	uint32_t term = request->out_index;
	const char *typed, *refused;

	if (ctl->is_default || term >= request->nr_events)
		return ret;
	typed = ctl->events[ctl->terms[term].event].name;
	refused = pmci_request_event(request, term)->name;
	if (strchr(typed, '=') || !strcmp(typed, refused) ||
	    !strstr(pmc_error(), refused))
		return ret;
	return pmci_fail_within(-ret, "'%s' is a sum of events here", typed);
}

static int take_lease(pmc_t *pmc, struct pmc_event *events, uint32_t user)
{
	pmc_control_t *ctl = &pmc->ctl;
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = PMC_LEASE_START,
		.target = PMC_TARGET_PROCESS,
		.events = (uintptr_t)events,
		.nr_events = ctl->nr_terms,
		.event_size = sizeof(*events),
	};
	bool has_mode[PMC_MAX_EVENTS] = { false };
	int ret;

	/*
	 * The child of a fork that runs no atfork handlers keeps the descriptor.
	 * Binding the lease to this process ends it at our exit or exec all the
	 * same.
	 */
	pmc->is_bound = ctl->info.out_abi_level >= 2;
	if (pmc->is_bound)
		request.flags |= PMC_LEASE_BOUND;
	/* A region of the whole process shows the threads that exited in it, too. */
	if (user == USER_REGIONS)
		request.max_exited = EXITED_THREADS;
	/* Regions should go without counts rather than keep the program waiting. */
	if (user == USER_REGIONS && ctl->info.out_abi_level >= 2)
		request.flags |= PMC_LEASE_PROMPT;
	/*
	 * Their default list also shrinks to leave room for perf.  That of
	 * pmc_open() does not, as its caller may expect each event at its index.
	 */
	if (user == USER_REGIONS && ctl->is_default &&
	    (ctl->info.out_state & PMC_INFO_SERVES_PERF))
		request.flags |= PMC_LEASE_LEAVE_ROOM;
	if (ctl->flags & PMC_CONTROL_WHOLE_PMU)
		request.flags |= PMC_LEASE_WHOLE_PMU;
	for (uint32_t i = 0; i < ctl->nr_terms; i++)
		has_mode[i] = pmci_event_names_mode(
			ctl->events[ctl->terms[i].event].name);
	ret = pmci_lease_fit(pmc->fd, &request,
			     ctl->is_default ? PMC_FIT_SHRINK : 0, has_mode,
			     pmc->notice, sizeof(pmc->notice));
	if (ret)
		return name_the_sum(ctl, &request, ret);
	record_grant(pmc, events, request.nr_events);
	return pmci_descriptor_mark(pmc, request.out_holder.id);
}

/*
 * Opens the device, takes the lease and lists the handle.  The caller holds the
 * handles lock throughout, so that no fork copies a descriptor which is not listed
 * yet, and which the child would therefore not close.
 */
static int grant_handle(pmc_t *pmc, struct pmc_event *events, uint32_t user)
{
	int ret = pmc_device_open();

	if (ret < 0)
		return ret;
	pmc->fd = ret;
	ret = take_lease(pmc, events, user);
	if (ret)
		close(pmc->fd);
	else
		pmci_process_add(pmc);
	return ret;
}

static bool has_threshold(const pmc_control_t *ctl)
{
	for (uint32_t i = 0; i < ctl->nr_events; i++)
		if (ctl->events[i].threshold)
			return true;
	return false;
}

/*
 * Returns a handle that @user can share, or NULL.  A program and its regions read
 * the same variables, and the PMU seldom has room for those events twice, so they
 * share a handle if their settings are the same.  Under the handles lock.
 */
static pmc_t *find_shared(const pmc_control_t *ctl, uint32_t user)
{
	uint64_t hash = pmci_control_hash(ctl);

	/*
	 * Regions can use a lease that has the program's thresholds, but a lease
	 * that regions took has none to offer the program.
	 */
	if (user == USER_PROGRAM && has_threshold(ctl))
		return NULL;
	for (pmc_t *pmc = pmci_process_handles(); pmc;
	     pmc = LIST_NEXT(pmc, link))
		if (pmc->users && !(pmc->users & user) &&
		    (hash == pmc->asked ||
		     hash == pmci_control_hash(&pmc->ctl)) &&
		    pmci_descriptor(pmc) >= 0)
			return pmc;
	return NULL;
}

/* Copies what was granted, but leaves the caller its own output and format. */
static void copy_grant(pmc_control_t *ctl, const pmc_control_t *granted)
{
	ctl->nr_events = granted->nr_events;
	ctl->nr_terms = granted->nr_terms;
	ctl->time_overhead = granted->time_overhead;
	ctl->info = granted->info;
	memcpy(ctl->metrics, granted->metrics, sizeof(ctl->metrics));
	memcpy(ctl->events, granted->events, sizeof(ctl->events));
	memcpy(ctl->estimated, granted->estimated, sizeof(ctl->estimated));
	memcpy(ctl->terms, granted->terms, sizeof(ctl->terms));
}

static pmc_t *share_handle(const pmc_control_t *ctl, uint32_t user)
{
	pmc_t *pmc;

	pmci_handles_lock();
	pmc = find_shared(ctl, user);
	if (pmc)
		pmc->users |= user;
	pmci_handles_unlock();
	return pmc;
}

static int create_handle(const pmc_control_t *ctl, uint32_t user,
			 pmc_t **created)
{
	struct pmc_event *events = calloc(PMC_MAX_EVENTS, sizeof(*events));
	pmc_t *pmc = calloc(1, sizeof(*pmc));
	int ret = pmc && events ? 0 : pmci_fail_no_memory();

	if (pmc && !ret) {
		pmc->ctl = *ctl;
		pmc->asked = pmci_control_hash(ctl);
		ret = encode(&pmc->ctl, events);
	}
	if (pmc && !ret) {
		pmci_handles_lock();
		ret = grant_handle(pmc, events, user);
		pmci_handles_unlock();
	}
	free(events);
	if (ret)
		free(pmc);
	else
		*created = pmc;
	return ret;
}

static int open_handle(pmc_control_t *ctl, uint32_t user, pmc_t **opened)
{
	pmc_t *pmc = share_handle(ctl, user);
	int ret = pmc ? 0 : create_handle(ctl, user, &pmc);

	if (!pmc)
		return ret;
	if (!pmc->users && (ctl->flags & PMC_CONTROL_SUBTRACT))
		ret = pmci_calibrate_control(pmc);
	if (ret) {
		pmc_close(pmc);
		return ret;
	}
	/*
	 * Only a handle with users can be shared, so a new one gets its first user
	 * only now that it is calibrated.
	 */
	pmci_handles_lock();
	pmc->users |= user;
	pmci_handles_unlock();
	copy_grant(ctl, &pmc->ctl);
	*opened = pmc;
	return 0;
}

int pmci_open(pmc_control_t *ctl, uint32_t user, pmc_t **pmc)
{
	int ret = pmci_control_check(ctl) ?: pmci_process_init(), cancel;

	*pmc = NULL;
	if (ret)
		return ret;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	ret = open_handle(ctl, user, pmc);
	pthread_setcancelstate(cancel, NULL);
	return ret;
}

pmc_t *pmc_open(pmc_control_t *ctl)
{
	pmc_t *pmc;
	int ret = pmci_open(ctl, USER_PROGRAM, &pmc);

	if (ret)
		errno = -ret;
	return pmc;
}

/*
 * Under the handles lock.  The readers are invalidated before the set changes, so
 * that no thread goes on reading the old set as though it still counted.
 */
static int select_set(pmc_t *pmc, uint32_t set)
{
	int fd = pmci_descriptor(pmc), ret;

	if (fd < 0)
		return fd;
	if (set != pmc->set) {
		pmc->selections++;
		pmci_readers_invalidate(pmc);
	}
	ret = pmc_lease_select(fd, set, PMC_SELECT_START);
	if (!ret)
		pmc->set = set;
	return ret;
}

int pmc_select(pmc_t *pmc, const pmc_counter_t *counter)
{
	int ret = pmci_check_handle(pmc);

	if (ret)
		return ret;
	if (counter->signature != pmci_signature(&pmc->ctl, counter->set))
		return pmci_fail_literal(
			EINVAL,
			"the counter is of other events than the handle; initialise it from the same control, after pmc_open()");
	pmci_handles_lock();
	ret = select_set(pmc, counter->set);
	pmci_handles_unlock();
	return ret;
}

int pmc_status(pmc_t *pmc, uint32_t *status)
{
	struct lease_record record;
	int ret = pmci_check_handle(pmc);

	if (!ret)
		ret = pmci_read_record(pmc, PMC_READ_TOTAL, &record);
	*status = ret ? PMC_STATUS_INCOMPLETE : record.row.status;
	return ret;
}

const char *pmc_notice(const pmc_t *pmc)
{
	return pmc && *pmc->notice ? pmc->notice : NULL;
}

int pmc_fd(const pmc_t *pmc)
{
	int ret = pmci_check_handle(pmc);

	return ret ?: pmci_descriptor(pmc);
}

int64_t pmc_threshold_wait(pmc_t *pmc, int timeout_ms)
{
	struct pollfd ready = { .fd = pmc_fd(pmc), .events = POLLIN };
	uint64_t passed;
	ssize_t got = -1;

	if (ready.fd < 0)
		return ready.fd;
	if (!has_threshold(&pmc->ctl))
		return pmci_fail_literal(
			EINVAL,
			"no event has a threshold; call pmc_control_set_threshold() before pmc_open()");
	if (poll(&ready, 1, timeout_ms) >= 0)
		got = read(ready.fd, &passed, sizeof(passed));
	if (got > 0)
		return (int64_t)passed;
	if (!got)
		return pmci_fail_literal(ESHUTDOWN,
					 "the lease has ended; take a new one");
	if (errno == EAGAIN)
		return 0;
	return pmci_fail(errno, "cannot wait for a threshold: %m");
}

static int check_exact(pmc_t *pmc)
{
	uint32_t status = 0;
	int ret = 0;

	if (pmc->ctl.flags & PMC_CONTROL_STRICT)
		ret = pmc_status(pmc, &status);
	if (!ret && (status & PMC_STATUS_INEXACT))
		ret = pmci_fail_inexact(status);
	return ret;
}

/*
 * Ends the program's use of @pmc.  Returns true if regions still use it, in which
 * case they get the first set back.  Otherwise ends the lease.
 */
static bool end_program_use(pmc_t *pmc)
{
	bool shared;

	pmci_handles_lock();
	pmc->users &= ~USER_PROGRAM;
	shared = pmc->users;
	if (shared && pmc->set)
		select_set(pmc, 0);
	if (!shared) {
		/*
		 * Closing the descriptor would not end the lease if a child still
		 * has the file open, as after a fork that ran no atfork handlers.
		 */
		pmci_descriptor_release(pmc);
		pmci_readers_close(pmc);
	}
	pmci_handles_unlock();
	return shared;
}

int pmc_close(pmc_t *pmc)
{
	bool shared = false;
	int ret = 0, cancel;

	if (!pmc)
		return 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (pmci_process_owns(pmc)) {
		shared = end_program_use(pmc);
		ret = check_exact(pmc);
	}
	if (!shared) {
		pmci_handles_lock();
		if (pmci_process_owns(pmc))
			pmci_process_remove(pmc);
		pmci_process_close_unlisted(pmc);
		pmci_handles_unlock();
		free(pmc);
	}
	pthread_setcancelstate(cancel, NULL);
	return ret;
}
