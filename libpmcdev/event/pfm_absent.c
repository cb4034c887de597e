// SPDX-License-Identifier: MIT
/* In place of pfm.c, where the library is built without libpfm4's header. */
#include <errno.h>

#include "event/event.h"

static const char absent[] =
	"this pmcdev was built without libpfm4's development files";

int pmci_pfm_encode(const struct pmc_info *info, unsigned int type,
		    const char *name, struct pmc_encoding *encoding,
		    const char **why)
{
	(void)info, (void)type, (void)name, (void)encoding;
	*why = absent;
	return -ENOENT;
}

int pmci_pfm_walk(const struct pmc_info *info, unsigned int type,
		  name_visitor visit, void *context, const char **why)
{
	(void)info, (void)type, (void)visit, (void)context;
	*why = absent;
	return 0;
}
