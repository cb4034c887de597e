/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a read of a lease gives, and the arithmetic on it: differences, sums by
 * process or cgroup, and results. Every command shows a count as a struct
 * pmc_result, whose status pmc_status_name() names.
 */
#ifndef TOOLS_LIB_MEASURE_RECORDS_H
#define TOOLS_LIB_MEASURE_RECORDS_H

#include "../common.h"

/*
 * One task, CPU or total: a value for each event, and perhaps then a spread for
 * each.
 */
struct record {
	struct pmc_row row;
	struct pmc_value values[];
};

/* A growing array of records. Begin with one of the macros below. */
struct records {
	size_t stride; /* the bytes of one record */
	size_t spread_size; /* 0 if the records have no spreads */
	size_t count, capacity;
	char *data;
};

#define RECORDS_OF(nr_events, spread)                                          \
	((struct records){                                                     \
		.stride = sizeof(struct record) +                              \
			  (nr_events) * (sizeof(struct pmc_value) + (spread)), \
		.spread_size = (spread) })
#define RECORDS(nr_events) RECORDS_OF(nr_events, 0)
/* Spreads are needed to scale the counts of events that take turns. */
#define RECORDS_WITH_SPREADS(nr_events) \
	RECORDS_OF(nr_events, sizeof(struct pmc_spread))

/* Returns an empty array for records of the same size. */
struct records records_like(const struct records *records);
/* Returns the number of events in each record. */
size_t records_events(const struct records *records);
/* Returns one record, which stays where it is until another is added. */
struct record *records_at(const struct records *records, size_t index);
/* Appends a copy of @record, or zeros for NULL, and returns the new record. */
struct record *records_add(struct records *records,
			   const struct record *record);
/*
 * Replaces the contents with a read of the lease @fd. @scope is a PMC_READ_*.
 * Returns how many rows the lease has lost since it was granted.
 */
uint64_t records_read(struct records *records, int fd, uint32_t scope);
/* Frees the contents. The array is then empty, and can be used again. */
void records_free(struct records *records);

/* Sorts the records. The rest are orders for it. */
void records_sort(struct records *records,
		  int (*order)(const void *, const void *));
int rows_by_id(const void *a, const void *b);
int rows_by_process(const void *a, const void *b);

/*
 * These sort @tasks, and return a new array with a sum for each process or cgroup,
 * by rising id. A process is named after its main thread, if that is among them.
 */
struct records records_sum_processes(struct records *tasks);
struct records records_sum_cgroups(struct records *tasks);
/* Replaces the records that share an id by their sum, in the order of the ids. */
void records_join(struct records *records);

/* In the next four, @records only says how the records are laid out. */

/* Returns the spreads of @record, or NULL if it has none. */
struct pmc_spread *record_spreads(const struct records *records,
				  const struct record *record);
/* Adds the counts, times and status bits of @from to @to. */
void record_add(const struct records *records, struct record *to,
		const struct record *from);
/* Leaves in @now what it has gained since @before. Its status stays. */
void record_subtract(const struct records *records, struct record *now,
		     const struct record *before);
/* Calls pmc_plan_result(). A rate is over @elapsed or, with 0, the row's own time. */
struct pmc_result record_result(const struct records *records,
				const struct record *record,
				const pmc_plan_t *plan, unsigned int item,
				uint64_t elapsed);

/* Results that come from no plan. */
struct pmc_result result_of_count(uint64_t count, uint32_t status);
struct pmc_result result_not_counted(const char *why);
/*
 * Calls pmc_estimate() for a count that comes from no plan. The count is scaled up
 * to the time @eligible, and its coverage is of the time @enabled.
 */
struct pmc_result estimate_count(struct pmc_value value, uint64_t eligible,
				 uint64_t enabled);
/*
 * Rounds a coverage down to the six places that we print, so that only a whole is
 * 1.
 */
double coverage_rounded(long double coverage);

#endif /* TOOLS_LIB_MEASURE_RECORDS_H */
