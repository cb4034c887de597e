// SPDX-License-Identifier: GPL-2.0
/*
 * Placing a lease: finding counters that none of its rivals owns, and compiling
 * its event sets into programs for them; or else finding the reason to refuse
 * it.  admit.c calls this under pmc_mutex, and match.c assigns each set.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>

#include "base/locks.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/program.h"
#include "hw/hw.h"
#include "lease/lease.h"
#include "lease/match.h"
#include "lease/place.h"
#include "lease/request.h"
#include "task/members.h"
#include "task/task.h"

static u64 pmc_last_program_id;		/* under pmc_mutex */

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

/* Refuses with -EBUSY, and describes a rival that owns one of @wanted on @type. */
static int pmc_refuse_leased(const struct pmc_lease *lease, struct task_struct *tsk,
			     unsigned int type, u64 wanted, unsigned int event,
			     struct pmc_lease_request *req)
{
	struct pmc_rivals rivals = { .wanted = wanted, .type = type };

	pmc_rivals_find(&rivals, lease, tsk);
	/* The task that had the rival has exited since the first search. */
	if (!rivals.holder)
		return -EAGAIN;
	pmc_lease_describe(rivals.holder, task_active_pid_ns(current),
			   current_user_ns(), &req->out_holder);
	return pmc_refuse(req, -EBUSY, PMC_REASON_LEASED, event);
}

/*
 * Finds out why a set does not fit.  Starts from the whole PMU, and takes away
 * in turn the firmware's counters, the @forbidden ones and the @leased ones.
 * The first failure is then the most lasting reason, which is the one to
 * report.
 */
static int pmc_refuse_set(struct pmc_matching *m, u64 forbidden, u64 leased,
			  struct task_struct *tsk, struct pmc_lease_request *req)
{
	const struct pmc_hw_type *type = &pmc_hw.types[m->type];
	u64 usable = type->counters | type->sides;
	unsigned int event;

	event = pmc_match(m, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(req, -ENOSPC, PMC_REASON_NO_FIT, event);

	usable &= ~type->firmware;
	event = pmc_match(m, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(req, -ENOSPC, PMC_REASON_FIRMWARE, event);

	usable &= ~forbidden;
	event = pmc_match(m, usable);
	if (event != PMC_NO_EVENT)
		return pmc_refuse(req, -EPERM, PMC_REASON_PRIVILEGED, event);

	event = pmc_match(m, usable & ~leased);
	return pmc_refuse_leased(m->lease, tsk, m->type, m->wanted & usable, event, req);
}

static u64 pmc_selector(const struct pmc_matching *m, unsigned int event)
{
	u32 flags = m->lease->meter.events[event].flags;

	return pmc_match_config(m, event) |
	       ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT |
	       (flags & PMC_EVENT_USER ? ARCH_PERFMON_EVENTSEL_USR : 0) |
	       (flags & PMC_EVENT_KERNEL ? ARCH_PERFMON_EVENTSEL_OS : 0);
}

/* Turns the assignment in @m into @program, whose steps are stored from @step on. */
static void pmc_compile(const struct pmc_matching *m, struct pmc_program *program,
			struct pmc_step *step)
{
	unsigned int i;

	program->counters = m->taken | m->pairs << 1;
	program->sides = m->sides;
	memcpy(program->side_value, m->side_value, sizeof(m->side_value));
	program->steps = step;
	pmc_for_each_counter(i, m->taken) {
		const struct pmc_counter *counter = &pmc_hw.types[m->type].counter[i];

		*step++ = (struct pmc_step){
			.select = pmc_selector(m, m->event_on[i]),
			.mask = counter->mask,
			.top_bit = pmc_top_bit(counter),
			.select_msr = counter->select_msr,
			.rdpmc = counter->rdpmc,
			.slot = offsetof(struct pmc_page, slots[m->event_on[i]]),
			.counter = i,
			.event = m->event_on[i],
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

/* Places every set on core type @t, where rivals own the counters in @leased. */
static int pmc_place_type(struct pmc_lease *lease, unsigned int t, u64 leased,
			  struct task_struct *tsk, struct pmc_lease_request *req)
{
	u64 all = pmc_hw.types[t].counters & ~pmc_hw.types[t].firmware;
	/* Read only once, since it depends on a module parameter that can change. */
	u64 forbidden = lease->holder.privileged ? 0 : pmc_hw_privileged(&pmc_hw.types[t]);
	u64 usable = (all | pmc_hw.types[t].sides) & ~forbidden & ~leased;
	struct pmc_step *step = &lease->steps[t * lease->nr_steps];
	struct pmc_matching m = { .lease = lease, .type = t };

	for (m.set = 0; m.set < lease->meter.nr_sets; m.set++) {
		struct pmc_program *program = &pmc_meter_set(&lease->meter, m.set)[t];

		if (pmc_match(&m, usable) != PMC_NO_EVENT)
			return pmc_refuse_set(&m, forbidden, leased, tsk, req);
		pmc_compile(&m, program, step);
		program->set = program - t;
		step = program->end;
		lease->meter.counters[t] |= program->counters | program->sides;
	}
	pmc_find_steady(lease, t);

	if (!(lease->flags & PMC_LEASE_WHOLE_PMU))
		return 0;
	if (forbidden)
		return pmc_refuse(req, -EPERM, PMC_REASON_PRIVILEGED, 0);
	if (leased)
		return pmc_refuse_leased(lease, tsk, t, leased, 0, req);
	lease->meter.counters[t] |= all;
	return 0;
}

static int pmc_place_around(struct pmc_lease *lease, const struct pmc_rivals *rivals,
			    struct task_struct *tsk, struct pmc_lease_request *req)
{
	unsigned int t;
	int err = 0;

	for (t = 0; t < pmc_hw.nr_types && !err; t++)
		err = pmc_place_type(lease, t, rivals->counters[t], tsk, req);
	return err;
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
 * they need counters that are kept for privileged users, -EBUSY if a rival has
 * the counters, or -EAGAIN if that rival has just gone.
 */
int pmc_place(struct pmc_lease *lease, struct task_struct *tsk,
	      struct pmc_lease_request *req)
{
	struct pmc_rivals rivals = {};
	unsigned int i;
	int err;

	lockdep_assert_held(&pmc_mutex);
	for (i = 0; i < pmc_meter_nr_programs(&lease->meter); i++) {
		lease->meter.programs[i].id = ++pmc_last_program_id;
		lease->meter.programs[i].index = i;
	}

	pmc_rivals_find(&rivals, lease, tsk);
	err = pmc_place_around(lease, &rivals, tsk, req);
	lease->meter.plain = !err && pmc_is_plain(lease);
	if (err != -EBUSY)
		return err;

	/*
	 * -EBUSY invites the user to wait, which is no use if a later set or
	 * type of core can never fit.  So try without rivals, and prefer that
	 * error.
	 */
	rivals = (struct pmc_rivals){};
	err = pmc_place_around(lease, &rivals, tsk, req);
	if (err)
		memset(&req->out_holder, 0, sizeof(req->out_holder));
	return err ?: -EBUSY;
}
