/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing of root's writes through the msr driver, and to the rdpmc policy in sysfs. */
#ifndef PMC_HOOKS_WRITES_H
#define PMC_HOOKS_WRITES_H

#include <linux/types.h>

/* One write through the msr driver, from its beginning to its end. */
struct pmc_msr_write {
	unsigned int cpu;	/* whose register it is; possible, but perhaps offline */
	u32 msr;
	u64 counters;		/* for the callbacks' own use */
};

/*
 * The callbacks run in the writer's task, and may not sleep.  Each end callback
 * is called only if its begin callback returned true.  @text is what was
 * written to the sysfs file.
 */
struct pmc_write_ops {
	bool (*begin_msr)(struct pmc_msr_write *write);
	void (*end_msr)(const struct pmc_msr_write *write);
	bool (*begin_policy)(const char *text);
	void (*end_policy)(void);
};

bool pmc_writes_watch(const struct pmc_write_ops *ops);
void pmc_writes_unwatch(void);

#endif /* PMC_HOOKS_WRITES_H */
