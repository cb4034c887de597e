// SPDX-License-Identifier: GPL-2.0
/*
 * Getting a kernel thread onto a CPU for a moment.
 *
 * Some things need a real task switch there, and an interrupt will not do: the
 * CPU has to let go of an address space (pce.c), or of a task that stays in the
 * kernel (link.c).  So each CPU has a kicker, a thread of the highest priority
 * that a module may give, which runs pmc_prime_if_asked() there when it is called.
 *
 * A thread of that same priority keeps it out.  The call then goes to an
 * ordinary worker as well, since the kernel by default gives those a share of
 * each second.  If that is turned off, the caller gives up.  The call stands,
 * and is answered when the CPU is free again.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <uapi/linux/sched/types.h>

#include "base/kick.h"

/*
 * A caller looks at a CPU that has not answered this often, by IPI.  Patience
 * is counted in looks, so that a virtual CPU uses none up while it is paused.
 */
#define PMC_LOOK_INTERVAL	msecs_to_jiffies(40)
/* One and a half seconds: more than a period of real-time throttling. */
#define PMC_MAX_LOOKS		38

/* An administrator can halt a CPU's going at its first step, for good. */
#define PMC_HOTPLUG_PATIENCE	(2 * HZ)

struct pmc_kicker {
	unsigned int id;
	struct kthread_worker *thread;	/* set before the CPU first comes online */
	struct kthread_work urgent;
	struct work_struct ordinary;

	/* Under pmc_kicker_lock.  Calls are numbered over all CPUs. */
	u64 called, answered;
	unsigned int looks;		/* since the last answer, by all callers */
	unsigned long next_look;
};

static DEFINE_PER_CPU(struct pmc_kicker, pmc_kickers);
static DEFINE_SPINLOCK(pmc_kicker_lock);
static u64 pmc_last_call;		/* pmc_kicker_lock */
static DECLARE_WAIT_QUEUE_HEAD(pmc_kicker_callers);
static bool pmc_kickers_stopping;
static int pmc_kicker_state;
static void (*pmc_kicker_callback)(unsigned int id) __ro_after_init;

/* A kernel thread only borrows whatever mm was there before it.  False if not on @id. */
bool pmc_drop_mm(unsigned int id)
{
	bool there = get_cpu() == id;

	if (there)
		leave_mm();
	put_cpu();
	return there;
}

/* What its caller did before that call is seen by what we do next. */
static u64 pmc_kicker_last_call(const struct pmc_kicker *kicker)
{
	u64 call;

	spin_lock(&pmc_kicker_lock);
	call = kicker->called;
	spin_unlock(&pmc_kicker_lock);
	return call;
}

/*
 * Answers the calls up to @call.  Unless we are @there, the CPU is offline and
 * holds nothing.  Returns false if it has just gone.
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
 * False if @id is offline.  A CPU that is about to go turns kernel threads
 * away, without an error, and its going may yet be called off.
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

/* Clears the pointer at @arg unless this CPU holds that address space. */
static void pmc_kicker_peek(void *arg)
{
	const struct mm_struct **mm = arg;

	if (current->active_mm != *mm)
		*mm = NULL;
}

/* Returns how often the CPU has been found busy; or -1 if it does not hold @mm. */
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
 * pmc_kick_cpus() - have each of some CPUs switch to a kernel thread
 * @cpus: the CPUs; the mask may change meanwhile, and offline ones are skipped
 * @mm: if not NULL, only the CPUs that hold this address space are waited for
 * @deadline: when to give up at the latest.  The time that a CPU has kept earlier
 *	callers waiting counts too, so that a lasting obstacle delays only the first
 *
 * Context: It sleeps, but the kickers need none of our mutexes, nor the hotplug
 * lock, nor the mmap_lock of a process that is alive.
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

/* The thread is not bound until its first call, so a busy CPU does not hold this up. */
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
	/* Should that be refused, it still works, at normal priority. */
	sched_setattr_nocheck(thread->task, &attr);

	kicker->id = id;
	kthread_init_work(&kicker->urgent, pmc_kicker_urgent);
	INIT_WORK(&kicker->ordinary, pmc_kicker_ordinary);
	kicker->thread = thread;
	return 0;
}

/* Brings the thread to our own CPU, since its own may never let it run. */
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

/* For a state of this kind, older kernels make no calls for the CPUs that are online. */
int __init pmc_kickers_init(void (*on_cpu)(unsigned int id))
{
	int id, err = 0;

	pmc_kicker_callback = on_cpu;
	cpus_read_lock();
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
