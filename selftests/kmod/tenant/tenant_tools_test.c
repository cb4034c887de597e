// SPDX-License-Identifier: GPL-2.0
/*
 * Stock perf and PAPI on the idle PMU, beside a lease on the same process, and
 * beside a lease on every task. The process that they measure is this program.
 *
 * Matrix: skylake zen2
 */
#include <dlfcn.h>
#include <limits.h>

#include "lib/tenant.h"

/* With the start-up, its counts stay well short of the next STEP. */
#define LOOP 20100000UL
#define STEP 1000000UL

/* The workload inherits a lease, if there is one, and a pipe for its report. */
#define LEASE_FD 100
#define REPORT_FD 101

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define SCRATCH "/tmp/tenant-tools"

struct report {
	uint64_t leased[2]; /* the lease's counts of two loops */
	long long papi[2][2]; /* PAPI's instructions and branches in them */
};

static const char papi_source[] =
	"#include <papi.h>\n"
	"int measure(void (*work)(int), long long counts[2][2])\n"
	"{\n"
	"	int set = PAPI_NULL, err;\n"
	"	err = PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT;\n"
	"	err = err ?: PAPI_create_eventset(&set);\n"
	"	err = err ?: PAPI_add_event(set, PAPI_TOT_INS);\n"
	"	err = err ?: PAPI_add_event(set, PAPI_BR_INS);\n"
	/* The first round takes paths that the others do not. */
	"	for (int i = 1; i < 4 && !err; i++) {\n"
	"		err = PAPI_start(set);\n"
	"		work(i % 2);\n"
	"		err = err ?: PAPI_stop(set, counts[i % 2]);\n"
	"	}\n"
	"	return err;\n"
	"}\n";

static struct report report;

/* It takes the same path with a lease and without. */
static __attribute__((noinline)) void known_loop(int long_one)
{
	struct record records[2] = {};
	struct pmc_read_request before =
		read_request(PMC_READ_THREAD, &records[0], sizeof(records[0]));
	struct pmc_read_request after =
		read_request(PMC_READ_THREAD, &records[1], sizeof(records[1]));

	steady_ioctl(LEASE_FD, PMC_IOC_READ, &before);
	spin(2 + LOOP * (unsigned long)long_one);
	steady_ioctl(LEASE_FD, PMC_IOC_READ, &after);
	report.leased[long_one] = records[1].values[0].count -
				  records[0].values[0].count;
}

static int workload(const char *kind)
{
	if (!strcmp(kind, "papi")) {
		void *library = dlopen(SCRATCH "/papi.so", RTLD_NOW);
		int (*measure)(void (*work)(int), long long counts[2][2]);

		MUST(library && (measure = dlsym(library, "measure")));
		MUST(!measure(known_loop, report.papi));
	} else {
		known_loop(0);
		known_loop(1);
	}
	return write(REPORT_FD, &report, sizeof(report)) != sizeof(report);
}

FIXTURE(tools)
{
	struct sample_limits limits;
	char paranoid[8], kptr_restrict[8];
	int reports, runs;
	bool leased;
};

static void change_setting(const char *path, const char *value, char old[8])
{
	snprintf(old, 8, "%.7s", read_text(path));
	MUST(write_text(path, value));
}

FIXTURE_SETUP(tools)
{
	char path[PATH_MAX] = "";
	int ends[2];

	self->limits = release_brake();
	/* At Debian's 3, PAPI gives up even for root. */
	change_setting(PARANOID, "2", self->paranoid);
	/* Else each perf command takes seconds to read the kernel's symbols. */
	change_setting(KPTR_RESTRICT, "2", self->kptr_restrict);
	REQUIRE_RIG();
	ASSERT_LT(0, readlink("/proc/self/exe", path, sizeof(path) - 1));
	setenv("WORKLOAD", path, 1);
	/* Else the loader's path varies with the addresses. */
	personality(ADDR_NO_RANDOMIZE);
	mkdir(SCRATCH, 0700);
	ASSERT_EQ(0, pipe2(ends, O_NONBLOCK));
	ASSERT_EQ(REPORT_FD, dup2(ends[1], REPORT_FD));
	self->reports = ends[0];
	self->runs = 0;
}

FIXTURE_TEARDOWN_PARENT(tools)
{
	set_sample_limits(self->limits.rate, self->limits.percent);
	write_text(PARANOID, self->paranoid);
	write_text(KPTR_RESTRICT, self->kptr_restrict);
	unlink(SCRATCH "/papi.so");
	unlink(SCRATCH "/perf.data");
	unlink(SCRATCH "/perf.data.old");
	rmdir(SCRATCH);
}

/* Goes from no lease to one on our descendants, and one on every task. */
static bool next_lease(struct __test_metadata *_metadata,
		       FIXTURE_DATA(tools) * self)
{
	int run = self->runs++, fd;

	if (self->leased) {
		EXPECT_TRUE(read_perf_lease().serving);
		EXPECT_EQ(0U, status_of(LEASE_FD));
		close(LEASE_FD);
	}
	AWAIT(pmu_is_idle());
	self->leased = run == 1 || run == 2;
	if (!self->leased)
		return !run;
	fd = run == 1 ?
		     lease_instructions(PMC_TARGET_PROCESS, 0,
					PMC_LEASE_START | PMC_LEASE_INHERIT) :
		     lease_instructions(PMC_TARGET_ALL_TASKS, 0,
					PMC_LEASE_START);
	MUST(dup2(fd, LEASE_FD) == LEASE_FD);
	close(fd);
	return true;
}

#define NEXT_LEASE() next_lease(_metadata, self)

/* Takes the workload's report, in which the lease has to be exact. */
static void take_report(struct __test_metadata *_metadata,
			FIXTURE_DATA(tools) * self)
{
	ASSERT_EQ((ssize_t)sizeof(report),
		  read(self->reports, &report, sizeof(report)));
	EXPECT_EQ(self->leased ? LOOP : 0, report.leased[1] - report.leased[0]);
}

/* Both streams of a command that has to succeed; valid until the next call. */
static const char *output_of(const char *command)
{
	static char text[1 << 16];
	char line[512];
	FILE *stream;
	int status;

	snprintf(line, sizeof(line), "exec 2>&1; %s", command);
	stream = popen(line, "r");
	MUST(stream);
	text[fread(text, 1, sizeof(text) - 1, stream)] = '\0';
	status = pclose(stream);
	if (status)
		fprintf(stderr, "# %s: %s\n", command, text);
	MUST(!status);
	return text;
}

/* The number at the start of the first line that has @name; or 0. */
static uint64_t number_before(const char *text, const char *name)
{
	const char *at = strstr(text, name);

	if (!at)
		return 0;
	while (at > text && at[-1] != '\n')
		at--;
	return strtoull(at, NULL, 10);
}

TEST_F(tools, perf_stat)
{
	uint64_t instructions = 0, branches = 0;

	while (NEXT_LEASE()) {
		const char *text = output_of(
			"perf stat -x, -e instructions:u,branches:u "
			"\"$WORKLOAD\" --workload loop");

		take_report(_metadata, self);
		if (!self->leased) {
			instructions = number_before(text, ",instructions:u");
			branches = number_before(text, ",branches:u");
			EXPECT_EQ(LOOP / STEP, instructions / STEP);
			EXPECT_EQ(LOOP / 2 / STEP, branches / STEP);
		}
		EXPECT_EQ(instructions, number_before(text, ",instructions:u"))
		TH_LOG("%s", text);
		EXPECT_EQ(branches, number_before(text, ",branches:u"));
	}
}

/* The default event is cycles, of which the loop takes 3 for 2 instructions. */
TEST_F(tools, perf_record_and_report)
{
	/* Each CPU's event would have its own remainder of a period. */
	pin(0, 0);
	while (NEXT_LEASE()) {
		const char *text;

		output_of("perf record -B -N --no-bpf-event --all-user "
			  "-c 1000000 -o " SCRATCH "/perf.data "
			  "\"$WORKLOAD\" --workload loop");
		take_report(_metadata, self);
		text = output_of("perf report --stdio -F sample,sym -i " SCRATCH
				 "/perf.data");
		EXPECT_NE(NULL, strstr(text, " of event 'cycles"));
		EXPECT_NE(NULL, strstr(text, "Event count (approx.): 30000000"))
		TH_LOG("%s", text);
		/* A late NMI can land in an interrupt that has begun meanwhile. */
		EXPECT_LT(15U, number_before(text, "known_loop"));
	}
}

/* How many samples that makes is up to the clock. */
TEST_F(tools, perf_record_at_its_default_frequency)
{
	while (NEXT_LEASE()) {
		const char *text;

		output_of("perf record -B -N --no-bpf-event -o " SCRATCH
			  "/perf.data \"$WORKLOAD\" --workload loop");
		take_report(_metadata, self);
		text = output_of("perf report --stdio -F sample,sym -i " SCRATCH
				 "/perf.data");
		EXPECT_NE(NULL, strstr(text, " of event 'cycles"));
		EXPECT_LT(0U, number_before(text, "known_loop"))
		TH_LOG("%s", text);
	}
}

TEST_F(tools, perf_top)
{
	while (NEXT_LEASE()) {
		char pid[16], line[512];
		int keys[2], screen[2];
		bool found = false;
		pid_t busy, top;
		FILE *stream;

		/* What it shows varies, so the idle PMU has nothing to add. */
		if (!self->leased)
			continue;
		busy = spawn();
		while (!busy) {
			known_loop(0);
			known_loop(1);
			MUST(report.leased[1] - report.leased[0] == LOOP);
		}
		snprintf(pid, sizeof(pid), "%d", busy);
		ASSERT_EQ(0,
			  pipe2(keys, O_CLOEXEC) || pipe2(screen, O_CLOEXEC));
		top = spawn();
		if (!top) {
			dup2(keys[0], STDIN_FILENO);
			dup2(screen[1], STDOUT_FILENO);
			execlp("stdbuf", "stdbuf", "-oL", "perf", "top",
			       "--stdio", "--no-bpf-event", "-K", "-d1",
			       "-F200", "-p", pid, NULL);
			_exit(127);
		}
		close(screen[1]);
		stream = fdopen(screen[0], "r");
		MUST(stream);
		for (int i = 0; i < 500 && !found; i++) {
			ASSERT_NE(NULL, fgets(line, sizeof(line), stream));
			found = strstr(line, "known_loop") &&
				strtod(line, NULL) > 50;
		}
		EXPECT_TRUE(found);
		EXPECT_LE(1U, read_perf_lease().events);
		dismiss(top);
		kill(busy, SIGKILL);
		EXPECT_EQ(128 + SIGKILL, reap(busy));
		fclose(stream);
		close(keys[0]);
		close(keys[1]);
	}
}

/* PAPI reads by another path under a lease, so only a difference is the same. */
TEST_F(tools, papi)
{
	FILE *compiler = popen(
		"gcc -shared -fPIC -xc - -o " SCRATCH "/papi.so -lpapi", "w");

	ASSERT_NE(NULL, compiler);
	fputs(papi_source, compiler);
	ASSERT_EQ(0, pclose(compiler));
	while (NEXT_LEASE()) {
		output_of("\"$WORKLOAD\" --workload papi");
		take_report(_metadata, self);
		EXPECT_EQ((long long)LOOP,
			  report.papi[1][0] - report.papi[0][0]);
		EXPECT_EQ((long long)LOOP / 2,
			  report.papi[1][1] - report.papi[0][1]);
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--workload"))
		return workload(argv[2]);
	return test_harness_run(argc, argv);
}
