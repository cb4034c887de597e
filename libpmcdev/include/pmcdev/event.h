/* SPDX-License-Identifier: MIT */
/*
 * Events and metrics by name, and what they mean on this CPU.
 *
 * These calls need no lease, and any thread may make them. For a name they
 * return -ENOENT if it is unknown, -EOPNOTSUPP if this CPU lacks it, and
 * -EINVAL if it is written wrongly. Letter case does not matter.
 */
#ifndef PMCDEV_EVENT_H
#define PMCDEV_EVENT_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * In &pmc_info.out_state: the cores run two threads each, which changes some
 * formulas. pmc_device_info() adds it to the module's own bits.
 */
#define PMC_INFO_SMT (1U << 31)

/*
 * Copies the next event of a comma-separated list to @name and moves *@list
 * past it, to NULL after the last.
 */
int pmc_event_next(const char **list, char *name, size_t name_size);

/*
 * Encodes one event for the PMU of @info. Without a suffix it counts both
 * modes if @info says that the caller may, and otherwise user mode. A preset
 * that is a sum here gives -EOPNOTSUPP: see pmc_formula_event().
 */
int pmc_event_parse(const struct pmc_info *info, const char *name,
		    struct pmc_event *event, size_t event_size);

/* Such as "Golden Cove", for an index of &pmc_info.out_types; else NULL. */
const char *pmc_core_name(const struct pmc_info *info, unsigned int type);

/* What a name stands for: one event, a weighted sum of events, or a metric. */
typedef struct pmc_formula pmc_formula_t;

/* These two set *@formula to NULL on failure. A mode suffix goes to the events. */
int pmc_formula_event(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula);
int pmc_formula_metric(const struct pmc_info *info, const char *name,
		       pmc_formula_t **formula);
void pmc_formula_free(pmc_formula_t *formula);

/*
 * For a group, writes a comma-separated list of those of its metrics that this
 * CPU has, each with the suffix of @name. For a metric, writes @name.
 */
int pmc_metric_members(const struct pmc_info *info, const char *name,
		       char *list, size_t size);

/* Strings last as long as the formula. The name is as typed, or by name=. */
const char *pmc_formula_name(const pmc_formula_t *formula);
/* Such as "%"; empty for a count or a plain ratio. */
const char *pmc_formula_unit(const pmc_formula_t *formula);
/* Its definition on this CPU, for people to read. */
const char *pmc_formula_definition(const pmc_formula_t *formula);
/* Its arithmetic, to store: "100*{0}/{1}", where {i} is the count of event i. */
const char *pmc_formula_text(const pmc_formula_t *formula);
/* At least 1, and no event comes twice. */
unsigned int pmc_formula_events(const pmc_formula_t *formula);
/* For pmc_event_parse(); NULL past the last. */
const char *pmc_formula_event_name(const pmc_formula_t *formula,
				   unsigned int index);
/* In a sum, where it may be negative; 1 for a lone event, 0 in a metric. */
int64_t pmc_formula_weight(const pmc_formula_t *formula, unsigned int index);
/*
 * A sentence for each preset in it that, on this CPU, counts more or less than
 * its name says. A report should show them. NULL past the last.
 */
const char *pmc_formula_caveat(const pmc_formula_t *formula,
			       unsigned int index);
/* Whether it is an estimate even from exact counts. A caveat then says why. */
int pmc_formula_is_estimate(const pmc_formula_t *formula);
/*
 * From one count for each event. A division by zero gives -EDOM, and a number
 * too large for a double -ERANGE.
 */
int pmc_formula_value(const pmc_formula_t *formula, const double *counts,
		      double seconds, double *value);
/* The same from pmc_formula_text(), on any machine and in any later release. */
int pmc_formula_compute(const char *text, const double *counts,
			unsigned int nr_counts, double seconds, double *value);

#define PMC_KIND_PRESET (1U << 0)
#define PMC_KIND_METRIC (1U << 1)
#define PMC_KIND_NATIVE (1U << 2)

/*
 * A name that a user may type. It may grow at the end, and lasts for one
 * visit. No string is NULL, and lists are separated by spaces.
 */
struct pmc_name {
	uint32_t size;
	uint32_t kind; /* PMC_KIND_* */
	const char *name;
	const char *description;
	const char *aliases; /* of a preset */
	const char *groups; /* of a metric */
	/* Of a preset, by core type: its native event or sum, if it has one, */
	const char *native[PMC_MAX_CORE_TYPES];
	/* and a caveat; or else why it has none. */
	const char *note[PMC_MAX_CORE_TYPES];
};

/*
 * Visits the names of some @kinds: every preset and metric, whether or not
 * this CPU has it, and this CPU's native events. A visit that returns other
 * than 0 ends the walk with that result. Without libpfm4's list for some core,
 * it visits the native events that are built in, and then gives -ELIBACC.
 */
int pmc_names_walk(const struct pmc_info *info, uint32_t kinds,
		   int (*visit)(const struct pmc_name *name, void *context),
		   void *context);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_EVENT_H */
