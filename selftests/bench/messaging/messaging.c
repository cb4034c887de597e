// SPDX-License-Identifier: GPL-2.0
/*
 * What pmcdev stat and perf stat add to a whole workload that switches heavily:
 * perf bench sched messaging, with forty threads on one CPU.
 *
 * The tool runs this program again, which reads the oracle before and after the
 * workload, so the tool's own start and end are not counted. The workload's
 * cancel out, since each figure is the difference between two sizes.
 */
#include <limits.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>

#include "../bench.h"

/* In each loop, each of 20 senders writes to each of 20 receivers. */
#define FEW_LOOPS 10
#define MANY_LOOPS 160
#define MESSAGES_PER_LOOP 400
#define RUNS 3

#define REPORT "/tmp/messaging-bench.csv"
#define SOCKET_BUFFER "/proc/sys/net/core/wmem_default"
#define LEAST_SOCKET_BUFFER "4608"

struct usage {
	double instructions, user_instructions, msr_writes, switches;
	double counted; /* user instructions, by the tool's report */
};

/* A file that this program shares with its copy under the tool. */
static struct job {
	int loops;
	struct usage usage;
} *job;

static void map_job(int fd)
{
	job = mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		   0);
	MUST(job != MAP_FAILED);
}

static struct usage totals(void)
{
	struct usage now = { .user_instructions = rig_user_instructions() };
	struct rusage children;

	now.instructions = now.user_instructions + rig_kernel_instructions();
	now.msr_writes = rig_msr_writes();
	MUST(!getrusage(RUSAGE_CHILDREN, &children));
	now.switches = children.ru_nvcsw + children.ru_nivcsw;
	return now;
}

static struct usage minus(struct usage a, struct usage b)
{
	return (struct usage){ a.instructions - b.instructions,
			       a.user_instructions - b.user_instructions,
			       a.msr_writes - b.msr_writes,
			       a.switches - b.switches, a.counted - b.counted };
}

/*
 * The fair scheduler would switch more or less often by what the counting costs,
 * and that changes the total by more than the counting itself does. A real-time
 * task runs until it blocks, so every run makes the same switches.
 */
static _Noreturn void exec_messaging(void)
{
	struct sched_param param = { .sched_priority = 1 };
	char loops[16];

	snprintf(loops, sizeof(loops), "%d", job->loops);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &param));
	personality(ADDR_NO_RANDOMIZE);
	MUST(freopen("/dev/null", "w", stdout));
	execlp("perf", "perf", "bench", "sched", "messaging", "--thread",
	       "--group", "1", "--nr_loops", loops, NULL);
	_exit(127);
}

static void run_job(void)
{
	struct usage before = totals();
	pid_t pid = spawn();

	if (!pid)
		exec_messaging();
	MUST(!reap(pid));
	job->usage = minus(totals(), before);
}

/* Without a @tool, it is the bare run. */
static struct usage run(const struct tool *tool, const char *const self[3],
			int loops)
{
	*job = (struct job){ .loops = loops };
	if (!tool) {
		run_job();
		return job->usage;
	}
	tool_stat(tool, EVENT_LIST, REPORT, self);
	job->usage.counted = tool->tally(read_text(REPORT), INSTRUCTIONS).count;
	MUST(!unlink(REPORT));
	return job->usage;
}

/* Reading from the disk, and the kernel's other work, only ever add. */
static struct usage least(const struct tool *tool, const char *const self[3],
			  int loops)
{
	struct usage best = run(tool, self, loops);

	for (int i = 1; i < RUNS; i++) {
		struct usage usage = run(tool, self, loops);

		if (usage.instructions < best.instructions)
			best = usage;
	}
	return best;
}

static bool within(double share, double got, double want)
{
	return got >= want * (1 - share) && got <= want * (1 + share);
}

static struct usage measure(const struct tool *tool, const char *const self[3])
{
	struct usage few, more;

	fprintf(stderr, "messaging: measuring %s\n",
		tool ? tool->program : "the bare run");
	few = least(tool, self, FEW_LOOPS);
	more = minus(least(tool, self, MANY_LOOPS), few);
	if (tool)
		MUST(within(0.1, more.counted, more.user_instructions));
	return more;
}

static void print_row(const char *name, struct usage usage,
		      const struct usage *bare)
{
	printf("  %-12s%14.0f%10.0f%9.0f", name, usage.instructions,
	       usage.switches, usage.msr_writes);
	if (bare) {
		double added = usage.instructions - bare->instructions;

		printf("%8.2f%%%13.0f", 100 * added / bare->instructions,
		       added / usage.switches);
	}
	putchar('\n');
}

static void prepare(void)
{
	if (!rig_present()) {
		fputs("messaging: this needs the rig; run 'make bench-messaging'\n",
		      stderr);
		exit(1);
	}
	/* The oracle's totals are per CPU. Children inherit this. */
	pin(0, 0);
	/* With room for hundreds of messages, a sender would hardly ever block. */
	MUST(write_text(SOCKET_BUFFER, LEAST_SOCKET_BUFFER));
}

int main(int argc, char **argv)
{
	char path[PATH_MAX], number[16];
	const char *const self[3] = { path, WORKLOAD_OPTION, number };
	struct usage bare, pmcdev, perf;
	int fd;

	if (argc == 3 && !strcmp(argv[1], WORKLOAD_OPTION)) {
		map_job(atoi(argv[2]));
		run_job();
		return 0;
	}
	prepare();
	fd = memfd_create("job", 0);
	MUST(fd >= 0 && !ftruncate(fd, sizeof(*job)));
	map_job(fd);
	MUST(realpath("/proc/self/exe", path));
	snprintf(number, sizeof(number), "%d", fd);

	/*
	 * In some boots the bare run is 1% dearer until a tool has run, so it does
	 * not go first. perf goes last, since it leaves a hook in the scheduler.
	 */
	pmcdev = measure(&pmcdev_tool, self);
	machine_settle();
	bare = measure(NULL, self);
	perf = measure(&perf_tool, self);
	MUST(within(0.02, pmcdev.switches, bare.switches) &&
	     within(0.02, perf.switches, bare.switches));

	printf("EMULATED PMU (%s), Linux %s. These figures say nothing about time.\n",
	       getenv("RIG_CPU"), getenv("RIG_KERNEL"));
	puts("Four user-mode events. The difference between two sizes, user and kernel together.\n");
	printf("%-14s%14s%10s%9s%9s%13s\n", "", "instructions", "switches",
	       "wrmsr", "added", "each switch");
	printf("perf bench sched messaging, %d messages\n",
	       (MANY_LOOPS - FEW_LOOPS) * MESSAGES_PER_LOOP);
	print_row("bare", bare, NULL);
	print_row("pmcdev stat", pmcdev, &bare);
	print_row("perf stat", perf, &bare);
	return 0;
}
