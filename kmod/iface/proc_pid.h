/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/<pid>/pmc. */
#ifndef PMC_IFACE_PROC_PID_H
#define PMC_IFACE_PROC_PID_H

#include <linux/fs.h>

int pmc_proc_pid_open(struct file *file, struct dentry *dir);
void pmc_proc_pid_release(void *private);

#endif /* PMC_IFACE_PROC_PID_H */
