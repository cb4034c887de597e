/* SPDX-License-Identifier: GPL-2.0 */
/* A meter is the part of a lease that counts: its events, and whether they are running. */
#ifndef PMC_COUNT_METER_H
#define PMC_COUNT_METER_H

#include <linux/atomic.h>
#include <linux/cpumask.h>

#include "base/holder.h"
#include "count/program.h"
#include "hw/hw.h"

struct pmc_rings;

/*
 * What switches and NMIs need of a lease.  They reach it through a context,
 * under RCU, and take no lock.
 */
struct pmc_meter {
	/*
	 * The selected set's programs, the first's if it rotates, or NULL while
	 * stopped.  Written under the lease's mutex.
	 */
	const struct pmc_program *running;
	/*
	 * CPUs where a context is, or has been since we last looked.  Once
	 * attached, a CPU changes only its own bit, and sets it before reading
	 * @running.
	 */
	struct cpumask *recent_cpus;
	atomic_t status;		/* PMC_STATUS_*; bits are only ever added */
	/* One set, with one counter for each event wherever its tasks have been. */
	bool plain;
	atomic_t seed;			/* for the next context's rotation */

	/* Constant once granted. */
	unsigned int nr_events;
	unsigned int nr_sets;
	bool on_cpus;			/* its contexts are CPUs', and not tasks' */
	bool samples;
	struct pmc_rings *rings;	/* if it samples, or its lease tracks tasks */
	u64 slice;			/* in TSC ticks; 0 unless it rotates */
	struct pmc_event *events;
	struct pmc_program *programs;	/* see pmc_meter_set() */
	u64 counters[PMC_MAX_CORE_TYPES];
	struct cpumask *cpus;		/* where it may count */
	const struct pmc_holder *holder;
};

static inline bool pmc_meter_ended(const struct pmc_meter *meter)
{
	return atomic_read(&meter->status) & PMC_STATUS_ENDED;
}

/* What a task's own counts inherit: another task's gap is not theirs. */
static __always_inline u32 pmc_meter_shared_status(const struct pmc_meter *meter)
{
	return atomic_read(&meter->status) & ~PMC_STATUS_INCOMPLETE;
}

/* A set has a program for each type, and an empty one for CPUs left out. */
static inline struct pmc_program *pmc_meter_set(const struct pmc_meter *meter,
						unsigned int set)
{
	return &meter->programs[set * (pmc_hw.nr_types + 1)];
}

static inline unsigned int pmc_meter_nr_programs(const struct pmc_meter *meter)
{
	return meter->nr_sets * (pmc_hw.nr_types + 1);
}

#endif /* PMC_COUNT_METER_H */
