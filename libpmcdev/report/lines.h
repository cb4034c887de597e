/* SPDX-License-Identifier: MIT */
/*
 * A report has a line for each event of a counter or a region, one for its time,
 * and one for each metric.  These calls work the lines out, and write them.
 */
#ifndef PMCDEV_REPORT_LINES_H
#define PMCDEV_REPORT_LINES_H

#include "handle/counter.h"
#include "support/notes.h"
#include "support/writer.h"

/* What to report of one counter or region. */
struct subject {
	const pmc_counter_t *counter;
	const pmc_counter_t *exclusive; /* a region's counts less nested ones */
	bool totals_only; /* a process's totals, which have no calls */
};

/* One line.  A count that it lacks is PMC_UNKNOWN, and another number NaN. */
struct line {
	const char *event, *metric; /* one of them is NULL */
	const char *unit; /* or NULL */
	uint32_t status; /* PMC_STATUS_* and PMC_RESULT_ESTIMATED */
	uint32_t mode; /* PMC_EVENT_* */
	bool has_exclusive; /* even if that is not known */
	uint64_t count, exclusive, min, max;
	double value, mean, deviation;
};

/* Whose lines they are, which CSV repeats in each.  NULL or -1 where unknown. */
struct owner {
	const char *name, *kind, *notes;
	int64_t open; /* calls that have not ended */
	int thread, tid;
};

/* The line of event number @event, or of PMC_TIME. */
struct line pmci_event_line(const struct subject *subject, unsigned int event);

typedef void line_visitor_t(struct pmcs_writer *writer,
			    const struct line *line);
/* Calls @visit for each event, for the time, and then for each metric. */
void pmci_visit_lines(struct pmcs_writer *writer, const struct subject *subject,
		      line_visitor_t *visit);

/* The members "events" and "metrics" of JSON. */
void pmci_put_json_lines(struct pmcs_writer *writer,
			 const struct subject *subject);
void pmci_put_csv_header(struct pmcs_writer *writer);
void pmci_put_csv_lines(struct pmcs_writer *writer,
			const struct subject *subject,
			const struct owner *owner);

/* Adds a note on each preset that counts more or less here than its name says. */
void pmci_notes_add_caveats(struct pmcs_notes *notes,
			    const pmc_counter_t *counter);

/* The name of the line's status, or NULL if it is exact. */
static inline const char *pmci_line_flaw(const struct line *line)
{
	return line->status ? pmc_status_name(line->status) : NULL;
}

#endif /* PMCDEV_REPORT_LINES_H */
