// SPDX-License-Identifier: GPL-2.0
/*
 * Placing a lease: finding counters that neither its rivals nor perf have, and
 * compiling its event sets into programs for them; or else finding the reason to
 * refuse it.  admit.c calls this under pmc_mutex, and hw/match.c assigns each set.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>

#include "base/locks.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/program.h"
#include "hw/hw.h"
#include "hw/match.h"
#include "lease/lease.h"
#include "lease/place.h"
#include "lease/request.h"
#include "owner/owner.h"
#include "task/members.h"
#include "task/task.h"
#include "tenant/tenant.h"

/* With fewer general counters than this, PMC_LEASE_LEAVE_ROOM leaves perf none. */
#define PMC_ENOUGH_TO_SPARE	4

/* A counter that wraps only after this many events does so once in hours. */
#define PMC_RARE_WRAP		BIT_ULL(46)

/* The lease that is being placed, and how far that has got. */
struct pmc_placing {
	struct pmc_lease *lease;
	struct task_struct *tsk;	/* that the request names; NULL if machine-wide */
	struct pmc_lease_request *req;
	bool sparing;			/* PMC_LEASE_LEAVE_ROOM applies */
	struct pmc_matching matching;	/* of one set, on one type of core */
	u8 index[PMC_MAX_MATCHED];	/* in the lease, of each of its events */
};

/* Under pmc_mutex.  It is too big for a stack. */
static struct pmc_placing pmc_placing;

/* The last pmc_meter.user given out.  Under pmc_mutex. */
static u64 pmc_last_user;

/* The counters that a lease's rivals own, by type of core. */
struct pmc_rivals {
	u64 counters[PMC_MAX_CORE_TYPES];
	/*
	 * If @wanted is set, @holder gets the first rival that owns one of them
	 * on @type.
	 */
	u64 wanted;
	unsigned int type;
	const struct pmc_lease *holder;
};

static void pmc_rivals_add(struct pmc_rivals *rivals, const struct pmc_lease *rival)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		rivals->counters[t] |= rival->meter.counters[t];
	if (!rivals->holder && (rival->meter.counters[rivals->type] & rivals->wanted))
		rivals->holder = rival;
}

static void pmc_rivals_of_task(struct pmc_rivals *rivals, const struct pmc_task *task)
{
	const struct pmc_context *ctx;

	if (!task || READ_ONCE(task->state) == PMC_TASK_RETIRED)
		return;
	pmc_for_each_context_in(ctx, &task->base.contexts)
		if (!(READ_ONCE(ctx->blocked) & PMC_BLOCK_PRIVILEGE))
			pmc_rivals_add(rivals, pmc_context_lease(ctx));
}

/*
 * Rivals are the leases whose targets can be on one CPU at the same time as
 * that of @lease.  Tasks that are yet to be born can be ignored, since they
 * inherit only leases that some present task has.
 */
static void pmc_rivals_find(struct pmc_rivals *rivals, const struct pmc_lease *lease,
			    const struct task_struct *tsk)
{
	const struct pmc_process *process;
	const struct pmc_lease *other;
	const struct pmc_task *task;

	if (pmc_lease_is_wide(lease)) {
		list_for_each_entry(other, &pmc_leases, node)
			if (cpumask_intersects(other->meter.cpus, lease->meter.cpus))
				pmc_rivals_add(rivals, other);
		return;
	}

	list_for_each_entry(other, &pmc_wide_members, members.wide_node)
		pmc_rivals_add(rivals, other);

	rcu_read_lock();
	if (lease->target == PMC_TARGET_THREAD) {
		pmc_rivals_of_task(rivals, pmc_task_find(tsk));
	} else {
		process = pmc_process_find(lease->target_pid);
		if (process)
			list_for_each_entry_rcu(task, &process->tasks, process_node)
				pmc_rivals_of_task(rivals, task);
	}
	rcu_read_unlock();
}

/* Refuses with -EBUSY, and describes a rival that owns one of @wanted. */
static int pmc_refuse_leased(const struct pmc_placing *p, u64 wanted, unsigned int event)
{
	struct pmc_rivals rivals = { .wanted = wanted, .type = p->matching.type };

	pmc_rivals_find(&rivals, p->lease, p->tsk);
	/* The task that had the rival has exited since the first search. */
	if (!rivals.holder)
		return -EAGAIN;
	pmc_lease_describe(rivals.holder, task_active_pid_ns(current),
			   current_user_ns(), &p->req->out_holder);
	return pmc_refuse(p->req, -EBUSY, PMC_REASON_LEASED, event);
}

/* Likewise, for an event of perf's. */
static int pmc_refuse_perf(const struct pmc_placing *p, u64 wanted, unsigned int event)
{
	if (!pmc_tenant_blame(p->matching.type, wanted, &p->req->out_holder))
		return -EAGAIN;
	return pmc_refuse(p->req, -EBUSY, PMC_REASON_PERF, event);
}

/*
 * Lists the events of @set that this type of core can count.  Those that are in
 * every set go first, which tends to give each the same counter in all sets.
 */
static void pmc_list_set(struct pmc_placing *p, unsigned int set)
{
	const struct pmc_meter *meter = &p->lease->meter;
	struct pmc_matching *m = &p->matching;
	unsigned int pass, i;

	m->nr = 0;
	for (pass = 0; pass < 2; pass++) {
		for (i = 0; i < meter->nr_events && m->nr < PMC_MAX_MATCHED; i++) {
			const struct pmc_event *event = &meter->events[i];

			if (event->set != (pass ? set : PMC_SET_EVERY) ||
			    !event->encoding[m->type].counters)
				continue;
			p->index[m->nr] = i;
			m->events[m->nr++] = event->encoding[m->type];
		}
	}
}

/* Matches the listed set.  Returns an event of the lease that is left over, or PMC_NO_EVENT. */
static unsigned int pmc_match_set(struct pmc_placing *p, u64 usable)
{
	unsigned int event = pmc_match(&p->matching, usable);

	return event == PMC_NO_EVENT ? event : p->index[event];
}

/*
 * Finds out why the listed set does not fit.  Starts from the whole PMU, and takes
 * away in turn the firmware's counters, the @forbidden ones, the @leased ones and
 * those of @perf.  The first failure is then the most lasting reason, which is the
 * one to report.
 */
static int pmc_refuse_set(struct pmc_placing *p, u64 forbidden, u64 leased, u64 perf)
{
	const struct pmc_hw_type *type = &pmc_hw.types[p->matching.type];
	u64 usable = type->counters | type->sides;
	unsigned int event;

	event = pmc_match_set(p, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(p->req, -ENOSPC, PMC_REASON_NO_FIT, event);

	usable &= ~type->firmware;
	event = pmc_match_set(p, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(p->req, -ENOSPC, PMC_REASON_FIRMWARE, event);

	usable &= ~forbidden;
	event = pmc_match_set(p, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(p->req, -EPERM, PMC_REASON_PRIVILEGED, event);

	event = pmc_match_set(p, usable & ~leased);
	if (event != PMC_NO_EVENT)
		return pmc_refuse_leased(p, p->matching.wanted & usable, event);

	usable &= ~leased;
	event = pmc_match_set(p, usable & ~perf);
	return pmc_refuse_perf(p, p->matching.wanted & usable, event);
}

static u64 pmc_selector(const struct pmc_placing *p, unsigned int event)
{
	u32 flags = p->lease->meter.events[p->index[event]].flags;

	return pmc_match_config(&p->matching, event) |
	       ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT |
	       (flags & PMC_EVENT_USER ? ARCH_PERFMON_EVENTSEL_USR : 0) |
	       (flags & PMC_EVENT_KERNEL ? ARCH_PERFMON_EVENTSEL_OS : 0);
}

/* Notes what it means for the switches of @program that it has @event on counter @i. */
static void pmc_classify(const struct pmc_placing *p, struct pmc_program *program,
			 const struct pmc_event *event, unsigned int i)
{
	const struct pmc_counter *counter = &pmc_hw.types[p->matching.type].counter[i];

	if (event->flags & PMC_EVENT_KERNEL)
		program->heritable = false;
	/* The period would end in a stranger, who would get an NMI for nothing. */
	if (event->period) {
		program->sampled |= BIT_ULL(i);
		program->coasts = false;
	}
	/* Anybody can see when an NMI comes, and so how much others have added to a counter. */
	if (!p->lease->holder.privileged && counter->mask - counter->armed < PMC_RARE_WRAP) {
		program->coasts = false;
		p->lease->meter.user = ++pmc_last_user;
	}
}

/* Turns the matched set into @program, whose steps are stored from @step on. */
static void pmc_compile(const struct pmc_placing *p, struct pmc_program *program,
			struct pmc_step *step)
{
	const struct pmc_matching *m = &p->matching;
	unsigned int i;

	program->counters = m->taken | m->pairs << 1;
	program->simple = m->taken && !p->lease->meter.slice && !p->lease->meter.samples;
	program->heritable = m->taken;
	program->coasts = true;
	program->sampled = 0;
	program->sides = m->sides;
	memcpy(program->side_value, m->side_value, sizeof(m->side_value));
	program->steps = step;
	pmc_for_each_counter(i, m->taken) {
		const struct pmc_counter *counter = &pmc_hw.types[m->type].counter[i];
		u8 event = p->index[m->event_on[i]];

		pmc_classify(p, program, &p->lease->meter.events[event], i);
		*step++ = (struct pmc_step){
			.select = pmc_selector(p, m->event_on[i]),
			.mask = counter->mask,
			.top_bit = pmc_top_bit(counter),
			.select_msr = counter->select_msr,
			.rdpmc = counter->rdpmc,
			.slot = offsetof(struct pmc_page, slots[event]),
			.counter = i,
			.event = event,
		};
	}
	program->end = step;
}

/* Returns the counters on which both programs have the same event and selector. */
static u64 pmc_agreement(const struct pmc_program *a, const struct pmc_program *b)
{
	const struct pmc_step *x, *y;
	u64 counters = 0;

	pmc_for_each_step(x, a)
		pmc_for_each_step(y, b)
			if (x->counter == y->counter && x->event == y->event &&
			    x->select == y->select)
				counters |= (pmc_hw_needs_pair(x->select) ? 3ULL : 1) << x->counter;
	return counters;
}

/*
 * Notes the counters of core type @t on which all sets agree, since they can
 * run on through a change of set.  That does not hold if a load may rewrite
 * them, as it does for sampling and to work around PMC_ERRATUM_RESELECT.
 */
static void pmc_find_steady(struct pmc_lease *lease, unsigned int t)
{
	u64 steady = U64_MAX;
	unsigned int set;

	if (lease->meter.nr_sets == 1 || lease->meter.samples ||
	    (pmc_hw.errata & PMC_ERRATUM_RESELECT))
		return;
	for (set = 1; set < lease->meter.nr_sets; set++)
		steady &= pmc_agreement(&lease->meter.programs[t],
					&pmc_meter_set(&lease->meter, set)[t]);
	for (set = 0; set < lease->meter.nr_sets; set++)
		pmc_meter_set(&lease->meter, set)[t].steady = steady;
}

/*
 * Places every set on the @usable registers.  Returns PMC_NO_EVENT, or an event
 * that is left over, whose set then stays listed.
 */
static unsigned int pmc_place_sets(struct pmc_placing *p, u64 usable)
{
	struct pmc_matching *m = &p->matching;
	struct pmc_meter *meter = &p->lease->meter;
	struct pmc_step *step = &p->lease->steps[m->type * p->lease->nr_steps];
	unsigned int set, event;

	m->owned = 0;
	for (set = 0; set < meter->nr_sets; set++) {
		struct pmc_program *program = &pmc_meter_set(meter, set)[m->type];

		pmc_list_set(p, set);
		event = pmc_match_set(p, usable);
		if (event != PMC_NO_EVENT)
			return event;
		pmc_compile(p, program, step);
		program->set = program - m->type;
		step = program->end;
		m->owned |= program->counters | program->sides;
	}
	meter->counters[m->type] = m->owned;
	return PMC_NO_EVENT;
}

/*
 * pmc_place_sets() for PMC_LEASE_LEAVE_ROOM, which leaves out one of the general
 * counters that nobody has.  It does not matter which, so try each.
 */
static unsigned int pmc_place_sparing(struct pmc_placing *p, u64 usable,
				      const struct pmc_shares *shares)
{
	const struct pmc_hw_type *type = &pmc_hw.types[p->matching.type];
	u64 general = type->counters & PMC_ALL_GENERAL;
	u64 free = general & ~type->firmware & ~shares->leased & ~shares->watchdog;
	unsigned int i, event = pmc_place_sets(p, usable);

	if (event != PMC_NO_EVENT || hweight64(general) < PMC_ENOUGH_TO_SPARE ||
	    (shares->perf & general) || (free & ~p->matching.owned))
		return event;
	pmc_for_each_counter(i, free) {
		event = pmc_place_sets(p, usable & ~BIT_ULL(i));
		if (event == PMC_NO_EVENT)
			break;
	}
	return event;
}

/* Places every set on one type of core, where rivals own the counters in @leased. */
static int pmc_place_type(struct pmc_placing *p, u64 leased, const struct pmc_shares *shares)
{
	struct pmc_lease *lease = p->lease;
	unsigned int event, t = p->matching.type;
	u64 all = pmc_hw.types[t].counters & ~pmc_hw.types[t].firmware;
	/* Read only once, since it depends on a module parameter that can change. */
	u64 forbidden = lease->holder.privileged ? 0 : pmc_hw_privileged(&pmc_hw.types[t]);
	u64 usable = (all | pmc_hw.types[t].sides) & ~forbidden & ~leased & ~shares->perf;

	event = p->sparing ? pmc_place_sparing(p, usable & ~shares->watchdog, shares) :
			     pmc_place_sets(p, usable & ~shares->watchdog);
	if (event != PMC_NO_EVENT) {
		if (pmc_place_sets(p, usable) != PMC_NO_EVENT)
			return pmc_refuse_set(p, forbidden, leased, shares->perf);
		if (p->sparing)
			return pmc_refuse(p->req, -ENOSPC, PMC_REASON_ROOM, event);
	}
	pmc_find_steady(lease, t);

	if (!(lease->flags & PMC_LEASE_WHOLE_PMU))
		return 0;
	if (forbidden)
		return pmc_refuse(p->req, -EPERM, PMC_REASON_PRIVILEGED, 0);
	if (leased)
		return pmc_refuse_leased(p, leased, 0);
	if (shares->perf)
		return pmc_refuse_perf(p, shares->perf, 0);
	lease->meter.counters[t] |= all;
	return 0;
}

static int pmc_place_around(struct pmc_placing *p, const struct pmc_rivals *rivals,
			    const struct pmc_tenant_state *tenant)
{
	unsigned int t;
	int err = 0;

	for (t = 0; t < pmc_hw.nr_types && !err; t++) {
		p->matching.type = t;
		err = pmc_place_type(p, rivals->counters[t], &tenant->shares[t]);
	}
	return err;
}

/* Finds what perf and the watchdog have, or will have once the PMU is taken. */
static void pmc_tenant_find(struct pmc_tenant_state *tenant, bool serves)
{
	unsigned int t;

	pmc_tenant_look(tenant);
	if (serves && tenant->watchdog_wanted)
		return;
	for (t = 0; t < pmc_hw.nr_types; t++)
		tenant->shares[t].watchdog = 0;
}

/*
 * Whether this is a task lease with one set, and exactly one counter for each
 * event on every type of core.  Only such a lease can use the read in
 * iface/own.h.
 */
static bool pmc_is_plain(const struct pmc_lease *lease)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (lease->meter.programs[t].end - lease->meter.programs[t].steps !=
		    lease->meter.nr_events ||
		    hweight64(lease->meter.counters[t]) != lease->meter.nr_events)
			return false;
	return lease->meter.nr_sets == 1 && !pmc_lease_is_wide(lease);
}

/**
 * pmc_place() - choose a lease's counters, and compile its programs
 * @lease: from pmc_lease_create(), and not yet listed
 * @tsk: the task that the request names, or NULL if the lease is machine-wide
 * @req: gets the reason for a refusal, and with -EBUSY the rival in the way
 *
 * Context: Under pmc_mutex.
 * Return: 0, -ENOSPC if the events would not fit even without rivals, -EPERM if
 * they need counters that are kept for privileged users, -EBUSY if a rival or
 * perf has the counters, or -EAGAIN if it has just let go of them.
 */
int pmc_place(struct pmc_lease *lease, struct task_struct *tsk,
	      struct pmc_lease_request *req)
{
	bool serves = pmc_owner_state() & PMC_INFO_SERVES_PERF;
	struct pmc_placing *p = &pmc_placing;
	struct pmc_tenant_state tenant;
	struct pmc_rivals rivals = {};
	unsigned int i;
	int err;

	lockdep_assert_held(&pmc_mutex);
	p->lease = lease;
	p->tsk = tsk;
	p->req = req;
	p->sparing = serves && (lease->flags & PMC_LEASE_LEAVE_ROOM) &&
		     !(lease->flags & PMC_LEASE_WHOLE_PMU);
	p->matching.wide = pmc_lease_is_wide(lease);
	for (i = 0; i < pmc_meter_nr_programs(&lease->meter); i++)
		lease->meter.programs[i].index = i;

	pmc_rivals_find(&rivals, lease, tsk);
	pmc_tenant_find(&tenant, serves);
	err = pmc_place_around(p, &rivals, &tenant);
	lease->meter.plain = !err && pmc_is_plain(lease);
	if (err != -EBUSY)
		return err;

	/*
	 * -EBUSY invites the user to wait, which is no use if a later set or
	 * type of core can never fit.  So try on a free PMU, and prefer that
	 * error.
	 */
	rivals = (struct pmc_rivals){};
	tenant = (struct pmc_tenant_state){};
	p->sparing = false;
	err = pmc_place_around(p, &rivals, &tenant);
	if (err)
		memset(&req->out_holder, 0, sizeof(req->out_holder));
	return err ?: -EBUSY;
}
