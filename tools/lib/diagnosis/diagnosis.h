/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds out why /dev/pmc cannot be used, by looking at DKMS, the kernel's
 * configuration, Secure Boot, groups and SELinux.  pmcdev doctor reports these
 * findings.  Any other command that cannot open the device gives the sentence of
 * the one that applies.
 */
#ifndef TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H
#define TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H

#include <limits.h>
#include <sys/stat.h>

#include "../common.h"
#include "support/module.h"

/* Room for the version of the module. */
#define VERSION_SIZE 64

/* The remedy for a device that only root may open. */
#define GIVE_TO_GROUP                                        \
	"give it to group pmc ('sudo chgrp pmc /dev/pmc && " \
	"sudo chmod 660 /dev/pmc', or the udev rule 60-pmcdev.rules)"

/*
 * What is wrong.  There is only one of these, so what a diagnose_*() returns is
 * valid until the next such call.
 */
struct diagnosis {
	const char *name; /* under which docs/commands/doctor.md lists it */
	char sentence[2 * PMC_MESSAGE_SIZE]; /* "cause; remedy" */
};

/* diagnosis.c */

/* Fills in that one diagnosis, and returns it. */
const struct diagnosis *conclude(const char *name, const char *format, ...)
	PRINTF(2);
/* Says why opening the device gave the errno @error, on a machine with a PMU. */
const struct diagnosis *diagnose_open(int error);
/* Returns the sentence for a pmc_device_open() that has just failed with @ret. */
const char *why_no_device(int ret);
/*
 * Copies the value of the last line KEY=VALUE in a file, without its quotes.  If
 * there is none, it returns false and leaves @value empty.
 */
bool read_setting(const char *path, const char *key, char *value, size_t size);

/* access.c */

/* Whether the device's group and mode let no group but root's use it. */
bool is_roots_alone(const struct stat *device);
/* Does the work of diagnose_open() for an @error of EACCES or EPERM. */
const struct diagnosis *diagnose_access(int error);

/* distribution.c */

/* The packages that a remedy may ask for. */
enum package {
	PACKAGE_HEADERS, /* those of the running kernel */
	PACKAGE_MOKUTIL,
	PACKAGE_AUDIT2ALLOW,
};

#define ADVICE_SIZE 160

/*
 * Writes how to install @package on this distribution, such as "run 'sudo dnf
 * install mokutil'", and returns @advice.
 */
char *how_to_install(enum package package, char advice[ADVICE_SIZE]);
/* Does the same, in a string that lasts until the end of the caller's block. */
#define HOW_TO_INSTALL(package) \
	how_to_install(package, (char[ADVICE_SIZE]){ 0 })
/* Whether this distribution uses apt, and so can install our Debian packages. */
bool has_apt(void);

/* kernel.c */

/*
 * Says why the file @dkms_conf excludes the kernel @release, or returns NULL if
 * it does not.
 */
const struct diagnosis *diagnose_kernel(const char *dkms_conf,
					const char *release);

/* modprobe.c */

/* Returns NULL, unless modprobe is configured to refuse the module. */
const struct diagnosis *diagnose_modprobe(void);

/* module.c */

/*
 * Finds the file that modprobe would load into the running kernel.  Returns
 * false if there is none.
 */
bool find_module_file(char path[PATH_MAX]);
/* Says why the module is not loaded.  Call it only if it is not. */
const struct diagnosis *diagnose_module(void);
/* Returns NULL, unless DKMS has installed another version than is loaded. */
const struct diagnosis *diagnose_stale(void);

/* selinux.c */

#define DOMAIN_SIZE 64

enum selinux {
	SELINUX_OFF,
	SELINUX_PERMISSIVE,
	SELINUX_ENFORCING,
};

/* Returns SELinux's mode, and writes the caller's domain, such as user_t. */
enum selinux selinux_mode(char domain[DOMAIN_SIZE]);
/*
 * For an EACCES that the device's mode does not explain.  Returns NULL if
 * SELinux does not explain it either.
 */
const struct diagnosis *diagnose_selinux(void);

/* signature.c */

/* Whether the kernel loads only modules with a signature that it trusts. */
bool signatures_enforced(void);
/* Says why such a kernel would reject the module in the file @path. */
const struct diagnosis *diagnose_signature(const char *path);
/* Says the same of a module that is known to have no signature. */
const struct diagnosis *diagnose_unsigned(void);

#endif /* TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H */
