// SPDX-License-Identifier: MIT
/*
 * The report on one counter, as a table, CSV or JSON.  Programs ask for it with
 * pmc_counter_print() or pmc_counter_report().
 */
#include <math.h>

#include "report/lines.h"
#include "report/output.h"
#include "support/origin.h"
#include "support/output/text.h"

struct titled {
	const pmc_counter_t *counter;
	const char *name;
};

static void put_json(struct pmcs_writer *writer, const struct subject *subject,
		     const char *name, const struct pmcs_notes *notes)
{
	const pmc_counter_t *counter = subject->counter;
	const struct line time = pmci_event_line(subject, PMC_TIME);

	pmcs_begin_object(writer, NULL);
	pmcs_put_origin(writer, "counter");
	pmcs_put_text(writer, "name", name);
	pmcs_put_count(writer, "calls", true, counter->calls);
	pmcs_put_count(writer, "time_ns", true, time.count);
	pmcs_put_count(writer, "min_time_ns", time.min != PMC_UNKNOWN,
		       time.min);
	pmcs_put_count(writer, "max_time_ns", time.max != PMC_UNKNOWN,
		       time.max);
	pmcs_put_number(writer, "mean_time_ns", !isnan(time.mean), "%.3f",
			time.mean);
	pmcs_put_number(writer, "stddev_time_ns", !isnan(time.deviation),
			"%.3f", time.deviation);
	pmci_put_json_lines(writer, subject);
	pmcs_put_texts(writer, "notes", notes->at, notes->count);
	pmcs_put_bool(writer, "subtracted", true,
		      counter->flags & PMC_CONTROL_SUBTRACT);
	pmcs_put_machine(writer, &counter->info);
	pmcs_end_object(writer);
}

/* Writes a mean or a deviation, with a decimal place only if it is below 1,000. */
static void put_average(struct pmcs_writer *writer, const char *name,
			double value)
{
	if (!isnan(value) && value >= 999.5)
		pmcs_put_count(writer, name, true, (sum_t)(value + 0.5));
	else
		pmcs_put_number(writer, name, !isnan(value), "%.1f", value);
}

static void put_table_line(struct pmcs_writer *writer, const struct line *line)
{
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "", line->event ?: line->metric);
	if (line->metric)
		pmcs_put_number(writer, "total", !isnan(line->value), "%.3f",
				line->value);
	else
		pmcs_put_count(writer, "total", line->count != PMC_UNKNOWN,
			       line->count);
	pmcs_put_text(writer, "", line->unit);
	put_average(writer, "mean", line->mean);
	put_average(writer, "stddev", line->deviation);
	pmcs_put_count(writer, "min", line->min != PMC_UNKNOWN, line->min);
	pmcs_put_count(writer, "max", line->max != PMC_UNKNOWN, line->max);
	pmcs_put_text(writer, "", pmci_line_flaw(line));
	pmcs_end_row(writer);
}

static void print_title(FILE *out, const pmc_counter_t *counter,
			const char *name)
{
	char calls[PMCS_GROUPED_SIZE];

	pmcs_plain_text(out, name);
	fprintf(out, "%s%s call%s", *name ? ": " : "",
		pmcs_grouped(counter->calls, calls),
		pmcs_plural(counter->calls));
	if (counter->flags & PMC_CONTROL_SUBTRACT)
		fputs(", less the cost of measuring", out);
	if (counter->info.out_state & PMC_INFO_HYPERVISOR)
		fputs(", on a virtual or emulated CPU", out);
	fputc('\n', out);
}

static bool write_counter(struct pmcs_writer *writer, bool with_header,
			  const void *argument)
{
	const struct titled *titled = argument;
	const struct subject subject = { .counter = titled->counter };
	struct pmcs_notes notes = { 0 };
	bool is_whole;

	pmci_notes_add_caveats(&notes, titled->counter);
	if (with_header)
		pmci_put_csv_header(writer);
	if (writer->format == PMC_FORMAT_JSON) {
		put_json(writer, &subject, titled->name, &notes);
	} else if (writer->format == PMC_FORMAT_CSV) {
		const struct owner owner = {
			.name = titled->name,
			.kind = "counter",
			.notes = pmcs_notes_joined(&notes),
			.open = -1,
			.thread = -1,
		};

		pmci_put_csv_lines(writer, &subject, &owner);
	} else {
		print_title(writer->out, titled->counter, titled->name);
		pmci_visit_lines(writer, &subject, put_table_line);
	}
	is_whole = pmcs_finish(writer);
	if (writer->format == PMC_FORMAT_TEXT)
		pmcs_notes_print(writer->out, &notes, 0);
	pmcs_notes_free(&notes);
	return is_whole;
}

int pmc_counter_print(const pmc_counter_t *counter, const char *name, FILE *out,
		      uint32_t format)
{
	struct titled titled = { counter, name ?: "" };

	return pmci_write(out, format, write_counter, &titled);
}

int pmc_counter_report(const pmc_counter_t *counter, const char *name,
		       const pmc_control_t *ctl)
{
	struct titled titled = { counter, name ?: "" };
	struct destination to = { .ctl = ctl, .directory = "" };

	/*
	 * The output that "pmcdev stat --regions" sets is only for reports on
	 * regions.
	 */
	if (pmci_output_is_collected(ctl))
		return pmci_write(stderr, PMC_FORMAT_TEXT, write_counter,
				  &titled);
	return pmci_write_output(&to, write_counter, &titled);
}
