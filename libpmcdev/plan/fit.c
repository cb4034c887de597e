// SPDX-License-Identifier: MIT
/*
 * pmc_lease_fit(), which takes a lease on events that are already encoded, and
 * settles for less if it is refused.  It drops kernel mode from events that did
 * not ask for it and, if allowed, drops events that find no counter.  pmc_open()
 * uses it.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/device.h"
#include "core/error.h"
#include "plan/plan.h"
#include "support/words.h"

/*
 * If @request was refused for the kernel mode of an event that names no mode,
 * makes that event count user mode only, and returns true.
 */
static bool drop_kernel_mode(struct pmc_lease_request *request,
			     const bool *has_mode)
{
	struct pmc_event *event;

	if (!pmci_forbids_kernel_mode(request->out_reason))
		return false;
	event = pmci_request_event(request, request->out_index);
	if ((has_mode && has_mode[request->out_index]) ||
	    pmci_event_names_mode(event->name) ||
	    !(event->flags & PMC_EVENT_KERNEL) ||
	    !(event->flags & PMC_EVENT_USER))
		return false;
	event->flags &= ~PMC_EVENT_KERNEL;
	return true;
}

bool pmci_lacks_a_counter(const struct pmc_lease_request *request)
{
	switch (request->out_reason) {
	case PMC_REASON_LEASED:
	case PMC_REASON_PERF:
		/*
		 * Fewer events do not help if we ask for every counter, or if perf
		 * has the whole PMU, in which case no counters are named.
		 */
		return !(request->flags & PMC_LEASE_WHOLE_PMU) &&
		       pmci_held_counters(&request->out_holder);
	case PMC_REASON_ROOM:
	case PMC_REASON_NO_FIT:
	case PMC_REASON_FIRMWARE:
	case PMC_REASON_PRIVILEGED:
		return true;
	default:
		return false;
	}
}

/* The names of the events that were left out, by the reason. */
struct dropped {
	char no_counter[PMC_MESSAGE_SIZE], made_room[PMC_MESSAGE_SIZE];
};

/* Removes event @index from @request, and appends its name to @names. */
static void drop_event(struct pmc_lease_request *request, uint32_t index,
		       char *names)
{
	struct pmc_event *event = pmci_request_event(request, index);

	pmcs_append(names, PMC_MESSAGE_SIZE, "%s%s", *names ? ", " : "",
		    event->name);
	request->nr_events--;
	memmove(event, pmci_request_event(request, index + 1),
		(size_t)(request->nr_events - index) * request->event_size);
}

/*
 * Answers PMC_REASON_ROOM.  The first event is never left out for that, nor is any
 * of a list that may not shrink: then we do without the room.
 */
static void make_room(struct pmc_lease_request *request, uint32_t flags,
		      struct dropped *dropped)
{
	if ((flags & PMC_FIT_SHRINK) && request->nr_events > 1)
		drop_event(request,
			   request->out_index ?: request->nr_events - 1,
			   dropped->made_room);
	else
		request->flags &= ~PMC_LEASE_LEAVE_ROOM;
}

/* Asks again with less after each refusal, until there is nothing more to give up. */
static int take_with_fallback(int fd, struct pmc_lease_request *request,
			      uint32_t flags, const bool *has_mode,
			      struct dropped *dropped)
{
	int ret;

	while ((ret = pmc_lease_take(fd, request))) {
		if (request->out_index >= request->nr_events)
			return ret;
		if (drop_kernel_mode(request, has_mode))
			continue;
		if (request->out_reason == PMC_REASON_ROOM) {
			make_room(request, flags, dropped);
			continue;
		}
		if (!(flags & PMC_FIT_SHRINK) || request->nr_events == 1 ||
		    !pmci_lacks_a_counter(request))
			return ret;
		drop_event(request, request->out_index, dropped->no_counter);
	}
	return 0;
}

int pmci_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		   const bool *has_mode, char *notice, size_t notice_size)
{
	struct dropped dropped = { "", "" };
	uint32_t asked = request->flags;
	int ret = 0;

	if (flags & ~PMC_FIT_SHRINK)
		return pmci_fail(EINVAL,
				 "unknown flags %#x; use only PMC_FIT_SHRINK",
				 flags);
	/*
	 * The caller is in a hurry, and each real attempt may have to wait for
	 * the NMI watchdog.  So find what fits by dry runs, which should leave
	 * just one.
	 */
	if ((asked & PMC_LEASE_PROMPT) && (flags & PMC_FIT_SHRINK)) {
		request->flags |= PMC_LEASE_DRY_RUN;
		ret = take_with_fallback(fd, request, flags, has_mode,
					 &dropped);
		if (!(asked & PMC_LEASE_DRY_RUN))
			request->flags &= ~PMC_LEASE_DRY_RUN;
	}
	if (ret != -ETIMEDOUT)
		ret = take_with_fallback(fd, request, flags, has_mode,
					 &dropped);
	if (ret || !notice || !notice_size)
		return ret;
	*notice = '\0';
	if (*dropped.no_counter)
		pmcs_append(notice, notice_size,
			    LEFT_OUT_BEFORE "%s" LEFT_OUT_AFTER,
			    dropped.no_counter);
	if (*dropped.made_room)
		pmcs_append(notice, notice_size,
			    "%s" MADE_ROOM_BEFORE "%s" MADE_ROOM_AFTER,
			    *notice ? "; " : "", dropped.made_room);
	return 0;
}

int pmc_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		  char *notice, size_t notice_size)
{
	return pmci_lease_fit(fd, request, flags, NULL, notice, notice_size);
}
