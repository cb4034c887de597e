// SPDX-License-Identifier: MIT
/*
 * Counts the instructions of a loop with the library's core alone: the device, a
 * lease and a read.  It gives the event's encoding itself, so it links none of the
 * tables of names.  Most programs are better off starting from hello.c.
 */
#include <stdio.h>

#include <pmcdev.h>

/* "Instructions retired" has this selector on every Intel and AMD core. */
#define INSTRUCTIONS 0xc0

struct reading {
	struct pmc_row row;
	struct pmc_value value;
};

static int take_lease(int fd)
{
	struct pmc_info info = { .size = sizeof(info) };
	struct pmc_event event = { .name = "instructions:u",
				   .flags = PMC_EVENT_USER };
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = PMC_LEASE_START,
		.target = PMC_TARGET_THREAD,
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
	};
	int ret = pmc_device_info(fd, &info);

	if (ret)
		return ret;
	for (unsigned int type = 0; type < info.out_nr_types; type++) {
		event.encoding[type].config = INSTRUCTIONS;
		event.encoding[type].counters = info.out_types[type].counters &
						PMC_ALL_GENERAL;
	}
	return pmc_lease_take(fd, &request);
}

static int read_lease(int fd, struct reading *reading)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = PMC_READ_TOTAL,
		.row_size = sizeof(reading->row),
		.value_size = sizeof(reading->value),
		.buffer = (uintptr_t)reading,
		.buffer_size = sizeof(*reading),
	};

	return pmc_lease_read(fd, &request);
}

static int fail(void)
{
	fprintf(stderr, "lease: %s\n", pmc_error());
	return 1;
}

int main(void)
{
	int fd = pmc_device_open();
	struct reading reading = { 0 };
	long turns = 1000000;

	if (fd < 0 || take_lease(fd))
		return fail();
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
	if (read_lease(fd, &reading))
		return fail();
	printf("%llu instructions (%s)\n", reading.value.count,
	       pmc_status_name(reading.row.status));
	return 0;
}
