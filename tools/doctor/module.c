// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor on the module: that it is loaded and up to date,
 * that its signature is accepted, and that the caller may open its device.
 */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor.h"

static bool is_loaded(void)
{
	return doctor->device >= 0 || pmcs_module_is_loaded();
}

static void row_diagnosis(enum result result, const struct diagnosis *diagnosis)
{
	row_finding(result, diagnosis->name, "%s", diagnosis->sentence);
}

/*
 * Gets a field of the installed module, which is empty if it has none.  We run
 * modinfo because the file may be compressed.  Returns false if that fails.
 */
static bool modinfo(const char *field, char *value, size_t size)
{
	char command[128];
	FILE *answer;

	snprintf(
		command, sizeof(command),
		"PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo -F %s pmcdev 2>/dev/null",
		field);
	answer = popen(command, "re");
	if (!answer)
		return false;
	if (!fgets(value, (int)size, answer))
		*value = '\0';
	value[strcspn(value, "\n")] = '\0';
	return !pclose(answer);
}

/*
 * Compares the hashes of the sources.  Unlike diagnose_stale(), this tells two
 * builds of one version apart, and works without DKMS.
 */
static bool other_build_is_installed(void)
{
	char path[PATH_MAX], loaded[64], installed[64];

	return find_module_file(path) &&
	       pmcs_read_line(PMCS_MODULE_SYSFS "/srcversion", loaded,
			      sizeof(loaded)) &&
	       modinfo("srcversion", installed, sizeof(installed)) &&
	       *installed && strcmp(loaded, installed);
}

static void check_versions(void)
{
	uint32_t level = doctor->device < 0 ? PMC_ABI_LEVEL :
					      doctor->info.out_abi_level;
	const struct diagnosis *stale = diagnose_stale();
	char version[VERSION_SIZE];

	pmcs_read_line(PMCS_MODULE_SYSFS "/version", version, sizeof(version));
	if (stale)
		row_diagnosis(WARN, stale);
	else if (other_build_is_installed())
		row_finding(
			WARN, "module-stale",
			"the module that is loaded is not the build that is installed; " PMCS_RELOAD);
	else if (level < PMC_ABI_LEVEL)
		row_finding(
			WARN, "module-older",
			"the module has ABI level %u and this program %d, so newer features will be refused; upgrade the module and, " PMCS_RELOAD,
			level, PMC_ABI_LEVEL);
	else if (level > PMC_ABI_LEVEL)
		row_finding(
			WARN, "module-newer",
			"the module has ABI level %u and this program %d, which works but lacks the newer features; upgrade the commands and the library",
			level, PMC_ABI_LEVEL);
	else if (*version && strcmp(version, pmc_version()))
		row_finding(
			WARN, "versions-differ",
			"the module is version %s and this program %s, which work together; install one version of both, to have the same fixes",
			version, pmc_version());
	else
		row_pass("%s%sis loaded", version, *version ? " " : "it ");
}

void check_module(void)
{
	char path[PATH_MAX];

	if (is_loaded())
		check_versions();
	else if (find_module_file(path) && signatures_enforced() &&
		 !diagnose_modprobe())
		row_finding(
			FAIL, "module-not-loaded",
			"the pmcdev module is built for this kernel, but not loaded; follow the remedy for its signature in this report, then run 'sudo modprobe pmcdev'");
	else
		row_diagnosis(FAIL, diagnose_module());

	if (doctor->device >= 0 &&
	    !(doctor->info.out_state & PMC_INFO_PROC_PID) &&
	    is_on(PMCS_MODULE_SYSFS "/parameters/proc_pid"))
		row_finding(
			WARN, "no-proc-pid",
			"the kernel refused the ftrace hook behind /proc/<pid>/pmc, though all else works; see why with 'sudo dmesg | grep pmcdev'");
}

void check_signature(void)
{
	char path[PATH_MAX], kind[32], taint[32];

	pmcs_read_line(PMCS_MODULE_SYSFS "/taint", taint, sizeof(taint));
	if (!signatures_enforced())
		row_pass(
			"this kernel demands none%s",
			strchr(taint, 'E') ?
				", and took the module without one that it trusts" :
				"");
	else if (is_loaded() && strchr(taint, 'E'))
		row_finding(
			WARN, "signature-untrusted",
			"the kernel now demands a signature, and the module was loaded without one that it trusts, so it would not load again; see Secure Boot in install.md");
	else if (is_loaded())
		row_pass("this kernel demands one, and took the module's");
	else if (!find_module_file(path))
		row_blocked("this kernel demands one, but has no module yet");
	else if (modinfo("sig_id", kind, sizeof(kind)) && !*kind)
		row_diagnosis(FAIL, diagnose_unsigned());
	else
		row_diagnosis(FAIL, diagnose_signature(path));
}

void check_permissions(void)
{
	struct stat device;

	if (!is_loaded()) {
		row_blocked("there is no " PMC_DEVICE " without the module");
		return;
	}
	if (doctor->device < 0 || fstat(doctor->device, &device)) {
		row_diagnosis(FAIL, diagnose_open(doctor->open_error));
		return;
	}
	if (!(device.st_mode & S_IWOTH) && !device.st_uid &&
	    is_roots_alone(&device))
		row_finding(WARN, "device-root-only",
			    PMC_DEVICE " is root's alone; " GIVE_TO_GROUP);
	else
		row_pass(PMC_DEVICE " has mode %04o, and you may count %s",
			 device.st_mode & 07777,
			 doctor->info.out_state & PMC_INFO_PRIVILEGED ?
				 "any task or CPU, in any mode" :
				 "your own tasks, in user mode");
}
