/* SPDX-License-Identifier: MIT */
/* Event names, and what they mean on this CPU. */
#ifndef PMCDEV_EVENT_H
#define PMCDEV_EVENT_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Copies the next event of a comma-separated list to @name and moves *@list
 * past it, to NULL after the last.
 */
int pmc_event_next(const char **list, char *name, size_t name_size);

/*
 * Encodes one event for the PMU of @info. Without a suffix it counts both
 * modes if @info says that the caller may, and otherwise user mode.
 */
int pmc_event_parse(const struct pmc_info *info, const char *name,
		    struct pmc_event *event, size_t event_size);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_EVENT_H */
