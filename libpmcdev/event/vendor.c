// SPDX-License-Identifier: MIT
/* Searches the table of the vendor's names.  vendor.h describes each call. */
#include <errno.h>

#include "core/error.h"
#include "event/vendor.h"
#include "support/words.h"

static const char *const needs[NR_NEEDS] = {
	[NEEDS_PEBS] =
		"load latency needs PEBS, which the module does not offer",
	[NEEDS_ANY_THREAD] =
		"it counts both of a core's threads, and no lease may see another's work",
	[NEEDS_TSX_FILTER] =
		"it needs the selector's TSX filters, which the module does not offer",
	[NEEDS_OTHER_REGISTER] =
		"it needs a register that the module does not offer",
};

/* The entries that have one name, which differ in their kind of core. */
struct namesakes {
	const struct vendor_table *table;
	const struct vendor_entry *first, *end;
};

static const char *text_of(const struct vendor_table *table,
			   const struct vendor_entry *entry,
			   enum vendor_text text)
{
	return pmcs_vendor_string(table, entry->texts[text]);
}

/* The same, but NULL if it is empty. */
static const char *optional(const struct vendor_table *table,
			    const struct vendor_entry *entry,
			    enum vendor_text text)
{
	return *text_of(table, entry, text) ? text_of(table, entry, text) :
					      NULL;
}

/* Finds the events or @metrics called @name.  With no table, *@why says why. */
static struct namesakes search(const struct pmc_info *info, bool metrics,
			       const char *name, const char **why)
{
	const struct vendor_table *table = pmci_vendor_table(info, why);
	const struct vendor_entry *low, *high, *end;

	if (!table)
		return (struct namesakes){ 0 };
	low = metrics ? pmcs_vendor_metrics(table) : pmcs_vendor_events(table);
	high = end = low + (metrics ? table->nr_metrics : table->nr_events);
	while (low < high) {
		const struct vendor_entry *middle = low + (high - low) / 2;

		if (pmcs_vendor_order(text_of(table, middle, TEXT_NAME), name) <
		    0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < end &&
	       pmcs_same_name(text_of(table, high, TEXT_NAME), name))
		high++;
	return (struct namesakes){ table, low, high };
}

/* Returns a mask of the types of core that have this @role. */
static unsigned int types_of(const struct pmc_info *info, uint32_t role)
{
	static const enum cores cores[NR_ROLES] = { CORES_ALL, CORES_BIG,
						    CORES_MIDPOWER,
						    CORES_LOWPOWER };

	return role < NR_ROLES ? pmci_types(info, cores[role]) : 0;
}

int pmci_vendor_encode(const struct pmc_info *info, unsigned int type,
		       const char *name, struct pmc_encoding *encoding,
		       const char **why)
{
	struct namesakes found = search(info, false, name, why);

	for (const struct vendor_entry *at = found.first; at != found.end;
	     at++) {
		*why = pmci_vendor_damage(found.table, at);
		if (*why)
			return -EOPNOTSUPP;
		/* The kinds of core in a hybrid CPU do not share encodings. */
		if (!(types_of(info, at->role) & 1U << type) ||
		    (at->role == ROLE_ANY && info->out_nr_types > 1))
			continue;
		encoding->config = at->config;
		encoding->side = at->side;
		encoding->counters = at->counters;
		*why = needs[at->need];
		return *why ? -EOPNOTSUPP : 0;
	}
	if (found.first == found.end)
		return -ENOENT;
	*why = "only another kind of core has it";
	return -EOPNOTSUPP;
}

bool pmci_vendor_has_event(const struct pmc_info *info, const char *name)
{
	const char *why;
	struct namesakes found = search(info, false, name, &why);

	return found.first != found.end;
}

int pmci_vendor_walk_events(const struct pmc_info *info, name_visitor visit,
			    void *context)
{
	const char *why, *last = "";
	const struct vendor_table *table = pmci_vendor_table(info, &why);
	int ret = 0;

	for (uint32_t i = 0; table && i < table->nr_events && !ret; i++) {
		const struct vendor_entry *entry =
			&pmcs_vendor_events(table)[i];
		struct pmc_name name = pmci_name(
			PMC_KIND_NATIVE, text_of(table, entry, TEXT_NAME),
			text_of(table, entry, TEXT_DESCRIPTION));

		if (pmci_vendor_damage(table, entry) ||
		    !types_of(info, entry->role) ||
		    pmcs_same_name(name.name, last) ||
		    pmci_preset_find(name.name))
			continue;
		last = name.name;
		ret = visit(&name, context);
	}
	return ret;
}

static struct metric metric_of(const struct vendor_table *table,
			       const struct vendor_entry *entry)
{
	return (struct metric){
		.name = text_of(table, entry, TEXT_NAME),
		.description = optional(table, entry, TEXT_DESCRIPTION),
		.unit = optional(table, entry, TEXT_UNIT),
		.groups = optional(table, entry, TEXT_GROUPS),
		.threshold = optional(table, entry, TEXT_THRESHOLD),
		.scale = optional(table, entry, TEXT_SCALE),
		.locator = optional(table, entry, TEXT_LOCATOR),
		.file = pmcs_vendor_string(table, table->source),
		.is_vendors = true,
		.nr_formulas = 1,
		.formulas[0].text = text_of(table, entry, TEXT_FORMULA),
	};
}

int pmci_vendor_metric(const struct pmc_info *info, unsigned int types,
		       const char *name, struct metric *metric)
{
	const char *why;
	struct namesakes found = search(info, true, name, &why);

	for (const struct vendor_entry *at = found.first; at != found.end;
	     at++) {
		why = pmci_vendor_damage(found.table, at);
		if (why)
			return pmci_fail_literal(EOPNOTSUPP, why);
		if (types && !(types & ~types_of(info, at->role))) {
			*metric = metric_of(found.table, at);
			return 0;
		}
	}
	if (found.first == found.end)
		return -ENOENT;
	return pmci_fail(EOPNOTSUPP, "'%s' is for another kind of core", name);
}

int pmci_vendor_next_metric(const struct pmc_info *info, size_t *index,
			    struct metric *metric)
{
	const char *why;
	const struct vendor_table *table = pmci_vendor_table(info, &why);

	while (table && *index < table->nr_metrics) {
		const struct vendor_entry *entry =
			&pmcs_vendor_metrics(table)[(*index)++];
		unsigned int types = types_of(info, entry->role);

		why = pmci_vendor_damage(table, entry);
		if (why)
			return pmci_fail_literal(EOPNOTSUPP, why);
		if (types) {
			*metric = metric_of(table, entry);
			return (int)types;
		}
	}
	return 0;
}
