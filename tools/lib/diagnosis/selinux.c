// SPDX-License-Identifier: GPL-2.0
/* Finds whether it is SELinux that keeps the caller from opening /dev/pmc. */
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "diagnosis.h"

/* A process's context reads USER:ROLE:DOMAIN[:LEVEL], and roles end in _r. */
static bool read_domain(char domain[DOMAIN_SIZE])
{
	char context[256];
	const char *at;

	pmcs_read_line("/proc/self/attr/current", context, sizeof(context));
	at = strstr(context, "_r:");
	at = at ? at + strlen("_r:") : "";
	snprintf(domain, DOMAIN_SIZE, "%.*s", (int)strcspn(at, ":"), at);
	return *domain;
}

enum selinux selinux_mode(char domain[DOMAIN_SIZE])
{
	char enforce[4];

	if (!read_domain(domain))
		return SELINUX_OFF;
	/*
	 * A container cannot see this file.  We then assume enforcing, as is
	 * usual.
	 */
	pmcs_read_line("/sys/fs/selinux/enforce", enforce, sizeof(enforce));
	return *enforce == '0' ? SELINUX_PERMISSIVE : SELINUX_ENFORCING;
}

const struct diagnosis *diagnose_selinux(void)
{
	char domain[DOMAIN_SIZE];
	struct statvfs mount;

	/*
	 * A mount with nodev gives the same error, and then SELinux is not to
	 * blame.
	 */
	if (selinux_mode(domain) != SELINUX_ENFORCING ||
	    (!statvfs(PMC_DEVICE, &mount) && (mount.f_flag & ST_NODEV)))
		return NULL;
	if (!strcmp(domain, "container_t"))
		return conclude(
			"selinux-denies",
			"no permission to open " PMC_DEVICE
			": SELinux keeps containers from devices; on the host, run 'sudo setsebool -P container_use_devices on'");
	return conclude(
		"selinux-denies",
		"no permission to open " PMC_DEVICE
		": SELinux is enforcing, and seems to keep domain %s from it; use an unconfined login, or find the denial with 'sudo ausearch -m avc -ts recent' and allow it with audit2allow (to get that, %s)",
		domain, HOW_TO_INSTALL(PACKAGE_AUDIT2ALLOW));
}
