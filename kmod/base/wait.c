// SPDX-License-Identifier: GPL-2.0
/*
 * Waits that end at a deadline, and jobs: calls that cannot be interrupted,
 * which a worker makes so that the caller is free to give up.  The layers above
 * use these wherever another task could keep them waiting.  wait.h gives the
 * rules.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "base/wait.h"

struct workqueue_struct *pmc_wq;

/* Jobs are rare, so they all share one wait queue. */
static DECLARE_WAIT_QUEUE_HEAD(pmc_job_waiters);

static long pmc_time_left(unsigned long deadline)
{
	return max_t(long, deadline - jiffies, 0);
}

/* The work function of every job.  It is public only for PMC_DEFINE_JOB(). */
void pmc_job_work(struct work_struct *work)
{
	struct pmc_job *job = container_of(work, struct pmc_job, work);
	int asked = atomic_read_acquire(&job->asked);

	WRITE_ONCE(job->err, job->run());
	/*
	 * Drop the reference before the waiter can return, so that an rmmod
	 * right after that succeeds.  This is safe because unloading drains
	 * pmc_wq.
	 */
	module_put(THIS_MODULE);
	/* Publishes the run's result.  Pairs with the acquire in pmc_job_done(). */
	smp_store_release(&job->done, asked);
	wake_up_all(&pmc_job_waiters);
}

/**
 * pmc_job_start() - have a worker run a job, and do not wait for it
 * @job: the job
 *
 * If the job is running already, it runs again from the beginning afterwards.
 * It holds a reference to the module until then, so that rmmod fails rather
 * than hangs if the job is stuck.
 *
 * Context: Any that may wake a task.  Something else must keep the module
 * loaded during the call.
 */
void pmc_job_start(struct pmc_job *job)
{
	atomic_inc_return(&job->asked);
	__module_get(THIS_MODULE);
	if (!queue_work(pmc_wq, &job->work))
		module_put(THIS_MODULE);
}

/* Whether a run that began after request number @asked has finished. */
static bool pmc_job_done(const struct pmc_job *job, int asked)
{
	/* Pairs with the release in pmc_job_work(). */
	return smp_load_acquire(&job->done) - asked >= 0;
}

/**
 * pmc_job_run() - start a job, and wait for every run requested so far
 * @job: the job, which carries on if the caller gives up
 * @deadline: when to give up, in jiffies
 *
 * Context: Sleeps, killably.
 * Return: The result of the latest run, -ETIMEDOUT, or -EINTR at a fatal
 * signal.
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

/**
 * pmc_job_settle() - wait for the runs requested so far, without starting one
 * @job: the job
 * @deadline: when to give up, in jiffies
 *
 * Context: Sleeps.  It ignores signals, because the caller may be exiting with
 * a fatal one pending.
 */
void pmc_job_settle(struct pmc_job *job, unsigned long deadline)
{
	int asked = atomic_read(&job->asked);

	wait_event_timeout(pmc_job_waiters, pmc_job_done(job, asked),
			   pmc_time_left(deadline));
}

/**
 * pmc_nap() - sleep for a moment between the tries of a polling loop
 * @deadline: when the loop is to give up, in jiffies
 *
 * Context: Sleeps for about half a millisecond.
 * Return: 0 to try again, -ETIMEDOUT, or -EINTR at a fatal signal.
 */
int pmc_nap(unsigned long deadline)
{
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!pmc_time_left(deadline))
		return -ETIMEDOUT;
	usleep_range(50, 500);
	return 0;
}

/**
 * pmc_lock_until() - take a mutex, or give up at a deadline or a fatal signal
 * @mutex: the mutex
 * @deadline: when to give up, in jiffies
 *
 * Our mutexes are held only briefly, unless their owner is starved of CPU time.
 * The kernel has no mutex_lock() with a timeout, so this polls.
 *
 * Context: May sleep.
 * Return: 0 with the mutex held, -ETIMEDOUT or -EINTR.
 */
int pmc_lock_until(struct mutex *mutex, unsigned long deadline)
{
	int err = 0;

	while (!err && !mutex_trylock(mutex))
		err = pmc_nap(deadline);
	return err;
}

/**
 * pmc_lock_to_end() - take a mutex, or give up at a deadline, ignoring signals
 * @mutex: the mutex
 * @deadline: when to give up, in jiffies.  There is always one try
 *
 * This is pmc_lock_until() for a task that may be exiting with a fatal signal
 * pending, as when it closes a lease.
 *
 * Context: May sleep.
 * Return: true with the mutex held, or false.
 */
bool pmc_lock_to_end(struct mutex *mutex, unsigned long deadline)
{
	while (!mutex_trylock(mutex)) {
		if (!pmc_time_left(deadline))
			return false;
		usleep_range(50, 500);
	}
	return true;
}

/**
 * pmc_drain() - wait until no call that we have diverted is running in this module
 * @inside: a count that is raised for each such call, and that our function lowers
 *	just before it returns
 *
 * Context: Sleeps.  Nothing may raise the count any more.
 */
void pmc_drain(const atomic_t *inside)
{
	while (atomic_read(inside))
		msleep(20);
	/* A task may still be in the few instructions that follow its decrement. */
	synchronize_rcu_tasks();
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
