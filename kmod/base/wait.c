// SPDX-License-Identifier: GPL-2.0
/* Waits that end at a deadline, and jobs for workers.  See wait.h. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "base/wait.h"

struct workqueue_struct *pmc_wq;

/* One for all jobs, which are rare. */
static DECLARE_WAIT_QUEUE_HEAD(pmc_job_waiters);

static long pmc_time_left(unsigned long deadline)
{
	return max_t(long, deadline - jiffies, 0);
}

void pmc_job_work(struct work_struct *work)
{
	struct pmc_job *job = container_of(work, struct pmc_job, work);
	int asked = atomic_read_acquire(&job->asked);

	WRITE_ONCE(job->err, job->run());
	/* First, so that rmmod works once the waiter is gone.  It drains the queue. */
	module_put(THIS_MODULE);
	/* Pairs with pmc_job_done(). */
	smp_store_release(&job->done, asked);
	wake_up_all(&pmc_job_waiters);
}

/**
 * pmc_job_start() - have a job run, from its beginning
 * @job: it keeps the module loaded meanwhile, so that rmmod fails rather than hangs
 *
 * Context: Any that may wake a task.  Something else must keep the module loaded now.
 */
void pmc_job_start(struct pmc_job *job)
{
	atomic_inc_return(&job->asked);
	__module_get(THIS_MODULE);
	if (!queue_work(pmc_wq, &job->work))
		module_put(THIS_MODULE);
}

static bool pmc_job_done(const struct pmc_job *job, int asked)
{
	/* Pairs with pmc_job_work(). */
	return smp_load_acquire(&job->done) - asked >= 0;
}

/**
 * pmc_job_run() - start a job, and wait for the runs that have been asked for so far
 * @job: goes on if we give up
 * @deadline: when to give up
 *
 * Return: The result of the latest run, -ETIMEDOUT, or -EINTR at a fatal signal.
 */
int pmc_job_run(struct pmc_job *job, unsigned long deadline)
{
	long left;
	int asked;

	pmc_job_start(job);
	asked = atomic_read(&job->asked);
	left = wait_event_killable_timeout(pmc_job_waiters, pmc_job_done(job, asked),
					   pmc_time_left(deadline));
	return left < 0 ? -EINTR : !left ? -ETIMEDOUT : READ_ONCE(job->err);
}

/* Only waits, and takes no notice of signals, since the task may be dying already. */
void pmc_job_settle(struct pmc_job *job, unsigned long deadline)
{
	int asked = atomic_read(&job->asked);

	wait_event_timeout(pmc_job_waiters, pmc_job_done(job, asked),
			   pmc_time_left(deadline));
}

/* Sleeps a moment before the caller's next try.  Or returns -EINTR or -ETIMEDOUT. */
int pmc_nap(unsigned long deadline)
{
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!pmc_time_left(deadline))
		return -ETIMEDOUT;
	usleep_range(50, 500);
	return 0;
}

/*
 * Our mutexes are held only briefly, unless the holder is starved of the CPU.
 * The kernel has no timed wait for one, so this polls.  Returns as pmc_nap().
 */
int pmc_lock_until(struct mutex *mutex, unsigned long deadline)
{
	int err = 0;

	while (!err && !mutex_trylock(mutex))
		err = pmc_nap(deadline);
	return err;
}

/* The same for a task that may be dying.  Returns whether it has the lock. */
bool pmc_lock_to_end(struct mutex *mutex, unsigned long deadline)
{
	while (!mutex_trylock(mutex)) {
		if (!pmc_time_left(deadline))
			return false;
		usleep_range(50, 500);
	}
	return true;
}

int __init pmc_wait_init(void)
{
	pmc_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	return pmc_wq ? 0 : -ENOMEM;
}

void pmc_wait_exit(void)
{
	destroy_workqueue(pmc_wq);
}
