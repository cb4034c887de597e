// SPDX-License-Identifier: MIT
/*
 * Why DKMS leaves a kernel out.  It says only that some BUILD_EXCLUSIVE line of
 * dkms.conf does not match, so we read those lines and find which.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"
#include "obstacle.h"

static bool is_too_old(const char *dkms_conf, const char *release)
{
	char oldest[16];

	pmci_read_setting(dkms_conf, "BUILD_EXCLUSIVE_KERNEL_MIN", oldest,
			  sizeof(oldest));
	if (strverscmp(release, oldest) >= 0)
		return false;
	pmci_fail(
		ENOENT,
		"the pmcdev module needs Linux %s or later, and this is %s; boot a newer kernel",
		oldest, release);
	return true;
}

static bool lacks_option(const char *dkms_conf, const char *release)
{
	char config[PATH_MAX], options[256], *rest = options, value[4];

	snprintf(config, sizeof(config), "/lib/modules/%s/build/.config",
		 release);
	if (access(config, R_OK) ||
	    !pmci_read_setting(dkms_conf, "BUILD_EXCLUSIVE_CONFIG", options,
			       sizeof(options)))
		return false;
	while (rest) {
		const char *option = strsep(&rest, " ");

		if (pmci_read_setting(config, option, value, sizeof(value)))
			continue;
		pmci_fail(
			ENOENT,
			"the pmcdev module needs a kernel with %s=y, which Linux %s lacks; boot one that has it",
			option, release);
		return true;
	}
	return false;
}

const char *pmci_kernel_obstacle(const char *dkms_conf, const char *release)
{
	if (is_too_old(dkms_conf, release) || lacks_option(dkms_conf, release))
		return "kernel-unfit";
	return NULL;
}
