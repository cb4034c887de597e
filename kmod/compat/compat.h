/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernels that we support.  Kbuild includes this
 * file ahead of all the source, which is written for the newest kernel.
 *
 * The HAVE_ macros come from the trial compiles in probe.sh, which generates
 * probed.h.  The number above each shim is the mainline release that makes it
 * unnecessary.
 */
#ifndef PMC_COMPAT_COMPAT_H
#define PMC_COMPAT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dcache.h>
#include <linux/file.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched/coredump.h>
#include <linux/sched/isolation.h>
#include <linux/sched/mm.h>
#include <linux/syscore_ops.h>
#include <asm/mmu.h>
#include <asm/msr.h>

#include "compat/probed.h"

/* 5.11 */
#ifndef HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#define ftrace_get_regs(fregs) (fregs)
#endif

/* 5.11 */
#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

/*
 * 5.11.  Before, tasks kept running on a CPU that was going offline until its
 * last step, after our hotplug callback.  That does not matter in a suspend,
 * when they are frozen.
 */
#ifdef HAVE_HOTPLUG_WAIT_EMPTY
#define pmc_tasks_outstay_hotplug() false
#else
#define pmc_tasks_outstay_hotplug() (!cpuhp_tasks_frozen)
#endif

/* 5.13.  Before, perf had one PMU for all types of core, so none has this flag. */
#ifndef PERF_PMU_CAP_EXTENDED_HW_TYPE
#define PERF_PMU_CAP_EXTENDED_HW_TYPE 0
#endif

/*
 * 5.13 and 5.14.  Older kernels lack the names, but store this whole word of
 * CPUID, so the bits can be tested all the same.
 */
#ifndef X86_FEATURE_HYBRID_CPU
#define X86_FEATURE_HYBRID_CPU		(CPUID_7_EDX * 32 + 15)
#endif
#ifndef X86_FEATURE_RTM_ALWAYS_ABORT
#define X86_FEATURE_RTM_ALWAYS_ABORT	(CPUID_7_EDX * 32 + 11)
#endif

/* 5.14 */
#ifdef HAVE_TASK_STATE_RENAMED
#define pmc_run_state(tsk) READ_ONCE((tsk)->__state)
#else
#define pmc_run_state(tsk) READ_ONCE((tsk)->state)
#endif
#ifndef task_is_running
#define task_is_running(tsk) (pmc_run_state(tsk) == TASK_RUNNING)
#endif

/* 5.14 */
#ifndef HAVE_FILE_OPEN_ROOT_MNT
#define file_open_root_mnt(mnt, ...) file_open_root((mnt)->mnt_root, mnt, __VA_ARGS__)
#endif

/* 5.14 */
#ifndef HAVE_SK_ERROR_REPORT
#define sk_error_report(sk) ((sk)->sk_error_report(sk))
#endif

/*
 * 5.14.  Before, set_active_memcg() needed a variable that was not exported.
 * It uses that only in interrupts, where we never allocate, so this does the
 * rest.
 */
#if defined(CONFIG_MEMCG) && !defined(HAVE_EXPORTED_INT_ACTIVE_MEMCG)
static inline struct mem_cgroup *pmc_set_active_memcg(struct mem_cgroup *memcg)
{
	swap(memcg, current->active_memcg);
	return memcg;
}

#define set_active_memcg pmc_set_active_memcg
#endif

/* 5.14.  Before, a module could give a thread only the middle real-time priority. */
#ifndef HAVE_EXPORTED_SCHED_SETATTR_NOCHECK
#define sched_setattr_nocheck(tsk, attr) ((void)(attr), sched_set_fifo(tsk))
#endif

/* 5.14.  Before, the kernel left in a counter whatever perf had counted there. */
#ifdef HAVE_PERF_CLEAR_DIRTY_COUNTERS
#define PMC_PERF_ZEROES_COUNTERS 1
#else
#define PMC_PERF_ZEROES_COUNTERS 0
void perf_clear_dirty_counters(void);
#endif

/* 5.18 */
#ifndef HAVE_HK_TYPE
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

/* 5.18.  A probe's arguments must match its tracepoint's exactly, or CFI traps. */
#ifdef HAVE_SWITCH_PREV_STATE
#define PMC_SWITCH_PROBE_ARGS(next) \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#else
#define PMC_SWITCH_PROBE_ARGS(next) \
	bool preempt, struct task_struct *prev, struct task_struct *next
#endif

/*
 * 5.18.  Before, a module had only fput(), which is deferred in a kernel
 * thread.  Flushing the deferred calls can also close somebody's lease, so
 * base/procfs.c does that only when the module is unloaded.
 */
#ifdef HAVE_EXPORTED_FPUT_SYNC
#define pmc_flush_fputs() do { } while (0)
#else
#define __fput_sync fput
#define pmc_flush_fputs flush_delayed_fput
#endif

/*
 * 5.19.  An older perf does not know of AMD's global control, and relies on it
 * keeping its value from reset.  On those kernels we leave it alone too, and
 * enable AMD's counters one by one.
 */
#ifdef X86_FEATURE_PERFMON_V2
#define pmc_has_perfmon_v2() this_cpu_has(X86_FEATURE_PERFMON_V2)
#else
#define pmc_has_perfmon_v2() false
#endif
#ifndef MSR_AMD64_PERF_CNTR_GLOBAL_CTL
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL		0xc0000301
#endif
#ifndef MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR	0xc0000302
#endif

/* 6.1.  Before, a dir_context's actor returned an int, and 0 meant "go on". */
#ifdef HAVE_FILLDIR_BOOL
#define pmc_filldir_t bool
#define pmc_filldir_stopped(result) (!(result))
#else
#define pmc_filldir_t int
#define pmc_filldir_stopped(result) ((result) != 0)
#endif

/* 6.2.  Before, this was not exported, but resetting a filter frees it too. */
#ifndef HAVE_EXPORTED_FTRACE_FREE_FILTER
#undef ftrace_free_filter
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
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
#undef leave_mm
#define leave_mm() leave_mm(smp_processor_id())
#endif

/*
 * 6.9.  The kvm_entry tracepoint gained an argument.  Its header is private to
 * KVM, so probe.sh tests vcpu_run(), which fires it and gained one at the same
 * time.
 */
#ifdef HAVE_KVM_RUN_FLAGS
#define PMC_KVM_ENTRY_PROBE_ARGS struct kvm_vcpu *vcpu, bool force_immediate_exit
#else
#define PMC_KVM_ENTRY_PROBE_ARGS struct kvm_vcpu *vcpu
#endif

/*
 * By 6.12, KVM's tracepoints enclose each run of a guest, and hooks/kvm.c needs
 * no ftrace hooks.  No header shows where they fire, so probe.sh tests for a
 * name that KVM gained in that release.
 */
#ifdef HAVE_KVM_ENABLE_VIRTUALIZATION
#define PMC_KVM_NEEDS_HOOKS 0
#else
#define PMC_KVM_NEEDS_HOOKS 1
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
#endif
#ifndef HAVE_WRMSRQ_SAFE
#define wrmsrq_safe wrmsrl_safe
#endif
#ifndef native_wrmsrq
#define native_wrmsrq native_wrmsrl
#endif

/* 6.16.  Before, <asm/processor.h> declared these. */
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* 6.16 */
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

/*
 * By 7.3, whether a task is dumpable is kept in its exec_state rather than its
 * mm.  Only the task's own exec replaces that, so current can read it without
 * RCU.
 */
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

#endif /* PMC_COMPAT_COMPAT_H */
