/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why /dev/pmc cannot be used, in depth: DKMS, the kernel's configuration, Secure
 * Boot, groups and SELinux.  pmcdev doctor reports these findings, and any other
 * command that cannot open the device gives the sentence of the one that applies.
 */
#ifndef TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H
#define TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H

#include <limits.h>
#include <sys/stat.h>

#include "../common.h"
#include "support/module.h"

#define VERSION_SIZE 64

#define GIVE_TO_GROUP                                        \
	"give it to group pmc ('sudo chgrp pmc /dev/pmc && " \
	"sudo chmod 660 /dev/pmc', or the udev rule 60-pmcdev.rules)"

/* A diagnose_*() returns one of these, which lasts until the next such call. */
struct diagnosis {
	const char *name; /* under which docs/commands/doctor.md lists it */
	char sentence[2 * PMC_MESSAGE_SIZE]; /* "cause; remedy" */
};

/* diagnosis.c */

const struct diagnosis *conclude(const char *name, const char *format, ...)
	PRINTF(2);
/* Why open() gave @error, on a machine that has a PMU. */
const struct diagnosis *diagnose_open(int error);
/* The sentence for a pmc_device_open() that has just returned @ret. */
const char *why_no_device(int ret);
/* The value in a file's last line KEY=VALUE, unquoted; false and empty if none. */
bool read_setting(const char *path, const char *key, char *value, size_t size);

/* access.c */

bool is_roots_alone(const struct stat *device);
/* For an @error of EACCES or EPERM. */
const struct diagnosis *diagnose_access(int error);

/* distribution.c: remedies in the words of the distribution that we run on. */

enum package {
	PACKAGE_HEADERS, /* those of the running kernel */
	PACKAGE_MOKUTIL,
	PACKAGE_AUDIT2ALLOW,
};

#define ADVICE_SIZE 160

/* Writes an order such as "run 'sudo dnf install mokutil'"; returns @advice. */
char *how_to_install(enum package package, char advice[ADVICE_SIZE]);
/* The same, in a string that lasts until the end of the block. */
#define HOW_TO_INSTALL(package) \
	how_to_install(package, (char[ADVICE_SIZE]){ 0 })
/* Whether our Debian packages are of any use here. */
bool has_apt(void);

/* kernel.c: NULL, unless @dkms_conf excludes kernel @release. */
const struct diagnosis *diagnose_kernel(const char *dkms_conf,
					const char *release);

/* modprobe.c: NULL, unless modprobe is set to refuse the module. */
const struct diagnosis *diagnose_modprobe(void);

/* module.c */

/* The file that modprobe would load into the running kernel. */
bool find_module_file(char path[PATH_MAX]);
/* Why the module is not loaded. */
const struct diagnosis *diagnose_module(void);
/* NULL, unless DKMS has another version ready than the one that is loaded. */
const struct diagnosis *diagnose_stale(void);

/* selinux.c */

#define DOMAIN_SIZE 64

enum selinux {
	SELINUX_OFF,
	SELINUX_PERMISSIVE,
	SELINUX_ENFORCING,
};

/* Also gives the caller's domain, such as user_t. */
enum selinux selinux_mode(char domain[DOMAIN_SIZE]);
/* For an EACCES that the device's mode does not explain; NULL if it is not why. */
const struct diagnosis *diagnose_selinux(void);

/* signature.c */

bool signatures_enforced(void);
/* For a kernel that enforces them, and the module in @path. */
const struct diagnosis *diagnose_signature(const char *path);
const struct diagnosis *diagnose_unsigned(void);

#endif /* TOOLS_LIB_DIAGNOSIS_DIAGNOSIS_H */
