// SPDX-License-Identifier: MIT
/* Takes a lease, giving way on what the user did not ask for by name. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/device.h"
#include "core/error.h"
#include "plan/plan.h"
#include "support/words.h"

static bool drop_kernel_mode(struct pmc_lease_request *request)
{
	struct pmc_event *event;

	if (!pmci_forbids_kernel_mode(request->out_reason))
		return false;
	event = pmci_request_event(request, request->out_index);
	if (pmci_event_names_mode(event->name) ||
	    !(event->flags & PMC_EVENT_KERNEL))
		return false;
	event->flags &= ~PMC_EVENT_KERNEL;
	return true;
}

bool pmci_lacks_a_counter(const struct pmc_lease_request *request)
{
	switch (request->out_reason) {
	case PMC_REASON_LEASED:
		/* Fewer events would still ask for every counter. */
		return !(request->flags & PMC_LEASE_WHOLE_PMU);
	case PMC_REASON_NO_FIT:
	case PMC_REASON_FIRMWARE:
	case PMC_REASON_PRIVILEGED:
		return true;
	default:
		return false;
	}
}

static void drop_event(struct pmc_lease_request *request, char *dropped)
{
	uint32_t index = request->out_index;
	struct pmc_event *event = pmci_request_event(request, index);

	pmcs_append(dropped, PMC_MESSAGE_SIZE, "%s%s", *dropped ? ", " : "",
		    event->name);
	request->nr_events--;
	memmove(event, pmci_request_event(request, index + 1),
		(size_t)(request->nr_events - index) * request->event_size);
}

static int take_giving_way(int fd, struct pmc_lease_request *request,
			   uint32_t flags, char *dropped)
{
	int ret;

	while ((ret = pmc_lease_take(fd, request))) {
		if (request->out_index >= request->nr_events)
			return ret;
		if (drop_kernel_mode(request))
			continue;
		if (!(flags & PMC_FIT_SHRINK) || request->nr_events == 1 ||
		    !pmci_lacks_a_counter(request))
			return ret;
		drop_event(request, dropped);
	}
	return 0;
}

int pmc_lease_fit(int fd, struct pmc_lease_request *request, uint32_t flags,
		  char *notice, size_t notice_size)
{
	char dropped[PMC_MESSAGE_SIZE] = "";
	uint32_t asked = request->flags;
	int ret = 0;

	if (flags & ~PMC_FIT_SHRINK)
		return pmci_fail(EINVAL,
				 "unknown flags %#x; use only PMC_FIT_SHRINK",
				 flags);
	/* Each real try may have to wait for the watchdog, so aim at having one. */
	if ((asked & PMC_LEASE_PROMPT) && (flags & PMC_FIT_SHRINK)) {
		request->flags |= PMC_LEASE_DRY_RUN;
		ret = take_giving_way(fd, request, flags, dropped);
		request->flags = asked;
	}
	if (ret != -ETIMEDOUT)
		ret = take_giving_way(fd, request, flags, dropped);
	if (ret || !notice || !notice_size)
		return ret;
	*notice = '\0';
	if (*dropped)
		pmcs_append(notice, notice_size,
			    LEFT_OUT_BEFORE "%s" LEFT_OUT_AFTER, dropped);
	return 0;
}
