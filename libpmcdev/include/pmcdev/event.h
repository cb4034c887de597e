/* SPDX-License-Identifier: MIT */
/*
 * Finds out what the name of an event or a metric means on this CPU. An event's
 * name is a portable preset such as "cycles", a vendor's native name, or a raw
 * selector. Letter case does not matter.
 *
 * These calls need no lease, and any thread may make them. @info comes from
 * pmc_device_info(). Those that look a name up return 0 on success, -ENOENT if it
 * is unknown, -EOPNOTSUPP if this CPU lacks it, and -EINVAL if it is written
 * wrongly. pmc_error() then has the details.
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
/* The caller may add one of these, to choose the mode of events that name none. */
#define PMC_INFO_ALL_USER (1U << 30)
#define PMC_INFO_ALL_KERNEL (1U << 29)

/*
 * Copies the next event of a comma-separated list to @name, and moves *@list past
 * it. After the last event, *@list is NULL. A comma between slashes, as in
 * cpu/event=0x2e,umask=0x41/, does not end an event. Returns 0, -EINVAL for an
 * empty entry, or -E2BIG if @name is too small.
 */
int pmc_event_next(const char **list, char *name, size_t name_size);

/*
 * Encodes one event for a lease request. @event_size is sizeof(*@event). Without
 * a suffix such as :u, the event counts both modes if @info says that the caller
 * may, and otherwise user mode. On a hybrid CPU it is enough that one kind of
 * core has the event.
 *
 * A preset that is a sum of events on this CPU gives -EOPNOTSUPP: use
 * pmc_formula_event() for those.
 */
int pmc_event_parse(const struct pmc_info *info, const char *name,
		    struct pmc_event *event, size_t event_size);

/*
 * Returns a name such as "Golden Cove" for the kind of core at index @type of
 * &pmc_info.out_types, or NULL if there is no such index.
 */
const char *pmc_core_name(const struct pmc_info *info, unsigned int type);

/* Returns what goes before the slash to choose that kind, such as "cpu_atom". */
const char *pmc_core_prefix(const struct pmc_info *info, unsigned int type);

/*
 * Most of the vendor's events, and all its metrics, come from a table that "pmcdev
 * import" writes. It is opened when a name first needs it. This returns 0 if there
 * is a sound one for @info, or else -ENOENT; pmc_error() then has the remedy.
 */
int pmc_table_check(const struct pmc_info *info);

/*
 * Has the library call @import, once, if a name needs this CPU's table and there is
 * no sound one. It then looks again. The commands run "pmcdev import" there.
 */
void pmc_table_on_missing(void (*import)(void));

/*
 * A formula says which events to count for a name, and how to work its value out
 * from their counts. It is one event, a weighted sum of events, or a metric.
 */
typedef struct pmc_formula pmc_formula_t;

/*
 * These make the formula of an event, which may be a sum, and of a metric. A mode
 * suffix on @name applies to the formula's events. The caller frees *@formula
 * with pmc_formula_free(). After a failure it is NULL, which may be freed too.
 *
 * Such a formula has from 1 to PMC_SET_EVENTS events, all for pmc_event_parse(). A
 * metric that has more, or that has outside events, needs <pmcdev/plan.h>.
 */
int pmc_formula_event(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula);
int pmc_formula_metric(const struct pmc_info *info, const char *name,
		       pmc_formula_t **formula);
void pmc_formula_free(pmc_formula_t *formula);

/*
 * Expands a group of metrics, such as "topdown". Writes to @list those of its
 * metrics that this CPU has, separated by commas, and each with the mode suffix
 * of @name. If @name is a single metric, writes just @name; but if each kind of core
 * has a formula of its own, writes cpu_core/NAME/ and so on. Fails with -E2BIG if
 * @size is too small.
 */
int pmc_metric_members(const struct pmc_info *info, const char *name,
		       char *list, size_t size);

/* The strings that these calls return last as long as the formula. */

/* Its name as it was typed, or the label that a name= term gave it. */
const char *pmc_formula_name(const pmc_formula_t *formula);

/* Its unit, such as "%". Empty for a count or a plain ratio. */
const char *pmc_formula_unit(const pmc_formula_t *formula);

/* Its definition on this CPU, for people to read. */
const char *pmc_formula_definition(const pmc_formula_t *formula);

/*
 * Its arithmetic, in a form to store and give to pmc_formula_compute() later. An
 * example is "100*{0}/{1}", where {i} stands for the count of event i.
 */
const char *pmc_formula_text(const pmc_formula_t *formula);

/* The number of its events. None comes twice. */
unsigned int pmc_formula_events(const pmc_formula_t *formula);

/* The name of event @index, to give to pmc_event_parse(). NULL past the last. */
const char *pmc_formula_event_name(const pmc_formula_t *formula,
				   unsigned int index);

/* Whether it is an outside event instead: see pmc_plan_outside(). */
int pmc_formula_is_outside(const pmc_formula_t *formula, unsigned int index);

/*
 * What the count of event @index is multiplied by in a sum; it may be negative.
 * The weight is 1 for a lone event, and 0 in a metric.
 */
int64_t pmc_formula_weight(const pmc_formula_t *formula, unsigned int index);

/*
 * Returns caveat number @index, or NULL past the last. A caveat is a sentence
 * about a preset in the formula that, on this CPU, counts more or less than its
 * name says. A report should show them all.
 */
const char *pmc_formula_caveat(const pmc_formula_t *formula,
			       unsigned int index);

/* Whether its value is an estimate even from exact counts. A caveat says why. */
int pmc_formula_is_estimate(const pmc_formula_t *formula);

/* The event that the vendor says to sample, to find where a metric is high; or "". */
const char *pmc_formula_locator(const pmc_formula_t *formula);

/* A metric's threshold, a condition on it and on other metrics; or "". */
const char *pmc_formula_threshold(const pmc_formula_t *formula);

/* Gives the *@value of @metric as a report shows it. Returns 0 if there is one. */
typedef int pmc_value_finder_t(const char *metric, double *value,
			       void *context);

#define PMC_THRESHOLD_NONE 0 /* it has none, or there was no value to judge */
#define PMC_THRESHOLD_WITHIN 1
/* It is past, if the conditions that had no value are left out. */
#define PMC_THRESHOLD_PAST_SO_FAR 2
#define PMC_THRESHOLD_PAST 3

/* Tests the threshold on the values that @find gives. Returns a PMC_THRESHOLD_*. */
int pmc_formula_judge(const pmc_formula_t *formula, pmc_value_finder_t *find,
		      void *context);

/*
 * Works out *@value. @counts has one count for each of the formula's events, and
 * @seconds is the time that they cover. Returns 0, -EDOM for a division by zero,
 * or -ERANGE for a number too large for a double.
 */
int pmc_formula_value(const pmc_formula_t *formula, const double *counts,
		      double seconds, double *value);

/*
 * Does the same with a @text from pmc_formula_text(), on any machine and in any
 * later release. Also fails with -EINVAL, if @text is malformed or needs more
 * than @nr_counts counts.
 */
int pmc_formula_compute(const char *text, const double *counts,
			unsigned int nr_counts, double seconds, double *value);

/* The kinds of name, for pmc_names_walk(). */
#define PMC_KIND_PRESET (1U << 0)
#define PMC_KIND_METRIC (1U << 1) /* built in, or from a file */
#define PMC_KIND_NATIVE (1U << 2)
#define PMC_KIND_VENDOR_METRIC (1U << 3)

/*
 * A name that a user may type. The struct and its strings are valid only until
 * the visitor returns. No string is NULL, and lists are separated by spaces. A
 * later release may add members at the end, which @size then shows.
 */
struct pmc_name {
	uint32_t size;
	uint32_t kind; /* PMC_KIND_* */
	const char *name;
	const char *description;
	const char *aliases; /* of a preset */
	const char *groups; /* of a metric */
	/* For a preset, by core type: the native event or sum that it is, if any. */
	const char *native[PMC_MAX_CORE_TYPES];
	/*
	 * Its caveat on that type of core or, if @native is empty, why it is
	 * absent.
	 */
	const char *note[PMC_MAX_CORE_TYPES];
};

/*
 * Calls @visit for each name of the given @kinds: every preset and metric,
 * whether or not this CPU has it, and this CPU's native events and vendor's
 * metrics. If @visit returns other than 0, the walk ends and returns that value.
 *
 * If there is no table, and libpfm4 has no list for some kind of core, the walk still
 * visits the native events that are built in, and then fails with -ELIBACC.
 */
int pmc_names_walk(const struct pmc_info *info, uint32_t kinds,
		   int (*visit)(const struct pmc_name *name, void *context),
		   void *context);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_EVENT_H */
