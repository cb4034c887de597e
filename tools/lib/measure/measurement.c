// SPDX-License-Identifier: GPL-2.0
/* The main loop of stat, record and rabbit. measurement.h describes each call. */
#include <signal.h>
#include <stdlib.h>

#include "measurement.h"

/* Indexes in &measurement.polled. */
enum {
	POLLED_SIGNALS,
	POLLED_CONTROL,
	POLLED_LEASES
};

void measurement_fork(struct measurement *measurement)
{
	struct pollfd *polled =
		must_calloc(POLLED_LEASES + target_leases(measurement->target),
			    sizeof(*polled));

	polled[POLLED_SIGNALS] = (struct pollfd){ signals_open(), POLLIN, 0 };
	polled[POLLED_CONTROL] = (struct pollfd){ -1, POLLIN, 0 };
	measurement->polled = polled;
	measurement->ticker = ticker_from(0, 0);
	if (measurement->command)
		child_fork(&measurement->child, measurement->command);
}

static void handle_signals(struct measurement *measurement)
{
	measurement->interrupted = signals_handle(&measurement->child) ?:
					   measurement->interrupted;
}

/*
 * Sleeps until @deadline at most, and deals with signals and with full queues of
 * rows. Returns whether a ring has data.
 */
static bool sleep_until(struct measurement *measurement, uint64_t deadline)
{
	struct pollfd *polled = measurement->polled;
	size_t count = POLLED_LEASES + measurement->leases.count;
	int events = 0;

	poll_until(polled, count, deadline);
	for (size_t i = POLLED_LEASES; i < count; i++) {
		events |= polled[i].revents;
		if (polled[i].revents & (POLLHUP | POLLERR)) {
			polled[i].fd = -1;
			measurement->nr_ended++;
		}
	}
	if (events & POLLPRI)
		collector_fetch(&measurement->collector);
	if (polled[POLLED_SIGNALS].revents)
		handle_signals(measurement);
	return events & POLLIN;
}

bool measurement_pause(void *measurement, uint64_t deadline)
{
	sleep_until(measurement, deadline);
	return !((struct measurement *)measurement)->interrupted;
}

static void set_counting(struct measurement *measurement, bool on)
{
	struct collector *collector = &measurement->collector;

	if (on == measurement->is_counting)
		return;
	measurement->is_counting = on;
	if (!on)
		leases_enable(&measurement->leases, false);
	if (measurement->follow)
		measurement->follow(measurement->context, on);
	if (collector->started)
		collector_pause(collector, !on);
	else
		collector_start(collector);
	if (on)
		leases_enable(&measurement->leases, true);
}

static void start(struct measurement *measurement)
{
	bool is_first = !measurement->collector.started;
	uint64_t now;

	if (measurement->is_counting)
		return;
	set_counting(measurement, true);
	measurement->start_at = NEVER;

	/* From one time, so that a tick that is due with the stop does not beat it. */
	now = now_ns();
	if (measurement->duration && is_first)
		measurement->stop_at = now + measurement->duration;
	if (measurement->interval)
		measurement->ticker = ticker_from(
			is_first ? now : measurement->collector.sampled,
			measurement->interval);
}

static void obey(struct measurement *measurement)
{
	enum order order = control_read(measurement->control);

	if (order == ORDER_ENABLE) {
		start(measurement);
	} else if (order == ORDER_DISABLE || order == ORDER_STOP) {
		set_counting(measurement, false);
		measurement->start_at = NEVER;
		if (measurement->interval)
			measurement->ticker = ticker_from(0, 0);
	}
	if (order == ORDER_STOP)
		measurement->stop_at = now_ns();
	if (order)
		control_answer(measurement->control);
	if (!measurement->control->is_open)
		measurement->polled[POLLED_CONTROL].fd = -1;
}

bool measurement_launch(struct measurement *measurement)
{
	const struct leases *leases = &measurement->leases;
	const struct control *control = measurement->control;
	struct pollfd *polled = measurement->polled;

	for (size_t i = 0; i < leases->count; i++)
		polled[POLLED_LEASES + i] = (struct pollfd){
			leases->fds[i],
			POLLPRI | (measurement->has_rings ? POLLIN : 0), 0
		};
	if (control && control->is_open)
		polled[POLLED_CONTROL].fd = control->commands;
	measurement->collector.leases = leases;
	if (measurement->target->cgroups.count)
		measurement->collector.cgroups = &measurement->target->cgroups;
	collector_open(&measurement->collector,
		       RECORDS_WITH_SPREADS(leases->nr_events));
	measurement->start_at = measurement->delay == NEVER ?
					NEVER :
					deadline_after(measurement->delay);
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
		if (measurement->polled[POLLED_CONTROL].revents)
			obey(measurement);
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
	set_counting(measurement, false);
}

void measurement_release(struct measurement *measurement)
{
	collector_close(&measurement->collector);
	leases_close(&measurement->leases);
}

void measurement_finish(struct measurement *measurement)
{
	struct pollfd *control = &measurement->polled[POLLED_CONTROL];

	while (measurement->child.pid) {
		if (now_ns() >= measurement->kill_at) {
			kill(measurement->child.pid, SIGTERM);
			measurement->kill_at = NEVER;
		}
		sleep_until(measurement, measurement->kill_at);
		/* The command may be waiting for an answer. */
		if (control->revents && control_read(measurement->control))
			control_answer(measurement->control);
		if (control->revents && !measurement->control->is_open)
			control->fd = -1;
	}
	/* A later run would not hear of a Ctrl-C that came before its fork. */
	handle_signals(measurement);
	free(measurement->polled);
}
