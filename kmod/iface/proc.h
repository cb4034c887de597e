/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/pmc. */
#ifndef PMC_IFACE_PROC_H
#define PMC_IFACE_PROC_H

#include <linux/seq_file.h>

bool pmc_proc_privileged(const struct seq_file *m);
int pmc_proc_init(void);
void pmc_proc_exit(void);

#endif /* PMC_IFACE_PROC_H */
