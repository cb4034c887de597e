// SPDX-License-Identifier: MIT
/*
 * The facts about the machine that perf's formulas ask for: literals such as
 * #smt_on, and has_event().  Each becomes a constant when a formula is built, so that
 * its stored text gives the same value on any other machine.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/clock.h"
#include "support/words.h"

#define PMUS "/sys/bus/event_source/devices"

/* Counts the cores, dies or packages, as the CPUs that come first in one. */
static double count_parts(const char *part)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF), count = 0;
	char path[128], list[32];

	for (long cpu = 0; cpu < nr_cpus; cpu++) {
		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%ld/topology/%s_cpus_list",
			 cpu, part);
		count += pmcs_read_line(path, list, sizeof(list)) &&
			 strtol(list, NULL, 10) == cpu;
	}
	return count ? (double)count : -1;
}

/* It is measured once, so that all of a process's formulas agree. */
static double tsc_frequency(void)
{
	static _Atomic uint64_t known;

	if (!known)
		known = pmcs_ticks_per_second();
	return (double)known;
}

/* Returns the value of #@name, or -1 if it is not known. */
static double literal(const struct pmc_info *info, const char *name)
{
	if (pmcs_same_name(name, "smt_on"))
		return !!(info->out_state & PMC_INFO_SMT);
	/* A lease never counts the core's other thread. */
	if (pmcs_same_name(name, "core_wide"))
		return 0;
	/* An @info that no module gave is another machine's, as in pmcdev merge. */
	if (!info->out_abi_level)
		return -1;
	if (pmcs_same_name(name, "has_pmem"))
		return !access("/sys/firmware/acpi/tables/NFIT", F_OK);
	if (pmcs_same_name(name, "system_tsc_freq"))
		return tsc_frequency();
	if (pmcs_same_name(name, "num_cpus"))
		return (double)sysconf(_SC_NPROCESSORS_CONF);
	if (pmcs_same_name(name, "num_cpus_online"))
		return (double)sysconf(_SC_NPROCESSORS_ONLN);
	if (pmcs_same_name(name, "num_cores"))
		return count_parts("core");
	if (pmcs_same_name(name, "num_dies"))
		return count_parts("die");
	return pmcs_same_name(name, "num_packages") ? count_parts("package") :
						      -1;
}

/* The kernel names a few events that the vendor's lists leave out. */
static bool kernel_has(const char *pmu, const char *name)
{
	char path[sizeof(PMUS) + 2UL * PMC_NAME_SIZE];

	snprintf(path, sizeof(path), PMUS "/%s/events/%s", pmu, name);
	return !access(path, F_OK);
}

/* In a vendor's formula, as for perf, it need not be one that we can count. */
static bool has_event(const struct builder *builder, const char *name)
{
	pmc_formula_t *formula;
	bool found;

	if (builder->in_vendors && !pmci_preset_find(name))
		return pmci_vendor_has_event(builder->info, name) ||
		       kernel_has("cpu", name) || kernel_has("cpu_core", name);
	found = !pmc_formula_event(builder->info, name, &formula);
	pmc_formula_free(formula);
	return found;
}

int pmci_add_fact(const struct builder *builder, enum name_use use,
		  const char *name)
{
	double value = use == NAME_LITERAL ? literal(builder->info, name) :
					     has_event(builder, name);

	if (value < 0)
		return pmci_fail(
			EOPNOTSUPP,
			"the formula needs '#%s', which is not known here",
			name);
	/* One PMU counts an event of the cores. */
	if (use == NAME_SOURCES && value == 0)
		return pmci_fail(EOPNOTSUPP, NO_CORE_EVENT, name);
	return pmci_program_add_number(&builder->formula->program, value);
}
