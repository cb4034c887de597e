// SPDX-License-Identifier: MIT
/*
 * An event or metric that this CPU lacks costs regions no other.  It is left out
 * of the lease, and keeps its place in reports and counters, as not counted.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/device.h"
#include "handle/counter.h"
#include "region/region.h"
#include "support/words.h"

typedef int look_up_t(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula);

/* Other faults of a name are for the lease to report. */
static bool is_absent(struct choice *choice, const struct pmc_info *info,
		      look_up_t *look_up, const char *name)
{
	pmc_formula_t *formula;
	int ret = look_up(info, name, &formula);

	pmc_formula_free(formula);
	if (ret == -EOPNOTSUPP)
		pmcs_append(choice->why, sizeof(choice->why), "%s%s",
			    *choice->why ? ". " : "", pmc_error());
	return ret == -EOPNOTSUPP;
}

/* A group is absent if all its members are. */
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

static void sort_metrics(struct choice *choice, const pmc_control_t *asked,
			 const struct pmc_info *info)
{
	char name[PMC_NAME_SIZE], present[sizeof(asked->metrics)] = "";

	for (const char *list = asked->metrics; list && *asked->metrics;) {
		char *to = present;

		if (pmc_event_next(&list, name, sizeof(name)))
			return;
		if (is_absent(choice, info, look_up_metrics, name))
			to = choice->absent_metrics;
		pmcs_append(to, sizeof(present), "%s%s", *to ? "," : "", name);
	}
	memcpy(choice->ctl.metrics, present, sizeof(present));
}

/*
 * Regions count only the first set.  The others are kept for a program that
 * shares the lease, which it cannot if any event is absent.
 */
static void sort_events(struct choice *choice, const pmc_control_t *asked,
			const struct pmc_info *info)
{
	pmc_control_t *ctl = &choice->ctl;
	uint32_t kept = 0;

	for (uint32_t i = 0; !asked->is_default && i < asked->nr_events; i++) {
		bool absent = is_absent(choice, info, pmc_formula_event,
					asked->events[i].name);

		if (asked->events[i].set)
			continue;
		if (absent)
			choice->absent |= 1U << i;
		else
			ctl->events[kept++] = asked->events[i];
	}
	if (*choice->why && !asked->is_default)
		ctl->nr_events = kept;
	/* Then the metrics alone bring the events. */
	if (!ctl->nr_events && *ctl->metrics)
		ctl->nr_events = ctl->is_default = 1;
}

/*
 * Returns a choice to free, or NULL if memory is short.  The caller holds no
 * lock of ours: a name can need libpfm4, and so the loader's lock, whose holder
 * may be beginning a region in a constructor.
 */
struct choice *pmci_choose(const pmc_control_t *asked)
{
	struct choice *choice = calloc(1, sizeof(*choice));
	struct pmc_info info;

	if (!choice)
		return NULL;
	choice->ctl = *asked;
	if (asked->error || pmc_control_is_default(asked) ||
	    pmci_query_pmu(&info))
		return choice;
	sort_metrics(choice, asked, &info);
	sort_events(choice, asked, &info);
	/* The lease will fail, and say why. */
	if (!choice->ctl.nr_events || (asked->flags & PMC_CONTROL_STRICT)) {
		memset(choice, 0, sizeof(*choice));
		choice->ctl = *asked;
	}
	return choice;
}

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
	blank->estimated += blank->estimated >> at << at;
}

/* Makes the counters, once the lease has been granted or refused. */
void pmci_choice_apply(struct regions *regions)
{
	const struct choice *choice = &regions->choice;
	struct scheme *scheme = &regions->scheme;
	pmc_counter_t *blank = &regions->blank;
	/* If there never was a lease, every event is as good as absent. */
	bool was_granted = regions->pmc || scheme->width > 1;

	pmc_counter_init(blank, was_granted ? &choice->ctl : &regions->asked,
			 0);
	/* The metrics' events were to take the default's place. */
	if (!was_granted && regions->asked.is_default && *blank->metrics)
		blank->nr_events = 0;
	blank->unknown = UNKNOWN_SPREAD;
	blank->status = regions->pmc ? 0 : PMC_STATUS_NOT_COUNTED;
	blank->time.overhead = 0;
	/* A forked child has its parent's cells, with or without a lease. */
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
		if (choice->absent & (1U << i))
			put_back(blank, scheme->sums_of, i,
				 regions->asked.events[i].name);
	if (*choice->absent_metrics)
		pmcs_append(blank->metrics, sizeof(blank->metrics), "%s%s",
			    *blank->metrics ? "," : "", choice->absent_metrics);
}
