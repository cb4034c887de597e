// SPDX-License-Identifier: GPL-2.0
/*
 * Finds why the caller may not open /dev/pmc.  Users and groups are read from
 * the files in /etc, and not with getpwuid(), since the name service can hang on
 * a network.
 */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnosis.h"

/* These two return libc's static entry, or NULL if the file has none. */
static const struct passwd *find_user(uid_t uid)
{
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *user;

	if (!file)
		return NULL;
	do
		user = fgetpwent(file);
	while (user && user->pw_uid != uid);
	fclose(file);
	return user;
}

static const struct group *find_group(gid_t gid)
{
	FILE *file = fopen("/etc/group", "re");
	const struct group *group;

	if (!file)
		return NULL;
	do
		group = fgetgrent(file);
	while (group && group->gr_gid != gid);
	fclose(file);
	return group;
}

/* Whether the caller's next login would be in group @gid.  @group may be NULL. */
static bool is_listed(const struct group *group, gid_t gid)
{
	const struct passwd *user = find_user(geteuid());
	const char *name = user ? user->pw_name : getenv("LOGNAME");

	for (size_t i = 0; name && group && group->gr_mem[i]; i++)
		if (!strcmp(group->gr_mem[i], name))
			return true;
	return user && user->pw_gid == gid;
}

static const struct diagnosis *explain_group(gid_t gid)
{
	const struct group *group = find_group(gid);
	char number[16];
	const char *name = group ? group->gr_name : number;

	snprintf(number, sizeof(number), "%u", gid);
	if (is_listed(group, gid))
		return conclude(
			"group-not-in-login",
			"no permission to open " PMC_DEVICE
			": you are in group %s, but this login began before you joined; log out and in again, or run 'newgrp %s'",
			name, name);
	return conclude(
		"not-in-group",
		"no permission to open " PMC_DEVICE
		"; join group %s ('sudo usermod -aG %s $USER', then log in again), or run as root",
		name, name);
}

/* For a refusal that the device's owner, group and mode do not explain. */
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
