// SPDX-License-Identifier: MIT
/*
 * The events in a formula that are not the cores'.  A socket's events and those of
 * perf's msr PMU may be there, if a plan's owner counts them: see pmc_plan_outside().
 * The vendors' formulas also name other PMUs, which makes them unavailable.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/words.h"

static bool is_msr(const char *name)
{
	return pmcs_is_word(name, strcspn(name, "/"), "msr") &&
	       strchr(name, '/');
}

bool pmci_is_outside(const char *name)
{
	return is_msr(name) || pmcs_same_name(name, "tsc") ||
	       pmci_counted_by_socket(name);
}

int pmci_add_outside(const struct builder *builder, const char *name)
{
	struct pmc_result result = { .size = sizeof(result) };
	const struct formula_use *use = &builder->use;
	char lower[PMC_NAME_SIZE];

	if (is_msr(name) && pmci_event_names_mode(name))
		return pmci_fail(
			EINVAL,
			"event '%s' cannot be counted by mode; leave that out",
			name);
	pmcs_copy_lower(lower, pmcs_same_name(name, "tsc") ? "msr/tsc/" : name);
	if (use->count_outside)
		use->count_outside(lower, NULL, &result, use->outside_context);
	if (use->lacks_outside && (!use->count_outside || result.why))
		*use->lacks_outside = true;
	if (!use->count_outside)
		return pmci_fail(
			EOPNOTSUPP,
			"it needs '%s', which no lease counts; use 'pmcdev stat'",
			name);
	if (result.why)
		return pmci_fail(EOPNOTSUPP, "'%s' cannot be counted: %s",
				 lower, result.why);
	return pmci_add_count(builder, lower);
}

int pmci_check_vendors_name(const struct builder *builder, const char *name)
{
	size_t length = strcspn(name, "/");
	char head[PMC_NAME_SIZE] = "";

	if (!builder->in_vendors)
		return 0;
	memcpy(head, name, length);
	if (name[length] && !pmci_has_cores_prefix(name) &&
	    !pmci_vendor_has_event(builder->info, head))
		return pmci_fail(EOPNOTSUPP, NO_CORE_EVENT, name);
	/* perf's modifier R asks for an event's latency, in place of its count. */
	if (name[strlen(name) - 1] == 'R' && strlen(name) > 1 &&
	    strchr(":/", name[strlen(name) - 2]))
		return pmci_fail(
			EOPNOTSUPP,
			"the latency '%s' needs PEBS, which the module does not offer",
			name);
	return 0;
}

int pmci_check_vendors_event(const struct builder *builder,
			     const struct spelling *spelling)
{
	if (!builder->in_vendors || !*spelling->base ||
	    pmci_vendor_has_event(builder->info, spelling->base))
		return 0;
	return pmci_fail(EOPNOTSUPP, NO_CORE_EVENT, spelling->text);
}
