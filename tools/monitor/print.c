// SPDX-License-Identifier: GPL-2.0
/*
 * Writes each of the module's announcements as a line of text or of JSON.
 * docs/commands/monitor.md describes the fields.
 */
#include <inttypes.h>
#include <time.h>

#include "monitor.h"
#include "../lib/cells/cells.h"

static const char *type_of(const struct announcement *news)
{
	switch (news->command) {
	case PMC_CMD_GRANTED:
		return "granted";
	case PMC_CMD_RELEASED:
		return news->lease.status & PMC_STATUS_REVOKED ? "revoked" :
								 "released";
	case PMC_CMD_DISTURBED:
		return "disturbed";
	default:
		return "exit";
	}
}

/*
 * Begins a line with its type and the time.  The module's messages have no time
 * in them, so it is the time at which we read the message.
 */
static void begin_line(struct pmcs_writer *writer, const char *type)
{
	struct timespec now;
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	if (writer->format == PMC_FORMAT_JSON) {
		pmcs_begin_object(writer, NULL);
		pmcs_put_text(writer, "type", type);
		pmcs_put_number(writer, "unix_time", true, "%lld.%06ld",
				(long long)now.tv_sec, now.tv_nsec / 1000);
	} else if (localtime_r(&now.tv_sec, &local)) {
		printf("%02d:%02d:%02d.%03ld %-9s ", local.tm_hour,
		       local.tm_min, local.tm_sec, now.tv_nsec / 1000000, type);
	}
}

static void end_line(struct pmcs_writer *writer)
{
	if (writer->format == PMC_FORMAT_JSON) {
		pmcs_end_object(writer);
		pmcs_finish(writer);
	} else {
		putchar('\n');
	}
}

static void print_lease(const struct pmc_lease_info *lease)
{
	uint64_t counters = 0;
	char text[128];

	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
		counters |= lease->counters[type];
	printf("lease %llu of pid %u (", lease->id, lease->pid);
	pmcs_plain_text(stdout, lease->comm);
	printf("), uid %u, on %s", lease->uid, target_name(lease->target));
	if (lease->target == PMC_TARGET_THREAD ||
	    lease->target == PMC_TARGET_PROCESS)
		printf(" %u%s", lease->target_pid,
		       lease->flags & PMC_LEASE_INHERIT ? "+" : "");
	printf(": %s", pmc_format_counters(counters, text, sizeof(text)));
	if (lease->status & PMC_STATUS_INEXACT)
		printf(" (%s)", pmc_status_name(lease->status));
}

static void print_exit(const struct announcement *news)
{
	char text[PMCS_GROUPED_SIZE];

	printf("lease %llu, pid %u, tid %u (", news->lease.id, news->row.pid,
	       news->row.tid);
	pmcs_plain_text(stdout, news->row.comm);
	fputs("):", stdout);
	for (size_t i = 0; i < news->nr_events; i++) {
		struct pmc_result count = unscaled_count(&news->row,
							 &news->values[i]);

		fputs(i ? "; " : " ", stdout);
		pmcs_plain_text(stdout, news->names[i]);
		if (!(count.status & PMC_STATUS_NOT_COUNTED))
			printf(" %s", pmcs_grouped(count.raw, text));
		if (count.status)
			printf(" (%s)", pmc_status_name(count.status));
	}
}

static void put_exit(struct pmcs_writer *writer,
		     const struct announcement *news)
{
	pmcs_put_count(writer, "pid", true, news->row.pid);
	pmcs_put_count(writer, "tid", true, news->row.tid);
	pmcs_put_text(writer, "comm", news->row.comm);
	pmcs_put_count(writer, "cgroup_id", true, news->row.cgroup);
	pmcs_put_count(writer, "run_time_ns", true, news->row.time_enabled);
	pmcs_begin_array(writer, "events");
	for (size_t i = 0; i < news->nr_events; i++) {
		pmcs_begin_row(writer);
		put_unscaled_count(
			writer, news->names[i], news->flags[i],
			unscaled_count(&news->row, &news->values[i]));
		pmcs_end_row(writer);
	}
	pmcs_end_array(writer);
}

void monitor_print(const struct monitor *monitor,
		   const struct announcement *news)
{
	struct pmcs_writer writer = writer_for(stdout, monitor->format);
	bool is_exit = news->command == PMC_CMD_EXIT;

	begin_line(&writer, type_of(news));
	if (writer.format == PMC_FORMAT_JSON) {
		pmcs_begin_object(&writer, "lease");
		put_lease_cells(&writer, &news->lease, false);
		pmcs_end_object(&writer);
		if (is_exit)
			put_exit(&writer, news);
	} else if (is_exit) {
		print_exit(news);
	} else {
		print_lease(&news->lease);
	}
	end_line(&writer);
}

void monitor_print_loss(const struct monitor *monitor, uint64_t count,
			uint64_t total)
{
	struct pmcs_writer writer = writer_for(stdout, monitor->format);

	begin_line(&writer, "lost");
	if (writer.format == PMC_FORMAT_JSON) {
		pmcs_put_count(&writer, "lost", true, count);
		pmcs_put_count(&writer, "total_lost", true, total);
	} else {
		printf("%" PRIu64 " message%s (%" PRIu64
		       " in all); read faster, or raise --buffer-size",
		       count, pmcs_plural(count), total);
	}
	end_line(&writer);
}
