// SPDX-License-Identifier: GPL-2.0
/* pmcdev: the shared library for rdpmc, and bare ioctls as perf has. */
#include <pmcdev.h>

#include "bench.h"
#include "lease.h"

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
static struct record record;
static struct pmc_read_request request;

static void check(bool succeeded)
{
	if (!succeeded) {
		fprintf(stderr, "bench: pmcdev: %s\n", pmc_error());
		_exit(1);
	}
}

static void ask_for(struct ask *what, uint32_t target)
{
	struct pmc_info info = query();

	ask_init(what, target, 0, PMC_LEASE_START);
	for (int i = 0; i < NR_EVENTS; i++)
		check(!pmc_event_parse(&info, names[i], &what->events[i],
				       sizeof(what->events[i])));
	what->req.nr_events = NR_EVENTS;
}

static int take(uint32_t target, struct ask *what)
{
	int fd = pmc_device_open();

	check(fd >= 0);
	ask_for(what, target);
	check(!pmc_lease_take(fd, &what->req));
	return fd;
}

static const char *event_list(void)
{
	static char list[NR_EVENTS * PMC_NAME_SIZE];

	snprintf(list, sizeof(list), "%s,%s,%s,%s", names[0], names[1],
		 names[2], names[3]);
	return list;
}

static void start_library(void)
{
	pmc_control_t ctl;

	pmc_control_init(&ctl);
	check(!pmc_control_set_events(&ctl, event_list()));
	pmc = pmc_open(&ctl);
	check(pmc);
	check(!pmc_read(pmc, &data));
	MUST(pmc_read_path(pmc) == PMC_PATH_RDPMC);
}

static void start(enum mode mode)
{
	bool all = mode == THREADS;

	if (mode == MAPPED) {
		start_library();
		return;
	}
	lease_fd = take(all ? PMC_TARGET_PROCESS : PMC_TARGET_THREAD, &ask);
	request = read_request(all ? PMC_READ_TOTAL : PMC_READ_THREAD, &record,
			       sizeof(record));
}

static void get_counts(uint64_t counts[NR_EVENTS])
{
	check(!(pmc ? pmc_read(pmc, &data) :
		      pmc_lease_read(lease_fd, &request)));
	MUST(!((pmc ? pmc_data_status(&data) : record.row.status) &
	       PMC_STATUS_INEXACT));
	for (int i = 0; i < NR_EVENTS; i++)
		counts[i] = pmc ? pmc_data_count(&data, i) :
				  record.values[i].count;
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

	setenv("PMC_EVENTS", event_list(), 1);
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
	prove_region(pmc_count(&counter, INSTRUCTIONS));
	return cost;
}

static void hold(void)
{
	struct ask own;

	take(PMC_TARGET_THREAD, &own);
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
};
