// SPDX-License-Identifier: MIT
/*
 * pmc_names_walk(), which lists every preset, metric and native event that a user
 * may type.  pmcdev list prints them, and unknown.c searches them for a
 * suggestion.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "event/vendor.h"
#include "support/words.h"

#define ALL_KINDS                                              \
	(PMC_KIND_PRESET | PMC_KIND_METRIC | PMC_KIND_NATIVE | \
	 PMC_KIND_VENDOR_METRIC)

struct pmc_name pmci_name(uint32_t kind, const char *name,
			  const char *description)
{
	struct pmc_name entry = {
		.size = sizeof(entry),
		.kind = kind,
		.name = name,
		.description = description ?: "",
		.aliases = "",
		.groups = "",
	};

	for (unsigned int i = 0; i < PMC_MAX_CORE_TYPES; i++)
		entry.native[i] = entry.note[i] = "";
	return entry;
}

static int walk_presets(const struct pmc_info *info, name_visitor visit,
			void *context)
{
	int ret = 0;

	for (const struct preset *p = pmci_presets; p->name && !ret; p++) {
		struct pmc_name name = pmci_name(PMC_KIND_PRESET, p->name,
						 p->description);

		name.aliases = p->aliases;
		for (unsigned int i = 0; i < info->out_nr_types; i++) {
			const struct meaning *row = pmci_preset_meaning(info, i,
									p);

			name.native[i] = row->native ?: "";
			name.note[i] = row->note ?: "";
		}
		ret = visit(&name, context);
	}
	return ret;
}

static int walk_metrics(name_visitor visit, void *context)
{
	struct metrics metrics;
	int ret = pmci_metrics_load(&metrics);

	for (size_t i = 0; i < metrics.count && !ret; i++) {
		const struct metric *metric = &metrics.all[i];
		struct pmc_name name = pmci_name(PMC_KIND_METRIC, metric->name,
						 metric->description);

		name.groups = metric->groups ?: "";
		ret = visit(&name, context);
	}
	pmci_metrics_free(&metrics);
	return ret;
}

/*
 * Each is visited under a name that leads to it.  So one that shares its name with
 * one of ours, or with another kind of core's, has a prefix.
 */
static int walk_vendor_metrics(const struct pmc_info *info, name_visitor visit,
			       void *context)
{
	const char *last = "";
	struct metrics own;
	struct metric metric;
	size_t index = 0;
	int types = 0, ret = pmci_metrics_load(&own);

	while (!ret &&
	       (types = pmci_vendor_next_metric(info, &index, &metric)) > 0) {
		bool is_second = pmcs_same_name(metric.name, last);
		char text[PMC_NAME_SIZE] = "";
		struct pmc_name name = pmci_name(PMC_KIND_VENDOR_METRIC, text,
						 metric.description);

		pmcs_append(
			text, sizeof(text), "%s%s%s%s%s",
			is_second ?
				pmc_core_prefix(info, __builtin_ctz(types)) :
				"",
			is_second ? "/" : "",
			pmci_metrics_find(&own, metric.name) ? VENDOR_PREFIX :
							       "",
			metric.name, is_second ? "/" : "");
		name.groups = metric.groups ?: "";
		last = metric.name;
		ret = visit(&name, context);
	}
	pmci_metrics_free(&own);
	return types < 0 ? types : ret;
}

int pmc_names_walk(const struct pmc_info *info, uint32_t kinds,
		   name_visitor visit, void *context)
{
	int ret = pmci_check_info(info);

	if (kinds & ~ALL_KINDS)
		return pmci_fail_literal(
			EINVAL, "unknown kinds of name; use PMC_KIND_ flags");
	if (!ret && kinds & PMC_KIND_PRESET)
		ret = walk_presets(info, visit, context);
	if (!ret && kinds & PMC_KIND_METRIC)
		ret = walk_metrics(visit, context);
	if (!ret && kinds & PMC_KIND_VENDOR_METRIC)
		ret = walk_vendor_metrics(info, visit, context);
	if (!ret && kinds & PMC_KIND_NATIVE)
		ret = pmci_native_walk(info, visit, context);
	return ret;
}
