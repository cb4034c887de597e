// SPDX-License-Identifier: GPL-2.0
/* Announcements as lines of text or JSON. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "monitor.h"
#include "../lib/print.h"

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

static bool is_counted(const struct announcement *news, size_t event)
{
	return news->values[event].time_running || !news->row.time_enabled;
}

static const char *count_status(const struct announcement *news, size_t event)
{
	uint32_t status = news->row.status;

	if (!is_counted(news, event))
		return "not counted";
	if (news->values[event].time_running < news->row.time_enabled)
		status |= PMC_STATUS_PARTIAL;
	return pmc_status_name(status);
}

/* The module does not stamp its messages, so this is when we read them. */
static void begin_line(const struct monitor *monitor, const char *type)
{
	struct timespec now;
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	if (monitor->format.kind == PMC_FORMAT_JSON)
		printf("{\"type\":\"%s\",\"unix_time\":%lld.%06ld", type,
		       (long long)now.tv_sec, now.tv_nsec / 1000);
	else if (localtime_r(&now.tv_sec, &local))
		printf("%02d:%02d:%02d.%03ld %-9s ", local.tm_hour,
		       local.tm_min, local.tm_sec, now.tv_nsec / 1000000, type);
}

static void text_lease(const struct pmc_lease_info *lease)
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

static void text_exit(const struct announcement *news)
{
	char text[PMCS_GROUPED_SIZE];

	printf("lease %llu, pid %u, tid %u (", news->lease.id, news->row.pid,
	       news->row.tid);
	pmcs_plain_text(stdout, news->row.comm);
	fputs("):", stdout);
	for (size_t i = 0; i < news->nr_events; i++) {
		const char *status = count_status(news, i);

		fputs(i ? "; " : " ", stdout);
		pmcs_plain_text(stdout, news->names[i]);
		if (is_counted(news, i))
			printf(" %s",
			       pmcs_grouped(news->values[i].count, text));
		if (strcmp(status, "exact") != 0)
			printf(" (%s)", status);
	}
}

static void json_lease(const struct pmc_lease_info *lease)
{
	printf(",\"lease\":{\"id\":%llu,\"pid\":%u,\"uid\":%u,\"comm\":",
	       lease->id, lease->pid, lease->uid);
	pmcs_json_string(stdout, lease->comm);
	printf(",\"target\":\"%s\",\"target_pid\":%u,\"nr_events\":%u,\"status\":\"%s\",\"inherit\":%s,\"whole_pmu\":%s}",
	       target_name(lease->target), lease->target_pid, lease->nr_events,
	       pmc_status_name(lease->status),
	       lease->flags & PMC_LEASE_INHERIT ? "true" : "false",
	       lease->flags & PMC_LEASE_WHOLE_PMU ? "true" : "false");
}

static void json_event(const struct announcement *news, size_t event)
{
	fputs("{\"event\":", stdout);
	pmcs_json_string(stdout, news->names[event]);
	if (is_counted(news, event))
		printf(",\"count\":%llu", news->values[event].count);
	else
		fputs(",\"count\":null", stdout);
	printf(",\"coverage\":%g,\"mode\":",
	       coverage_of(&news->row, &news->values[event]));
	pmcs_json_string(stdout, pmcs_mode_name(news->flags[event]));
	printf(",\"status\":\"%s\"}", count_status(news, event));
}

static void json_exit(const struct announcement *news)
{
	printf(",\"pid\":%u,\"tid\":%u,\"comm\":", news->row.pid,
	       news->row.tid);
	pmcs_json_string(stdout, news->row.comm);
	printf(",\"cgroup_id\":%llu,\"run_time_ns\":%llu,\"events\":[",
	       news->row.cgroup, news->row.time_enabled);
	for (size_t i = 0; i < news->nr_events; i++) {
		fputs(i ? "," : "", stdout);
		json_event(news, i);
	}
	putchar(']');
}

void monitor_print(const struct monitor *monitor,
		   const struct announcement *news)
{
	bool is_exit = news->command == PMC_CMD_EXIT;

	begin_line(monitor, type_of(news));
	if (monitor->format.kind == PMC_FORMAT_JSON) {
		json_lease(&news->lease);
		if (is_exit)
			json_exit(news);
		putchar('}');
	} else if (is_exit) {
		text_exit(news);
	} else {
		text_lease(&news->lease);
	}
	putchar('\n');
}

void monitor_print_loss(const struct monitor *monitor, uint64_t count,
			uint64_t total)
{
	begin_line(monitor, "lost");
	if (monitor->format.kind == PMC_FORMAT_JSON)
		printf(",\"lost\":%" PRIu64 ",\"total_lost\":%" PRIu64 "}\n",
		       count, total);
	else
		printf("%" PRIu64 " message%s (%" PRIu64
		       " in all); read faster, or raise --buffer-size\n",
		       count, count == 1 ? "" : "s", total);
}
