// SPDX-License-Identifier: MIT
/* pmc_t: a lease on the calling process. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

static int encode_events(int fd, const pmc_control_t *ctl,
			 struct pmc_event *events)
{
	struct pmc_info info = { .size = sizeof(info) };
	int ret = pmc_device_info(fd, &info);

	for (uint32_t i = 0; !ret && i < ctl->nr_events; i++)
		ret = pmc_event_parse(&info, ctl->events[i].name, &events[i],
				      sizeof(*events));
	return ret;
}

static int take_lease(pmc_t *pmc, pmc_control_t *ctl)
{
	struct pmc_event events[PMC_SET_EVENTS];
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = PMC_LEASE_START,
		.target = PMC_TARGET_PROCESS,
		.events = (uintptr_t)events,
		.nr_events = ctl->nr_events,
		.event_size = sizeof(*events),
	};
	int ret = encode_events(pmc->fd, ctl, events);

	if (ret)
		return ret;
	if (ctl->flags & PMC_CONTROL_WHOLE_PMU)
		request.flags |= PMC_LEASE_WHOLE_PMU;
	ret = pmc_lease_fit(pmc->fd, &request,
			    ctl->is_default ? PMC_FIT_SHRINK : 0, pmc->notice,
			    sizeof(pmc->notice));
	if (ret)
		return ret;

	ctl->nr_events = request.nr_events;
	for (uint32_t i = 0; i < request.nr_events; i++) {
		memcpy(ctl->events[i].name, events[i].name,
		       sizeof(ctl->events[i].name));
		ctl->events[i].mode = events[i].flags;
	}
	pmc->flags = ctl->flags;
	pmc->nr_events = ctl->nr_events;
	pmc->signature = pmci_signature(ctl);
	return 0;
}

/* Under the lock, so that no fork copies a descriptor that is not listed. */
static int open_locked(pmc_t *pmc, pmc_control_t *ctl)
{
	int ret;

	pmc->fd = pmc_device_open();
	if (pmc->fd < 0)
		return pmc->fd;
	ret = take_lease(pmc, ctl);
	if (ret)
		close(pmc->fd);
	else
		pmci_process_add(pmc);
	return ret;
}

static int open_handle(pmc_t *pmc, pmc_control_t *ctl)
{
	int ret, cancel;

	if (ctl->error)
		return pmci_fail(ctl->error, "%s", ctl->message);
	if (!ctl->nr_events || ctl->nr_events > PMC_SET_EVENTS)
		return pmci_fail_literal(
			EINVAL,
			"the control is not initialised; call pmc_getargs() or pmc_control_init() first");
	ret = pmci_process_init();
	if (ret)
		return ret;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pmci_lock();
	ret = open_locked(pmc, ctl);
	pmci_unlock();
	pthread_setcancelstate(cancel, NULL);
	return ret;
}

pmc_t *pmc_open(pmc_control_t *ctl)
{
	pmc_t *pmc = calloc(1, sizeof(*pmc));
	int ret = pmc ? open_handle(pmc, ctl) :
			pmci_fail_literal(ENOMEM, "out of memory");

	if (!ret)
		return pmc;
	free(pmc);
	errno = -ret;
	return NULL;
}

int pmc_select(pmc_t *pmc, const pmc_counter_t *counter)
{
	int ret = pmci_check_handle(pmc);

	if (ret)
		return ret;
	if (counter->signature != pmc->signature)
		return pmci_fail_literal(
			EINVAL,
			"the counter is of other events than the handle; initialise it from the same control, after pmc_open()");
	return pmc_lease_select(pmc->fd, counter->set, PMC_SELECT_START);
}

int pmc_status(pmc_t *pmc, uint32_t *status)
{
	struct record record;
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

	return ret ? ret : pmc->fd;
}

static int end_lease(pmc_t *pmc)
{
	uint32_t status = 0;
	int ret = 0;

	/* Closing is not enough: a raw fork's child may share the file. */
	pmci_ioctl(pmc->fd, PMC_IOC_RELEASE, NULL);
	if (pmc->flags & PMC_CONTROL_STRICT)
		ret = pmc_status(pmc, &status);
	if (!ret && (status & PMC_STATUS_INEXACT))
		ret = pmci_fail_inexact(status);
	return ret;
}

int pmc_close(pmc_t *pmc)
{
	int ret = 0, cancel;

	if (!pmc)
		return 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (pmci_process_owns(pmc)) {
		ret = end_lease(pmc);
		pmci_lock();
		pmci_views_close(pmc);
		pmci_process_remove(pmc);
		pmci_unlock();
	}
	if (pmc->fd >= 0)
		close(pmc->fd);
	free(pmc);
	pthread_setcancelstate(cancel, NULL);
	return ret;
}
