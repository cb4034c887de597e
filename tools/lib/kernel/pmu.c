// SPDX-License-Identifier: GPL-2.0
/* Reads the descriptions of perf's PMUs in sysfs. pmu.h describes each call. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"

#define LABEL_TERM "name="

static const char *const config_names[] = { "config", "config1", "config2" };

bool sysfs_line(char text[SYSFS_TEXT_SIZE], const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return pmcs_read_line(path, text, SYSFS_TEXT_SIZE) && *text;
}

bool sysfs_next_range(const char **list, long *first, long *last, long limit)
{
	char *end;

	*first = *last = strtol(*list, &end, 10);
	if (end == *list)
		return false;
	if (*end == '-')
		*last = strtol(end + 1, &end, 10);
	if (*first < 0 || *first > *last || *last >= limit)
		return false;
	*list = end + (*end == ',');
	return true;
}

bool pmu_split(const char *name, struct pmu_spelling *spelling)
{
	char *rest = strdupa(name), *pmu = strsep(&rest, "/");
	char *terms = strsep(&rest, "/");

	if (!rest || *rest || !*pmu)
		return false;
	*spelling = (struct pmu_spelling){ 0 };
	pmcs_append(spelling->pmu, PMC_NAME_SIZE, "%s", pmu);
	while (terms) {
		const char *term = strsep(&terms, ",");

		if (!strncmp(term, LABEL_TERM, strlen(LABEL_TERM)))
			pmcs_append(spelling->label, PMC_NAME_SIZE, "%s",
				    term + strlen(LABEL_TERM));
		else
			pmcs_append(spelling->terms, PMC_NAME_SIZE, "%s%s",
				    *spelling->terms ? "," : "", term);
	}
	return true;
}

void pmu_find(const char *sysfs, const char *pmu, glob_t *found)
{
	static const char *const forms[] = { "%s", "%s_[0-9]*", "uncore_%s",
					     "uncore_%s_[0-9]*" };
	char pattern[PATH_MAX];

	/* Only the first form that fits is taken, so that nothing is counted twice. */
	*found = (glob_t){ 0 };
	for (size_t i = 0; !found->gl_pathc && i < ARRAY_SIZE(forms); i++) {
		snprintf(pattern, sizeof(pattern), "%s" PMU_DIRECTORY "/",
			 sysfs);
		pmcs_append(pattern, sizeof(pattern), forms[i], pmu);
		globfree(found);
		glob(pattern, 0, NULL, found);
	}
}

bool pmu_is_uncore(const char *pmu)
{
	static const char *const usual[] = { "uncore_", "power", "amd_",
					     "cstate_" };
	char text[SYSFS_TEXT_SIZE];
	glob_t found;
	bool is_uncore;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (!strncmp(pmu, usual[i], strlen(usual[i])))
			return true;
	if (!strncmp(pmu, "cpu", 3))
		return false;
	pmu_find(SYSFS, pmu, &found);
	is_uncore = found.gl_pathc &&
		    sysfs_line(text, "%s/cpumask", found.gl_pathv[0]);
	globfree(&found);
	return is_uncore;
}

/* Spreads @value over the bits of a format such as "config1:0-7,32-35". */
static bool deposit(const char *format, uint64_t value, uint64_t config[3])
{
	size_t length = strcspn(format, ":");
	long bit, last;

	for (size_t i = 0; format[length] && i < ARRAY_SIZE(config_names);
	     i++) {
		if (!pmcs_is_word(format, length, config_names[i]))
			continue;
		format += length + 1;
		while (sysfs_next_range(&format, &bit, &last, 64))
			for (; bit <= last; bit++, value >>= 1)
				config[i] |= (value & 1) << bit;
		return !*format && !value;
	}
	return false;
}

/* Encodes a term such as "umask=0x03" or "edge", and overwrites it in doing so. */
static int encode_field(const char *path, char *value, uint64_t config[3])
{
	const char *name = strsep(&value, "=");
	char format[SYSFS_TEXT_SIZE], *end = NULL;
	uint64_t number = value ? strtoull(value, &end, 0) : 1;

	if (value && (end == value || *end))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(config_names); i++)
		if (!strcmp(name, config_names[i])) {
			config[i] |= number;
			return 0;
		}
	if (!sysfs_line(format, "%s/format/%s", path, name))
		return -ENOENT;
	return deposit(format, number, config) ? 0 : -EINVAL;
}

/* Encodes the event @name, whose own terms are @fields. */
static int encode_named(const char *path, const char *name, char *fields,
			struct pmu_event *event)
{
	char text[SYSFS_TEXT_SIZE], *end;

	while (fields)
		if (encode_field(path, strsep(&fields, ","), event->config))
			return -EINVAL;
	if (sysfs_line(text, "%s/events/%s.scale", path, name)) {
		event->scale = strtod(text, &end);
		if (*end)
			event->scale = 0;
	}
	sysfs_line(text, "%s/events/%s.unit", path, name);
	pmcs_append(event->unit, sizeof(event->unit), "%s", text);
	return 0;
}

int pmu_encode(const char *path, const char *terms, struct pmu_event *event)
{
	char text[SYSFS_TEXT_SIZE];
	int ret = 0;

	sysfs_line(text, "%s/type", path);
	*event = (struct pmu_event){ .type = (uint32_t)strtoul(text, NULL, 10),
				     .scale = 1 };
	for (char *rest = strdupa(terms); rest && !ret;) {
		char *term = strsep(&rest, ",");

		if (sysfs_line(text, "%s/events/%s", path, term))
			ret = encode_named(path, term, text, event);
		else
			ret = encode_field(path, term, event->config);
	}
	return ret ?: event->type && event->scale > 0 ? 0 : -EINVAL;
}
