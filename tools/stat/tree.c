// SPDX-License-Identifier: GPL-2.0
/* Builds the top-down tree, and chooses which nodes to count.  See topdown.h. */
#include <stdlib.h>
#include <string.h>

#include "topdown.h"

/* clang-format off */
/* In the order of the tree. */
static const struct cause causes[] = {
	{ "retiring", 1, "the slots do useful work", "instructions", "" },
	{ "light-operations", 2, "there are many simple instructions", "instructions",
	  "tma_light_operations" },
	{ "heavy-operations", 2, "complex instructions take many operations each",
	  "topdown-heavy-ops cycles", "tma_heavy_operations" },
	{ "bad-speculation", 1, "the core does work that it has to throw away", "branch-misses", "" },
	{ "branch-mispredicts", 2, "branches are mispredicted", "branch-misses",
	  "tma_branch_mispredicts" },
	{ "machine-clears", 2, "the pipeline restarts, as for clashing accesses to memory",
	  "machine_clears.count cycles", "tma_machine_clears" },
	{ "frontend-bound", 1, "instructions are not fetched and decoded in time",
	  "topdown-fe-bound", "" },
	{ "fetch-latency", 2, "the core waits for instructions, after jumps or misses of their cache",
	  "topdown-fe-bound", "tma_fetch_latency tma_ifetch_latency" },
	{ "fetch-bandwidth", 2, "instructions are decoded too slowly", "topdown-fe-bound",
	  "tma_fetch_bandwidth tma_ifetch_bandwidth" },
	{ "backend-bound", 1, "operations wait for data or for execution units", "cycles", "" },
	{ "memory-bound", 2, "the core waits for data, as after cache misses",
	  "L1-dcache-missed-loads L1-dcache-load-misses cache-misses", "tma_memory_bound" },
	{ "core-bound", 2, "operations wait for execution units, or for one another", "cycles",
	  "tma_core_bound tma_resource_bound" },
	{ "smt-contention", 1, "the core's other thread takes the slots", "cycles", "" },
};
/* clang-format on */

/* The vendor's metrics for one kind of core.  X's children are in the group X_group. */
struct vendors {
	struct vendors_metric {
		char *name, *groups;
		bool is_placed; /* in the tree, where it may be only once */
	} *at;
	size_t count;
};

/* The state while the tree of one @type of core is being built. */
struct growth {
	const struct pmc_info *info;
	unsigned int type, deepest;
	struct vendors vendors;
	struct node **end; /* where the next node is linked */
};

static int take_vendors_metric(const struct pmc_name *name, void *context)
{
	struct vendors *vendors = context;

	vendors->at = must_realloc(vendors->at, vendors->count + 1,
				   sizeof(*vendors->at));
	vendors->at[vendors->count++] =
		(struct vendors_metric){ must_format("%s", name->name),
					 must_format("%s", name->groups),
					 false };
	return 0;
}

static void make_label(const struct pmc_info *info, unsigned int type,
		       const char *name, char label[PMC_NAME_SIZE])
{
	*label = '\0';
	if (info->out_nr_types > 1)
		pmcs_append(label, PMC_NAME_SIZE, "%s/%s/",
			    pmc_core_prefix(info, type), name);
	else
		pmcs_append(label, PMC_NAME_SIZE, "%s", name);
}

static struct node *add_node(struct growth *growth, const char *name,
			     struct node *parent)
{
	struct node *node = must_calloc(1, sizeof(*node));

	snprintf(node->name, sizeof(node->name), "%s", name);
	make_label(growth->info, growth->type, name, node->label);
	node->parent = parent;
	node->level = parent ? parent->level + 1 : 1;
	node->type = growth->type;
	*growth->end = node;
	growth->end = &node->next;
	return node;
}

/* Hangs under @parent all that is below the vendor's metric @name. */
static void add_children(struct growth *growth, struct node *parent,
			 const char *name)
{
	char *group = must_format("%s_group", name);

	for (size_t i = 0;
	     parent->level < growth->deepest && i < growth->vendors.count;
	     i++) {
		struct vendors_metric *metric = &growth->vendors.at[i];

		if (metric->is_placed || !pmcs_has_word(metric->groups, group))
			continue;
		metric->is_placed = true;
		add_children(growth, add_node(growth, metric->name, parent),
			     metric->name);
	}
	free(group);
}

static void grow(struct growth *growth)
{
	struct pmc_info one_kind = *growth->info;
	struct node *top = NULL;

	one_kind.out_types[0] = one_kind.out_types[growth->type];
	one_kind.out_nr_types = 1;
	if (growth->deepest > BUILT_IN_LEVELS)
		must(pmc_names_walk(&one_kind, PMC_KIND_VENDOR_METRIC,
				    take_vendors_metric, &growth->vendors));
	for (const struct cause *cause = causes;
	     cause < causes + ARRAY_SIZE(causes); cause++) {
		const char *list = cause->vendors;
		char name[PMC_NAME_SIZE];
		struct node *node;

		if (cause->level > growth->deepest)
			continue;
		node = add_node(growth, cause->name,
				cause->level > 1 ? top : NULL);
		node->cause = cause;
		top = cause->level > 1 ? top : node;
		while (pmcs_next_word(&list, name))
			add_children(growth, node, name);
	}
	while (growth->vendors.count--) {
		free(growth->vendors.at[growth->vendors.count].name);
		free(growth->vendors.at[growth->vendors.count].groups);
	}
	free(growth->vendors.at);
}

static struct tree *build_tree(struct session *session)
{
	const struct pmc_info *info = &session->selection.info;
	unsigned int deepest = session->options.td_level ?: MAX_TD_LEVEL;
	struct tree *tree = must_calloc(1, sizeof(*tree));
	struct node **end = &tree->first;

	for (unsigned int type = 0; type < info->out_nr_types; type++) {
		struct growth growth = { info, type, deepest, .end = end };

		grow(&growth);
		end = growth.end;
	}
	return tree;
}

/*
 * A built-in node that this CPU has must be counted, or the lease refused.  If it
 * could be left out for lack of counters, the verdict would overlook it.
 */
static void ask_for(struct selection *selection, struct node *node)
{
	pmc_formula_t *formula = NULL;
	bool is_needed = node->cause &&
			 !pmc_formula_metric(&selection->info, node->label,
					     &formula);

	pmc_formula_free(formula);
	node->was_asked = true;
	selection_add_text(selection, node->label,
			   EVENTS_METRICS |
				   (is_needed ? 0 : PMC_PLAN_OPTIONAL));
}

/* The events of a future lease, by their names. */
struct needs {
	const char *names[PMC_MAX_EVENTS];
	size_t count;
};

/* Adds the events of the items from @first on.  Returns false if a lease has too few. */
static bool add_needs(struct needs *needs, const pmc_plan_t *plan,
		      unsigned int first)
{
	for (unsigned int item = first; item < pmc_plan_items(plan); item++) {
		const pmc_formula_t *formula = pmc_plan_formula(plan, item);

		for (unsigned int i = 0;
		     formula && i < pmc_formula_events(formula); i++) {
			const char *name = pmc_formula_event_name(formula, i);
			size_t at = 0;

			while (at < needs->count &&
			       !pmcs_same_name(needs->names[at], name))
				at++;
			if (at == PMC_MAX_EVENTS)
				return false;
			needs->names[at] = name;
			needs->count += at == needs->count;
		}
	}
	return true;
}

/* Returns the deepest level that one lease can count, beside what it has already. */
static unsigned int deepest_that_fits(struct session *session)
{
	pmc_plan_t *trial = pmc_plan_new(&session->selection.info);
	struct needs needs = { 0 };
	unsigned int level = BUILT_IN_LEVELS;
	bool fits = add_needs(&needs, session->selection.plan, 0);

	if (!trial)
		die("%s", pmc_error());
	outside_offer(&session->outside, &session->selection, trial);
	for (; fits && level < MAX_TD_LEVEL; level += fits) {
		unsigned int first = pmc_plan_items(trial);

		for_each_node(node, session->tree)
			if (node->level == level + 1)
				must(pmc_plan_add_metrics(trial, node->label,
							  PMC_PLAN_OPTIONAL));
		fits = add_needs(&needs, trial, first);
	}
	pmc_plan_free(trial);
	return level;
}

/* Says why the tree stops at level 2, if the vendor's could have gone on. */
static void note_missing_levels(struct session *session)
{
	const struct pmc_info *info = &session->selection.info;
	unsigned int asked = session->options.td_level;

	if (asked && asked <= BUILT_IN_LEVELS)
		return;
	for_each_node(node, session->tree)
		if (!node->cause)
			return;
	if (info->out_vendor == PMC_VENDOR_INTEL)
		must_add_note(
			&session->notes, "the tree stops at level 2, since %s",
			pmc_table_check(info) ?
				pmc_error() :
				"the imported metrics go no deeper; give 'pmcdev import' newer lists");
	else if (asked)
		must_add_note(&session->notes, "AMD's tree has only 2 levels");
}

/* A metrics file replaces a built-in metric by its name, perhaps unawares. */
static int check_not_replaced(const struct pmc_name *name, void *context)
{
	(void)context;
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		const char *group = causes[i].level > 1 ? "topdown-l2" :
							  "topdown";

		if (pmcs_same_name(name->name, causes[i].name) &&
		    !pmcs_has_word(name->groups, group))
			die("a metrics file replaces '%s', which --topdown needs; rename that metric, or put it in the group %s if it is meant as that node",
			    name->name, group);
	}
	return 0;
}

static void check_has_topdown(const struct pmc_info *info)
{
	pmc_formula_t *formula;

	must(pmc_names_walk(info, PMC_KIND_METRIC, check_not_replaced, NULL));
	if (pmc_formula_metric(info, "retiring", &formula))
		die("--topdown needs a CPU that counts its slots, and %s",
		    pmc_error());
	pmc_formula_free(formula);
}

void tree_select(struct session *session)
{
	struct selection *selection = &session->selection;
	const struct pmc_info *info = &selection->info;
	char cycles[PMC_NAME_SIZE];
	unsigned int deepest;

	check_has_topdown(info);
	session->tree = build_tree(session);
	note_missing_levels(session);
	/* These tell how much ran on each kind of core. */
	for (unsigned int type = 0;
	     info->out_nr_types > 1 && type < info->out_nr_types; type++) {
		make_label(info, type, "cycles", cycles);
		selection_add_text(selection, cycles, PMC_PLAN_OPTIONAL);
	}
	for_each_node(node, session->tree)
		if (node->cause)
			ask_for(selection, node);
	if (session->options.rerun)
		return;
	deepest = deepest_that_fits(session);
	for_each_node(node, session->tree)
		if (!node->cause && node->level <= deepest)
			ask_for(selection, node);
		else if (!node->cause && session->options.td_level)
			must_add_note(
				&session->notes,
				"one run can count only %u levels; --rerun goes deeper",
				deepest);
}

bool tree_select_deeper(const struct session *session, struct report *report,
			struct session *deeper)
{
	struct line *total = &report->lines[0];
	bool is_whole = session->options.td_level;

	judge_thresholds(session, total);
	tree_prune(session, total);
	for_each_node(node, session->tree) {
		const struct node *parent = node->parent;

		if (!node->was_asked && parent && parent->event >= 0 &&
		    (is_whole ? !total->results[parent->event].is_hidden :
				node_is_past(parent, total)))
			ask_for(&deeper->selection, node);
	}
	return deeper->selection.events.count;
}

static int find_event(const struct event_list *events, const char *label,
		      bool is_metric)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->at[i].is_metric == is_metric &&
		    pmcs_same_name(events->at[i].name, label))
			return (int)i;
	return -1;
}

void tree_find_events(struct tree *tree, const struct selection *selection)
{
	char cycles[PMC_NAME_SIZE];

	for_each_node(node, tree)
		node->event = node->was_asked ? find_event(&selection->events,
							   node->label, true) :
						-1;
	for (unsigned int type = 0; type < selection->info.out_nr_types;
	     type++) {
		make_label(&selection->info, type, "cycles", cycles);
		tree->cycles[type] = selection->info.out_nr_types > 1 ?
					     find_event(&selection->events,
							cycles, false) :
					     -1;
	}
}

const struct node *tree_node_of(const struct tree *tree, size_t index)
{
	for (const struct node *node = tree ? tree->first : NULL; node;
	     node = node->next)
		if (node->event == (int)index)
			return node;
	return NULL;
}
