// SPDX-License-Identifier: GPL-2.0
/* Opens and reads the sockets' counters, and adds them up. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "socket_sysfs.h"

/* perf's clock is not quite ours. */
#define CLOCK_SLACK(ns) ((ns) / 100 + 20 * NS_PER_MS)

const struct socket_event_info socket_events[NR_SOCKET_EVENTS] = {
	{ "memory-reads", "bytes", "Bytes that a socket read from its DRAM" },
	{ "memory-writes", "bytes", "Bytes that a socket wrote to its DRAM" },
	{ "memory-traffic", "bytes",
	  "Bytes that a socket read from its DRAM or wrote to it" },
	{ "energy-pkg", "joules", "Energy that a whole socket used" },
	{ "energy-cores", "joules", "Energy that a socket's cores used" },
	{ "energy-ram", "joules", "Energy that a socket's DRAM used" },
};

struct reading {
	uint64_t count, enabled, running;
};

struct counter {
	struct socket_source source;
	unsigned int events; /* those that it is a part of */
	int fd;
	struct reading last;
	uint64_t read_at; /* when its clock was last seen to move */
	uint64_t unscaled; /* time enabled that no count stands for yet */
	struct socket_count total;
};

struct sockets {
	int *ids, nr_ids;
	struct counter *counters;
	size_t nr_counters;
	uint64_t nr_reads;
	const char *caveats[NR_SOCKET_EVENTS];
	char why[NR_SOCKET_EVENTS][SOCKET_WHY_SIZE];
};

int socket_event_find(const char *name)
{
	for (int event = 0; event < NR_SOCKET_EVENTS; event++)
		if (!strcasecmp(name, socket_events[event].name))
			return event;
	return -1;
}

struct socket_count socket_since(struct socket_count now,
				 struct socket_count before)
{
	now.value -= before.value;
	now.raw -= before.raw;
	now.time_enabled -= before.time_enabled;
	now.time_running -= before.time_running;
	now.gaps -= before.gaps;
	return now;
}

enum socket_status socket_status(struct socket_count count)
{
	if (!count.time_running)
		return SOCKET_NOT_COUNTED;
	if (count.gaps)
		return SOCKET_PARTIAL;
	return count.time_running < count.time_enabled ? SOCKET_ESTIMATED :
							 SOCKET_EXACT;
}

double socket_coverage(struct socket_count count)
{
	if (!count.time_enabled)
		return 0;
	return (double)count.time_running / (double)count.time_enabled;
}

static int counter_open(struct counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->source.type,
		.config = counter->source.config[0],
		.config1 = counter->source.config[1],
		.config2 = counter->source.config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	counter->fd = (int)syscall(SYS_perf_event_open, &attr, -1,
				   counter->source.cpu, -1,
				   PERF_FLAG_FD_CLOEXEC);
	if (counter->fd < 0)
		return -errno;
	counter->last = (struct reading){ 0 };
	counter->read_at = now_ns();
	return 0;
}

static void counter_add(struct counter *counter, const struct reading *now)
{
	uint64_t enabled = now->enabled - counter->last.enabled;
	uint64_t running = now->running - counter->last.running;
	double raw = (double)(now->count - counter->last.count) *
		     counter->source.scale;

	counter->last = *now;
	counter->total.raw += raw;
	counter->total.time_enabled += enabled;
	counter->total.time_running += running;
	counter->unscaled += enabled;
	if (running) {
		counter->total.value +=
			raw * ((double)counter->unscaled / (double)running);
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
		if (now.enabled - before + CLOCK_SLACK(passed) >= passed)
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
	return a->type == b->type && a->cpu == b->cpu &&
	       !memcmp(a->config, b->config, sizeof(a->config));
}

/* Traffic shares the counters of reads and writes, which are few. */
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

/* Above 2, which is Debian's default, perf takes CAP_SYS_ADMIN. */
static bool perf_is_shut(void)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
	char text[16];
	bool shut;

	if (!file)
		return false;
	shut = fgets(text, sizeof(text), file) && strtol(text, NULL, 10) > 2;
	fclose(file);
	return shut;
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

static void open_event(struct sockets *sockets, const char *sysfs,
		       enum socket_event event)
{
	struct socket_sources found = { 0 };
	size_t missing = 0;
	int ret = 0;

	socket_find_sources(sysfs, event, &found);
	memcpy(sockets->why[event], found.why, SOCKET_WHY_SIZE);
	sockets->caveats[event] = found.caveat;
	for (size_t i = 0; i < found.count && !ret; i++) {
		ret = add_source(sockets, event, &found.at[i]);
		if (found.sparse && ret == -EINVAL && ++missing < found.count)
			ret = 0;
	}
	if (ret) {
		drop_event(sockets, event);
		explain(sockets->why[event], -ret);
	}
	free(found.at);
}

struct sockets *sockets_open(const char *sysfs, unsigned int events)
{
	struct sockets *sockets = must_calloc(1, sizeof(*sockets));

	sockets->ids = socket_list(sysfs, &sockets->nr_ids);
	for (int event = 0; event < NR_SOCKET_EVENTS; event++)
		if (events & SOCKET_BIT(event))
			open_event(sockets, sysfs, event);
		else
			strcpy(sockets->why[event], "it was not asked for");
	return sockets;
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
	return *sockets->why[event] ? sockets->why[event] : NULL;
}

const char *sockets_caveat(const struct sockets *sockets,
			   enum socket_event event)
{
	return sockets_why(sockets, event) ? NULL : sockets->caveats[event];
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
	for (size_t i = 0; i < sockets->nr_counters; i++)
		counter_read(&sockets->counters[i]);
	sockets->nr_reads++;
}

/* Adds one socket's counters to @sum; false if it has none. */
static bool add_socket(const struct sockets *sockets, enum socket_event event,
		       int id, struct socket_count *sum)
{
	bool any = false;

	for (size_t i = 0; i < sockets->nr_counters; i++) {
		const struct counter *counter = &sockets->counters[i];

		if (!(counter->events & SOCKET_BIT(event)) ||
		    counter->source.socket != id)
			continue;
		sum->value += counter->total.value;
		sum->raw += counter->total.raw;
		sum->time_enabled += counter->total.time_enabled;
		sum->time_running += counter->total.time_running;
		sum->gaps += counter->total.gaps;
		any = true;
	}
	return any;
}

struct socket_count sockets_get(const struct sockets *sockets,
				enum socket_event event, int index)
{
	struct socket_count sum = { 0 };

	for (int i = 0; i < sockets->nr_ids; i++)
		if ((index == ALL_SOCKETS || index == i) &&
		    (!add_socket(sockets, event, sockets->ids[i], &sum) ||
		     sockets_caveat(sockets, event)))
			sum.gaps += sockets->nr_reads;
	return sum;
}
