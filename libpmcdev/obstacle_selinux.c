// SPDX-License-Identifier: MIT
/* Whether it is SELinux that keeps the caller from /dev/pmc. */
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "distribution.h"
#include "internal.h"
#include "obstacle.h"

/* A process's context reads USER:ROLE:DOMAIN[:LEVEL], and roles end in _r. */
static bool read_domain(char domain[PMCI_DOMAIN_SIZE])
{
	char context[256];
	const char *at;

	pmci_read_line("/proc/self/attr/current", context, sizeof(context));
	at = strstr(context, "_r:");
	at = at ? at + strlen("_r:") : "";
	snprintf(domain, PMCI_DOMAIN_SIZE, "%.*s", (int)strcspn(at, ":"), at);
	return *domain;
}

enum pmci_selinux pmci_selinux_mode(char domain[PMCI_DOMAIN_SIZE])
{
	char enforce[4];

	if (!read_domain(domain))
		return PMCI_SELINUX_OFF;
	/* A container is not shown this file, and then we assume the usual. */
	pmci_read_line("/sys/fs/selinux/enforce", enforce, sizeof(enforce));
	return *enforce == '0' ? PMCI_SELINUX_PERMISSIVE :
				 PMCI_SELINUX_ENFORCING;
}

const char *pmci_selinux_obstacle(void)
{
	char domain[PMCI_DOMAIN_SIZE];
	struct statvfs mount;

	/* A mount that forbids devices gives the same error. */
	if (pmci_selinux_mode(domain) != PMCI_SELINUX_ENFORCING ||
	    (!statvfs(PMC_DEVICE, &mount) && (mount.f_flag & ST_NODEV)))
		return NULL;
	if (!strcmp(domain, "container_t"))
		pmci_fail_literal(
			EACCES,
			"no permission to open " PMC_DEVICE
			": SELinux keeps containers from devices; on the host, run 'sudo setsebool -P container_use_devices on'");
	else
		pmci_fail(
			EACCES,
			"no permission to open " PMC_DEVICE
			": SELinux is enforcing, and seems to keep domain %s from it; use an unconfined login, or find the denial with 'sudo ausearch -m avc -ts recent' and allow it with audit2allow (to get that, %s)",
			domain, PMCI_HOW_TO_INSTALL(PMCI_PACKAGE_AUDIT2ALLOW));
	return "selinux-denies";
}
