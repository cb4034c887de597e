/* SPDX-License-Identifier: GPL-2.0 */
/* A meter is the part of a lease that counts: its events, and whether they run. */
#ifndef PMC_COUNT_METER_H
#define PMC_COUNT_METER_H

#include <linux/atomic.h>
#include <linux/cpumask.h>

#include "base/holder.h"
#include "count/program.h"
#include "hw/hw.h"

struct pmc_rings;

/*
 * All that task switches and NMIs need of a lease.  They reach it through a
 * context, under RCU, and take no lock.
 */
struct pmc_meter {
	/*
	 * The programs of the selected set, or of the first set if the lease
	 * rotates; NULL while it is stopped.  Written under the lease's mutex.
	 */
	const struct pmc_program *running;
	/*
	 * The CPUs that a start, stop or read has to interrupt: those that have
	 * had one of the contexts since an update last found none there.  Once
	 * the lease is attached, a CPU changes only its own bit, and sets it
	 * before it reads @running.
	 */
	struct cpumask *recent_cpus;
	atomic_t status;		/* PMC_STATUS_*; bits are only ever added */
	/*
	 * There is one set, with one counter for each event on every CPU where
	 * its tasks have counted.  The read short cut in iface/own.h needs
	 * this.  Set at the grant, and any CPU may clear it.
	 */
	bool plain;
	atomic_t seed;			/* randomises each new context's first turn */

	/* The rest is constant once the lease is granted. */
	unsigned int nr_events;
	unsigned int nr_sets;
	bool on_cpus;			/* its contexts belong to CPUs, not to tasks */
	bool samples;			/* some event has a period */
	u32 stack_size;			/* the most that a sample copies, or 0 */
	struct pmc_rings *rings;	/* if it samples, or its lease tracks tasks */
	u64 *cgroups;			/* the ids that it is confined to, rising; or NULL */
	unsigned int nr_cgroups;
	u64 slice;			/* mean turn in TSC ticks; 0 unless it rotates */
	/*
	 * A number of its own if it must not go on from a value that another lease
	 * has left in a counter, and otherwise 0.  See pmc_pmu.user.
	 */
	u64 user;
	struct pmc_event *events;
	struct pmc_program *programs;	/* see pmc_meter_set() */
	/* The counters and side registers that it owns, on each type of core. */
	u64 counters[PMC_MAX_CORE_TYPES];
	struct cpumask *cpus;		/* where it may count */
	const struct pmc_holder *holder;
};

static inline bool pmc_meter_ended(const struct pmc_meter *meter)
{
	return atomic_read(&meter->status) & PMC_STATUS_ENDED;
}

/*
 * The status bits that apply to each row of the lease.  PMC_STATUS_INCOMPLETE
 * does not: that one task was missed leaves the counts of the others exact.
 */
static __always_inline u32 pmc_meter_shared_status(const struct pmc_meter *meter)
{
	return atomic_read(&meter->status) & ~PMC_STATUS_INCOMPLETE;
}

/*
 * Returns the programs of event set @set, as an array indexed by core type.  An
 * empty one follows, at pmc_hw.nr_types, for CPUs where the lease may not
 * count.
 */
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
