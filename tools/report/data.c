// SPDX-License-Identifier: GPL-2.0
/* Reports for programs: CSV, JSON and folded stacks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "report.h"

#define JSON_VERSION 1

/* Readers rely on this order. New fields go at the end. */
enum field {
	FIELD_EVENT,
	FIELD_PERCENT,
	FIELD_WEIGHT,
	FIELD_SAMPLES,
	FIELD_TOTAL_PERCENT,
	FIELD_TOTAL_WEIGHT,
	FIELD_FUNCTION,
	FIELD_LIBRARY,
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_STATUS,
	NR_FIELDS,
};

static const char *const field_names[NR_FIELDS] = {
	[FIELD_EVENT] = "event",
	[FIELD_PERCENT] = "percent",
	[FIELD_WEIGHT] = "weight",
	[FIELD_SAMPLES] = "samples",
	[FIELD_TOTAL_PERCENT] = "total_percent",
	[FIELD_TOTAL_WEIGHT] = "total_weight",
	[FIELD_FUNCTION] = "function",
	[FIELD_LIBRARY] = "library",
	[FIELD_COMM] = "comm",
	[FIELD_PID] = "pid",
	[FIELD_TID] = "tid",
	[FIELD_CPU] = "cpu",
	[FIELD_STATUS] = "status",
};

/* One row. A field that does not apply is NULL. */
struct entry {
	const char *values[NR_FIELDS];
	char numbers[NR_FIELDS][32];
};

static void set_number(struct entry *entry, enum field field, uint64_t number)
{
	sprintf(entry->numbers[field], "%" PRIu64, number);
	entry->values[field] = entry->numbers[field];
}

static void set_percent(struct entry *entry, enum field field, uint64_t part,
			uint64_t whole)
{
	sprintf(entry->numbers[field], "%.4f", percent(part, whole));
	entry->values[field] = entry->numbers[field];
}

static void entry_fill(struct entry *entry, const struct report *report,
		       const struct row *row, uint64_t whole)
{
	unsigned int keys = report->options.keys;

	memset((void *)entry->values, 0, sizeof(entry->values));
	set_percent(entry, FIELD_PERCENT, row->weight, whole);
	set_number(entry, FIELD_WEIGHT, row->weight);
	set_number(entry, FIELD_SAMPLES, row->samples);
	if (report_has_totals(report)) {
		set_percent(entry, FIELD_TOTAL_PERCENT, row->total, whole);
		set_number(entry, FIELD_TOTAL_WEIGHT, row->total);
	}
	entry->values[FIELD_FUNCTION] = row->key.place.function;
	entry->values[FIELD_LIBRARY] = row->key.place.library;
	entry->values[FIELD_COMM] = row->comm;
	if (keys & KEY_PROCESS)
		set_number(entry, FIELD_PID, row->key.pid);
	if (keys & KEY_THREAD)
		set_number(entry, FIELD_TID, row->key.tid);
	if (keys & KEY_CPU)
		set_number(entry, FIELD_CPU, row->key.cpu);
}

void print_report_csv(FILE *out, const struct report *report)
{
	const struct recording *recording = &report->recording;
	char separator = report->options.format.separator;
	struct entry entry;

	csv_row(out, separator, field_names, NR_FIELDS);
	for (uint32_t e = 0; e < recording->prologue.summary.nr_events; e++) {
		size_t count;
		const struct row **rows = report_rows(report, e, &count);

		for (size_t i = 0; i < count; i++) {
			entry_fill(&entry, report, rows[i],
				   report->tallies[e].weight);
			entry.values[FIELD_EVENT] =
				recording->prologue.events[e].name;
			entry.values[FIELD_STATUS] =
				recording_status(recording);
			csv_row(out, separator, entry.values, NR_FIELDS);
		}
		free(rows);
	}
}

static void json_entry(FILE *out, const struct entry *entry)
{
	char before = '{';

	for (int i = 0; i < NR_FIELDS; i++) {
		if (!entry->values[i])
			continue;
		fprintf(out, "%c\"%s\":", before, field_names[i]);
		before = ',';
		if (entry->values[i] == entry->numbers[i])
			fputs(entry->values[i], out);
		else
			pmcs_json_string(out, entry->values[i]);
	}
	fputc('}', out);
}

/* As pmcdev stat has it. */
static void json_count(FILE *out, const struct prologue *prologue,
		       uint32_t index)
{
	const struct summary_event *event = &prologue->events[index];
	const struct pmc_row row = { .time_enabled =
					     prologue->summary.time_enabled };
	const struct pmc_value value = { event->count, event->time_running };

	fputs("\"event\":", out);
	pmcs_json_string(out, event->name);
	if (is_counted(prologue, index))
		fprintf(out, ",\"count\":%" PRIu64 ",\"coverage\":%g",
			event->count, coverage_of(&row, &value));
	else
		fputs(",\"count\":null,\"coverage\":0", out);
	fprintf(out, ",\"mode\":\"%s\",\"status\":\"%s\"",
		pmcs_mode_name(event->flags), count_status(prologue, index));
}

static void json_event(FILE *out, const struct report *report, uint32_t index)
{
	const struct prologue *prologue = &report->recording.prologue;
	const struct summary_event *event = &prologue->events[index];
	const struct tally *tally = &report->tallies[index];
	size_t count;
	const struct row **rows = report_rows(report, index, &count);
	struct entry entry;

	fputc('{', out);
	json_count(out, prologue, index);
	fprintf(out,
		",\"%s\":%" PRIu64 ",\"samples\":%" PRIu64
		",\"weight\":%" PRIu64 ",\"throttled_samples\":%" PRIu64
		",\"rows\":[",
		event->flags & PMC_EVENT_FREQUENCY ? "frequency" : "period",
		event->period, tally->samples, tally->weight, event->throttled);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", out);
		entry_fill(&entry, report, rows[i], tally->weight);
		json_entry(out, &entry);
	}
	fputs("]}", out);
	free(rows);
}

void print_report_json(FILE *out, const struct report *report)
{
	const struct summary *summary = &report->recording.prologue.summary;
	const char *comma = "";

	fprintf(out,
		"{\"version\":%d,\"status\":\"%s\",\"lost_samples\":%" PRIu64
		",\"lost_others\":%" PRIu64
		",\"exit_status\":%d,\"left_running\":%s,\"virtual\":%s,\"notes\":[",
		JSON_VERSION, recording_status(&report->recording),
		summary->lost_samples, summary->lost_others,
		summary->exit_status, summary->left_running ? "true" : "false",
		summary->machine & PMC_INFO_HYPERVISOR ? "true" : "false");
	for (size_t i = 0; i < report->notes.count; i++) {
		fputs(i ? "," : "", out);
		pmcs_json_string(out, table_key(&report->notes,
						report->notes.values[i]));
	}
	fputs("],\"events\":[", out);
	for (uint32_t i = 0; i < summary->nr_events; i++) {
		if (!report->tallies[i].wanted)
			continue;
		fputs(comma, out);
		comma = ",";
		json_event(out, report, i);
	}
	fputs("]}\n", out);
}

void print_report_folded(FILE *out, const struct report *report)
{
	for (size_t e = 0; e < MAX_SAMPLED; e++) {
		const struct table *stacks = &report->tallies[e].rows;

		for (size_t i = 0; i < stacks->count; i++) {
			const uint64_t *weight = stacks->values[i];

			pmcs_escaped_text(out, table_key(stacks, weight));
			fprintf(out, " %" PRIu64 "\n", *weight);
		}
	}
}
