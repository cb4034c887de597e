// SPDX-License-Identifier: MIT
/*
 * Creates and frees plans, and turns the lists that users type into items, for
 * <pmcdev/plan.h>.  Each item gets its formula and its encoded events here.  They
 * are put in sets later, by pack.c.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "plan/plan.h"
#include "support/words.h"

#define ADD_FLAGS                                                      \
	(PMC_PLAN_OPTIONAL | PMC_PLAN_KEEP_ABSENT | PMC_PLAN_OWN_SET | \
	 PMC_PLAN_JOIN | PMC_PLAN_WEAK | PMC_PLAN_PINNED)

/* The state while one list is being added to a plan. */
struct adding {
	pmc_plan_t *plan;
	uint32_t flags; /* PMC_PLAN_* */
	bool metrics; /* the names are metrics, not events */
	uint32_t own_set; /* for &item.own_set */
	bool joined; /* the next item shares a set with the one before it */
	bool in_group; /* the current name is in braces, or PMC_PLAN_JOIN is set */
};

pmc_plan_t *pmc_plan_new(const struct pmc_info *info)
{
	int ret = pmc_check_pmu(info);
	pmc_plan_t *plan = ret ? NULL : calloc(1, sizeof(*plan));

	if (!plan) {
		errno = -(ret ? ret : pmci_fail_no_memory());
		return NULL;
	}
	plan->info = *info;
	plan->use.is_for_plan = true;
	plan->limit = NO_LIMIT;
	return plan;
}

/* Frees all the items but the first @keep. */
static void drop_items(pmc_plan_t *plan, unsigned int keep)
{
	while (plan->nr_items > keep) {
		struct item *item = &plan->items[--plan->nr_items];

		pmc_formula_free(item->formula);
		free(item->terms);
		free(item->why);
	}
}

void pmc_plan_free(pmc_plan_t *plan)
{
	if (!plan)
		return;
	drop_items(plan, 0);
	free(plan->items);
	free(plan->notice);
	free(plan);
}

static int fail_braces(void)
{
	return pmci_fail_literal(
		EINVAL,
		"the list has a misplaced brace; write groups as {cycles,branches}:u,{a,b}, none empty or inside another");
}

/*
 * Appends the mode of a group, as in {a,b}:u, to a @name that has none of its
 * own.  @suffix is what follows the closing brace.
 */
static int add_group_mode(char *name, size_t size, const char *suffix)
{
	size_t length = pmcs_trimmed(suffix, strcspn(suffix, ","));

	if (length && *suffix != ':')
		return fail_braces();
	if (!length || pmci_event_names_mode(name))
		return 0;
	if (strlen(name) + length >= size)
		return pmci_fail(E2BIG,
				 "event '%.32s...' is too long; shorten it",
				 name);
	strncat(name, suffix, length);
	return 0;
}

int pmc_plan_next(const char **list, const char **group, char *name,
		  size_t name_size)
{
	const char *at = *list + strspn(*list, BLANKS);
	size_t length;
	int ret;

	/* *@group points at the group's closing brace, so past that it has ended. */
	if (*group && at > *group)
		*group = NULL;
	if (*at == '{' && !*group) {
		*group = strchr(at++, '}');
		if (!*group)
			return fail_braces();
	}
	ret = pmc_event_next(&at, name, name_size);
	if (ret)
		return ret;
	*list = at;
	length = strcspn(name, "{}");
	if (!*group)
		return name[length] ? fail_braces() : 0;
	if (name[length] == '{' || !length)
		return fail_braces();
	name[pmcs_trimmed(name, length)] = '\0';
	return add_group_mode(name, name_size, *group + 1);
}

static int add_term(const pmc_plan_t *plan, struct item *item,
		    unsigned int operand)
{
	const char *name = pmc_formula_event_name(item->formula, operand);
	struct term *term = &item->terms[item->nr_terms];
	int ret;

	if (pmc_formula_is_outside(item->formula, operand))
		return 0;
	item->nr_terms++;
	term->operand = operand;
	ret = pmc_event_parse(&plan->info, name, &term->event,
			      sizeof(term->event));
	/* A plan only counts.  Samples that nobody reads would just add cost. */
	term->event.flags &= PMC_EVENT_USER | PMC_EVENT_KERNEL;
	term->event.period = 0;
	return ret;
}

/* Gives @item its formula and its terms. */
static int encode(const pmc_plan_t *plan, struct item *item)
{
	int ret = item->is_metric ?
			  pmci_formula_metric(&plan->info, item->name,
					      &plan->use, &item->formula) :
			  pmc_formula_event(&plan->info, item->name,
					    &item->formula);

	if (ret)
		return ret;
	snprintf(item->name, sizeof(item->name), "%s",
		 pmc_formula_name(item->formula));
	item->terms = calloc(pmc_formula_events(item->formula) + 1,
			     sizeof(*item->terms));
	if (!item->terms)
		return pmci_fail_no_memory();
	for (unsigned int i = 0; !ret && i < pmc_formula_events(item->formula);
	     i++)
		ret = add_term(plan, item, i);
	return ret;
}

/* Keeps an item that this CPU lacks, with the last error as its reason. */
static int keep_absent(struct item *item)
{
	pmc_formula_free(item->formula);
	item->formula = NULL;
	item->nr_terms = 0;
	item->why = strdup(pmc_error());
	return item->why ? 0 : pmci_fail_no_memory();
}

/* Fails if an earlier item is a different event with the same label. */
static int check_label(const pmc_plan_t *plan, const struct item *item)
{
	int ret = 0;

	for (const struct item *other = plan->items; !ret && other < item;
	     other++)
		if (!other->is_metric && !strcmp(other->name, item->name))
			ret = pmci_check_labels(&plan->info, other->typed,
						item->typed);
	return ret;
}

static int add_item(struct adding *adding, const char *name)
{
	pmc_plan_t *plan = adding->plan;
	struct item *item = reallocarray(plan->items, plan->nr_items + 1,
					 sizeof(*item));
	int ret;

	if (!item)
		return pmci_fail_no_memory();
	plan->items = item;
	item += plan->nr_items++;
	*item = (struct item){
		.is_metric = adding->metrics,
		.is_optional = adding->flags & PMC_PLAN_OPTIONAL,
		.is_joined = adding->joined,
		.is_weak = adding->flags & PMC_PLAN_WEAK,
		.is_pinned = adding->flags & PMC_PLAN_PINNED,
		.own_set = adding->own_set,
		.set = PMC_SET_NONE,
	};
	pmcs_append(item->typed, sizeof(item->typed), "%s", name);
	memcpy(item->name, item->typed, sizeof(item->name));
	ret = encode(plan, item);
	if (ret == -EOPNOTSUPP && (adding->flags & PMC_PLAN_KEEP_ABSENT)) {
		ret = keep_absent(item);
	} else if (ret == -EOPNOTSUPP && item->is_optional) {
		drop_items(plan, plan->nr_items - 1);
		return 0;
	}
	adding->joined = adding->in_group;
	return ret || item->is_metric ? ret : check_label(plan, item);
}

/* The walk over the members of a group of metrics. */
struct members {
	struct adding *adding;
	unsigned int count; /* of those that have an item, or were skipped */
};

static int add_member(const char *member, void *context)
{
	struct members *members = context;

	members->count++;
	return add_item(members->adding, member);
}

/* Adds an item for the metric @name or, if it is a group, for each of its members. */
static int add_members(struct adding *adding, const char *name)
{
	struct members members = { adding, 0 };
	int ret = pmci_metric_members(&adding->plan->info, name,
				      &adding->plan->use, add_member, &members);

	if (members.count)
		return ret;
	/* This CPU has none of the group.  Treat that like any other absent name. */
	if (ret == -EOPNOTSUPP)
		return add_item(adding, name);
	return ret ?: -EOPNOTSUPP;
}

static int add_names(struct adding *adding, const char *list)
{
	bool join = adding->flags & PMC_PLAN_JOIN;
	const char *group = NULL;
	int ret = 0;

	while (!ret && list) {
		const char *before = group;
		char name[PMC_NAME_SIZE];

		ret = pmc_plan_next(&list, &group, name, sizeof(name));
		if (ret)
			break;
		adding->in_group = group || join;
		if (!join && (!group || group != before))
			adding->joined = false;
		ret = adding->metrics ? add_members(adding, name) :
					add_item(adding, name);
	}
	return ret;
}

static int add_list(pmc_plan_t *plan, const char *list, uint32_t flags,
		    bool metrics)
{
	struct adding adding = { .plan = plan,
				 .flags = flags,
				 .metrics = metrics,
				 .own_set = PMC_SET_NONE };
	unsigned int first = plan->nr_items;
	int ret;

	if (!list || (flags & ~ADD_FLAGS) ||
	    ((flags & PMC_PLAN_JOIN) && (flags & PMC_PLAN_OWN_SET)))
		return pmci_fail_literal(
			EINVAL,
			"no list, or bad flags for one; check them against <pmcdev/plan.h>");
	if (flags & PMC_PLAN_OWN_SET)
		adding.own_set = plan->nr_own_sets;
	if ((flags & PMC_PLAN_JOIN) && first) {
		adding.own_set = plan->items[first - 1].own_set;
		adding.joined = true;
	}
	ret = add_names(&adding, list);
	if (ret) {
		drop_items(plan, first);
		return ret;
	}
	/* A set cannot be empty, so the list gets one only if it has an event. */
	for (unsigned int i = first; i < plan->nr_items; i++)
		if (plan->items[i].nr_terms &&
		    adding.own_set == plan->nr_own_sets)
			plan->nr_own_sets++;
	return 0;
}

int pmc_plan_add_events(pmc_plan_t *plan, const char *list, uint32_t flags)
{
	return add_list(plan, list, flags, false);
}

int pmc_plan_add_metrics(pmc_plan_t *plan, const char *list, uint32_t flags)
{
	return add_list(plan, list, flags, true);
}

int pmc_plan_limit(pmc_plan_t *plan, unsigned int general)
{
	plan->limit = general;
	return 0;
}

void pmc_plan_outside(pmc_plan_t *plan, pmc_outside_counter_t *count,
		      void *context)
{
	plan->use.count_outside = count;
	plan->use.outside_context = context;
}
