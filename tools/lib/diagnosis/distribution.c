// SPDX-License-Identifier: GPL-2.0
/*
 * Which package manager this distribution has, and what it calls the packages
 * that our remedies name.  tools/install/system.sh does the same for the
 * installer, which runs before anything is compiled.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "diagnosis.h"

#define NAME_SIZE 96

enum manager {
	APT,
	DNF,
	ZYPPER,
	PACMAN,
	UNKNOWN
};

static const struct {
	const char *command;
	const char *ids[3]; /* patterns for os-release's ID and ID_LIKE */
} managers[UNKNOWN] = {
	[APT] = { "apt install", { "debian", "ubuntu" } },
	[DNF] = { "dnf install", { "fedora", "rhel" } },
	[ZYPPER] = { "zypper install", { "suse", "opensuse*", "sles" } },
	[PACMAN] = { "pacman -S", { "arch" } },
};

/* clang-format off */
/* In a package's name, a * stands for what name_kernel() gives. */
static const struct {
	const char *names[UNKNOWN];
	const char *otherwise; /* the advice if we do not know the name */
} packages[] = {
	[PACKAGE_HEADERS] = {
		{ "linux-headers-*", "kernel-devel-*", "kernel-*-devel", "*-headers" },
		"install your distribution's package of that kernel's headers" },
	[PACKAGE_MOKUTIL] = {
		{ "mokutil", "mokutil", "mokutil", "mokutil" },
		"install your distribution's package of mokutil" },
	[PACKAGE_AUDIT2ALLOW] = {
		{ "policycoreutils-python-utils", "policycoreutils-python-utils",
		  "policycoreutils-python-utils" },
		"install your distribution's package of audit2allow" },
};
/* clang-format on */

static enum manager manager_of(const char *id)
{
	for (enum manager m = 0; m < UNKNOWN; m++)
		for (size_t i = 0; i < ARRAY_SIZE(managers[m].ids); i++)
			if (managers[m].ids[i] &&
			    !fnmatch(managers[m].ids[i], id, 0))
				return m;
	return UNKNOWN;
}

/* A derived distribution has its parents in ID_LIKE, with the closest first. */
static enum manager find_manager(void)
{
	static const char *const keys[] = { "ID", "ID_LIKE" };
	const char *path = access("/etc/os-release", F_OK) ?
				   "/usr/lib/os-release" :
				   "/etc/os-release";
	enum manager found = UNKNOWN;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		char ids[128], *rest = ids;

		read_setting(path, keys[i], ids, sizeof(ids));
		while (found == UNKNOWN && rest)
			found = manager_of(strsep(&rest, " "));
	}
	return found;
}

bool has_apt(void)
{
	return find_manager() == APT;
}

/*
 * Writes the word that the running kernel's packages have in their names: its
 * flavour on SUSE, its package on Arch, and elsewhere its release.
 */
static void name_kernel(enum manager manager, char name[NAME_SIZE])
{
	struct utsname kernel = { 0 };
	char path[PATH_MAX];
	const char *flavour;

	uname(&kernel);
	flavour = strrchr(kernel.release, '-');
	snprintf(path, sizeof(path), "/lib/modules/%s/pkgbase", kernel.release);
	if (manager == ZYPPER && flavour)
		snprintf(name, NAME_SIZE, "%s", flavour + 1);
	else if (manager != PACMAN)
		snprintf(name, NAME_SIZE, "%s", kernel.release);
	else if (!pmcs_read_line(path, name, NAME_SIZE))
		snprintf(name, NAME_SIZE, "linux");
}

char *how_to_install(enum package package, char advice[ADVICE_SIZE])
{
	enum manager manager = find_manager();
	const char *name = manager == UNKNOWN ?
				   NULL :
				   packages[package].names[manager];
	char kernel[NAME_SIZE] = "";
	int before;

	*advice = '\0';
	if (!name) {
		pmcs_append(advice, ADVICE_SIZE, "%s",
			    packages[package].otherwise);
		return advice;
	}
	before = (int)strcspn(name, "*");
	if (name[before])
		name_kernel(manager, kernel);
	pmcs_append(advice, ADVICE_SIZE, "run 'sudo %s %.*s%s%s'",
		    managers[manager].command, before, name, kernel,
		    name[before] ? name + before + 1 : "");
	return advice;
}
