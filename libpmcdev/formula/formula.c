// SPDX-License-Identifier: MIT
/*
 * Builds a pmc_formula_t from the name of an event or from a metric, and has the
 * public calls that query one.  metric/program.c compiles the definition, and
 * calls add_name() for each name in it.  That adds an event, or expands a sum or
 * another metric in the name's place.
 *
 * On a hybrid CPU the events must all cover the same cores, or a ratio would mean
 * nothing.  So a definition is tried on every core, then on the performance cores
 * alone, then on the efficient ones.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formula/formula.h"
#include "support/words.h"

/* How deeply metrics may use other metrics.  This also stops a circle of them. */
#define MAX_DEPTH 16
/* Metrics with several formulas that use one another multiply the combinations. */
#define MAX_TRIES 1000

/*
 * The state of one level of expansion.  add_name() makes a copy for each name, so
 * that a name's own cores and modes apply only to what it expands to.
 */
struct builder {
	const struct pmc_info *info;
	const struct metrics *metrics; /* NULL when building a sum */
	pmc_formula_t *formula;
	enum cores cores; /* that every event must cover */
	uint32_t modes; /* PMC_EVENT_*, for events that name none */
	unsigned int depth;
	unsigned int *tries; /* of metrics' formulas, at all depths */
	/* The definition that was finished last.  In the end, the outermost one. */
	const char *text;
	bool keeps_sums; /* see pmci_formula_metric() */
};

static int add_name(const char *name, void *context);

static const char *mode_letters(uint32_t modes)
{
	if (modes & PMC_EVENT_USER)
		return modes & PMC_EVENT_KERNEL ? "uk" : "u";
	return modes & PMC_EVENT_KERNEL ? "k" : "";
}

/*
 * Respells @name in @text with the builder's cores and modes, as in
 * cpu_core/cycles/u, so that it means the same outside the formula.
 */
static int qualify(const struct builder *builder, const char *name,
		   char text[PMC_NAME_SIZE])
{
	const char *modes = mode_letters(builder->modes);
	const char *slash = strchr(name, '/');
	const char *prefix = pmci_cores_prefix[builder->cores];
	int body = (int)pmci_suffix_start(name), length;

	if (slash)
		length = snprintf(text, PMC_NAME_SIZE, "%s%.*s%s", prefix,
				  body - (int)(slash - name), slash, modes);
	else if (builder->cores != CORES_ALL)
		length = snprintf(text, PMC_NAME_SIZE, "%s/%.*s/%s", prefix,
				  body, name, modes);
	else
		length = snprintf(text, PMC_NAME_SIZE, "%.*s%s%s", body, name,
				  *modes ? ":" : "", modes);
	return length < PMC_NAME_SIZE ? 0 :
					pmci_fail_too_long(text, PMC_NAME_SIZE);
}

/* Adds a step that pushes the count of @name, and lists that event if it is new. */
static int add_count(pmc_formula_t *formula, const char *name)
{
	unsigned int i = 0;

	while (i < formula->nr_events &&
	       !pmcs_same_name(formula->events[i], name))
		i++;
	if (i == PMC_SET_EVENTS)
		return pmci_fail(
			EINVAL, "the formula has more than %d events; split it",
			PMC_SET_EVENTS);
	if (i == formula->nr_events)
		memcpy(formula->events[formula->nr_events++], name,
		       strlen(name) + 1);
	return pmci_program_add_count(&formula->program, i);
}

/* Adds one event.  Fails with -EOPNOTSUPP unless all the builder's cores have it. */
static int add_event(const struct builder *builder, const char *name)
{
	const struct pmc_info *info = builder->info;
	char text[PMC_NAME_SIZE];
	struct pmc_event event;
	int ret = qualify(builder, name, text);

	ret = ret ?: pmc_event_parse(info, text, &event, sizeof(event));
	if (ret)
		return ret;
	for_each_type(type, pmci_types(info, builder->cores)) {
		if (!event.encoding[type].counters)
			return pmci_fail(EOPNOTSUPP,
					 "event '%s' cannot be counted on %s",
					 name, pmc_core_name(info, type));
	}
	return add_count(builder->formula, text);
}

/*
 * If @preset is a sum on any of these @cores, returns that row; otherwise, or if
 * @preset is NULL, returns NULL.  *@everywhere says whether they all have one
 * row.
 */
static const struct meaning *find_sum(const struct pmc_info *info,
				      enum cores cores,
				      const struct preset *preset,
				      bool *everywhere)
{
	const struct meaning *sum = NULL, *last = NULL;

	*everywhere = true;
	for_each_type(type, preset ? pmci_types(info, cores) : 0) {
		const struct meaning *row = pmci_preset_meaning(info, type,
								preset);

		if (pmci_is_sum(row))
			sum = row;
		if (last && last != row)
			*everywhere = false;
		last = row;
	}
	return sum;
}

/* Compiles a definition into the formula, expanding the names in it. */
static int add_text(struct builder *builder, const char *text)
{
	int ret = pmci_program_compile(&builder->formula->program, text,
				       add_name, builder);

	builder->text = text;
	return ret;
}

/* Expands a preset into the events of its @sum. */
static int add_sum(struct builder *builder, const struct preset *preset,
		   const struct meaning *sum, bool everywhere)
{
	if (!everywhere)
		return pmci_fail(
			EOPNOTSUPP,
			"event '%s' is not the same sum on every kind of core",
			preset->name);
	if (sum->flags & NOT_LINEAR && !builder->metrics)
		return pmci_fail(
			EOPNOTSUPP,
			"with Hyper-Threading, '%s' is no sum of counts on this CPU; use the topdown metrics, or name it in a metric of your own",
			preset->name);
	if (preset->id == LESS_INTERRUPTS) {
		if (builder->modes & PMC_EVENT_KERNEL)
			return pmci_fail(
				EINVAL,
				"event '%s' is for user mode only; leave out :k",
				preset->name);
		builder->modes = PMC_EVENT_USER;
	}
	return add_text(builder, sum->native);
}

/*
 * Adds the sum @name as if it were one event.  Returns false, and adds nothing,
 * unless it is a sum whose weights are all positive.
 */
static bool add_whole_sum(const struct builder *builder, const char *name)
{
	char text[PMC_NAME_SIZE];
	pmc_formula_t *sum = NULL;
	bool only_adds = !qualify(builder, name, text) &&
			 !pmc_formula_event(builder->info, text, &sum);

	for (unsigned int i = 0; only_adds && i < sum->nr_events; i++)
		only_adds = sum->weights[i] > 0;
	pmc_formula_free(sum);
	return only_adds && !add_count(builder->formula, text);
}

/* How far a formula had got, to go back to when an alternative fails. */
struct checkpoint {
	unsigned int nr_steps, nr_events;
	size_t length, caveats_size;
	bool is_estimate;
};

static struct checkpoint checkpoint_of(const pmc_formula_t *formula)
{
	return (struct checkpoint){ formula->program.nr_steps,
				    formula->nr_events,
				    strlen(formula->program.text),
				    formula->caveats_size,
				    formula->is_estimate };
}

static void roll_back(pmc_formula_t *formula, struct checkpoint checkpoint)
{
	formula->program.nr_steps = checkpoint.nr_steps;
	formula->program.text[checkpoint.length] = '\0';
	formula->nr_events = checkpoint.nr_events;
	formula->caveats_size = checkpoint.caveats_size;
	formula->is_estimate = checkpoint.is_estimate;
}

/*
 * Expands a metric.  If cores.c has a formula for these cores, that is the only
 * one tried.  Otherwise it takes the first of the metric's whose events they
 * have.
 */
static int add_metric(struct builder *builder, const struct metric *metric)
{
	pmc_formula_t *formula = builder->formula;
	const char *for_cores = pmci_core_formula(builder->info, builder->cores,
						  metric);
	struct checkpoint start = checkpoint_of(formula);
	unsigned int i = 0;
	int ret;

	if (builder->depth > MAX_DEPTH)
		return pmci_fail(
			EINVAL,
			"metric '%s' is defined by way of itself, or of more than %d others in a row; break the circle",
			metric->name, MAX_DEPTH);
	do {
		if (++*builder->tries > MAX_TRIES)
			return pmci_fail(
				EINVAL,
				"metric '%s' leads to too many formulas to try; give the metrics that it uses fewer",
				formula->name);
		roll_back(formula, start);
		ret = add_text(builder, for_cores ?: metric->formulas[i].text);
	} while (ret == -EOPNOTSUPP && !for_cores && ++i < metric->nr_formulas);
	if (ret && ret != -EOPNOTSUPP && !builder->depth)
		return pmci_fail_within(EINVAL, "%s:%u", metric->file,
					metric->formulas[i].line);
	return ret;
}

/*
 * For a @name that is no event: fails with a better message if it is valid on a
 * command line but not in a formula.  Otherwise returns 0.
 */
static int check_operand(const struct metrics *metrics, const char *name)
{
	const char *counter = pmci_counted_by(name);

	if (counter)
		return pmci_fail(
			EINVAL,
			"a formula can use only what the cores count, and '%s' is counted by %s; count it beside the metric, and work the result out from the report",
			name, counter);
	if (pmci_metrics_is_group(metrics, name))
		return pmci_fail(EINVAL,
				 "'%s' is a group of metrics; name one of them",
				 name);
	return 0;
}

/*
 * The name_resolver for the compiler.  A name is a preset if there is one, else a
 * metric, else a native or raw event.
 */
static int add_name(const char *name, void *context)
{
	struct builder *outer = context, builder = *outer;
	const struct metric *metric = NULL;
	const struct preset *preset;
	struct spelling spelling;
	const struct meaning *sum;
	bool everywhere;
	int ret = pmci_spelling_parse(builder.info, name, &spelling);

	if (ret)
		return ret;
	builder.depth++;
	builder.modes = spelling.flags ?: builder.modes;
	builder.cores = spelling.cores ?: builder.cores;
	preset = pmci_preset_find(spelling.base);
	if (!preset && builder.metrics)
		metric = pmci_metrics_find(builder.metrics, spelling.base);
	ret = pmci_formula_add_caveats(builder.formula, builder.info,
				       builder.cores, preset);
	if (ret)
		return ret;
	sum = find_sum(builder.info, builder.cores, preset, &everywhere);
	if (preset && sum && !spelling.has_terms) {
		if (builder.keeps_sums && add_whole_sum(&builder, name))
			return 0;
		ret = add_sum(&builder, preset, sum, everywhere);
		outer->text = builder.text;
		return ret;
	}
	if (metric && !spelling.has_terms)
		return add_metric(&builder, metric);
	ret = add_event(&builder, name);
	if (ret == -ENOENT && builder.metrics)
		ret = check_operand(builder.metrics, spelling.base) ?: ret;
	/*
	 * An unknown name that looks native may well be another CPU's.  Call it
	 * unsupported, so that the metric's next formula is tried.
	 */
	if (ret == -ENOENT && strpbrk(spelling.base, "_.:"))
		return -EOPNOTSUPP;
	return ret;
}

/*
 * Builds the formula from @metric or, if that is NULL, from the sum @name.  Tries
 * each choice of cores in turn.  If none has the events, the message is that of
 * the first try, which was on all cores.
 */
static int build(struct builder *builder, const struct metric *metric,
		 const char *name)
{
	pmc_formula_t *formula = builder->formula;
	char first[PMC_MESSAGE_SIZE] = "";
	int ret = -EOPNOTSUPP;

	for (enum cores cores = 0; cores < NR_CORES && ret == -EOPNOTSUPP;
	     cores++) {
		if (cores && builder->info->out_nr_types == 1)
			break;
		builder->cores = cores;
		roll_back(formula, (struct checkpoint){ 0 });
		ret = metric ? add_metric(builder, metric) :
			       add_name(name, builder);
		if (ret && !cores)
			pmcs_append(first, sizeof(first), "%s", pmc_error());
	}
	if (ret == -EOPNOTSUPP)
		return pmci_fail(EOPNOTSUPP, "%s", first);
	if (!ret)
		pmcs_append(formula->definition, sizeof(formula->definition),
			    "%s", builder->text ?: formula->events[0]);
	return ret;
}

/*
 * A sum is linear, so an event's weight is the value of the sum when that event's
 * count is 1 and all the others are 0.
 */
static void find_weights(pmc_formula_t *formula)
{
	for (unsigned int i = 0; i < formula->nr_events; i++) {
		double counts[PMC_SET_EVENTS] = { 0 }, value = 0;

		counts[i] = 1;
		pmci_program_run(&formula->program, counts, 0, &value);
		formula->weights[i] = (int64_t)value;
	}
}

static int free_on_error(int ret, pmc_formula_t **formula)
{
	if (ret) {
		free(*formula);
		*formula = NULL;
	}
	return ret;
}

int pmc_formula_event(const struct pmc_info *info, const char *name,
		      pmc_formula_t **formula)
{
	struct builder builder = { .info = info };
	const struct preset *preset;
	struct spelling spelling;
	struct pmc_event event;
	pmc_formula_t *new;
	bool everywhere;
	int ret = pmci_check_info(info) ?:
			  pmci_spelling_parse(info, name, &spelling);

	*formula = NULL;
	if (ret)
		return ret;
	*formula = builder.formula = new = calloc(1, sizeof(*new));
	if (!new)
		return pmci_fail_no_memory();
	memcpy(new->name, spelling.label, sizeof(new->name));
	preset = pmci_preset_find(spelling.base);
	if (!spelling.has_terms &&
	    find_sum(info, spelling.cores, preset, &everywhere)) {
		ret = build(&builder, NULL, name);
	} else {
		ret = pmci_encode(info, &spelling, &event);
		ret = ret ?: add_count(new, name);
		ret = ret   ?:
			      pmci_formula_add_caveats(new, info,
						       spelling.cores, preset);
		memcpy(new->definition, spelling.text, sizeof(spelling.text));
	}
	if (!ret)
		find_weights(new);
	return free_on_error(ret, formula);
}

int pmci_formula_of_metric(const struct pmc_info *info,
			   const struct metrics *metrics,
			   const struct metric *metric, const char *typed,
			   bool keeps_sums, pmc_formula_t **formula)
{
	unsigned int tries = 0;
	struct builder builder = { .info = info,
				   .metrics = metrics,
				   .tries = &tries,
				   .keeps_sums = keeps_sums };
	pmc_formula_t *new = calloc(1, sizeof(*new));
	int ret;

	*formula = builder.formula = new;
	if (!new)
		return pmci_fail_no_memory();
	builder.modes = pmci_modes_of(typed + pmci_suffix_start(typed));
	pmcs_append(new->name, sizeof(new->name), "%s", typed);
	pmcs_append(new->unit, sizeof(new->unit), "%s", metric->unit ?: "");
	ret = build(&builder, metric, NULL);
	if (ret == -EOPNOTSUPP)
		pmci_fail_within(EOPNOTSUPP, "metric '%s' is not available",
				 typed);
	else if (!ret && !new->nr_events)
		ret = pmci_fail(EINVAL,
				"%s:%u: metric '%s' has no event; add one",
				metric->file, metric->line, metric->name);
	return free_on_error(ret, formula);
}

void pmc_formula_free(pmc_formula_t *formula)
{
	free(formula);
}

const char *pmc_formula_name(const pmc_formula_t *formula)
{
	return formula->name;
}

const char *pmc_formula_unit(const pmc_formula_t *formula)
{
	return formula->unit;
}

const char *pmc_formula_text(const pmc_formula_t *formula)
{
	return formula->program.text;
}

const char *pmc_formula_definition(const pmc_formula_t *formula)
{
	return formula->definition;
}

unsigned int pmc_formula_events(const pmc_formula_t *formula)
{
	return formula->nr_events;
}

const char *pmc_formula_event_name(const pmc_formula_t *formula,
				   unsigned int index)
{
	return index < formula->nr_events ? formula->events[index] : NULL;
}

int64_t pmc_formula_weight(const pmc_formula_t *formula, unsigned int index)
{
	return index < formula->nr_events ? formula->weights[index] : 0;
}

int pmc_formula_value(const pmc_formula_t *formula, const double *counts,
		      double seconds, double *value)
{
	int ret = pmci_program_run(&formula->program, counts, seconds, value);

	if (!ret)
		return 0;
	return pmci_fail(-ret, "'%s' has no value, as it %s", formula->name,
			 ret == -EDOM ? "divides by zero" : "overflows");
}
