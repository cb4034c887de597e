// SPDX-License-Identifier: GPL-2.0
/*
 * Describes a run so fully that its summary can be made later, without the module
 * and on another CPU.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "rabbit.h"

static void describe_machine(char **facts, const struct pmc_info *info)
{
	char cpu[PMCS_CPU_NAME_SIZE];
	struct utsname system;

	uname(&system);
	facts[FACT_HOST] = must_format("%s", system.nodename);
	facts[FACT_KERNEL] = must_format("%s", system.release);
	facts[FACT_CPU] = must_format("%s", pmcs_cpu_name(cpu));
	facts[FACT_VENDOR] = must_format("%s",
					 pmcs_vendor_name(info->out_vendor));
	facts[FACT_FAMILY] = must_format("%u", info->out_family);
	facts[FACT_MODEL] = must_format("%u", info->out_model);
	facts[FACT_ONLINE] = must_format("%ld", sysconf(_SC_NPROCESSORS_ONLN));
	facts[FACT_VIRTUAL] = must_format(
		"%s", info->out_state & PMC_INFO_HYPERVISOR ? "yes" : "no");
}

static void describe_command(struct run *run, const struct options *options,
			     const struct meter *meter)
{
	const char *target = target_is_machine_wide(&meter->target) ?
				     "machine" :
				     "command";
	char **facts = run->facts, *directory = get_current_dir_name(),
	     started[32];
	time_t now = time(NULL);

	if (options->cgroups.count)
		target = options->cgroups.at[0].path;
	for (char **word = options->command; *word; word++)
		texts_add(&run->command, *word);
	strftime(started, sizeof(started), "%FT%TZ", gmtime(&now));
	facts[FACT_VERSION] = must_format("%s", pmc_version());
	facts[FACT_STARTED] = must_format("%s", started);
	facts[FACT_DIRECTORY] = directory ? directory : must_format("?");
	facts[FACT_TARGET] = must_format(
		"%s", options->cpus_text ? options->cpus_text : target);
	facts[FACT_SAMPLE] = must_format("%" PRIu64, options->sample);
	facts[FACT_ROTATE] = must_format("%" PRIu64, options->rotate);
	facts[FACT_SETS] = must_format("%u",
				       pmc_plan_sets(meter->selection.plan));
}

/*
 * Ranks the lease's events for naming. One that the user asked for comes before a
 * copy that a metric needs, and so keeps the plain name.
 */
static unsigned int rank_of(const pmc_plan_t *plan, unsigned int index)
{
	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		if (!pmc_plan_is_metric(plan, i) &&
		    pmc_plan_set(plan, i) != PMC_SET_NONE &&
		    pmc_formula_events(pmc_plan_formula(plan, i)) == 1 &&
		    pmc_plan_index(plan, i, 0) == (int)index)
			return index;
	return PMC_MAX_EVENTS + index;
}

/* An event may be in several sets, and a column needs a name of its own. */
static char *column_name(const pmc_plan_t *plan, unsigned int index)
{
	const char *name = pmc_plan_event(plan, index)->name;
	unsigned int nth = 1;

	for (unsigned int i = 0; i < pmc_plan_events(plan); i++)
		nth += !strcmp(pmc_plan_event(plan, i)->name, name) &&
		       rank_of(plan, i) < rank_of(plan, index);
	return nth > 1 ? must_format("%s@%u", name, nth) :
			 must_format("%s", name);
}

static void add_columns(struct run *run, const struct meter *meter)
{
	for (unsigned int i = 0; i < pmc_plan_events(meter->selection.plan);
	     i++) {
		const struct pmc_event *event =
			pmc_plan_event(meter->selection.plan, i);
		struct column *column = &run->columns[run->nr_columns++];

		column->name = column_name(meter->selection.plan, i);
		column->mode = must_format("%s", pmcs_mode_name(event->flags));
		column->rotates = pmc_plan_sets(meter->selection.plan) > 1 &&
				  event->set != PMC_SET_EVERY;
		for (uint32_t type = 0;
		     type < meter->selection.info.out_nr_types; type++)
			column->partial |= !event->encoding[type].counters;
	}
}

static int take_description(const struct pmc_name *known, void *context)
{
	struct item *item = context;
	size_t length = strcspn(item->name, ":");

	if (strncasecmp(known->name, item->name, length) != 0 ||
	    known->name[length])
		return 0;
	item->description = must_format("%s", known->description);
	return 1;
}

static void add_item(struct run *run, const struct meter *meter,
		     const pmc_formula_t *formula, bool is_metric,
		     const size_t *columns)
{
	struct item *item = run_add_item(run, pmc_formula_name(formula),
					 pmc_formula_unit(formula));

	if (is_metric) {
		item->formula = must_format("%s", pmc_formula_text(formula));
		/* The walk ends at one of ours, before it opens the vendor's table. */
		if (pmc_names_walk(&meter->selection.info,
				   PMC_KIND_METRIC | PMC_KIND_VENDOR_METRIC,
				   take_description, item) != 1)
			item->description = must_format("%s", "");
	}
	item->is_estimate = pmc_formula_is_estimate(formula);
	for (unsigned int i = 0; pmc_formula_caveat(formula, i); i++)
		must_add_note(&run->notes, "%s",
			      pmc_formula_caveat(formula, i));
	item->nr_terms = pmc_formula_events(formula);
	for (unsigned int i = 0; i < item->nr_terms; i++)
		item->terms[i] = (struct term){
			columns[i], pmc_formula_weight(formula, i)
		};
}

static void add_plan_items(struct run *run, const struct meter *meter)
{
	const pmc_plan_t *plan = meter->selection.plan;

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++) {
		const pmc_formula_t *formula = pmc_plan_formula(plan, i);
		size_t columns[MAX_TERMS] = { 0 };

		if (pmc_plan_set(plan, i) == PMC_SET_NONE)
			continue;
		if (pmc_formula_events(formula) > MAX_TERMS)
			die("%s has more than %d events; leave it out",
			    pmc_plan_name(plan, i), MAX_TERMS);
		for (unsigned int t = 0; t < pmc_formula_events(formula); t++)
			columns[t] = must(pmc_plan_index(plan, i, t));
		add_item(run, meter, formula, pmc_plan_is_metric(plan, i),
			 columns);
	}
}

/* Whether the run has this metric already, under this name or another. */
static bool has_metric(const struct run *run, const pmc_formula_t *formula,
		       const size_t *columns)
{
	for (size_t i = 0; i < run->nr_items; i++) {
		const struct item *item = &run->items[i];
		bool same = item->formula &&
			    !strcmp(item->formula, pmc_formula_text(formula));

		for (size_t t = 0; same && t < item->nr_terms; t++)
			same = item->terms[t].column == columns[t];
		if (same || !strcasecmp(item->name, pmc_formula_name(formula)))
			return true;
	}
	return false;
}

static bool find_column(const struct meter *meter, const char *name,
			size_t *column)
{
	struct pmc_event wanted;

	if (pmc_event_parse(&meter->selection.info, name, &wanted,
			    sizeof(wanted)))
		return false;
	for (*column = 0; *column < pmc_plan_events(meter->selection.plan);
	     ++*column) {
		const struct pmc_event *event =
			pmc_plan_event(meter->selection.plan, *column);

		if (event->flags == wanted.flags &&
		    !memcmp(event->encoding, wanted.encoding,
			    sizeof(wanted.encoding)))
			return true;
	}
	return false;
}

static void add_if_counted(struct run *run, const struct meter *meter,
			   const char *name)
{
	size_t columns[MAX_TERMS] = { 0 };
	pmc_formula_t *formula;
	bool found;

	if (pmc_formula_metric(&meter->selection.info, name, &formula))
		return;
	found = pmc_formula_events(formula) <= MAX_TERMS;
	for (unsigned int i = 0; found && i < pmc_formula_events(formula); i++)
		found = find_column(meter, pmc_formula_event_name(formula, i),
				    &columns[i]);
	if (found && !has_metric(run, formula, columns))
		add_item(run, meter, formula, true, columns);
	pmc_formula_free(formula);
}

/* Adds the metrics of @list whose events are being counted anyway. */
static void add_ratios(struct run *run, const struct meter *meter,
		       const char *list)
{
	char name[PMC_NAME_SIZE], moded[PMC_NAME_SIZE + 2];

	while (list) {
		must(pmc_event_next(&list, name, sizeof(name)));
		add_if_counted(run, meter, name);
		for (const char *mode = "uk"; *mode; mode++) {
			snprintf(moded, sizeof(moded), "%s:%c", name, *mode);
			add_if_counted(run, meter, moded);
		}
	}
}

static void add_socket_event(struct run *run, const struct meter *meter,
			     enum socket_event event)
{
	const char *name = socket_events[event].name;
	struct item *item = run_add_item(run, name, socket_events[event].unit);

	item->is_partial = sockets_caveat(meter->selection.sockets, event);
	item->divisor = socket_events[event].counts_per_unit;
	item->terms[item->nr_terms++] = (struct term){ run->nr_columns, 1 };
	run->columns[run->nr_columns++] = (struct column){
		.name = must_format("%s", name),
		.mode = must_format("socket"),
		.rotates = true,
		.partial = true,
		.socket = true,
	};
}

void describe_run(struct run *run, const struct options *options,
		  const struct meter *meter)
{
	describe_machine(run->facts, &meter->selection.info);
	describe_command(run, options, meter);
	add_columns(run, meter);
	add_plan_items(run, meter);
	for (size_t i = 0; options->events.count && i < nr_groups; i++)
		add_ratios(run, meter, groups[i].metrics);
	for (int i = 0; i < NR_SOCKET_EVENTS; i++)
		if (meter->socket_mask & SOCKET_BIT(i))
			add_socket_event(run, meter, i);
	if (meter->socket_mask)
		must_add_note(
			&run->notes,
			"mode 'socket' is the sum over whole sockets, whatever ran there");
}
