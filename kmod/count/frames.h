/* SPDX-License-Identifier: GPL-2.0 */
/* Where a sample was taken, and the calls that led there. */
#ifndef PMC_COUNT_FRAMES_H
#define PMC_COUNT_FRAMES_H

#include <linux/pmc.h>
#include <linux/ptrace.h>

struct pmc_meter;

struct pt_regs *pmc_user_regs(const struct pmc_meter *meter, struct pt_regs *regs);
size_t pmc_sample_locate(struct pmc_sample *sample, const struct pmc_meter *meter,
			 u32 flags, struct pt_regs *regs, struct pt_regs *user);

#endif /* PMC_COUNT_FRAMES_H */
