// SPDX-License-Identifier: GPL-2.0
/* Reports for programs: CSV and JSON, from one list of fields. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "stat.h"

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
};

/* One event of one line. A field that does not apply is NULL. */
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
		      const struct pmc_row *row)
{
	if (split == SPLIT_CPU) {
		set_number(entry, FIELD_CPU, "%d", row->cpu);
		return;
	}
	set_number(entry, FIELD_PID, "%u", row->pid);
	if (split == SPLIT_THREAD)
		set_number(entry, FIELD_TID, "%u", row->tid);
	entry->values[FIELD_COMM] = row->comm;
}

static void entry_fill(struct entry *entry, const struct stat_options *options,
		       const struct line *line, size_t index)
{
	const struct stat_event *event = &options->events[index];
	const struct result *result = &line->results[index];
	const struct tally *count = &result->count;

	memset((void *)entry->values, 0, sizeof(entry->values));
	entry->values[FIELD_EVENT] = event->name;
	entry->values[FIELD_MODE] = mode_name(event->mode);
	entry->values[FIELD_STATUS] = result_status(result);
	set_number(entry, FIELD_COVERAGE, "%g", result_coverage(result));
	if (event->source == SOURCE_TASK_CLOCK)
		entry->values[FIELD_UNIT] = "ns";
	if (line->row.id)
		set_owner(entry, options->split, &line->row);
	if (!result_is_counted(result))
		return;
	set_number(entry, FIELD_COUNT, "%" PRIu64, tally_mean(count));
	if (count->runs < 2)
		return;
	set_number(entry, FIELD_STDDEV, "%.3f", tally_deviation(count));
	set_number(entry, FIELD_MIN, "%" PRIu64, count->min);
	set_number(entry, FIELD_MAX, "%" PRIu64, count->max);
}

/* Split rows stand without the total, so that a column can be summed. */
static size_t first_line(const struct stat_options *options)
{
	return options->split != SPLIT_NONE;
}

static void csv_row(FILE *out, char separator, const char *const *values)
{
	for (int i = 0; i < NR_FIELDS; i++) {
		if (i)
			fputc(separator, out);
		csv_field(out, separator, values[i] ? values[i] : "");
	}
	fputs("\r\n", out);
}

void print_csv(FILE *out, const struct session *session,
	       const struct report *report, bool first)
{
	const struct stat_options *options = &session->options;
	char notes[(MAX_NOTES + 1) * (PMC_MESSAGE_SIZE + 2)] = "";
	struct entry entry;
	const char *note;

	for (size_t i = 0, used = 0; (note = report_note(report, session, i));
	     i++)
		used += snprintf(notes + used, sizeof(notes) - used, "%s%s",
				 i ? ". " : "", note);
	for (int i = 0; i < NR_FIELDS; i++)
		entry.values[i] = fields[i].name;
	if (first)
		csv_row(out, options->separator, entry.values);

	for (size_t i = first_line(options); i < report->nr_lines; i++)
		for (size_t e = 0; e < options->nr_events; e++) {
			entry_fill(&entry, options, &report->lines[i], e);
			set_number(&entry, FIELD_RUNS, "%u",
				   report->elapsed.runs);
			set_number(&entry, FIELD_TIME, "%" PRIu64,
				   report->time);
			set_number(&entry, FIELD_ELAPSED, "%" PRIu64,
				   tally_mean(&report->elapsed));
			entry.values[FIELD_NOTES] = notes;
			csv_row(out, options->separator, entry.values);
		}
}

static void json_entry(FILE *out, const struct entry *entry)
{
	for (int i = 0; i < NR_FIELDS; i++) {
		const char *value = entry->values[i];

		if (!value && i != FIELD_COUNT)
			continue;
		fprintf(out, "%c\"%s\":", i ? ',' : '{', fields[i].name);
		if (!value)
			fputs("null", out);
		else if (fields[i].is_text)
			json_string(out, value);
		else
			fputs(value, out);
	}
	fputc('}', out);
}

static void json_lines(FILE *out, const struct stat_options *options,
		       const struct line *lines, size_t count)
{
	struct entry entry;

	fputc('[', out);
	for (size_t i = 0; i < count; i++)
		for (size_t e = 0; e < options->nr_events; e++) {
			if (i || e)
				fputc(',', out);
			entry_fill(&entry, options, &lines[i], e);
			json_entry(out, &entry);
		}
	fputc(']', out);
}

void print_json(FILE *out, const struct session *session,
		const struct report *report)
{
	const struct stat_options *options = &session->options;
	size_t first = first_line(options);
	const char *note;

	fputs("{\"events\":", out);
	json_lines(out, options, report->lines + first,
		   report->nr_lines - first);
	if (first) {
		fputs(",\"totals\":", out);
		json_lines(out, options, report->lines, 1);
	}
	fprintf(out,
		",\"runs\":%u,\"time_ns\":%" PRIu64 ",\"elapsed_ns\":%" PRIu64
		",\"lost_rows\":%" PRIu64 ",\"notes\":[",
		report->elapsed.runs, report->time,
		tally_mean(&report->elapsed), report->lost);
	for (size_t i = 0; (note = report_note(report, session, i)); i++) {
		fputs(i ? "," : "", out);
		json_string(out, note);
	}
	fputs("],\"command\":[", out);
	for (size_t i = 0; options->command && options->command[i]; i++) {
		fputs(i ? "," : "", out);
		json_string(out, options->command[i]);
	}
	fputs("],\"machine\":", out);
	json_machine(out, &session->info);
	fputs("}\n", out);
}
