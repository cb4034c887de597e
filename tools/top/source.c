// SPDX-License-Identifier: GPL-2.0
/*
 * Gets the counts for pmcdev top, from a running watch or from a lease of its own,
 * one interval at a time.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "top.h"

/* The module's queue of exited and moved tasks. We empty it when it is half full. */
#define QUEUED_ROWS 8192

/* If the lease has one of these bits, any process under it may be affected. */
#define SHARED_STATUS (PMC_STATUS_INEXACT & ~PMC_STATUS_PARTIAL)

static bool is_privileged(const struct source *source)
{
	return source->selection.info.out_state & PMC_INFO_PRIVILEGED;
}

/* Sets the notes, and the status bits that every row of the interval shares. */
static void judge(struct source *source, const struct interval *interval)
{
	uint32_t status = interval->total->row.status & SHARED_STATUS;

	pmcs_notes_free(&source->notes);
	selection_note_all(&source->selection, &source->notes);
	if (interval->lost) {
		status |= PMC_STATUS_INCOMPLETE;
		must_add_note(
			&source->notes,
			"tasks exited or changed cgroup faster than top could read their rows");
	}
	source->process_status = source->group_status = status;
	target_note_gone(&source->only, &source->notes);
	if (!is_privileged(source) && !source->only.nr_pids) {
		source->group_status |= PMC_STATUS_INCOMPLETE;
		must_add_note(
			&source->notes,
			"only the processes that you may inspect are shown");
	}
}

/* A watch has the rows of other processes too. */
static void keep_chosen(const struct target *only, struct records *rows)
{
	struct records kept = records_like(rows);

	for (size_t i = 0; i < rows->count; i++)
		for (size_t p = 0; p < only->nr_pids; p++)
			if (records_at(rows, i)->row.pid == only->pids[p])
				records_add(&kept, records_at(rows, i));
	records_free(rows);
	*rows = kept;
}

/* Ends an interval. Returns false if it has nothing to show. */
static bool sample(struct source *source)
{
	struct interval *interval = collector_sample(&source->collector);
	uint32_t status = interval->total->row.status;

	if (source->only.nr_pids)
		keep_chosen(&source->only, &interval->rows);
	judge(source, interval);
	if (source->is_watch && (status & PMC_STATUS_ENDED)) {
		source->ended =
			"the watch that top was reading has ended; start 'pmcdev watch' again, or run top as root";
		return false;
	}
	if (status & PMC_STATUS_REVOKED)
		source->ended =
			"an administrator revoked top's lease; start it again when the counters can be spared";
	return true;
}

/*
 * Makes the selection those events of @watch that we may see. Returns false if
 * there are none.
 */
static bool select_watched(struct source *source, int fd,
			   const struct pmc_lease_info *watch)
{
	struct selection *selection = &source->selection;
	bool sees_kernel = is_privileged(source) ||
			   (watch->flags & PMC_LEASE_PUBLISH);
	struct pmc_event events[PMC_SET_EVENTS];
	struct pmc_events_request request = {
		.size = sizeof(request),
		.id = watch->id,
		.events = (uintptr_t)events,
		.capacity = ARRAY_SIZE(events),
		.event_size = sizeof(events[0]),
	};

	if (pmc_device_events(fd, &request))
		return false;
	for (uint32_t i = 0; i < watch->nr_events; i++) {
		struct event_spec event = { .mode = events[i].flags };

		if (!sees_kernel && (event.mode & PMC_EVENT_KERNEL))
			continue;
		memcpy(event.name, events[i].name, sizeof(event.name));
		event_list_add(&selection->events, &event);
		/* Only for its caveats. This fails for a label, which has none. */
		pmc_plan_add_events(selection->plan, event.name, 0);
	}
	if (selection->events.count < watch->nr_events)
		selection->notice = must_format(
			"the watch does not publish its kernel-mode events");
	return selection->events.count;
}

/*
 * Makes @fd a view of the watch with this @id. Returns false if that has just
 * ended.
 */
static bool view_watch(struct source *source, int fd, uint64_t id)
{
	struct leases *leases = &source->leases;
	int ret;

	leases->request = (struct pmc_lease_request){
		.size = sizeof(leases->request),
		.flags = source->lease_flags,
		.target = PMC_TARGET_VIEW,
		.viewed = id,
		.max_exited = QUEUED_ROWS,
	};
	ret = pmc_lease_take(fd, &leases->request);
	if (ret == -ENOENT)
		return false;
	must(ret);
	leases->fds = must_calloc(1, sizeof(fd));
	leases->fds[leases->count++] = fd;
	leases->nr_events = source->selection.events.count;
	return true;
}

static bool try_watch(struct source *source, int fd,
		      const struct pmc_lease_info *watch, const char *sort)
{
	if (select_watched(source, fd, watch)) {
		columns_find(source);
		if (column_named(source, sort) != NO_COLUMN &&
		    view_watch(source, fd, watch->id))
			return true;
	}
	selection_close(&source->selection);
	selection_open(&source->selection);
	return false;
}

/*
 * Reads the first watch that will do, if any. Returns whether any watch is running.
 */
static bool find_watch(struct source *source, const char *sort)
{
	int fd = must_open_device();
	size_t count;
	struct pmc_lease_info *list = list_leases(fd, &count);
	bool has_watch = false;

	for (size_t i = 0; i < count && !source->is_watch; i++) {
		if (!lease_is_watch(&list[i]))
			continue;
		has_watch = true;
		source->is_watch = try_watch(source, fd, &list[i], sort);
	}
	free(list);
	if (!source->is_watch)
		close(fd);
	return has_watch;
}

static int default_share(int fd)
{
	int half = general_counters(fd) / 2;

	return MAX(half, 1);
}

static void take_own_lease(struct source *source)
{
	struct target every_task = { .kind = PMC_TARGET_ALL_TASKS };
	bool has_few = source->only.nr_pids;
	const struct lease_options how = {
		.target = has_few ? &source->only : &every_task,
		.flags = has_few ? 0 : source->lease_flags,
		.max_exited = QUEUED_ROWS,
		.max_general = default_share,
	};

	must(task_lease_take(&source->leases, &source->selection,
			     &source->asked, how));
	columns_find(source);
}

static bool is_running(uint32_t pid)
{
	return !kill((pid_t)pid, 0) || errno != ESRCH;
}

static bool have_all_exited(const struct target *only)
{
	for (size_t i = 0; i < only->nr_pids; i++)
		if (is_running(only->pids[i]))
			return false;
	return only->nr_pids;
}

/* A lease would find them out, but a watch would only show nothing for them. */
static void drop_absent(struct target *only)
{
	for (size_t i = only->nr_pids; i--;) {
		if (is_running(only->pids[i]))
			continue;
		if (only->nr_pids == 1)
			die("there is no process %u; see 'ps'", only->pids[i]);
		target_drop(only, i);
	}
}

void source_open(struct source *source, bool own_lease, const char *sort)
{
	struct collector *collector = &source->collector;
	bool has_watch;

	source->only.no_inherit = true;
	drop_absent(&source->only);
	selection_open(&source->selection);
	has_watch = !own_lease && find_watch(source, sort);
	if (!source->is_watch) {
		if (own_lease || is_privileged(source) || source->only.nr_pids)
			take_own_lease(source);
		else if (!has_watch)
			die("no watch is running, and counting every task needs CAP_PERFMON; run top as root, or have root start 'pmcdev watch'");
		else
			die("the running watch has no count that you may see%s%s; run top as root, or have root give the watch other events or --publish",
			    sort ? " for sorting by " : "", sort ? sort : "");
	}
	*collector = (struct collector){ .leases = &source->leases,
					 .by_row = true };
	collector_open(collector, RECORDS(source->leases.nr_events));
	/*
	 * The first interval begins at the first reading, so what came before is
	 * dropped.
	 */
	sample(source);
	collector->interval.rows.count = 0;
	collector->started = collector->sampled;
	source->ticker = ticker_from(collector->started, source->period);
	ticker_advance(&source->ticker);
}

bool source_next(struct source *source, int input)
{
	/* The leases of -p hang up one by one, as their processes exit. */
	bool has_few = source->only.nr_pids && !source->is_watch;
	struct pollfd fds[] = {
		{ .fd = has_few ? -1 : source->leases.fds[0],
		  .events = POLLPRI },
		{ .fd = input, .events = POLLIN },
	};
	bool has_interval;

	poll_until(fds, ARRAY_SIZE(fds), source->ticker.due);
	if (fds[0].revents & POLLPRI)
		collector_fetch(&source->collector);
	source->stopped = stop_signal();
	if (now_ns() < source->ticker.due && !source->stopped &&
	    !(fds[0].revents & POLLHUP))
		return false;
	has_interval = sample(source);
	ticker_advance(&source->ticker);
	source->stopped |= have_all_exited(&source->only);
	return has_interval;
}
