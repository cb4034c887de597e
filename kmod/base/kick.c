// SPDX-License-Identifier: GPL-2.0
/*
 * Forcing a task switch on another CPU, by running a kernel thread there.
 *
 * task/ needs this where an interrupt will not do: to make a CPU let go of an
 * address space (task/permit.c, task/prime.c), or of a task that stays in the
 * kernel (task/link.c).  Each CPU has a kicker, a thread of the highest
 * priority that a module may give.  When called, it moves to its CPU, drops the
 * address space that the CPU held, runs the callback given to
 * pmc_kickers_init(), and marks the call as answered.
 *
 * A real-time thread of the same priority can keep the kicker off the CPU.  A
 * call that is not answered soon therefore goes to an ordinary worker as well,
 * because by default the kernel saves a share of each second for ordinary
 * tasks.  If that is turned off, the caller times out.  Its call stays pending,
 * and is answered when the CPU is free again.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <uapi/linux/sched/types.h>

#include "base/kick.h"

/*
 * While a CPU has not answered, callers check on it by IPI at this interval.
 * Each check is a "look".  The timeout is counted in looks rather than in time,
 * so that it does not run out while a virtual CPU is paused by its host.
 */
#define PMC_LOOK_INTERVAL	msecs_to_jiffies(40)
/*
 * A little over two periods of real-time throttling, of a second each.  A thread
 * that starts in mid-period is not throttled until the end of the next one.
 */
#define PMC_MAX_LOOKS		53

/*
 * How long a kicker waits for a CPU that is going offline.  There must be a
 * limit, because an administrator can halt hotplug at its first step for good.
 */
#define PMC_HOTPLUG_PATIENCE	(2 * HZ)

struct pmc_kicker {
	unsigned int id;		/* the CPU */
	struct kthread_worker *thread;	/* set before the CPU first comes online */
	struct kthread_work urgent;	/* answers a call on @thread */
	struct work_struct ordinary;	/* the fallback, on the CPU's own workqueue pool */

	/*
	 * The rest is written under pmc_kicker_lock.  All CPUs share one
	 * sequence of call numbers.  These are the latest call to this CPU, and
	 * the latest that it has answered.
	 */
	u64 called, answered;
	unsigned int looks;		/* since the last answer, by all callers */
	unsigned long next_look;	/* in jiffies; no look is counted before then */
};

static DEFINE_PER_CPU(struct pmc_kicker, pmc_kickers);
static DEFINE_SPINLOCK(pmc_kicker_lock);
static u64 pmc_last_call;		/* the latest number; under pmc_kicker_lock */
static DECLARE_WAIT_QUEUE_HEAD(pmc_kicker_callers);
static bool pmc_kickers_stopping;	/* tells kickers to stop moving to their CPUs */
static int pmc_kicker_state;		/* our CPU hotplug state */
static void (*pmc_kicker_callback)(unsigned int id) __ro_after_init;

/**
 * pmc_drop_mm() - make this CPU let go of the address space that it holds
 * @id: the CPU that the caller expects to be on
 *
 * A kernel thread runs on whichever mm the CPU had before.  After this call,
 * the CPU's next user task needs a full switch of mm, even if it has that same
 * one.
 *
 * Context: A kernel thread that has not adopted an mm.
 * Return: false, with nothing done, if the caller is not on CPU @id.
 */
bool pmc_drop_mm(unsigned int id)
{
	bool there = get_cpu() == id;

	if (there)
		leave_mm();
	put_cpu();
	return there;
}

/*
 * Returns the number of the latest call to this CPU.  Taking the lock ensures
 * that we see everything that the caller wrote before it made that call.
 */
static u64 pmc_kicker_last_call(const struct pmc_kicker *kicker)
{
	u64 call;

	spin_lock(&pmc_kicker_lock);
	call = kicker->called;
	spin_unlock(&pmc_kicker_lock);
	return call;
}

/*
 * Answers the calls up to number @call.  If @there is false, the CPU is offline
 * and holds nothing, so there is no work to do first.  Returns false, without
 * answering, if we are not on the CPU after all because it has just gone
 * offline.
 */
static bool pmc_kicker_answer(struct pmc_kicker *kicker, u64 call, bool there)
{
	if (there) {
		if (!pmc_drop_mm(kicker->id))
			return false;
		pmc_kicker_callback(kicker->id);
	}

	spin_lock(&pmc_kicker_lock);
	WRITE_ONCE(kicker->answered, max(kicker->answered, call));
	kicker->looks = 0;
	kicker->next_look = jiffies + PMC_LOOK_INTERVAL;
	spin_unlock(&pmc_kicker_lock);
	wake_up_all(&pmc_kicker_callers);
	return true;
}

/*
 * Moves the calling thread to CPU @id.  Returns false if that CPU is offline or
 * stuck on its way there, or if the module is being unloaded.
 *
 * Once a CPU starts to go offline, set_cpus_allowed_ptr() can succeed and yet
 * leave us elsewhere.  The hotplug operation may still be called off, so we
 * wait to see how it ends.
 */
static bool pmc_kicker_reach(unsigned int id)
{
	unsigned long deadline = jiffies + PMC_HOTPLUG_PATIENCE;

	while (!READ_ONCE(pmc_kickers_stopping) && !set_cpus_allowed_ptr(current, cpumask_of(id))) {
		if (raw_smp_processor_id() == id)
			return true;
		set_cpus_allowed_ptr(current, cpu_possible_mask);
		do {
			if (!cpu_online(id) || time_after(jiffies, deadline))
				return false;
			usleep_range(100, 1000);
		} while (!cpu_active(id));
	}
	return false;
}

static void pmc_kicker_urgent(struct kthread_work *work)
{
	struct pmc_kicker *kicker = container_of(work, struct pmc_kicker, urgent);
	u64 call = pmc_kicker_last_call(kicker);

	while (!pmc_kicker_answer(kicker, call, pmc_kicker_reach(kicker->id)))
		cond_resched();
}

static void pmc_kicker_ordinary(struct work_struct *work)
{
	struct pmc_kicker *kicker = container_of(work, struct pmc_kicker, ordinary);

	pmc_kicker_answer(kicker, pmc_kicker_last_call(kicker), true);
}

/* Whether the CPU has had call number @call, or a later one, and has yet to answer. */
static bool pmc_kicker_is_late(const struct pmc_kicker *kicker, u64 call)
{
	return READ_ONCE(kicker->called) >= call && READ_ONCE(kicker->answered) < call;
}

static bool pmc_kickers_answered(const struct cpumask *cpus, u64 call)
{
	int id;

	for_each_cpu(id, cpus)
		if (pmc_kicker_is_late(&per_cpu(pmc_kickers, id), call))
			return false;
	return true;
}

/* By IPI: clears the mm pointer at @arg unless this CPU holds that address space. */
static void pmc_kicker_peek(void *arg)
{
	const struct mm_struct **mm = arg;

	if (current->active_mm != *mm)
		*mm = NULL;
}

/*
 * Checks on a CPU that has not answered.  Once its kicker has had one interval
 * to itself, this sends the IPI and queues the ordinary worker.  Returns how
 * many looks have found the CPU busy, or -1 if @mm is given and the CPU does
 * not hold it.
 */
static int pmc_kicker_look(struct pmc_kicker *kicker, const struct mm_struct *mm)
{
	const struct mm_struct *held = mm;
	int looks;

	if (!READ_ONCE(kicker->looks) && time_before(jiffies, READ_ONCE(kicker->next_look)))
		return 0;
	smp_call_function_single(kicker->id, pmc_kicker_peek, &held, 1);

	spin_lock(&pmc_kicker_lock);
	if (kicker->answered < kicker->called && !time_before(jiffies, kicker->next_look)) {
		kicker->looks = min(kicker->looks + 1, (unsigned int)PMC_MAX_LOOKS);
		kicker->next_look = jiffies + PMC_LOOK_INTERVAL;
	}
	looks = kicker->looks;
	spin_unlock(&pmc_kicker_lock);

	queue_work_on(kicker->id, system_highpri_wq, &kicker->ordinary);
	return held == mm ? looks : -1;
}

/* Calls the kickers of the online CPUs in @cpus, and returns the call's number. */
static u64 pmc_kickers_send(const struct cpumask *cpus)
{
	u64 call;
	int id;

	spin_lock(&pmc_kicker_lock);
	call = ++pmc_last_call;
	spin_unlock(&pmc_kicker_lock);

	for_each_cpu_and(id, cpus, cpu_online_mask) {
		struct pmc_kicker *kicker = &per_cpu(pmc_kickers, id);

		spin_lock(&pmc_kicker_lock);
		if (kicker->answered == kicker->called)
			kicker->next_look = jiffies + PMC_LOOK_INTERVAL;
		WRITE_ONCE(kicker->called, max(kicker->called, call));
		spin_unlock(&pmc_kicker_lock);
		kthread_queue_work(kicker->thread, &kicker->urgent);
	}
	return call;
}

/**
 * pmc_kick_cpus() - make each of some CPUs switch to a kernel thread, and wait
 * @cpus: the CPUs.  Offline ones are skipped, and the mask may change meanwhile
 * @mm: if not NULL, wait only for the CPUs that hold this address space
 * @deadline: when to give up at the latest, in jiffies
 *
 * No CPU is waited for longer than PMC_MAX_LOOKS intervals.  The time for which
 * it has kept earlier callers waiting counts too, so a CPU that stays busy
 * delays only the first of them.
 *
 * Context: Sleeps.  The kickers need none of our mutexes, nor the hotplug lock,
 * nor the mmap_lock of a live process, so holding those cannot deadlock.
 * Return: 0, -ETIMEDOUT, or -EINTR at a fatal signal.
 */
int pmc_kick_cpus(const struct cpumask *cpus, const struct mm_struct *mm,
		  unsigned long deadline)
{
	long patience = clamp_t(long, (long)(deadline - jiffies) / (long)PMC_LOOK_INTERVAL, 0,
				PMC_MAX_LOOKS);
	u64 call = pmc_kickers_send(cpus);

	do {
		int id, looks, fewest = INT_MAX;

		for_each_cpu(id, cpus) {
			struct pmc_kicker *kicker = &per_cpu(pmc_kickers, id);

			looks = pmc_kicker_is_late(kicker, call) ? pmc_kicker_look(kicker, mm) : -1;
			if (looks >= 0)
				fewest = min(fewest, looks);
		}
		if (fewest >= patience)
			return fewest == INT_MAX ? 0 : -ETIMEDOUT;
	} while (wait_event_killable_timeout(pmc_kicker_callers, pmc_kickers_answered(cpus, call),
					     PMC_LOOK_INTERVAL) >= 0);
	return -EINTR;
}

/*
 * Creates the kicker of CPU @id, unless it has one from an earlier time online.
 * The thread moves to that CPU only at its first call, so a busy CPU cannot
 * hold up its creation.
 */
static int pmc_kicker_create(unsigned int id)
{
	struct pmc_kicker *kicker = &per_cpu(pmc_kickers, id);
	struct sched_attr attr = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	struct kthread_worker *thread;

	if (kicker->thread)
		return 0;
	thread = kthread_run_worker(0, KBUILD_MODNAME "/%u", id);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	/* If this is refused, the kicker still works, at normal priority. */
	sched_setattr_nocheck(thread->task, &attr);

	kicker->id = id;
	kthread_init_work(&kicker->urgent, pmc_kicker_urgent);
	INIT_WORK(&kicker->ordinary, pmc_kicker_ordinary);
	kicker->thread = thread;
	return 0;
}

/*
 * The thread's own CPU may never let it run, so keep pulling it to ours until
 * it has finished its work and gone to sleep.
 */
static void pmc_kicker_destroy(struct pmc_kicker *kicker)
{
	struct task_struct *tsk = kicker->thread->task;

	cancel_work_sync(&kicker->ordinary);
	do {
		set_cpus_allowed_ptr(tsk, cpumask_of(raw_smp_processor_id()));
		usleep_range(50, 500);
	} while (pmc_run_state(tsk) != TASK_INTERRUPTIBLE);
	set_cpus_allowed_ptr(tsk, cpu_possible_mask);
	kthread_destroy_worker(kicker->thread);
}

static void pmc_kickers_stop(void)
{
	int id;

	WRITE_ONCE(pmc_kickers_stopping, true);
	for_each_possible_cpu(id)
		if (per_cpu(pmc_kickers, id).thread)
			pmc_kicker_destroy(&per_cpu(pmc_kickers, id));
}

/**
 * pmc_kickers_init() - give each CPU a kicker, now or when it comes online
 * @on_cpu: called on each kicked CPU, with its number, after it has dropped its
 *	mm.  It runs in a kernel thread, and may sleep
 *
 * Context: Module load.  Takes the hotplug lock.
 * Return: 0, or the error from creating a thread or the hotplug state.
 */
int __init pmc_kickers_init(void (*on_cpu)(unsigned int id))
{
	int id, err = 0;

	pmc_kicker_callback = on_cpu;
	cpus_read_lock();
	/* Older kernels would not call this hotplug state for CPUs already online. */
	for_each_online_cpu(id)
		err = err ?: pmc_kicker_create(id);
	pmc_kicker_state = err ?: cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN,
								       "pmcdev:kicker",
								       pmc_kicker_create, NULL);
	cpus_read_unlock();
	if (pmc_kicker_state < 0)
		pmc_kickers_stop();
	return min(pmc_kicker_state, 0);
}

void pmc_kickers_exit(void)
{
	cpuhp_remove_state_nocalls(pmc_kicker_state);
	pmc_kickers_stop();
}
