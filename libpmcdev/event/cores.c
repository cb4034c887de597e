// SPDX-License-Identifier: MIT
/* Identifies the design of each kind of core, by the table in <tables/models.h>. */
#include "event/event.h"

#include <tables/models.h>

const struct core *pmci_core(const struct pmc_info *info, unsigned int type)
{
	return find_core(info->out_vendor, info->out_family, info->out_model,
			 info->out_types[type].id);
}

unsigned int pmci_types(const struct pmc_info *info, enum cores cores)
{
	unsigned int types = 0;

	for (unsigned int i = 0; i < info->out_nr_types; i++) {
		bool atom = ID_KIND(info->out_types[i].id) == ID_KIND_ATOM ||
			    pmci_core(info, i)->design & ATOMS;

		if (cores == CORES_ALL || atom == (cores == CORES_ATOM))
			types |= 1U << i;
	}
	return types;
}

const char *pmc_core_name(const struct pmc_info *info, unsigned int type)
{
	if (type >= info->out_nr_types || type >= PMC_MAX_CORE_TYPES)
		return NULL;
	return pmci_core(info, type)->name;
}
