/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of struct results: which reports are in it, and whether they are
 * complete.  The commands that use results.h include this for the settings and
 * the outcome.  The numbers themselves are in scope.h.
 */
#ifndef TOOLS_LIB_RESULTS_DATA_H
#define TOOLS_LIB_RESULTS_DATA_H

#include "support/notes.h"

#include "containers.h"
#include "results.h"

/* A pid, rank, thread or exit status that is not known. */
#define NO_NUMBER (-1)

/* The CPU that a report was measured on. */
struct machine {
	char *name, *vendor;
	unsigned int family, model;
	bool is_virtual, has_smt;
};

/* Where one report came from. */
struct origin {
	char *id; /* a digest of the report, by which a copy is recognised */
	char *place; /* the file and line that it was read from */
	char *label; /* what people see, such as "rank 3 on node1" */
	char *host, *job; /* NULL if unknown */
	int64_t pid, rank; /* or NO_NUMBER */
	struct machine machine;
	struct pmcs_notes notes; /* those that the report itself has */
};

/* How the runs behind the sums ended, and what is missing from the sums. */
struct outcome {
	enum ending ending; /* the most serious */
	int64_t exit_status; /* the highest, or NO_NUMBER */
	sum_t nr_failed; /* exit statuses that were not 0 */
	sum_t nr_abrupt; /* processes that ended by a signal, _exit() or exec */
	sum_t nr_missing; /* reports, or parts of one, that are missing */
	char *why_missing; /* why the first of those is; or NULL */
	sum_t failed_calls; /* calls to begin or end a region that failed */
};

struct results {
	struct outcome outcome;

	/* Settings, which a command makes before it loads anything. */
	bool sums_only; /* save memory by not keeping each thread's numbers */
	/*
	 * A report that cannot be added to the others is left out, and is not
	 * fatal.  An event that reports counted in different modes gets a sum
	 * for each mode.
	 */
	bool takes_any;

	/* The reports.  Other structures refer to one by its index here. */
	struct origin **origins;
	size_t nr_origins;
	/* The first report from another CPU model than report 0's, or NULL. */
	const struct origin *other_model;
	/* The reports whose processes told pmcdev stat --regions of every mark. */
	size_t nr_announced;
	bool host_is_shared; /* two of the reports are from one host */
	bool of_regions; /* they are reports of regions, not of pmcdev stat */
	bool subtracted; /* they were measured with PMC_SUBTRACT */
	struct strings command; /* the words of the first report's command */

	/*
	 * The totals, and then the regions in the order of their first
	 * appearance.
	 */
	struct scope **scopes;
	size_t nr_scopes;

	/* Search trees over @origins, and over the regions in @scopes. */
	void *origins_by_id, *origins_by_host;
	void *regions_by_key, *regions_by_name;

	struct strings notes; /* from results_add_note() */
	struct strings files; /* the paths that were loaded */
	struct strings read_errors; /* a sentence for each unreadable input */
	bool has_skipped_counters; /* an input was from pmc_counter_report() */
};

/* results.c */

/* Whether two machines have the same model of CPU, and so count alike. */
bool machine_is_same(const struct machine *a, const struct machine *b);
/* Returns a string to free, such as "Intel family 6 model 94". */
char *machine_describe(const struct machine *machine);

/* Adds a copy of @note, unless the report has that note already. */
void origin_add_note(struct origin *origin, const char *note);
void origin_free(struct origin *origin);
/*
 * Appends @origin, which @results owns from then on.  Returns false if it had a
 * report with that id already.
 */
bool results_add_origin(struct results *results, struct origin *origin);
/* Returns the report in @results that has the same id as @origin, or NULL. */
const struct origin *results_find_origin(const struct results *results,
					 const struct origin *origin);
/*
 * As results_miss(), for input that cannot be read.  That makes merge and
 * compare fail, even without --strict.
 */
void results_add_read_error(struct results *results, char *why);

/* file.c */

/*
 * Loads a file or a directory that a command line names.  A directory with no
 * reports is a read error.
 */
void results_load_operand(struct results *results, const char *path);
/* Dies, and gives the cause, if no report at all could be loaded. */
void results_need_report(const struct results *results);

/* outcome.c */

/* The reverse of ending_name().  An unknown word counts as a run cut short. */
enum ending ending_parse(const char *name);
/* Makes @to the outcome of its own runs and those of @from together. */
void outcome_add(struct outcome *to, const struct outcome *from);
/*
 * Returns the lowest rank that has no report although a higher one has, or
 * NO_NUMBER.  If some rank has several reports, it stores the lowest such in
 * *@repeated, unless @repeated is NULL.
 */
int64_t results_absent_rank(const struct results *results, int64_t *repeated);
/* Whether work is missing from the sums.  Each number can be exact even so. */
bool results_are_partial(const struct results *results);

/* What --strict says of such results. */
#define LACKS_WORK_REFUSAL \
	"work is missing from the result, and --strict wants it whole; its notes say what"

/* notes.c */

/* Returns all the notes that go with the sums, for the caller to strings_free(). */
struct strings results_notes(const struct results *results);

#endif /* TOOLS_LIB_RESULTS_DATA_H */
