// SPDX-License-Identifier: GPL-2.0
/*
 * Checking a user's request, and building from it a lease that has its events
 * and memory but no counters yet; and freeing a lease.  admit.c calls this
 * before it takes any lock.  Checks that depend on the target's task are in
 * attach.c, and those that depend on other leases in place.c.
 */
#include <linux/random.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/clock.h"
#include "base/holder.h"
#include "base/kick.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/ring.h"
#include "hw/hw.h"
#include "lease/lease.h"
#include "lease/queue.h"
#include "lease/request.h"
#include "task/members.h"
#include "task/track.h"

#define PMC_LEASE_FLAGS	(PMC_LEASE_START | PMC_LEASE_INHERIT |		\
			 PMC_LEASE_ON_EXEC | PMC_LEASE_WHOLE_PMU |	\
			 PMC_LEASE_PUBLISH | PMC_LEASE_ROTATE |		\
			 PMC_LEASE_TRACK | PMC_LEASE_DRY_RUN |		\
			 PMC_LEASE_BOUND | PMC_LEASE_MOVES |		\
			 PMC_LEASE_PROMPT | PMC_LEASE_LEAVE_ROOM |	\
			 PMC_LEASE_STACKS | PMC_LEASE_WAKE_ON_MAP)
#define PMC_EVENT_MODES	(PMC_EVENT_USER | PMC_EVENT_KERNEL)
#define PMC_EVENT_SAMPLING (PMC_EVENT_FREQUENCY | PMC_EVENT_JITTER |	\
			    PMC_EVENT_CALLCHAIN | PMC_EVENT_THRESHOLD)

#define PMC_DEFAULT_SLICE_US	2000

/* The most bytes in a request's CPU bitmap: more bits than any kernel has CPUs. */
#define PMC_MAX_CPUS_SIZE	PAGE_SIZE

static int pmc_request_check_view(struct pmc_lease_request *req)
{
	if ((req->flags & ~PMC_LEASE_MOVES) || req->pid || req->events || req->nr_events ||
	    req->event_size || req->cpus_size || req->slice_us || req->stack_size ||
	    req->cgroups || req->nr_cgroups)
		return pmc_refuse(req, -EINVAL, PMC_REASON_REQUEST, 0);
	if (req->max_exited > PMC_MAX_EXITED_ROWS)
		return pmc_refuse(req, -E2BIG, PMC_REASON_LIMIT, 0);
	return 0;
}

static bool pmc_stack_size_is_valid(const struct pmc_lease_request *req)
{
	return !req->stack_size == !(req->flags & PMC_LEASE_STACKS) &&
	       req->stack_size <= PMC_MAX_STACK_SIZE && IS_ALIGNED(req->stack_size, sizeof(u64));
}

/* Checks the request itself, but not the arrays that it points to. */
static int pmc_request_check(struct pmc_lease_request *req)
{
	bool wide = req->target >= PMC_TARGET_ALL_TASKS;
	u32 task_flags = PMC_LEASE_INHERIT | PMC_LEASE_ON_EXEC;

	if ((req->flags & ~PMC_LEASE_FLAGS) || req->target > PMC_TARGET_VIEW)
		return pmc_refuse(req, -EOPNOTSUPP, PMC_REASON_REQUEST, 0);
	if (req->target == PMC_TARGET_VIEW)
		return pmc_request_check_view(req);
	if (!req->nr_events || req->event_size < PMC_EVENT_MIN_SIZE ||
	    !req->cpus != !req->cpus_size || !pmc_stack_size_is_valid(req) ||
	    ((req->flags & PMC_LEASE_WAKE_ON_MAP) && !(req->flags & PMC_LEASE_TRACK)) ||
	    ((req->flags & PMC_LEASE_MOVES) && req->target != PMC_TARGET_ALL_TASKS) ||
	    !req->cgroups != !req->nr_cgroups ||
	    (req->cgroups && !(req->flags & PMC_LEASE_MOVES)) ||
	    ((req->flags & PMC_LEASE_BOUND) &&
	     (req->target != PMC_TARGET_PROCESS || req->pid || (req->flags & task_flags))) ||
	    (req->slice_us && (!(req->flags & PMC_LEASE_ROTATE) ||
			       req->slice_us < PMC_MIN_SLICE_US ||
			       req->slice_us > PMC_MAX_SLICE_US)) ||
	    (wide ? req->pid || (req->flags & task_flags) : req->cpus))
		return pmc_refuse(req, -EINVAL, PMC_REASON_REQUEST, 0);
	if (req->nr_events > PMC_MAX_EVENTS || req->event_size > PAGE_SIZE ||
	    req->max_exited > PMC_MAX_EXITED_ROWS || req->nr_cgroups > PMC_MAX_CGROUPS ||
	    req->cpus_size > PMC_MAX_CPUS_SIZE)
		return pmc_refuse(req, -E2BIG, PMC_REASON_LIMIT, 0);
	if (!pmc_hw.nr_types)
		return pmc_refuse(req, -ENODEV, PMC_REASON_NO_PMU, 0);
	return 0;
}

/* A name must be terminated, not empty, and printable ASCII without space or '@'. */
static bool pmc_name_is_valid(const char *name)
{
	const char *next = name;

	/*
	 * The loop needs a NUL to stop at.  Usually the last byte is one, so
	 * try that first.
	 */
	if (name[PMC_NAME_SIZE - 1] && !memchr(name, 0, PMC_NAME_SIZE))
		return false;
	while ((u8)(*next - '!') <= '~' - '!' && *next != '@')
		next++;
	return !*next && next != name;
}

static int pmc_encodings_check(struct pmc_lease *lease, unsigned int i,
			       struct pmc_lease_request *req)
{
	bool anywhere = false;
	unsigned int t;
	u32 reason;
	int err;

	for (t = 0; t < pmc_hw.nr_types; t++) {
		struct pmc_encoding *enc = &lease->meter.events[i].encoding[t];

		if (!enc->counters)
			continue;
		err = pmc_hw_check(&pmc_hw.types[t], enc, &reason);
		if (err)
			return pmc_refuse(req, err, reason, i);
		anywhere = true;
	}
	return anywhere ? 0 : pmc_refuse(req, -EINVAL, PMC_REASON_ENCODING, i);
}

static bool pmc_period_is_valid(const struct pmc_event *event)
{
	u32 flags = event->flags & PMC_EVENT_SAMPLING;

	if (!event->period)
		return !flags;
	if ((flags & PMC_EVENT_THRESHOLD) && flags != PMC_EVENT_THRESHOLD)
		return false;
	return event->period <= (flags & PMC_EVENT_FREQUENCY ? PMC_MAX_FREQUENCY : PMC_MAX_PERIOD);
}

/* Checks event @i, and counts the lease's sets, which must come in order. */
static int pmc_event_check(struct pmc_lease *lease, unsigned int i,
			   struct pmc_lease_request *req)
{
	struct pmc_event *event = &lease->meter.events[i];
	int err;

	if (event->flags & ~(PMC_EVENT_MODES | PMC_EVENT_SAMPLING))
		return pmc_refuse(req, -EOPNOTSUPP, PMC_REASON_EVENT, i);
	if (event->set == lease->meter.nr_sets)
		lease->meter.nr_sets++;
	if (!(event->flags & PMC_EVENT_MODES) ||
	    (event->set != PMC_SET_EVERY && event->set != lease->meter.nr_sets - 1))
		return pmc_refuse(req, -EINVAL, PMC_REASON_EVENT, i);
	if (lease->meter.nr_sets > PMC_MAX_SETS)
		return pmc_refuse(req, -E2BIG, PMC_REASON_LIMIT, i);
	if (!pmc_name_is_valid(event->name))
		return pmc_refuse(req, -EINVAL, PMC_REASON_NAME, i);
	if (!pmc_period_is_valid(event))
		return pmc_refuse(req, -EINVAL, PMC_REASON_PERIOD, i);
	if (event->period)
		lease->meter.samples = true;

	err = pmc_encodings_check(lease, i, req);
	if (err)
		return err;

	if (!(event->flags & PMC_EVENT_KERNEL))
		return 0;
	if (!lease->holder.privileged)
		return pmc_refuse(req, -EPERM, PMC_REASON_KERNEL_MODE, i);
	if (security_locked_down(LOCKDOWN_PERF))
		return pmc_refuse(req, -EPERM, PMC_REASON_LOCKDOWN, i);
	return 0;
}

static int pmc_request_events(struct pmc_lease *lease,
			      struct pmc_lease_request *req)
{
	const char __user *from = u64_to_user_ptr(req->events);
	size_t size = req->nr_events * sizeof(*lease->meter.events);
	unsigned int i;
	int err = 0;

	lease->meter.events = kmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!lease->meter.events)
		return -ENOMEM;
	lease->meter.nr_events = req->nr_events;

	if (likely(req->event_size == sizeof(*lease->meter.events)))
		err = copy_from_user(lease->meter.events, from, size) ? -EFAULT : 0;
	else
		for (i = 0; i < req->nr_events && !err; i++, from += req->event_size)
			err = copy_struct_from_user(&lease->meter.events[i],
						    sizeof(*lease->meter.events),
						    from, req->event_size);

	for (i = 0; i < req->nr_events && !err; i++)
		err = pmc_event_check(lease, i, req);
	return err;
}

/*
 * Works out how many steps the sets can need, and the length of a turn if they
 * rotate.
 */
static void pmc_request_sets(struct pmc_lease *lease, const struct pmc_lease_request *req)
{
	unsigned int i;

	lease->meter.nr_sets = max(lease->meter.nr_sets, 1U);
	for (i = 0; i < lease->meter.nr_events; i++)
		lease->nr_steps += lease->meter.events[i].set == PMC_SET_EVERY ?
				   lease->meter.nr_sets : 1;
	lease->nr_steps = min(lease->nr_steps, lease->meter.nr_sets * PMC_NR_COUNTERS);

	if (!(req->flags & PMC_LEASE_ROTATE) || lease->meter.nr_sets == 1)
		return;
	lease->meter.slice = div_u64((u64)(req->slice_us ?: PMC_DEFAULT_SLICE_US) *
				     pmc_tsc_khz(), USEC_PER_MSEC);
	atomic_set(&lease->meter.seed, get_random_u32());
}

static int pmc_request_cpus(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	unsigned int id;
	int err = 0;
	u8 *bits;

	if (!req->cpus) {
		cpumask_copy(lease->meter.cpus, pmc_lease_is_wide(lease) ?
			     pmc_housekeeping_cpus() : cpu_possible_mask);
		return 0;
	}

	bits = memdup_user(u64_to_user_ptr(req->cpus), req->cpus_size);
	if (IS_ERR(bits))
		return PTR_ERR(bits);
	for (id = 0; id < req->cpus_size * BITS_PER_BYTE && !err; id++) {
		if (!(bits[id / BITS_PER_BYTE] & BIT(id % BITS_PER_BYTE)))
			continue;
		if (id < nr_cpu_ids && cpu_online(id))
			cpumask_set_cpu(id, lease->meter.cpus);
		else
			err = pmc_refuse(req, -ENODEV, PMC_REASON_CPU, id);
	}
	kfree(bits);

	if (!err && cpumask_empty(lease->meter.cpus))
		return pmc_refuse(req, -EINVAL, PMC_REASON_REQUEST, 0);
	return err;
}

static int pmc_request_cgroups(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	unsigned int i;
	u64 *ids;

	if (!req->cgroups)
		return 0;
	ids = vmemdup_user(u64_to_user_ptr(req->cgroups), req->nr_cgroups * sizeof(*ids));
	if (IS_ERR(ids))
		return PTR_ERR(ids);
	lease->meter.cgroups = ids;
	lease->meter.nr_cgroups = req->nr_cgroups;

	for (i = 0; i < req->nr_cgroups; i++)
		if (ids[i] <= (i ? ids[i - 1] : 0))
			return pmc_refuse(req, -EINVAL, PMC_REASON_REQUEST, 0);
	return 0;
}

static int pmc_request_holder(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	int err;

	pmc_holder_init(&lease->holder);
	if (lease->holder.privileged)
		return 0;
	if (pmc_lease_is_wide(lease))
		return pmc_refuse(req, -EPERM, PMC_REASON_MACHINE_WIDE, 0);
	err = pmc_holder_limit(&lease->holder);
	return err == -EDQUOT ? pmc_refuse(req, err, PMC_REASON_USER_LEASES, 0) : err;
}

/*
 * Makes one allocation for what pmc_place() fills in, the programs and their
 * steps, and for the context that will sum the counts of exited tasks.
 */
static int pmc_request_tables(struct pmc_lease *lease)
{
	size_t programs = pmc_meter_nr_programs(&lease->meter) * sizeof(*lease->meter.programs);
	size_t steps = lease->nr_steps * pmc_hw.nr_types * sizeof(*lease->steps);
	size_t tables = programs + steps + pmc_context_size(&lease->meter);
	size_t bytes = sizeof(*lease) + tables +
		       lease->meter.nr_events * sizeof(*lease->meter.events);

	if (!pmc_holder_charge(&lease->holder, bytes))
		return -EDQUOT;
	lease->holder.charged = bytes;

	lease->meter.programs = kvzalloc(tables, GFP_KERNEL_ACCOUNT);
	if (!lease->meter.programs)
		return -ENOMEM;
	lease->selected = lease->meter.programs;
	lease->steps = (void *)lease->meter.programs + programs;
	lease->exited_sum = (void *)lease->steps + steps;
	pmc_context_init(lease->exited_sum, &lease->meter);
	return 0;
}

static int pmc_request_rings(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	struct pmc_rings *rings;

	if (lease->flags & PMC_LEASE_DRY_RUN)
		return 0;
	if (lease->flags & PMC_LEASE_TRACK) {
		int err = pmc_track_get();

		if (err)
			return err == -ENOMEM || err == -ETIMEDOUT || err == -EINTR ? err :
			       pmc_refuse(req, -EOPNOTSUPP, PMC_REASON_FTRACE, 0);
		lease->members.tracks = true;
	}
	if (!lease->meter.samples && !lease->members.tracks)
		return 0;
	rings = pmc_rings_create(&lease->holder, &lease->wait);
	if (IS_ERR(rings))
		return PTR_ERR(rings);
	rings->wakes_on_map = lease->flags & PMC_LEASE_WAKE_ON_MAP;
	lease->meter.rings = rings;
	return 0;
}

/*
 * Spells out the target and the flags for the probes in task/, which see only
 * the lease's members.
 */
static void pmc_request_members(struct pmc_lease *lease, const struct pmc_lease_request *req)
{
	struct pmc_members *members = &lease->members;

	members->meter = &lease->meter;
	members->every_task = req->target == PMC_TARGET_ALL_TASKS;
	members->children = req->flags & PMC_LEASE_INHERIT;
	members->threads = req->target == PMC_TARGET_PROCESS;
	members->bound = req->flags & PMC_LEASE_BOUND;
	members->nr_move_readers = !!(req->flags & PMC_LEASE_MOVES);
	INIT_LIST_HEAD(&members->contexts);
}

static int pmc_lease_init(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	int err;

	/* pmc_lease_create() has left room for both masks after the lease. */
	lease->meter.recent_cpus = (void *)(lease + 1);
	lease->meter.cpus = (void *)lease->meter.recent_cpus + cpumask_size();
	lease->meter.on_cpus = req->target == PMC_TARGET_CPUS;
	lease->meter.holder = &lease->holder;
	lease->meter.stack_size = req->stack_size;
	pmc_request_members(lease, req);
	lease->target = req->target;
	lease->flags = req->flags;
	lease->queue.max = req->max_exited;
	INIT_LIST_HEAD(&lease->node);
	INIT_LIST_HEAD(&lease->thread_sums);
	INIT_LIST_HEAD(&lease->views);
	INIT_LIST_HEAD(&lease->queue.exited);
	INIT_LIST_HEAD(&lease->queue.copies);
	mutex_init(&lease->mutex);
	init_waitqueue_head(&lease->wait);

	err = pmc_request_holder(lease, req);
	if (err || pmc_lease_is_view(lease))
		return err;
	err = pmc_request_events(lease, req);
	if (err)
		return err;
	pmc_request_sets(lease, req);
	return pmc_request_cpus(lease, req) ?:
	       pmc_request_cgroups(lease, req) ?:
	       pmc_request_tables(lease) ?:
	       pmc_request_rings(lease, req);
}

/**
 * pmc_lease_create() - check a request, and build a lease or a view from it
 * @req: the request, in kernel memory; it gets the reason for a refusal
 *
 * The calling process becomes the holder.  Nobody else can see the lease yet.
 *
 * Context: May sleep, and reads user memory, so under no lock of ours.
 * Return: The lease, or an ERR_PTR() with one of the errors in <linux/pmc.h>.
 */
struct pmc_lease *pmc_lease_create(struct pmc_lease_request *req)
{
	struct pmc_lease *lease;
	int err;

	err = pmc_request_check(req);
	if (err)
		return ERR_PTR(err);

	lease = kzalloc(sizeof(*lease) + 2 * cpumask_size(), GFP_KERNEL_ACCOUNT);
	if (!lease)
		return ERR_PTR(-ENOMEM);
	err = pmc_lease_init(lease, req);
	if (err) {
		pmc_lease_destroy(lease);
		return ERR_PTR(err);
	}
	return lease;
}

static void pmc_lease_free(struct rcu_head *rcu)
{
	struct pmc_lease *lease = container_of(rcu, struct pmc_lease, rcu);

	pmc_holder_free(&lease->holder);
	kvfree(lease->meter.programs);
	kvfree(lease->meter.cgroups);
	kfree(lease->meter.events);
	kfree(lease->scratch);
	kfree(lease);
}

/**
 * pmc_lease_destroy() - free a lease, with its contexts, rows and rings
 * @lease: one that has ended, or was never attached
 *
 * A switch or a fork may still be looking at the lease and its contexts, so
 * those are freed after a grace period.  The rings go at once: use
 * pmc_lease_discard() if a probe may be writing to them.
 *
 * Context: May sleep.  Without the lease's mutex.
 */
void pmc_lease_destroy(struct pmc_lease *lease)
{
	if (lease->members.tracks)
		pmc_track_put();
	pmc_rings_destroy(lease->meter.rings);
	pmc_context_destroy_all(&lease->members.contexts);
	pmc_context_destroy_all(&lease->queue.exited);
	pmc_copies_destroy(lease, &lease->queue.copies);
	pmc_holder_uninit(&lease->holder);
	put_pid(lease->target_pid);
	call_rcu(&lease->rcu, pmc_lease_free);
}
