// SPDX-License-Identifier: GPL-2.0
/*
 * The check of pmcdev doctor on the library's fast path: that a program which
 * reads its own counts with rdpmc gets the right ones.
 */
#include <errno.h>
#include <unistd.h>

#include "doctor.h"

#define COMPARISONS 20
#define READS_IN_A_ROW 50

/* Without the fences, a real CPU may run rdpmc hundreds of instructions early. */
static void read_in_process(struct meter *meter, uint64_t *counts)
{
	pmc_data_t data;

	__builtin_ia32_lfence();
	must(pmc_read(meter->handle, &data));
	__builtin_ia32_lfence();
	require_exact(pmc_data_status(&data));
	*counts = pmc_data_count(&data, 0);
}

static pmc_t *open_handle(void)
{
	pmc_control_t ctl;
	pmc_t *handle;

	pmc_control_init(&ctl);
	must(pmc_control_set_events(&ctl, INSTRUCTIONS));
	handle = pmc_open(&ctl);
	if (!handle) {
		row_refusal(NOT_CHECKED, errno == EBUSY ? PMC_REASON_LEASED :
							  PMC_REASON_NONE);
		end_check();
	}
	if (pmc_read_path(handle) == PMC_PATH_RDPMC)
		return handle;
	row_finding(
		NOT_CHECKED, "rdpmc-denied",
		"rdpmc is not allowed, so each read costs a system call; set the module's parameter user_rdpmc to Y, and " PERF_PMUS
		"cpu*/rdpmc to 1");
	end_check();
}

/* Reads the count, and ends the check if it fell or leapt since *@last. */
static void expect_rise(struct meter *meter, uint64_t *last)
{
	uint64_t now;

	meter->read(meter, &now);
	if (now < *last || now - *last > ANSWER) {
		row_finding(
			FAIL, "read-miscount",
			"from one read to the next the count went from %s to %s; " AVOID_RDPMC,
			GROUPED(*last), GROUPED(now));
		end_check();
	}
	*last = now;
}

/*
 * Checks that reads by rdpmc and by system call form one rising series.  We
 * sleep in between, since a task switch changes the offset that the library adds
 * to rdpmc.
 */
static void compare_paths(struct meter *fast)
{
	struct meter slow = { .read = read_lease,
			      .nr_counts = 1,
			      .fd = pmc_fd(fast->handle) };
	uint64_t last;

	slow.read(&slow, &last);
	for (int i = 0; i < COMPARISONS; i++) {
		for (int n = 0; n < READS_IN_A_ROW; n++)
			expect_rise(fast, &last);
		expect_rise(&slow, &last);
		usleep(100);
	}
}

void check_reads(void)
{
	struct meter meter = { .read = read_in_process,
			       .nr_counts = 1,
			       .handle = open_handle() };
	struct runs runs;
	int64_t wrong;

	measure_runs(&meter, &plain_loop, RUNS, &runs);
	compare_paths(&meter);
	if (runs_are_right(&runs, ANSWER, 0, &wrong))
		row_pass(
			"%s instructions read by rdpmc as %s, in step with the system call",
			GROUPED(ANSWER), GROUPED(runs.of[0]));
	else
		row_finding(FAIL, "read-miscount",
			    "%s instructions read by rdpmc as %s; " AVOID_RDPMC,
			    GROUPED(ANSWER), GROUPED(wrong));
	row_figure("answer", ANSWER);
	row_figure("least", runs.of[0]);
	row_figure("most", runs.of[RUNS - 1]);
}
