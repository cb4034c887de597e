// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/pmc, which describes the hardware and the leases.  hooks/proc_dirs.c
 * makes the same procfs entry appear in each task's directory too.  An open is
 * told apart by its parent directory, and one from there goes to proc_pid.c.
 */
#include <linux/cred.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>

#include "base/holder.h"
#include "base/locks.h"
#include "base/params.h"
#include "hooks/proc_dirs.h"
#include "hw/hw.h"
#include "iface/proc.h"
#include "iface/proc_pid.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "owner/owner.h"
#include "owner/reserve.h"
#include "tenant/tenant.h"

static const char * const pmc_target_names[] = {
	[PMC_TARGET_THREAD] = "thread",
	[PMC_TARGET_PROCESS] = "process",
	[PMC_TARGET_ALL_TASKS] = "all-tasks",
	[PMC_TARGET_CPUS] = "cpus",
};

/**
 * pmc_proc_privileged() - test whether a /proc file may show privileged data
 * @m: the file that is being read
 *
 * The opener must be privileged as well as the reader.  Otherwise a user could
 * open the file, and trick a privileged program into reading it.
 *
 * Context: The reading task.
 * Return: true if both have CAP_PERFMON or CAP_SYS_ADMIN.
 */
bool pmc_proc_privileged(const struct seq_file *m)
{
	return pmc_privileged() &&
	       (file_ns_capable(m->file, &init_user_ns, CAP_PERFMON) ||
		file_ns_capable(m->file, &init_user_ns, CAP_SYS_ADMIN));
}

static void pmc_proc_show_type(struct seq_file *m, unsigned int t)
{
	const struct pmc_hw_type *type = &pmc_hw.types[t];

	seq_printf(m, "type %u id=%#x cpus=%u counters=%#llx firmware=%#llx",
		   t, type->id, READ_ONCE(type->nr_cpus), type->counters,
		   type->firmware);
	seq_printf(m, " general_width=%u fixed_width=%u\n", type->general_width,
		   type->fixed_width);
}

/*
 * Prints @text, with octal escapes for what could split the word or upset a
 * terminal.
 */
static void pmc_proc_show_word(struct seq_file *m, const unsigned char *text)
{
	for (; *text; text++)
		seq_printf(m, *text > ' ' && *text <= '~' && *text != '\\' ? "%c" : "\\%03o",
			   *text);
}

static void pmc_proc_show_lease(struct seq_file *m, const struct pmc_lease *lease)
{
	struct pmc_lease_info info;
	unsigned int t;

	pmc_lease_describe(lease, proc_pid_ns(file_inode(m->file)->i_sb),
			   seq_user_ns(m), &info);
	seq_printf(m, "lease %llu target=%s target_pid=%u pid=%u uid=%u status=%#x counters=",
		   info.id, pmc_target_names[info.target], info.target_pid,
		   info.pid, info.uid, info.status);
	for (t = 0; t < pmc_hw.nr_types; t++)
		seq_printf(m, "%s%#llx", t ? "," : "", info.counters[t]);
	seq_puts(m, " comm=");
	pmc_proc_show_word(m, info.comm);
	seq_putc(m, '\n');
}

static void pmc_proc_show_tenant(struct seq_file *m)
{
	struct pmc_tenant_state tenant;
	unsigned int t;

	pmc_tenant_look(&tenant);
	seq_printf(m, "perf_lease events=%u counters=", tenant.nr_events);
	for (t = 0; t < pmc_hw.nr_types; t++)
		seq_printf(m, "%s%#llx", t ? "," : "", tenant.shares[t].perf);
	seq_puts(m, " watchdog=");
	for (t = 0; t < pmc_hw.nr_types; t++)
		seq_printf(m, "%s%#llx", t ? "," : "",
			   tenant.nr_watchdogs ? tenant.shares[t].watchdog : 0);
	seq_putc(m, '\n');
}

static bool pmc_process_uses_perf(struct task_struct *leader)
{
	struct task_struct *tsk;

	for_each_thread(leader, tsk)
		if (pmc_uses_perf(tsk))
			return true;
	return false;
}

/*
 * Lists the processes that use perf, and so hold the PMU or some counters.
 * An unprivileged reader gets only its own user's by name, but the count of
 * all.
 */
static void pmc_proc_show_perf(struct seq_file *m, bool privileged)
{
	struct pid_namespace *ns = proc_pid_ns(file_inode(m->file)->i_sb);
	struct task_struct *leader;
	char comm[PMC_COMM_SIZE];
	unsigned int nr = 0;
	pid_t pid;

	rcu_read_lock();
	for_each_process(leader) {
		if (!pmc_process_uses_perf(leader))
			continue;
		nr++;
		pid = task_tgid_nr_ns(leader, ns);
		if (!pid ||
		    (!privileged && !uid_eq(__task_cred(leader)->euid, m->file->f_cred->euid)))
			continue;
		strscpy_pad(comm, leader->comm, sizeof(comm));
		seq_printf(m, "perf pid=%d comm=", pid);
		pmc_proc_show_word(m, comm);
		seq_putc(m, '\n');
	}
	rcu_read_unlock();
	if (nr)
		seq_printf(m, "perf_users %u\n", nr);
}

/*
 * Anybody may read the file, so only a privileged reader sees other users' task
 * leases.
 */
static int pmc_proc_show(struct seq_file *m, void *unused)
{
	bool privileged = pmc_proc_privileged(m);
	const struct pmc_lease *lease;
	unsigned int t;
	u32 state;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	state = pmc_owner_state();
	pmc_blame_assign();
	seq_printf(m, "abi %u\nvendor %s\nversion %u\n", PMC_ABI_LEVEL,
		   pmc_hw.vendor ? pmc_hw.vendor->name : "none", pmc_hw.version);
	seq_printf(m, "owned %d\nwatchdog_paused %d\nleases %u\nserves_perf %d\n",
		   !!(state & PMC_INFO_OWNED), !!(state & PMC_INFO_PAUSED_WATCHDOG),
		   pmc_lease_count(), !!(state & PMC_INFO_SERVES_PERF));
	for (t = 0; t < pmc_hw.nr_types; t++)
		pmc_proc_show_type(m, t);

	list_for_each_entry(lease, &pmc_leases, node)
		if (lease->granted && (privileged || pmc_lease_is_wide(lease) ||
				       uid_eq(lease->holder.cred->euid, m->file->f_cred->euid)))
			pmc_proc_show_lease(m, lease);
	mutex_unlock(&pmc_mutex);

	if ((state & PMC_INFO_OWNED) && (state & PMC_INFO_SERVES_PERF))
		pmc_proc_show_tenant(m);
	pmc_proc_show_perf(m, privileged);
	return 0;
}

static int pmc_proc_open(struct inode *inode, struct file *file)
{
	struct dentry *dir = dget_parent(file->f_path.dentry);
	int err;

	err = IS_ROOT(dir) ? single_open(file, pmc_proc_show, NULL) :
			     pmc_proc_pid_open(file, dir);
	dput(dir);
	return err;
}

static int pmc_proc_release(struct inode *inode, struct file *file)
{
	const struct seq_file *m = file->private_data;

	/* Only a file from pmc_proc_pid_open() has private data. */
	if (m->private)
		pmc_proc_pid_release(m->private);
	return single_release(inode, file);
}

static const struct proc_ops pmc_proc_ops = {
	.proc_open = pmc_proc_open,
	.proc_read_iter = seq_read_iter,
	.proc_lseek = seq_lseek,
	.proc_release = pmc_proc_release,
};

int __init pmc_proc_init(void)
{
	if (!proc_create(PMC_PROC_NAME, 0444, NULL, &pmc_proc_ops))
		return -ENOMEM;
	if (pmc_param_proc_pid)
		pmc_proc_hook_init();
	else
		pr_info("/proc/<pid>/pmc is off, by the parameter proc_pid\n");
	return 0;
}

/* Files may still be open: procfs releases them when the entry is removed. */
void pmc_proc_exit(void)
{
	pmc_proc_hook_exit();
	remove_proc_entry(PMC_PROC_NAME, NULL);
}
