// SPDX-License-Identifier: GPL-2.0
/* One interval of pmcdev top as a table, as JSON and as CSV. */
#include <inttypes.h>
#include <string.h>

#include "../lib/print.h"
#include "top.h"

#define PID_WIDTH 7
#define RATIO_WIDTH 6
#define WHOLE_WIDTH 15 /* 999,999,999,999 */
#define SHORT_WIDTH 6 /* 999.9M */
#define STATUS_WIDTH 14 /* partly covered */
#define ELLIPSIS "..."

static const struct record *total_of(const struct view *view)
{
	return records_at(&view->total, 0);
}

static const char *count_status(const struct record *record, int event)
{
	if (!record_is_counted(record, event))
		return "not counted";
	return pmc_status_name(record_status(record, event));
}

static uint32_t row_status(const struct source *source,
			   const struct record *record)
{
	uint32_t status = 0;

	for (int i = 0; i < (int)source->lease.nr_events; i++)
		status |= record_status(record, i);
	return status;
}

/* A screen has room for the column only while it says something. */
static bool shows_status(const struct source *source, const struct view *view,
			 int width)
{
	for (size_t i = 0; width && i < view->rows.count; i++)
		if (row_status(source, records_at(&view->rows, i)))
			return true;
	return !width || row_status(source, total_of(view));
}

/* On a narrow screen, without the mode. */
static int title_length(const struct source *source, int column, int width)
{
	const char *title = column_title(source, column);

	return (int)strcspn(title, width && width < 100 ? ":" : "");
}

static int column_width(const struct source *source, int column, int width)
{
	int least = width ? SHORT_WIDTH : WHOLE_WIDTH;
	int title = title_length(source, column, width);

	if (column >= COLUMN_IPC)
		return RATIO_WIDTH;
	return title > least ? title : least;
}

static void abbreviate(uint64_t count, char text[PMCS_GROUPED_SIZE])
{
	const char *prefix = "kMGTPE";
	double value = (double)count / 1000;

	for (; value >= 999.95; prefix++)
		value /= 1000;
	if (count < 10000)
		pmcs_grouped(count, text);
	else
		snprintf(text, PMCS_GROUPED_SIZE, "%.1f%c", value, *prefix);
}

static void format_cell(const struct source *source,
			const struct record *record, int column, int width,
			char text[PMCS_GROUPED_SIZE])
{
	double ratio;

	snprintf(text, PMCS_GROUPED_SIZE, "-");
	if (column >= COLUMN_IPC) {
		if (record_ratio(source, record, column, &ratio))
			snprintf(text, PMCS_GROUPED_SIZE, "%.2f", ratio);
	} else if (record_is_counted(record, column)) {
		if (width)
			abbreviate(record->values[column].count, text);
		else
			pmcs_grouped(record->values[column].count, text);
	}
}

void top_print_title(FILE *out, const struct source *source,
		     const struct view *view)
{
	fprintf(out, "%.1f s: %zu %s ran in %.3f s; by %s; %s %" PRIu64 "%s\n",
		(double)(source->sampled - source->started) / NS_PER_S,
		view->active,
		view->by_cgroup	  ? (view->active == 1 ? "cgroup" : "cgroups") :
		view->active == 1 ? "process" :
				    "processes",
		(double)source->elapsed / NS_PER_S,
		column_title(source, view->sort),
		source->is_watch ? "watch" : "lease", source->lease.id,
		source->lease.info.out_state & PMC_INFO_HYPERVISOR ?
			"; virtual CPU" :
			"");
}

void top_print_header(FILE *out, const struct source *source,
		      const struct view *view, int width)
{
	if (!view->by_cgroup)
		fprintf(out, "%*s ", PID_WIDTH, "PID");
	for (int i = 0; i < NR_COLUMNS; i++)
		if (column_exists(source, i))
			fprintf(out, "%*.*s ", column_width(source, i, width),
				title_length(source, i, width),
				column_title(source, i));
	if (shows_status(source, view, width))
		fprintf(out, "%-*s ", STATUS_WIDTH, "STATUS");
	fputs(view->by_cgroup ? "CGROUP\n" : "COMMAND\n", out);
}

/* The end of a path says the most. */
static void print_path(FILE *out, const char *path, int room)
{
	int length = (int)strlen(path), dots = (int)strlen(ELLIPSIS);

	if (room > dots && length > room) {
		fputs(ELLIPSIS, out);
		path += length - room + dots;
	}
	pmcs_plain_text(out, path);
}

void top_print_row(FILE *out, const struct source *source,
		   const struct view *view, const struct record *record,
		   int width)
{
	bool is_total = record == total_of(view);
	char text[PMCS_GROUPED_SIZE] = "";
	int used = 0;

	if (!is_total)
		snprintf(text, sizeof(text), "%u", record->row.pid);
	if (!view->by_cgroup)
		used += fprintf(out, "%*s ", PID_WIDTH, text);
	for (int i = 0; i < NR_COLUMNS; i++) {
		if (!column_exists(source, i))
			continue;
		format_cell(source, record, i, width, text);
		used += fprintf(out, "%*s ", column_width(source, i, width),
				text);
	}
	if (shows_status(source, view, width))
		used += fprintf(out, "%-*s ", STATUS_WIDTH,
				pmc_status_name(row_status(source, record)));
	if (is_total)
		fputs("(total)", out);
	else if (view->by_cgroup)
		print_path(out, cgroup_path(record->row.cgroup), width - used);
	else
		pmcs_plain_text(out, record->row.pid ? record->row.comm :
						       "(other namespaces)");
	fputc('\n', out);
}

void top_print_table(const struct source *source, const struct view *view)
{
	top_print_title(stdout, source, view);
	for (size_t i = 0; i < source->nr_notes; i++)
		printf("Note: %s\n", source->notes[i]);
	top_print_header(stdout, source, view, 0);
	for (size_t i = 0; i < view->rows.count; i++)
		top_print_row(stdout, source, view, records_at(&view->rows, i),
			      0);
	top_print_row(stdout, source, view, total_of(view), 0);
	putchar('\n');
}

static void json_entry(const struct source *source, const struct view *view,
		       const struct record *record, int event)
{
	fputs("{\"event\":", stdout);
	pmcs_json_string(stdout, source->lease.events[event].name);
	if (record_is_counted(record, event))
		printf(",\"count\":%llu", record->values[event].count);
	else
		fputs(",\"count\":null", stdout);
	printf(",\"coverage\":%g,\"mode\":\"%s\",\"status\":\"%s\"",
	       coverage_of(&record->row, &record->values[event]),
	       pmcs_mode_name(source->lease.events[event].flags),
	       count_status(record, event));
	if (record != total_of(view) && view->by_cgroup) {
		fputs(",\"cgroup\":", stdout);
		pmcs_json_string(stdout, cgroup_path(record->row.cgroup));
	} else if (record != total_of(view)) {
		printf(",\"pid\":%u,\"comm\":", record->row.pid);
		pmcs_json_string(stdout, record->row.comm);
	}
	putchar('}');
}

static void json_entries(const struct source *source, const struct view *view,
			 const struct records *rows)
{
	putchar('[');
	for (size_t i = 0; i < rows->count; i++)
		for (int e = 0; e < (int)source->lease.nr_events; e++) {
			fputs(i || e ? "," : "", stdout);
			json_entry(source, view, records_at(rows, i), e);
		}
	putchar(']');
}

void top_print_json(const struct source *source, const struct view *view)
{
	fputs("{\"events\":", stdout);
	json_entries(source, view, &view->rows);
	fputs(",\"totals\":", stdout);
	json_entries(source, view, &view->total);
	printf(",\"source\":\"%s\",\"time_ns\":%" PRIu64
	       ",\"elapsed_ns\":%" PRIu64 ",\"lost_rows\":%" PRIu64
	       ",\"notes\":[",
	       source->is_watch ? "watch" : "lease",
	       source->sampled - source->started, source->elapsed,
	       source->lost_rows);
	for (size_t i = 0; i < source->nr_notes; i++) {
		fputs(i ? "," : "", stdout);
		pmcs_json_string(stdout, source->notes[i]);
	}
	fputs("],", stdout);
	pmcs_put_machine(&(struct pmcs_writer){ .out = stdout,
						.format = PMC_FORMAT_JSON },
			 &source->lease.info);
	fputs("}\n", stdout);
}

/* Readers rely on this order. New fields go at the end. */
#define CSV_FIELDS 11

void top_print_csv_header(char separator)
{
	static const char *const names[CSV_FIELDS] = {
		"event", "count",  "coverage", "mode",	     "status", "pid",
		"comm",	 "cgroup", "time_ns",  "elapsed_ns", "notes",
	};

	csv_row(stdout, separator, names, CSV_FIELDS);
}

static void csv_entry(const struct source *source, const struct view *view,
		      const struct record *record, int event, char separator,
		      const char *notes)
{
	char count[24] = "", share[24], pid[24] = "", time[24], elapsed[24];
	const char *const fields[CSV_FIELDS] = {
		source->lease.events[event].name,
		count,
		share,
		pmcs_mode_name(source->lease.events[event].flags),
		count_status(record, event),
		pid,
		record->row.comm,
		view->by_cgroup ? cgroup_path(record->row.cgroup) : "",
		time,
		elapsed,
		notes,
	};

	if (record_is_counted(record, event))
		snprintf(count, sizeof(count), "%llu",
			 record->values[event].count);
	snprintf(share, sizeof(share), "%g",
		 coverage_of(&record->row, &record->values[event]));
	if (!view->by_cgroup)
		snprintf(pid, sizeof(pid), "%u", record->row.pid);
	snprintf(time, sizeof(time), "%" PRIu64,
		 source->sampled - source->started);
	snprintf(elapsed, sizeof(elapsed), "%" PRIu64, source->elapsed);
	csv_row(stdout, separator, fields, CSV_FIELDS);
}

void top_print_csv(const struct source *source, const struct view *view,
		   char separator)
{
	char notes[MAX_TOP_NOTES * (sizeof(source->lease.note) + 2)] = "";
	char *end = notes;

	for (size_t i = 0; i < source->nr_notes; i++)
		end = stpcpy(stpcpy(end, i ? ". " : ""), source->notes[i]);
	for (size_t i = 0; i < view->rows.count; i++)
		for (int e = 0; e < (int)source->lease.nr_events; e++)
			csv_entry(source, view, records_at(&view->rows, i), e,
				  separator, notes);
}
