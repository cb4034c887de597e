// SPDX-License-Identifier: GPL-2.0
/* pmcdev: the shared library for rdpmc, and bare ioctls as perf has. */
#include <pmcdev.h>

#include "bench.h"
#include "lib/lease.h"

static const char *const names[NR_EVENTS] = {
	"cycles:u",
	"instructions:u",
	"branches:u",
	"branch-misses:u",
};

static pmc_t *pmc; /* if MAPPED */
static pmc_data_t data;

static int lease_fd;
static struct ask ask;
static struct record records[2];
static struct pmc_read_request request;

static void check(bool succeeded)
{
	if (!succeeded) {
		fprintf(stderr, "bench: pmcdev: %s\n", pmc_error());
		_exit(1);
	}
}

static void ask_for(struct ask *what, uint32_t target, uint32_t flags)
{
	struct pmc_info info = query();

	ask_init(what, target, 0, PMC_LEASE_START | flags);
	for (int i = 0; i < NR_EVENTS; i++)
		check(!pmc_event_parse(&info, names[i], &what->events[i],
				       sizeof(what->events[i])));
	what->req.nr_events = NR_EVENTS;
}

static int take(uint32_t target, uint32_t flags, struct ask *what)
{
	int fd = pmc_device_open();

	check(fd >= 0);
	ask_for(what, target, flags);
	check(!pmc_lease_take(fd, &what->req));
	return fd;
}

static void start_library(void)
{
	pmc_control_t ctl;

	pmc_control_init(&ctl);
	check(!pmc_control_set_events(&ctl, EVENT_LIST));
	pmc = pmc_open(&ctl);
	check(pmc);
	check(!pmc_read(pmc, &data));
	MUST(pmc_read_path(pmc) == PMC_PATH_RDPMC);
}

static void start(enum mode mode)
{
	/* Reading rows brings in exited tasks, which a worker would do unseen. */
	uint32_t scope = mode == THREADS   ? PMC_READ_TOTAL :
			 mode == INHERITED ? PMC_READ_ROWS :
					     PMC_READ_THREAD;

	if (mode == MAPPED) {
		start_library();
		return;
	}
	lease_fd = take(mode == THREADS ? PMC_TARGET_PROCESS :
					  PMC_TARGET_THREAD,
			mode == INHERITED ? PMC_LEASE_INHERIT : 0, &ask);
	request = read_request(scope, records, sizeof(records));
}

static void get_counts(uint64_t counts[NR_EVENTS])
{
	check(!(pmc ? pmc_read(pmc, &data) :
		      pmc_lease_read(lease_fd, &request)));
	MUST(!((pmc ? pmc_data_status(&data) : records->row.status) &
	       PMC_STATUS_INEXACT));
	for (int i = 0; i < NR_EVENTS; i++)
		counts[i] = pmc ? pmc_data_count(&data, i) :
				  records->values[i].count;
}

static struct cost measure_read(void)
{
	if (pmc)
		return MEASURE(pmc_read(pmc, &data));
	return MEASURE(MUST(!ioctl(lease_fd, PMC_IOC_READ, &request)));
}

static struct cost measure_stop_and_start(void)
{
	return MEASURE(MUST(!ioctl(lease_fd, PMC_IOC_STOP, 0) &&
			    !ioctl(lease_fd, PMC_IOC_START, 0)));
}

static void reopen(void)
{
	close(lease_fd);
	lease_fd = ask_grant(&ask);
}

static struct cost measure_reopen(void)
{
	return MEASURE(reopen());
}

static struct cost measure_region(void)
{
	pmc_counter_t counter;
	struct cost cost;

	setenv("PMC_EVENTS", EVENT_LIST, 1);
	cost = MEASURE(pmc_region_begin(REGION_NAME),
		       pmc_region_end(REGION_NAME));
	check(!pmc_region_read(REGION_NAME, 0, &counter));
	MUST(pmc_counter_calls(&counter) == LAPS);

	pmc_region_begin(PROOF_NAME);
	spin(PROOF_INSTRUCTIONS);
	pmc_region_end(PROOF_NAME);
	check(!pmc_region_status() &&
	      !pmc_region_read(PROOF_NAME, 0, &counter));
	MUST(pmc_counter_events(&counter) == NR_EVENTS);
	prove_loops(pmc_count(&counter, INSTRUCTIONS), 1);
	return cost;
}

static void hold(void)
{
	struct ask own;

	take(PMC_TARGET_THREAD, 0, &own);
}

const struct contestant pmcdev_contestant = {
	.name = "pmcdev",
	.start = start,
	.counts = get_counts,
	.read = measure_read,
	.stop_and_start = measure_stop_and_start,
	.reopen = measure_reopen,
	.region = measure_region,
	.hold = hold,
	.tool = &pmcdev_tool,
};
