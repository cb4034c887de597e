/* SPDX-License-Identifier: MIT */
/* The report on a process's regions, between what gathers it and its formats. */
#ifndef PMCDEV_REGION_REPORT_H
#define PMCDEV_REGION_REPORT_H

#include "region/region.h"
#include "report/lines.h"
#include "report/output.h"

/* Where the output's last report stopped, and so where its next begins. */
struct bookmark {
	unsigned int nr_reports;
	uint64_t ticks;
	struct lease_record record;
	uint64_t failures;
};

enum ending {
	ENDED_NOT_YET,
	ENDED_AT_EXIT,
	/* These two have no counts, as they are written beforehand. */
	ENDED_UNREPORTED, /* a placeholder */
	ENDED_ABRUPTLY, /* the preface to totals that are shared */
};

/* What to report.  All zeros is everything so far. */
struct order {
	struct bookmark
		*since; /* leave out what is before it, and move it on */
	enum ending ending;
	bool has_exit_status;
	int exit_status;
	size_t nr_lost_relatives;
	bool interrupted; /* our own code was, by a signal */
};

/* One name in one thread. */
struct region_entry {
	const struct ledger *ledger;
	enum kind kind;
	const char *name;
	struct function function;
	uint64_t open;
	bool is_continued; /* an earlier report has this thread and name too */
	const struct totals *totals;
	pmc_counter_t inclusive, exclusive;
	struct subject subject;
};

struct report {
	struct order order;
	struct bookmark since, now;
	pmc_counter_t process;
	uint64_t failures;
	uint32_t late_status; /* what no thread's reading may have shown yet */
	struct pmcs_notes notes;
	void *names; /* a tree of those of functions */

	struct region_entry entry;
	char name[PMC_REGION_NAME_MAX + 1 + FUNCTION_NAME_SIZE];
	char heading[PMC_REGION_NAME_MAX + FUNCTION_NAME_SIZE +
		     128]; /* in a table */
	_Alignas(struct totals) char totals[sizeof(struct totals) +
					    MAX_WIDTH * sizeof(struct sums)];
};

typedef void entry_writer_t(struct pmcs_writer *writer, struct report *report);

/* region_report.c: the caller holds the regions lock. */

/* Sends the report somewhere by pmci_report_write(), and returns 0 or an errno. */
typedef int sender_t(const struct report *report, void *argument);
int pmci_report_make(const struct order *order, sender_t *send, void *argument);
/* With @tell_apart, functions that share a name get their places added to it. */
void pmci_report_entries(struct pmcs_writer *writer, struct report *report,
			 bool tell_apart, entry_writer_t *put);

/* relatives.c */
void pmci_relatives_prepare(void);
void pmci_relatives_join(const struct place_in_file *place);
void pmci_relatives_leave(void);
size_t pmci_relatives_bury(const struct place_in_file *own,
			   struct place_in_file **places);
void pmci_relatives_free(void);

/* region_format.c: its subject is the struct report. */
composer_t pmci_report_write;

#endif /* PMCDEV_REGION_REPORT_H */
