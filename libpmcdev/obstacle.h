/* SPDX-License-Identifier: MIT */
/*
 * What keeps a program from /dev/pmc; pmcdev doctor shares this. A function
 * that explains an obstacle sets the thread's sentence, "cause; remedy", and
 * returns the name under which docs/doctor.md lists it.
 */
#ifndef PMCDEV_OBSTACLE_H
#define PMCDEV_OBSTACLE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define PMCI_MODULE_SYSFS "/sys/module/pmcdev"
#define PMCI_VERSION_SIZE 64
#define PMCI_RELOAD                                              \
	"once nothing uses it, run 'sudo modprobe -r pmcdev && " \
	"sudo modprobe pmcdev', or reboot"
#define PMCI_GIVE_TO_GROUP                                   \
	"give it to group pmc ('sudo chgrp pmc /dev/pmc && " \
	"sudo chmod 660 /dev/pmc', or the udev rule 60-pmcdev.rules)"
#define PMCI_XEN_PV                                                                      \
	"this is a paravirtualized (PV) Xen domain, whose PMU the module cannot drive; " \
	"run it as an HVM or PVH guest of a host booted with vpmu=on, or use bare metal"

/* obstacle.c */
bool pmci_is_xen_pv(void);
bool pmci_cpu_is_virtual(void);
bool pmci_cpu_lacks_pmu(void);
/* Why open() gave @error on a machine that has a PMU. */
const char *pmci_open_obstacle(int error);
/* The first line of a file, without its end; false and empty if it has none. */
bool pmci_read_line(const char *path, char *line, size_t size);
/* The value in a file's last line KEY=VALUE, unquoted; false and empty if none. */
bool pmci_read_setting(const char *path, const char *key, char *value,
		       size_t size);

/* obstacle_access.c */
bool pmci_is_roots_alone(const struct stat *device);
const char *pmci_access_obstacle(int error);

/* obstacle_cpuid.c */

/* The counters that CPUID promises on this CPU, and that the module would use. */
uint64_t pmci_advertised_counters(void);

/* obstacle_kernel.c: NULL, unless @dkms_conf excludes kernel @release. */
const char *pmci_kernel_obstacle(const char *dkms_conf, const char *release);

/* obstacle_modprobe.c: NULL, unless modprobe is set to refuse the module. */
const char *pmci_modprobe_obstacle(void);

/* obstacle_module.c */

bool pmci_module_is_loaded(void);
/* The file that modprobe would load into the running kernel. */
bool pmci_module_file(char path[PATH_MAX]);
/* Why the module is not loaded. */
const char *pmci_module_obstacle(void);
/* NULL, unless DKMS has another version ready than the one that is loaded. */
const char *pmci_stale_obstacle(void);

/* obstacle_perf.c */

/* The processes through which perf has the PMU: how many, and in words. */
unsigned int pmci_perf_users(char *text, size_t size);

/* obstacle_selinux.c */

#define PMCI_DOMAIN_SIZE 64

enum pmci_selinux {
	PMCI_SELINUX_OFF,
	PMCI_SELINUX_PERMISSIVE,
	PMCI_SELINUX_ENFORCING,
};

/* Also gives the caller's domain, such as user_t. */
enum pmci_selinux pmci_selinux_mode(char domain[PMCI_DOMAIN_SIZE]);
/* For an EACCES that the device's mode does not explain; NULL if it is not why. */
const char *pmci_selinux_obstacle(void);

/* obstacle_signature.c */
bool pmci_signatures_enforced(void);
/* For a kernel that enforces them, and the module in @path. */
const char *pmci_signature_obstacle(const char *path);
const char *pmci_unsigned_obstacle(void);

#endif /* PMCDEV_OBSTACLE_H */
