// SPDX-License-Identifier: GPL-2.0
/*
 * Finds why DKMS does not build the module for a kernel.  DKMS says only that
 * some BUILD_EXCLUSIVE line of dkms.conf does not match, so we check those lines
 * ourselves.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "diagnosis.h"

static const struct diagnosis *check_age(const char *dkms_conf,
					 const char *release)
{
	char oldest[16];

	read_setting(dkms_conf, "BUILD_EXCLUSIVE_KERNEL_MIN", oldest,
		     sizeof(oldest));
	if (strverscmp(release, oldest) >= 0)
		return NULL;
	return conclude(
		"kernel-unfit",
		"the pmcdev module needs Linux %s or later, and this is %s; boot a newer kernel",
		oldest, release);
}

static const struct diagnosis *check_options(const char *dkms_conf,
					     const char *release)
{
	char config[PATH_MAX], options[256], *rest = options, value[4];

	snprintf(config, sizeof(config), "/lib/modules/%s/build/.config",
		 release);
	if (access(config, R_OK) ||
	    !read_setting(dkms_conf, "BUILD_EXCLUSIVE_CONFIG", options,
			  sizeof(options)))
		return NULL;
	while (rest) {
		const char *option = strsep(&rest, " ");

		if (read_setting(config, option, value, sizeof(value)))
			continue;
		return conclude(
			"kernel-unfit",
			"the pmcdev module needs a kernel with %s=y, which Linux %s lacks; boot one that has it",
			option, release);
	}
	return NULL;
}

const struct diagnosis *diagnose_kernel(const char *dkms_conf,
					const char *release)
{
	return check_age(dkms_conf, release) ?:
					       check_options(dkms_conf, release);
}
