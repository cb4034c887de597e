// SPDX-License-Identifier: GPL-2.0
/*
 * Two things that the kernel offers through /proc but does not export: the
 * ptrace check and the NMI watchdog's switch.  We use mounts of our own, on
 * which no caller can have mounted anything.
 */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "base/procfs.h"

/* Following a namespace link takes the same check as reading "io". */
#define PMC_GUARDED_LINK	(IS_ENABLED(CONFIG_USER_NS) ? "ns/user" : "ns/mnt")

#define PMC_SYSCTL_PATH		"sys/kernel/nmi_watchdog"

/* Callers look up tasks in this one, and security modules judge that as usual. */
static struct vfsmount *pmc_procfs;
/* This one has its own inodes, and serves only for the watchdog's switch. */
static struct vfsmount *pmc_sysctl_procfs;
static struct dentry *pmc_sysctl_pin;	/* keeps the path; NULL if there is no watchdog */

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

/* In a kernel thread, which has root's credentials.  Returns 0 or an error. */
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
	/* A deferred fput could still hold the mount when we unload. */
	__fput_sync(file);
	return min_t(ssize_t, done, 0);
}

/* Returns 1 if the watchdog is on, 0 if not, or an error. */
int pmc_watchdog_get(void)
{
	char value = '0';

	if (!pmc_sysctl_pin)
		return 0;
	return pmc_sysctl_access(false, &value) ?: value == '1';
}

int pmc_watchdog_set(bool on)
{
	char value = on ? '1' : '0';

	return pmc_sysctl_access(true, &value);
}

/*
 * SELinux may confine kernel threads, and refuse them the switch.  But this use
 * of it is the kernel's own, through a mount that no process can reach.  Inodes
 * like that are marked as private, which security modules leave alone.  Each
 * lookup needs the directory before it to be marked already.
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

	/* The mount shows the loader's namespace, and must show every task. */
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
