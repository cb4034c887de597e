/* SPDX-License-Identifier: MIT */
/*
 * The events and metrics that the vendor publishes, as "pmcdev import" stored them.
 * native.c, names.c and formula/ look names up here, and only those that are not
 * built in: a program that uses just presets never opens the table.  Any thread may
 * make these calls, and what they return lasts for good.
 */
#ifndef PMCDEV_EVENT_VENDOR_H
#define PMCDEV_EVENT_VENDOR_H

#include "event/event.h"
#include "metric/metric.h"
#include "support/vendor_table.h"

/* Before a metric or a group, this means the vendor's, even if we have one too. */
#define VENDOR_PREFIX "perf::"

/* vendor_file.c */

/*
 * Returns the table for the CPU of @info.  If there is no sound one, returns NULL
 * and points *@why at the cause and its remedy.
 */
const struct vendor_table *pmci_vendor_table(const struct pmc_info *info,
					     const char **why);

/* Returns NULL if @entry is as it was written, and otherwise what to tell the user. */
const char *pmci_vendor_damage(const struct vendor_table *table,
			       const struct vendor_entry *entry);

/* vendor.c */

/*
 * Sets the selector and the side value in @encoding for the event @name on this
 * @type of core.  Fails with -EOPNOTSUPP if the module cannot count it, and with
 * -ENOENT if it is not found.  *@why is then NULL, unless there is no table.
 */
int pmci_vendor_encode(const struct pmc_info *info, unsigned int type,
		       const char *name, struct pmc_encoding *encoding,
		       const char **why);

/* Whether the table has the event @name, for any kind of core. */
bool pmci_vendor_has_event(const struct pmc_info *info, const char *name);

/* Visits each event of the table once. */
int pmci_vendor_walk_events(const struct pmc_info *info, name_visitor visit,
			    void *context);

/*
 * Fills in @metric if the table has one called @name that is for all the @types of
 * core, a mask.  Returns 0, or -ENOENT without setting pmc_error().  Returns
 * -EOPNOTSUPP, and sets it, if the metric is damaged or only for other cores.
 */
int pmci_vendor_metric(const struct pmc_info *info, unsigned int types,
		       const char *name, struct metric *metric);

/*
 * Finds the next metric that is for some of this CPU's cores, by the order of their
 * names.  *@index begins at 0.  Returns a mask of its types of core, or 0 at the end.
 * Fails with -EOPNOTSUPP if the next is damaged, since it may belong to any group.
 */
int pmci_vendor_next_metric(const struct pmc_info *info, size_t *index,
			    struct metric *metric);

#endif /* PMCDEV_EVENT_VENDOR_H */
