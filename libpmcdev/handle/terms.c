// SPDX-License-Identifier: MIT
/*
 * Turning a control's events and metrics into the events of a lease, which we call
 * terms.  handle.c does this before it asks for the lease.
 *
 * An event that is a preset may be a weighted sum of several terms.  Within a set,
 * each event's first term has the same index as the event, and any further terms
 * come after all the first ones.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formula/formula.h"
#include "handle/control.h"
#include "support/words.h"

static int fail_too_many(void)
{
	return pmci_fail(
		E2BIG,
		"the events, with those of sums and metrics, are more than %d in a set or %d in all; count fewer at a time",
		PMC_SET_EVENTS, PMC_MAX_EVENTS);
}

static int add_to_first_set(pmc_control_t *ctl, const char *name)
{
	uint32_t count = pmci_set_events(ctl, 0).count;

	for (uint32_t i = 0; i < count; i++)
		if (pmci_same_event(&ctl->info, ctl->events[i].name, name))
			return 0;
	if (count == PMC_SET_EVENTS || ctl->nr_events == PMC_MAX_EVENTS)
		return fail_too_many();
	memmove(&ctl->events[count + 1], &ctl->events[count],
		(ctl->nr_events++ - count) * sizeof(ctl->events[0]));
	memset(&ctl->events[count], 0, sizeof(ctl->events[0]));
	snprintf(ctl->events[count].name, sizeof(ctl->events[0].name), "%s",
		 name);
	return 0;
}

static int add_metric(pmc_control_t *ctl, const char *name, bool keeps_sums)
{
	pmc_formula_t *formula;
	int ret = pmci_formula_metric(
		&ctl->info, name,
		&(struct formula_use){ .keeps_sums = keeps_sums }, &formula);

	if (ret)
		return ret;
	for (unsigned int i = 0; !ret && i < pmc_formula_events(formula); i++)
		ret = add_to_first_set(ctl, pmc_formula_event_name(formula, i));
	pmc_formula_free(formula);
	return ret;
}

/* Replaces groups, such as topdown, by their members. */
static int expand_groups(pmc_control_t *ctl)
{
	char all[PMC_MESSAGE_SIZE] = "", members[PMC_MESSAGE_SIZE];
	char name[PMC_NAME_SIZE];

	for (const char *list = ctl->metrics; list;) {
		int ret = pmc_event_next(&list, name, sizeof(name)) ?:
				  pmc_metric_members(&ctl->info, name, members,
						     sizeof(members));

		if (ret)
			return ret;
		pmcs_append(all, sizeof(all), "%s%s", *all ? "," : "", members);
	}
	if (strlen(all) >= sizeof(ctl->metrics))
		return pmci_fail_literal(
			E2BIG, "there are too many metrics; ask for fewer");
	memcpy(ctl->metrics, all, strlen(all) + 1);
	return 0;
}

static int add_metrics(pmc_control_t *ctl, bool keeps_sums)
{
	char name[PMC_NAME_SIZE];
	int ret = 0;

	for (const char *list = ctl->metrics; !ret && list;)
		ret = pmc_event_next(&list, name, sizeof(name)) ?:
			      add_metric(ctl, name, keeps_sums);
	return ret;
}

/* Returns how many terms, and so hardware counters, the first set needs. */
static unsigned int count_terms(const pmc_control_t *ctl)
{
	unsigned int count = 0;
	pmc_formula_t *sum;

	for (uint32_t i = 0; i < pmci_set_events(ctl, 0).count; i++) {
		if (!pmc_formula_event(&ctl->info, ctl->events[i].name, &sum))
			count += pmc_formula_events(sum);
		pmc_formula_free(sum);
	}
	return count;
}

/*
 * A metric may use a sum such as flops.  A report should show that sum, and not the
 * raw events that make it up.  But sums can have events in common, and then taking
 * them apart saves counters.  So this tries both ways, and keeps the sums whole
 * unless that needs more terms.
 */
int pmci_add_metrics(pmc_control_t *ctl)
{
	pmc_control_t *whole;
	int ret;

	if (!*ctl->metrics)
		return 0;
	ret = expand_groups(ctl);
	if (ctl->is_default)
		ctl->nr_events = 0;
	ctl->is_default = false;
	whole = ret ? NULL : malloc(sizeof(*whole));
	if (!whole)
		return ret ?: pmci_fail_no_memory();
	*whole = *ctl;
	ret = add_metrics(ctl, false);
	if (!ret && !add_metrics(whole, true) &&
	    count_terms(whole) <= count_terms(ctl))
		*ctl = *whole;
	free(whole);
	return ret;
}

static int encode_term(pmc_control_t *ctl, uint32_t event, const char *name,
		       uint32_t at, struct pmc_event *events)
{
	int ret = pmc_event_parse(&ctl->info, name, &events[at],
				  sizeof(*events));

	ctl->terms[at].event = event;
	events[at].set = ctl->events[event].set;
	/* Drop any flags for sampling, since a handle reads no samples. */
	events[at].flags &= PMC_EVENT_USER | PMC_EVENT_KERNEL;
	events[at].period = ctl->events[event].threshold;
	if (events[at].period)
		events[at].flags |= PMC_EVENT_THRESHOLD;
	return ret;
}

/* Puts the event's first term at index @at, and appends any others. */
static int encode_event(pmc_control_t *ctl, uint32_t event, uint32_t at,
			struct pmc_event *events)
{
	const char *name = ctl->events[event].name;
	pmc_formula_t *sum;
	unsigned int count;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < event; i++)
		if (ctl->events[i].set == ctl->events[event].set)
			ret = pmci_check_labels(&ctl->info, ctl->events[i].name,
						name);
	ret = ret ?: pmc_formula_event(&ctl->info, name, &sum);
	if (ret)
		return ret;
	count = pmc_formula_events(sum);
	ctl->estimated[event / 64] |= (uint64_t)!!pmc_formula_is_estimate(sum)
				      << event % 64;
	if (ctl->nr_terms + count - 1 > PMC_MAX_EVENTS)
		ret = fail_too_many();
	if (ctl->events[event].threshold &&
	    (count > 1 || pmc_formula_weight(sum, 0) != 1))
		ret = pmci_fail(
			EINVAL,
			"'%s' is a sum of events here; set the threshold on a single event",
			ctl->events[event].name);
	for (unsigned int i = 0; !ret && i < count; i++) {
		if (i)
			at = ctl->nr_terms++;
		ctl->terms[at].weight = pmc_formula_weight(sum, i);
		ret = encode_term(ctl, event, pmc_formula_event_name(sum, i),
				  at, events);
	}
	pmc_formula_free(sum);
	return ret;
}

static int encode_set(pmc_control_t *ctl, uint32_t set,
		      struct pmc_event *events)
{
	struct span span = pmci_set_events(ctl, set);
	uint32_t first = ctl->nr_terms;

	ctl->nr_terms += span.count;
	if (ctl->nr_terms > PMC_MAX_EVENTS)
		return fail_too_many();
	for (uint32_t i = 0; i < span.count; i++) {
		unsigned int line = ctl->events[span.first + i].line;
		int ret = encode_event(ctl, span.first + i, first + i, events);

		if (ret && line)
			return pmci_fail_within(-ret, "%s:%u", ctl->file, line);
		if (ret)
			return ret;
	}
	return ctl->nr_terms - first > PMC_SET_EVENTS ? fail_too_many() : 0;
}

int pmci_encode_terms(pmc_control_t *ctl, struct pmc_event *events)
{
	int ret = 0;

	ctl->nr_terms = 0;
	ctl->time_overhead = 0;
	memset(ctl->estimated, 0, sizeof(ctl->estimated));
	for (uint32_t i = 0; i < ctl->nr_events; i++)
		ctl->events[i].overhead = 0;
	for (uint32_t set = 0; !ret && set < pmc_control_sets(ctl); set++)
		ret = encode_set(ctl, set, events);
	return ret;
}
