// SPDX-License-Identifier: MIT
/*
 * Takes a plan's leases, for pmc_plan_take() and pmc_plan_take_all().  It has
 * pack.c make the sets, makes the dry runs that pack.c needs for that, and writes
 * the notice of what had to be left out.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "plan/plan.h"
#include "support/words.h"

#define TAKE_FLAGS                                             \
	(PMC_PLAN_ROTATE | PMC_PLAN_SELECT | PMC_PLAN_SHRINK | \
	 PMC_PLAN_AGAIN | PMC_PLAN_SHARE)

/*
 * Sets that fitted in a dry run may still be refused, and we then pack again.
 * Another lease may have come in between, and the module finds out which counters
 * firmware holds only when it takes the PMU.
 */
#define ATTEMPTS 4

/* The size of a request in the first release. */
#define LEAST_REQUEST offsetof(struct pmc_lease_request, cgroups)

/* Puts the plan's events in @request, and sends it for target number @index. */
static int send_request(const pmc_plan_t *plan, const struct targets *targets,
			size_t index, struct pmc_lease_request *request)
{
	request->events = (uintptr_t)plan->events;
	request->nr_events = plan->nr_events;
	request->event_size = sizeof(*plan->events);
	request->flags &= ~(PMC_LEASE_ROTATE | PMC_LEASE_LEAVE_ROOM);
	if (plan->leaves_room)
		request->flags |= PMC_LEASE_LEAVE_ROOM;
	if (plan->nr_sets > 1 && (targets->flags & PMC_PLAN_ROTATE))
		request->flags |= PMC_LEASE_ROTATE;
	else
		request->slice_us = 0;
	return pmc_lease_take(targets->fds[index], request);
}

/* Asks for sets that can no longer change, so it does without room if it must. */
static int send_again(pmc_plan_t *plan, const struct targets *targets,
		      size_t index)
{
	struct pmc_lease_request *request = targets->requests[index];
	int ret = send_request(plan, targets, index, request);

	if (!ret || request->out_reason != PMC_REASON_ROOM)
		return ret;
	plan->leaves_room = false;
	return send_request(plan, targets, index, request);
}

/* Fails if the dry run @request used more general counters than the plan may. */
static int check_limit(const pmc_plan_t *plan,
		       const struct pmc_lease_request *request)
{
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		unsigned int used = __builtin_popcountll(
			request->out_holder.counters[type] & PMC_ALL_GENERAL);

		if (used > plan->limit &&
		    !(request->flags & PMC_LEASE_WHOLE_PMU))
			return pmci_fail(
				ENOSPC,
				"the events need more than the %u general counters that they may use; count fewer at a time",
				plan->limit);
	}
	return 0;
}

int pmci_plan_try(pmc_plan_t *plan, const struct targets *targets,
		  uint32_t *reason)
{
	for (size_t i = 0; i < targets->count; i++) {
		struct pmc_lease_request *asked = targets->requests[i];
		struct pmc_lease_request request = { 0 };
		int ret;

		memcpy(&request, asked, MIN(asked->size, sizeof(request)));
		request.size = sizeof(request);
		request.flags |= PMC_LEASE_DRY_RUN;
		ret = send_request(plan, targets, i, &request);
		asked->out_reason = request.out_reason;
		asked->out_index = request.out_index;
		asked->out_holder = request.out_holder;

		*reason = PMC_REASON_NO_FIT;
		if (ret && !pmci_lacks_a_counter(&request))
			*reason = request.out_reason;
		if (!ret)
			ret = check_limit(plan, &request);
		if (ret)
			return ret;
	}
	*reason = PMC_REASON_NONE;
	return 0;
}

static bool found_no_counter(const struct item *item)
{
	return item->formula && item->why && !item->made_room;
}

static bool made_room(const struct item *item)
{
	return item->made_room;
}

/* A split sum needs no notice, since its events need not be counted together. */
static bool is_split_metric(const struct item *item)
{
	return item->is_metric && item->is_split;
}

/*
 * Appends to the notice the names of the items that pass the test @applies,
 * between @before and @after.  If there are none, it appends nothing.
 */
static void notice_add(const pmc_plan_t *plan, size_t size,
		       bool (*applies)(const struct item *), const char *before,
		       const char *after)
{
	bool any = false;

	for (unsigned int i = 0; i < plan->nr_items; i++) {
		if (!applies(&plan->items[i]))
			continue;
		if (!any)
			pmcs_append(plan->notice, size, "%s%s",
				    *plan->notice ? "; " : "", before);
		pmcs_append(plan->notice, size, "%s%s", any ? ", " : "",
			    plan->items[i].name);
		any = true;
	}
	if (any)
		pmcs_append(plan->notice, size, "%s", after);
}

static int write_notice(pmc_plan_t *plan)
{
	size_t size = 2UL * PMC_MESSAGE_SIZE +
		      plan->nr_items * (PMC_NAME_SIZE + 2UL);

	free(plan->notice);
	plan->notice = calloc(1, size);
	if (!plan->notice)
		return pmci_fail_no_memory();
	notice_add(plan, size, found_no_counter, LEFT_OUT_BEFORE,
		   LEFT_OUT_AFTER);
	notice_add(plan, size, made_room, MADE_ROOM_BEFORE, MADE_ROOM_AFTER);
	notice_add(plan, size, is_split_metric,
		   "too few counters are free for all the events of ",
		   " at once, so they are counted at different times");
	return 0;
}

static int pack_with_notice(pmc_plan_t *plan, const struct targets *targets)
{
	int ret = pmci_plan_pack(plan, targets);

	return ret ? ret : write_notice(plan);
}

/* Packs the plan for all the targets, and takes the lease of the first. */
static int take_first(pmc_plan_t *plan, const struct targets *targets)
{
	struct pmc_lease_request *request = targets->requests[0];
	uint32_t slice_us = request->slice_us;
	int ret, attempts = ATTEMPTS;

	if (targets->flags & PMC_PLAN_AGAIN)
		return send_again(plan, targets, 0);
	do {
		request->slice_us = slice_us;
		ret = pack_with_notice(plan, targets);
		if (ret)
			return ret;
		ret = send_request(plan, targets, 0, request);
	} while (ret && pmci_lacks_a_counter(request) && --attempts);
	return ret;
}

static bool is_valid(const pmc_plan_t *plan, const struct targets *targets)
{
	uint32_t flags = targets->flags;

	for (size_t i = 0; i < targets->count; i++)
		if (targets->requests[i]->size < LEAST_REQUEST)
			return false;
	return targets->count && !(flags & ~TAKE_FLAGS) &&
	       !((flags & PMC_PLAN_ROTATE) && (flags & PMC_PLAN_SELECT)) &&
	       !((flags & PMC_PLAN_AGAIN) && !plan->nr_events);
}

int pmc_plan_take_all(pmc_plan_t *plan, const int *fds,
		      struct pmc_lease_request *const *requests, size_t count,
		      uint32_t flags)
{
	struct targets targets = { fds, requests, count, flags, false };
	int ret;

	if (!is_valid(plan, &targets))
		return pmci_fail_literal(
			EINVAL,
			"bad flags or requests for taking a plan; check them against <pmcdev/plan.h>");
	targets.wants_room = (requests[0]->flags & PMC_LEASE_LEAVE_ROOM) &&
			     (plan->info.out_state & PMC_INFO_SERVES_PERF);
	ret = take_first(plan, &targets);
	for (size_t i = 1; !ret && i < count; i++)
		ret = send_again(plan, &targets, i);
	return ret;
}

int pmc_plan_take(pmc_plan_t *plan, int fd, struct pmc_lease_request *request,
		  uint32_t flags)
{
	return pmc_plan_take_all(plan, &fd, &request, 1, flags);
}

const char *pmc_plan_notice(const pmc_plan_t *plan)
{
	return plan->nr_events && plan->notice && *plan->notice ? plan->notice :
								  NULL;
}

unsigned int pmc_plan_sets(const pmc_plan_t *plan)
{
	return plan->nr_sets;
}

unsigned int pmc_plan_events(const pmc_plan_t *plan)
{
	return plan->nr_events;
}

const struct pmc_event *pmc_plan_event(const pmc_plan_t *plan,
				       unsigned int index)
{
	return index < plan->nr_events ? &plan->events[index] : NULL;
}
