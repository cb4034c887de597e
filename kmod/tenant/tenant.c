// SPDX-License-Identifier: GPL-2.0
/*
 * Standing in for the kernel's driver of the core PMU, and taking counters for the
 * events that perf opens meanwhile.  owner/ has us enter and leave, and lease/
 * tells us which counters are not perf's to have.
 *
 * A second struct pmu would get no generic events, so we replace the methods of
 * the driver's own.  That is done only while no event exists, so a call that is in
 * flight can only be to event_init, pmu_disable or pmu_enable.  Each of those does
 * no harm on the wrong side of a swap.
 */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>

#include "base/params.h"
#include "base/wait.h"
#include "count/cpu.h"
#include "hw/hw.h"
#include "tenant/claim.h"
#include "tenant/fit.h"
#include "tenant/ledger.h"
#include "tenant/native.h"
#include "tenant/serve.h"
#include "tenant/tenant.h"

/* The most claims that an open looks through, for others with the same target. */
#define PMC_MAX_NEIGHBOURS	256

/*
 * Serialises the swaps, opens and closes, and changes to what is leased; and
 * guards the variables below.  Process context only, with interrupts on: IPIs are
 * waited for under it.  perf calls us under its context's mutex and the hotplug
 * lock, so this nests inside those, as it does inside pmc_mutex and
 * pmc_owner_lock.
 */
static DEFINE_SPINLOCK(pmc_tenant_lock);
static bool pmc_serving;		/* also read without the lock */
static bool pmc_had_events;		/* at any time since the load */
static DEFINE_HASHTABLE(pmc_claims, 10);	/* all but the watchdog's, by target */
static DEFINE_PER_CPU(unsigned int, pmc_watchdogs);	/* its events on each CPU */
static struct pmc_fit pmc_group_fit;	/* scratch space */

/* Tasks that are in pmc_tenant_destroy().  The module must outlast them. */
static atomic_t pmc_nr_destroying;
/* NULL if this kernel's driver is not one that we can stand in for. */
static const struct pmc_tenant_calls *pmc_tenant_calls __ro_after_init;

static bool pmc_runs_watchdog(int id, void *unused)
{
	return per_cpu(pmc_watchdogs, id);
}

/*
 * Ends a change.  If that has moved the watchdog, no CPU has it on its old counter
 * by the time that anybody else gets the lock.
 */
static void pmc_tenant_unlock(bool tell)
__releases(&pmc_tenant_lock)
{
	if (pmc_ledger_watchdog_moved())
		on_each_cpu_cond(pmc_runs_watchdog, pmc_serve_reload, NULL, true);
	if (tell && pmc_serving)
		pmc_tenant_calls->changed();
	spin_unlock(&pmc_tenant_lock);
}

static unsigned long pmc_claim_key(const struct pmc_claim *claim)
{
	return (unsigned long)claim->task + claim->cpu;
}

/* Returns what the other claims with the same target hold on core type @t. */
static u64 pmc_neighbours_hold(const struct pmc_claim *claim, unsigned int t)
{
	const struct pmc_claim *other;
	unsigned int seen = 0;
	u64 held = 0;

	hash_for_each_possible(pmc_claims, other, node, pmc_claim_key(claim)) {
		if (++seen > PMC_MAX_NEIGHBOURS)
			break;
		if (other->task == claim->task && other->cpu == claim->cpu)
			held |= READ_ONCE(other->held[t]);
	}
	return held;
}

/* Adds @member of a group to @fit, if it is on our counters.  Returns what it holds. */
static u64 pmc_group_add(struct pmc_fit *fit, const struct perf_event *member)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++) {
		if (member->pmu == pmc_native_pmus[t]) {
			pmc_fit_add(fit, pmc_claim_of(member));
			return READ_ONCE(pmc_claim_of(member)->held[fit->matching.type]);
		}
	}
	return 0;
}

/*
 * Has perf hold enough counters of core type @t for the group of @event, with its
 * new @claim.  perf holds the leader's mutex, so the group cannot change.
 */
static int pmc_group_take(struct perf_event *event, struct pmc_claim *claim, unsigned int t)
{
	struct perf_event *sibling, *leader = event->group_leader;
	enum pmc_reach furthest = claim->privileged ? PMC_REACH_PAUSE : PMC_REACH_MOVE;
	struct pmc_fit *fit = &pmc_group_fit;
	u64 own = 0, others;

	pmc_fit_begin(fit, t);
	if (leader != event) {
		own = pmc_group_add(fit, leader);
		for_each_sibling_event(sibling, leader)
			own |= pmc_group_add(fit, sibling);
	}
	pmc_fit_add(fit, claim);

	/*
	 * Best is a counter that the target's other events do not have.  Failing
	 * that, share theirs, and perf will rotate them.
	 */
	others = pmc_neighbours_hold(claim, t) & ~own;
	if (pmc_fit_find(fit, others, leader->attr.pinned ? PMC_REACH_FREE : PMC_REACH_HALF) ||
	    pmc_fit_find(fit, 0, PMC_REACH_FREE) || pmc_fit_find(fit, 0, furthest))
		return 0;

	/* At -EINVAL, perf's tools split the group and try again. */
	if (fit->matching.nr > 1 &&
	    (claim->encoding[t].counters &
	     (pmc_ledger_held(t) | pmc_ledger_room(t, furthest))))
		return -EINVAL;
	return -EBUSY;
}

/* Enters a new claim, and takes counters for it.  After a failure nothing is left of it. */
static int pmc_tenant_admit(struct perf_event *event, struct pmc_claim *claim)
{
	unsigned int t;
	int err = 0;

	pmc_had_events = true;
	pmc_ledger_open(claim);
	if (claim->watchdog) {
		per_cpu(pmc_watchdogs, claim->cpu)++;
		return 0;
	}

	for (t = 0; t < pmc_hw.nr_types && !err; t++)
		if (claim->encoding[t].counters)
			err = pmc_group_take(event, claim, t);
	if (err)
		pmc_ledger_close(claim);
	else
		hash_add(pmc_claims, &claim->node, pmc_claim_key(claim));
	return err;
}

/* Whether the ledger has just @nr events of the watchdog. */
static bool pmc_watchdogs_number(unsigned int nr)
{
	struct pmc_tenant_state state;

	pmc_tenant_look(&state);
	return state.nr_watchdogs == nr;
}

/* perf calls this as it frees an event.  Inherited copies need no such call. */
static void pmc_tenant_destroy(struct perf_event *event)
{
	struct pmc_claim *claim = pmc_claim_of(event);

	atomic_inc(&pmc_nr_destroying);
	spin_lock(&pmc_tenant_lock);
	pmc_ledger_close(claim);
	if (claim->watchdog)
		per_cpu(pmc_watchdogs, claim->cpu)--;
	else
		hash_del(&claim->node);
	pmc_tenant_unlock(!claim->watchdog || pmc_watchdogs_number(0));
	pmc_claim_destroy(claim);
	atomic_dec(&pmc_nr_destroying);
}

static int pmc_tenant_open(struct perf_event *event)
{
	struct pmc_claim *claim = pmc_claim_create(event);
	bool serving;
	int err = 0;

	if (IS_ERR(claim))
		return PTR_ERR(claim);

	spin_lock(&pmc_tenant_lock);
	serving = pmc_serving;
	if (serving)
		err = pmc_tenant_admit(event, claim);
	pmc_tenant_unlock(!claim->watchdog || pmc_watchdogs_number(1));

	if (serving && !err) {
		event->pmu_private = claim;
		event->destroy = pmc_tenant_destroy;
		return 0;
	}
	pmc_claim_destroy(claim);
	/* If the PMU has just gone back, the kernel's driver is ready for the event. */
	return serving ? err : pmc_native_methods.event_init(event);
}

static int pmc_tenant_event_init(struct perf_event *event)
{
	if (!event->parent)
		return pmc_tenant_open(event);
	if (event->parent->pmu != event->pmu)
		return -ENOENT;

	/* No swap can happen while the parent exists, so the flag tells whose it is. */
	if (!READ_ONCE(pmc_serving))
		return pmc_native_methods.event_init(event);
	/* Any error here would fail the fork. */
	event->pmu_private = pmc_claim_of(event->parent);
	return 0;
}

/* Whether nobody else has replaced a method since we loaded. */
static bool pmc_methods_are_native(void)
{
	bool same = true;
	unsigned int t;

#define PMC_COMPARE(name) (same &= pmc_native_pmus[t]->name == pmc_native_methods.name)
	for (t = 0; t < pmc_hw.nr_types; t++) {
		PMC_FOR_EACH_METHOD(PMC_COMPARE);
		PMC_COMPARE(event_init);
	}
#undef PMC_COMPARE
	return same;
}

static void pmc_set_methods(const struct pmu *methods)
{
	unsigned int t;

#define PMC_SET(name) WRITE_ONCE(pmc_native_pmus[t]->name, methods->name)
	for (t = 0; t < pmc_hw.nr_types; t++)
		PMC_FOR_EACH_METHOD(PMC_SET);
#undef PMC_SET
}

static void pmc_set_event_init(int (*event_init)(struct perf_event *event))
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++) {
		/* Whoever calls the new one sees all that we have written before. */
		smp_store_release(&pmc_native_pmus[t]->event_init, event_init);
	}
}

/* Whether pmc_tenant_enter() is likely to succeed.  Any context. */
bool pmc_tenant_possible(void)
{
	return pmc_tenant_calls && READ_ONCE(pmc_param_serve_perf);
}

/**
 * pmc_tenant_enter() - begin to serve perf's events, if we can and may
 *
 * The module is pinned until pmc_tenant_leave() succeeds.
 *
 * Context: The job of owner/owner.c.  It has reserved the counters, so perf has no
 * event on them, and no CPU has been prepared yet.
 * Return: true if we serve them from now on.
 */
bool pmc_tenant_enter(void)
{
	if (!pmc_tenant_possible())
		return false;
	if (!pmc_methods_are_native()) {
		pr_notice_once("perf will not work beside leases: something has changed its driver\n");
		return false;
	}

	__module_get(THIS_MODULE);
	spin_lock(&pmc_tenant_lock);
	pmc_ledger_refresh();
	WRITE_ONCE(pmc_serving, true);
	WRITE_ONCE(pmc_borrower, &pmc_serve_borrower);
	pmc_set_methods(&pmc_serve_methods);
	pmc_set_event_init(pmc_tenant_event_init);
	spin_unlock(&pmc_tenant_lock);
	return true;
}

/**
 * pmc_tenant_leave() - hand perf back to the kernel's driver, unless it has events
 *
 * event_init is restored last.  So an open that comes meanwhile waits for our
 * lock, and then finds that driver ready.
 *
 * Context: The job of owner/owner.c, after pmc_tenant_enter() has succeeded.  No
 * lease exists or can begin.  It waits for IPIs, but does not sleep.
 * Return: true if done; false if there is an event, even the watchdog's.
 */
bool pmc_tenant_leave(void)
{
	struct pmc_tenant_state state;
	bool idle;

	spin_lock(&pmc_tenant_lock);
	pmc_tenant_look(&state);
	idle = !state.nr_events && !state.nr_watchdogs;
	if (idle) {
		WRITE_ONCE(pmc_serving, false);
		WRITE_ONCE(pmc_borrower, NULL);
		pmc_set_methods(&pmc_native_methods);
		pmc_tenant_calls->give_back();
		pmc_set_event_init(pmc_native_methods.event_init);
		module_put(THIS_MODULE);
	}
	spin_unlock(&pmc_tenant_lock);
	return idle;
}

/**
 * pmc_tenant_exclude() - keep perf and the watchdog off a new lease's counters
 * @counters: the lease's, by type of core
 *
 * If the watchdog is on one of them, it has moved or stopped on every CPU when
 * this returns.
 *
 * Context: Process context, with interrupts on.  It may wait for IPIs.
 * Return: 0; -EAGAIN if perf has just taken one of them; or -EBUSY if the watchdog
 * would have to stop, and the parameter pause_watchdog forbids that.
 */
int pmc_tenant_exclude(const u64 *counters)
{
	int err;

	spin_lock(&pmc_tenant_lock);
	err = pmc_ledger_lease(counters);
	pmc_tenant_unlock(true);
	return err;
}

/**
 * pmc_tenant_readmit() - undo pmc_tenant_exclude(), for a lease that has ended
 * @counters: the lease's, on which no CPU counts for it any more
 *
 * Context: Process context, with interrupts on.  It may wait for IPIs.
 */
void pmc_tenant_readmit(const u64 *counters)
{
	spin_lock(&pmc_tenant_lock);
	pmc_ledger_unlease(counters);
	pmc_tenant_unlock(true);
}

/**
 * pmc_tenant_blame() - find who has opened an event that is in a lease's way
 * @type: the type of core
 * @counters: the registers that the lease would want there
 * @info: gets that process, as the caller's namespaces have it, and perf's share
 *
 * Context: Process context.
 * Return: false if perf no longer holds any of them.
 */
bool pmc_tenant_blame(unsigned int type, u64 counters, struct pmc_lease_info *info)
{
	const struct pmc_claim *claim;
	unsigned int bucket, t;

	spin_lock(&pmc_tenant_lock);
	hash_for_each(pmc_claims, bucket, claim, node)
		if (READ_ONCE(claim->held[type]) & counters)
			break;
	if (claim) {
		*info = (struct pmc_lease_info){
			.target = PMC_TARGET_CPUS,
			.pid = pid_vnr(claim->pid),
			.uid = from_kuid_munged(current_user_ns(), claim->uid),
		};
		memcpy(info->comm, claim->comm, sizeof(info->comm));
		for (t = 0; t < pmc_hw.nr_types; t++)
			info->counters[t] = pmc_ledger_held(t);
	}
	spin_unlock(&pmc_tenant_lock);
	return claim;
}

static int pmc_fence_event_init(struct perf_event *event)
{
	return -ENOENT;
}

/*
 * A driver with no events.  To unregister one is a module's only way to wait for
 * all the calls that perf has begun to any driver's event_init.
 */
static struct pmu pmc_fence_pmu = {
	.task_ctx_nr = perf_invalid_context,
	.event_init = pmc_fence_event_init,
};

/**
 * pmc_tenant_init() - find out whether we can serve perf on this kernel
 * @calls: the callbacks, which must last until pmc_tenant_exit()
 *
 * Context: Module load, once the CPUs have been identified.
 * Return: 0, even if we cannot; or an error such as -ENOMEM.
 */
int __init pmc_tenant_init(const struct pmc_tenant_calls *calls)
{
	int err = pmc_hw.nr_types ? pmc_native_init() : -ENODEV;

	if (err)
		return err == -ENOMEM ? err : 0;
	err = pmc_serve_init();
	if (err)
		return err;
	err = perf_pmu_register(&pmc_fence_pmu, KBUILD_MODNAME "_tenant", -1);
	if (err) {
		pmc_serve_exit();
		return err;
	}
	pmc_ledger_refresh();
	pmc_tenant_calls = calls;
	return 0;
}

/*
 * We are not serving, or the module would be pinned.  But a CPU may have fetched one
 * of our methods before the last swap, or not have returned from closing an event.
 * Unregistering also waits for a grace period, and so for calls with interrupts off.
 */
void pmc_tenant_exit(void)
{
	if (!pmc_tenant_calls)
		return;
	perf_pmu_unregister(&pmc_fence_pmu);
	if (pmc_had_events)
		pmc_drain(&pmc_nr_destroying);
	pmc_serve_exit();
}
