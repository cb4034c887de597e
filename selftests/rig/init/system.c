// SPDX-License-Identifier: GPL-2.0
/* From the initramfs to a working system with the product installed. */
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

#define PMC_GID 900 /* as in launcher/trees.py */
#define SHARES "/run/rig"
#define SHARE_OPTIONS \
	"trans=virtio,version=9p2000.L,msize=512000,cache=mmap,access=client"

static void make_directories(const char *path)
{
	char *copy = strdupa(path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	mkdir(copy, 0755);
}

static void mount_on(const char *source, const char *target, const char *type,
		     unsigned long flags, const char *options)
{
	make_directories(target);
	if (mount(source, target, type, flags, options))
		die("cannot mount %s on %s", source, target);
}

static int load_module(const char *path, const char *arguments)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;

	if (fd < 0)
		die("cannot open %s", path);
	result = syscall(SYS_finit_module, fd, arguments, 0);
	close(fd);
	return result;
}

static void switch_root(void)
{
	mount_on("devtmpfs", "/dev", "devtmpfs", 0, NULL);
	mount_on("/dev/vda", "/disk", "ext4", MS_NOATIME, NULL);
	if (chdir("/disk") || mount(".", "/", NULL, MS_MOVE, NULL) ||
	    chroot(".") || chdir("/"))
		die("cannot move to the root disk");
}

static void mount_system(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "/proc/self/fd/0", "/dev/stdin" },
		{ "/proc/self/fd/1", "/dev/stdout" },
		{ "/proc/self/fd/2", "/dev/stderr" },
	};

	mount_on("devtmpfs", "/dev", "devtmpfs", 0, NULL);
	mount_on("devpts", "/dev/pts", "devpts", 0, "gid=5,mode=620");
	mount_on("tmpfs", "/dev/shm", "tmpfs", 0, NULL);
	mount_on("proc", "/proc", "proc", 0, NULL);
	mount_on("sysfs", "/sys", "sysfs", 0, NULL);
	mount_on("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL);
	mount_on("tmpfs", "/run", "tmpfs", 0, "mode=755");
	mount_on("tmpfs", "/tmp", "tmpfs", 0, NULL);
	for (size_t i = 0; i < sizeof(links) / sizeof(links[0]); i++)
		if (symlink(links[i][0], links[i][1]))
			die("cannot make %s", links[i][1]);
}

/* After the system's mounts, so that a share may lie under /tmp. */
static void mount_shares(char **targets)
{
	char source[64];

	mount_on("shares", SHARES, "9p", 0, SHARE_OPTIONS);
	for (int i = 0; targets[i]; i++) {
		snprintf(source, sizeof(source), SHARES "/%d", i);
		mount_on(source, targets[i], NULL, MS_BIND, NULL);
	}
}

static void start_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request))
		die("cannot bring the loopback interface up");
	close(fd);
}

void system_start(const struct job *job)
{
	for (char **path = job->boot_modules; *path; path++)
		if (load_module(*path, ""))
			die("cannot load %s", *path);
	switch_root();
	mount_system();
	mount_shares(job->shares);
	start_loopback();
	if (sethostname("rig", strlen("rig")))
		die("cannot set the host name");
}

static void unpack_stage(const struct job *job)
{
	char *argv[] = { "tar",
			 "-xmb2048",
			 "-C/",
			 "--no-same-owner",
			 "--no-overwrite-dir",
			 "--keep-directory-symlink",
			 "-f",
			 (char *)job->stage,
			 NULL };
	int status;
	pid_t pid;

	errno = posix_spawn(&pid, "/usr/bin/tar", NULL, NULL, argv, job->env);
	if (errno || waitpid(pid, &status, 0) < 0 || status)
		die("cannot unpack %s over /", job->stage);
}

/* What the product's udev rule does. */
static void open_device_to_group(void)
{
	if ((chown("/dev/pmc", 0, PMC_GID) || chmod("/dev/pmc", 0660)) &&
	    errno != ENOENT)
		die("cannot give /dev/pmc to group pmc");
}

void system_install_product(const struct job *job)
{
	if (job->stage)
		unpack_stage(job);
	if (!job->module)
		return;
	if (load_module(job->module, job->module_args))
		die("cannot load %s (--no-module boots without it)",
		    job->module);
	open_device_to_group();
}
