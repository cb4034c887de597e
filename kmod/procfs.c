// SPDX-License-Identifier: GPL-2.0
/*
 * Two things that the kernel offers through /proc but does not export: the
 * ptrace check and the NMI watchdog's switch.  We use a mount of our own, on
 * which no caller can have mounted anything.
 */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "pmcdev.h"

/* Following a namespace link takes the same check as reading "io". */
#define PMC_GUARDED_LINK	(IS_ENABLED(CONFIG_USER_NS) ? "ns/user" : "ns/mnt")

static struct vfsmount *pmc_procfs;

static int pmc_try_open(pid_t nr, const char *name)
{
	struct file *file;
	char path[32];

	snprintf(path, sizeof(path), "%d/%s", nr, name);
	file = file_open_root_mnt(pmc_procfs, path, O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file) == -ENOMEM ? -ENOMEM : -EACCES;
	fput(file);
	return 0;
}

/*
 * May the caller read /proc/<tid>/io of @tsk?  Security modules have a say.
 * The answer holds while the task's self_exec_id stays @exec_id.
 */
int pmc_may_inspect(struct task_struct *tsk, u64 *exec_id)
{
	pid_t nr;
	int err;

	/* Waits out an exec, whose new credentials may not be in place yet. */
	if (down_read_killable(&tsk->signal->exec_update_lock))
		return -EINTR;
	if (exec_id)
		*exec_id = tsk->self_exec_id;
	up_read(&tsk->signal->exec_update_lock);

	if (same_thread_group(tsk, current))
		return 0;

	nr = task_pid_nr(tsk);
	err = pmc_try_open(nr, PMC_GUARDED_LINK);
	/* Without an mm, older kernels leave it to the file's mode to refuse. */
	if (!err && !READ_ONCE(tsk->mm))
		err = pmc_try_open(nr, "personality");

	/* Otherwise the answer may be about the number's next owner. */
	if (READ_ONCE(tsk->exit_state) == EXIT_DEAD || task_pid_nr(tsk) != nr)
		return -ESRCH;
	return err;
}

struct pmc_sysctl_work {
	struct work_struct work;
	bool write;
	char value;
	int err;
};

static void pmc_sysctl_work_fn(struct work_struct *work)
{
	struct pmc_sysctl_work *w = container_of(work, typeof(*w), work);
	struct file *file;
	loff_t pos = 0;
	ssize_t done;

	file = file_open_root_mnt(pmc_procfs, "sys/kernel/nmi_watchdog",
				  w->write ? O_WRONLY : O_RDONLY, 0);
	if (IS_ERR(file)) {
		w->err = PTR_ERR(file);
		return;
	}
	done = w->write ? kernel_write(file, &w->value, 1, &pos) :
			  kernel_read(file, &w->value, 1, &pos);
	w->err = done < 0 ? done : 0;
	/* A deferred fput could still hold the mount when we unload. */
	__fput_sync(file);
}

/* In a worker, since the caller may be unprivileged, or exiting. */
static int pmc_watchdog_access(bool write, char *value)
{
	struct pmc_sysctl_work w = { .write = write, .value = *value };

	INIT_WORK_ONSTACK(&w.work, pmc_sysctl_work_fn);
	queue_work(pmc_wq, &w.work);
	flush_work(&w.work);
	destroy_work_on_stack(&w.work);
	*value = w.value;
	return w.err;
}

bool pmc_watchdog_is_on(void)
{
	char value = '0';

	return !pmc_watchdog_access(false, &value) && value == '1';
}

int pmc_watchdog_set(bool on)
{
	char value = on ? '1' : '0';

	return pmc_watchdog_access(true, &value);
}

int __init pmc_procfs_init(void)
{
	struct file_system_type *type = get_fs_type("proc");

	if (!type)
		return -ENODEV;

	/* The mount shows the loader's namespace, and must show every task. */
	if (task_active_pid_ns(current) != &init_pid_ns) {
		pr_err("load this module from the initial pid namespace\n");
		return -EPERM;
	}
	pmc_procfs = kern_mount(type);
	return PTR_ERR_OR_ZERO(pmc_procfs);
}

void pmc_procfs_exit(void)
{
	pmc_flush_fputs();
	kern_unmount(pmc_procfs);
}
