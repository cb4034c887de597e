/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing of BPF's snapshots of the branch records. */
#ifndef PMC_HOOKS_SNAPSHOT_H
#define PMC_HOOKS_SNAPSHOT_H

int pmc_snapshot_watch(void (*taken)(void));
void pmc_snapshot_unwatch(void);

#endif /* PMC_HOOKS_SNAPSHOT_H */
