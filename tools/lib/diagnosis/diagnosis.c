// SPDX-License-Identifier: GPL-2.0
/*
 * Where a diagnosis starts: the errno from opening /dev/pmc decides which of the
 * other files looks for the cause.  diagnosis.h describes each call.
 */
#include <stdarg.h>
#include <string.h>

#include "diagnosis.h"

const struct diagnosis *conclude(const char *name, const char *format, ...)
{
	static struct diagnosis diagnosis;
	va_list args;

	diagnosis.name = name;
	va_start(args, format);
	vsnprintf(diagnosis.sentence, sizeof(diagnosis.sentence), format, args);
	va_end(args);
	pmcs_make_one_line(diagnosis.sentence);
	return &diagnosis;
}

const struct diagnosis *diagnose_open(int error)
{
	if (error == EACCES || error == EPERM)
		return diagnose_access(error);
	if (!pmcs_means_no_device(error))
		return conclude("device-error",
				"cannot open " PMC_DEVICE ": %s%s",
				strerror(error),
				error == EMFILE ? "; raise 'ulimit -n'" : "");
	if (!pmcs_module_is_loaded())
		return diagnose_module();
	return conclude("device-missing", PMCS_DEVICE_MISSING);
}

/* For any other error, the library's own sentence says all that we could. */
const char *why_no_device(int ret)
{
	if (ret == -ENOENT || ret == -EACCES || ret == -EPERM)
		return diagnose_open(-ret)->sentence;
	return pmc_error();
}

bool read_setting(const char *path, const char *key, char *value, size_t size)
{
	FILE *file = fopen(path, "re");
	size_t length = strlen(key);
	char line[512];

	*value = '\0';
	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		const char *at = line + length + 1;
		bool quoted;

		if (strncmp(line, key, length) != 0 || line[length] != '=')
			continue;
		quoted = *at == '"' || *at == '\'';
		at += quoted;
		snprintf(value, size, "%.*s",
			 (int)strcspn(at, quoted ? "\"'\n" : " \t\n"), at);
	}
	fclose(file);
	return *value;
}
