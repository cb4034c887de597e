// SPDX-License-Identifier: GPL-2.0
/*
 * Finds why the module is not loaded: it may not be installed, not be built for
 * this kernel, or be refused.  diagnosis.h describes each call.
 */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "diagnosis.h"

#define DKMS_TREE "/var/lib/dkms/pmcdev"
/* The inode of the host's pid namespace: the kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static struct utsname running_kernel(void)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	return kernel;
}

/* Whether @name exists in /lib/modules/RELEASE.  Its path is left in @path. */
static bool kernel_has(const char *name, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "/lib/modules/%s/%s",
			running_kernel().release, name) < PATH_MAX &&
	       !access(path, F_OK);
}

bool find_module_file(char path[PATH_MAX])
{
	FILE *index = kernel_has("modules.dep", path) ? fopen(path, "re") :
							NULL;
	bool found = false;
	char *line = NULL;
	size_t size = 0;

	if (!index)
		return false;
	while (!found && getline(&line, &size, index) > 0) {
		line[strcspn(line, ":")] = '\0';
		/* A compressed module has a further suffix. */
		found = !strncmp(basename(line), "pmcdev.ko", 9) &&
			kernel_has(line, path);
	}
	free(line);
	fclose(index);
	return found;
}

/* Finds the last path that matches, which is usually that of the latest version. */
static bool find_match(const char *pattern, char path[PATH_MAX])
{
	glob_t matches = { 0 };
	bool found = !glob(pattern, 0, NULL, &matches);

	if (found)
		snprintf(path, PATH_MAX, "%s",
			 matches.gl_pathv[matches.gl_pathc - 1]);
	globfree(&matches);
	return found;
}

static const struct diagnosis *explain_not_built(void)
{
	struct utsname kernel = running_kernel();
	const struct diagnosis *unfit = NULL;
	char path[PATH_MAX];

	if (find_match(DKMS_TREE "/*/source/dkms.conf", path))
		unfit = diagnose_kernel(path, kernel.release);
	if (unfit)
		return unfit;
	if (!kernel_has("build", path))
		return conclude(
			"headers-missing",
			"the pmcdev module is not built for Linux %s, whose headers are missing; %s, then run 'sudo dkms autoinstall && sudo modprobe pmcdev'",
			kernel.release, HOW_TO_INSTALL(PACKAGE_HEADERS));
	return conclude(
		"module-not-built",
		"the pmcdev module is not built for Linux %s; run 'sudo dkms autoinstall && sudo modprobe pmcdev', and if that fails see " DKMS_TREE
		"/*/build/make.log",
		kernel.release);
}

/*
 * A container usually has a pid namespace of its own.  Some share the host's, so
 * we also look for the files that their runtimes leave.
 */
static bool in_container(void)
{
	static const char *const marks[] = { "/.dockerenv",
					     "/run/.containerenv",
					     "/run/systemd/container",
					     "/.singularity.d" };
	struct stat pids;

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (!access(marks[i], F_OK))
			return true;
	return !stat("/proc/self/ns/pid", &pids) &&
	       pids.st_ino != FIRST_PID_NAMESPACE;
}

static const struct diagnosis *explain_no_file(void)
{
	char path[PATH_MAX];

	if (find_match(DKMS_TREE "/*/source", path))
		return explain_not_built();
	/*
	 * A lack of modules does not prove a container: a virtual machine that
	 * is booted with a kernel from outside has none either.
	 */
	if (!kernel_has("", path) && in_container())
		return conclude(
			"module-not-on-host",
			"the pmcdev module is not loaded, and this kernel's modules are not here, as in a container; install and load it on the host, and pass " PMC_DEVICE
			" in");
	return conclude(
		"module-not-installed",
		"the pmcdev module is not installed; run 'sudo make install' in pmcdev's source%s",
		has_apt() ?
			", or install the package pmcdev-dkms that 'make deb' builds there" :
			"");
}

const struct diagnosis *diagnose_module(void)
{
	char path[PATH_MAX], disabled[4];
	const struct diagnosis *refused;

	if (!find_module_file(path))
		return explain_no_file();
	refused = diagnose_modprobe();
	if (refused)
		return refused;
	if (signatures_enforced())
		return diagnose_signature(path);
	pmcs_read_line("/proc/sys/kernel/modules_disabled", disabled,
		       sizeof(disabled));
	if (*disabled == '1')
		return conclude(
			"modules-disabled",
			"the pmcdev module is not loaded, and kernel.modules_disabled forbids loading any; reboot, with pmcdev named in /etc/modules-load.d");
	return conclude("module-not-loaded",
			"the pmcdev module is not loaded (no " PMC_DEVICE
			"); load it with 'sudo modprobe pmcdev'");
}

const struct diagnosis *diagnose_stale(void)
{
	char path[PATH_MAX], loaded[VERSION_SIZE];
	char installed[VERSION_SIZE] = "";
	struct utsname kernel = running_kernel();

	/* DKMS keeps a link there to VERSION/RELEASE/MACHINE. */
	snprintf(path, sizeof(path), DKMS_TREE "/kernel-%s-%s", kernel.release,
		 kernel.machine);
	if (readlink(path, installed, sizeof(installed) - 1) < 0 ||
	    !pmcs_read_line(PMCS_MODULE_SYSFS "/version", loaded,
			    sizeof(loaded)))
		return NULL;
	installed[strcspn(installed, "/")] = '\0';
	if (!strcmp(loaded, installed))
		return NULL;
	return conclude(
		"module-stale",
		"version %s of the module is loaded, but %s is installed; " PMCS_RELOAD,
		loaded, installed);
}
