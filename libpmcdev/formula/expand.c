// SPDX-License-Identifier: MIT
/*
 * Expands a definition into the events and the arithmetic of a formula, for
 * formula.c.  metric/compile.c reads the definition, and calls resolve() for each
 * name in it.  That adds an event, or expands a sum or another metric in the name's
 * place.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/words.h"

/* How deeply metrics may use other metrics.  This also stops a circle of them. */
#define MAX_DEPTH 16
/* Metrics with several formulas that use one another multiply the combinations. */
#define MAX_TRIES 1000

static int resolve(enum name_use use, const char *name, void *context);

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

	if (slash && !pmci_has_cores_prefix(name))
		length = snprintf(text, PMC_NAME_SIZE, "%s/%.*s,%.*s%s", prefix,
				  (int)(slash - name), name,
				  body - (int)(slash + 1 - name), slash + 1,
				  modes);
	else if (slash)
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

int pmci_add_count(const struct builder *builder, const char *name)
{
	unsigned int most = builder->use.is_for_plan ? PMC_MAX_EVENTS :
						       PMC_SET_EVENTS;
	pmc_formula_t *formula = builder->formula;
	unsigned int i = 0;

	while (i < formula->nr_events &&
	       !pmcs_same_name(formula->events[i], name))
		i++;
	if (i == most)
		return pmci_fail(
			EINVAL, "the formula has more than %u events; %s", most,
			builder->in_vendors && most < PMC_MAX_EVENTS ?
				"count it with 'pmcdev stat', where they can take turns" :
				"split it");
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
	return pmci_add_count(builder, text);
}

const struct meaning *pmci_find_sum(const struct pmc_info *info,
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
				       resolve, builder);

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
	return only_adds && !pmci_add_count(builder, text);
}

/* Compiles one of the formulas of @metric.  A report's is scaled, as perf does. */
static int add_formula(struct builder *builder, const struct metric *metric,
		       const char *text)
{
	char *scaled = NULL;
	int ret;

	if (builder->depth || !metric->scale)
		return add_text(builder, text);
	if (asprintf(&scaled, "%s * (%s)", metric->scale, text) < 0)
		return pmci_fail_no_memory();
	ret = add_text(builder, scaled);
	builder->text = text;
	free(scaled);
	return ret;
}

/*
 * If cores.c has a formula for the builder's cores, that is the only one tried.
 * Otherwise this takes the first of the metric's whose events they have.
 */
int pmci_add_metric(struct builder *builder, const struct metric *metric)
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
	builder->in_vendors = metric->is_vendors;
	do {
		/* A vendor's has one formula, but may be used thousands of times. */
		if (++builder->tries[metric->is_vendors] >
		    (metric->is_vendors ? FORMULA_STEPS : MAX_TRIES))
			return pmci_fail(
				EINVAL,
				"metric '%s' leads to too many formulas to try; give the metrics that it uses fewer",
				formula->name);
		roll_back(formula, start);
		ret = add_formula(builder, metric,
				  for_cores ?: metric->formulas[i].text);
	} while (ret == -EOPNOTSUPP && !for_cores && ++i < metric->nr_formulas);
	if (!ret || ret == -EOPNOTSUPP || ret == -ENOMEM)
		return ret;
	/* What is wrong with a vendor's formula is not for the user to mend. */
	if (metric->is_vendors)
		return -EOPNOTSUPP;
	if (builder->depth)
		return ret;
	return pmci_fail_within(EINVAL, "%s:%u", metric->file,
				metric->formulas[i].line);
}

/*
 * Finds the metric that @spelling names.  Ours come first, except in a vendor's
 * formula.  Returns 0, -EOPNOTSUPP, or -ENOENT without setting pmc_error().
 */
static int find_metric(const struct builder *builder,
		       const struct spelling *spelling, bool is_preset,
		       struct metric *metric)
{
	const struct metric *own;
	int ret = -ENOENT;

	if (!builder->metrics || spelling->has_terms || !*spelling->base)
		return -ENOENT;
	own = is_preset ? NULL :
			  pmci_metrics_find(builder->metrics, spelling->base);
	/* A name with a dot or a colon is an event's, and may need no table. */
	if (builder->in_vendors ||
	    (!own && !is_preset && !strpbrk(spelling->base, ".:")))
		ret = pmci_vendor_metric(
			builder->info,
			pmci_types(builder->info, builder->cores),
			spelling->base, metric);
	if (ret != -ENOENT || !own)
		return ret;
	*metric = *own;
	return 0;
}

/* In a formula for one kind of efficient core, cpu_atom/ means just that kind. */
static enum cores narrow(enum cores outer, enum cores named)
{
	if (named == CORES_ALL || (named == CORES_ATOM && outer > CORES_ATOM))
		return outer;
	return named;
}

/* Adds an event that is no preset, and says more if it turns out to be unknown. */
static int add_native(const struct builder *builder, const char *name,
		      const struct spelling *spelling)
{
	int ret = pmci_check_vendors_event(builder, spelling) ?:
			  add_event(builder, name);

	if (ret != -ENOENT || !builder->metrics)
		return ret;
	if (pmci_counted_by_kernel(spelling->base))
		return pmci_fail(
			EINVAL,
			"a formula cannot use '%s', which the kernel counts; count it beside the metric, and work the result out from the report",
			spelling->base);
	if (pmci_metrics_is_group(builder->metrics, spelling->base))
		return pmci_fail(EINVAL,
				 "'%s' is a group of metrics; name one of them",
				 spelling->base);
	/*
	 * An unknown name that looks native may well be another CPU's.  Call it
	 * unsupported, so that the metric's next formula is tried.
	 */
	return strpbrk(spelling->base, "_.:") ? -EOPNOTSUPP : ret;
}

/* A name is a preset if there is one, else a metric, else a native or raw event. */
int pmci_add_name(struct builder *outer, const char *name)
{
	struct builder builder = *outer;
	const struct preset *preset;
	struct spelling spelling;
	const struct meaning *sum;
	struct metric metric;
	bool everywhere;
	int ret = pmci_spelling_parse(builder.info, name, &spelling);

	if (ret)
		return ret;
	builder.depth++;
	builder.modes = spelling.flags ?: builder.modes;
	builder.cores = narrow(builder.cores, spelling.cores);
	preset = pmci_preset_find(spelling.base);
	ret = find_metric(&builder, &spelling, preset, &metric);
	if (ret != -ENOENT)
		return ret ?: pmci_add_metric(&builder, &metric);
	if (!preset)
		return add_native(&builder, name, &spelling);
	builder.in_vendors = false;
	ret = pmci_formula_add_caveats(builder.formula, builder.info,
				       builder.cores, preset);
	if (ret)
		return ret;
	sum = pmci_find_sum(builder.info, builder.cores, preset, &everywhere);
	if (!sum || spelling.has_terms)
		return add_event(&builder, name);
	if (builder.use.keeps_sums && add_whole_sum(&builder, name))
		return 0;
	ret = add_sum(&builder, preset, sum, everywhere);
	outer->text = builder.text;
	return ret;
}

static int resolve(enum name_use use, const char *name, void *context)
{
	struct builder *builder = context;

	if (use != NAME_VALUE)
		return pmci_add_fact(builder, use, name);
	if (!builder->metrics || pmci_metrics_find(builder->metrics, name))
		return pmci_add_name(builder, name);
	if (pmcs_same_name(name, "duration_time"))
		return pmci_program_compile(&builder->formula->program,
					    "seconds", resolve, builder);
	if (pmci_is_outside(name))
		return pmci_add_outside(builder, name);
	return pmci_check_vendors_name(builder, name) ?:
		       pmci_add_name(builder, name);
}
