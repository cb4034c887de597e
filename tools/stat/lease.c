// SPDX-License-Identifier: GPL-2.0
/* From the options of pmcdev stat to leases. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stat.h"

/* A refusal on account of perf costs a search of /proc, so ask less often. */
#define RETRY_MS 50
#define RETRY_PERF_MS 500

void session_add_note(struct session *session, char *note)
{
	for (size_t i = 0; i < session->nr_notes; i++)
		if (!strcmp(session->notes[i], note)) {
			free(note);
			return;
		}
	session->notes = (char **)must_realloc(
		(void *)session->notes, session->nr_notes + 1, sizeof(note));
	session->notes[session->nr_notes++] = note;
}

static struct pmc_lease_request request_for(const struct stat_options *options,
					    size_t index, pid_t child)
{
	struct pmc_lease_request request = target_request(&options->target,
							  index, child);

	request.slice_us = options->slice_us;
	if (options->whole_pmu)
		request.flags |= PMC_LEASE_WHOLE_PMU;
	if (options->split == SPLIT_THREAD || options->split == SPLIT_PROCESS)
		request.max_exited = options->exited_rows;
	return request;
}

static uint32_t plan_flags(const struct session *session)
{
	const struct stat_options *options = &session->options;
	bool by_default = !options->events.count && !options->metrics.count;
	uint32_t flags = session->is_settled ? PMC_PLAN_AGAIN : 0;

	if (by_default)
		flags |= PMC_PLAN_SHRINK;
	if (options->rerun)
		flags |= PMC_PLAN_SELECT;
	else if (!by_default && !options->no_multiplex)
		flags |= PMC_PLAN_ROTATE;
	return flags;
}

/* All or none, so that two waiters cannot hold each other up for ever. */
static int take_all(struct leases *leases, struct session *session, pid_t child,
		    bool *perf_has_it)
{
	const struct stat_options *options = &session->options;
	size_t count = target_leases(&options->target);
	struct pmc_lease_request *requests = must_calloc(count,
							 sizeof(*requests));
	struct pmc_lease_request **each =
		(struct pmc_lease_request **)must_calloc(count, sizeof(*each));
	int ret;

	leases->fds = must_calloc(count, sizeof(*leases->fds));
	leases->count = count;
	for (size_t i = 0; i < count; i++) {
		leases->fds[i] = must_open_device();
		requests[i] = request_for(options, i, child);
		each[i] = &requests[i];
	}
	ret = pmc_plan_take_all(session->plan, leases->fds, each, count,
				plan_flags(session));
	*perf_has_it = requests->out_reason == PMC_REASON_PERF;
	free((void *)each);
	free(requests);
	if (ret)
		leases_release(leases);
	return ret;
}

static void open_software(struct leases *leases, struct session *session)
{
	const struct stat_options *options = &session->options;
	struct records rows = RECORDS(pmc_plan_events(session->plan));
	bool wanted = false;

	for (size_t i = 0; i < session->events.count; i++)
		wanted |= session->events.at[i].source >= SOURCE_SWITCHES;
	if (options->target.kind != PMC_TARGET_CPUS || !wanted)
		return;
	records_read(&rows, leases->fds[0], PMC_READ_ROWS);
	leases->software = software_open(&rows);
	if (!leases->software)
		session_add_note(
			session,
			must_format(
				"switches, migrations and faults of CPUs need perf_event_open, which failed: %s; run as root, or lower kernel.perf_event_paranoid",
				strerror(errno)));
	records_free(&rows);
}

bool leases_take(struct leases *leases, struct session *session,
		 struct child *child, unsigned int pass)
{
	struct pollfd signals = { .fd = session->signal_fd, .events = POLLIN };
	bool quiet = stat_stderr_is_data(&session->options);
	pid_t pid = child->pid;
	bool perf_has_it;
	int ret;

	if (!session->needs_lease)
		return true;
	while ((ret = take_all(leases, session, pid, &perf_has_it))) {
		if (ret != -EBUSY || !session->options.wait) {
			if (!session->is_settled)
				die("%s", pmc_error());
			complain("the runs end early: %s", pmc_error());
			return false;
		}
		if (!quiet)
			complain("waiting: %s", pmc_error());
		quiet = true;
		poll(&signals, 1, perf_has_it ? RETRY_PERF_MS : RETRY_MS);
		session->interrupted = signals_handle(signals.fd, child);
		if (session->interrupted)
			return false;
	}
	if (!session->is_settled)
		session_settle(session);
	for (size_t i = 0; pass && i < leases->count; i++)
		must(pmc_lease_select(leases->fds[i], pass, 0));
	open_software(leases, session);
	return true;
}

void leases_enable(const struct leases *leases, bool on)
{
	if (on)
		software_enable(leases->software, true);
	for (size_t i = 0; i < leases->count; i++)
		lease_enable(leases->fds[i], on);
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
