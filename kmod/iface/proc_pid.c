// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/<pid>/pmc and /proc/<pid>/task/<tid>/pmc, which show what every lease
 * has counted for one process or thread, to a reader that may inspect it.
 * proc.c owns the procfs entry, and calls this for an open in a task's
 * directory.
 */
#include <linux/hashtable.h>
#include <linux/math64.h>
#include <linux/proc_fs.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/stringhash.h>

#include "base/locks.h"
#include "base/procfs.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/update.h"
#include "iface/proc.h"
#include "iface/proc_pid.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/record.h"
#include "task/task.h"

#define PMC_PPM		1000000

/* The thread or process that an open file is about.  Constant. */
struct pmc_subject {
	struct pid *pid;
	bool process;			/* the whole process, and not one thread */
};

/* An event name that some line of the report has already. */
struct pmc_name {
	struct hlist_node node;
	const char *text;
};

/*
 * The state of one read of the file, which is done under pmc_mutex.  The arrays
 * are not charged to the reader's memory cgroup, which could delay us with the
 * mutex held.  That is safe because the mutex allows only one report at a time.
 */
struct pmc_report {
	struct seq_file *m;
	bool privileged;
	bool whole;			/* the process, and not one thread */

	/* The subject's contexts, sorted by lease.  pmc_mutex keeps them alive. */
	const struct pmc_context **contexts;
	unsigned int nr_contexts, max_contexts;

	DECLARE_HASHTABLE(used, 7);	/* the names so far */
	struct pmc_name *names;		/* storage for the entries of @used */
	unsigned int nr_names;

	struct pmc_record *sum;		/* of the lease that is being printed */
};

/*
 * Adds the contexts on @head that belong to leases in force.  Those that do not
 * fit are still counted, so that the caller can try again with more room.
 */
static void pmc_report_note(struct pmc_report *report, struct hlist_head *head)
{
	const struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, head) {
		if (!pmc_context_lease(ctx)->granted)
			continue;
		if (report->nr_contexts < report->max_contexts)
			report->contexts[report->nr_contexts] = ctx;
		report->nr_contexts++;
	}
}

static void pmc_report_walk(struct pmc_report *report, struct task_struct *tsk)
{
	struct pmc_process *process = NULL;
	struct pmc_task *task = NULL;

	report->nr_contexts = 0;
	rcu_read_lock();
	if (report->whole)
		process = pmc_process_find(task_tgid(tsk));
	else
		task = pmc_task_find(tsk);

	if (task)
		pmc_report_note(report, &task->base.contexts);
	if (process) {
		pmc_report_note(report, &process->thread_sums);
		list_for_each_entry_rcu(task, &process->tasks, process_node)
			pmc_report_note(report, &task->base.contexts);
	}
	rcu_read_unlock();
}

static int pmc_compare_leases(const void *a, const void *b)
{
	u64 x = pmc_context_lease(*(const struct pmc_context * const *)a)->id;
	u64 y = pmc_context_lease(*(const struct pmc_context * const *)b)->id;

	return (x > y) - (x < y);
}

/* Lists the contexts of @tsk or of its process, with the oldest lease's first. */
static int pmc_report_gather(struct pmc_report *report, struct task_struct *tsk)
{
	do {
		kvfree(report->contexts);
		report->max_contexts = 2 * report->nr_contexts + 16;
		report->contexts = kvmalloc_array(report->max_contexts,
						  sizeof(*report->contexts), GFP_KERNEL);
		if (!report->contexts)
			return -ENOMEM;
		pmc_report_walk(report, tsk);
	} while (report->nr_contexts > report->max_contexts);

	sort(report->contexts, report->nr_contexts, sizeof(*report->contexts),
	     pmc_compare_leases, NULL);
	return 0;
}

/* Takes the name @text for a line.  Returns false if an earlier line has it. */
static bool pmc_report_claim(struct pmc_report *report, const char *text)
{
	u32 hash = full_name_hash(NULL, text, strlen(text));
	struct pmc_name *name;

	hash_for_each_possible(report->used, name, node, hash)
		if (!strcmp(name->text, text))
			return false;

	name = &report->names[report->nr_names++];
	name->text = text;
	hash_add(report->used, &name->node, hash);
	return true;
}

static void pmc_report_event(struct pmc_report *report,
			     const struct pmc_lease *lease, unsigned int i)
{
	const struct pmc_value *value = &report->sum->values[i];
	const struct pmc_row *row = &report->sum->row;
	const char *name = lease->meter.events[i].name;
	struct seq_file *m = report->m;
	char id[24] = "";

	/*
	 * A name that is taken gets the lease's id as a suffix.  Claim it even
	 * if this reader may not see the event, so that a line has the same
	 * name for every reader.
	 */
	if (!pmc_report_claim(report, name))
		snprintf(id, sizeof(id), "@%llu", lease->id);
	if ((lease->meter.events[i].flags & PMC_EVENT_KERNEL) &&
	    !(lease->flags & PMC_LEASE_PUBLISH) && !report->privileged)
		return;

	seq_printf(m, "%s%s %llu\n", name, id, value->count);
	if (value->time_running < row->time_enabled)
		seq_printf(m, "%s%s@coverage_ppm %llu\n", name, id,
			   mul_u64_u64_div_u64(value->time_running, PMC_PPM,
					       row->time_enabled));
	if (row->status & PMC_STATUS_PARTIAL)
		seq_printf(m, "%s%s@partial 1\n", name, id);
	if (row->status & PMC_STATUS_INCOMPLETE)
		seq_printf(m, "%s%s@incomplete 1\n", name, id);
	if (row->status & PMC_STATUS_DISTURBED)
		seq_printf(m, "%s%s@disturbed 1\n", name, id);
}

/*
 * Sums and prints the contexts of one lease, which begin at index @i.  Returns
 * the index where the next lease's begin.
 */
static unsigned int pmc_report_lease(struct pmc_report *report, unsigned int i)
{
	struct pmc_lease *lease = pmc_context_lease(report->contexts[i]);
	unsigned int event;

	memset(report->sum, 0, pmc_record_size(lease));
	/*
	 * A process inherits PMC_STATUS_INCOMPLETE from the lease, since the
	 * task that was missed may be one of its threads.  A single thread does
	 * not.
	 */
	report->sum->row.status = report->whole ? atomic_read(&lease->meter.status) :
						  pmc_meter_shared_status(&lease->meter);
	mutex_lock(&lease->mutex);
	for (; i < report->nr_contexts && report->contexts[i]->meter == &lease->meter; i++)
		pmc_context_tally(report->contexts[i], report->sum, false);
	mutex_unlock(&lease->mutex);
	/* This must follow the counts: see pmc_mark_disturbed() in lease/read.c. */
	pmc_blame_assign();
	report->sum->row.status |= atomic_read(&lease->meter.status) & PMC_STATUS_DISTURBED;

	for (event = 0; event < lease->meter.nr_events; event++)
		pmc_report_event(report, lease, event);
	return i;
}

static int pmc_report_print(struct pmc_report *report)
{
	unsigned int i, nr_leases = 0, nr_names = 1;

	for (i = 0; i < report->nr_contexts; i++) {
		const struct pmc_context *ctx = report->contexts[i];

		pmc_context_collect(ctx);
		if (!i || ctx->meter != report->contexts[i - 1]->meter) {
			if (pmc_lease_is_stuck(pmc_context_lease(ctx)))
				return -ETIMEDOUT;
			nr_leases++;
			nr_names += ctx->meter->nr_events;
		}
	}

	report->names = kvmalloc_array(nr_names, sizeof(*report->names), GFP_KERNEL);
	report->sum = kmalloc(struct_size(report->sum, values, PMC_MAX_EVENTS), GFP_KERNEL);
	if (!report->names || !report->sum)
		return -ENOMEM;

	pmc_report_claim(report, "leases");
	seq_printf(report->m, "leases %u\n", nr_leases);
	for (i = 0; i < report->nr_contexts; cond_resched())
		i = pmc_report_lease(report, i);
	return 0;
}

static int pmc_report(struct seq_file *m, struct task_struct *tsk, bool whole)
{
	struct pmc_report *report = kzalloc(sizeof(*report), GFP_KERNEL_ACCOUNT);
	int err;

	if (!report)
		return -ENOMEM;
	report->m = m;
	report->whole = whole;
	report->privileged = pmc_proc_privileged(m);

	err = mutex_lock_killable(&pmc_mutex);
	if (!err) {
		err = pmc_report_gather(report, tsk) ?: pmc_report_print(report);
		mutex_unlock(&pmc_mutex);
	}
	kfree(report->sum);
	kvfree(report->names);
	kvfree(report->contexts);
	kfree(report);
	return err;
}

/*
 * The ptrace check follows the report, whose output is dropped if it fails.  If
 * it came first, the task could exec a privileged program between the two.
 */
static int pmc_subject_show(struct seq_file *m, void *unused)
{
	const struct pmc_subject *subject = m->private;
	struct task_struct *tsk = get_pid_task(subject->pid, PIDTYPE_PID);
	int err;

	if (!tsk)
		return -ESRCH;
	err = pmc_report(m, tsk, subject->process) ?: pmc_may_inspect(tsk, NULL);
	put_task_struct(tsk);
	return err;
}

/*
 * Returns the pid that @dir stands for, with a reference, or NULL.  procfs does
 * not let modules get at a directory's task, so we look up the directory's
 * name.
 */
static struct pid *pmc_subject_pid(struct dentry *dir)
{
	struct pid *pid;
	int nr;

	if (kstrtoint(dir->d_name.name, 10, &nr))
		return NULL;
	rcu_read_lock();
	pid = get_pid(find_pid_ns(nr, proc_pid_ns(dir->d_sb)));
	rcu_read_unlock();

	/*
	 * If the directory's task still exists, its number cannot have been
	 * reused.
	 */
	if (pmc_d_revalidate(dir) > 0)
		return pid;
	put_pid(pid);
	return NULL;
}

/**
 * pmc_proc_pid_open() - open the pmc file of a process or thread
 * @file: the file.  Its seq_file gets private data for pmc_proc_pid_release()
 * @dir: its directory, /proc/<pid> or /proc/<pid>/task/<tid>
 *
 * Context: May sleep, for as long as the task is in an exec.
 * Return: 0, -ESRCH, -EACCES if the caller may not inspect the task, -ENOMEM or
 * -EINTR.
 */
int pmc_proc_pid_open(struct file *file, struct dentry *dir)
{
	struct pmc_subject *subject = kmalloc(sizeof(*subject), GFP_KERNEL_ACCOUNT);
	struct task_struct *tsk;
	int err = -ESRCH;

	if (!subject)
		return -ENOMEM;
	subject->process = IS_ROOT(dir->d_parent);
	subject->pid = pmc_subject_pid(dir);

	tsk = get_pid_task(subject->pid, PIDTYPE_PID);
	if (tsk) {
		err = pmc_may_inspect(tsk, NULL) ?: single_open(file, pmc_subject_show, subject);
		put_task_struct(tsk);
	}
	if (err)
		pmc_proc_pid_release(subject);
	return err;
}

/* Frees the private data that pmc_proc_pid_open() gave the seq_file. */
void pmc_proc_pid_release(void *private)
{
	struct pmc_subject *subject = private;

	put_pid(subject->pid);
	kfree(subject);
}
