/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel's perf drivers publish in sysfs about their PMUs, other than the
 * cores': which events each has, and how those are encoded.
 */
#ifndef TOOLS_LIB_KERNEL_PMU_H
#define TOOLS_LIB_KERNEL_PMU_H

#include <glob.h>

#include "../common.h"
#include "socket.h"

#define PMU_DIRECTORY "/bus/event_source/devices"
#define SYSFS_TEXT_SIZE 4096

/*
 * Reads the first line of the file whose path is formatted. Returns false if that
 * is empty or missing.
 */
bool sysfs_line(char text[SYSFS_TEXT_SIZE], const char *format, ...) PRINTF(2);
/* Takes "3" or "3-5" and a comma off a list; false at the end or at an error. */
bool sysfs_next_range(const char **list, long *first, long *last, long limit);

/* An event of the form PMU/TERMS/, as in uncore_imc/event=4,umask=3,name=reads/. */
struct pmu_spelling {
	char pmu[PMC_NAME_SIZE];
	char terms[PMC_NAME_SIZE]; /* without name= */
	char label[PMC_NAME_SIZE]; /* from name=, or empty */
};

/* Returns false if @name has another form. */
bool pmu_split(const char *name, struct pmu_spelling *spelling);
/*
 * Lists the directories of @pmu, which may be a pattern. As in perf, it stands for
 * each of its numbered instances, and can do without "uncore_". The caller then
 * calls globfree().
 */
void pmu_find(const char *sysfs, const char *pmu, glob_t *found);
/*
 * Whether @pmu counts a piece of the machine, whatever runs there. For the usual
 * ones the answer does not depend on whether this machine has them.
 */
bool pmu_is_uncore(const char *pmu);

/* An event, as perf_event_open() wants it. */
struct pmu_event {
	uint32_t type;
	uint64_t config[3];
	/* One count is @scale of @unit, which may be empty. Of a bad scale, it is 0. */
	double scale;
	char unit[16];
};

/*
 * Encodes @terms for the PMU whose directory is @path. Each term is the name of an
 * event, or a field with its value. Returns 0, -ENOENT if the PMU has no such term,
 * or -EINVAL if a value is bad or the driver's description cannot be understood.
 */
int pmu_encode(const char *path, const char *terms, struct pmu_event *event);

#endif /* TOOLS_LIB_KERNEL_PMU_H */
