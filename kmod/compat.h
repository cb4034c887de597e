/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels, included ahead of each source file.  The
 * HAVE_ macros come from the trial compiles in compat-probe.sh.  Each shim
 * names the mainline release that makes it unnecessary.
 */
#ifndef PMC_COMPAT_H
#define PMC_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dcache.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/syscore_ops.h>
#include <asm/mmu.h>
#include <asm/msr.h>

#include "compat-probed.h"

#ifndef CONFIG_X86_64
#error "pmcdev needs an x86-64 kernel"
#endif
#ifndef CONFIG_PREEMPT_NOTIFIERS
#error "pmcdev needs CONFIG_PREEMPT_NOTIFIERS, which CONFIG_KVM selects"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "pmcdev needs CONFIG_TRACEPOINTS, which CONFIG_FTRACE's tracers select"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "pmcdev needs CONFIG_PERF_EVENTS, for the right to use rdpmc"
#endif

/* 6.3 */
#ifndef HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, unsigned long set,
				unsigned long clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* 6.5 */
#define u128 unsigned __int128

/* 6.7 */
#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

/* 6.9 */
#ifndef HAVE_LEAVE_MM_VOID
#define leave_mm() leave_mm(smp_processor_id())
#endif

/* 6.13 */
#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* 6.14.  Before, creating a worker also started it. */
#ifndef kthread_run_worker
#define kthread_run_worker kthread_create_worker
#endif

/* 6.14 */
static inline int pmc_d_revalidate(struct dentry *dentry)
{
#ifdef HAVE_REVALIDATE_NAME
	return dentry->d_op->d_revalidate(d_inode(dentry->d_parent),
					  &dentry->d_name, dentry, 0);
#else
	return dentry->d_op->d_revalidate(dentry, 0);
#endif
}

/* 6.16 */
#ifndef HAVE_RDMSRQ_SAFE
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif
#ifndef native_wrmsrq
#define native_wrmsrq native_wrmsrl
#endif

/* 6.16.  Before, <asm/processor.h> declared these. */
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* 6.16.  Probes must match their tracepoints exactly, or CFI traps. */
#ifdef HAVE_EXIT_GROUP_DEAD
#define PMC_EXIT_PROBE_ARGS(tsk) struct task_struct *tsk, bool group_dead
#else
#define PMC_EXIT_PROBE_ARGS(tsk) struct task_struct *tsk
#endif

/* 6.18 */
#ifdef HAVE_CLONE_FLAGS_U64
#define pmc_clone_flags_t u64
#else
#define pmc_clone_flags_t unsigned long
#endif

/* 6.19 */
#ifdef HAVE_REGISTER_SYSCORE
#define PMC_SYSCORE_ARGS void *data
#define PMC_DEFINE_SYSCORE(name, ...)					\
	static const struct syscore_ops name##_ops = { __VA_ARGS__ };	\
	static struct syscore name = { .ops = &name##_ops }
#else
#define PMC_SYSCORE_ARGS void
#define PMC_DEFINE_SYSCORE(name, ...)					\
	static struct syscore_ops name = { __VA_ARGS__ }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

/* By 7.3.  Only exec replaces the state, so current needs no protection. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool pmc_current_dumpable(void)
{
	return rcu_dereference_raw(current->exec_state)->dumpable ==
	       TASK_DUMPABLE_OWNER;
}
#else
static inline bool pmc_current_dumpable(void)
{
	return get_dumpable(current->mm) == SUID_DUMP_USER;
}
#endif

#endif /* PMC_COMPAT_H */
