// SPDX-License-Identifier: GPL-2.0
/*
 * Something to measure. It does what its arguments say, in order:
 *
 *   loop N     run N user instructions, an even number
 *   fork N     have a child process run them, and wait for it
 *   spawn N    start a thread that runs them, and then lives until "join"
 *   join       let those threads exit
 *   churn N    start and end N threads, one after another
 *   touch N    fault in N pages
 *   nap N      sleep N times
 *   block N    sleep until that has given up the CPU N times
 *   hop N      move to another CPU N times
 *   name TEXT  take this command name
 *   ready      write a line to standard output
 *   traffic    print the bytes that the rig's memory has moved so far
 *   wait       wait for a byte on standard input, or its end
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/common.h"

#define MAX_THREADS 16
#define PAGE_BYTES 4096

static struct worker {
	pthread_t thread;
	unsigned long instructions;
} workers[MAX_THREADS];
static int nr_workers;
static sem_t may_exit;

static void *work(void *argument)
{
	const struct worker *worker = argument;

	spin(worker->instructions);
	sem_wait(&may_exit);
	return NULL;
}

static void start_worker(unsigned long instructions)
{
	struct worker *worker = &workers[nr_workers];

	if (nr_workers++ == MAX_THREADS)
		errx(2, "too many threads");
	worker->instructions = instructions;
	if (pthread_create(&worker->thread, NULL, work, worker))
		errx(2, "cannot start a thread");
}

static void join(void)
{
	for (int i = 0; i < nr_workers; i++)
		sem_post(&may_exit);
	while (nr_workers)
		pthread_join(workers[--nr_workers].thread, NULL);
}

static void *idle(void *unused)
{
	return unused;
}

static void churn(unsigned long count)
{
	pthread_t thread;

	while (count--)
		if (pthread_create(&thread, NULL, idle, NULL) ||
		    pthread_join(thread, NULL))
			errx(2, "cannot start a thread");
}

static void fork_loop(unsigned long instructions)
{
	pid_t child = fork();

	if (!child) {
		spin(instructions);
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(2, "fork");
}

static void touch(unsigned long pages)
{
	volatile char *memory = mmap(NULL, pages * PAGE_BYTES,
				     PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(2, "mmap");
	madvise((void *)memory, pages * PAGE_BYTES, MADV_NOHUGEPAGE);
	while (pages--)
		memory[pages * PAGE_BYTES] = 1;
}

static unsigned long times_blocked(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* On a machine that stalls, a sleep can be over before it has begun. */
static void block(unsigned long count)
{
	count += times_blocked();
	while (times_blocked() < count)
		usleep(5000);
}

static void hop(unsigned long count)
{
	while (count--)
		pin(0, !sched_getcpu());
}

static void step_with(const char *verb, const char *text)
{
	unsigned long n = strtoul(text, NULL, 10);

	if (!strcmp(verb, "loop"))
		spin(n);
	else if (!strcmp(verb, "fork"))
		fork_loop(n);
	else if (!strcmp(verb, "spawn"))
		start_worker(n);
	else if (!strcmp(verb, "churn"))
		churn(n);
	else if (!strcmp(verb, "touch"))
		touch(n);
	else if (!strcmp(verb, "block"))
		block(n);
	else if (!strcmp(verb, "hop"))
		hop(n);
	else if (!strcmp(verb, "name"))
		prctl(PR_SET_NAME, text);
	else if (!strcmp(verb, "nap"))
		while (n--)
			usleep(5000);
	else
		errx(2, "unknown step '%s'", verb);
}

int main(int argc, char **argv)
{
	char byte;

	sem_init(&may_exit, 0, 0);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "join")) {
			join();
		} else if (!strcmp(argv[i], "ready")) {
			if (write(STDOUT_FILENO, "ready\n", 6) < 0)
				err(2, "write");
		} else if (!strcmp(argv[i], "traffic")) {
			printf("%lu\n", 64 * (rig_memory_lines(false) +
					      rig_memory_lines(true)));
		} else if (!strcmp(argv[i], "wait")) {
			if (read(STDIN_FILENO, &byte, 1) < 0)
				err(2, "read");
		} else if (i + 1 < argc) {
			step_with(argv[i], argv[i + 1]);
			i++;
		} else {
			errx(2, "'%s' needs a value", argv[i]);
		}
	}
	return 0;
}
