// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing from KVM as it enters and leaves guests, so that count/guest.c can
 * stop the counters meanwhile.  KVM may be built in, loaded already, or loaded
 * later.
 *
 * The probes stay for as long as KVM is loaded, even while there is no lease.
 * Registering a probe again after removing it waits for a grace period, and
 * removing an ftrace hook waits for every CPU to schedule.  A real-time thread
 * can hold up either for ever.
 */
#include <linux/module.h>
#include <linux/static_call.h>
#include <linux/tracepoint.h>

#include "base/params.h"
#include "hooks/ftrace.h"
#include "hooks/kvm.h"

struct kvm_vcpu;

/*
 * This file's data changes only while this module or KVM is being loaded or
 * unloaded.  If KVM is a module, the kernel serialises those changes with its
 * lock on the list of modules that have tracepoints.
 *
 * Each of these two is NULL unless we have a probe on that tracepoint.
 */
static struct tracepoint *pmc_kvm_entry_point, *pmc_kvm_exit_point;
static int pmc_kvm_error;	/* from a probe that failed; never cleared */

bool pmc_kvm_exits_unseen __read_mostly;

/* Those of struct pmc_kvm_ops.  Every run of a guest calls them, so spare it the retpolines. */
DEFINE_STATIC_CALL_NULL(pmc_kvm_begin, void (void));
DEFINE_STATIC_CALL_NULL(pmc_kvm_enter, void (void));
DEFINE_STATIC_CALL_NULL(pmc_kvm_leave, void (void));

static void pmc_kvm_on_entry(void *data, PMC_KVM_ENTRY_PROBE_ARGS)
{
	static_call(pmc_kvm_begin)();
}

static void pmc_kvm_on_exit(void *data, struct kvm_vcpu *vcpu, u32 isa)
{
	static_call(pmc_kvm_leave)();
}

#if PMC_KVM_NEEDS_HOOKS && defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)

/*
 * In older kernels, KVM's tracepoints do not enclose each run of a guest.  On
 * AMD, kvm_exit fires only after interrupts and other tasks have run.  On
 * Intel, Linux 5.10 can go back into the guest without firing kvm_entry.  But
 * on both, KVM swaps the extended processor state before and after every run,
 * so we hook the two functions that do that.
 */
static void pmc_kvm_on_guest_state(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	static_call(pmc_kvm_enter)();
}

static void pmc_kvm_on_host_state(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	static_call(pmc_kvm_leave)();
}

static struct pmc_hook pmc_kvm_guest_hook = {
	.function = "kvm_load_guest_xsave_state",
	.run = pmc_kvm_on_guest_state,
	.needs_every_call = true,
};

static struct pmc_hook pmc_kvm_host_hook = {
	.function = "kvm_load_host_xsave_state",
	.run = pmc_kvm_on_host_state,
	.needs_every_call = true,
};

/* Sets both hooks or neither, and returns true if both. */
static bool pmc_kvm_hook(void)
{
	if (!pmc_param_proc_pid || pmc_hook_register(&pmc_kvm_host_hook))
		return false;
	if (!pmc_hook_register(&pmc_kvm_guest_hook))
		return true;
	pmc_hook_unregister(&pmc_kvm_host_hook);
	return false;
}

static void pmc_kvm_unhook(void)
{
	pmc_hook_unregister(&pmc_kvm_guest_hook);
	pmc_hook_unregister(&pmc_kvm_host_hook);
}

#else

static bool pmc_kvm_hook(void)
{
	return false;
}

static void pmc_kvm_unhook(void)
{
}

#endif

/* Puts @probe on @tp, and records @tp in *@probed.  A failure is kept for later. */
static void pmc_kvm_probe(struct tracepoint **probed, struct tracepoint *tp, void *probe)
{
	int err = tracepoint_probe_register(tp, probe, NULL);

	if (!err) {
		*probed = tp;
		return;
	}
	pr_err("cannot follow KVM's guests (%d): reload this module\n", err);
	WRITE_ONCE(pmc_kvm_error, err);
}

/*
 * Probes @tp if it is kvm_entry or kvm_exit.  They may be found in either
 * order: either KVM is being loaded, and has no guests yet, or this module is,
 * and has no counters to stop yet.
 */
static void pmc_kvm_found(struct tracepoint *tp, void *unused)
{
	if (!PMC_KVM_NEEDS_HOOKS && !strcmp(tp->name, "kvm_exit"))
		pmc_kvm_probe(&pmc_kvm_exit_point, tp, pmc_kvm_on_exit);
	if (strcmp(tp->name, "kvm_entry"))
		return;

	pmc_kvm_probe(&pmc_kvm_entry_point, tp, pmc_kvm_on_entry);
	if (!PMC_KVM_NEEDS_HOOKS || !pmc_kvm_entry_point)
		return;
	WRITE_ONCE(pmc_kvm_exits_unseen, !pmc_kvm_hook());
	if (pmc_kvm_exits_unseen)
		pr_notice("no ftrace: a lease that meets a KVM guest counts it, and is marked as disturbed\n");
}

/* Undoes pmc_kvm_found(), when either KVM or this module is being unloaded. */
static void pmc_kvm_lost(struct tracepoint *tp, void *unused)
{
	if (tp == pmc_kvm_exit_point) {
		tracepoint_probe_unregister(tp, pmc_kvm_on_exit, NULL);
		pmc_kvm_exit_point = NULL;
	} else if (tp == pmc_kvm_entry_point) {
		tracepoint_probe_unregister(tp, pmc_kvm_on_entry, NULL);
		pmc_kvm_entry_point = NULL;
		if (PMC_KVM_NEEDS_HOOKS && !pmc_kvm_exits_unseen)
			pmc_kvm_unhook();
	}
}

/*
 * Called when a module with tracepoints comes or goes.  The kernel also calls
 * it for each one that is already loaded, when we register and unregister the
 * notifier.
 */
static int pmc_kvm_module_event(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < mod->num_tracepoints; i++) {
		struct tracepoint *tp = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			pmc_kvm_found(tp, NULL);
		else if (state == MODULE_STATE_GOING)
			pmc_kvm_lost(tp, NULL);
	}
	return NOTIFY_OK;
}

static struct notifier_block pmc_kvm_notifier = {
	.notifier_call = pmc_kvm_module_event,
};

/**
 * pmc_kvm_status() - check that KVM's guests cannot run unnoticed
 *
 * If KVM is loaded after this module and cannot be probed, there is no caller
 * to return the error to.  owner/owner.c asks for it here before it takes the
 * PMU.
 *
 * Context: Any.
 * Return: 0, or the error from registering a probe.
 */
int pmc_kvm_status(void)
{
	return READ_ONCE(pmc_kvm_error);
}

/**
 * pmc_kvm_init() - start reporting the entries to and exits from guests
 * @ops: the callbacks, which are copied
 *
 * Context: Module load.
 * Return: 0, even if KVM is absent; or the error from registering the module
 * notifier or a probe.
 */
int __init pmc_kvm_init(const struct pmc_kvm_ops *ops)
{
	int err;

	static_call_update(pmc_kvm_begin, ops->begin);
	static_call_update(pmc_kvm_enter, ops->enter);
	static_call_update(pmc_kvm_leave, ops->leave);
	for_each_kernel_tracepoint(pmc_kvm_found, NULL);
	err = register_tracepoint_module_notifier(&pmc_kvm_notifier) ?: pmc_kvm_status();
	if (err)
		pmc_kvm_exit();
	return err;
}

void pmc_kvm_exit(void)
{
	unregister_tracepoint_module_notifier(&pmc_kvm_notifier);
	for_each_kernel_tracepoint(pmc_kvm_lost, NULL);
	tracepoint_synchronize_unregister();
}
