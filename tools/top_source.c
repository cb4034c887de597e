// SPDX-License-Identifier: GPL-2.0
/* Reads running totals, and works out what each task gained in an interval. */
#include <stdlib.h>

#include "top.h"

/* We empty the queue when it is half full. */
#define EXITED_ROWS 8192

/* What is wrong with a lease may be wrong with any process under it. */
#define SHARED_STATUS (PMC_STATUS_INEXACT & ~PMC_STATUS_PARTIAL)

static void add_note(struct source *source, const char *note)
{
	if (*note && source->nr_notes < MAX_TOP_NOTES)
		source->notes[source->nr_notes++] = note;
}

static void keep_as_previous(struct source *source, struct records *current)
{
	records_free(&source->previous);
	source->previous = *current;
	records_sort(&source->previous);
}

/* Only a number that is marked already can fall, but it must not wrap. */
static uint64_t gain(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void add_gain(struct source *source, const struct record *now)
{
	const struct record *before = records_find(&source->previous,
						   now->row.id);
	struct record *record = records_add(&source->gains, now);
	uint64_t any = 0;

	if (!before)
		return;
	for (uint32_t i = 0; i < source->lease.nr_events; i++) {
		struct pmc_value *value = &record->values[i];

		value->count = gain(value->count, before->values[i].count);
		any |= value->count;
		if (!source->is_watch)
			value->time_running =
				gain(value->time_running,
				     before->values[i].time_running);
	}
	/* The times from /proc are only a ratio. */
	if (!source->is_watch)
		record->row.time_enabled = gain(now->row.time_enabled,
						before->row.time_enabled);
	if (!any || now->row.cgroup == before->row.cgroup)
		return;

	/* Nobody knows how much it ran in each, so both are marked. */
	record->row.status |= ROW_MOVED;
	record = records_add(&source->gains, NULL);
	record->row.id = now->row.id;
	record->row.pid = now->row.pid;
	record->row.cgroup = before->row.cgroup;
	record->row.status = ROW_MOVED;
}

/* Sets exited rows aside and appends the others to @live, if that is given. */
static uint32_t read_rows(struct source *source, struct records *live,
			  uint64_t *lost)
{
	struct records rows = RECORDS(source->lease.nr_events);
	uint32_t status;

	*lost = records_read(&rows, source->lease.fd, PMC_READ_ROWS);
	status = records_at(&rows, 0)->row.status;
	for (size_t i = 1; i < rows.count; i++) {
		const struct record *record = records_at(&rows, i);

		if (record->row.status & PMC_STATUS_EXITED)
			records_add(&source->exited, record);
		else if (live)
			records_add(live, record);
	}
	records_free(&rows);
	return status;
}

static void sample_lease(struct source *source)
{
	struct records live = RECORDS(source->lease.nr_events);
	uint64_t lost;
	uint32_t status = read_rows(source, &live, &lost);

	for (size_t i = 0; i < live.count; i++)
		add_gain(source, records_at(&live, i));
	for (size_t i = 0; i < source->exited.count; i++)
		add_gain(source, records_at(&source->exited, i));
	source->exited.count = 0;
	keep_as_previous(source, &live);

	source->lost_rows = lost - source->lost;
	source->lost = lost;
	add_note(source, source->lease.note);
	if (source->lost_rows) {
		status |= PMC_STATUS_INCOMPLETE;
		add_note(source,
			 "tasks exited faster than top could read their rows");
	}
	source->process_status = source->group_status = status & SHARED_STATUS;
	if (status & PMC_STATUS_REVOKED)
		source->ended =
			"an administrator revoked top's lease; start it again when the counters can be spared";
}

static bool was_read(const struct record *record)
{
	return !(record->row.status & ROW_UNREAD);
}

/*
 * Adds the gains of the processes in @now. True if no other can have run: all
 * that we knew are still there, and we have seen each of @births.
 */
static bool add_process_gains(struct source *source, const struct records *now,
			      uint64_t births)
{
	size_t known = 0, survivors = 0, newcomers = 0;
	bool whole = true;

	for (size_t i = 0; i < source->previous.count; i++)
		known += was_read(records_at(&source->previous, i));
	for (size_t i = 0; i < now->count; i++) {
		const struct record *record = records_at(now, i);
		const struct record *before = records_find(&source->previous,
							   record->row.id);

		if (!was_read(record))
			continue;
		/* Its total is not this interval's. */
		if (before && !was_read(before)) {
			whole = false;
			continue;
		}
		add_gain(source, record);
		if (before)
			survivors++;
		else
			newcomers++;
	}
	return whole && survivors == known && newcomers >= births;
}

static bool sample_watch(struct source *source)
{
	struct records now = RECORDS(source->lease.nr_events);
	uint64_t births = proc_births();
	bool all = proc_read(source, &now), whole;
	struct pmc_lease_info watch;

	whole = add_process_gains(source, &now, proc_births() - source->births);
	source->births = births;
	keep_as_previous(source, &now);
	/* Last, since a name without an id may by now be another lease's. */
	if (!find_lease(source->lease.fd, source->lease.id, &watch)) {
		source->ended =
			"the watch that top was reading has ended; start 'pmcdev watch' again, or run top as root";
		return false;
	}
	source->process_status = watch.status & SHARED_STATUS;
	source->group_status = source->process_status |
			       (all && whole ? 0 : PMC_STATUS_INCOMPLETE);
	add_note(source, source->lease.note);
	add_note(
		source,
		all ? "processes that exit are not seen through a watch; --own-lease counts them" :
		      "only the live processes that you may inspect are shown");
	return true;
}

static bool sample(struct source *source)
{
	uint64_t now = now_ns();

	source->elapsed = now - source->sampled;
	source->sampled = now;
	source->gains.count = 0;
	source->nr_notes = 0;
	if (source->is_watch)
		return sample_watch(source);
	sample_lease(source);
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
		if (!proc_adopt(&source->lease, &leases[i]))
			continue;
		columns_find(source);
		source->is_watch = column_named(source, sort) != NO_COLUMN;
	}
	free(leases);
	return watches;
}

static void use_own_lease(struct source *source)
{
	struct all_tasks *lease = &source->lease;

	lease->max_exited = EXITED_ROWS;
	must(all_tasks_take(lease, general_counters(&lease->info) / 2));
	columns_find(source);
}

void source_open(struct source *source, bool own_lease, const char *sort)
{
	struct all_tasks *lease = &source->lease;
	size_t watches = 0;

	lease->fd = open_device(&lease->info);
	must(pmc_check_pmu(&lease->info));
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
	source->previous = source->exited = source->gains =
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
		{ .fd = source->is_watch ? -1 : source->lease.fd,
		  .events = POLLPRI },
		{ .fd = input, .events = POLLIN },
	};
	uint64_t lost;
	bool sampled;

	poll_until(fds, ARRAY_SIZE(fds), source->due);
	if (fds[0].revents & POLLPRI)
		read_rows(source, NULL, &lost);
	source->stopped = stop_signal();
	if (now_ns() < source->due && !source->stopped &&
	    !(fds[0].revents & POLLHUP))
		return false;
	sampled = sample(source);
	schedule(source);
	return sampled;
}
