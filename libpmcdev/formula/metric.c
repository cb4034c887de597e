// SPDX-License-Identifier: MIT
/*
 * Looks up a metric or a group of metrics by name, for pmc_formula_metric() and
 * pmc_metric_members().  formula.c then builds the formula.  Nothing is cached:
 * each call reads the metrics' files again.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "formula/formula.h"
#include "support/words.h"

/*
 * Loads the metrics, copies @typed to @name without its mode suffix, and checks
 * that it is a metric or a group.  The caller frees @metrics, even after a
 * failure.
 */
static int prepare(const struct pmc_info *info, const char *typed,
		   struct metrics *metrics, char name[PMC_NAME_SIZE])
{
	int ret = pmci_metrics_load(metrics) ?: pmci_check_info(info);

	if (ret)
		return ret;
	if (strlen(typed) >= PMC_NAME_SIZE)
		return pmci_fail_too_long(typed, PMC_NAME_SIZE);
	*(char *)mempcpy(name, typed, pmci_suffix_start(typed)) = '\0';
	if (pmci_metrics_find(metrics, name) ||
	    pmci_metrics_is_group(metrics, name))
		return 0;
	return pmci_fail_unknown(info, PMC_KIND_METRIC, typed, name, NULL);
}

static int add_member(char *list, size_t size, const char *name,
		      const char *suffix)
{
	if (strlen(list) + !!*list + strlen(name) + strlen(suffix) >= size)
		return pmci_fail_literal(
			E2BIG,
			"the list of metrics is too long for its buffer");
	pmcs_append(list, size, "%s%s%s", *list ? "," : "", name, suffix);
	return 0;
}

/*
 * Appends to @list the metrics of @group that this CPU has, each with @suffix.
 * If it has none, fails with -EOPNOTSUPP and the first one's reason.
 */
static int list_group(const struct pmc_info *info,
		      const struct metrics *metrics, const char *group,
		      const char *suffix, char *list, size_t size)
{
	char why[PMC_MESSAGE_SIZE] = "";

	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->all[i];
		pmc_formula_t *formula;
		int ret;

		if (!pmci_metric_is_in_group(metric, group))
			continue;
		ret = pmci_formula_of_metric(info, metrics, metric,
					     metric->name, false, &formula);
		pmc_formula_free(formula);
		ret = ret ?: add_member(list, size, metric->name, suffix);
		if (ret && ret != -EOPNOTSUPP)
			return ret;
		if (ret && !*why)
			pmcs_append(why, sizeof(why), "%s", pmc_error());
	}
	if (*list)
		return 0;
	return pmci_fail(EOPNOTSUPP, "this CPU has no metric of group '%s'; %s",
			 group, why);
}

/*
 * Fails for a group that was given where one metric is needed.  If this CPU has
 * none of the group's metrics, the message says that instead, as it is of more
 * use.
 */
static int fail_group(const struct pmc_info *info,
		      const struct metrics *metrics, const char *group)
{
	char list[PMC_NAME_SIZE] = "";

	if (list_group(info, metrics, group, "", list, sizeof(list)) ==
	    -EOPNOTSUPP)
		return -EOPNOTSUPP;
	return pmci_fail(EINVAL, "'%s' is a group of metrics; name one of them",
			 group);
}

int pmci_formula_metric(const struct pmc_info *info, const char *name,
			bool keeps_sums, pmc_formula_t **formula)
{
	const struct metric *metric;
	char bare[PMC_NAME_SIZE] = "";
	struct metrics metrics;
	int ret = prepare(info, name, &metrics, bare);

	*formula = NULL;
	metric = ret ? NULL : pmci_metrics_find(&metrics, bare);
	if (metric)
		ret = pmci_formula_of_metric(info, &metrics, metric, name,
					     keeps_sums, formula);
	else if (!ret)
		ret = fail_group(info, &metrics, bare);
	pmci_metrics_free(&metrics);
	return ret;
}

int pmc_formula_metric(const struct pmc_info *info, const char *name,
		       pmc_formula_t **formula)
{
	return pmci_formula_metric(info, name, false, formula);
}

int pmc_metric_members(const struct pmc_info *info, const char *name,
		       char *list, size_t size)
{
	char bare[PMC_NAME_SIZE] = "";
	struct metrics metrics;
	int ret;

	if (!size)
		return pmci_fail_literal(
			E2BIG,
			"the list of metrics is too long for its buffer");
	*list = '\0';
	ret = prepare(info, name, &metrics, bare);
	if (!ret && pmci_metrics_find(&metrics, bare))
		ret = add_member(list, size, name, "");
	else if (!ret)
		ret = list_group(info, &metrics, bare, name + strlen(bare),
				 list, size);
	pmci_metrics_free(&metrics);
	return ret;
}
