/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waiting for a time, a descriptor or a request to stop. Times are those of
 * now_ns().
 */
#ifndef TOOLS_LIB_WAIT_H
#define TOOLS_LIB_WAIT_H

#include <poll.h>
#include <time.h>

#include "common.h"

#define NEVER UINT64_MAX

/* Returns the time @period from now. A @period of 0 was not given, and is NEVER. */
static inline uint64_t deadline_after(uint64_t period)
{
	return period ? now_ns() + period : NEVER;
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Adds up the times for which it runs. All zeros is one that has not. */
struct stopwatch {
	uint64_t before, since; /* the latter is 0 while it stands */
};

static inline uint64_t stopwatch_time(const struct stopwatch *watch)
{
	return watch->before + (watch->since ? now_ns() - watch->since : 0);
}

static inline void stopwatch_set(struct stopwatch *watch, bool runs)
{
	*watch = (struct stopwatch){ stopwatch_time(watch),
				     runs ? now_ns() : 0 };
}

/* Something that is due at regular times, however long the work takes each time. */
struct ticker {
	uint64_t due, period;
};

/*
 * Returns one that is first due a @period after @start; with a @period of 0, never.
 */
struct ticker ticker_from(uint64_t start, uint64_t period);
/* Call it when the work that was due is done. It skips the times that have passed. */
void ticker_advance(struct ticker *ticker);

/*
 * From now on, the first SIGINT, SIGTERM or SIGHUP only asks us to stop. A second
 * one kills us, even in a write to a pipe that nobody reads. This is for commands
 * that run until they are stopped. Those that run a command of the user's have
 * measure/child.h instead.
 */
void stop_on_signals(void);
/* Returns the signal that has asked us to stop, or 0. */
int stop_signal(void);

/*
 * Sleeps until @deadline, an event on one of @fds, or a signal that has a handler.
 * It does not sleep once we have been asked to stop.
 */
void poll_until(struct pollfd *fds, size_t count, uint64_t deadline);

#endif /* TOOLS_LIB_WAIT_H */
