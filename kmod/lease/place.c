// SPDX-License-Identifier: GPL-2.0
/* Finding a lease its counters, or the reason why there are none. */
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

static u64 pmc_last_program_id;		/* pmc_mutex */

/* What the other leases own of the target. */
struct pmc_rivals {
	u64 counters[PMC_MAX_CORE_TYPES];
	/* If set, look for a lease that owns one of these on @type. */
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
 * The one rule: rivals are the leases whose targets can share a CPU with ours.
 * Tasks to come need no thought, as they have only what a present one has.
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

/* Names a rival that owns one of @wanted on @type. */
static int pmc_refuse_leased(const struct pmc_lease *lease, struct task_struct *tsk,
			     unsigned int type, u64 wanted, unsigned int event,
			     struct pmc_lease_request *req)
{
	struct pmc_rivals rivals = { .wanted = wanted, .type = type };

	pmc_rivals_find(&rivals, lease, tsk);
	/* Its task has exited since we looked. */
	if (!rivals.holder)
		return -EAGAIN;
	pmc_lease_describe(rivals.holder, task_active_pid_ns(current),
			   current_user_ns(), &req->out_holder);
	return pmc_refuse(req, -EBUSY, PMC_REASON_LEASED, event);
}

/* Takes away one obstacle after another, to blame the most lasting. */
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

/* The counters on which two programs do the very same. */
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

/* Those need not stop while the set changes, if nothing restarts them meanwhile. */
static void pmc_find_steady(struct pmc_lease *lease, unsigned int t)
{
	u64 steady = U64_MAX;
	unsigned int set;

	if (lease->meter.nr_sets == 1 || lease->meter.samples || (pmc_hw.errata & PMC_ERRATUM_RESELECT))
		return;
	for (set = 1; set < lease->meter.nr_sets; set++)
		steady &= pmc_agreement(&lease->meter.programs[t], &pmc_meter_set(&lease->meter, set)[t]);
	for (set = 0; set < lease->meter.nr_sets; set++)
		pmc_meter_set(&lease->meter, set)[t].steady = steady;
}

static int pmc_place_type(struct pmc_lease *lease, unsigned int t, u64 leased,
			  struct task_struct *tsk, struct pmc_lease_request *req)
{
	u64 all = pmc_hw.types[t].counters & ~pmc_hw.types[t].firmware;
	/* Read once: the parameter may change under us. */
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

static bool pmc_is_plain(const struct pmc_lease *lease)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (lease->meter.programs[t].end - lease->meter.programs[t].steps != lease->meter.nr_events ||
		    hweight64(lease->meter.counters[t]) != lease->meter.nr_events)
			return false;
	return lease->meter.nr_sets == 1 && !pmc_lease_is_wide(lease);
}

/* Fills in the counters and programs of @lease, whose task is @tsk, if any. */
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

	/* Waiting is no remedy if another set, or kind of core, can never fit. */
	rivals = (struct pmc_rivals){};
	err = pmc_place_around(lease, &rivals, tsk, req);
	if (err)
		memset(&req->out_holder, 0, sizeof(req->out_holder));
	return err ?: -EBUSY;
}
