// SPDX-License-Identifier: GPL-2.0
/*
 * lodger N: on CPU 1, its tasks fork, exit, and move in and out of the cgroup ONE and
 * of others below it. They run 8 N instructions inside and 4 N outside. Only one of
 * them works at a time, so the CPU's oracle tells what ran inside, which is printed.
 */
#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>

#include "lib/cgroups.h"

#define BRIEF ONE "/brief"

static unsigned long step;
/* Shared by all the tasks: the oracle's count inside, less its reading while one is. */
static volatile uint64_t *truth;

static void move(int to, bool enters, bool leaves)
{
	uint64_t now = rig_user_instructions();

	*truth += now * leaves - now * enters;
	MUST(write(to, "0", 1) == 1);
}

static void *work(void *unused)
{
	spin(step);
	return unused;
}

/* The parent does nothing until the child has exited. */
static bool is_child(void)
{
	pid_t pid = fork();

	MUST(pid >= 0);
	if (pid)
		MUST(!reap(pid));
	return !pid;
}

int main(int argc, char **argv)
{
	int inside = open_cgroup(ONE), outside = open_cgroup(TWO), brief;
	pthread_t thread;

	MUST(argc == 2);
	step = strtoul(argv[1], NULL, 10);
	truth = mmap(NULL, sizeof(*truth), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pin(0, 1);
	work(NULL);

	/* An outsider that comes in, and exits there. */
	if (is_child()) {
		work(NULL);
		move(inside, true, false);
		work(NULL);
		*truth += rig_user_instructions();
		_exit(0);
	}
	move(inside, true, false);
	work(NULL);
	MUST(!pthread_create(&thread, NULL, work, NULL));
	MUST(!pthread_join(thread, NULL));
	/* One that is born inside, leaves, and exits outside. */
	if (is_child()) {
		work(NULL);
		move(outside, false, true);
		work(NULL);
		*truth -= rig_user_instructions();
		_exit(0);
	}
	/* A cgroup that is gone again before anybody could look for it. */
	brief = open_cgroup(BRIEF);
	if (is_child()) {
		move(brief, false, false);
		work(NULL);
		if (is_child()) {
			work(NULL);
			_exit(0);
		}
		_exit(0);
	}
	MUST(!rmdir(CGROUPS BRIEF));
	work(NULL);
	move(outside, false, true);
	work(NULL);
	move(inside, true, false);
	work(NULL);
	move(outside, false, true);
	printf("%" PRIu64 "\n", *truth);
	return 0;
}
