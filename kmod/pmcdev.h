/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of the module that own no shared structure.
 *
 * Lock order:
 *
 *	cpu_hotplug_lock
 *	  mmap_lock
 *	    pmc_mutex		the set of leases
 *	      pmc_lease.mutex	one lease's state, and reading it; then a view's
 *		pi_lock, or a run queue's lock
 *		  pmc_task_lock	which task has which contexts
 *
 * The other locks each belong to one file, and are described there.  Under those
 * two mutexes we wait for no other CPU's tasks, and no memory cgroup: see wait.h.
 *
 * No lock of ours is held across a user copy, since a user can stall that for
 * ever.  NMIs take no lock, nor do switches (see cpu.h), but for pmc_task_lock
 * to link a pending record or retire an unwanted one.
 */
#ifndef PMC_PMCDEV_H
#define PMC_PMCDEV_H

#include <linux/capability.h>
#include <linux/cpumask.h>
#include <linux/fs.h>
#include <linux/pmc.h>
#include <linux/sched/isolation.h>
#include <asm/special_insns.h>
#include <asm/tsc.h>

struct pmc_context;
struct pmc_grant;
struct pmc_lease;
struct pmc_user;
struct seq_file;

/* main.c */
extern struct workqueue_struct *pmc_wq;	/* unbound */
extern bool pmc_param_allow_ht_leak;
extern bool pmc_param_pause_watchdog;
extern bool pmc_param_proc_pid;
extern bool pmc_param_user_rdpmc;
extern unsigned int pmc_param_privileged_counters;

/* Has the caller CAP_PERFMON?  Most have no need of it, so do not audit. */
static inline bool pmc_privileged(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/* The CPUs that we may interrupt unasked. */
static inline const struct cpumask *pmc_housekeeping_cpus(void)
{
	return housekeeping_cpumask(HK_TYPE_TICK);
}

/* Never 0, although the kernel's is if it could not be measured. */
static inline unsigned int pmc_tsc_khz(void)
{
	return tsc_khz ?: NSEC_PER_MSEC;
}

/*
 * Full link-time optimisation inlines across files.  A function that is called
 * by name may then have callers that never reach a hook or a probe on it.
 */
#define PMC_HOOKS_MAY_MISS	IS_ENABLED(CONFIG_LTO_CLANG_FULL)

/* Of our mappings.  VM_IO keeps madvise() from undoing VM_DONTCOPY. */
#define PMC_VM_FLAGS	(VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_IO)

/* Records why @req is refused, and returns @err. */
static inline int pmc_refuse(struct pmc_lease_request *req, int err,
			     u32 reason, u32 index)
{
	req->out_reason = reason;
	req->out_index = index;
	return err;
}

/* device.c */
int pmc_device_init(void);
void pmc_device_exit(void);

/* owner.c */
int pmc_owner_get(struct pmc_lease_request *req, unsigned long deadline);
void pmc_owner_put(void);
void pmc_owner_settle(u32 flags);
u32 pmc_owner_state(void);

/* watchdog.c */
void pmc_watchdog_init(void);
void pmc_watchdog_exit(void);
int pmc_watchdog_pause(u32 *reason);
void pmc_watchdog_resume(void);
bool pmc_watchdog_busy(void);

/* reserve.c */
void pmc_reserve_init(void);
void pmc_reserve_exit(void);
bool pmc_reserve(void);
void pmc_unreserve(void);
bool pmc_uses_perf(struct task_struct *tsk);

/* power.c */
int pmc_power_init(void);
void pmc_power_exit(void);

/* tamper.c */
void pmc_tamper_init(void);
void pmc_tamper_exit(void);
void pmc_tamper_report(unsigned int cpu, u64 counters);
void pmc_tamper_assign(void);
void pmc_tamper_vet_grant(struct pmc_lease *lease);
bool pmc_tamper_pending(void);
void pmc_tamper_flush(void);

/* rdpmc.c */
int pmc_rdpmc_mmap(struct pmc_lease *lease, struct vm_area_struct *vma);
bool pmc_rdpmc_permitted(void);
bool pmc_rdpmc_in_use(void);
bool pmc_rdpmc_mapped(void);
void pmc_rdpmc_unguarded(struct pmc_grant *grant);

/* rdpmc_trap.c */
void pmc_trap_init(void);
void pmc_trap_exit(void);

/* pce.c */
int pmc_pce_init(void);
void pmc_pce_exit(void);
bool pmc_pce_visit(unsigned int id);
int pmc_pce_refresh(struct mm_struct *mm, unsigned long deadline);
void pmc_pce_taken(void);
int pmc_pce_sweep_begin(const struct cpumask *cpus, unsigned long deadline);
void pmc_pce_sweep_end(void);
bool pmc_pce_threatens(const struct cpumask *cpus);
bool pmc_pce_would_harm(void);
bool pmc_pce_sweep_latecomer(unsigned int id);
bool pmc_pce_swept(unsigned int id);
void pmc_pce_forked(struct task_struct *child);

static inline atomic_t *pmc_pce_count(struct mm_struct *mm)
{
	return &mm->context.perf_rdpmc_allowed;
}

static inline bool pmc_pce_is_set(void)
{
	return native_read_cr4() & X86_CR4_PCE;
}

/* memory.c */
/* For pmc_alloc() under our mutexes: it may sleep, but not for a memory cgroup. */
#define PMC_GFP_LOCKED	(GFP_KERNEL | __GFP_HIGH)

void pmc_memory_init(void);
void pmc_memory_exit(void);
void *pmc_alloc(size_t size, gfp_t gfp);
struct pmc_user *pmc_user_get(void);
void pmc_user_put(struct pmc_user *user);
bool pmc_user_charge(struct pmc_user *user, size_t bytes);
void pmc_user_uncharge(struct pmc_user *user, size_t bytes);

/* procfs.c */
int pmc_procfs_init(void);
void pmc_procfs_exit(void);
int pmc_may_inspect(struct task_struct *tsk, u64 *exec_id);
int pmc_watchdog_get(void);
int pmc_watchdog_set(bool on);

/* proc.c, proc_pid.c, proc_hook.c */
#define PMC_PROC_NAME "pmc"

int pmc_proc_init(void);
void pmc_proc_exit(void);
bool pmc_proc_privileged(const struct seq_file *m);
int pmc_proc_pid_open(struct file *file, struct dentry *dir);
void pmc_proc_pid_release(void *private);
void pmc_proc_hook_init(void);
void pmc_proc_hook_exit(void);
bool pmc_proc_hooked(void);

/* netlink.c: announcements are made under pmc_mutex */
int pmc_netlink_init(void);
void pmc_netlink_exit(void);
void pmc_announce(const struct pmc_lease *lease, u8 cmd);
void pmc_announce_exit(const struct pmc_context *ctx);

#endif /* PMC_PMCDEV_H */
