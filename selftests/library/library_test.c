// SPDX-License-Identifier: GPL-2.0
/* libpmcdev on the module: programs that measure themselves. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/job.h"

#define FOUR_EVENTS "instructions:u,cycles:u,branches:u,branch-misses:u"
#define LOOP 1000000
#define THREADS 4

/* Around a loop: one read, and the way into the loop and out. */
#define READ_COST 200

#define EXPECT_INTERVAL(n, count) \
	EXPECT_BETWEEN(n, count, (n) + READ_COST + allowance(n))

struct meter {
	pmc_control_t ctl;
	pmc_t *pmc;
};

static void meter_open(struct meter *meter, const char *events, uint32_t flags)
{
	pmc_control_init(&meter->ctl);
	pmc_control_set_events(&meter->ctl, events);
	pmc_control_set_flags(&meter->ctl, flags);
	meter->pmc = pmc_open(&meter->ctl);
	if (!meter->pmc)
		errx(1, "%s", pmc_error());
}

/* The first event's count over a loop, or a negative errno. */
static long long measure(struct meter *meter, uint64_t instructions)
{
	pmc_counter_t work;
	pmc_data_t t0, t1;
	int ret = pmc_read(meter->pmc, &t0);

	if (ret)
		return ret;
	pmc_read(meter->pmc, &t0);
	spin(instructions);
	pmc_read(meter->pmc, &t1);
	pmc_counter_init(&work, &meter->ctl, 0);
	ret = pmc_accumulate(&work, &t0, &t1);
	return ret ? ret : (long long)pmc_count(&work, 0);
}

static int mapped_pages(void)
{
	const char *maps = read_text("/proc/self/maps");
	int count = 0;

	MUST(maps);
	for (const char *at = maps; (at = strstr(at, PMC_DEVICE)); at++)
		count++;
	return count;
}

static const char example[] =
	"#include <stdio.h>\n"
	"#include <pmcdev.h>\n"
	"static void compute(void)\n"
	"{\n"
	"	__asm__ volatile(\"mov $500000, %%ecx; 1: dec %%ecx; jnz 1b\" ::: \"rcx\");\n"
	"}\n"
	"int main(int argc, char **argv)\n"
	"{\n"
	"	pmc_control_t ctl;\n"
	"	pmc_counter_t work;\n"
	"	pmc_data_t t0, t1;\n"
	"	pmc_getargs(&ctl, &argc, argv);\n"
	"	pmc_t *pmc = pmc_open(&ctl);\n"
	"	pmc_counter_init(&work, &ctl, 0);\n"
	"	pmc_select(pmc, &work);\n"
	"	pmc_read(pmc, &t0);\n"
	"	compute();\n"
	"	pmc_read(pmc, &t1);\n"
	"	pmc_accumulate(&work, &t0, &t1);\n"
	"	uint64_t n = pmc_count(&work, 0);\n"
	"	pmc_close(pmc);\n"
	"	printf(\"%lu\\n\", n);\n"
	"}\n";

TEST(the_example_builds_shared_and_static)
{
	struct job job;
	char *next;

	if (job_run(&job, "command -v gcc && pkg-config libpmcdev"))
		SKIP(return, "needs gcc, pkg-config and an installed library");
	ASSERT_RUNS(
		0, &job,
		"set -e; cd $(mktemp -d); trap 'rm -r $PWD' EXIT\n"
		"gcc -std=c99 -Wall -Wextra -Werror $(pkg-config --cflags libpmcdev) -c -o x.o -xc - <<'END'\n%sEND\n"
		"gcc -o shared x.o $(pkg-config --libs libpmcdev)\n"
		"gcc -o static x.o -static $(pkg-config --static --libs libpmcdev)\n"
		"PMC_EVENTS=instructions:u,cycles ./shared\n"
		"PMC_EVENTS=cycles ./static --pmc-events=instructions:u\n"
		"pmcdev stat -e instructions,branches ./shared --pmc-events branches:u\n",
		example);
	for (long long i = 0; i < 3; i++) {
		long long count = strtoll(i ? next : job.out, &next, 10);

		EXPECT_INTERVAL(i < 2 ? LOOP : LOOP / 2, count);
	}
}

/* Apart from any loop, so that nothing else comes between the two. */
static __attribute__((noinline)) uint64_t read_cost(pmc_t *pmc)
{
	pmc_data_t t0, t1;

	pmc_read(pmc, &t0);
	pmc_read(pmc, &t1);
	return pmc_data_count(&t1, 0) - pmc_data_count(&t0, 0);
}

TEST(a_read_of_four_events_is_50_instructions_and_no_system_call)
{
	bool on_rig = rig_present();
	uint64_t cost = UINT64_MAX, calls = UINT64_MAX;
	struct meter meter;

	meter_open(&meter, FOUR_EVENTS, 0);
	ASSERT_EQ(PMC_PATH_RDPMC, pmc_read_path(meter.pmc));
	/* The least of several tries is one that nothing interrupted. */
	for (int i = 0; i < 20; i++) {
		uint64_t before = on_rig ? rig_syscalls() : 0;
		uint64_t instructions = read_cost(meter.pmc);
		uint64_t after = on_rig ? rig_syscalls() : 0;

		cost = MIN(cost, instructions);
		calls = MIN(calls, after - before);
	}
	TH_LOG("%lu instructions", cost);
	EXPECT_BETWEEN(32, cost, 50);
	EXPECT_EQ(0U, calls);
}

TEST(the_ioctl_path_counts_the_same)
{
	struct meter meter;
	long long shorter;

	meter_open(&meter, FOUR_EVENTS, PMC_CONTROL_IOCTL);
	EXPECT_EQ(PMC_PATH_IOCTL, pmc_read_path(meter.pmc));
	EXPECT_EQ(0, mapped_pages());
	shorter = measure(&meter, LOOP);
	EXPECT_BETWEEN(LOOP, shorter, LOOP + 1000 + allowance(LOOP));
	EXPECT_LE(llabs(measure(&meter, 3L * LOOP) - shorter - 2L * LOOP),
		  (long long)allowance(3L * LOOP));
}

static int measure_without_rdpmc(void)
{
	struct meter meter;
	long long count;

	become(NOBODY);
	meter_open(&meter, "instructions", 0);
	if (pmc_read_path(meter.pmc) != PMC_PATH_IOCTL)
		return 1;
	count = measure(&meter, LOOP);
	return count < LOOP || count > LOOP + 2000 ? 2 : 0;
}

TEST(the_ioctl_takes_over_where_rdpmc_is_denied)
{
	const char *parameter = "/sys/module/pmcdev/parameters/user_rdpmc";
	const char *setting = read_text(parameter);
	pid_t child;

	ASSERT_NE(NULL, setting);
	ASSERT_TRUE(write_text(parameter, "N"));
	child = spawn();
	if (!child)
		_exit(measure_without_rdpmc());
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(write_text(parameter, setting));
}

static struct {
	struct meter meter;
	pthread_barrier_t step;
	long long counts[THREADS], again[THREADS];
	pmc_data_t reading;
} pool;

static void *pool_thread(void *argument)
{
	long long *count = argument, index = count - pool.counts;

	pthread_barrier_wait(&pool.step);
	*count = measure(&pool.meter, (index + 1) * LOOP);
	if (!index)
		pmc_read(pool.meter.pmc, &pool.reading);
	pthread_barrier_wait(&pool.step);
	pthread_barrier_wait(&pool.step);
	pool.again[index] = measure(&pool.meter, LOOP);
	return NULL;
}

TEST(one_handle_serves_an_existing_pool)
{
	pthread_t threads[THREADS];
	pmc_counter_t work;
	pmc_data_t mine;

	pthread_barrier_init(&pool.step, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, pool_thread,
					    &pool.counts[i]));
	}
	meter_open(&pool.meter, FOUR_EVENTS, 0);
	pthread_barrier_wait(&pool.step);
	pthread_barrier_wait(&pool.step);
	EXPECT_EQ(THREADS, mapped_pages());

	ASSERT_EQ(0, pmc_read(pool.meter.pmc, &mine));
	pmc_counter_init(&work, &pool.meter.ctl, 0);
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &mine, &pool.reading));
	EXPECT_EQ(0U, pmc_count(&work, 0));

	/* The new handle is likely to have the old one's address. */
	EXPECT_EQ(0, pmc_close(pool.meter.pmc));
	EXPECT_EQ(0, mapped_pages());
	meter_open(&pool.meter, "instructions:u", 0);
	pthread_barrier_wait(&pool.step);
	for (long long i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		EXPECT_INTERVAL((i + 1) * LOOP, pool.counts[i]);
		EXPECT_INTERVAL(LOOP, pool.again[i]);
	}
	EXPECT_EQ(0, mapped_pages());
}

TEST(readings_that_do_not_belong_together_add_nothing)
{
	pmc_data_t a0, a1, b0, b1;
	pmc_counter_t work;
	struct meter a, b;

	meter_open(&a, "instructions:u", 0);
	meter_open(&b, "branches:u", 0);
	pmc_read(a.pmc, &a0);
	pmc_read(b.pmc, &b0);
	spin(LOOP);
	pmc_read(a.pmc, &a1);
	pmc_read(b.pmc, &b1);

	pmc_counter_init(&work, &a.ctl, 0);
	EXPECT_EQ(-EINVAL, pmc_select(b.pmc, &work));
	ASSERT_EQ(0, pmc_accumulate(&work, &a0, &a1));
	EXPECT_EQ(0U, pmc_counter_status(&work));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &a1, &a0));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &a0, &b1));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &b0, &b1));
	EXPECT_BETWEEN(LOOP, pmc_count(&work, 0), LOOP + 2000);
	EXPECT_EQ(1U, pmc_counter_calls(&work));
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_counter_status(&work));

	pmc_close(b.pmc);
	EXPECT_INTERVAL(LOOP, measure(&a, LOOP));
}

static pid_t raw_fork(void)
{
	return (pid_t)syscall(SYS_fork);
}

static int in_child(struct meter *inherited)
{
	struct meter own;
	pmc_data_t data;
	long long count;

	if (pmc_read(NULL, &data) != -EBADF ||
	    pmc_read(inherited->pmc, &data) != -ECHILD)
		return 1;
	meter_open(&own, FOUR_EVENTS, 0);
	if (pmc_read(inherited->pmc, &data) != -ECHILD ||
	    pmc_close(inherited->pmc))
		return 2;
	count = measure(&own, LOOP);
	if (count < LOOP ||
	    count > LOOP + READ_COST + (long long)allowance(LOOP))
		return 3;
	return pmc_close(own.pmc) ? 4 : 0;
}

TEST(a_child_gets_an_error_and_leaves_the_lease_alone)
{
	pid_t (*const forks[])(void) = { fork, raw_fork };
	struct meter meter;

	meter_open(&meter, FOUR_EVENTS, 0);
	for (size_t i = 0; i < ARRAY_SIZE(forks); i++) {
		int status;
		pid_t child;

		EXPECT_INTERVAL(LOOP, measure(&meter, LOOP));
		child = forks[i]();
		if (!child)
			_exit(in_child(&meter));
		ASSERT_EQ(child, waitpid(child, &status, 0));
		EXPECT_EQ(0, status);
	}
	EXPECT_INTERVAL(LOOP, measure(&meter, LOOP));
}

TEST(a_child_does_not_keep_the_lease_alive)
{
	struct meter meter;
	pid_t holder, child;
	int gate[2];
	char byte;

	ASSERT_EQ(0, pipe(gate));
	holder = fork();
	if (!holder) {
		close(gate[1]);
		meter_open(&meter, FOUR_EVENTS, 0);
		measure(&meter, LOOP);
		if (fork())
			raise(SIGKILL);
		_exit((int)read(gate[0], &byte, 1));
	}
	ASSERT_EQ(holder, waitpid(holder, NULL, 0));
	await_leases(0);

	meter_open(&meter, FOUR_EVENTS, 0);
	child = raw_fork();
	if (!child) {
		close(gate[1]);
		_exit((int)read(gate[0], &byte, 1));
	}
	pmc_close(meter.pmc);
	await_leases(0);
	close(gate[1]);
	EXPECT_EQ(child, waitpid(child, NULL, 0));
}

TEST(a_revoked_lease_says_so_and_fails_when_strict)
{
	static const uint32_t flags[] = {
		0, PMC_CONTROL_STRICT, PMC_CONTROL_STRICT | PMC_CONTROL_IOCTL
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		pmc_counter_t work;
		struct meter meter;
		pmc_data_t t0, t1;
		uint32_t status;

		meter_open(&meter, "instructions:u", flags[i]);
		pmc_counter_init(&work, &meter.ctl, 0);
		ASSERT_EQ(0, pmc_read(meter.pmc, &t0));
		spin(LOOP);
		ASSERT_EQ(0, pmc_device_revoke(pmc_fd(meter.pmc),
					       await_leases(1).id));
		spin(LOOP);
		ASSERT_EQ(0, pmc_read(meter.pmc, &t1));
		EXPECT_EQ(i ? -EIO : 0, pmc_accumulate(&work, &t0, &t1));
		EXPECT_BETWEEN(LOOP, pmc_count(&work, 0), LOOP + 20000);
		EXPECT_EQ(PMC_STATUS_REVOKED, pmc_counter_status(&work));
		ASSERT_EQ(0, pmc_status(meter.pmc, &status));
		EXPECT_STREQ("revoked", pmc_status_name(status));
		EXPECT_EQ(i ? -EIO : 0, pmc_close(meter.pmc));
	}
}

TEST(the_default_list_shrinks_and_says_so)
{
	pmc_control_t raw, ctl;
	pmc_t *pmc, *last = NULL;
	pmc_counter_t work;

	pmc_control_init(&raw);
	pmc_control_set_events(&raw, "r00c0:u");
	while ((pmc = pmc_open(&raw)))
		last = pmc;
	EXPECT_EQ(EBUSY, errno);
	EXPECT_HAS(pmc_error(), "(library_test) holds counters general");
	EXPECT_EQ(NULL, pmc_notice(last));
	pmc_close(last);

	pmc_control_init(&ctl);
	pmc = pmc_open(&ctl);
	ASSERT_NE(NULL, pmc_notice(pmc));
	EXPECT_HAS(pmc_notice(pmc), "branch-misses");
	pmc_counter_init(&work, &ctl, 0);
	EXPECT_EQ(0, pmc_select(pmc, &work));
	EXPECT_BETWEEN(1, pmc_counter_events(&work), 3);
	EXPECT_STREQ("instructions", pmc_counter_name(&work, 0));
	EXPECT_EQ(PMC_EVENT_USER | PMC_EVENT_KERNEL,
		  pmc_counter_mode(&work, 0));
}

static atomic_bool reads_done;

/* Takes the reader's CPU from it, and moves it from one CPU to the other. */
static void *harass(void *argument)
{
	pthread_t reader = *(pthread_t *)argument;

	for (int turn = 0; !reads_done; turn++) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(turn / 4 % 2, &one);
		pthread_setaffinity_np(reader, sizeof(one), &one);
		sched_setaffinity(0, sizeof(one), &one);
		usleep(2000);
	}
	return NULL;
}

struct thread_record {
	struct pmc_row row;
	struct pmc_value values[2];
};

static int read_by_ioctl(pmc_t *pmc, struct thread_record *record)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = PMC_READ_THREAD,
		.row_size = sizeof(record->row),
		.value_size = sizeof(record->values[0]),
		.buffer = (uintptr_t)record,
		.buffer_size = sizeof(*record),
	};

	return pmc_lease_read(pmc_fd(pmc), &request);
}

/* A narrow counter wraps by itself. A wide one is pushed, by a quarter. */
static uint64_t wrap_push(pmc_t *pmc)
{
	struct pmc_info info = { .size = sizeof(info) };

	if (!rig_present() || pmc_device_info(pmc_fd(pmc), &info) ||
	    info.out_types[0].general_width < 32)
		return 0;
	return 1ULL << (info.out_types[0].general_width - 2);
}

TEST(a_million_reads_never_fall_or_leap)
{
	/* A retry repeats a read, and this loop's checks run in between. */
	const uint64_t most = 5000;
	pthread_t reader = pthread_self(), harasser;
	struct thread_record record = { 0 };
	uint64_t push, last[2] = { 0 };
	struct meter meter;
	pmc_data_t now;

	meter_open(&meter, "instructions:u,r00c0:u", 0);
	push = wrap_push(meter.pmc);
	ASSERT_EQ(0, pthread_create(&harasser, NULL, harass, &reader));
	for (int i = 0; i < 1000000; i++) {
		bool check = i % 1000 == 0;
		uint64_t added = check ? push : 0;

		if (added)
			rig_add_user_instructions(added);
		if (check) {
			ASSERT_EQ(0, read_by_ioctl(meter.pmc, &record));
		}
		ASSERT_EQ(0, pmc_read(meter.pmc, &now));
		for (unsigned int e = 0; e < 2; e++) {
			uint64_t count = pmc_data_count(&now, e);

			if (i) {
				ASSERT_LE(count - last[e] - added - 1, most);
			}
			if (i && check) {
				ASSERT_LE(count - record.values[e].count,
					  count - last[e] - added);
			}
			last[e] = count;
		}
	}
	reads_done = true;
	pthread_join(harasser, NULL);
	EXPECT_EQ(0U, pmc_data_status(&now));
	TH_LOG("%llu switches, %llu migrations", record.row.switches,
	       record.row.migrations);
	EXPECT_GT(record.row.switches, 4U);
	if (sysconf(_SC_NPROCESSORS_ONLN) > 1) {
		EXPECT_GT(record.row.migrations, 0U);
	}
}

TEST_HARNESS_MAIN
