// SPDX-License-Identifier: GPL-2.0
/*
 * Tracking, for leases with PMC_LEASE_TRACK: writing to their rings what a
 * profile needs besides samples.  follow.c reports forks, execs, renames and
 * exits, and hooks/mappings.c reports executable mappings.
 */
#include <linux/slab.h>

#include "base/wait.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/ring.h"
#include "hooks/mappings.h"
#include "task/members.h"
#include "task/task.h"
#include "task/track.h"

/* How many leases track.  While there is none, the probes and hooks return at once. */
static atomic_t pmc_nr_tracking;

/* Writes one entry about @tsk, as @what describes it, to this CPU's ring in @rings. */
typedef void pmc_track_fn(struct pmc_cpu *cpu, struct pmc_rings *rings,
			  struct task_struct *tsk, const void *what);

/*
 * Whether the lease of @ctx may be told about @task.  An exec maps the new
 * program before pmc_follow_exec() updates ctx->blocked, so during an exec we
 * have to work out here what that will decide.
 */
static bool pmc_track_may_see(const struct pmc_context *ctx, const struct pmc_task *task)
{
	unsigned int blocked = READ_ONCE(ctx->blocked);

	if (task->base.tsk != current || !current->in_execve)
		return !blocked;
	return !(blocked & ~PMC_BLOCK_UNTIL_EXEC) &&
	       (ctx->meter->holder->privileged || (!task->secure_exec && pmc_current_dumpable()));
}

/* Calls @write for each lease that tracks @tsk.  A lease of CPUs tracks every task. */
static void pmc_track(struct task_struct *tsk, pmc_track_fn *write, const void *what)
{
	struct pmc_members *members;
	struct pmc_context *ctx;
	struct pmc_task *task;
	struct pmc_cpu *cpu;
	unsigned long flags;

	rcu_read_lock();
	local_irq_save(flags);
	cpu = pmc_cpu_enter();
	task = pmc_task_find(tsk);
	if (task)
		pmc_for_each_context_in(ctx, &task->base.contexts)
			if (ctx->members->tracks && pmc_track_may_see(ctx, task))
				write(cpu, ctx->meter->rings, tsk, what);
	list_for_each_entry_rcu(members, &pmc_wide_members, wide_node)
		if (members->tracks && members->meter->on_cpus)
			write(cpu, members->meter->rings, tsk, what);
	pmc_cpu_leave(cpu);
	local_irq_restore(flags);
	rcu_read_unlock();
}

struct pmc_task_news {
	u16 type;
	const char *comm;
};

static void pmc_track_write_task(struct pmc_cpu *cpu, struct pmc_rings *rings,
				 struct task_struct *tsk, const void *what)
{
	const struct pmc_task_news *news = what;
	bool fork = news->type == PMC_ENTRY_FORK;
	struct pmc_task_entry *entry;

	entry = pmc_ring_begin(cpu, rings, news->type, sizeof(*entry), tsk);
	if (!entry)
		return;
	entry->parent_pid = fork ? task_tgid_nr_ns(current, rings->holder->pid_ns) : 0;
	entry->parent_tid = fork ? task_pid_nr_ns(current, rings->holder->pid_ns) : 0;
	strscpy_pad(entry->comm, news->comm, sizeof(entry->comm));
	pmc_ring_commit(cpu, rings, &entry->entry, sizeof(*entry), sizeof(*entry));
}

/**
 * pmc_track_task() - report a fork, exec, rename or exit to the leases that track a task
 * @type: the PMC_ENTRY_* to write
 * @tsk: the task; for a fork it is the child, and current is the parent
 * @comm: the task's name from now on
 *
 * Context: The probes of follow.c.  Does not sleep.
 */
void pmc_track_task(u16 type, struct task_struct *tsk, const char *comm)
{
	struct pmc_task_news news = { type, comm };

	if (atomic_read(&pmc_nr_tracking))
		pmc_track(tsk, pmc_track_write_task, &news);
}

/* Undoes pmc_track_get().  The hooks stay until the module is unloaded. */
void pmc_track_put(void)
{
	atomic_dec(&pmc_nr_tracking);
}

struct pmc_map_news {
	const struct vm_area_struct *vma;
	const char *path;		/* an ERR_PTR() if it could not be had */
};

static void pmc_track_write_map(struct pmc_cpu *cpu, struct pmc_rings *rings,
				struct task_struct *tsk, const void *what)
{
	const struct pmc_map_news *news = what;
	const struct vm_area_struct *vma = news->vma;
	const struct inode *inode = NULL;
	struct pmc_map_entry *entry;
	size_t size;

	if (IS_ERR(news->path)) {
		pmc_ring_lose(cpu, rings, PMC_ENTRY_MAP);
		return;
	}
	size = sizeof(*entry) + ALIGN(strlen(news->path) + 1, sizeof(u64));
	entry = pmc_ring_begin(cpu, rings, PMC_ENTRY_MAP, size, tsk);
	if (!entry)
		return;

	if (vma->vm_file)
		inode = d_inode(file_user_path(vma->vm_file)->dentry);
	entry->start = vma->vm_start;
	entry->length = vma->vm_end - vma->vm_start;
	entry->offset = inode ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
	entry->inode = inode ? inode->i_ino : 0;
	entry->major = inode ? MAJOR(inode->i_sb->s_dev) : 0;
	entry->minor = inode ? MINOR(inode->i_sb->s_dev) : 0;
	strscpy_pad((char *)(entry + 1), news->path, size - sizeof(*entry));
	pmc_ring_commit(cpu, rings, &entry->entry, sizeof(*entry), size);
	if (rings->wakes_on_map)
		pmc_ring_urge(cpu, rings);
}

/*
 * Reports an executable mapping of current, whose mmap_lock is held.
 *
 * This runs in a hook, and may not sleep.  The hook is preemptible unless
 * another tracer shares the hooked function.  On PREEMPT_RT the allocator's
 * locks need that, so without it the entry is counted as lost.
 */
static void pmc_track_code(struct vm_area_struct *vma)
{
	struct pmc_map_news news = { vma };
	char *buffer = NULL;

	if (vma->vm_file) {
		if (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible())
			buffer = kmalloc(PATH_MAX, GFP_ATOMIC | __GFP_NOWARN);
		news.path = buffer ? d_path(file_user_path(vma->vm_file), buffer, PATH_MAX) :
				     ERR_PTR(-ENOMEM);
	} else if (vma->vm_ops && vma->vm_ops->name) {
		news.path = vma->vm_ops->name(vma);
	}
	news.path = news.path ?: "//anon";
	pmc_track(current, pmc_track_write_map, &news);
	kfree(buffer);
}

static void pmc_track_vma(struct vm_area_struct *vma)
{
	/* This lets pmc_track_exit() wait for us. */
	rcu_read_lock();
	if (atomic_read(&pmc_nr_tracking) && (vma->vm_flags & VM_EXEC) &&
	    vma->vm_mm == current->mm)
		pmc_track_code(vma);
	rcu_read_unlock();
}

/* Notes for pmc_track_may_see() that current's exec gains privilege. */
static void pmc_track_secure_exec(void)
{
	struct pmc_task *task;

	rcu_read_lock();
	task = pmc_task_find(current);
	if (task)
		task->secure_exec = true;
	rcu_read_unlock();
}

static const struct pmc_mapping_ops pmc_track_ops = {
	.mapped = pmc_track_vma,
	.secure_exec = pmc_track_secure_exec,
};

/*
 * Whether the hooks are registered; only the job writes this.  They stay from
 * their first use on, since removing a hook takes grace periods.
 */
static bool pmc_track_hooked;

static int pmc_track_hook(void)
{
	int err = pmc_track_hooked ? 0 : pmc_mappings_watch(&pmc_track_ops);

	WRITE_ONCE(pmc_track_hooked, !err);
	return err;
}

/*
 * Registering is a job because another tracer can hold ftrace's lock while it
 * waits for every CPU.
 */
static PMC_DEFINE_JOB(pmc_track_job, pmc_track_hook);

/**
 * pmc_track_get() - turn tracking on for one more lease, until pmc_track_put()
 *
 * The first call registers the hooks.
 *
 * Context: Sleeps, for PMC_PATIENCE at most.  No mutex of ours may be held.
 * Return: 0, -ENOMEM, -ETIMEDOUT, -EINTR, or another error if this kernel
 * cannot be hooked.
 */
int pmc_track_get(void)
{
	int err = 0;

	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS))
		return -EOPNOTSUPP;
	if (!READ_ONCE(pmc_track_hooked))
		err = pmc_job_run(&pmc_track_job, jiffies + PMC_PATIENCE);
	if (!err)
		atomic_inc(&pmc_nr_tracking);
	return err;
}

void pmc_track_exit(void)
{
	if (!pmc_track_hooked)
		return;
	/*
	 * On PREEMPT_RT a hook can block on a lock, and ftrace would not wait for
	 * it when it is unregistered.
	 */
	synchronize_rcu();
	pmc_mappings_unwatch();
}
