// SPDX-License-Identifier: MIT
/*
 * Leaving out of the lease the events and metrics that this CPU lacks, so that
 * regions can still count the others.  What is left out keeps its place in reports
 * and counters, as "not counted".  setup.c calls this before and after it takes the
 * lease.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/device.h"
#include "handle/counter.h"
#include "region/setup.h"
#include "support/words.h"

typedef int look_up_t(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula);

/*
 * Whether this CPU lacks @name, in which case the reason is added to
 * @filtered->why.  A name that is wrong in any other way stays in, so that opening
 * the lease fails and reports it.
 */
static bool is_absent(struct filtered_settings *filtered,
		      const struct pmc_info *info, look_up_t *look_up,
		      const char *name)
{
	pmc_formula_t *formula;
	int ret = look_up(info, name, &formula);

	pmc_formula_free(formula);
	if (ret == -EOPNOTSUPP)
		pmcs_append(filtered->why, sizeof(filtered->why), "%s%s",
			    *filtered->why ? ". " : "", pmc_error());
	return ret == -EOPNOTSUPP;
}

/* Looks up a metric or a group of them.  A group is absent if all its members are. */
static int look_up_metrics(const struct pmc_info *info, const char *name,
			   pmc_formula_t **formula)
{
	char members[PMC_MESSAGE_SIZE], member[PMC_NAME_SIZE];
	const char *list = members;
	int ret = pmc_metric_members(info, name, members, sizeof(members));

	*formula = NULL;
	while (!ret && list) {
		pmc_formula_free(*formula);
		*formula = NULL;
		ret = pmc_event_next(&list, member, sizeof(member)) ?:
			      pmc_formula_metric(info, member, formula);
	}
	return ret;
}

static void filter_metrics(struct filtered_settings *filtered,
			   const pmc_control_t *asked,
			   const struct pmc_info *info)
{
	char name[PMC_NAME_SIZE], present[sizeof(asked->metrics)] = "";

	for (const char *list = asked->metrics; list && *asked->metrics;) {
		char *to = present;

		if (pmc_event_next(&list, name, sizeof(name)))
			return;
		if (is_absent(filtered, info, look_up_metrics, name))
			to = filtered->absent_metrics;
		pmcs_append(to, sizeof(present), "%s%s", *to ? "," : "", name);
	}
	memcpy(filtered->ctl.metrics, present, sizeof(present));
}

/*
 * Regions count only the first set.  The other sets stay in the control so that a
 * program with the same settings can share the lease.  Once anything is absent the
 * settings differ and it cannot, so they are dropped.
 */
static void filter_events(struct filtered_settings *filtered,
			  const pmc_control_t *asked,
			  const struct pmc_info *info)
{
	pmc_control_t *ctl = &filtered->ctl;
	uint32_t kept = 0;

	for (uint32_t i = 0; !asked->is_default && i < asked->nr_events; i++) {
		bool absent = is_absent(filtered, info, pmc_formula_event,
					asked->events[i].name);

		if (asked->events[i].set)
			continue;
		if (absent)
			filtered->absent |= 1U << i;
		else
			ctl->events[kept++] = asked->events[i];
	}
	if (*filtered->why && !asked->is_default)
		ctl->nr_events = kept;
	/*
	 * If only metrics are left, pose as the default list, which the metrics'
	 * own events replace.
	 */
	if (!ctl->nr_events && *ctl->metrics)
		ctl->nr_events = ctl->is_default = 1;
}

struct filtered_settings *pmci_filter_settings(const pmc_control_t *asked)
{
	struct filtered_settings *filtered = calloc(1, sizeof(*filtered));
	struct pmc_info info;

	if (!filtered)
		return NULL;
	filtered->ctl = *asked;
	if (asked->error || pmc_control_is_default(asked) ||
	    pmci_query_pmu(&info))
		return filtered;
	filter_metrics(filtered, asked, &info);
	filter_events(filtered, asked, &info);
	/*
	 * If nothing is left, or in strict mode, leave nothing out.  Opening the
	 * lease will then fail, and say why.
	 */
	if (!filtered->ctl.nr_events || (asked->flags & PMC_CONTROL_STRICT)) {
		memset(filtered, 0, sizeof(*filtered));
		filtered->ctl = *asked;
	}
	return filtered;
}

/* Inserts the absent event @name into @blank and @sums_of, as event number @at. */
static void put_back(pmc_counter_t *blank, uint8_t *sums_of, uint32_t at,
		     const char *name)
{
	uint32_t after = blank->nr_events++ - at;

	memmove(&blank->events[at + 1], &blank->events[at],
		after * sizeof(blank->events[0]));
	memmove(&blank->names[at + 1], &blank->names[at],
		after * sizeof(blank->names[0]));
	memmove(&sums_of[at + 1], &sums_of[at], after);
	memset(&blank->events[at], 0, sizeof(blank->events[0]));
	memcpy(blank->names[at], name, sizeof(blank->names[0]));
	sums_of[at] = 0;
	blank->absent |= 1U << at;
	/* Move the bits from @at upwards one place up. */
	blank->estimated += blank->estimated >> at << at;
}

void pmci_make_blank_counters(struct regions *regions)
{
	const struct filtered_settings *filtered = &regions->filtered;
	struct scheme *scheme = &regions->scheme;
	pmc_counter_t *blank = &regions->blank;
	/*
	 * A width above 1 means that the parent of this forked child had a lease.
	 * If there never was one, no event is counted, and none needs to be put
	 * back.
	 */
	bool was_granted = regions->pmc || scheme->width > 1;

	pmc_counter_init(blank, was_granted ? &filtered->ctl : &regions->asked,
			 0);
	/*
	 * The metrics' events would have replaced the default ones, so show
	 * neither.
	 */
	if (!was_granted && regions->asked.is_default && *blank->metrics)
		blank->nr_events = 0;
	blank->unknown = UNKNOWN_SPREAD;
	blank->status = regions->pmc ? 0 : PMC_STATUS_NOT_COUNTED;
	blank->time.overhead = 0;
	/*
	 * A forked child inherits regions that were sized for its parent, so it
	 * keeps that width whether or not it has a lease itself.
	 */
	if (!scheme->width)
		scheme->width = 1 + (regions->pmc ? blank->nr_events : 0);
	for (uint32_t i = 0; i < blank->nr_events; i++) {
		blank->events[i].overhead = 0;
		blank->events[i].mode = regions->pmc ? blank->events[i].mode :
						       0;
		scheme->sums_of[i] = regions->pmc ? 1 + i : 0;
	}
	regions->counted = *blank;
	if (!was_granted)
		return;

	for (uint32_t i = 0;
	     i <= blank->nr_events && blank->nr_events < PMC_SET_EVENTS; i++)
		if (filtered->absent & (1U << i))
			put_back(blank, scheme->sums_of, i,
				 regions->asked.events[i].name);
	if (*filtered->absent_metrics)
		pmcs_append(blank->metrics, sizeof(blank->metrics), "%s%s",
			    *blank->metrics ? "," : "",
			    filtered->absent_metrics);
}
