// SPDX-License-Identifier: MIT
/*
 * Finds the counters that can count an event, and checks its use of side
 * registers.  event.c calls this for each type of core.  For a lease, the
 * module leaves this to us.
 */
#include "event/event.h"

#include <tables/counters.h>

bool pmci_ruled_out(const struct pmc_info *info, unsigned int type,
		    uint64_t config)
{
	const struct pmc_core_type *core = &info->out_types[type];
	uint64_t design = pmci_core(info, type)->design;

	return design & INTEL &&
	       !(intel_counters(design, core->arch_events, config) &
		 core->counters);
}

const char *pmci_choose_counters(const struct pmc_info *info, unsigned int type,
				 bool raw, struct pmc_encoding *encoding)
{
	const struct pmc_core_type *core = &info->out_types[type];
	uint64_t design = pmci_core(info, type)->design;
	uint64_t counters = event_counters(design, core->arch_events, raw,
					   &encoding->config);

	if (design & INTEL && !(encoding->config & SELECT_EVENT))
		return "a fixed counter has no umask, cmask, inv or edge";
	if (encoding->config & ~core->config_mask)
		return "it needs selector bits that are not allowed here";
	/* We have no rules for an unlisted core, but the vendor's table may. */
	if (design & INTEL_OTHER && encoding->counters)
		counters &= encoding->counters | PMC_ALL_FIXED;
	encoding->counters = counters & core->counters;
	if (!counters)
		return "CPUID says that the event is missing";
	return encoding->counters ? NULL :
				    "the counter that it needs is missing";
}

/*
 * A core has two codes for its off-core event, one for each side register.  If
 * @code is either, returns the first; otherwise 0.
 */
static uint64_t offcore_event(uint64_t design, uint64_t code)
{
	if (design & SPAN(NEHALEM, ICELAKE_SP))
		return code == 0x01b7 || code == 0x01bb ? 0x01b7 : 0;
	if (design & SPAN(GOLDEN_SP, PANTHER))
		return code == 0x012a || code == 0x012b ? 0x012a : 0;
	if (design & SPAN(SILVERMONT, ARCTIC))
		return code == 0x01b7 || code == 0x02b7 ? 0x01b7 : 0;
	return 0;
}

static bool is_frontend(uint64_t design, uint64_t code)
{
	if (design & SPAN(GOLDEN_SP, PANTHER) &&
	    (code == 0x40ad || code == 0x04c2))
		return true;
	return design & SPAN(SKYLAKE, PANTHER) && (code & SELECT_EVENT) == 0xc6;
}

static bool is_load_latency(uint64_t design, uint64_t code)
{
	return (design & NEHALEMS && code == 0x100b) ||
	       (design & SPAN(SANDY, PANTHER) && code == 0x01cd);
}

const char *pmci_check_side(const struct pmc_info *info, unsigned int type,
			    const struct spelling *spelling,
			    struct pmc_encoding *encoding)
{
	uint64_t design = pmci_core(info, type)->design;
	uint64_t code = encoding->config & SELECT_CODE;
	uint64_t offcore = offcore_event(design, code);
	bool frontend = is_frontend(design, code);
	uint64_t needed = offcore ? PMC_SIDE(0) : PMC_SIDE(2);

	if (is_load_latency(design, code))
		return "load latency needs PEBS, which the module does not offer";
	if (spelling->offcore && !offcore)
		return "offcore_rsp= goes only with the core's off-core event";
	if (spelling->frontend && !frontend)
		return "frontend= goes only with the core's front-end event";
	if (spelling->offcore || spelling->frontend)
		encoding->side = spelling->offcore | spelling->frontend;
	if (!offcore && !frontend)
		return encoding->side ?
			       "it needs a side register that the module does not offer" :
			       NULL;
	if (!(info->out_types[type].sides & needed))
		return "its side register is missing, as it is in most virtual machines";
	if (!encoding->side)
		return offcore ? "it counts nothing without offcore_rsp=" :
				 "it counts nothing without frontend=";
	/*
	 * Always ask for the first code.  The module chooses which register to
	 * use.
	 */
	if (offcore)
		encoding->config ^= code ^ offcore;
	return NULL;
}
