// SPDX-License-Identifier: GPL-2.0
/*
 * Which counters can count an event, for tenant/.  A lease brings that knowledge
 * in its request, from the library, but an event of perf's does not.  The tables
 * are the library's own.
 */
#include <asm/processor.h>

#include "hw/hw.h"

#include <tables/counters.h>
#include <tables/models.h>

/**
 * pmc_hw_constrain() - find the counters that can count an event
 * @type: the core type
 * @enc: the event, whose counters this sets; to 0 if there are none.  If its
 *	config is perf's code for a fixed counter, that becomes the real event
 *
 * Context: Any.
 */
void pmc_hw_constrain(const struct pmc_hw_type *type, struct pmc_encoding *enc)
{
	const struct core *core = find_core(pmc_hw.vendor->id, boot_cpu_data.x86,
					    boot_cpu_data.x86_model, type->id);

	enc->counters = type->counters &
			event_counters(core->design, type->arch_events, false, &enc->config);
}
