/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's modifiers: the letters after an event, as in cycles:uP, or after a group.
 * The library knows only those of the mode. docs/events.md says what each does here.
 */
#ifndef TOOLS_LIB_MEASURE_MODIFIERS_H
#define TOOLS_LIB_MEASURE_MODIFIERS_H

#include "../common.h"

struct modifiers {
	uint32_t mode; /* PMC_EVENT_*, or 0 if none is named */
	uint32_t plan_flags; /* PMC_PLAN_WEAK and PMC_PLAN_PINNED */
	char others[PMC_NAME_SIZE]; /* all the letters but u and k */
};

/*
 * Cuts the modifiers off the end of @name, and returns them. It dies of one that we
 * cannot honour; in an event that @is_sampled there are more of those.
 */
struct modifiers modifiers_take(char *name, bool is_sampled);
/* Appends the suffix that gives an event @mode, unless that is 0. */
void append_mode(char name[PMC_NAME_SIZE], uint32_t mode);

#endif /* TOOLS_LIB_MEASURE_MODIFIERS_H */
