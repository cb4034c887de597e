// SPDX-License-Identifier: GPL-2.0
/*
 * Runs whatever might crash or hang in a child process, so that no fault of the
 * machine keeps pmcdev doctor from finishing its report.
 *
 * The parent watches the time.  An alarm in the child would not do: on a CPU
 * that a real-time thread never leaves, the child cannot even run to die.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"

#define POLL_MS 100
/*
 * How long a move to another CPU may take.  The kernel's throttling of real-time
 * threads lets others run once a second, so this allows for several such
 * chances.
 */
#define MOVE_PATIENCE_NS (10 * NS_PER_S)

/*
 * Waits for the child to end.  Returns false after @seconds, or if one move
 * takes too long.  @lifeline is a pipe that the child holds open until it ends.
 */
static bool ends_in_time(int lifeline, unsigned int seconds)
{
	struct pollfd end = { .fd = lifeline };
	uint64_t moved = now_ns(), deadline = moved + seconds * NS_PER_S;
	unsigned int moves = 0;

	while (poll(&end, 1, POLL_MS) <= 0) {
		uint64_t now = now_ns();

		if (moves != doctor->moves || moves % 2 == 0)
			moved = now;
		moves = doctor->moves;
		if (now > deadline || now > moved + MOVE_PATIENCE_NS)
			return false;
	}
	return true;
}

/*
 * Kills the child, and moves it to our own CPU, where it can run to die.  If it
 * is waiting for a lock in the kernel it may not die at all, so after a second
 * we leave it behind.
 */
static void abandon(pid_t child, int lifeline)
{
	kill(child, SIGKILL);
	move_task(child, sched_getcpu());
	if (ends_in_time(lifeline, 1))
		waitpid(child, NULL, 0);
}

static _Noreturn void be_child(void (*run)(const void *), const void *arg)
{
	sigset_t none;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	run(arg);
	end_check();
}

int run_in_child(void (*run)(const void *), const void *arg,
		 unsigned int seconds)
{
	int lifeline[2], status = -ETIMEDOUT;
	pid_t child;

	if (pipe(lifeline))
		return -errno;
	doctor->moves = 0;
	child = fork();
	if (!child)
		be_child(run, arg);
	if (child < 0)
		status = -errno;
	close(lifeline[1]);
	if (child > 0 && !ends_in_time(lifeline[0], seconds))
		abandon(child, lifeline[0]);
	else if (child > 0 && waitpid(child, &status, 0) < 0)
		die("cannot wait for a check: %s", strerror(errno));
	close(lifeline[0]);
	return status;
}
