/* SPDX-License-Identifier: MIT */
/*
 * Checks and messages about the module and its device, which the library and the
 * commands share so that they give the same advice.
 */
#ifndef PMCDEV_SUPPORT_MODULE_H
#define PMCDEV_SUPPORT_MODULE_H

#include <errno.h>
#include <unistd.h>

#include "support/base.h"

#define PMCS_MODULE_SYSFS "/sys/module/pmcdev"

/* What to do when the loaded module is not the one that is installed. */
#define PMCS_RELOAD                                              \
	"once nothing uses it, run 'sudo modprobe -r pmcdev && " \
	"sudo modprobe pmcdev', or reboot"

#define PMCS_DEVICE_MISSING                                                                                        \
	"the pmcdev module is loaded, but " PMC_DEVICE                                                             \
	" is missing here, or left from an earlier load; in a container, pass the device in (--device " PMC_DEVICE \
	")"

/* Whether this errno from opening the device says that it is not there. */
static inline bool pmcs_means_no_device(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO;
}

/* Looks in both /sys and /proc, since a container may lack either. */
static inline bool pmcs_module_is_loaded(void)
{
	return !access(PMCS_MODULE_SYSFS, F_OK) || !access("/proc/pmc", F_OK);
}

#endif /* PMCDEV_SUPPORT_MODULE_H */
