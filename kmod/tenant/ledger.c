// SPDX-License-Identifier: GPL-2.0
/*
 * The account of who has which counters: the leases, perf, or the NMI watchdog.
 *
 * perf's share is machine-wide, so it has nothing in common with any lease.  It
 * holds a register for as long as any claim does.  The watchdog holds nothing:
 * after each change it gets the best counter that is left, if there is one.
 */
#include <linux/spinlock.h>

#include "base/params.h"
#include "hw/hw.h"
#include "tenant/ledger.h"
#include "tenant/native.h"

/*
 * Guards this file's variables, and additions to pmc_claim.held.  perf's share
 * can grow inside the scheduler, so this nests inside all other locks, and
 * interrupts are off under it.  A CPU may read the shares without it, as a hint
 * that pmc_ledger_charge() then checks.
 */
static DEFINE_RAW_SPINLOCK(pmc_ledger_lock);
static struct pmc_tenant_state pmc_ledger;
/* For each bit of pmc_shares.leased and .perf, how many leases or claims have it. */
static unsigned int pmc_nr_lessees[PMC_MAX_CORE_TYPES][BITS_PER_TYPE(u64)];
static unsigned int pmc_nr_claimants[PMC_MAX_CORE_TYPES][BITS_PER_TYPE(u64)];
static bool pmc_watchdog_moved;		/* and the CPUs have yet to be told */
static bool pmc_watchdog_expected;	/* written and read without the lock */

/*
 * The watchdog only needs something that ticks.  These are perf's two clocks on
 * each type of core; with no counters if the core lacks one.  Constant while perf
 * is served.
 */
static struct pmc_encoding pmc_cycles[PMC_MAX_CORE_TYPES], pmc_ref_cycles[PMC_MAX_CORE_TYPES];

/* The registers of core type @t that nobody but the watchdog has, apart from @taken. */
static u64 pmc_ledger_free(unsigned int t, u64 taken)
{
	const struct pmc_hw_type *type = &pmc_hw.types[t];
	const struct pmc_shares *shares = &pmc_ledger.shares[t];

	return (type->counters | type->sides) & ~READ_ONCE(type->firmware) & ~taken &
	       ~READ_ONCE(shares->leased) & ~READ_ONCE(shares->perf);
}

/*
 * Returns the counter that the watchdog would have if @taken went too, or 0.  Few
 * want the fixed counter of reference cycles.  Of the rest, the highest is a fixed
 * one if there is any, and is otherwise the last that a task's lease would take.
 */
static u64 pmc_watchdog_choose(unsigned int t, u64 taken)
{
	u64 free = pmc_ledger_free(t, taken);
	u64 options = free & pmc_ref_cycles[t].counters & PMC_ALL_FIXED ?:
		      free & pmc_cycles[t].counters;

	return options ? BIT_ULL(__fls(options)) : 0;
}

/**
 * pmc_tenant_expect_watchdog() - say whether to keep a counter for the watchdog
 * @on: whether the administrator has it on
 *
 * It has no events while it is paused or reconfigured, and must not lose its counter
 * then.  While it has some, it keeps the counter whatever was said here.
 *
 * Context: Any.
 */
void pmc_tenant_expect_watchdog(bool on)
{
	WRITE_ONCE(pmc_watchdog_expected, on);
}

static bool pmc_watchdog_wanted(void)
{
	return READ_ONCE(pmc_ledger.nr_watchdogs) || READ_ONCE(pmc_watchdog_expected);
}

/* Whether to take @taken would stop the watchdog, for a taker who @may_pause it or not. */
static bool pmc_watchdog_objects(unsigned int t, u64 taken, bool may_pause)
{
	if (may_pause && READ_ONCE(pmc_param_pause_watchdog))
		return false;
	return pmc_watchdog_wanted() && (taken & pmc_ledger.shares[t].watchdog) &&
	       !pmc_watchdog_choose(t, taken);
}

static unsigned long pmc_ledger_begin(void)
__acquires(&pmc_ledger_lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pmc_ledger_lock, flags);
	return flags;
}

/* Ends a change, by giving the watchdog the best of what is now left. */
static void pmc_ledger_end(unsigned long flags)
__releases(&pmc_ledger_lock)
{
	unsigned int t;

	pmc_ledger.watchdog_fits = true;
	for (t = 0; t < pmc_hw.nr_types; t++) {
		u64 counter = pmc_watchdog_choose(t, 0);

		if (counter != pmc_ledger.shares[t].watchdog && pmc_ledger.nr_watchdogs)
			WRITE_ONCE(pmc_watchdog_moved, true);
		WRITE_ONCE(pmc_ledger.shares[t].watchdog, counter);
		if (!counter)
			pmc_ledger.watchdog_fits = false;
	}
	raw_spin_unlock_irqrestore(&pmc_ledger_lock, flags);
}

/* Adds @change to the number of @users of each of @registers, and updates their @share. */
static void pmc_ledger_count(u64 *share, unsigned int *users, u64 registers, int change)
{
	u64 now = *share & ~registers;
	unsigned int i;

	pmc_for_each_counter(i, registers) {
		users[i] += change;
		if (users[i])
			now |= BIT_ULL(i);
	}
	WRITE_ONCE(*share, now);
}

/* Returns perf's share of core type @t.  Takes no lock, so it is only a hint. */
u64 pmc_ledger_held(unsigned int t)
{
	return READ_ONCE(pmc_ledger.shares[t].perf);
}

/* How many more general counters perf may take with PMC_REACH_HALF. */
static int pmc_ledger_allowance(unsigned int t)
{
	return pmc_ledger_half(t) - hweight64(pmc_ledger_held(t) & PMC_ALL_GENERAL);
}

/* Returns the registers of core type @t that are within perf's @reach.  Also a hint. */
u64 pmc_ledger_room(unsigned int t, enum pmc_reach reach)
{
	u64 room = pmc_ledger_free(t, 0);

	if (reach < PMC_REACH_MOVE && pmc_watchdog_wanted())
		room &= ~READ_ONCE(pmc_ledger.shares[t].watchdog);
	if (reach == PMC_REACH_HALF && pmc_ledger_allowance(t) <= 0)
		room &= ~PMC_ALL_GENERAL;
	return room;
}

/**
 * pmc_ledger_watchdog() - tell a CPU where to run its watchdog
 * @t: the CPU's type of core
 * @config: gets the event for the selector, if the counter has one
 *
 * Context: Any.  After a change, tenant.c has the CPUs ask again.
 * Return: A mask with one counter; or 0 if none is left.
 */
u64 pmc_ledger_watchdog(unsigned int t, u64 *config)
{
	*config = pmc_cycles[t].config;
	return READ_ONCE(pmc_ledger.shares[t].watchdog);
}

/**
 * pmc_ledger_charge() - have perf hold registers for some claims, all or none
 * @t: the type of core
 * @claims: the claims
 * @needs: the registers for each
 * @nr: the length of both arrays
 * @reach: which registers perf may add to its share
 *
 * Context: Any but NMI.
 * Return: 0; -EAGAIN if pmc_ledger_room() no longer has them; or -ENOSPC if they
 * are more than @reach allows, or would stop a watchdog that may not be paused.
 */
int pmc_ledger_charge(unsigned int t, struct pmc_claim *const *claims, const u64 *needs,
		      unsigned int nr, enum pmc_reach reach)
{
	unsigned long flags;
	u64 more = 0;
	unsigned int i;
	int err = 0;

	for (i = 0; i < nr; i++)
		more |= needs[i] & ~READ_ONCE(claims[i]->held[t]);
	if (!more)
		return 0;

	flags = pmc_ledger_begin();
	more &= ~pmc_ledger.shares[t].perf;
	if (more & ~pmc_ledger_room(t, reach))
		err = -EAGAIN;
	else if (pmc_watchdog_objects(t, more, reach == PMC_REACH_PAUSE) ||
		 (reach == PMC_REACH_HALF &&
		  (int)hweight64(more & PMC_ALL_GENERAL) > max(pmc_ledger_allowance(t), 0)))
		err = -ENOSPC;

	for (i = 0; i < nr && !err; i++) {
		u64 held = claims[i]->held[t];

		pmc_ledger_count(&pmc_ledger.shares[t].perf, pmc_nr_claimants[t],
				 needs[i] & ~held, 1);
		WRITE_ONCE(claims[i]->held[t], held | needs[i]);
	}
	pmc_ledger_end(flags);
	return err;
}

static unsigned int *pmc_ledger_tally(const struct pmc_claim *claim)
{
	return claim->watchdog ? &pmc_ledger.nr_watchdogs : &pmc_ledger.nr_events;
}

/* Enters a new claim, before it is charged.  Under pmc_tenant_lock. */
void pmc_ledger_open(const struct pmc_claim *claim)
{
	unsigned long flags = pmc_ledger_begin();

	WRITE_ONCE(*pmc_ledger_tally(claim), *pmc_ledger_tally(claim) + 1);
	pmc_ledger_end(flags);
}

/* Removes a claim whose event is on no CPU, with all it holds.  Under pmc_tenant_lock. */
void pmc_ledger_close(const struct pmc_claim *claim)
{
	unsigned long flags = pmc_ledger_begin();
	unsigned int t;

	WRITE_ONCE(*pmc_ledger_tally(claim), *pmc_ledger_tally(claim) - 1);
	for (t = 0; t < pmc_hw.nr_types; t++)
		pmc_ledger_count(&pmc_ledger.shares[t].perf, pmc_nr_claimants[t],
				 claim->held[t], -1);
	pmc_ledger_end(flags);
}

/* Does the bookkeeping of pmc_tenant_exclude().  Under pmc_tenant_lock. */
int pmc_ledger_lease(const u64 *counters)
{
	unsigned long flags = pmc_ledger_begin();
	unsigned int t;
	int err = 0;

	for (t = 0; t < pmc_hw.nr_types && !err; t++) {
		if (counters[t] & pmc_ledger.shares[t].perf)
			err = -EAGAIN;
		else if (pmc_watchdog_objects(t, counters[t], true))
			err = -EBUSY;
	}
	for (t = 0; t < pmc_hw.nr_types && !err; t++)
		pmc_ledger_count(&pmc_ledger.shares[t].leased, pmc_nr_lessees[t], counters[t], 1);
	pmc_ledger_end(flags);
	return err;
}

void pmc_ledger_unlease(const u64 *counters)
{
	unsigned long flags = pmc_ledger_begin();
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		pmc_ledger_count(&pmc_ledger.shares[t].leased, pmc_nr_lessees[t], counters[t], -1);
	pmc_ledger_end(flags);
}

/*
 * Whether the watchdog's counter has changed since the last call.  Only changes
 * under pmc_tenant_lock can move it, and the caller holds that lock too.
 */
bool pmc_ledger_watchdog_moved(void)
{
	bool moved = READ_ONCE(pmc_watchdog_moved);

	WRITE_ONCE(pmc_watchdog_moved, false);
	return moved;
}

/**
 * pmc_tenant_look() - tell who has which counters, and how many events perf has
 * @state: gets a consistent copy, which may be out of date at once
 *
 * Context: Any but NMI.
 */
void pmc_tenant_look(struct pmc_tenant_state *state)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pmc_ledger_lock, flags);
	*state = pmc_ledger;
	state->watchdog_wanted = pmc_watchdog_wanted();
	raw_spin_unlock_irqrestore(&pmc_ledger_lock, flags);
}

static void pmc_ledger_clock(unsigned int t, u64 event, struct pmc_encoding *enc)
{
	if (!pmc_native_encode(t, PERF_TYPE_HARDWARE, event, enc))
		pmc_hw_constrain(&pmc_hw.types[t], enc);
}

/* Finds the watchdog's counters: at load, and whenever the firmware's may have changed. */
void pmc_ledger_refresh(void)
{
	unsigned long flags = pmc_ledger_begin();
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++) {
		pmc_ledger_clock(t, PERF_COUNT_HW_CPU_CYCLES, &pmc_cycles[t]);
		pmc_ledger_clock(t, PERF_COUNT_HW_REF_CPU_CYCLES, &pmc_ref_cycles[t]);
	}
	pmc_ledger_end(flags);
}
