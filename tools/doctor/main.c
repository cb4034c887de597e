// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev doctor: checks that this machine is set up, and that it counts
 * correctly.  This file has the command line and the order of the checks, and
 * turns a check that crashes or hangs into a finding.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"
#include "../lib/options.h"

static struct format format;

static const struct option_spec table[] = {
	JSON_OPTION(format, "Write one JSON object"),
};

static const struct command_line command_line = {
	.name = "pmcdev doctor",
	.usage = "[OPTION...]",
	.about =
		"Checks that this machine is set up for pmcdev, and then that each kind of core counts correctly. Each finding comes with a remedy. The report goes to standard output, and names no host or user, so it can go into a bug report.",
	OPTIONS(table),
};

struct doctor *doctor;

/* The check runs once on each type of core. */
#define EACH_CORE (1U << 0)
/*
 * The check is skipped on a core that miscounts the plain loop, where it would
 * only report the same fault under another name.
 */
#define NEEDS_EXACTNESS (1U << 1)

struct check {
	const char *name;
	void (*run)(void);
	unsigned int flags;
};

static const struct check setup_checks[] = {
	{ "pmu", check_pmu, 0 },
	{ "hypervisor", check_hypervisor, 0 },
	{ "module", check_module, 0 },
	{ "signature", check_signature, 0 },
	{ "selinux", check_selinux, 0 },
	{ "permissions", check_permissions, 0 },
	{ "watchdog", check_watchdog, 0 },
	{ "real-time", check_realtime, 0 },
	{ "kvm", check_kvm, 0 },
};

static const struct check counting_checks[] = {
	{ "exactness", check_exactness, EACH_CORE },
	{ "branches", check_branches, EACH_CORE },
	{ "cycles", check_cycles, EACH_CORE },
	{ "switches", check_switches, EACH_CORE | NEEDS_EXACTNESS },
	{ "migration", check_migration, NEEDS_EXACTNESS },
	{ "overflow", check_overflow, EACH_CORE },
	{ "reads", check_reads, EACH_CORE | NEEDS_EXACTNESS },
	{ "noise", check_noise, EACH_CORE },
};

static const struct check sharing_check = { "sharing", check_sharing,
					    EACH_CORE | NEEDS_EXACTNESS };
static const struct check perf_check = { "perf", check_perf, EACH_CORE };

static void run_on_its_cpu(const void *arg)
{
	const struct check *check = arg;

	if (!doctor->core || move_to(doctor->core->cpu))
		check->run();
	else
		row_finding(NOT_CHECKED, "cpu-out-of-reach",
			    "cannot move to this CPU (%s); run it again",
			    strerror(errno));
}

/* Runs a check in a child process, and adds a row if that does not end normally. */
static void run_and_judge(const struct check *check)
{
	int status = run_in_child(run_on_its_cpu, check, PATIENCE_S);
	int signal = status > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	if (status == -ETIMEDOUT) {
		row_finding(
			NOT_CHECKED, "timed-out",
			"it got too little of CPU %d to end in time; leave out the CPUs that real-time tasks fill, with taskset",
			doctor->last_cpu);
		if (doctor->core)
			doctor->core->stuck = true;
	} else if (status < 0) {
		row_finding(
			NOT_CHECKED, "no-resources",
			"cannot start a process (%s); raise the limit, and run it again",
			strerror(-status));
	} else if (check->run == check_reads &&
		   (signal == SIGSEGV || signal == SIGILL)) {
		row_finding(
			FAIL, "rdpmc-faults",
			"rdpmc faults, though the module allowed it; " AVOID_RDPMC);
	} else if (status) {
		row_finding(FAIL, "check-crashed",
			    "the check ended with %s %d; " REPORT_IT,
			    signal ? "signal" : "status",
			    signal ?: WEXITSTATUS(status));
	}
}

static void run_on_core(const struct check *check, struct core_kind *core)
{
	doctor->core = core;
	/* Only the first check gives the finding, so that it appears once. */
	if (core->cpu < 0 && check == counting_checks)
		row_finding(
			NOT_CHECKED, "cpu-out-of-reach",
			"this process may run on no such core; run it outside this cpuset or affinity mask, with those CPUs online");
	else if (core->cpu < 0 || core->stuck)
		row_blocked("no such core is to be had");
	else if (core->miscounts && (check->flags & NEEDS_EXACTNESS))
		row_blocked("even a plain loop is miscounted");
	else
		run_and_judge(check);
	doctor->core = NULL;
	report_progress();
}

/* Returns why a check that uses every CPU cannot be made, or NULL if it can. */
static const char *why_not_all_cores(void)
{
	for (uint32_t type = 0; type < doctor->info.out_nr_types; type++) {
		if (doctor->cores[type].miscounts)
			return "even a plain loop is miscounted";
		if (doctor->cores[type].stuck)
			return "a CPU is not to be had";
	}
	return NULL;
}

/* Runs one check of the counting, unless @blocked gives a reason not to. */
static void run_counting(const struct check *check, const char *blocked)
{
	doctor->check = check->name;
	if (!blocked && !(check->flags & EACH_CORE))
		blocked = why_not_all_cores();
	if (blocked)
		row_blocked(blocked);
	else if (!(check->flags & EACH_CORE))
		run_and_judge(check);
	else
		for (uint32_t i = 0; i < doctor->info.out_nr_types; i++)
			run_on_core(check, &doctor->cores[i]);
	report_progress();
}

static void run_checks(void)
{
	const char *blocked;
	int lease;

	for (size_t i = 0; i < ARRAY_SIZE(setup_checks); i++) {
		doctor->check = setup_checks[i].name;
		setup_checks[i].run();
		report_progress();
	}

	/*
	 * We keep this lease through all the checks.  Otherwise each would stop
	 * and start the NMI watchdog again, which is slow on a large machine.
	 */
	doctor->check = "pmu-users";
	lease = check_pmu_users();
	blocked = lease < 0 ? "no counter is to be had" : NULL;
	report_progress();
	for (size_t i = 0; i < ARRAY_SIZE(counting_checks); i++)
		run_counting(&counting_checks[i], blocked);
	doctor->check = sharing_check.name;
	if (doctor->info.out_nr_types && !perf_is_served())
		row_perf_not_served();
	else
		run_counting(&sharing_check, blocked);
	if (lease >= 0) {
		pmc_lease_release(lease);
		close(lease);
	}
	run_counting(&perf_check, blocked);

	doctor->check = "handback";
	if (blocked)
		row_blocked(blocked);
	else
		check_handback();
}

/*
 * Opens the device directly, to get the errno of open() itself.
 * pmc_device_open() would give only the first cause that it finds, and we want
 * to report them all.
 */
static void find_device(void)
{
	doctor->device = open(PMC_DEVICE, O_RDWR | O_CLOEXEC);
	doctor->info.size = sizeof(doctor->info);
	if (doctor->device < 0) {
		doctor->open_error = errno;
		return;
	}
	doctor->open_error = -pmc_device_info(doctor->device, &doctor->info);
	if (doctor->open_error) {
		close(doctor->device);
		doctor->device = -1;
	}
}

int doctor_main(int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	doctor = mmap(NULL, sizeof(*doctor), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (doctor == MAP_FAILED)
		die("out of memory");
	doctor->format = format;
	/* Were it ignored, the checks would leave no status. */
	signal(SIGCHLD, SIG_DFL);
	stay_on_this_cpu();
	find_device();
	find_watchdog();
	find_realtime_threads();
	choose_cpus();
	gather_facts();
	report_begin();
	run_checks();
	return report_end();
}
