/* SPDX-License-Identifier: GPL-2.0 */
/* Views: reading the rows of somebody else's every-task lease. */
#ifndef PMC_LEASE_VIEW_H
#define PMC_LEASE_VIEW_H

#include <linux/pmc.h>

struct pmc_context;
struct pmc_lease;
struct pmc_record;

bool pmc_view_shows(const struct pmc_lease *view, const struct pmc_context *ctx);
void pmc_view_export(const struct pmc_lease *view, const struct pmc_context *ctx,
		     struct pmc_record *rec, bool spreads);
int pmc_view_inspect(struct pmc_lease *view);
void pmc_view_collect(const struct pmc_lease *view);
int pmc_view_open(struct pmc_lease *view, struct pmc_lease_request *req);
void pmc_view_update_status(struct pmc_lease *view);
void pmc_view_end(struct pmc_lease *view);

#endif /* PMC_LEASE_VIEW_H */
