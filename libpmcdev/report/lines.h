/* SPDX-License-Identifier: MIT */
/*
 * A report has a line for each event of a counter or a region, one for its time,
 * and one for each metric.  These functions compute the lines and write them, for
 * report/counter.c and region/format.c.
 *
 * They take no lock of the library's.  Those that deal with metrics or notes call
 * malloc().
 */
#ifndef PMCDEV_REPORT_LINES_H
#define PMCDEV_REPORT_LINES_H

#include "handle/counter.h"
#include "support/notes.h"
#include "support/output/writer.h"

/* What to report of one counter or region. */
struct subject {
	const pmc_counter_t *counter;
	/* A region's counts without those of nested regions; NULL for a counter. */
	const pmc_counter_t *exclusive;
	/*
	 * These are a whole process's totals.  They have no statistics over calls,
	 * and in JSON each metric comes with its formula.
	 */
	bool totals_only;
};

/*
 * One line.  A count that it lacks is PMC_UNKNOWN, and any other number that it
 * lacks is NaN.  A visitor must not keep the strings of a metric's line.
 */
struct line {
	const char *event, *metric; /* one of them is NULL */
	const char *unit; /* or NULL */
	uint32_t status; /* PMC_STATUS_* and PMC_RESULT_ESTIMATED */
	uint32_t mode; /* PMC_EVENT_* */
	bool has_exclusive; /* @exclusive applies, even if it is unknown */
	uint64_t count, exclusive, min, max;
	double value, mean, deviation;
};

/*
 * The counter or region that some lines belong to, which CSV repeats in every row.
 * A member that does not apply is NULL or -1; @tid applies only if @thread does.
 */
struct owner {
	const char *name, *kind, *notes;
	int64_t open; /* calls that have not ended */
	int thread, tid;
};

/* Returns the line of event number @event, or of the time for PMC_TIME. */
struct line pmci_event_line(const struct subject *subject, unsigned int event);

typedef void line_visitor_t(struct pmcs_writer *writer,
			    const struct line *line);
/* Calls @visit for each event, for the time, and then for each metric. */
void pmci_visit_lines(struct pmcs_writer *writer, const struct subject *subject,
		      line_visitor_t *visit);

/* Writes the members "events" and "metrics" of a JSON object. */
void pmci_put_json_lines(struct pmcs_writer *writer,
			 const struct subject *subject);
/* Writes the header row, which is the same for counters and regions. */
void pmci_put_csv_header(struct pmcs_writer *writer);
/* Writes a row for each event, for the time, and for each metric. */
void pmci_put_csv_lines(struct pmcs_writer *writer,
			const struct subject *subject,
			const struct owner *owner);

/*
 * Adds a note for each preset, among the events and metrics of @counter, that on
 * this CPU counts more or less than its name says.
 */
void pmci_notes_add_caveats(struct pmcs_notes *notes,
			    const pmc_counter_t *counter);

/* Returns the name of the line's status, or NULL if it is exact. */
static inline const char *pmci_line_flaw(const struct line *line)
{
	return line->status ? pmc_status_name(line->status) : NULL;
}

#endif /* PMCDEV_REPORT_LINES_H */
