// SPDX-License-Identifier: GPL-2.0
/*
 * Ten times the tasks, events, regions or samples take about ten times the
 * instructions and the memory, or less. Time is virtual, so that the timer's
 * interrupts keep in proportion too.
 *
 * Matrix: skylake --virtual-time
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include <pmcdev/plan.h>

#include "lib/harness.h"
#include "lib/job.h"
#include "lib/lease.h"

/* Sorting needs a little more than 10. What is quadratic needs up to 100. */
#define FACTOR 13
/* For an interrupt that falls in one run only. */
#define SLACK 100000

#define MAX_PHASES 8
#define MAX_TASKS 1000
#define DIRECTORY "/tmp/pmcdev-growth"

static struct costs {
	unsigned int nr;
	struct phase {
		const char *name;
		uint64_t instructions;
		int64_t kilobytes;
		bool has_size;
	} phases[MAX_PHASES];
} *costs;
static bool has_sleepers, sleepers_changed;

/* Of both CPUs and both modes, whoever ran them. */
static uint64_t instructions(void)
{
	uint64_t sum = 0;

	for (int cpu = 1; cpu >= 0; cpu--) {
		pin(0, cpu);
		sum += rig_user_instructions() + rig_kernel_instructions();
	}
	return sum;
}

/* What RCU and workers do later belongs to the phase that left it to them. */
static void settle(void)
{
	usleep(50000);
}

/* What the kernel has allocated and cannot reclaim, the module's memory among it. */
static int64_t kernel_kilobytes(void)
{
	static const char *const keys[] = { "SUnreclaim:", "VmallocUsed:" };
	const char *meminfo = read_text("/proc/meminfo");
	int64_t sum = 0;

	for (int i = 0; i < 2; i++) {
		const char *line = strstr(meminfo, keys[i]);

		MUST(line);
		sum += strtol(line + strlen(keys[i]), NULL, 10);
	}
	return sum;
}

static void begin(const char *name)
{
	struct phase *phase = &costs->phases[costs->nr];

	MUST(costs->nr < MAX_PHASES);
	settle();
	sleepers_changed = false;
	phase->name = name;
	phase->kilobytes = kernel_kilobytes();
	phase->instructions = instructions();
}

/*
 * A phase's size is the peak of this process.  With sleepers, that would show only
 * their stacks, and the memory that matters is the module's.  So then it is what
 * the kernel gained, and a phase that starts or ends threads has no size.
 */
static struct phase *end(void)
{
	struct phase *phase = &costs->phases[costs->nr++];
	struct rusage usage;

	settle();
	phase->instructions = instructions() - phase->instructions;
	getrusage(RUSAGE_SELF, &usage);
	phase->kilobytes = has_sleepers ?
				   kernel_kilobytes() - phase->kilobytes :
				   usage.ru_maxrss;
	phase->has_size = !sleepers_changed;
	return phase;
}

/*
 * A command's peak begins at the size of the process that forked it.  So one that
 * is to run among sleepers is forked before them, and held until run_held().
 */
static pid_t hold(const char *command)
{
	struct job job;

	job_start(&job, "kill -STOP $$; %s", command);
	MUST(waitpid(job.pid, NULL, WUNTRACED) == job.pid);
	return job.pid;
}

static void run_held(const char *name, pid_t pid)
{
	struct rusage usage;
	int status;

	begin(name);
	MUST(!kill(pid, SIGCONT));
	MUST(wait4(pid, &status, 0, &usage) == pid && !status);
	end()->kilobytes = usage.ru_maxrss;
}

static JOB_PRINTF(2) void command(const char *name, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	run_held(name, hold(text));
}

/* In a process of its own, which begins with nothing allocated. */
static struct costs costs_of(void (*work)(int n), int n)
{
	pid_t pid;

	costs = mmap(NULL, sizeof(*costs), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid = spawn();
	if (!pid) {
		work(n);
		_exit(0);
	}
	MUST(!reap(pid) && costs->nr);
	return *costs;
}

static void expect_proportion(struct __test_metadata *_metadata,
			      void (*work)(int n), int n)
{
	const struct costs least = costs_of(work, 1);
	const struct costs usual = costs_of(work, n),
			   tenfold = costs_of(work, 10 * n);

	for (unsigned int i = 0; i < usual.nr; i++) {
		const struct phase *a = &usual.phases[i],
				   *b = &tenfold.phases[i];
		/* Most of a process is there for any amount of work. */
		int64_t base = least.phases[i].kilobytes;
		int64_t gain_a = a->kilobytes - base,
			gain_b = b->kilobytes - base;

		TH_LOG("%s, %d and %d: %lu and %lu instructions, %+ld and %+ld KiB",
		       a->name, n, 10 * n, a->instructions, b->instructions,
		       gain_a, gain_b);
		EXPECT_GE(FACTOR * a->instructions + SLACK, b->instructions);
		/* The kernel counts a process's pages in batches. */
		if (a->has_size)
			EXPECT_GE(FACTOR * ((gain_a > 0 ? gain_a : 0) + 256),
				  gain_b);
	}
}

FIXTURE(growth){};

FIXTURE_SETUP(growth)
{
	const struct rlimit files = { 2 * MAX_TASKS, 2 * MAX_TASKS };
	pid_t keeper = spawn();

	while (!keeper)
		pause();
	/* Taking the PMU costs more than some of the work, and would hide it. */
	lease_instructions(PMC_TARGET_THREAD, keeper, 0);
	MUST(!setrlimit(RLIMIT_NOFILE, &files));
	MUST(!mkdir(DIRECTORY, 0700) && !chdir(DIRECTORY));
}

FIXTURE_TEARDOWN_PARENT(growth)
{
	struct job job;

	job_run(&job, "rm -r " DIRECTORY);
}

static struct sleeper {
	pthread_t thread;
	pid_t tid;
	int fd;
	sem_t may_exit;
} sleepers[MAX_TASKS];
static sem_t asleep;

static void *sleep_until_told(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->tid = gettid();
	sem_post(&asleep);
	sem_wait(&sleeper->may_exit);
	return NULL;
}

static void start_sleepers(int n)
{
	/* Our own, since the C library keeps only so many for reuse. */
	static char stacks[MAX_TASKS][64 << 10] __attribute__((aligned(4096)));
	pthread_attr_t small;

	sem_init(&asleep, 0, 0);
	has_sleepers = sleepers_changed = true;
	pthread_attr_init(&small);
	for (int i = 0; i < n; i++) {
		sem_init(&sleepers[i].may_exit, 0, 0);
		pthread_attr_setstack(&small, stacks[i], sizeof(stacks[i]));
		MUST(!pthread_create(&sleepers[i].thread, &small,
				     sleep_until_told, &sleepers[i]));
		sem_wait(&asleep);
	}
}

/* One at a time: a long run queue has costs of its own. */
static void end_sleepers(int n)
{
	sleepers_changed = true;
	for (int i = 0; i < n; i++) {
		sem_post(&sleepers[i].may_exit);
		pthread_join(sleepers[i].thread, NULL);
	}
}

static void tasks_of_one_lease(int n)
{
	int fd;

	start_sleepers(n);
	begin("attach");
	fd = lease_instructions(PMC_TARGET_PROCESS, 0, PMC_LEASE_START);
	end();
	begin("read the rows");
	MUST(read_rows(fd).nr == n + 2U);
	end();
	begin("read /proc");
	MUST(proc_pmc(getpid()));
	end();
	begin("exit");
	end_sleepers(n);
	MUST(read_rows(fd).nr == n + 2U);
	end();
	begin("inherit");
	start_sleepers(n);
	end();
	begin("close");
	close(fd);
	end();
}

TEST_F_TIMEOUT(growth, tasks_of_one_lease, 600)
{
	expect_proportion(_metadata, tasks_of_one_lease, MAX_TASKS / 10);
}

static void tasks_with_a_lease_each(int n)
{
	pid_t info = hold("exec pmcdev info >/dev/null");

	start_sleepers(n);
	begin("grant");
	for (int i = 0; i < n; i++)
		sleepers[i].fd = lease_instructions(
			PMC_TARGET_THREAD, sleepers[i].tid, PMC_LEASE_START);
	end();
	run_held("pmcdev info", info);
	begin("exit");
	end_sleepers(n);
	end();
	begin("read and close");
	for (int i = 0; i < n; i++) {
		MUST(total(sleepers[i].fd));
		close(sleepers[i].fd);
	}
	end();
}

TEST_F_TIMEOUT(growth, tasks_with_a_lease_each, 600)
{
	expect_proportion(_metadata, tasks_with_a_lease_each, MAX_TASKS / 10);
}

static void tasks_in_reports(int n)
{
	pid_t top = hold("exec pmcdev top --own-lease -n 1 -I 1 >table");

	command("pmcdev stat",
		"exec pmcdev stat --per-thread -o table workload churn %d", n);
	start_sleepers(n);
	run_held("pmcdev top", top);
}

TEST_F_TIMEOUT(growth, tasks_in_reports, 600)
{
	expect_proportion(_metadata, tasks_in_reports, MAX_TASKS / 10);
}

static void events(int n)
{
	static struct pmc_event all[PMC_MAX_EVENTS];
	char buffer[sizeof(struct pmc_row) +
		    PMC_MAX_EVENTS * sizeof(struct pmc_value)];
	struct pmc_read_request request = read_request(PMC_READ_TOTAL, buffer,
						       sizeof(buffer));
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_START | PMC_LEASE_ROTATE);
	ask_branches(&ask);
	for (int i = 0; i < n; i++) {
		all[i] = ask.events[0];
		all[i].set = i / 4;
	}
	ask.req.events = (uintptr_t)all;
	ask.req.nr_events = n;
	begin("grant, 20 times");
	for (int i = 0; i < 20; i++)
		close(ask_grant(&ask));
	end();
	fd = ask_grant(&ask);
	begin("read, 100 times");
	for (int i = 0; i < 100; i++)
		MUST(!call(fd, PMC_IOC_READ, &request));
	end();
	close(fd);
}

TEST_F_TIMEOUT(growth, events, 600)
{
	expect_proportion(_metadata, events, PMC_MAX_EVENTS / 10);
}

/* Each of @n events is @start and a number of its own. */
static void pack(const char *phase, const char *start, int n)
{
	struct pmc_info info = { .size = sizeof(info) };
	struct pmc_lease_request request = { .size = sizeof(request),
					     .flags = PMC_LEASE_DRY_RUN };
	int fd = open_device();
	pmc_plan_t *plan;
	char name[64];

	MUST(!pmc_device_info(fd, &info));
	plan = pmc_plan_new(&info);
	MUST(plan);
	for (int i = 0; i < n; i++) {
		sprintf(name, "%s%d/u", start, i);
		MUST(!pmc_plan_add_events(plan, name, 0));
	}
	begin(phase);
	for (int i = 0; i < 20; i++)
		MUST(!pmc_plan_take(plan, fd, &request, PMC_PLAN_ROTATE));
	end();
	MUST(pmc_plan_events(plan) == (unsigned int)n);
	pmc_plan_free(plan);
	close(fd);
}

static void packing(int n)
{
	pack("pack equal events, 20 times", "branches/name=e", n);
	pack("pack different events, 20 times", "branches/cmask=", n);
}

TEST_F_TIMEOUT(growth, packing, 600)
{
	expect_proportion(_metadata, packing, PMC_MAX_EVENTS / 10);
}

static void visit_regions(int n)
{
	char name[16];

	for (int i = 0; i < n; i++) {
		sprintf(name, "r%06d", i);
		MUST(!pmc_region_begin(name) && !pmc_region_end(name));
	}
}

static void regions(int n)
{
	FILE *out = fopen("regions.json", "w"), *null = fopen("/dev/null", "w");

	setenv("PMC_EVENTS", "instructions:u", 1);
	MUST(out && null && !pmc_region_init(NULL));
	begin("first calls");
	visit_regions(n);
	end();
	begin("later calls");
	visit_regions(n);
	end();
	begin("reports");
	MUST(!pmc_region_print(null, PMC_FORMAT_TEXT));
	MUST(!pmc_region_print(out, PMC_FORMAT_JSON) && !fclose(out));
	end();
	command("pmcdev merge", "exec pmcdev merge regions.json >table");
	command("pmcdev compare",
		"exec pmcdev compare regions.json regions.json >table");
}

TEST_F_TIMEOUT(growth, regions, 600)
{
	expect_proportion(_metadata, regions, 100);
}

static void samples(int n)
{
	struct job job;

	/* The period is long beside a sample's cost, or it would be throttled. */
	command("pmcdev record",
		"exec pmcdev record -q -g -e instructions:u -c 40000 workload loop %d",
		40000 * n);
	/* The loop itself would hide the rest. */
	costs->phases[0].instructions -= 40000UL * n;
	command("pmcdev report", "exec pmcdev report -s cpu -x, >rows");
	MUST(!job_run(&job, "cat rows"));
	MUST(csv_number(job.out, 0, "samples") >= n / 2);
}

TEST_F_TIMEOUT(growth, samples, 600)
{
	expect_proportion(_metadata, samples, 1000);
}

TEST_F_TIMEOUT(growth, recursion_has_a_limit, 600)
{
	int depth = 0, ret;

	setenv("PMC_EVENTS", "instructions:u", 1);
	while (!(ret = pmc_region_begin("r")))
		ASSERT_GE(2 * PMC_REGION_DEPTH_MAX, depth++);
	EXPECT_BETWEEN(PMC_REGION_DEPTH_MAX, depth, PMC_REGION_DEPTH_MAX + 1);
	EXPECT_EQ(-ENOMEM, ret);
	EXPECT_HAS(pmc_error(), "within itself again; end each region");
	EXPECT_EQ(0, pmc_region_end("r"));
	EXPECT_EQ(0, pmc_region_begin("r"));
}

TEST_HARNESS_MAIN
