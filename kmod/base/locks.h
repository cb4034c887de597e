/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two locks that several layers share, and the lock order, outermost first:
 *
 *	cpu_hotplug_lock
 *	  mmap_lock
 *	    pmc_mutex		the set of leases
 *	      pmc_lease.mutex	one lease's state, and reads of it; a view's
 *				mutex nests inside that of the lease it views
 *		pi_lock, or a run queue's lock
 *		  pmc_task_lock	which task has which contexts
 *
 * Our other locks are local, and are described where they are defined.  Those of
 * tenant/ nest inside perf's own, and no mutex of ours is taken under either.
 *
 * While we hold pmc_mutex or a lease's mutex, we wait neither for a task on
 * another CPU nor for a memory cgroup: wait.h says why.  No lock of ours is held
 * across a copy to or from user space, because a user can stall that for ever.
 *
 * The NMI handler takes no lock (see count/cpu.h).  Nor does a task switch,
 * except that it takes pmc_task_lock to link a task's pending record, or to
 * retire a record that no lease wants.
 */
#ifndef PMC_BASE_LOCKS_H
#define PMC_BASE_LOCKS_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

extern struct mutex pmc_mutex;

/*
 * We take this inside the scheduler, under a run queue's lock.  So hold it with
 * interrupts off, and neither allocate memory nor wake a task under it.
 */
extern raw_spinlock_t pmc_task_lock;

#endif /* PMC_BASE_LOCKS_H */
