/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of the user's command, or one spell of measuring a target without a
 * command. This is the main loop of stat, record and rabbit: it starts and stops
 * the leases on time or when told to, passes signals on, and tells its caller when there is work.
 *
 * The calls come in the order in which they are declared. Between the first two,
 * the caller takes the leases with leases_take().
 */
#ifndef TOOLS_LIB_MEASURE_MEASUREMENT_H
#define TOOLS_LIB_MEASURE_MEASUREMENT_H

#include "../wait.h"
#include "child.h"
#include "collector.h"
#include "control.h"

struct measurement {
	/* The caller sets these, and leaves the rest zero. */
	char **command; /* or NULL */
	const struct target *target;
	/* In nanoseconds, or 0. They mean what the options of pmcdev stat do. */
	uint64_t delay, duration, timeout, interval;
	struct control *control; /* or NULL */
	bool has_rings; /* WAKE_DATA is wanted */
	/* Or NULL. It is called just before the leases start, and just after they stop. */
	void (*follow)(void *context, bool is_counting);
	void *context;
	/*
	 * The caller may also set this one's @sockets, @by_row, @amend and
	 * @context.
	 */
	struct collector collector;

	struct child child;
	struct leases leases;
	struct ticker ticker; /* the caller advances it after each WAKE_TICK */
	int interrupted; /* a signal that asked us to end, or 0 */
	bool left_running; /* the command is the target, and left processes behind */
	bool is_counting;
	uint64_t start_at, stop_at, kill_at;

	struct pollfd
		*polled; /* the signals, the control, and then the leases */
	size_t nr_ended; /* leases that were revoked, or whose tasks have all exited */
};

/*
 * Forks the process that will run the command, if there is one. That comes first so
 * that it never has the descriptor of a lease, or the lock of an output file.
 */
void measurement_fork(struct measurement *measurement);
/* For &lease_options.pause. It gives up if a signal asks us to end. */
bool measurement_pause(void *measurement, uint64_t deadline);
/*
 * Starts counting, unless there is a delay, and lets the command run. If it cannot
 * be run, says why and returns false, with the exit status in the child.
 */
bool measurement_launch(struct measurement *measurement);

enum wakeup {
	WAKE_END, /* the target has exited, a time is up, or we were interrupted */
	WAKE_TICK, /* the ticker is due */
	WAKE_DATA, /* a ring wants emptying */
};

/* Sleeps until there is something for the caller to do. */
enum wakeup measurement_next(struct measurement *measurement);
/* Sets @left_running, and stops counting. The leases can still be read. */
void measurement_stop(struct measurement *measurement);
/* Gives the counters back, and frees the collector. */
void measurement_release(struct measurement *measurement);
/*
 * Waits for the command to exit, and sends it SIGTERM when the time-out has passed.
 */
void measurement_finish(struct measurement *measurement);

/* Whether there were leases, and each was revoked or has seen its last task exit. */
bool measurement_leases_ended(const struct measurement *measurement);

#endif /* TOOLS_LIB_MEASURE_MEASUREMENT_H */
