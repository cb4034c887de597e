/* SPDX-License-Identifier: GPL-2.0 */
/* The rows that wait to be read. */
#ifndef PMC_LEASE_QUEUE_H
#define PMC_LEASE_QUEUE_H

#include <linux/list.h>

#include "lease/record.h"

struct pmc_context;
struct pmc_lease;

/* A finished row in pmc_queue.copies.  Its values and spreads follow it in memory. */
struct pmc_copy {
	struct list_head node;
	struct pmc_record record;
};

void pmc_reader_export(const struct pmc_lease *reader, const struct pmc_context *ctx,
		       struct pmc_record *rec, bool spreads);
void pmc_queue_copy(struct pmc_lease *reader, const struct pmc_context *ctx);
void pmc_queue_for_views(const struct pmc_context *ctx);
void pmc_copies_destroy(struct pmc_lease *reader, struct list_head *copies);
void pmc_moves_count_missed(struct pmc_lease *reader, const struct pmc_lease *lease);

#endif /* PMC_LEASE_QUEUE_H */
