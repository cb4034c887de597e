/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two locks that several layers share, and the order of all locks:
 *
 *	cpu_hotplug_lock
 *	  mmap_lock
 *	    pmc_mutex		the set of leases
 *	      pmc_lease.mutex	one lease's state, and reading it; then a view's
 *		pi_lock, or a run queue's lock
 *		  pmc_task_lock	which task has which contexts
 *
 * The other locks each belong to one file, and are described there.  Under those
 * two mutexes we wait for no other CPU's tasks, and no memory cgroup: see wait.h.
 *
 * No lock of ours is held across a user copy, since a user can stall that for
 * ever.  NMIs take no lock, nor do switches (see count/cpu.h), but for
 * pmc_task_lock to link a pending record or retire an unwanted one.
 */
#ifndef PMC_BASE_LOCKS_H
#define PMC_BASE_LOCKS_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

extern struct mutex pmc_mutex;

/* The scheduler takes it, so hold it with interrupts off, and neither allocate nor wake under it. */
extern raw_spinlock_t pmc_task_lock;

#endif /* PMC_BASE_LOCKS_H */
