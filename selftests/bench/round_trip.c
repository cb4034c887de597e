// SPDX-License-Identifier: GPL-2.0
/* Two tasks that hand one CPU back and forth, and what a round trip costs. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "bench.h"

/* Shared by the two tasks. */
static struct exchange {
	sem_t ready, go, done;
	volatile bool over;
	volatile unsigned int turns;
} *exchange;

void round_trip_init(void)
{
	exchange = mmap(NULL, sizeof(*exchange), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(exchange != MAP_FAILED);
	sem_init(&exchange->ready, 1, 0);
	sem_init(&exchange->go, 1, 0);
	sem_init(&exchange->done, 1, 0);
}

/*
 * Between two real-time tasks of one priority, every yield is a switch and
 * takes the same path. The fair scheduler promises neither.
 */
void go_real_time(pid_t pid)
{
	struct sched_param param = { .sched_priority = 1 };

	MUST(!sched_setscheduler(pid, SCHED_FIFO, &param));
}

void round_trip_answer(unsigned int times)
{
	while (times--) {
		sem_post(&exchange->ready);
		MUST(!sem_wait(&exchange->go));
		while (!exchange->over) {
			exchange->turns++;
			sched_yield();
		}
		spin(PROOF_INSTRUCTIONS);
		sem_post(&exchange->done);
	}
}

struct cost round_trip_measure(void)
{
	struct cost cost;

	/* To yield until the partner has its lease would swell our counts. */
	MUST(!sem_wait(&exchange->ready));
	exchange->over = false;
	exchange->turns = 0;
	sem_post(&exchange->go);
	while (!exchange->turns)
		sched_yield();
	exchange->turns = 0;
	cost = MEASURE(sched_yield());
	MUST(exchange->turns == LAPS);
	exchange->over = true;
	MUST(!sem_wait(&exchange->done));
	return cost;
}

static void *answer_once(void *unused)
{
	round_trip_answer(1);
	return unused;
}

static struct cost with_sibling(void)
{
	pthread_t thread;
	struct cost cost;

	errno = pthread_create(&thread, NULL, answer_once, NULL);
	MUST(!errno);
	cost = round_trip_measure();
	pthread_join(thread, NULL);
	return cost;
}

static struct cost with_child(void)
{
	pid_t child = spawn();
	struct cost cost;

	if (!child) {
		round_trip_answer(1);
		_exit(0);
	}
	cost = round_trip_measure();
	MUST(!reap(child));
	return cost;
}

struct cost round_trip_with(enum partner partner)
{
	if (partner == SIBLING)
		return with_sibling();
	if (partner == CHILD)
		return with_child();
	return round_trip_measure();
}
