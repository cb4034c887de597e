/* SPDX-License-Identifier: MIT */
/*
 * The report on a process's regions.  output.c decides when one is due and where it
 * goes, report.c gathers the numbers, and format.c writes them out.
 *
 * The caller of every function here holds the regions lock.  Unless it says
 * otherwise, each may call malloc().
 */
#ifndef PMCDEV_REGION_REPORT_H
#define PMCDEV_REGION_REPORT_H

#include "region/objects.h"
#include "region/store.h"
#include "report/lines.h"
#include "report/output.h"

/*
 * The process's totals at the end of a report, which the next report starts from.
 * Each region keeps its own in its member @reported.
 */
struct checkpoint {
	unsigned int nr_reports; /* so far; if 0, the rest is not valid */
	uint64_t ticks;
	struct lease_record record; /* the lease's total */
	uint64_t failures; /* begins and ends that failed */
};

/* What a report says about the end of its process. */
enum ending {
	ENDED_NOT_YET,
	ENDED_AT_EXIT,
	/*
	 * The last two are composed ahead of time, in case the process never
	 * reports, and so have no counts.  The code relies on their coming last.
	 */
	ENDED_UNREPORTED, /* a placeholder; see report/output.h */
	ENDED_ABRUPTLY, /* the preface to shared totals; see share.h */
};

/* What to report.  All zeros asks for everything so far. */
struct report_request {
	/*
	 * If not NULL, leave out what was reported before this checkpoint.  If the
	 * report is sent and more may follow, the checkpoint is moved up to it.
	 */
	struct checkpoint *since;
	enum ending ending;
	bool has_exit_status;
	int exit_status;
	size_t nr_missing; /* other processes that died without a report */
	/*
	 * The caller has interrupted the library, as a signal handler can.  The
	 * thread's open calls may be half updated, so the report must not touch
	 * them.
	 */
	bool interrupted;
};

/* What the report says of one region in one thread. */
struct region_entry {
	const struct store *store;
	enum kind kind;
	const char *name;
	struct function function; /* only for KIND_FUNCTION */
	uint64_t open; /* calls that the program has not ended */
	bool is_continued; /* an earlier report has this thread and name too */
	const struct totals *totals; /* what it gained since the checkpoint */
	pmc_counter_t inclusive, exclusive;
	struct subject subject; /* points to those two */
};

/*
 * A report that is being written.  It lasts for one call of pmci_report_make(), and
 * only that thread sees it.
 */
struct report {
	struct report_request request;
	struct checkpoint since, now; /* the stretch of time that it covers */
	pmc_counter_t process; /* the whole process's counts in that time */
	uint64_t failures;
	/*
	 * PMC_STATUS_DISTURBED, if the module found that when the process's total
	 * was read.  No thread's reading may have shown it yet, so every entry gets
	 * it.
	 */
	uint32_t late_status;
	struct pmcs_notes notes;
	void *names; /* a tsearch() tree of the names of functions */

	/* The entry that is being written, and room for what it points to. */
	struct region_entry entry;
	char name[PMC_REGION_NAME_MAX + 1 + FUNCTION_NAME_SIZE];
	char heading[PMC_REGION_NAME_MAX + FUNCTION_NAME_SIZE + 128];
	_Alignas(struct totals) char totals[sizeof(struct totals) +
					    MAX_WIDTH * sizeof(struct sums)];
};

/* report.c */

/*
 * A function that sends a report somewhere, using pmci_report_write() to compose
 * it.  Returns 0 or a negative errno.
 */
typedef int sender_t(const struct report *report, void *argument);

/*
 * Gathers the report that @request asks for, and passes it to @send with @argument.
 * The calling thread's open calls count up to now, and stay open.  Returns the
 * result of @send, or -ENOMEM.
 */
int pmci_report_make(const struct report_request *request, sender_t *send,
		     void *argument);

/* A function that writes @report->entry. */
typedef void entry_writer_t(struct pmcs_writer *writer, struct report *report);

/*
 * Fills in @report->entry for each region of each thread that has something to
 * report, and calls @put.  With @tell_apart, functions that share a name get their
 * file and address added to it.
 */
void pmci_report_entries(struct pmcs_writer *writer, struct report *report,
			 bool tell_apart, entry_writer_t *put);

/* format.c */

/* Writes the struct report that is its subject, in the writer's format. */
composer_t pmci_report_write;

/* output.c */

/*
 * Arranges for the report at exit, and composes the placeholder and the preface.
 * Call it when regions are set up, and again when a forked child sets them up anew.
 */
void pmci_reporting_set_up(void);

/*
 * Records that a report is due, and provides for the process dying without one.
 * Call it when a thread is about to use regions for the first time, or the first
 * since a report.  Does not call malloc().
 */
void pmci_reporting_expect(void);

#endif /* PMCDEV_REGION_REPORT_H */
