// SPDX-License-Identifier: MIT
/* Identifies the design of each kind of core, by the table in <tables/models.h>. */
#include "event/event.h"

#include <tables/models.h>

const struct core *pmci_core(const struct pmc_info *info, unsigned int type)
{
	return find_core(info->out_vendor, info->out_family, info->out_model,
			 info->out_types[type].id);
}

/* Returns CORES_BIG, CORES_MIDPOWER or CORES_LOWPOWER. */
static enum cores kind_of(const struct pmc_info *info, unsigned int type)
{
	const struct core *core = pmci_core(info, type);

	if (ID_KIND(info->out_types[type].id) != ID_KIND_ATOM)
		return core->design & ATOMS ? CORES_MIDPOWER : CORES_BIG;
	return core == find_core(info->out_vendor, info->out_family,
				 info->out_model, ID_KIND_ATOM << 24) ?
		       CORES_MIDPOWER :
		       CORES_LOWPOWER;
}

unsigned int pmci_types(const struct pmc_info *info, enum cores cores)
{
	unsigned int types = 0;

	for (unsigned int i = 0; i < info->out_nr_types; i++)
		if (cores == CORES_ALL || cores == kind_of(info, i) ||
		    (cores == CORES_ATOM && kind_of(info, i) != CORES_BIG))
			types |= 1U << i;
	return types;
}

const char *pmc_core_prefix(const struct pmc_info *info, unsigned int type)
{
	enum cores kind;

	if (type >= info->out_nr_types || type >= PMC_MAX_CORE_TYPES)
		return NULL;
	kind = kind_of(info, type);
	if (kind == CORES_MIDPOWER && !pmci_types(info, CORES_LOWPOWER))
		kind = CORES_ATOM;
	return pmci_cores_prefix[info->out_nr_types > 1 ? kind : CORES_ALL];
}

const char *pmc_core_name(const struct pmc_info *info, unsigned int type)
{
	if (type >= info->out_nr_types || type >= PMC_MAX_CORE_TYPES)
		return NULL;
	return pmci_core(info, type)->name;
}
