// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the sockets' counters through perf, reads them and adds them up.
 * socket_sysfs.c finds them, and socket.h describes each call.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../measure/records.h"
#include "perf_event.h"
#include "socket_sysfs.h"

#define IN_BYTES "bytes", "bytes", 1
#define UJ_PER_JOULE 1000000
#define IN_JOULES "joules", "uJ", UJ_PER_JOULE

const struct socket_event_info socket_events[NR_SOCKET_EVENTS] = {
	{ "memory-reads", "Bytes that a socket read from its DRAM", IN_BYTES },
	{ "memory-writes", "Bytes that a socket wrote to its DRAM", IN_BYTES },
	{ "memory-traffic",
	  "Bytes that a socket read from its DRAM or wrote to it", IN_BYTES },
	{ "energy-pkg", "Energy that a whole socket used", IN_JOULES },
	{ "energy-cores", "Energy that a socket's cores used", IN_JOULES },
	{ "energy-ram", "Energy that a socket's DRAM used", IN_JOULES },
};

/*
 * What one or more counters have counted since sockets_open(). No member ever
 * falls.
 */
struct sums {
	double value; /* in the event's unit, and scaled up for time off a counter */
	double raw; /* the same, as it was counted */
	uint64_t time_enabled, time_running;
	uint64_t gaps; /* times that a die or a channel did not answer */
};

/* What read() gives for an event of perf. */
struct reading {
	uint64_t count, enabled, running;
};

/* One event of perf, which counts one channel, die or core. */
struct counter {
	struct socket_source source;
	uint64_t events; /* the SOCKET_BIT() of each that it is a part of */
	int fd;
	struct reading last;
	uint64_t read_at; /* when its clock was last seen to move */
	/* Time enabled that no count has been scaled up to yet. */
	uint64_t unscaled;
	/* So far; at the last sockets_read(); and at the one before it. */
	struct sums total, at_read, before;
};

struct sockets {
	int *ids, nr_ids;
	struct counter *counters;
	size_t nr_counters;
	uint64_t nr_reads;
	bool is_paused;
	struct {
		const char *caveat;
		char why[SOCKET_WHY_SIZE];
		char count_unit[sizeof(((struct pmu_event *)0)->unit)];
		uint64_t counts_per_unit;
	} events[LAST_SOCKET_EVENT + 1];
	int nr_events;
};

int socket_event_find(const char *name)
{
	for (int event = 0; event < NR_SOCKET_EVENTS; event++)
		if (pmcs_same_name(name, socket_events[event].name))
			return event;
	return -1;
}

static int counter_open(struct counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->source.event.type,
		.config = counter->source.event.config[0],
		.config1 = counter->source.event.config[1],
		.config2 = counter->source.event.config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	counter->fd = open_perf_event(&attr, -1, counter->source.cpu, -1);
	if (counter->fd < 0)
		return -errno;
	counter->last = (struct reading){ 0 };
	counter->read_at = now_ns();
	return 0;
}

/*
 * Each stretch between two reads is scaled up by itself, so that the total never
 * falls. A stretch in which the counter had no turn is made up for by the next.
 */
static void counter_add(struct counter *counter, const struct reading *now)
{
	uint64_t enabled = now->enabled - counter->last.enabled;
	struct pmc_value gain = { now->count - counter->last.count,
				  now->running - counter->last.running };
	double scale = counter->source.event.scale;

	counter->last = *now;
	counter->total.raw += scale * (double)gain.count;
	counter->total.time_enabled += enabled;
	counter->total.time_running += gain.time_running;
	counter->unscaled += enabled;
	if (gain.time_running) {
		counter->total.value += scale *
					estimate_count(gain, counter->unscaled,
						       counter->unscaled)
						.value;
		counter->unscaled = 0;
	} else if (enabled) {
		counter->total.gaps++;
	}
}

/*
 * perf stops an event for good when the last CPU of its die or core goes
 * offline, and shows that only by the event's clock standing still.
 */
static void counter_read(struct counter *counter)
{
	uint64_t passed = now_ns() - counter->read_at;
	uint64_t before = counter->last.enabled;
	struct reading now;

	if (counter->fd >= 0 &&
	    read(counter->fd, &now, sizeof(now)) == sizeof(now)) {
		if (now.enabled != before)
			counter->read_at = now_ns();
		counter_add(counter, &now);
		if (!perf_clock_stood_still(now.enabled - before, passed))
			return;
	}
	counter->total.gaps++;
	if (counter->fd >= 0)
		close(counter->fd);
	counter_open(counter);
}

static bool same_source(const struct socket_source *a,
			const struct socket_source *b)
{
	return a->event.type == b->event.type && a->cpu == b->cpu &&
	       a->event.scale == b->event.scale &&
	       !memcmp(a->event.config, b->event.config,
		       sizeof(a->event.config));
}

/* There are few counters, so memory-traffic shares those of reads and writes. */
static int add_source(struct sockets *sockets, enum socket_event event,
		      const struct socket_source *source)
{
	struct counter counter = { .source = *source,
				   .events = SOCKET_BIT(event) };
	int ret;

	for (size_t i = 0; i < sockets->nr_counters; i++)
		if (same_source(&sockets->counters[i].source, source)) {
			sockets->counters[i].events |= SOCKET_BIT(event);
			return 0;
		}
	ret = counter_open(&counter);
	if (ret)
		return ret;
	sockets->counters = must_realloc(
		sockets->counters, sockets->nr_counters + 1, sizeof(counter));
	sockets->counters[sockets->nr_counters++] = counter;
	return 0;
}

static void drop_event(struct sockets *sockets, enum socket_event event)
{
	size_t kept = 0;

	for (size_t i = 0; i < sockets->nr_counters; i++) {
		struct counter *counter = &sockets->counters[i];

		counter->events &= ~SOCKET_BIT(event);
		if (counter->events)
			sockets->counters[kept++] = *counter;
		else
			close(counter->fd);
	}
	sockets->nr_counters = kept;
}

/* If perf_event_paranoid is above 2, as Debian has it, perf needs CAP_SYS_ADMIN. */
static bool perf_is_shut(void)
{
	char text[16];

	pmcs_read_line("/proc/sys/kernel/perf_event_paranoid", text,
		       sizeof(text));
	return strtol(text, NULL, 10) > 2;
}

static void explain(char why[SOCKET_WHY_SIZE], int error)
{
	bool denied = error == EACCES || error == EPERM;
	const char *known = NULL;

	if (denied && perf_is_shut())
		known = "a socket's counters need CAP_PERFMON, and kernel.perf_event_paranoid below 3; run as root, or grant that and run 'sysctl kernel.perf_event_paranoid=2'";
	else if (denied)
		known = "a socket's counters need CAP_PERFMON; run as root, or grant that";
	else if (error == EMFILE)
		known = "each channel and core takes a file descriptor, and there are too few; raise 'ulimit -n'";
	if (known)
		snprintf(why, SOCKET_WHY_SIZE, "%s", known);
	else
		snprintf(
			why, SOCKET_WHY_SIZE,
			"the kernel's driver refuses it (%s); see dmesg, or try a newer kernel",
			strerror(error));
}

/* Opens the counters that were @found for @event, and frees that list. */
static void open_event(struct sockets *sockets, enum socket_event event,
		       struct socket_sources *found)
{
	size_t missing = 0;
	int ret = 0;

	memcpy(sockets->events[event].why, found->why, SOCKET_WHY_SIZE);
	sockets->events[event].caveat = found->caveat;
	for (size_t i = 0; i < found->count && !ret; i++) {
		ret = add_source(sockets, event, &found->at[i]);
		if (found->sparse && ret == -EINVAL && ++missing < found->count)
			ret = 0;
	}
	if (ret) {
		drop_event(sockets, event);
		explain(sockets->events[event].why, -ret);
	}
	free(found->at);
}

/* Numbers the next event, whose values are in @unit. Counts of energy are whole uJ. */
static enum socket_event new_event(struct sockets *sockets, const char *unit)
{
	int event = sockets->nr_events++;
	bool is_energy = pmcs_same_name(unit, "joules");

	if (event > LAST_SOCKET_EVENT)
		die("more than %d events of uncore PMUs; count fewer at a time",
		    LAST_SOCKET_EVENT + 1 - SOCKET_SPELT);
	sockets->events[event].counts_per_unit = is_energy ? UJ_PER_JOULE : 1;
	pmcs_append(sockets->events[event].count_unit,
		    sizeof(sockets->events[event].count_unit), "%s",
		    is_energy ? "uJ" : unit);
	return event;
}

struct sockets *sockets_open(const char *sysfs, unsigned int events)
{
	struct sockets *sockets = must_calloc(1, sizeof(*sockets));

	sockets->ids = socket_list(sysfs, &sockets->nr_ids);
	for (int event = 0; event < NR_SOCKET_EVENTS; event++) {
		struct socket_sources found = { 0 };

		if (events & SOCKET_BIT(event))
			socket_find_sources(sysfs, event, &found);
		else
			strcpy(found.why, "it was not asked for");
		open_event(sockets,
			   new_event(sockets, socket_events[event].unit),
			   &found);
	}
	return sockets;
}

enum socket_event sockets_add(struct sockets *sockets, const char *sysfs,
			      const char *name)
{
	struct socket_sources found = { 0 };
	enum socket_event event;

	socket_find_spelt(sysfs, name, &found);
	event = new_event(sockets, found.unit);
	open_event(sockets, event, &found);
	return event;
}

const char *sockets_unit(const struct sockets *sockets, enum socket_event event)
{
	const char *unit = sockets->events[event].count_unit;

	return *unit ? unit : NULL;
}

void sockets_close(struct sockets *sockets)
{
	if (!sockets)
		return;
	for (size_t i = 0; i < sockets->nr_counters; i++)
		if (sockets->counters[i].fd >= 0)
			close(sockets->counters[i].fd);
	free(sockets->counters);
	free(sockets->ids);
	free(sockets);
}

const char *sockets_why(const struct sockets *sockets, enum socket_event event)
{
	return *sockets->events[event].why ? sockets->events[event].why : NULL;
}

const char *sockets_caveat(const struct sockets *sockets,
			   enum socket_event event)
{
	return sockets_why(sockets, event) ? NULL :
					     sockets->events[event].caveat;
}

int sockets_count(const struct sockets *sockets)
{
	return sockets->nr_ids;
}

int sockets_id(const struct sockets *sockets, int index)
{
	return sockets->ids[index];
}

void sockets_read(struct sockets *sockets)
{
	for (size_t i = 0; i < sockets->nr_counters; i++) {
		struct counter *counter = &sockets->counters[i];

		if (!sockets->is_paused)
			counter_read(counter);
		counter->before = counter->at_read;
		counter->at_read = counter->total;
	}
	sockets->nr_reads++;
}

/* The counters run on, so a pause is a stretch between two reads that is thrown away. */
void sockets_pause(struct sockets *sockets, bool is_paused)
{
	for (size_t i = 0; i < sockets->nr_counters; i++) {
		struct counter *counter = &sockets->counters[i];
		struct counter kept = *counter;

		counter_read(counter);
		if (sockets->is_paused) {
			counter->total = kept.total;
			counter->unscaled = kept.unscaled;
		}
	}
	sockets->is_paused = is_paused;
}

/* Adds the counters of socket @id to @sum. Returns false if it has none. */
static bool add_socket(const struct sockets *sockets, enum socket_event event,
		       int id, bool before, struct sums *sum)
{
	bool any = false;

	for (size_t i = 0; i < sockets->nr_counters; i++) {
		const struct counter *counter = &sockets->counters[i];
		const struct sums *part = before ? &counter->before :
						   &counter->at_read;

		if (!(counter->events & SOCKET_BIT(event)) ||
		    counter->source.socket != id)
			continue;
		sum->value += part->value;
		sum->raw += part->raw;
		sum->time_enabled += part->time_enabled;
		sum->time_running += part->time_running;
		sum->gaps += part->gaps;
		any = true;
	}
	return any;
}

/*
 * Returns the sums at the last read, or at the one @before it. Hardware that has no
 * counter is a gap in every read.
 */
static struct sums add_up(const struct sockets *sockets,
			  enum socket_event event, int index, bool before)
{
	struct sums sum = { 0 };

	for (int i = 0; i < sockets->nr_ids; i++)
		if ((index == ALL_SOCKETS || index == i) &&
		    (!add_socket(sockets, event, sockets->ids[i], before,
				 &sum) ||
		     sockets_caveat(sockets, event)))
			sum.gaps += sockets->nr_reads -
				    (before && sockets->nr_reads);
	return sum;
}

/* It rounds both ends and not their difference, so that intervals add up exactly. */
static uint64_t counts_between(double per_unit, double before, double now)
{
	return (uint64_t)(round(now * per_unit) - round(before * per_unit));
}

static struct pmc_result result_since(const struct sockets *sockets,
				      enum socket_event event, int index,
				      struct sums before)
{
	struct sums now = add_up(sockets, event, index, false);
	uint64_t enabled = now.time_enabled - before.time_enabled;
	uint64_t running = now.time_running - before.time_running;
	double per_unit = (double)sockets->events[event].counts_per_unit;
	uint32_t status = running < enabled ? PMC_RESULT_ESTIMATED : 0;

	if (!running)
		return result_not_counted(
			sockets_why(sockets, event) ?:
				"the socket's counters did not run");
	return (struct pmc_result){
		.status = now.gaps > before.gaps ? PMC_STATUS_PARTIAL : status,
		.flags = PMC_RESULT_VALUE,
		.raw = counts_between(per_unit, before.raw, now.raw),
		.estimate = counts_between(per_unit, before.value, now.value),
		.value = now.value - before.value,
		.coverage = enabled ? (double)running / (double)enabled : 0,
	};
}

struct pmc_result sockets_total(const struct sockets *sockets,
				enum socket_event event, int index)
{
	return result_since(sockets, event, index, (struct sums){ 0 });
}

struct pmc_result sockets_latest(const struct sockets *sockets,
				 enum socket_event event, int index)
{
	return result_since(sockets, event, index,
			    add_up(sockets, event, index, true));
}

uint64_t sockets_gaps(const struct sockets *sockets, enum socket_event event,
		      int index)
{
	return add_up(sockets, event, index, false).gaps;
}
