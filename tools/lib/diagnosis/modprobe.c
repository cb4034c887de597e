// SPDX-License-Identifier: GPL-2.0
/*
 * Finds whether modprobe would refuse the module.  SUSE's can be configured to
 * refuse every module that SUSE does not support.
 */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "diagnosis.h"

#define DIRECTIVE "allow_unsupported_modules"

/* modprobe ignores a file if an earlier directory here has one of the same name. */
#define CONFIGS "{/etc,/run,/usr/local/lib,/usr/lib,/lib}/modprobe.d/*.conf"

static bool is_hidden(char **paths, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcmp(basename(paths[i]), basename(paths[index])))
			return true;
	return false;
}

/*
 * Returns 1 if the file's last DIRECTIVE allows such modules, 0 if it does not,
 * and -1 if there is none.
 */
static int read_directive(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[256], value[8];
	int allowed = -1;

	if (!file)
		return -1;
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " " DIRECTIVE " %7s", value) == 1)
			allowed = strcmp(value, "0") != 0 &&
				  strcmp(value, "no") != 0;
	fclose(file);
	return allowed;
}

/* modprobe reads the files in the order of their names, and the last wins. */
static bool refuses_unsupported(void)
{
	const char *deciding = "";
	glob_t configs = { 0 };
	bool refuses = false;

	glob(CONFIGS, GLOB_BRACE, NULL, &configs);
	for (size_t i = 0; i < configs.gl_pathc; i++) {
		const char *path = configs.gl_pathv[i];
		int allowed = read_directive(path);

		if (allowed < 0 || is_hidden(configs.gl_pathv, i) ||
		    strcmp(basename(path), deciding) < 0)
			continue;
		deciding = basename(path);
		refuses = !allowed;
	}
	globfree(&configs);
	return refuses;
}

const struct diagnosis *diagnose_modprobe(void)
{
	if (!refuses_unsupported())
		return NULL;
	return conclude(
		"module-unsupported",
		"the pmcdev module is not loaded, as modprobe is set to refuse modules that SUSE does not support; put the line '" DIRECTIVE
		" 1' in /etc/modprobe.d/99-unsupported-modules.conf, then run 'sudo modprobe pmcdev'");
}
