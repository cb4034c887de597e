// SPDX-License-Identifier: GPL-2.0
/* Reads running totals, and works out what each task gained in an interval. */
#include <stdlib.h>

#include "top.h"

/* We empty the queue when it is half full. */
#define QUEUED_ROWS 8192

/* What is wrong with a lease may be wrong with any process under it. */
#define SHARED_STATUS (PMC_STATUS_INEXACT & ~PMC_STATUS_PARTIAL)

static void add_note(struct source *source, const char *note)
{
	if (*note && source->nr_notes < MAX_TOP_NOTES)
		source->notes[source->nr_notes++] = note;
}

/*
 * Adds a reading to the rows, and returns its total. Unless it is the interval's
 * @last, it is only to empty the queue, and the live tasks are left out.
 */
static struct pmc_row read_rows(struct source *source, bool last,
				uint64_t *lost)
{
	struct records rows = records_like(&source->rows);
	struct pmc_row total;

	*lost = records_read(&rows, source->lease.fd, PMC_READ_ROWS);
	total = records_at(&rows, 0)->row;
	for (size_t i = 1; i < rows.count; i++) {
		const struct record *record = records_at(&rows, i);

		if (last || (record->row.status &
			     (PMC_STATUS_EXITED | PMC_STATUS_MOVED)))
			records_add(&source->rows, record);
	}
	records_free(&rows);
	return total;
}

static void judge(struct source *source, uint32_t status)
{
	add_note(source, source->lease.note);
	if (source->lost_rows) {
		status |= PMC_STATUS_INCOMPLETE;
		add_note(
			source,
			"tasks exited or changed cgroup faster than top could read their rows");
	}
	source->process_status = source->group_status = status & SHARED_STATUS;
	if (!(source->lease.info.out_state & PMC_INFO_PRIVILEGED)) {
		source->group_status |= PMC_STATUS_INCOMPLETE;
		add_note(source,
			 "only the processes that you may inspect are shown");
	}
}

/* False if there is nothing to show. */
static bool sample(struct source *source)
{
	uint64_t now = now_ns(), lost;
	struct pmc_row total = read_rows(source, true, &lost);

	source->elapsed = now - source->sampled;
	source->sampled = now;
	records_free(&source->gains);
	source->gains = records_gains(&source->previous, &source->rows,
				      source->last_old_id);
	source->rows.count = 0;
	source->last_old_id = total.id;
	source->lost_rows = lost - source->lost;
	source->lost = lost;
	source->nr_notes = 0;
	judge(source, total.status);

	if (source->is_watch && (total.status & PMC_STATUS_ENDED)) {
		source->ended =
			"the watch that top was reading has ended; start 'pmcdev watch' again, or run top as root";
		return false;
	}
	if (total.status & PMC_STATUS_REVOKED)
		source->ended =
			"an administrator revoked top's lease; start it again when the counters can be spared";
	return true;
}

/* Keeps to the beat, and skips those that passed while we were reading. */
static void schedule(struct source *source)
{
	uint64_t beats = (now_ns() - source->started) / source->interval;

	source->due = source->started + (beats + 1) * source->interval;
}

/* Returns the number of watches that there are. */
static size_t use_watch(struct source *source, const char *sort)
{
	size_t count, watches = 0;
	struct pmc_lease_info *leases = list_leases(source->lease.fd, &count);

	for (size_t i = 0; i < count && !source->is_watch; i++) {
		if (!lease_is_watch(&leases[i]))
			continue;
		watches++;
		if (!all_tasks_adopt(&source->lease, &leases[i]))
			continue;
		columns_find(source);
		source->is_watch = column_named(source, sort) != NO_COLUMN &&
				   all_tasks_view(&source->lease);
	}
	free(leases);
	return watches;
}

static void use_own_lease(struct source *source)
{
	struct all_tasks *lease = &source->lease;

	must(all_tasks_take(lease, general_counters(&lease->info) / 2));
	columns_find(source);
}

void source_open(struct source *source, bool own_lease, const char *sort)
{
	struct all_tasks *lease = &source->lease;
	size_t watches = 0;

	lease->fd = open_device(&lease->info);
	must(pmc_check_pmu(&lease->info));
	lease->max_exited = QUEUED_ROWS;
	if (!own_lease)
		watches = use_watch(source, sort);

	if (!source->is_watch) {
		if (own_lease || (lease->info.out_state & PMC_INFO_PRIVILEGED))
			use_own_lease(source);
		else if (!watches)
			die("no watch is running, and counting every task needs CAP_PERFMON; run top as root, or have root start 'pmcdev watch'");
		else
			die("the running watch has no count that you may see%s%s; run top as root, or have root give the watch other events or --publish",
			    sort ? " for sorting by " : "", sort ? sort : "");
	}
	source->previous = source->rows = source->gains =
		RECORDS(lease->nr_events);
	/* The first reading is only something to subtract. */
	sample(source);
	source->gains.count = 0;
	source->started = source->sampled;
	schedule(source);
}

bool source_next(struct source *source, int input)
{
	struct pollfd fds[] = {
		{ .fd = source->lease.fd, .events = POLLPRI },
		{ .fd = input, .events = POLLIN },
	};
	uint64_t lost;
	bool sampled;

	poll_until(fds, ARRAY_SIZE(fds), source->due);
	if (fds[0].revents & POLLPRI)
		read_rows(source, false, &lost);
	source->stopped = stop_signal();
	if (now_ns() < source->due && !source->stopped &&
	    !(fds[0].revents & POLLHUP))
		return false;
	sampled = sample(source);
	schedule(source);
	return sampled;
}
