/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waiting, on a machine where any other task may be kept from running for ever.
 *
 * A real-time thread can keep all others off its CPU, and many kernel functions
 * wait for each CPU in turn.  So our system calls wait only until a deadline or
 * a fatal signal, and not while they hold pmc_mutex or a lease's mutex.  A
 * kernel function that cannot be interrupted is called by a worker, as a job.
 * All deadlines are in jiffies.
 *
 * A task can still be starved while it holds one of those mutexes, so system
 * calls take them killably.  Under pmc_mutex, the reaper and other users' reads
 * first ask pmc_lease_is_stuck(), which waits a second for a lease's mutex, once,
 * so that they can skip that lease rather than hold up everybody.  Ending a
 * lease, marking it and queueing rows for it cannot be skipped, and do wait.
 */
#ifndef PMC_BASE_WAIT_H
#define PMC_BASE_WAIT_H

#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/* How long a system call waits for any one thing. */
#define PMC_PATIENCE		(30 * HZ)
/* The limits with PMC_LEASE_PROMPT instead: for the grant, and for mapping the page. */
#define PMC_PROMPT_GRANT	msecs_to_jiffies(650)
#define PMC_PROMPT_MAP		msecs_to_jiffies(250)
/* How long to wait for cleaning up, which carries on if the caller gives up. */
#define PMC_PATIENCE_TO_END	msecs_to_jiffies(300)
/* The same, for the NMI watchdog to be running again after the last lease. */
#define PMC_PATIENCE_TO_SETTLE	(2 * HZ)

/*
 * A function for a worker to call.  Runs of one job never overlap, and all the
 * requests that arrive during one run are served by the next.  There is no
 * lock: only the worker writes @done and @err.
 */
struct pmc_job {
	int (*run)(void);
	struct work_struct work;
	atomic_t asked;		/* how many requests there have been */
	int done;		/* @asked when the last finished run began */
	int err;		/* what that run returned */
};

#define PMC_DEFINE_JOB(name, function)					\
	struct pmc_job name = {						\
		.run = function,					\
		.work = __WORK_INITIALIZER(name.work, pmc_job_work),	\
	}

/* An unbound workqueue for jobs, and for all deferred work of the layers above. */
extern struct workqueue_struct *pmc_wq;

void pmc_job_work(struct work_struct *work);
void pmc_job_start(struct pmc_job *job);
int pmc_job_run(struct pmc_job *job, unsigned long deadline);
void pmc_job_settle(struct pmc_job *job, unsigned long deadline);
int pmc_nap(unsigned long deadline);
int pmc_lock_until(struct mutex *mutex, unsigned long deadline);
bool pmc_lock_to_end(struct mutex *mutex, unsigned long deadline);
void pmc_drain(const atomic_t *inside);
int pmc_wait_init(void);
void pmc_wait_exit(void);

#endif /* PMC_BASE_WAIT_H */
