// SPDX-License-Identifier: GPL-2.0
/*
 * What else uses the PMU while a figure is taken: counted threads that sleep, a
 * watch, an event of perf's on the whole CPU, or a lease that only holds the PMU.
 */
#include <linux/perf_event.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "bench.h"
#include "lib/watch.h"

#define SLEEPER_STACK ((size_t)128 << 10)

static pid_t sleepers;
static struct job watch;
static int tenant = -1, holder = -1;
static bool tenant_is_served;
static sem_t sleeper_ready;

static void *sleeper(void *who)
{
	((const struct contestant *)who)->hold();
	sem_post(&sleeper_ready);
	for (;;)
		pause();
	return NULL;
}

static void create_sleepers(const struct contestant *who, unsigned int count)
{
	rlim_t files = (rlim_t)count * NR_EVENTS + 64;
	struct rlimit limit = { files, files };
	pthread_attr_t attr;
	pthread_t thread;

	MUST(!setrlimit(RLIMIT_NOFILE, &limit));
	sem_init(&sleeper_ready, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SLEEPER_STACK);
	pthread_attr_setguardsize(&attr, 0);
	while (count--) {
		errno = pthread_create(&thread, &attr, sleeper, (void *)who);
		MUST(!errno);
		MUST(!sem_wait(&sleeper_ready));
	}
}

/* Returns their process once all are counted. */
static pid_t spawn_sleepers(const struct contestant *who, unsigned int count)
{
	int ready[2];
	char byte = 0;
	pid_t pid;

	MUST(!pipe(ready));
	pid = spawn();
	if (!pid) {
		create_sleepers(who, count);
		MUST(write(ready[1], &byte, 1) == 1);
		for (;;)
			pause();
	}
	close(ready[1]);
	MUST(read(ready[0], &byte, 1) == 1);
	close(ready[0]);
	return pid;
}

/* No fixed counter has branches, so it takes a general one on any CPU. */
static int open_tenant(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(),
			      -1, PERF_FLAG_FD_CLOEXEC);

	MUST(fd >= 0);
	return fd;
}

/*
 * A lease has to come first. The module then keeps the PMU for as long as the
 * event is open, so that lease can go and leave its counter to the scenario.
 */
static int open_served_tenant(void)
{
	int lease = lease_self(), fd = open_tenant();

	close(lease);
	return fd;
}

void company_gather(const struct scenario *scenario,
		    const struct contestant *who)
{
	bool leases = who == &pmcdev_contestant;

	if (scenario->sleepers)
		sleepers = spawn_sleepers(who, scenario->sleepers);
	/* It is on the caller, who sleeps until the figure has been taken. */
	if (who && who->served)
		holder = lease_self();
	if (scenario->tenant) {
		tenant = leases ? open_served_tenant() : open_tenant();
		tenant_is_served = leases;
	}
	if (scenario->watched && leases)
		START_IDLE(&watch, "pmcdev watch");
}

static uint64_t tenant_count(void)
{
	uint64_t count;

	MUST(read(tenant, &count, sizeof(count)) == sizeof(count));
	return count;
}

static void prove_tenant(void)
{
	uint64_t before = tenant_count();

	/* It counts other tasks too, so there is no upper bound. */
	spin(PROOF_INSTRUCTIONS);
	MUST(tenant_count() - before >= PROOF_INSTRUCTIONS / 2);
	if (tenant_is_served)
		MUST(number_after(read_text("/proc/pmc"),
				  "perf_lease events=") == 1);
}

/* No other lease is on the caller, so this count is the watch's. */
static int64_t watched_instructions(void)
{
	return proc_value(proc_pmc(getpid()), "instructions:u");
}

static void prove_watch(void)
{
	int64_t before = watched_instructions();

	spin(PROOF_INSTRUCTIONS);
	prove_loops(watched_instructions() - before, 1);
}

void company_dismiss(void)
{
	if (watch.pid) {
		prove_watch();
		MUST(!job_interrupt(&watch));
	}
	if (tenant >= 0)
		prove_tenant();
	if (holder >= 0)
		MUST(!status_of(holder));
	if (sleepers)
		dismiss(sleepers);
}
