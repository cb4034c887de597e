// SPDX-License-Identifier: GPL-2.0
/*
 * Prepares the vendor's formulas for the library.  They stay in perf's syntax, and
 * nearly all stay as they are.  import.h describes each call.
 */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "import.h"

/* A field of PERF_METRICS, with or without its PMU, and the sum of the four. */
#define FIELD "(cpu_core@)?topdown\\\\-[a-z\\\\-]+@?"
#define SUM_OF_FIELDS "\\( *" FIELD "( *\\+ *" FIELD "){3} *\\)"

#define WORD_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/*
 * An old perf lists a name once in each group, so the efficient cores' formula is
 * hidden wherever the performance cores have one too.  These stand in for the hidden
 * ones that the rest are built on.
 */
static const struct stand_in {
	const char *name, *formula, *threshold, *parent;
} stand_ins[] = {
	{ "tma_retiring", "retiring / 100", "tma_retiring > 0.75", NULL },
	{ "tma_bad_speculation", "bad-speculation / 100",
	  "tma_bad_speculation > 0.15", NULL },
	{ "tma_frontend_bound", "frontend-bound / 100",
	  "tma_frontend_bound > 0.2", NULL },
	{ "tma_backend_bound", "backend-bound / 100", "tma_backend_bound > 0.1",
	  NULL },
	{ "tma_branch_mispredicts",
	  "topdown_bad_speculation.mispredict / slots",
	  "tma_branch_mispredicts > 0.05 & tma_bad_speculation > 0.15",
	  "tma_bad_speculation" },
	{ "tma_machine_clears",
	  "topdown_bad_speculation.machine_clears / slots",
	  "tma_machine_clears > 0.05 & tma_bad_speculation > 0.15",
	  "tma_bad_speculation" },
	{ "tma_core_bound", "topdown_be_bound.alloc_restrictions / slots",
	  "tma_core_bound > 0.1 & tma_backend_bound > 0.1",
	  "tma_backend_bound" },
};

/* The efficient cores' metrics that use only names which the others have too. */
static const char unmarked[] =
	"tma_resource_bound tma_allocation_restriction tma_backend_bound_aux";

/* Whether @formula uses a metric that only the efficient cores are known to have. */
static bool uses_atoms_metric(const struct record_list *metrics,
			      const char *formula)
{
	char name[PMC_NAME_SIZE];

	for (const char *at = strstr(formula, "tma_"); at;
	     at = strstr(at + 1, "tma_")) {
		snprintf(name, sizeof(name), "%.*s",
			 (int)strspn(at, WORD_LETTERS), at);
		if (record_find(metrics, name, ROLE_ATOM) &&
		    !record_find(metrics, name, ROLE_BIG) &&
		    !record_find(metrics, name, ROLE_ANY))
			return true;
	}
	return false;
}

static void add_stand_in(struct record_list *metrics,
			 const struct stand_in *row)
{
	struct record *record = record_add(metrics, row->name, ROLE_ATOM);

	record->texts[TEXT_DESCRIPTION] = must_format(
		"Top-down on the efficient cores, whose own formula this perf does not list");
	record->texts[TEXT_FORMULA] = must_format("%s", row->formula);
	record->texts[TEXT_THRESHOLD] = must_format("%s", row->threshold);
	record->texts[TEXT_SCALE] = must_format("100");
	record->texts[TEXT_UNIT] = must_format("%%");
	record->texts[TEXT_GROUPS] =
		row->parent ? must_format("TopdownL2 tma_L2_group %s_group",
					  row->parent) :
			      must_format("TopdownL1 tma_L1_group");
}

/* A formula tells by its events' PMU, or else by the metrics that it uses. */
void metrics_find_roles(struct catalog *catalog)
{
	struct record_list *metrics = &catalog->metrics;
	struct record *end = metrics->at + metrics->count;
	bool has_atoms = false;

	for (struct record *at = metrics->at; at != end; at++) {
		if (strstr(at->texts[TEXT_FORMULA], "cpu_core@"))
			at->role = ROLE_BIG;
		else if (strstr(at->texts[TEXT_FORMULA], "cpu_atom@"))
			at->role = ROLE_ATOM;
		has_atoms |= at->role == ROLE_ATOM;
	}
	if (!has_atoms)
		return;
	for (bool changed = true; changed;) {
		changed = false;
		for (struct record *at = metrics->at; at != end; at++)
			if (at->role == ROLE_ANY &&
			    (pmcs_has_word(unmarked, at->texts[TEXT_NAME]) ||
			     uses_atoms_metric(metrics,
					       at->texts[TEXT_FORMULA]))) {
				at->role = ROLE_ATOM;
				changed = true;
			}
	}
	for (struct record *at = metrics->at; at != end; at++)
		if (at->role == ROLE_ANY &&
		    !strncmp(at->texts[TEXT_NAME], "tma_", 4))
			at->role = ROLE_BIG;
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++)
		if (!record_find(metrics, stand_ins[i].name, ROLE_ATOM))
			add_stand_in(metrics, &stand_ins[i]);
}

/* Replaces each match of @pattern, in the formulas of this @role. */
static void replace_all(struct record_list *metrics, enum vendor_role role,
			const char *pattern, const char *with)
{
	regmatch_t match;
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED))
		die("out of memory");
	for (size_t i = 0; i < metrics->count; i++) {
		char **formula = &metrics->at[i].texts[TEXT_FORMULA];

		while (metrics->at[i].role == role &&
		       !regexec(&regex, *formula, 1, &match, 0)) {
			char *new = must_format("%.*s%s%s", (int)match.rm_so,
						*formula, with,
						*formula + match.rm_eo);

			free(*formula);
			*formula = new;
		}
	}
	regfree(&regex);
}

void metrics_adapt(struct catalog *catalog)
{
	struct record_list *metrics = &catalog->metrics;

	for (enum vendor_role role = ROLE_ANY; role <= ROLE_BIG; role++) {
		const struct record *front =
			record_find(metrics, "tma_frontend_bound", role);

		/*
		 * On the cores that drop operations, Intel's formulas for use without
		 * PERF_METRICS divide by the slots, where perf's add its fields up.
		 */
		if (front && strstr(front->texts[TEXT_FORMULA], "UOP_DROPPING"))
			replace_all(metrics, role, SUM_OF_FIELDS, "slots");
	}
	/* No lease may count the other thread.  The preset has the caveat for that. */
	replace_all(metrics, ROLE_ANY, "INT_MISC\\.RECOVERY_CYCLES_ANY */ *2",
		    "topdown-recovery-bubbles / 4");
}
