// SPDX-License-Identifier: GPL-2.0
/* Regular times, requests to stop, and sleeping. wait.h describes each call. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "wait.h"

static volatile sig_atomic_t caught;
static bool has_handlers;

struct ticker ticker_from(uint64_t start, uint64_t period)
{
	return (struct ticker){ period ? start + period : NEVER, period };
}

void ticker_advance(struct ticker *ticker)
{
	uint64_t now = now_ns();

	if (now >= ticker->due)
		ticker->due += ((now - ticker->due) / ticker->period + 1) *
			       ticker->period;
}

static void catch_signal(int number)
{
	caught = number;
}

void stop_on_signals(void)
{
	const struct sigaction once = {
		.sa_handler = catch_signal,
		.sa_flags = (int)(SA_RESTART | SA_RESETHAND),
	};
	struct sigaction sighup;

	has_handlers = true;
	sigaction(SIGINT, &once, NULL);
	sigaction(SIGTERM, &once, NULL);
	/* Under nohup, SIGHUP stays ignored. */
	sigaction(SIGHUP, NULL, &sighup);
	if (sighup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &once, NULL);
}

int stop_signal(void)
{
	return caught;
}

/* Fills in @left and returns it, as a time-out for ppoll(). NEVER gives NULL. */
static struct timespec *time_until(uint64_t deadline, struct timespec *left)
{
	uint64_t now = now_ns(), ns = deadline > now ? deadline - now : 0;

	*left = (struct timespec){ (time_t)(ns / NS_PER_S),
				   (long)(ns % NS_PER_S) };
	return deadline == NEVER ? NULL : left;
}

void poll_until(struct pollfd *fds, size_t count, uint64_t deadline)
{
	struct timespec left;
	sigset_t all, usual;

	for (size_t i = 0; i < count; i++)
		fds[i].revents = 0;
	/*
	 * Otherwise a signal could come between the test and the sleep, and be
	 * missed.
	 */
	if (has_handlers) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &usual);
	}
	if (!caught &&
	    ppoll(fds, count, time_until(deadline, &left),
		  has_handlers ? &usual : NULL) < 0 &&
	    errno != EINTR)
		die("cannot wait: %s", strerror(errno));
	if (has_handlers)
		sigprocmask(SIG_SETMASK, &usual, NULL);
}
