// SPDX-License-Identifier: GPL-2.0
/* The main loop of stat, record and rabbit. measurement.h describes each call. */
#include <signal.h>
#include <stdlib.h>

#include "measurement.h"

void measurement_fork(struct measurement *measurement)
{
	measurement->ticker = ticker_from(0, 0);
	measurement->polled = must_calloc(
		1 + target_leases(measurement->target), sizeof(struct pollfd));
	measurement->polled[0] = (struct pollfd){ signals_open(), POLLIN, 0 };
	if (measurement->command)
		child_fork(&measurement->child, measurement->command);
}

static void handle_signals(struct measurement *measurement)
{
	measurement->interrupted = signals_handle(&measurement->child) ?:
					   measurement->interrupted;
}

/*
 * Sleeps until @deadline at most, and deals with signals. Returns whether a lease
 * has data.
 */
static bool sleep_until(struct measurement *measurement, uint64_t deadline)
{
	struct pollfd *polled = measurement->polled;
	size_t count = 1 + measurement->leases.count;
	bool has_data = false;

	poll_until(polled, count, deadline);
	for (size_t i = 1; i < count; i++) {
		has_data |= polled[i].revents & measurement->poll_events;
		if (polled[i].revents & (POLLHUP | POLLERR)) {
			polled[i].fd = -1;
			measurement->nr_ended++;
		}
	}
	if (polled[0].revents)
		handle_signals(measurement);
	return has_data;
}

bool measurement_pause(void *measurement, uint64_t deadline)
{
	sleep_until(measurement, deadline);
	return !((struct measurement *)measurement)->interrupted;
}

static void start(struct measurement *measurement)
{
	uint64_t now;

	if (measurement->before_start)
		measurement->before_start(measurement->context);
	collector_start(&measurement->collector);
	leases_enable(&measurement->leases, true);
	measurement->start_at = NEVER;

	/* From one time, so that a tick that is due with the stop does not beat it. */
	now = now_ns();
	if (measurement->duration)
		measurement->stop_at = now + measurement->duration;
	if (measurement->interval)
		measurement->ticker = ticker_from(now, measurement->interval);
}

bool measurement_launch(struct measurement *measurement)
{
	const struct leases *leases = &measurement->leases;

	for (size_t i = 0; i < leases->count; i++)
		measurement->polled[1 + i] = (struct pollfd){
			leases->fds[i], measurement->poll_events, 0
		};
	measurement->collector.leases = leases;
	collector_open(&measurement->collector,
		       RECORDS_WITH_SPREADS(leases->nr_events));
	measurement->start_at = deadline_after(measurement->delay);
	measurement->kill_at = deadline_after(measurement->timeout);
	measurement->stop_at = NEVER;
	if (!measurement->delay)
		start(measurement);
	return !measurement->command ||
	       child_release(&measurement->child, measurement->command[0]);
}

bool measurement_leases_ended(const struct measurement *measurement)
{
	return measurement->leases.count &&
	       measurement->nr_ended == measurement->leases.count;
}

/* A command decides for itself what a signal means, and is measured to its end. */
static bool is_over(const struct measurement *measurement)
{
	if (measurement->command)
		return !measurement->child.pid;
	return measurement->interrupted ||
	       measurement_leases_ended(measurement);
}

enum wakeup measurement_next(struct measurement *measurement)
{
	for (;;) {
		uint64_t end = earlier(measurement->stop_at,
				       measurement->kill_at);
		uint64_t work = earlier(measurement->start_at,
					measurement->ticker.due);
		bool has_data = !is_over(measurement) &&
				sleep_until(measurement, earlier(end, work));
		uint64_t now = now_ns();

		if (is_over(measurement) || now >= end)
			return WAKE_END;
		if (now >= measurement->start_at)
			start(measurement);
		if (now >= measurement->ticker.due)
			return WAKE_TICK;
		if (has_data)
			return WAKE_DATA;
	}
}

void measurement_stop(struct measurement *measurement)
{
	/*
	 * After the stop, a process could do work that is not counted and be gone
	 * before we looked.
	 */
	if (target_is_command(measurement->target) && !measurement->child.pid)
		measurement->left_running =
			collector_fetch(&measurement->collector);
	if (measurement->collector.started)
		leases_enable(&measurement->leases, false);
}

void measurement_release(struct measurement *measurement)
{
	collector_close(&measurement->collector);
	leases_close(&measurement->leases);
}

void measurement_finish(struct measurement *measurement)
{
	while (measurement->child.pid) {
		if (now_ns() >= measurement->kill_at) {
			kill(measurement->child.pid, SIGTERM);
			measurement->kill_at = NEVER;
		}
		sleep_until(measurement, measurement->kill_at);
	}
	/* A later run would not hear of a Ctrl-C that came before its fork. */
	handle_signals(measurement);
	free(measurement->polled);
}
