// SPDX-License-Identifier: GPL-2.0
/*
 * Two things that the kernel offers through /proc but does not export to
 * modules: the ptrace access checks, for lease/ and iface/, and the sysctl that
 * turns the NMI watchdog on and off, for owner/watchdog.c and count/overflow.c.
 *
 * We reach them through private mounts of procfs, because a caller could have
 * mounted anything over its own /proc.
 */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "base/procfs.h"

/* Following a namespace link takes the same ptrace check as reading /proc/<pid>/io. */
#define PMC_GUARDED_LINK	(IS_ENABLED(CONFIG_USER_NS) ? "ns/user" : "ns/mnt")

#define PMC_SYSCTL_PATH		"sys/kernel/nmi_watchdog"

/* For looking up tasks, as the caller.  Security modules check that as usual. */
static struct vfsmount *pmc_procfs;
/* For the sysctl only.  Its inodes are separate, so that they can be marked private. */
static struct vfsmount *pmc_sysctl_procfs;
/* Keeps the marked inodes in the cache.  NULL if the kernel has no NMI watchdog. */
static struct dentry *pmc_sysctl_pin;

/* Whether the caller can open /proc/@nr/@name: returns 0, -EACCES or -ENOMEM. */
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

/* If a task has lost its pid @nr, a check by that may have been of the next owner. */
static bool pmc_has_lost_pid(struct task_struct *tsk, pid_t nr)
{
	return READ_ONCE(tsk->exit_state) == EXIT_DEAD || task_pid_nr(tsk) != nr;
}

/**
 * pmc_may_inspect() - check whether the caller may observe a task
 * @tsk: the task, to which the caller holds a reference
 * @exec_id: if not NULL, gets the task's self_exec_id.  An exec can change the
 *	answer, so it holds only while the task still has that id
 *
 * The test is that for reading /proc/<tid>/io, so security modules have a say.
 *
 * Context: Sleeps for as long as @tsk is in an exec, so hold none of our
 * mutexes.
 * Return: 0 if allowed, -EACCES if not, -ESRCH if the task has gone or changed
 * its pid meanwhile, -ENOMEM, or -EINTR at a fatal signal.
 */
int pmc_may_inspect(struct task_struct *tsk, u64 *exec_id)
{
	pid_t nr;
	int err;

	/* Wait for any exec to finish: its new credentials may not be in place yet. */
	if (down_read_killable(&tsk->signal->exec_update_lock))
		return -EINTR;
	if (exec_id)
		*exec_id = tsk->self_exec_id;
	up_read(&tsk->signal->exec_update_lock);

	if (same_thread_group(tsk, current))
		return 0;

	nr = task_pid_nr(tsk);
	err = pmc_try_open(nr, PMC_GUARDED_LINK);
	/*
	 * For a task that has no mm, older kernels' ptrace check is not enough,
	 * and they rely on the file's mode to refuse.  So try a file that only
	 * its owner may read, too.
	 */
	if (!err && !READ_ONCE(tsk->mm))
		err = pmc_try_open(nr, "personality");
	return pmc_has_lost_pid(tsk, nr) ? -ESRCH : err;
}

/*
 * Whether @tsk is a copy of the calling program that the caller's process has
 * forked.  It does only what that program tells it to, so it hides nothing from it.
 */
static bool pmc_is_own_fork(struct task_struct *tsk)
{
	bool is_child, is_copy;

	rcu_read_lock();
	is_child = same_thread_group(rcu_dereference(tsk->real_parent), current);
	rcu_read_unlock();

	/* Each exec opens its program anew, and only a fork shares that open file. */
	task_lock(tsk);
	is_copy = tsk->mm && rcu_access_pointer(tsk->mm->exe_file) ==
			     rcu_access_pointer(current->mm->exe_file);
	task_unlock(tsk);
	return is_child && is_copy;
}

/**
 * pmc_may_attach() - check whether the caller may read a task's memory
 * @tsk: the task, which has passed pmc_may_inspect().  The answer holds as long
 *	as that one does
 *
 * The test is that for opening /proc/<tid>/mem, so Yama has a say.
 *
 * Context: As for pmc_may_inspect().
 * Return: 0 if allowed, -EACCES if not, -ESRCH if the task is exiting or has
 * changed its pid, or -ENOMEM.
 */
int pmc_may_attach(struct task_struct *tsk)
{
	pid_t nr = task_pid_nr(tsk);
	int err;

	if (same_thread_group(tsk, current) || pmc_is_own_fork(tsk))
		return 0;
	err = pmc_try_open(nr, "mem");
	/* For a task that has given up its mm, the file opens with no check. */
	return !READ_ONCE(tsk->mm) || pmc_has_lost_pid(tsk, nr) ? -ESRCH : err;
}

/*
 * Reads or writes one character of the sysctl, and returns 0 or an error.  This
 * must run in a kernel thread, for the sake of its root credentials.
 */
static int pmc_sysctl_access(bool write, char *value)
{
	struct file *file;
	loff_t pos = 0;
	ssize_t done;

	file = file_open_root_mnt(pmc_sysctl_procfs, PMC_SYSCTL_PATH,
				  write ? O_WRONLY : O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	done = write ? kernel_write(file, value, 1, &pos) : kernel_read(file, value, 1, &pos);
	/* A deferred fput() could still hold the mount when the module is unloaded. */
	__fput_sync(file);
	return min_t(ssize_t, done, 0);
}

/**
 * pmc_watchdog_get() - read the sysctl kernel.nmi_watchdog
 *
 * Context: A kernel thread.  Sleeps.
 * Return: 1 if the watchdog is on, 0 if it is off or the kernel has none, or
 * the error from opening or reading the file.
 */
int pmc_watchdog_get(void)
{
	char value = '0';

	if (!pmc_sysctl_pin)
		return 0;
	return pmc_sysctl_access(false, &value) ?: value == '1';
}

/**
 * pmc_watchdog_set() - write the sysctl kernel.nmi_watchdog
 * @on: whether the watchdog is to run
 *
 * Context: A kernel thread.  The write waits for every CPU in turn and cannot
 * be interrupted, so make it from a job.
 * Return: 0, or the error from opening or writing the file.
 */
int pmc_watchdog_set(bool on)
{
	char value = on ? '1' : '0';

	return pmc_sysctl_access(true, &value);
}

/*
 * Looks up the sysctl, and marks each inode on its path as private.
 *
 * SELinux may confine kernel threads, and deny them the sysctl.  But this
 * access is the kernel's own, through a mount that no process can reach, which
 * is what S_PRIVATE is for: security modules do not check such inodes.  We go
 * one component at a time, since a directory must be marked before we can
 * search it.
 */
static int __init pmc_sysctl_find(void)
{
	static const char * const steps[] __initconst = { "sys", "sys/kernel", PMC_SYSCTL_PATH };
	struct file *file;
	unsigned int i;

	inode_set_flags(d_inode(pmc_sysctl_procfs->mnt_root), S_PRIVATE, S_PRIVATE);
	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		file = file_open_root_mnt(pmc_sysctl_procfs, steps[i], O_PATH, 0);
		dput(pmc_sysctl_pin);
		pmc_sysctl_pin = IS_ERR(file) ? NULL : dget(file->f_path.dentry);
		if (IS_ERR(file))
			return PTR_ERR(file) == -ENOENT ? 0 : PTR_ERR(file);
		inode_set_flags(file_inode(file), S_PRIVATE, S_PRIVATE);
		fput(file);
	}
	return 0;
}

int __init pmc_procfs_init(void)
{
	struct file_system_type *type = get_fs_type("proc");
	int err;

	if (!type)
		return -ENODEV;

	/*
	 * A new mount shows the loader's pid namespace, and ours must show
	 * every task.
	 */
	if (task_active_pid_ns(current) != &init_pid_ns) {
		pr_err("load this module from the initial pid namespace\n");
		return -EPERM;
	}
	pmc_procfs = kern_mount(type);
	if (IS_ERR(pmc_procfs))
		return PTR_ERR(pmc_procfs);
	pmc_sysctl_procfs = kern_mount(type);
	err = PTR_ERR_OR_ZERO(pmc_sysctl_procfs) ?: pmc_sysctl_find();
	if (err)
		pmc_procfs_exit();
	return err;
}

void pmc_procfs_exit(void)
{
	dput(pmc_sysctl_pin);
	pmc_flush_fputs();
	kern_unmount(pmc_sysctl_procfs);
	kern_unmount(pmc_procfs);
}
