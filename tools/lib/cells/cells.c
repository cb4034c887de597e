// SPDX-License-Identifier: GPL-2.0
/* Cells that list, info, monitor and report share.  cells.h describes each call. */
#include <math.h>

#include "cells.h"

static void put_bit_numbers(struct pmcs_writer *writer, const char *name,
			    uint64_t bits)
{
	pmcs_begin_array(writer, name);
	for (; bits; bits &= bits - 1)
		pmcs_put_count(writer, NULL, true, __builtin_ctzll(bits));
	pmcs_end_array(writer);
}

void put_counter_mask(struct pmcs_writer *writer, const char *name,
		      uint64_t counters, bool with_side)
{
	pmcs_begin_object(writer, name);
	put_bit_numbers(writer, "general", counters & PMC_ALL_GENERAL);
	put_bit_numbers(writer, "fixed",
			(counters & PMC_ALL_FIXED) >> PMC_FIXED_BASE);
	if (with_side)
		put_bit_numbers(writer, "side", counters >> PMC_SIDE_BASE);
	pmcs_end_object(writer);
}

void put_lease_cells(struct pmcs_writer *writer,
		     const struct pmc_lease_info *lease, bool with_members)
{
	pmcs_put_count(writer, "id", true, lease->id);
	pmcs_put_count(writer, "pid", true, lease->pid);
	pmcs_put_count(writer, "uid", true, lease->uid);
	pmcs_put_text(writer, "comm", lease->comm);
	pmcs_put_text(writer, "target", target_name(lease->target));
	pmcs_put_count(writer, "target_pid", true, lease->target_pid);
	pmcs_put_count(writer, "members", with_members, lease->nr_members);
	pmcs_put_count(writer, "nr_events", true, lease->nr_events);
	pmcs_put_text(writer, "status", pmc_status_name(lease->status));
	pmcs_put_bool(writer, "inherit", true,
		      lease->flags & PMC_LEASE_INHERIT);
	pmcs_put_bool(writer, "whole_pmu", true,
		      lease->flags & PMC_LEASE_WHOLE_PMU);
}

struct pmc_result unscaled_count(const struct pmc_row *row,
				 const struct pmc_value *value)
{
	/* pmc_estimate() scales up to this time, so it leaves the count alone. */
	const struct pmc_spread spread = { .time_eligible =
						   value->time_running };
	struct pmc_result count = { .size = sizeof(count) };

	must(pmc_estimate(row, value, &spread, &count));
	return count;
}

void put_unscaled_count(struct pmcs_writer *writer, const char *event,
			uint32_t flags, struct pmc_result count)
{
	/*
	 * This rounds down to six places, so that only a complete count shows 1.
	 * The small addend keeps 0.29, which no double holds exactly, from
	 * becoming 0.289999.
	 */
	double coverage = floor(1e6 * count.coverage + 1e-9) / 1e6;

	pmcs_put_text(writer, "event", event);
	pmcs_put_count(writer, "count",
		       pmcs_or_null(!(count.status & PMC_STATUS_NOT_COUNTED)),
		       count.raw);
	pmcs_put_number(writer, "coverage", true, "%g", coverage);
	pmcs_put_text(writer, "mode", pmcs_mode_name(flags));
	pmcs_put_text(writer, "status", pmc_status_name(count.status));
}
