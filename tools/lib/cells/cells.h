/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Groups of cells that several commands write alike, so that their fields cannot
 * drift apart: counters, leases, and counts that are not scaled.  See
 * support/output/writer.h.
 */
#ifndef TOOLS_LIB_CELLS_CELLS_H
#define TOOLS_LIB_CELLS_CELLS_H

#include <pmcdev/plan.h>

#include "../print.h"

/*
 * Puts an object that lists the numbers of the "general" and "fixed" counters in
 * the mask @counters.  @with_side adds its "side" registers.
 */
void put_counter_mask(struct pmcs_writer *writer, const char *name,
		      uint64_t counters, bool with_side);

/*
 * Puts the cells that describe a lease.  @with_members adds how many tasks or
 * CPUs it counts now.
 */
void put_lease_cells(struct pmcs_writer *writer,
		     const struct pmc_lease_info *lease, bool with_members);

/*
 * Returns an event's count as it was read, with its status and its coverage.  If
 * it covers only part of the row's time, it is marked as partly covered instead
 * of being scaled up.
 */
struct pmc_result unscaled_count(const struct pmc_row *row,
				 const struct pmc_value *value);

/*
 * Puts such a count in the cells that those of pmcdev stat begin with: event,
 * count, coverage, mode and status.  @flags are the event's PMC_EVENT_*.
 */
void put_unscaled_count(struct pmcs_writer *writer, const char *event,
			uint32_t flags, struct pmc_result count);

#endif /* TOOLS_LIB_CELLS_CELLS_H */
