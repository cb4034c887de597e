// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor that count the known loop with perf too.  One does
 * so beside a lease, where the module serves perf's event.  The other uses the
 * kernel's own driver: if that is wrong in the same way as we are, the fault is in
 * the CPU or the hypervisor, not in the module.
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
			"others hold the counters that perf needs for this; run it again when 'pmcdev info' lists no lease and no event of perf's");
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
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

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
	struct pmc_info now = { .size = sizeof(now) };
	struct runs ours, perfs;
	struct meter meter;

	/*
	 * While the module has the PMU, the kernel's own driver is not to be had.
	 * If perf is not served, on some CPUs it would even disturb the leases.
	 */
	must(pmc_device_info(doctor->device, &now));
	if (now.out_state & PMC_INFO_OWNED)
		give_up(EBUSY);
	meter = open_perf();
	measure_runs(&meter, &plain_loop, RUNS, &perfs);
	close(meter.fd);
	meter_open(&meter, INSTRUCTIONS, ANY_COUNTER, 0, PMC_LEASE_START);
	measure_runs(&meter, &plain_loop, RUNS, &ours);
	pmc_lease_release(meter.fd);
	compare(&ours, &perfs);
}

bool perf_is_served(void)
{
	return doctor->info.out_state & PMC_INFO_SERVES_PERF;
}

#define NOT_SERVED \
	"perf's hardware events and the NMI watchdog are off during a lease, "

void row_perf_not_served(void)
{
	char wanted[4];

	if (!pmcs_read_line(PMCS_MODULE_SYSFS "/parameters/serve_perf", wanted,
			    sizeof(wanted)))
		row_finding(NOT_CHECKED, "perf-not-served",
			    NOT_SERVED
			    "as this module has no serve_perf; upgrade it");
	else if (*wanted == 'N')
		row_finding(NOT_CHECKED, "perf-not-served",
			    NOT_SERVED
			    "because serve_perf=N; set that parameter to Y");
	else
		row_finding(
			WARN, "perf-not-served",
			NOT_SERVED
			"as the module could not serve perf, or took the PMU while serve_perf was N; see the kernel's log, with 'sudo dmesg | grep pmcdev'");
}

/* A lease and an event of perf's, read as one meter with two counts. */
struct pair {
	struct meter both, lease, perf;
};

static void read_pair(struct meter *meter, uint64_t *counts)
{
	struct pair *pair = (struct pair *)meter;

	read_lease(&pair->lease, &counts[0]);
	read_perf(&pair->perf, &counts[1]);
}

void check_sharing(void)
{
	struct pair pair = { .both = { .read = read_pair, .nr_counts = 2 } };
	struct runs runs[2];
	int64_t our, perf;
	bool are_right;

	meter_open(&pair.lease, INSTRUCTIONS, ANY_COUNTER, 0, PMC_LEASE_START);
	pair.perf = open_perf();
	measure_runs(&pair.both, &plain_loop, RUNS, runs);
	close(pair.perf.fd);
	are_right = runs_are_right(&runs[0], ANSWER, 0, &our);
	are_right &= runs_are_right(&runs[1], ANSWER, 0, &perf);
	if (are_right) {
		our = runs[0].of[0];
		perf = runs[1].of[0];
		row_pass(
			"%s instructions counted as %s by a lease, and as %s by perf beside it",
			GROUPED(ANSWER), GROUPED(our), GROUPED(perf));
	} else {
		row_finding(
			FAIL, "sharing-miscount",
			"%s instructions counted as %s by a lease, and as %s by perf beside it; set the module's parameter serve_perf to N, and " REPORT_IT,
			GROUPED(ANSWER), GROUPED(our), GROUPED(perf));
	}
	row_figure("answer", ANSWER);
	row_figure("pmcdev", our);
	row_figure("perf", perf);
}
