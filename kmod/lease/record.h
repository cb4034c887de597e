/* SPDX-License-Identifier: GPL-2.0 */
/* The records that a read returns. */
#ifndef PMC_LEASE_RECORD_H
#define PMC_LEASE_RECORD_H

#include <linux/pmc.h>

#include "lease/lease.h"

struct pmc_context;

/*
 * What a read returns for one row: a value for each event, and then a struct
 * pmc_spread for each if the read asks for spreads.
 */
struct pmc_record {
	struct pmc_row row;
	struct pmc_value values[];
};

void pmc_context_tally(const struct pmc_context *ctx, struct pmc_record *sum, bool spreads);
void pmc_record_add(const struct pmc_lease *lease, struct pmc_record *sum,
		    const struct pmc_record *rec, bool spreads);
void pmc_context_export(const struct pmc_context *ctx, struct pmc_record *rec, bool spreads);

/* The size of a record without spreads. */
static __always_inline size_t pmc_record_size(const struct pmc_lease *lease)
{
	return sizeof(struct pmc_record) +
	       lease->meter.nr_events * sizeof(struct pmc_value);
}

static inline size_t pmc_full_record_size(const struct pmc_lease *lease, bool spreads)
{
	return pmc_record_size(lease) +
	       spreads * lease->meter.nr_events * sizeof(struct pmc_spread);
}

#endif /* PMC_LEASE_RECORD_H */
