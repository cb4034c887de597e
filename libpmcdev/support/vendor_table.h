/* SPDX-License-Identifier: MIT */
/*
 * The file in which "pmcdev import" keeps the events and metrics that the vendor
 * publishes for one CPU.  The library searches it in place, so that a lookup in the
 * machine's table, which is mapped, touches only a few pages:
 *
 *	struct vendor_table
 *	struct vendor_entry for each event, in the order of pmcs_vendor_order()
 *	struct vendor_entry for each metric, likewise
 *	strings, each ending with a NUL
 *
 * A string is given by its offset in the file.  The importer replaces it only by
 * renaming another, so what is mapped does not change.  It can always be imported
 * again, so a new layout needs a new VENDOR_TABLE_MAGIC and no migration.
 */
#ifndef PMCDEV_SUPPORT_VENDOR_TABLE_H
#define PMCDEV_SUPPORT_VENDOR_TABLE_H

#include <limits.h>

#include "support/base.h"

#define VENDOR_TABLE_MAGIC "pmcdev table 1\n"
#define VENDOR_TABLE_VARIABLE "PMC_TABLE"
#define VENDOR_TABLE_MAX_SIZE (64U << 20)

struct vendor_cpu {
	uint32_t vendor; /* PMC_VENDOR_* */
	uint32_t family, model, stepping;
};

struct vendor_table {
	char magic[16];
	struct vendor_cpu cpu;
	uint32_t size; /* of the whole file */
	uint32_t nr_events, nr_metrics;
	uint32_t source; /* the path of perf or of the lists' directory */
	/* pmcs_vendor_stamp() of that perf, or 0 for a directory. */
	uint64_t stamp;
	uint64_t check; /* pmcs_vendor_table_check() */
};

/* The kind of core that an entry is for.  Only a hybrid CPU's lists name one. */
enum vendor_role {
	ROLE_ANY,
	ROLE_BIG,
	ROLE_ATOM,
	ROLE_LOWPOWER,
	NR_ROLES
};

/* What an event needs, beyond a selector and a side register. */
enum vendor_need {
	NEEDS_NOTHING,
	NEEDS_PEBS,
	NEEDS_ANY_THREAD,
	NEEDS_TSX_FILTER,
	NEEDS_OTHER_REGISTER,
	NR_NEEDS
};

/* An entry's strings.  An event has only the first two, and the rest are empty. */
enum vendor_text {
	TEXT_NAME,
	TEXT_DESCRIPTION,
	TEXT_FORMULA, /* in perf's syntax */
	TEXT_SCALE, /* the number by which its value is multiplied for a report */
	TEXT_UNIT,
	TEXT_GROUPS, /* with blanks between them */
	TEXT_THRESHOLD,
	TEXT_LOCATOR, /* the event to sample, to find where the metric is high */
	NR_TEXTS
};

struct vendor_entry {
	uint64_t config, side; /* of an event, as in struct pmc_encoding */
	uint64_t
		counters; /* the general ones that a list allows it; 0 if none says */
	uint32_t texts[NR_TEXTS];
	uint32_t role, need;
	/*
	 * pmcs_vendor_entry_check().  Each entry has its own, so that damage is
	 * found without reading the whole file.
	 */
	uint64_t check;
};

static inline const struct vendor_entry *
pmcs_vendor_events(const struct vendor_table *table)
{
	return (const struct vendor_entry *)(table + 1);
}

static inline const struct vendor_entry *
pmcs_vendor_metrics(const struct vendor_table *table)
{
	return pmcs_vendor_events(table) + table->nr_events;
}

/* The string at @offset, or an empty one if that is outside the file. */
static inline const char *pmcs_vendor_string(const struct vendor_table *table,
					     uint32_t offset)
{
	return offset < table->size ? (const char *)table + offset : "";
}

/* Compares two names as strcmp() would in lower case. */
int pmcs_vendor_order(const char *a, const char *b);

/* These hash all but the member @check. */
uint64_t pmcs_vendor_table_check(const struct vendor_table *table);
uint64_t pmcs_vendor_entry_check(const struct vendor_table *table,
				 const struct vendor_entry *entry);

/* A number that changes when the file @path does.  0 if there is no such file. */
uint64_t pmcs_vendor_stamp(const char *path);

/* The CPU that runs the caller. */
struct vendor_cpu pmcs_vendor_this_cpu(void);

/*
 * Gives the path of the machine's table for @cpu or, with @is_users, of the user's
 * own.  Returns false if there can be none: root and set-user-ID programs have only
 * the machine's.
 */
bool pmcs_vendor_table_path(const struct vendor_cpu *cpu, bool is_users,
			    char path[PATH_MAX]);

#endif /* PMCDEV_SUPPORT_VENDOR_TABLE_H */
