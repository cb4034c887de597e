// SPDX-License-Identifier: GPL-2.0
/* Reports for programs: CSV and JSON, from one list of fields. */
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "../lib/print.h"
#include "stat.h"

#define JSON_VERSION 1

/* Empty in CSV, and null in JSON. */
static const char unknown[] = "";

/* Readers rely on this order. New fields go at the end. */
enum field {
	FIELD_EVENT,
	FIELD_COUNT,
	FIELD_COVERAGE,
	FIELD_MODE,
	FIELD_STATUS,
	FIELD_UNIT,
	FIELD_CPU,
	FIELD_PID,
	FIELD_TID,
	FIELD_COMM,
	FIELD_STDDEV,
	FIELD_MIN,
	FIELD_MAX,
	FIELD_RUNS,
	FIELD_TIME,
	FIELD_ELAPSED,
	FIELD_NOTES,
	FIELD_RAW,
	FIELD_LOW,
	FIELD_HIGH,
	FIELD_SLICES,
	FIELD_VALUE,
	FIELD_SET,
	FIELD_SOCKET,
	FIELD_WHY,
	NR_FIELDS,
};

static const struct {
	const char *name;
	bool is_text;
} fields[NR_FIELDS] = {
	[FIELD_EVENT] = { "event", true },
	[FIELD_COUNT] = { "count", false },
	[FIELD_COVERAGE] = { "coverage", false },
	[FIELD_MODE] = { "mode", true },
	[FIELD_STATUS] = { "status", true },
	[FIELD_UNIT] = { "unit", true },
	[FIELD_CPU] = { "cpu", false },
	[FIELD_PID] = { "pid", false },
	[FIELD_TID] = { "tid", false },
	[FIELD_COMM] = { "comm", true },
	[FIELD_STDDEV] = { "stddev", false },
	[FIELD_MIN] = { "min", false },
	[FIELD_MAX] = { "max", false },
	[FIELD_RUNS] = { "runs", false },
	[FIELD_TIME] = { "time_ns", false },
	[FIELD_ELAPSED] = { "elapsed_ns", false },
	[FIELD_NOTES] = { "notes", true },
	[FIELD_RAW] = { "raw", false },
	[FIELD_LOW] = { "low", false },
	[FIELD_HIGH] = { "high", false },
	[FIELD_SLICES] = { "slices", false },
	[FIELD_VALUE] = { "value", false },
	[FIELD_SET] = { "set", false },
	[FIELD_SOCKET] = { "socket", false },
	[FIELD_WHY] = { "why", true },
};

/* One event of one line. A field is NULL if it does not apply, or unknown. */
struct entry {
	const char *values[NR_FIELDS];
	char numbers[NR_FIELDS][32];
};

static PRINTF(3) void set_number(struct entry *entry, enum field field,
				 const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(entry->numbers[field], sizeof(entry->numbers[field]), format,
		  args);
	va_end(args);
	entry->values[field] = entry->numbers[field];
}

static void set_owner(struct entry *entry, enum split split,
		      const struct line *line)
{
	const struct pmc_row *row = &line->row;

	if (line->owner == OWNER_SOCKET)
		set_number(entry, FIELD_SOCKET, "%d", line->socket);
	if (line->owner != OWNER_ROW)
		return;
	if (split == SPLIT_CPU) {
		set_number(entry, FIELD_CPU, "%d", row->cpu);
		return;
	}
	set_number(entry, FIELD_PID, "%u", row->pid);
	if (split == SPLIT_THREAD)
		set_number(entry, FIELD_TID, "%u", row->tid);
	entry->values[FIELD_COMM] = row->comm;
}

static void set_count(struct entry *entry, const struct result *result)
{
	const struct tally *count = &result->value;
	uint64_t low, high;

	entry->values[FIELD_COUNT] = unknown;
	if (count->runs)
		set_number(entry, FIELD_COUNT, "%" PRIu64, tally_mean(count));
	if (count->runs > 1) {
		set_number(entry, FIELD_STDDEV, "%.3f", tally_deviation(count));
		set_number(entry, FIELD_MIN, "%.0Lf", count->min);
		set_number(entry, FIELD_MAX, "%.0Lf", count->max);
	}
	if (!(result->status & PMC_RESULT_ESTIMATED))
		return;
	set_number(entry, FIELD_RAW, "%" PRIu64, tally_mean(&result->raw));
	entry->values[FIELD_LOW] = entry->values[FIELD_HIGH] = unknown;
	if (!result_interval(result, &low, &high))
		return;
	set_number(entry, FIELD_LOW, "%" PRIu64, low);
	set_number(entry, FIELD_HIGH, "%" PRIu64, high);
}

static void set_value(struct entry *entry, const struct tally *value)
{
	entry->values[FIELD_VALUE] = unknown;
	if (value->runs)
		set_number(entry, FIELD_VALUE, "%.9Lg", value->mean);
	if (value->runs < 2)
		return;
	set_number(entry, FIELD_STDDEV, "%.9g", tally_deviation(value));
	set_number(entry, FIELD_MIN, "%.9Lg", value->min);
	set_number(entry, FIELD_MAX, "%.9Lg", value->max);
}

/* Returns false if the event has no place in the line. */
static bool entry_fill(struct entry *entry, const struct session *session,
		       const struct line *line, size_t index)
{
	const struct stat_event *event = &session->events.at[index];
	const struct result *result = line_result(line, session, index);

	if (!result)
		return false;
	memset((void *)entry->values, 0, sizeof(entry->values));
	entry->values[FIELD_EVENT] = event->name;
	entry->values[FIELD_MODE] = pmcs_mode_name(event->mode);
	entry->values[FIELD_STATUS] = result_status(result);
	entry->values[FIELD_UNIT] = event->unit;
	entry->values[FIELD_WHY] = result_why(result);
	set_number(entry, FIELD_COVERAGE, "%g", result_coverage(result));
	set_owner(entry, session->options.split, line);
	if (event->is_metric)
		set_value(entry, &result->value);
	else
		set_count(entry, result);
	if (result->status & PMC_RESULT_ESTIMATED)
		set_number(entry, FIELD_SLICES, "%" PRIu64, result->slices);
	if (event->source == SOURCE_COUNTER &&
	    pmc_plan_sets(session->plan) > 1 &&
	    pmc_plan_set(session->plan, event->index) < PMC_MAX_SETS)
		set_number(entry, FIELD_SET, "%u",
			   pmc_plan_set(session->plan, event->index));
	return true;
}

/* No line is the sum of others beside it, so that a column can be summed. */
static bool is_listed(const struct line *line, bool split)
{
	return line->owner == OWNER_SOCKET ||
	       line->owner == (split ? OWNER_ROW : OWNER_TOTAL);
}

/* Returns them in a string to free. */
static char *join_notes(const struct session *session,
			const struct report *report)
{
	size_t size = 1, used = 0;
	const char *note;
	char *notes;

	for (size_t i = 0; (note = report_note(report, session, i)); i++)
		size += strlen(note) + strlen(". ");
	notes = must_calloc(size, 1);
	for (size_t i = 0; (note = report_note(report, session, i)); i++)
		used += snprintf(notes + used, size - used, "%s%s",
				 i ? ". " : "", note);
	return notes;
}

static void csv_entry(FILE *out, char separator, const struct entry *entry)
{
	for (int i = 0; i < NR_FIELDS; i++) {
		if (i)
			fputc(separator, out);
		(fields[i].is_text ? pmcs_csv_field : pmcs_csv_number)(
			out, separator, entry->values[i] ?: "");
	}
	fputs("\r\n", out);
}

void print_csv_header(FILE *out, char separator)
{
	struct entry entry;

	for (int i = 0; i < NR_FIELDS; i++)
		entry.values[i] = fields[i].name;
	csv_entry(out, separator, &entry);
}

void print_csv(FILE *out, const struct session *session,
	       const struct report *report)
{
	const struct stat_options *options = &session->options;
	char *notes = join_notes(session, report);
	struct entry entry;

	for (size_t i = 0; i < report->nr_lines; i++) {
		const struct line *line = &report->lines[i];

		if (!is_listed(line, options->split != SPLIT_NONE))
			continue;
		for (size_t e = 0; e < session->events.count; e++) {
			if (!entry_fill(&entry, session, line, e))
				continue;
			set_number(&entry, FIELD_RUNS, "%u",
				   report->elapsed.runs);
			set_number(&entry, FIELD_TIME, "%" PRIu64,
				   report->time);
			set_number(&entry, FIELD_ELAPSED, "%" PRIu64,
				   tally_mean(&report->elapsed));
			entry.values[FIELD_NOTES] = notes;
			csv_entry(out, options->format.separator, &entry);
		}
	}
	free(notes);
}

static void json_entry(FILE *out, const struct entry *entry, bool is_metric)
{
	fprintf(out, "{\"%s\":", is_metric ? "metric" : "event");
	pmcs_json_string(out, entry->values[FIELD_EVENT]);
	for (int i = FIELD_EVENT + 1; i < NR_FIELDS; i++) {
		const char *value = entry->values[i];

		if (!value)
			continue;
		fprintf(out, ",\"%s\":", fields[i].name);
		if (value == unknown)
			fputs("null", out);
		else if (fields[i].is_text)
			pmcs_json_string(out, value);
		else
			fputs(value, out);
	}
	fputc('}', out);
}

static void json_entries(FILE *out, const struct session *session,
			 const struct report *report, const char *key,
			 bool split, bool metrics)
{
	struct entry entry;
	size_t count = 0;

	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->events.count; e++) {
			if (session->events.at[e].is_metric != metrics ||
			    !is_listed(&report->lines[i], split) ||
			    !entry_fill(&entry, session, &report->lines[i], e))
				continue;
			if (count++)
				fputc(',', out);
			json_entry(out, &entry, metrics);
		}
	fputc(']', out);
}

/* Whether the command's addresses were random; it inherits our settings. */
static const char *aslr(const struct stat_options *options)
{
	bool random = !(personality(~0U) & ADDR_NO_RANDOMIZE);
	FILE *setting;

	if (!options->command || options->target.nr_pids)
		return "null";
	setting = fopen("/proc/sys/kernel/randomize_va_space", "re");
	if (setting) {
		random &= fgetc(setting) != '0';
		fclose(setting);
	}
	return random ? "true" : "false";
}

static void json_origin(FILE *out)
{
	const char *rank = pmcs_rank(), *job = pmcs_job();
	char host[HOST_NAME_MAX + 1];

	fputs(",\"host\":", out);
	pmcs_json_string(out, pmcs_host(host, sizeof(host)));
	fprintf(out, ",\"pid\":%d,\"rank\":%s,\"job\":", getpid(),
		rank ? rank : "null");
	if (job)
		pmcs_json_string(out, job);
	else
		fputs("null", out);
}

void print_json(FILE *out, const struct session *session,
		const struct report *report)
{
	const struct stat_options *options = &session->options;
	bool split = options->split != SPLIT_NONE;
	const char *note;

	fprintf(out, "{\"version\":%d,\"type\":\"stat\"", JSON_VERSION);
	json_origin(out);
	json_entries(out, session, report, "events", split, false);
	json_entries(out, session, report, "metrics", split, true);
	if (split) {
		json_entries(out, session, report, "totals", false, false);
		json_entries(out, session, report, "total_metrics", false,
			     true);
	}
	fprintf(out,
		",\"sets\":%u,\"runs\":%u,\"time_ns\":%" PRIu64
		",\"elapsed_ns\":%" PRIu64 ",\"lost_rows\":%" PRIu64
		",\"notes\":[",
		pmc_plan_sets(session->plan), report->elapsed.runs,
		report->time, tally_mean(&report->elapsed), report->lost);
	for (size_t i = 0; (note = report_note(report, session, i)); i++) {
		fputs(i ? "," : "", out);
		pmcs_json_string(out, note);
	}
	fputs("],\"command\":[", out);
	for (size_t i = 0; options->command && options->command[i]; i++) {
		fputs(i ? "," : "", out);
		pmcs_json_string(out, options->command[i]);
	}
	if (session->ending < 0)
		fputs("],\"exit_status\":null", out);
	else
		fprintf(out, "],\"exit_status\":%d", session->ending);
	fprintf(out, ",\"start_us\":%" PRIu64 ",\"ended\":", session->start_us);
	if (session->how_ended)
		pmcs_json_string(out, ending_name(session->how_ended));
	else
		fputs("null", out);
	fprintf(out, ",\"aslr\":%s,", aslr(options));
	pmcs_put_machine(
		&(struct pmcs_writer){ .out = out, .format = PMC_FORMAT_JSON },
		&session->info);
	fputs("}\n", out);
}
