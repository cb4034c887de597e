// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the top-down tree of a report: which nodes matter, which of them is the
 * bottleneck, and how to locate it.  topdown.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "topdown.h"

/* In percent, for a vendor's node that came without a threshold. */
#define DEFAULT_THRESHOLD 10

/* One tree of one line. */
struct view {
	const struct session *session;
	const struct line *line;
	unsigned int type;
};

static bool passes(const struct session *session, const struct line *line,
		   const struct node *node, enum bound bound)
{
	int outcome = judge_threshold(session, line, node->event, bound);
	const struct aggregate *result = &line->results[node->event];

	if (outcome == PMC_THRESHOLD_NONE)
		return result->value.runs &&
		       aggregate_bound(result, bound) > DEFAULT_THRESHOLD;
	return outcome != PMC_THRESHOLD_WITHIN;
}

bool node_is_past(const struct node *node, const struct line *line)
{
	return node->event >= 0 && !line->results[node->event].is_hidden &&
	       line->results[node->event].threshold == PMC_THRESHOLD_PAST;
}

static bool ran_on(const struct tree *tree, const struct line *line,
		   unsigned int type)
{
	return tree->cycles[type] < 0 ||
	       line->results[tree->cycles[type]].counted;
}

/*
 * A vendor's threshold names the ancestors of its node by the vendor's names, which
 * were not counted.  The node's parent in our tree stands in for them.
 */
void tree_prune(const struct session *session, struct line *line)
{
	for_each_node(node, session->tree) {
		bool matters = node->cause || node_is_past(node->parent, line);
		struct aggregate *result;

		if (node->event < 0)
			continue;
		result = &line->results[node->event];
		result->is_hidden = !ran_on(session->tree, line, node->type) ||
				    (!matters && !session->options.td_level);
		if (result->value.runs)
			result->threshold = matters && passes(session, line,
							      node,
							      BOUND_MEAN) ?
						    PMC_THRESHOLD_PAST :
						    PMC_THRESHOLD_WITHIN;
	}
}

static double bound_of(const struct view *view, const struct node *node,
		       enum bound bound)
{
	return aggregate_bound(&view->line->results[node->event], bound);
}

/* Whether its events took too few turns, or none, to say how far off it may be. */
static bool is_unbounded(const struct view *view, const struct node *node)
{
	const struct aggregate *result = &view->line->results[node->event];

	return !result->counted ||
	       (result->value.runs && result->slices && result->lacks_interval);
}

/* Retiring is useful work.  It is a bottleneck only for its heavy operations. */
static bool is_suspect(const struct view *view, const struct node *node,
		       const struct node *parent)
{
	const struct node *above = node->parent;

	if (node->type != view->type || node->event < 0 ||
	    pmcs_has_word("retiring light-operations", node->name))
		return false;
	return (above && !strcmp(above->name, "retiring") ? NULL : above) ==
	       parent;
}

/* The outcome of comparing the children of one node. */
struct choice {
	/* The largest that is past its threshold, if any. */
	const struct node *worst;
	bool is_sure; /* the intervals allow no other answer */
};

static struct choice choose(const struct view *view, const struct node *parent)
{
	const struct session *session = view->session;
	struct choice choice = { NULL, !session->options.rerun ||
					       !session->lacks_work };

	for_each_node(node, session->tree)
		if (is_suspect(view, node, parent) &&
		    node_is_past(node, view->line) &&
		    (!choice.worst ||
		     bound_of(view, node, BOUND_MEAN) >
			     bound_of(view, choice.worst, BOUND_MEAN)))
			choice.worst = node;
	for_each_node(node, session->tree) {
		if (!is_suspect(view, node, parent))
			continue;
		if (is_unbounded(view, node))
			choice.is_sure = false;
		else if (node == choice.worst)
			choice.is_sure &= passes(session, view->line, node,
						 BOUND_LOW);
		else if (passes(session, view->line, node, BOUND_HIGH))
			choice.is_sure &= choice.worst &&
					  bound_of(view, node, BOUND_HIGH) <=
						  bound_of(view, choice.worst,
							   BOUND_LOW);
	}
	return choice;
}

/* Returns the first of the events in @list that this kind of core has, to free. */
static char *first_countable(const struct view *view, const char *list)
{
	const struct pmc_info *info = &view->session->selection.info;
	char name[PMC_NAME_SIZE];
	struct pmc_event event;

	while (pmcs_next_word(&list, name)) {
		char *typed =
			info->out_nr_types > 1 ?
				must_format("%s/%s/",
					    pmc_core_prefix(info, view->type),
					    name) :
				must_format("%s", name);

		if (!pmc_event_parse(info, typed, &event, sizeof(event)))
			return typed;
		free(typed);
	}
	return NULL;
}

/* Returns the event that would locate @node, or else the nearest node above it. */
static char *find_locator(const struct view *view, const struct node *node)
{
	const struct event_list *events = &view->session->selection.events;
	char *event = NULL;

	for (; node && !event; node = node->parent)
		event = first_countable(
			view, node->cause ?
				      node->cause->locators :
				      pmc_formula_locator(
					      events->at[node->event].formula));
	return event ?: first_countable(view, "instructions");
}

static void print_target(FILE *out, const struct target *target)
{
	const char *separator = " -C ";

	for (size_t i = 0; i < target->nr_pids; i++)
		fprintf(out, "%s%u",
			i				  ? "," :
			target->kind == PMC_TARGET_THREAD ? " -t " :
							    " -p ",
			target->pids[i]);
	for (size_t i = 0; i < target->cgroups.count; i++) {
		fputs(" -G ", out);
		print_shell_word(out, target->cgroups.at[i].path);
	}
	if (target->cpus) {
		for_each_cpu(cpu, target->cpus) {
			fprintf(out, "%s%d", separator, cpu);
			separator = ",";
		}
	} else if (target_is_machine_wide(target) && !target->cgroups.count) {
		fputs(" -a", out);
	}
}

static char *record_command(const struct view *view, const struct node *node)
{
	const struct stat_options *options = &view->session->options;
	char *event = find_locator(view, node), *text = NULL;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	fprintf(out, "pmcdev record -e %s", event ?: "cycles");
	print_target(out, &options->target);
	for (char **word = options->command; word && *word; word++) {
		fputs(word == options->command ? " -- " : " ", out);
		print_shell_word(out, *word);
	}
	must_close_text(out);
	free(event);
	return text;
}

/* Names the deepest built-in node on the way down to @node, and then those below it. */
static void print_path(FILE *out, const struct view *view,
		       const struct node *node)
{
	double percent = bound_of(view, node, BOUND_MEAN);

	if (node->cause) {
		fprintf(out,
			"the bottleneck is %s, with %.0f%% of the slots: %s",
			node->name, percent, node->cause->meaning);
		return;
	}
	print_path(out, view, node->parent);
	fprintf(out, "%s %s (%.0f%%)",
		node->parent->cause ? "; below that," : ", then", node->name,
		percent);
}

static void print_doubt(FILE *out, const struct stat_options *options)
{
	if (options->rerun) {
		fputs("the runs were cut short or did different work, so they cannot tell the bottleneck",
		      out);
		return;
	}
	fputs("the intervals are too wide to tell the bottleneck; count for longer",
	      out);
	if (!options->td_level || options->td_level > BUILT_IN_LEVELS)
		fputs(", or count less with --td-level 2", out);
	if (options->command && !options->interval &&
	    options->split == SPLIT_NONE)
		fputs(", or add --rerun", out);
}

bool tree_verdict(const struct session *session, const struct line *total,
		  unsigned int type, struct verdict *verdict)
{
	const struct pmc_info *info = &session->selection.info;
	const struct view view = { session, total, type };
	struct choice choice;
	size_t size;
	FILE *out;

	if (!ran_on(session->tree, total, type))
		return false;
	*verdict = (struct verdict){ 0 };
	while ((choice = choose(&view, verdict->node)).worst && choice.is_sure)
		verdict->node = choice.worst;
	out = must_open_text(&verdict->sentence, &size);
	if (info->out_nr_types > 1)
		fprintf(out, "on %s, ", pmc_core_name(info, type));
	if (verdict->node)
		print_path(out, &view, verdict->node);
	else if (choice.is_sure)
		fputs("there is no bottleneck, as no loss of slots is past its threshold; to go faster, run fewer instructions",
		      out);
	else
		print_doubt(out, &session->options);
	if (verdict->node && verdict->node->level == 1 && !choice.is_sure)
		fputs("; the intervals are too wide to tell more", out);
	must_close_text(out);
	if (verdict->node || choice.is_sure)
		verdict->command = record_command(&view, verdict->node);
	return true;
}
