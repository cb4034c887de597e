/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev import.  perf.c or lists.c reads the vendor's events and
 * metrics into a catalog, metrics.c adapts the formulas to what the module counts,
 * and write.c lays it all out as the table of support/vendor_table.h.
 */
#ifndef TOOLS_IMPORT_H
#define TOOLS_IMPORT_H

#include <jansson.h>

#include "support/vendor_table.h"

#include "../lib/common.h"

/* An event or a metric, as in struct vendor_entry.  It owns its strings. */
struct record {
	char *texts[NR_TEXTS]; /* NULL if empty */
	uint64_t config, side, counters;
	enum vendor_role role;
	enum vendor_need need;
	size_t order; /* in which it was read */
};

struct record_list {
	struct record *at;
	size_t count, room;
};

/* All that is known of one CPU.  It lasts until the program ends. */
struct catalog {
	struct vendor_cpu cpu;
	const char *core; /* pmc_core_name() of its first kind of core */
	char *source; /* the path of perf, or of the directory */
	uint64_t stamp; /* as in struct vendor_table */
	struct record_list events, metrics;
};

/* main.c */

/* Returns the vendor's name as the lists have it, such as "GenuineIntel". */
const char *cpu_maker(const struct vendor_cpu *cpu);

/* catalog.c */

/* The fields of an event's selector, as the lists give them. */
struct fields {
	uint64_t event, umask, cmask, edge, invert, equal;
	uint64_t side, counters;
	enum vendor_need need;
};

/* Returns the member @key of @object if it is a string, and otherwise "". */
const char *string_of(const json_t *object, const char *key);
/* Reads a number that is decimal, or hexadecimal after 0x.  Of a list, the first. */
bool read_number(const char *text, uint64_t *number);
/* Returns the role of perf's name for a PMU, or NR_ROLES if it is not the cores'. */
enum vendor_role role_of(const char *pmu);

/* These take an object of perf's JSON, and skip one whose name could not be typed. */
void catalog_add_event(struct catalog *catalog, const json_t *object,
		       enum vendor_role role, const struct fields *fields);
void catalog_add_metric(struct catalog *catalog, const json_t *object,
			enum vendor_role role);

/* Appends a record with this @name.  The pointer lasts until the next is added. */
struct record *record_add(struct record_list *list, const char *name,
			  enum vendor_role role);
/* Gives @record a copy of the first @length bytes of @value. */
void record_set(struct record *record, enum vendor_text text, const char *value,
		size_t length);
/* Returns the first record with this @name and @role, or NULL.  NR_ROLES is any role. */
struct record *record_find(const struct record_list *list, const char *name,
			   enum vendor_role role);
/* Sorts @list for the table, and leaves one record for each name and role. */
void records_settle(struct record_list *list);

/* perf.c */

/* Returns the path of the perf in PATH, to free, or NULL if there is none. */
char *perf_find(void);
/*
 * Asks the perf at @catalog->source.  Returns NULL, or why it has nothing to give.
 * *@has_answered is false if it failed, which it may not do next time.
 */
const char *perf_read(struct catalog *catalog, bool *has_answered);

/* lists.c */

/* Reads the lists for the catalog's CPU from @directory, or dies. */
void lists_read(struct catalog *catalog, const char *directory);

/* metrics.c */

/* For a perf that does not say which kind of a hybrid's cores each metric is for. */
void metrics_find_roles(struct catalog *catalog);
/* Rewrites what the module cannot count as the vendor's formulas would have it. */
void metrics_adapt(struct catalog *catalog);

/* write.c */

/* Makes the directory of @path and its parent if they are missing, or dies. */
void table_prepare(const char *path);
/* Replaces the file @path with the table of @catalog, or dies and leaves it. */
void table_write(const struct catalog *catalog, const char *path);

#endif /* TOOLS_IMPORT_H */
