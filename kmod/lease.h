/* SPDX-License-Identifier: GPL-2.0 */
/* A lease, and its contexts: one for each task or CPU that it counts. */
#ifndef PMC_LEASE_H
#define PMC_LEASE_H

#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/seqlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "hw.h"
#include "pmcdev.h"

/* Of the first release. */
#define PMC_EVENT_MIN_SIZE	offsetofend(struct pmc_event, period)

/* One event on one counter, with all that a switch needs to know of either. */
struct pmc_step {
	u64 select;		/* in a selector's layout, even if fixed */
	u64 mask;
	u64 top_bit;
	u32 select_msr;		/* 0 for a fixed counter */
	u32 rdpmc;
	u16 slot;		/* the event's, in bytes from the view */
	u8 counter;
	u8 event;
};

/* One event set on one type of core. */
struct pmc_program {
	u64 counters;
	u64 id;			/* never reused, and not 0 */
	const struct pmc_program *set;	/* the first of its set */
	struct pmc_step *steps, *end;	/* by rising counter */
	unsigned int index;	/* in pmc_lease.programs and pmc_context.ticks */
	u64 steady;		/* counters with the same event in every set */
	u64 sides;
	u64 side_value[PMC_NR_SIDES];
};

#define pmc_for_each_step(step, program) \
	for ((step) = (program)->steps; (step) != (program)->end; (step)++)

/*
 * The file owns the lease.  Others reach it under pmc_mutex until it ends, or
 * through a context under RCU.
 */
struct pmc_lease {
	/*
	 * The selected set's programs, the first's if it rotates, or NULL while
	 * stopped.  Written under @mutex and read by switches.
	 */
	const struct pmc_program *running;
	/*
	 * CPUs where a context is, or has been since we last looked.  Once
	 * attached, a CPU changes only its own bit, and sets it before reading
	 * @running.
	 */
	struct cpumask *visited;	/* within this allocation, as is @cpus */
	atomic_t status;
	/* One set, with one counter for each event wherever its tasks have been. */
	bool plain;
	atomic_t seed;			/* for the next context's rotor */

	/* Constant once granted. */
	u64 id;
	u32 target;
	u32 flags;
	u32 max_exited;
	unsigned int nr_events;
	unsigned int nr_sets;
	unsigned int nr_steps;		/* at most, for one type of core */
	bool has_sides;
	bool samples;
	bool tracks;
	struct pmc_outbox *outbox;	/* if it does either */
	u64 slice;			/* in TSC ticks; 0 unless it rotates */
	struct pmc_event *events;
	struct pmc_program *programs;	/* see pmc_lease_set(); holds @steps and @departed */
	struct pmc_step *steps;
	u64 counters[PMC_MAX_CORE_TYPES];
	struct cpumask *cpus;		/* where it may count */
	bool wants_every_cpu;		/* a CPU lease that named none */
	struct pid *target_pid;

	/* The holder; constant. */
	bool privileged;
	bool secret;			/* its own user may not inspect it */
	struct pid *pid;
	struct pid_namespace *pid_ns;
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct pmc_user *user;		/* NULL if privileged */
	size_t charged;			/* but rings add to it, under @mutex */
	char comm[PMC_COMM_SIZE];

	/* pmc_mutex; forks and hotplug read @wide_node under RCU. */
	bool granted;			/* until then, only its rivals see it */
	bool stuck;			/* see pmc_lease_is_stuck() */
	struct list_head node;
	struct list_head wide_node;
	struct list_head remains;	/* see pmc_process.remains */
	struct list_head views;		/* by @node; probes ask whether it is empty */
	unsigned int nr_move_views;	/* those with PMC_LEASE_MOVES; probes read it */

	/* Of a view, under pmc_mutex: see view.c. */
	struct pmc_lease *viewed;	/* NULL once it has ended */
	struct pmc_record *scratch;	/* room for one of that lease's */
	unsigned int viewer;		/* its bit in pmc_context.viewers, unless privileged */
	unsigned int nr_viewed;		/* that lease's tasks at the last look; a guess */

	/*
	 * Forks and the grant add to these under pmc_task_lock.  Removing takes
	 * pmc_mutex and @mutex as well, so either of those is enough for a walk.
	 */
	struct list_head contexts;
	unsigned int nr_members;
	u64 last_row_id;
	bool closed;			/* no context may be added */
	bool abandoned;			/* set under pmc_task_lock, read under pmc_mutex */
	unsigned int nr_moves;		/* that wait in pmc_moves */
	u64 nr_missed_moves;		/* that got no copy */

	struct mutex mutex;		/* guards the rest; process context */
	const struct pmc_program *selected;	/* what a start runs; NULL once closed */
	struct pmc_context *departed;	/* the sum of the exited tasks; part of the total */
	struct list_head exited;	/* their rows, until read */
	struct list_head copies;	/* of struct pmc_copy, until read */
	unsigned int nr_queued;		/* in those two */
	u64 nr_lost;
	u64 nr_missed_before;		/* @nr_missed_moves, when last added to that */

	wait_queue_head_t wait;
	struct work_struct closing;	/* see pmc_lease_close() */
	struct rcu_work disposal;	/* see pmc_lease_discard() */
	struct rcu_head rcu;
};

/* As in struct pmc_spread. */
struct pmc_moments {
	u64 slices;
	u128 cc, ct, tt;
} __packed __aligned(8);

/* Where a context is in its lease's rotation.  Times are in TSC ticks. */
struct pmc_rotor {
	seqcount_t seq;			/* its CPU writes; readers hold the mutex */
	bool is_sum;			/* of others' turns, and has none itself */
	u8 set;
	u8 to_go;			/* turns after this one in the round */
	u64 unled;			/* sets that have yet to begin a round */
	u64 length;			/* of this turn */
	u64 jitter;			/* how far past the grid it is to end */
	u64 ticks_mark[PMC_MAX_CORE_TYPES + 1];
	struct {
		u64 mark;		/* the count after its last turn */
		struct pmc_moments moments;
	} events[];
};

/* Reasons for a context not to count although its lease is started. */
#define PMC_BLOCK_UNTIL_EXEC	BIT(0)
#define PMC_BLOCK_PRIVILEGE	BIT(1)	/* the task outranks the holder now */
#define PMC_BLOCK_OFFLINE	BIT(2)
#define PMC_BLOCK_ABANDONED	BIT(3)	/* the program that it was bound to is gone */

/*
 * Only the CPU that the task is on, or that the context is for, writes the
 * counts, between pmc_cpu_enter() and pmc_cpu_leave().  Each is one word that
 * only grows, so that readers need no lock against that.
 */
struct pmc_context {
	struct hlist_node node;		/* in its task or CPU: pmc_task_lock, RCU */
	struct pmc_lease *lease;
	const struct pmc_program *program;	/* on the hardware now; or NULL */
	/* Whose indexes and masks @view has: @program, whenever the task runs. */
	const struct pmc_program *shown;
	const struct pmc_program *last_shown;	/* outlasts an own stop, as its indexes do */
	/* The counts: within this allocation, until the task maps them. */
	struct pmc_page *view;
	u64 tsc_mark;
	u64 faults_mark;
	unsigned long turn;		/* programs from lease->running to its set */
	unsigned int blocked;
	bool strayed;			/* onto a CPU left out; anybody may set it */
	/*
	 * The name and the cgroup are filled in when @task is cleared.  But in an
	 * every-task lease move.c keeps the cgroup up, under pmc_task_lock.
	 */
	struct pmc_row row;
	struct pmc_rotor *rotor;	/* within this allocation; or NULL */
	struct pmc_sampler *samplers;	/* the same; by event */

	struct pmc_task *task;		/* pmc_mutex and the lease's mutex */
	struct page *page;		/* the lease's mutex */
	struct list_head lease_node;
	/* In an every-task lease; written under pmc_task_lock. */
	struct list_head moves;		/* to other cgroups, until they are queued */
	DECLARE_BITMAP(viewers, PMC_MAX_VIEWS);	/* the views that may show it */
	struct rcu_head rcu;
	u64 ticks[];			/* of the TSC, by program */
};

/* What a read returns for one row.  Spreads follow, if it asks for them. */
struct pmc_record {
	struct pmc_row row;
	struct pmc_value values[];
};

/* A row that waits to be read, with its spreads.  See queue.c. */
struct pmc_copy {
	struct list_head node;
	struct pmc_record record;
};

#define PMC_TICK_SHIFT	24

extern u32 pmc_tick_scale;			/* constant from the first lease on */
extern struct mutex pmc_mutex;
extern struct list_head pmc_leases;		/* by rising id; with those not yet granted */
extern struct list_head pmc_wide_leases;	/* the machine-wide ones */

/* Under the lease's mutex or pmc_mutex, beside forks that add to the list. */
#define pmc_for_each_context(ctx, lease)				\
	list_for_each_entry_rcu(ctx, &(lease)->contexts, lease_node,	\
				lockdep_is_held(&(lease)->mutex) ||	\
				lockdep_is_held(&pmc_mutex))

static inline bool pmc_lease_is_wide(const struct pmc_lease *lease)
{
	return lease->target == PMC_TARGET_ALL_TASKS ||
	       lease->target == PMC_TARGET_CPUS;
}

static inline bool pmc_lease_is_view(const struct pmc_lease *lease)
{
	return lease->target == PMC_TARGET_VIEW;
}

static inline bool pmc_lease_ended(const struct pmc_lease *lease)
{
	return atomic_read(&lease->status) & PMC_STATUS_ENDED;
}

/* What a task's own counts inherit: another task's gap is not theirs. */
static __always_inline u32 pmc_lease_shared_status(const struct pmc_lease *lease)
{
	return atomic_read(&lease->status) & ~PMC_STATUS_INCOMPLETE;
}

/* A set has a program for each type, and an empty one for CPUs left out. */
static inline struct pmc_program *pmc_lease_set(const struct pmc_lease *lease,
						unsigned int set)
{
	return &lease->programs[set * (pmc_hw.nr_types + 1)];
}

static inline unsigned int pmc_lease_nr_programs(const struct pmc_lease *lease)
{
	return lease->nr_sets * (pmc_hw.nr_types + 1);
}

/* Tells the thread that has the page.  Its own CPU may be doing so too. */
static inline void pmc_context_mark(struct pmc_context *ctx, u32 status)
{
	atomic_or(status, (atomic_t *)&ctx->view->status);
}

/* Switches keep time in ticks, which cost a tenth of any clock. */
static __always_inline u64 pmc_ticks_to_ns(u64 ticks)
{
	return mul_u64_u32_shr(ticks, pmc_tick_scale, PMC_TICK_SHIFT);
}

static __always_inline size_t pmc_record_size(const struct pmc_lease *lease)
{
	return sizeof(struct pmc_record) +
	       lease->nr_events * sizeof(struct pmc_value);
}

static inline size_t pmc_full_record_size(const struct pmc_lease *lease, bool spreads)
{
	return pmc_record_size(lease) + spreads * lease->nr_events * sizeof(struct pmc_spread);
}

static inline void pmc_moments_add(struct pmc_moments *sum, const struct pmc_moments *more)
{
	sum->slices += more->slices;
	sum->cc += more->cc;
	sum->ct += more->ct;
	sum->tt += more->tt;
}

/* A request's task, checked but not yet attached. */
struct pmc_target {
	struct task_struct *tsk;	/* NULL if machine-wide */
	u64 exec_id;			/* its self_exec_id before the check */
	unsigned long deadline;		/* for the whole grant */
	bool took_pmu;
};

/* request.c */
struct pmc_lease *pmc_lease_create(struct pmc_lease_request *req);
void pmc_lease_destroy(struct pmc_lease *lease);

/* admit.c */
int pmc_lease_grant(struct pmc_lease_request *req, struct pmc_lease **slot);

/* lease.c */
void pmc_lease_publish(struct pmc_lease *lease);
int pmc_lease_release(struct pmc_lease *lease);
void pmc_lease_discard(struct pmc_lease *lease);
void pmc_lease_close(struct pmc_lease *lease, unsigned long deadline);
int pmc_lock_for_lease(u32 flags, unsigned long deadline);
bool pmc_lease_is_stuck(struct pmc_lease *lease);
void pmc_leases_exit(void);
void pmc_end_abandoned(void);
void pmc_release_abandoned(void);
struct pmc_lease *pmc_lease_find(u64 id);
int pmc_lease_revoke(u64 id);
int pmc_lease_set_running(struct pmc_lease *lease, bool run);
int pmc_lease_select(struct pmc_lease *lease, unsigned int set, bool start);
void pmc_lease_mark(struct pmc_lease *lease, u32 status);
void pmc_lease_describe(const struct pmc_lease *lease,
			struct pid_namespace *pid_ns,
			struct user_namespace *user_ns,
			struct pmc_lease_info *info);
int pmc_lease_events(u64 id, struct pmc_event *events);
unsigned int pmc_lease_count(void);
int pmc_lease_list(struct pmc_lease_info *infos, unsigned int max);

/* place.c */
int pmc_place(struct pmc_lease *lease, struct task_struct *tsk,
	      struct pmc_lease_request *req);

/* attach.c */
int pmc_target_get(struct pmc_target *target, struct pmc_lease *lease,
		   struct pmc_lease_request *req);
void pmc_target_put(struct pmc_target *target);
int pmc_attach_begin(struct pmc_lease *lease, const struct pmc_target *target);
int pmc_attach_tasks(struct pmc_lease *lease, const struct pmc_target *target,
		     struct pmc_lease_request *req);
int pmc_attach_cpus(struct pmc_lease *lease, struct pmc_lease_request *req);
void pmc_detach(struct pmc_lease *lease);

/* context.c */
size_t pmc_context_size(const struct pmc_lease *lease);
void pmc_context_init(struct pmc_context *ctx, struct pmc_lease *lease);
struct pmc_context *pmc_context_create(struct pmc_lease *lease, gfp_t gfp);
void pmc_context_destroy(struct pmc_context *ctx);
void pmc_context_destroy_all(struct list_head *list);
void pmc_context_enlist(struct pmc_context *ctx, struct hlist_head *owner);
void pmc_context_hide(struct pmc_context *ctx);
void pmc_context_merge(struct pmc_context *sum, const struct pmc_context *ctx);
void pmc_context_copy(struct pmc_context *copy, const struct pmc_context *ctx);
void pmc_context_tally(const struct pmc_context *ctx, struct pmc_record *sum, bool spreads);
void pmc_context_export(const struct pmc_context *ctx, struct pmc_record *rec, bool spreads);
void pmc_record_add(const struct pmc_lease *lease, struct pmc_record *sum,
		    const struct pmc_record *rec, bool spreads);
void pmc_clock_start(void);
u64 pmc_time_elsewhere(const struct pmc_context *ctx);

/* queue.c */
void pmc_reader_export(const struct pmc_lease *reader, const struct pmc_context *ctx,
		       struct pmc_record *rec, bool spreads);
void pmc_queue_copy(struct pmc_lease *reader, const struct pmc_context *ctx);
void pmc_queue_for_views(const struct pmc_context *ctx);
void pmc_copies_destroy(struct pmc_lease *reader, struct list_head *copies);

/* view.c */
int pmc_view_open(struct pmc_lease *view, struct pmc_lease_request *req);
void pmc_view_end(struct pmc_lease *view);
int pmc_view_inspect(struct pmc_lease *view);
void pmc_view_collect(const struct pmc_lease *view);
void pmc_view_update_status(struct pmc_lease *view);
bool pmc_view_shows(const struct pmc_lease *view, const struct pmc_context *ctx);
void pmc_view_export(const struct pmc_lease *view, const struct pmc_context *ctx,
		     struct pmc_record *rec, bool spreads);
void pmc_views_inherit(const struct pmc_lease *lease, const struct task_struct *child);

/* read.c */
int pmc_put_struct(char __user **to, size_t user_size, const void *from, size_t size);
int pmc_lease_read(struct pmc_lease *lease, struct pmc_read_request *req,
		   struct pmc_read_request __user *user);
__poll_t pmc_lease_poll(const struct pmc_lease *lease);

#endif /* PMC_LEASE_H */
