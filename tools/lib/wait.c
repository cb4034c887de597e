// SPDX-License-Identifier: GPL-2.0
/* Waiting for a descriptor, a time or a request to stop. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "watch.h"

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
	caught = number;
}

/* A second signal kills us, even in a write to a pipe that nobody reads. */
void stop_on_signals(void)
{
	const struct sigaction once = {
		.sa_handler = catch_signal,
		.sa_flags = (int)(SA_RESTART | SA_RESETHAND),
	};
	struct sigaction sighup;

	sigaction(SIGINT, &once, NULL);
	sigaction(SIGTERM, &once, NULL);
	/* Respect nohup. */
	sigaction(SIGHUP, NULL, &sighup);
	if (sighup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &once, NULL);
}

int stop_signal(void)
{
	return caught;
}

void poll_until(struct pollfd *fds, size_t count, uint64_t deadline)
{
	struct timespec left;
	sigset_t all, usual;

	for (size_t i = 0; i < count; i++)
		fds[i].revents = 0;
	/* So that no signal slips in between the test and the sleep. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (!caught &&
	    ppoll(fds, count, time_until(deadline, &left), &usual) < 0 &&
	    errno != EINTR)
		die("cannot wait: %s", strerror(errno));
	sigprocmask(SIG_SETMASK, &usual, NULL);
}
