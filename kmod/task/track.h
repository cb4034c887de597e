/* SPDX-License-Identifier: GPL-2.0 */
/* What a profile needs besides samples: tasks, their names and their code. */
#ifndef PMC_TASK_TRACK_H
#define PMC_TASK_TRACK_H

#include <linux/sched.h>

void pmc_track_task(u16 type, struct task_struct *tsk, const char *comm);
void pmc_track_put(void);
int pmc_track_get(void);
void pmc_track_exit(void);

#endif /* PMC_TASK_TRACK_H */
