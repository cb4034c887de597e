/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waiting, on a machine where any other task may be kept from running for ever.
 *
 * A real-time thread can shut everybody else out of its CPU, and much of the
 * kernel waits for each CPU in turn.  So a system call waits only until a
 * deadline or a fatal signal, and never while it holds pmc_mutex or a lease's.
 * Whatever the kernel does not let us interrupt is left to a worker.
 * Deadlines are in jiffies.
 *
 * A task can still be starved while it holds one of the mutexes.  Calls wait for
 * those killably.  The one wait under pmc_mutex is pmc_lease_is_stuck(), which
 * gives a lease's mutex a second, once, so that others can step around that lease.
 */
#ifndef PMC_BASE_WAIT_H
#define PMC_BASE_WAIT_H

#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/* How long a call waits for any one thing. */
#define PMC_PATIENCE		(30 * HZ)
/* With PMC_LEASE_PROMPT: the grant, and then a mapping of the page. */
#define PMC_PROMPT_GRANT	msecs_to_jiffies(650)
#define PMC_PROMPT_MAP		msecs_to_jiffies(250)
/* For tidying up, which goes on without the caller.  The second is for the watchdog. */
#define PMC_PATIENCE_TO_END	msecs_to_jiffies(300)
#define PMC_PATIENCE_TO_SETTLE	(2 * HZ)

/* A job for a worker.  Those who ask while it runs share the next run. */
struct pmc_job {
	int (*run)(void);
	struct work_struct work;
	atomic_t asked;
	int done;		/* @asked when the last finished run began */
	int err;		/* of that run */
};

#define PMC_DEFINE_JOB(name, function)				\
	struct pmc_job name = {					\
		.run = function,					\
		.work = __WORK_INITIALIZER(name.work, pmc_job_work),	\
	}

/* Unbound; all of the module's deferred work runs here. */
extern struct workqueue_struct *pmc_wq;

void pmc_job_work(struct work_struct *work);
void pmc_job_start(struct pmc_job *job);
int pmc_job_run(struct pmc_job *job, unsigned long deadline);
void pmc_job_settle(struct pmc_job *job, unsigned long deadline);
int pmc_nap(unsigned long deadline);
int pmc_lock_until(struct mutex *mutex, unsigned long deadline);
bool pmc_lock_to_end(struct mutex *mutex, unsigned long deadline);
int pmc_wait_init(void);
void pmc_wait_exit(void);

#endif /* PMC_BASE_WAIT_H */
