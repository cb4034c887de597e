// SPDX-License-Identifier: GPL-2.0
/*
 * Why the caller may not open /dev/pmc. This reads /etc itself: the name
 * service can hang on a network, and can crash a static program.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnosis.h"

/* What /etc/passwd and /etc/group have in common. Free @name. */
struct account {
	char *name;
	char *fourth; /* a user's group, or a group's members */
};

static struct account find_account(const char *path, unsigned int id)
{
	FILE *file = fopen(path, "re");
	struct account found = { 0 };
	char *line = NULL;
	size_t size = 0;

	while (file && !found.name && getline(&line, &size, file) > 0) {
		char *rest = line, *fields[4];

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&rest, ":\n");
		if (fields[3] && *fields[2] &&
		    strtoul(fields[2], NULL, 10) == id)
			found = (struct account){ line, fields[3] };
	}
	if (!found.name)
		free(line);
	if (file)
		fclose(file);
	return found;
}

/* Whether the caller's next login would be in the group. */
static bool is_listed(char *members, gid_t gid)
{
	struct account user = find_account("/etc/passwd", geteuid());
	const char *name = user.name ?: getenv("LOGNAME"), *member;
	bool listed = user.name && strtoul(user.fourth, NULL, 10) == gid;

	while (name && !listed && (member = strsep(&members, ",")))
		listed = *member && !strcmp(member, name);
	free(user.name);
	return listed;
}

static const struct diagnosis *explain_group(gid_t gid)
{
	struct account group = find_account("/etc/group", gid);
	bool listed = is_listed(group.fourth, gid);
	const struct diagnosis *diagnosis;
	char number[16];
	const char *name = group.name ?: number;

	snprintf(number, sizeof(number), "%u", gid);
	if (listed)
		diagnosis = conclude(
			"group-not-in-login",
			"no permission to open " PMC_DEVICE
			": you are in group %s, but this login began before you joined; log out and in again, or run 'newgrp %s'",
			name, name);
	else
		diagnosis = conclude(
			"not-in-group",
			"no permission to open " PMC_DEVICE
			"; join group %s ('sudo usermod -aG %s $USER', then log in again), or run as root",
			name, name);
	free(group.name);
	return diagnosis;
}

static const struct diagnosis *explain_policy(int error)
{
	const struct diagnosis *selinux = error == EACCES ? diagnose_selinux() :
							    NULL;

	if (selinux)
		return selinux;
	return conclude(
		"device-forbidden",
		"no permission to open " PMC_DEVICE
		", though its mode allows it: a container, a service's sandbox or a security module forbids it; allow the device there (--device " PMC_DEVICE
		", or DeviceAllow=" PMC_DEVICE ")");
}

bool is_roots_alone(const struct stat *device)
{
	const mode_t both = S_IRGRP | S_IWGRP;

	return !device->st_gid || (device->st_mode & both) != both;
}

const struct diagnosis *diagnose_access(int error)
{
	struct stat device;

	if (error == EPERM || stat(PMC_DEVICE, &device) ||
	    device.st_uid == geteuid())
		return explain_policy(error);
	if (is_roots_alone(&device))
		return conclude("device-root-only",
				"no permission to open " PMC_DEVICE
				", which is root's alone; " GIVE_TO_GROUP
				" and join that, or run as root");
	if (device.st_gid == getegid() || group_member(device.st_gid))
		return explain_policy(error);
	return explain_group(device.st_gid);
}
