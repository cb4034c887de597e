/* SPDX-License-Identifier: GPL-2.0 */
/* Where a sample was taken, and the calls that led there. */
#ifndef PMC_COUNT_FRAMES_H
#define PMC_COUNT_FRAMES_H

#include <linux/pmc.h>
#include <linux/ptrace.h>

struct pmc_meter;

size_t pmc_sample_locate(struct pmc_sample *sample, const struct pmc_meter *meter,
			 u32 flags, struct pt_regs *regs);

#endif /* PMC_COUNT_FRAMES_H */
