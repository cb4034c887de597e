// SPDX-License-Identifier: GPL-2.0
/*
 * The check of pmcdev doctor that counts the known loop with perf too.  If both
 * are wrong in the same way, the fault is in the CPU or the hypervisor, not in
 * the module.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor.h"

#define PMU_TYPE_SHIFT 32 /* older headers lack PERF_PMU_TYPE_SHIFT */

/*
 * On a hybrid CPU, perf has a PMU for each type of core.  This returns the type
 * number of the one for @cpu, or 0 if the CPU is not hybrid.
 */
static uint64_t hybrid_pmu(int cpu)
{
	static const char *const names[] = { "cpu_core", "cpu_atom",
					     "cpu_lowpower" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct cpu_list cpus = { 0 };
		char path[96], text[4096];

		snprintf(path, sizeof(path), PERF_PMUS "%s/cpus", names[i]);
		if (pmcs_read_line(path, text, sizeof(text)) && *text)
			parse_cpus(path, text, &cpus);
		snprintf(path, sizeof(path), PERF_PMUS "%s/type", names[i]);
		if (has_cpu(&cpus, cpu) &&
		    pmcs_read_line(path, text, sizeof(text)))
			return strtoull(text, NULL, 10);
	}
	return 0;
}

/* Ends the check, with the finding that fits this errno from perf. */
static _Noreturn void give_up(int error)
{
	char level[8];

	pmcs_read_line(PARANOID_SYSCTL, level, sizeof(level));
	if (error == EACCES || error == EPERM)
		row_finding(
			NOT_CHECKED, "perf-forbidden",
			"perf is not allowed here (kernel.perf_event_paranoid is %s), and pmcdev does not need it; run doctor as root, outside any sandbox, to compare the two",
			level);
	else if (error == EBUSY)
		row_finding(
			NOT_CHECKED, "other-leases",
			"perf can have no counter while others hold them; run it again when 'pmcdev info' lists no lease");
	else
		row_finding(
			NOT_CHECKED, "perf-unavailable",
			"perf cannot count instructions here (%s), and pmcdev does not need it; to compare the two, use a kernel that knows this CPU",
			strerror(error));
	end_check();
}

static void read_perf(struct meter *meter, uint64_t *counts)
{
	struct {
		uint64_t count, enabled, running;
	} value;

	/* Reading a pinned event that has lost its counter gives no bytes. */
	if (read(meter->fd, &value, sizeof(value)) != sizeof(value))
		give_up(EBUSY);
	if (!value.running)
		give_up(ENODEV);
	*counts = value.count;
}

static struct meter open_perf(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = hybrid_pmu(doctor->core->cpu) << PMU_TYPE_SHIFT |
			  PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.pinned = 1,
		.exclude_kernel = 1,
	};
	struct pmc_info now = { .size = sizeof(now) };
	int fd;

	/*
	 * Do not try while others hold leases.  On some CPUs perf would not be
	 * refused, and would disturb their counts.
	 */
	must(pmc_device_info(doctor->device, &now));
	if (now.out_state & PMC_INFO_OWNED)
		give_up(EBUSY);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		give_up(errno);
	return (struct meter){ .read = read_perf, .nr_counts = 1, .fd = fd };
}

static void compare(const struct runs *ours, const struct runs *perfs)
{
	int64_t our = ours->of[0], perf = perfs->of[0], wrong;

	if (llabs(our - perf) <= allowance(ANSWER))
		row_pass(
			"perf counts %s where pmcdev counts %s%s",
			GROUPED(perf), GROUPED(our),
			runs_are_right(perfs, ANSWER, 0, &wrong) ?
				"" :
				", so the fault lies below both, in the CPU or hypervisor");
	else if (runs_are_right(ours, ANSWER, 0, &wrong))
		row_finding(
			WARN, "perf-miscounts",
			"perf counts %s where pmcdev rightly counts %s; see whether it does so after a boot without the module, and if not, " REPORT_IT,
			GROUPED(perf), GROUPED(our));
	else
		row_finding(
			FAIL, "perf-disagrees",
			"perf counts %s where pmcdev wrongly counts %s; use perf on this machine, and " REPORT_IT,
			GROUPED(perf), GROUPED(our));
	row_figure("answer", ANSWER);
	row_figure("pmcdev", our);
	row_figure("perf", perf);
}

/* perf goes first, so that it finds the PMU as the other checks left it. */
void check_perf(void)
{
	struct meter meter = open_perf();
	struct runs ours, perfs;

	measure_runs(&meter, &plain_loop, RUNS, &perfs);
	close(meter.fd);
	meter_open(&meter, INSTRUCTIONS, ANY_COUNTER, 0, PMC_LEASE_START);
	measure_runs(&meter, &plain_loop, RUNS, &ours);
	pmc_lease_release(meter.fd);
	compare(&ours, &perfs);
}
