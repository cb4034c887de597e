/* SPDX-License-Identifier: GPL-2.0 */
/* The preempt notifiers, which load and unload a task's contexts. */
#ifndef PMC_TASK_SWITCH_H
#define PMC_TASK_SWITCH_H

#include <linux/preempt.h>

extern struct preempt_ops pmc_preempt_ops;

#endif /* PMC_TASK_SWITCH_H */
