// SPDX-License-Identifier: MIT
/*
 * Looks up a metric or a group of metrics by name, for pmc_formula_metric() and
 * pmc_metric_members().  formula.c then builds the formula.  The metrics' files come
 * first, and each call reads them again.  Only then is the vendor's table opened.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/words.h"

/* perf's names for groups, which mean ours only if the vendor's table lacks them. */
static const char borrowed_groups[] = "TopdownL1 TopdownL2";

static const struct formula_use plain_use;

/* One lookup. */
struct search {
	const struct pmc_info *info;
	const struct formula_use *use;
	struct metrics metrics;
	struct metric_name asked;
	bool is_group, is_vendors;

	/* For listing members. */
	int (*visit)(const char *member, void *context);
	void *context;
	size_t nr_visited;
	char why[PMC_MESSAGE_SIZE]; /* the first absent member's reason */
};

static void take_apart(const char *typed, struct metric_name *asked)
{
	const char *name = typed, *end = typed + pmci_suffix_start(typed);
	size_t head = strcspn(typed, "/");

	*asked = (struct metric_name){ .typed = typed, .modes = end };
	for (enum cores cores = 0; cores < NR_CORES; cores++)
		if (typed + head + 1 < end && end[-1] == '/' &&
		    pmcs_is_word(typed, head, pmci_cores_prefix[cores]) &&
		    (!*end || pmci_modes_of(end))) {
			asked->cores = cores;
			name += head + 1;
			end--;
			break;
		}
	asked->is_vendors = end - name > (ptrdiff_t)strlen(VENDOR_PREFIX) &&
			    pmcs_is_word(name, strlen(VENDOR_PREFIX),
					 VENDOR_PREFIX);
	name += asked->is_vendors ? strlen(VENDOR_PREFIX) : 0;
	memcpy(asked->name, name, end - name);
}

/* With a damaged table it may be, and listing its members then tells of the damage. */
static bool is_vendors_group(const struct pmc_info *info, const char *name)
{
	struct metric metric;
	size_t index = 0;
	int types;

	while ((types = pmci_vendor_next_metric(info, &index, &metric)))
		if (types < 0 || pmci_metric_is_in_group(&metric, name))
			return true;
	return false;
}

/* Finds out whose metric or group was asked for. */
static int classify(struct search *search)
{
	const struct pmc_info *info = search->info;
	const char *name = search->asked.name, *why;
	bool may_be_own = !search->asked.is_vendors;
	struct metric metric;

	if (may_be_own && pmci_metrics_find(&search->metrics, name))
		return 0;
	search->is_group = may_be_own &&
			   pmci_metrics_is_group(&search->metrics, name);
	if (search->is_group) {
		search->is_vendors = pmcs_has_word(borrowed_groups, name) &&
				     is_vendors_group(info, name);
		return 0;
	}
	search->is_vendors = true;
	if (pmci_vendor_metric(info, 0, name, &metric) != -ENOENT)
		return 0;
	search->is_group = is_vendors_group(info, name);
	if (search->is_group)
		return 0;
	pmci_vendor_table(info, &why);
	return pmci_fail_unknown(info, ANY_METRIC, search->asked.typed, name,
				 why);
}

/* The caller frees @search->metrics, even after a failure. */
static int prepare(struct search *search, const char *typed)
{
	int ret = pmci_metrics_load(&search->metrics) ?:
			  pmci_check_info(search->info);

	if (ret)
		return ret;
	if (strlen(typed) >= PMC_NAME_SIZE)
		return pmci_fail_too_long(typed, PMC_NAME_SIZE);
	take_apart(typed, &search->asked);
	return classify(search);
}

/*
 * Visits the metric @name, with the modes that were asked for, if this CPU has it.
 * @prefix is NULL, or chooses its cores.
 *
 * One that lacks only a privilege or a driver for an outside event is visited too, so
 * that the user hears why.  A roofline would otherwise shrink to its FLOP/s in silence.
 * The vendors' groups have too many of those, and go without.
 */
static int try_member(struct search *search, const char *name,
		      const char *prefix)
{
	const char *whose = search->asked.is_vendors ? VENDOR_PREFIX : "";
	const char *modes = search->asked.modes + (*search->asked.modes == ':');
	char typed[PMC_NAME_SIZE];
	struct formula_use use = *search->use;
	bool lacks_outside = false;
	struct metric_name member;
	pmc_formula_t *formula;
	int ret;

	if (!search->is_vendors)
		use.lacks_outside = &lacks_outside;
	if (snprintf(typed, sizeof(typed), "%s%s%s%s%s%s", prefix ?: "",
		     prefix ? "/" : "", whose, name,
		     prefix ? "/" :
		     *modes ? ":" :
			      "",
		     modes) >= PMC_NAME_SIZE)
		return pmci_fail_too_long(typed, sizeof(typed));
	take_apart(typed, &member);
	ret = pmci_formula_of_metric(search->info, &search->metrics, &member,
				     &use, &formula);
	pmc_formula_free(formula);
	if (ret == -EOPNOTSUPP && lacks_outside)
		ret = 0;
	if (ret == -EOPNOTSUPP && !*search->why)
		pmcs_append(search->why, sizeof(search->why), "%s",
			    pmc_error());
	if (ret)
		return ret == -EOPNOTSUPP ? 0 : ret;
	search->nr_visited++;
	return search->visit(typed, search->context);
}

static const char *asked_prefix(const struct search *search)
{
	return search->asked.cores ? pmci_cores_prefix[search->asked.cores] :
				     NULL;
}

static int try_own_members(struct search *search)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < search->metrics.count; i++)
		if (pmci_metric_is_in_group(&search->metrics.all[i],
					    search->asked.name))
			ret = try_member(search, search->metrics.all[i].name,
					 asked_prefix(search));
	return ret;
}

/* Whether the vendor has another metric called @name, for other than these @types. */
static bool has_namesake(const struct pmc_info *info, const char *name,
			 unsigned int types)
{
	struct metric other;

	for_each_type(type, pmci_types(info, CORES_ALL) & ~types) {
		if (!pmci_vendor_metric(info, 1U << type, name, &other))
			return true;
	}
	return false;
}

/* A name that each kind of core has its own formula for gives a member for each. */
static int try_vendors_members(struct search *search)
{
	const struct pmc_info *info = search->info;
	unsigned int wanted = pmci_types(info, search->asked.cores);
	const char *name = search->asked.name;
	struct metric metric;
	size_t index = 0;
	int types, ret = 0;

	while (!ret &&
	       (types = pmci_vendor_next_metric(info, &index, &metric))) {
		const char *prefix = asked_prefix(search);

		if (types < 0)
			return types;
		if (!(types & wanted) ||
		    !(search->is_group ?
			      pmci_metric_is_in_group(&metric, name) :
			      pmcs_same_name(metric.name, name)))
			continue;
		if (has_namesake(info, metric.name, types))
			prefix = pmc_core_prefix(info, __builtin_ctz(types));
		ret = try_member(search, search->is_group ? metric.name : name,
				 prefix);
	}
	return ret;
}

/* A single metric is visited even if this CPU lacks it, to be refused by its name. */
static int visit_members(struct search *search)
{
	int ret = 0;

	if (search->is_vendors &&
	    (search->is_group || search->info->out_nr_types > 1))
		ret = try_vendors_members(search);
	else if (search->is_group)
		ret = try_own_members(search);
	if (ret || search->nr_visited)
		return ret;
	if (!search->is_group)
		return search->visit(search->asked.typed, search->context);
	return pmci_fail(EOPNOTSUPP, "this CPU has no metric of group '%s'%s%s",
			 search->asked.name, *search->why ? "; " : "",
			 search->why);
}

static int fail_group(const char *member, void *group)
{
	(void)member;
	return pmci_fail(EINVAL, "'%s' is a group of metrics; name one of them",
			 (const char *)group);
}

int pmci_formula_metric(const struct pmc_info *info, const char *name,
			const struct formula_use *use, pmc_formula_t **formula)
{
	struct search search = { .info = info,
				 .use = use,
				 .visit = fail_group,
				 .context = search.asked.name };
	int ret = prepare(&search, name);

	*formula = NULL;
	/* If this CPU has none of a group, it is of more use to say that. */
	if (!ret && search.is_group)
		ret = visit_members(&search);
	else if (!ret)
		ret = pmci_formula_of_metric(info, &search.metrics,
					     &search.asked, use, formula);
	pmci_metrics_free(&search.metrics);
	return ret;
}

int pmc_formula_metric(const struct pmc_info *info, const char *name,
		       pmc_formula_t **formula)
{
	return pmci_formula_metric(info, name, &plain_use, formula);
}

int pmci_metric_members(const struct pmc_info *info, const char *name,
			const struct formula_use *use,
			int (*visit)(const char *member, void *context),
			void *context)
{
	struct search search = {
		.info = info, .use = use, .visit = visit, .context = context
	};
	int ret = prepare(&search, name) ?: visit_members(&search);

	pmci_metrics_free(&search.metrics);
	return ret;
}

struct list {
	char *text;
	size_t size;
};

static int fail_full(void)
{
	return pmci_fail_literal(
		E2BIG, "the list of metrics is too long for its buffer");
}

static int append_member(const char *member, void *context)
{
	const struct list *list = context;

	if (strlen(list->text) + !!*list->text + strlen(member) >= list->size)
		return fail_full();
	pmcs_append(list->text, list->size, "%s%s", *list->text ? "," : "",
		    member);
	return 0;
}

int pmc_metric_members(const struct pmc_info *info, const char *name,
		       char *list, size_t size)
{
	if (!size)
		return fail_full();
	*list = '\0';
	return pmci_metric_members(info, name, &plain_use, append_member,
				   &(struct list){ list, size });
}
