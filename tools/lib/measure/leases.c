// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the module for leases, and waits for them if need be. leases.h describes
 * each call.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../wait.h"
#include "leases.h"

#define RETRY_PERIOD (50 * NS_PER_MS)
/*
 * While perf has the whole PMU, a refusal costs a search of every task, so we ask
 * less often.
 */
#define RETRY_PERF_PERIOD (500 * NS_PER_MS)

static int open_all(struct leases *leases, size_t count)
{
	leases->fds = must_calloc(count, sizeof(*leases->fds));
	while (leases->count < count) {
		int fd = pmc_device_open();

		if (fd < 0)
			return fd;
		leases->fds[leases->count++] = fd;
	}
	return 0;
}

static int ask_to_sample(const struct leases *leases,
			 struct pmc_lease_request *requests,
			 struct pmc_event *events, size_t nr_events)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < leases->count; i++) {
		requests[i].events = (uintptr_t)events;
		requests[i].nr_events = nr_events;
		requests[i].event_size = sizeof(*events);
		ret = pmc_lease_fit(leases->fds[i], &requests[i], 0, NULL, 0);
	}
	return ret;
}

static bool is_at_limit(const struct pmc_lease_info *lease, int limit)
{
	for (int type = 0; limit && type < PMC_MAX_CORE_TYPES; type++)
		if (__builtin_popcountll(lease->counters[type] &
					 PMC_ALL_GENERAL) >= limit)
			return true;
	return false;
}

static int ask_to_count(const struct leases *leases,
			struct pmc_lease_request *requests,
			struct selection *selection,
			const struct lease_options *options)
{
	struct pmc_lease_request **each =
		(struct pmc_lease_request **)must_calloc(leases->count,
							 sizeof(*each));
	int limit = options->max_general ?
			    options->max_general(leases->fds[0]) :
			    0;
	int ret;

	for (size_t i = 0; i < leases->count; i++) {
		/* The plan clears this if the events cannot do with less. */
		requests[i].flags |= PMC_LEASE_LEAVE_ROOM;
		each[i] = &requests[i];
	}
	if (limit)
		must(pmc_plan_limit(selection->plan, limit));
	ret = pmc_plan_take_all(selection->plan, leases->fds, each,
				leases->count, options->plan_flags);
	free((void *)each);
	if (!ret)
		selection_update(selection,
				 is_at_limit(&requests->out_holder, limit));
	return ret;
}

static int ask(struct leases *leases, struct selection *selection,
	       const struct lease_options *options)
{
	struct pmc_lease_request *requests = must_calloc(leases->count,
							 sizeof(*requests));
	int ret;

	for (size_t i = 0; i < leases->count; i++) {
		requests[i] = target_request(options->target, i,
					     options->child);
		requests[i].flags |= options->flags;
		requests[i].slice_us = options->slice_us;
		requests[i].max_exited = options->max_exited ?:
						 requests[i].max_exited;
		requests[i].stack_size = options->stack_size;
	}
	if (options->sampled)
		ret = ask_to_sample(leases, requests, options->sampled,
				    selection->events.count);
	else
		ret = ask_to_count(leases, requests, selection, options);
	leases->refusal = PMC_REASON_NONE;
	for (size_t i = 0; i < leases->count && !leases->refusal; i++) {
		leases->refusal = requests[i].out_reason;
		leases->refused = i;
	}
	leases->request = requests[0];
	leases->nr_events = requests->nr_events;
	free(requests);
	return ret;
}

static int ask_for_those_left(struct leases *leases,
			      struct selection *selection,
			      const struct lease_options *options)
{
	struct target *target = options->target;
	int ret;

	if (target->cgroups.count && selection->info.out_abi_level < 2)
		die("the loaded module is too old to count cgroups; upgrade it");
	while ((ret = open_all(leases, target_leases(target)) ?:
			      ask(leases, selection, options))) {
		leases_close(leases);
		if (ret != -ESRCH || target->nr_pids < 2)
			break;
		target_drop(target, leases->refused);
	}
	return ret;
}

/*
 * A lease keeps the name that we had when we asked, and killall needs the usual one
 * back.
 */
static int attempt(struct leases *leases, struct selection *selection,
		   const struct lease_options *options)
{
	char name[PMC_COMM_SIZE];
	int ret;

	if (options->holder) {
		prctl(PR_GET_NAME, name);
		prctl(PR_SET_NAME, options->holder);
	}
	ret = ask_for_those_left(leases, selection, options);
	if (options->holder)
		prctl(PR_SET_NAME, name);
	return ret;
}

/* If perf holds only some counters, the refusal names them. */
static bool perf_has_pmu(const struct pmc_lease_request *refused)
{
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
		if (refused->out_holder.counters[type])
			return false;
	return refused->out_reason == PMC_REASON_PERF;
}

int leases_take(struct leases *leases, struct selection *selection,
		const struct lease_options *options)
{
	bool is_quiet = options->is_quiet;
	int ret;

	while ((ret = attempt(leases, selection, options)) == -EBUSY &&
	       options->pause) {
		bool perf_has_it = perf_has_pmu(&leases->request);

		if (!is_quiet)
			complain("waiting: %s", pmc_error());
		is_quiet = true;
		if (!options->pause(options->context,
				    deadline_after(perf_has_it ?
							   RETRY_PERF_PERIOD :
							   RETRY_PERIOD)))
			return -EINTR;
	}
	return ret;
}

/* That a lease was revoked is no failure here. Its status says so when it is read. */
static void must_unless_revoked(int ret)
{
	if (ret != -ESHUTDOWN)
		must(ret);
}

void leases_enable(const struct leases *leases, bool on)
{
	for (size_t i = 0; i < leases->count; i++)
		must_unless_revoked(on ? pmc_lease_start(leases->fds[i]) :
					 pmc_lease_stop(leases->fds[i]));
}

void leases_select(const struct leases *leases, uint32_t set)
{
	for (size_t i = 0; i < leases->count; i++)
		must_unless_revoked(pmc_lease_select(leases->fds[i], set, 0));
}

void leases_close(struct leases *leases)
{
	for (size_t i = 0; i < leases->count; i++)
		close(leases->fds[i]);
	free(leases->fds);
	leases->fds = NULL;
	leases->count = 0;
}
