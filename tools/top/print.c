// SPDX-License-Identifier: GPL-2.0
/*
 * Prints one interval of pmcdev top as a table, as JSON or as CSV. The table is not
 * the writer's, because its columns must keep their widths from one interval to the
 * next, and fit a screen.
 */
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

/* On a screen, the column is shown only while some row is not exact. */
static bool shows_status(const struct view *view, int width)
{
	return !width || !view->is_exact;
}

/* On a narrow screen, an event's title is shown without its mode. */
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
	struct pmc_result result;
	double ratio;

	snprintf(text, PMCS_GROUPED_SIZE, "-");
	if (column >= COLUMN_IPC) {
		if (cell_ratio(source, record, column, &ratio))
			snprintf(text, PMCS_GROUPED_SIZE, "%.2f", ratio);
		return;
	}
	result = cell_result(source, record, column);
	if (result.status & PMC_RESULT_NOT_COUNTED)
		return;
	if (width)
		abbreviate(result.estimate, text);
	else
		pmcs_grouped(result.estimate, text);
}

void top_print_title(FILE *out, const struct source *source,
		     const struct view *view)
{
	fprintf(out, "%.1f s: %zu %s ran in %.3f s; by %s; %s %" PRIu64 "%s\n",
		(double)source->collector.interval.time / NS_PER_S,
		view->active,
		view->by_cgroup	  ? (view->active == 1 ? "cgroup" : "cgroups") :
		view->active == 1 ? "process" :
				    "processes",
		(double)source->collector.interval.elapsed / NS_PER_S,
		column_title(source, view->sort),
		source->is_watch ? "watch" : "lease",
		(uint64_t)source->leases.request.out_holder.id,
		source->selection.info.out_state & PMC_INFO_HYPERVISOR ?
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
	if (shows_status(view, width))
		fprintf(out, "%-*s ", STATUS_WIDTH, "STATUS");
	fputs(view->by_cgroup ? "CGROUP\n" : "COMMAND\n", out);
}

/* If the path does not fit, its end is kept, which says the most. */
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
	if (shows_status(view, width))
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

static void print_table(const struct source *source, const struct view *view)
{
	top_print_title(stdout, source, view);
	pmcs_notes_print(stdout, &source->notes, 0);
	top_print_header(stdout, source, view, 0);
	for (size_t i = 0; i < view->rows.count; i++)
		top_print_row(stdout, source, view, records_at(&view->rows, i),
			      0);
	top_print_row(stdout, source, view, total_of(view), 0);
	putchar('\n');
}

/* One event of one process, of one cgroup or of the total. */
struct entry {
	const struct event_spec *event;
	struct pmc_result result;
	uint32_t pid;
	const char *comm, *cgroup; /* NULL where they do not apply */
	uint64_t time, elapsed;
	const char *notes;
};

/* Readers of CSV rely on this order, so a new field goes at the end. */
static void put_entry(struct pmcs_writer *writer, const struct entry *entry)
{
	const struct pmc_result *result = &entry->result;
	/* JSON has these once, at its top. */
	bool repeats_interval = writer->format == PMC_FORMAT_CSV;

	pmcs_put_text(writer, "event", entry->event->name);
	pmcs_put_count(writer, "count",
		       pmcs_or_null(result->flags & PMC_RESULT_VALUE),
		       result->estimate);
	pmcs_put_number(writer, "coverage", true, "%g",
			coverage_rounded(result->coverage));
	pmcs_put_text(writer, "mode", pmcs_mode_name(entry->event->mode));
	pmcs_put_text(writer, "status", pmc_status_name(result->status));
	pmcs_put_count(writer, "pid", entry->comm != NULL, entry->pid);
	pmcs_put_text(writer, "comm", entry->comm);
	pmcs_put_text(writer, "cgroup", entry->cgroup);
	pmcs_put_count(writer, "time_ns", repeats_interval, entry->time);
	pmcs_put_count(writer, "elapsed_ns", repeats_interval, entry->elapsed);
	pmcs_put_text(writer, "notes", repeats_interval ? entry->notes : NULL);
	pmcs_end_row(writer);
}

/* Writes the array @name, of the view's @rows or of its total. */
static void put_rows(struct pmcs_writer *writer, const char *name,
		     struct source *source, const struct view *view,
		     const struct records *rows)
{
	const struct event_list *events = &source->selection.events;
	struct entry entry = { .time = source->collector.interval.time,
			       .elapsed = source->collector.interval.elapsed,
			       .notes = must_join_notes(&source->notes) };

	pmcs_begin_array(writer, name);
	for (size_t i = 0; i < rows->count; i++) {
		const struct record *record = records_at(rows, i);

		entry.pid = record->row.pid;
		if (rows != &view->total && view->by_cgroup)
			entry.cgroup = cgroup_path(record->row.cgroup);
		else if (rows != &view->total)
			entry.comm = record->row.comm;
		for (int column = 0; column < (int)events->count; column++) {
			entry.event = &events->at[column];
			entry.result = cell_result(source, record, column);
			pmcs_begin_row(writer);
			put_entry(writer, &entry);
		}
	}
	pmcs_end_array(writer);
}

static void put_json(struct pmcs_writer *writer, struct source *source,
		     const struct view *view)
{
	const struct interval *interval = &source->collector.interval;

	pmcs_begin_object(writer, NULL);
	put_rows(writer, "events", source, view, &view->rows);
	put_rows(writer, "totals", source, view, &view->total);
	pmcs_put_text(writer, "source", source->is_watch ? "watch" : "lease");
	pmcs_put_count(writer, "time_ns", true, interval->time);
	pmcs_put_count(writer, "elapsed_ns", true, interval->elapsed);
	pmcs_put_count(writer, "lost_rows", true, interval->lost);
	pmcs_put_texts(writer, "notes", source->notes.at, source->notes.count);
	pmcs_put_machine(writer, &source->selection.info);
	pmcs_end_object(writer);
	pmcs_finish(writer);
}

void top_begin_output(struct format format)
{
	struct pmcs_writer writer = writer_for(stdout, format);

	if (format.kind != PMC_FORMAT_CSV)
		return;
	pmcs_begin_header(&writer);
	put_entry(&writer, &(struct entry){ .event = &(struct event_spec){
						    .name = "" } });
}

void top_print_interval(struct source *source, const struct view *view,
			struct format format)
{
	struct pmcs_writer writer = writer_for(stdout, format);

	if (format.kind == PMC_FORMAT_JSON)
		put_json(&writer, source, view);
	else if (format.kind == PMC_FORMAT_CSV)
		put_rows(&writer, NULL, source, view, &view->rows);
	else
		print_table(source, view);
}
