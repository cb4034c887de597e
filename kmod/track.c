// SPDX-License-Identifier: GPL-2.0
/* What a profile needs besides samples: tasks, their names and their code. */
#include <linux/binfmts.h>
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "hook.h"
#include "sample.h"
#include "wait.h"

static atomic_t pmc_nr_tracking;

typedef void pmc_track_fn(struct pmc_cpu *cpu, struct pmc_outbox *box,
			  struct task_struct *tsk, const void *what);

/* An exec maps the new program before its probe decides who may go on looking. */
static bool pmc_track_may_see(const struct pmc_context *ctx, const struct pmc_task *task)
{
	unsigned int blocked = READ_ONCE(ctx->blocked);

	if (task->tsk != current || !current->in_execve)
		return !blocked;
	return !(blocked & ~PMC_BLOCK_UNTIL_EXEC) &&
	       (ctx->lease->privileged || (!task->secure_exec && pmc_current_dumpable()));
}

/* Calls @write for each lease that tracks @tsk.  One on CPUs tracks every task. */
static void pmc_track(struct task_struct *tsk, pmc_track_fn *write, const void *what)
{
	struct pmc_context *ctx;
	struct pmc_lease *lease;
	struct pmc_task *task;
	struct pmc_cpu *cpu;
	unsigned long flags;

	rcu_read_lock();
	local_irq_save(flags);
	cpu = pmc_cpu_enter();
	task = pmc_task_find(tsk);
	if (task)
		pmc_for_each_hosted(ctx, &task->contexts)
			if (ctx->lease->tracks && pmc_track_may_see(ctx, task))
				write(cpu, ctx->lease->outbox, tsk, what);
	list_for_each_entry_rcu(lease, &pmc_wide_leases, wide_node)
		if (lease->tracks && lease->target == PMC_TARGET_CPUS)
			write(cpu, lease->outbox, tsk, what);
	pmc_cpu_leave(cpu);
	local_irq_restore(flags);
	rcu_read_unlock();
}

struct pmc_task_news {
	u16 type;
	const char *comm;
};

static void pmc_track_write_task(struct pmc_cpu *cpu, struct pmc_outbox *box,
				 struct task_struct *tsk, const void *what)
{
	const struct pmc_task_news *news = what;
	bool fork = news->type == PMC_ENTRY_FORK;
	struct pmc_task_entry *entry;

	entry = pmc_ring_begin(cpu, box, news->type, sizeof(*entry), tsk);
	if (!entry)
		return;
	entry->parent_pid = fork ? task_tgid_nr_ns(current, box->lease->pid_ns) : 0;
	entry->parent_tid = fork ? task_pid_nr_ns(current, box->lease->pid_ns) : 0;
	strscpy_pad(entry->comm, news->comm, sizeof(entry->comm));
	pmc_ring_commit(cpu, box, &entry->entry, sizeof(*entry), sizeof(*entry));
}

/* From the probes of follow.c. */
void pmc_track_task(u16 type, struct task_struct *tsk, const char *comm)
{
	struct pmc_task_news news = { type, comm };

	if (atomic_read(&pmc_nr_tracking))
		pmc_track(tsk, pmc_track_write_task, &news);
}

void pmc_track_put(void)
{
	atomic_dec(&pmc_nr_tracking);
}

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

struct pmc_map_news {
	const struct vm_area_struct *vma;
	const char *path;		/* or an error */
};

static void pmc_track_write_map(struct pmc_cpu *cpu, struct pmc_outbox *box,
				struct task_struct *tsk, const void *what)
{
	const struct pmc_map_news *news = what;
	const struct vm_area_struct *vma = news->vma;
	const struct inode *inode = NULL;
	struct pmc_map_entry *entry;
	size_t size;

	if (IS_ERR(news->path)) {
		pmc_ring_lose(cpu, box, PMC_ENTRY_MAP);
		return;
	}
	size = sizeof(*entry) + ALIGN(strlen(news->path) + 1, sizeof(u64));
	entry = pmc_ring_begin(cpu, box, PMC_ENTRY_MAP, size, tsk);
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
	pmc_ring_commit(cpu, box, &entry->entry, sizeof(*entry), size);
}

/*
 * Under current's mmap_lock.  This may not sleep.  It is preemptible
 * unless another tracer shares the function, and PREEMPT_RT's locks need that.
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
	/* For pmc_track_exit(). */
	rcu_read_lock();
	if (atomic_read(&pmc_nr_tracking) && (vma->vm_flags & VM_EXEC) &&
	    vma->vm_mm == current->mm)
		pmc_track_code(vma);
	rcu_read_unlock();
}

/* (vma) */
static void pmc_track_mmap(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	pmc_track_vma((void *)ftrace_get_regs(fregs)->di);
}

static int pmc_track_mmap_probed(struct kprobe *probe, struct pt_regs *regs)
{
	pmc_track_vma((void *)regs->di);
	return 0;
}

/* (bprm), after the point of no return and before the first mapping. */
static void pmc_track_exec(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	const struct linux_binprm *bprm = (void *)ftrace_get_regs(fregs)->di;
	struct pmc_task *task;

	if (!bprm->secureexec)
		return;
	rcu_read_lock();
	task = pmc_task_find(current);
	if (task)
		task->secure_exec = true;
	rcu_read_unlock();
}

/* The kernel tells perf of every mapping here, and has no tracepoint for that. */
static struct pmc_hook pmc_mmap_hook = {
	.function = "perf_event_mmap",
	.run = pmc_track_mmap,
	.needs_every_call = true,
};

/* One missed call would show the mappings of a setuid program. */
static struct pmc_hook pmc_exec_hook = {
	.function = "setup_new_exec",
	.run = pmc_track_exec,
	.needs_every_call = true,
};

/* Before Linux 5.16, perf's core is hidden from ftrace.  Has an address if in use. */
static struct kprobe pmc_mmap_probe;

static int pmc_track_hook_mmap(void)
{
	int err = pmc_hook_register(&pmc_mmap_hook);

	/* A kprobe is never preemptible, so on PREEMPT_RT it would lose every path. */
	if (err != -EINVAL || IS_ENABLED(CONFIG_PREEMPT_RT))
		return err;
	pmc_mmap_probe.symbol_name = pmc_mmap_hook.function;
	pmc_mmap_probe.pre_handler = pmc_track_mmap_probed;
	err = register_kprobe(&pmc_mmap_probe);
	if (err)
		pmc_mmap_probe = (struct kprobe){};
	return err;
}

/* From the first use on, since removing a hook takes grace periods.  The errand sets it. */
static bool pmc_track_hooked;

static int pmc_track_hook(void)
{
	int err;

	if (pmc_track_hooked)
		return 0;
	err = pmc_hook_register(&pmc_exec_hook);
	if (err)
		return err;
	err = pmc_track_hook_mmap();
	if (err)
		pmc_hook_unregister(&pmc_exec_hook);
	WRITE_ONCE(pmc_track_hooked, !err);
	return err;
}

/* Another tracer can hold ftrace's lock while it waits for every CPU. */
static PMC_DEFINE_ERRAND(pmc_track_errand, pmc_track_hook);

/* Returns 0, -ENOMEM, -ETIMEDOUT, -EINTR, or why the kernel cannot be hooked. */
int pmc_track_get(void)
{
	int err = 0;

	if (!READ_ONCE(pmc_track_hooked))
		err = pmc_errand_run(&pmc_track_errand, jiffies + PMC_PATIENCE);
	if (!err)
		atomic_inc(&pmc_nr_tracking);
	return err;
}

void pmc_track_exit(void)
{
	if (!pmc_track_hooked)
		return;
	/* ftrace does not wait for a hook that has blocked on a lock of PREEMPT_RT. */
	synchronize_rcu();
	if (pmc_mmap_probe.addr)
		unregister_kprobe(&pmc_mmap_probe);
	else
		pmc_hook_unregister(&pmc_mmap_hook);
	pmc_hook_unregister(&pmc_exec_hook);
}

#else

int pmc_track_get(void)
{
	return -EOPNOTSUPP;
}

void pmc_track_exit(void)
{
}

#endif
