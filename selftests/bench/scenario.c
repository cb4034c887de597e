// SPDX-License-Identifier: GPL-2.0
/* Sets the stage for one figure, takes it, and proves that counting was on. */
#include <linux/pmc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "bench.h"

#define SOMEBODY 65533
#define SLEEPER_STACK ((size_t)128 << 10)

/* Shared by all the processes of a scenario. */
static struct stage {
	sem_t go, done;
	volatile bool over;
	volatile unsigned int turns;
	struct cost cost;
} *stage;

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

/* Returns their process once all are counted, or -1 if it died first. */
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
	if (read(ready[0], &byte, 1) != 1) {
		dismiss(pid);
		pid = -1;
	}
	close(ready[0]);
	return pid;
}

/*
 * Between two real-time tasks of one priority, every yield is a switch and
 * takes the same path. The fair scheduler promises neither.
 */
static void go_real_time(pid_t pid)
{
	struct sched_param param = { .sched_priority = 1 };

	MUST(!sched_setscheduler(pid, SCHED_FIFO, &param));
}

static void *partner(void *unused)
{
	MUST(!sem_wait(&stage->go));
	while (!stage->over) {
		stage->turns++;
		sched_yield();
	}
	spin(PROOF_INSTRUCTIONS);
	sem_post(&stage->done);
	return unused;
}

static struct cost measure_round_trip(enum partner kind)
{
	pthread_t thread;
	struct cost cost;

	if (kind == SIBLING) {
		errno = pthread_create(&thread, NULL, partner, NULL);
		MUST(!errno);
	}
	sem_post(&stage->go);
	while (!stage->turns)
		sched_yield();
	stage->turns = 0;
	cost = MEASURE(sched_yield());
	MUST(stage->turns == LAPS);
	stage->over = true;
	MUST(!sem_wait(&stage->done));
	if (kind == SIBLING)
		pthread_join(thread, NULL);
	return cost;
}

static void fork_and_exit(uint64_t instructions)
{
	pid_t pid = fork();

	if (!pid) {
		if (instructions)
			spin(instructions);
		_exit(0);
	}
	MUST(pid > 0 && !reap(pid));
}

static struct cost measure_fork(const struct contestant *who)
{
	uint64_t counts[NR_EVENTS];

	if (!who)
		return MEASURE(fork_and_exit(0));
	return MEASURE(fork_and_exit(0), who->counts(counts));
}

static void run_command(const char *program, const char *output)
{
	pid_t pid = fork();

	if (!pid) {
		execlp(program, program, "stat", "-x,", "-o", output, "-e",
		       EVENT_LIST, "--", "true", NULL);
		_exit(127);
	}
	MUST(pid > 0 && !reap(pid));
}

static struct cost measure_command(const char *program)
{
	char output[] = "/tmp/bench-XXXXXX";
	const char *report;
	struct cost cost;

	MUST(mkstemp(output) >= 0);
	meter_few();
	cost = MEASURE(run_command(program, output));
	report = read_text(output);
	unlink(output);
	MUST(report && strstr(report, "instructions:u") &&
	     !strstr(report, "not "));
	return cost;
}

static void mispredict(void)
{
	for (int i = 0; i < 200; i++)
		if (random() & 1)
			spin(2);
}

static bool about(uint64_t got, uint64_t want)
{
	return got >= want && got <= want + want / 10;
}

void prove_region(uint64_t instructions)
{
	MUST(about(instructions, PROOF_INSTRUCTIONS));
}

/* All four events have moved since @before, by our loop and @others like it. */
static void prove_counting(const struct contestant *who,
			   const uint64_t before[NR_EVENTS],
			   unsigned int others)
{
	uint64_t want = (1 + others) * PROOF_INSTRUCTIONS, got[NR_EVENTS];

	spin(PROOF_INSTRUCTIONS);
	mispredict();
	who->counts(got);
	for (int i = 0; i < NR_EVENTS; i++)
		got[i] -= before[i];
	if (about(got[INSTRUCTIONS], want) && about(got[BRANCHES], want / 2) &&
	    got[CYCLES] && got[BRANCH_MISSES])
		return;
	fprintf(stderr,
		"bench: %s counted a loop of %lu instructions as %lu cycles, %lu instructions, %lu branches and %lu misses\n",
		who->name, want, got[CYCLES], got[INSTRUCTIONS], got[BRANCHES],
		got[BRANCH_MISSES]);
	_exit(1);
}

static void play(const struct scenario *scenario, enum mode mode,
		 const struct contestant *who)
{
	uint64_t before[NR_EVENTS];

	if (scenario->partner != ALONE || scenario->action == FORK)
		go_real_time(0);
	if (scenario->unprivileged)
		become(NOBODY);
	if (scenario->uncounted) {
		stage->cost = scenario->action == FORK ?
				      measure_fork(NULL) :
				      measure_round_trip(scenario->partner);
		return;
	}

	if (scenario->action == COMMAND) {
		stage->cost = measure_command(who->program);
		return;
	}

	if (scenario->action == REGION) {
		stage->cost = who->region();
		return;
	}

	who->start(mode);
	if (scenario->action == READ)
		stage->cost = who->read();
	else if (scenario->action == STOP_AND_START)
		stage->cost = who->stop_and_start();
	else if (scenario->action == REOPEN)
		stage->cost = who->reopen();
	else if (scenario->action == FORK)
		stage->cost = measure_fork(who);

	who->counts(before);
	if (scenario->action == FORK)
		fork_and_exit(PROOF_INSTRUCTIONS);
	if (scenario->action == SWITCH)
		stage->cost = measure_round_trip(scenario->partner);
	prove_counting(who, before,
		       scenario->partner == SIBLING ||
			       scenario->action == FORK);
}

static void become_rival(enum mode mode, const struct contestant *who)
{
	uint64_t before[NR_EVENTS];

	become(SOMEBODY);
	who->start(mode);
	who->counts(before);
	prove_counting(who, before, 0);
}

/* The stranger is not the player's child, so it inherits nothing from it. */
static bool perform(const struct scenario *scenario, enum mode mode,
		    const struct contestant *who)
{
	pid_t stranger = 0, player;
	int status;

	if (scenario->partner == STRANGER) {
		stranger = spawn();
		if (!stranger) {
			if (scenario->rival)
				become_rival(mode, who);
			partner(NULL);
			_exit(0);
		}
		/* Left to itself, it might not run before the player does. */
		go_real_time(stranger);
	}
	player = spawn();
	if (!player) {
		/* It would wait for ever for a partner that has died. */
		alarm(300);
		play(scenario, mode, who);
		_exit(0);
	}
	status = reap(player);
	if (stranger)
		dismiss(stranger);
	return !status;
}

static bool group_may_open_device(void)
{
	struct stat device;

	return !stat(PMC_DEVICE, &device) && (device.st_mode & S_IWGRP);
}

struct result scenario_run(const struct scenario *scenario,
			   const struct contestant *who)
{
	struct result result = { NOT_APPLICABLE };
	enum mode mode = scenario->mode;
	pid_t sleepers = 0;

	if ((scenario->action == REGION && !who->region) ||
	    (scenario->action == COMMAND && !who->program))
		return result;
	/* The mode is the very subject of a read or a switch, but of no other. */
	if (!scenario->uncounted && who->lacks[mode]) {
		if (scenario->action == READ || scenario->action == SWITCH)
			return result;
		mode = MAPPED;
	}
	if (scenario->unprivileged && !group_may_open_device())
		return result;

	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(stage != MAP_FAILED);
	sem_init(&stage->go, 1, 0);
	sem_init(&stage->done, 1, 0);

	if (scenario->sleepers)
		sleepers = spawn_sleepers(who, scenario->sleepers);
	result.outcome = sleepers >= 0 && perform(scenario, mode, who) ?
				 MEASURED :
				 FAILED;
	result.cost = stage->cost;
	if (sleepers > 0)
		dismiss(sleepers);
	munmap(stage, sizeof(*stage));
	return result;
}
