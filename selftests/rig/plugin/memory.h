/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Caches and TLBs. Each ring of each CPU has its own, indexed by virtual
 * address, so that a program's misses depend neither on which pages it was
 * given nor on how often it was interrupted.
 */
#ifndef RIG_MEMORY_H
#define RIG_MEMORY_H

#include "../oracle.h"
#include "tally.h"

#define WAYS 4

/* The most recently used comes first. */
struct set {
	u64 tags[WAYS];
};

#define SETS(lines) ((lines) / WAYS)

struct memory {
	struct set l1d[SETS(RIG_L1_BYTES / LINE_SIZE)];
	struct set l1i[SETS(RIG_L1_BYTES / LINE_SIZE)];
	struct set l2[SETS(RIG_L2_BYTES / LINE_SIZE)];
	struct set llc[SETS(RIG_LLC_BYTES / LINE_SIZE)];
	struct set dtlb[SETS(RIG_TLB_PAGES)];
	struct set itlb[SETS(RIG_TLB_PAGES)];
};

void memory_access(struct memory *memory, struct tallies *tallies,
		   enum access access, u64 address);

#endif /* RIG_MEMORY_H */
