// SPDX-License-Identifier: GPL-2.0
/* From the options of pmcdev stat to leases. */
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stat.h"

/* A refusal on account of perf costs a search of /proc, so ask less often. */
#define RETRY_MS 50
#define RETRY_PERF_MS 500

void session_add_note(struct session *session, const char *format, ...)
{
	char note[PMC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	for (size_t i = 0; i < session->nr_notes; i++)
		if (!strcmp(session->notes[i], note))
			return;
	if (session->nr_notes < MAX_NOTES)
		memcpy(session->notes[session->nr_notes++], note, sizeof(note));
}

static void add_counter(struct session *session, const char *name)
{
	struct pmc_event *event = &session->counters[session->nr_counters++];
	int ret = pmc_event_parse(&session->info, name, event, sizeof(*event));

	/* The library knows nothing of our software events. */
	if (ret == -ENOENT)
		die("%s, or see 'pmcdev stat --help'", pmc_error());
	must(ret);
}

void session_encode_events(struct session *session)
{
	const struct stat_options *options = &session->options;

	close(open_device(&session->info));
	for (size_t i = 0; i < options->nr_events; i++)
		if (options->events[i].source == SOURCE_COUNTER)
			add_counter(session, options->events[i].name);
	/* The module follows tasks only for a lease, which needs an event. */
	if (!session->nr_counters)
		add_counter(session, "instructions:u");
}

/* Brings the events to report into line with those granted, in their order. */
static void keep_granted_events(struct session *session)
{
	struct stat_options *options = &session->options;
	uint32_t next = 0;
	size_t kept = 0;

	for (size_t i = 0; i < options->nr_events; i++) {
		struct stat_event event = options->events[i];

		if (event.source == SOURCE_COUNTER) {
			if (next == session->nr_counters ||
			    strcmp(event.name, session->counters[next].name) !=
				    0)
				continue;
			event.mode = session->counters[next].flags;
			event.index = next++;
		}
		options->events[kept++] = event;
	}
	options->nr_events = kept;
	options->default_events = false;
}

static struct pmc_lease_request request_for(const struct stat_options *options,
					    size_t index, pid_t child)
{
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = options->whole_pmu ? PMC_LEASE_WHOLE_PMU : 0,
		.target = options->target,
		.event_size = sizeof(struct pmc_event),
		.cpus = (uintptr_t)options->cpus,
		.cpus_size = options->cpus ? sizeof(*options->cpus) : 0,
	};

	if (options->split == SPLIT_THREAD || options->split == SPLIT_PROCESS)
		request.max_exited = options->exited_rows;
	if (stat_is_machine_wide(options))
		return request;
	if (!options->no_inherit)
		request.flags |= PMC_LEASE_INHERIT;
	request.pid = options->nr_pids ? options->pids[index] : (uint32_t)child;
	if (!options->nr_pids)
		request.flags |= PMC_LEASE_ON_EXEC;
	return request;
}

/*
 * Every lease counts the same events. So if one had to give up an event or a
 * mode, those before it are taken again, for which this returns -EAGAIN.
 */
static int take_one(struct leases *leases, struct session *session,
		    struct pmc_lease_request *request)
{
	struct pmc_event events[MAX_STAT_EVENTS];
	char notice[PMC_MESSAGE_SIZE];
	int fd = must(pmc_device_open()), ret;
	bool changed;

	leases->fds[leases->count++] = fd;
	memcpy(events, session->counters, sizeof(events));
	request->events = (uintptr_t)events;
	request->nr_events = session->nr_counters;
	ret = pmc_lease_fit(fd, request,
			    session->options.default_events ? PMC_FIT_SHRINK :
							      0,
			    notice, sizeof(notice));
	if (ret)
		return ret;

	changed = *notice;
	for (uint32_t i = 0; i < request->nr_events; i++)
		changed |= events[i].flags != session->counters[i].flags;
	memcpy(session->counters, events, sizeof(events));
	session->nr_counters = request->nr_events;
	if (*notice)
		session_add_note(session, "%s", notice);
	return changed && leases->count > 1 ? -EAGAIN : 0;
}

/* All or none, so that two waiters cannot hold each other up for ever. */
static int take_all(struct leases *leases, struct session *session, pid_t child,
		    uint32_t *reason)
{
	const struct stat_options *options = &session->options;
	size_t wanted = options->nr_pids ? options->nr_pids : 1;
	int ret = 0;

	leases->fds = must_calloc(wanted, sizeof(*leases->fds));
	while (!ret && leases->count < wanted) {
		struct pmc_lease_request request =
			request_for(options, leases->count, child);

		ret = take_one(leases, session, &request);
		*reason = request.out_reason;
	}
	if (ret)
		leases_release(leases);
	return ret;
}

static void open_software(struct leases *leases, struct session *session)
{
	const struct stat_options *options = &session->options;
	struct records rows = RECORDS(session->nr_counters);
	bool wanted = false;

	for (size_t i = 0; i < options->nr_events; i++)
		wanted |= options->events[i].source >= SOURCE_SWITCHES;
	if (options->target != PMC_TARGET_CPUS || !wanted)
		return;
	records_read(&rows, leases->fds[0], PMC_READ_ROWS);
	leases->software = software_open(&rows);
	if (!leases->software)
		session_add_note(
			session,
			"switches, migrations and faults of CPUs need perf_event_open, which failed: %s; run as root, or lower kernel.perf_event_paranoid",
			strerror(errno));
	records_free(&rows);
}

bool leases_take(struct leases *leases, struct session *session,
		 struct child *child)
{
	struct pollfd signals = { .fd = session->signal_fd, .events = POLLIN };
	bool quiet = stat_stderr_is_data(&session->options);
	pid_t pid = child->pid;
	uint32_t reason = 0;
	int ret;

	while ((ret = take_all(leases, session, pid, &reason))) {
		if (ret == -EAGAIN && reason == PMC_REASON_NONE)
			continue;
		if (ret != -EBUSY || !session->options.wait)
			die("%s", pmc_error());
		if (!quiet)
			complain("waiting: %s", pmc_error());
		quiet = true;
		poll(&signals, 1,
		     reason == PMC_REASON_PERF ? RETRY_PERF_MS : RETRY_MS);
		session->interrupted = signals_handle(signals.fd, child);
		if (session->interrupted)
			return false;
	}
	keep_granted_events(session);
	open_software(leases, session);
	return true;
}

void leases_enable(const struct leases *leases, bool on)
{
	if (on)
		software_enable(leases->software, true);
	for (size_t i = 0; i < leases->count; i++) {
		int fd = leases->fds[i];
		int ret = on ? pmc_lease_start(fd) : pmc_lease_stop(fd);

		/* A revoked lease says so when it is read. */
		if (ret != -ESHUTDOWN)
			must(ret);
	}
	if (!on)
		software_enable(leases->software, false);
}

void leases_release(struct leases *leases)
{
	for (size_t i = 0; i < leases->count; i++)
		close(leases->fds[i]);
	free(leases->fds);
	software_close(leases->software);
	*leases = (struct leases){ 0 };
}
