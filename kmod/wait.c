// SPDX-License-Identifier: GPL-2.0
/* Waits that end at a deadline, and errands for workers.  See wait.h. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "pmcdev.h"
#include "wait.h"

/* One for all errands, which are rare. */
static DECLARE_WAIT_QUEUE_HEAD(pmc_errand_waiters);

static long pmc_time_left(unsigned long deadline)
{
	return max_t(long, deadline - jiffies, 0);
}

void pmc_errand_work(struct work_struct *work)
{
	struct pmc_errand *errand = container_of(work, struct pmc_errand, work);
	int asked = atomic_read_acquire(&errand->asked);

	WRITE_ONCE(errand->err, errand->run());
	/* First, so that rmmod works once the waiter is gone.  It drains the queue. */
	module_put(THIS_MODULE);
	/* Pairs with pmc_errand_done(). */
	smp_store_release(&errand->done, asked);
	wake_up_all(&pmc_errand_waiters);
}

/**
 * pmc_errand_start() - have an errand run, from its beginning
 * @errand: it keeps the module loaded meanwhile, so that rmmod fails rather than hangs
 *
 * Context: Any that may wake a task.  Something else must keep the module loaded now.
 */
void pmc_errand_start(struct pmc_errand *errand)
{
	atomic_inc_return(&errand->asked);
	__module_get(THIS_MODULE);
	if (!queue_work(pmc_wq, &errand->work))
		module_put(THIS_MODULE);
}

static bool pmc_errand_done(const struct pmc_errand *errand, int asked)
{
	/* Pairs with pmc_errand_work(). */
	return smp_load_acquire(&errand->done) - asked >= 0;
}

/**
 * pmc_errand_run() - start an errand, and wait for the runs that have been asked for so far
 * @errand: goes on if we give up
 * @deadline: when to give up
 *
 * Return: The result of the latest run, -ETIMEDOUT, or -EINTR at a fatal signal.
 */
int pmc_errand_run(struct pmc_errand *errand, unsigned long deadline)
{
	long left;
	int asked;

	pmc_errand_start(errand);
	asked = atomic_read(&errand->asked);
	left = wait_event_killable_timeout(pmc_errand_waiters, pmc_errand_done(errand, asked),
					   pmc_time_left(deadline));
	return left < 0 ? -EINTR : !left ? -ETIMEDOUT : READ_ONCE(errand->err);
}

/* Only waits, and takes no notice of signals, since the task may be dying already. */
void pmc_errand_settle(struct pmc_errand *errand, unsigned long deadline)
{
	int asked = atomic_read(&errand->asked);

	wait_event_timeout(pmc_errand_waiters, pmc_errand_done(errand, asked),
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
