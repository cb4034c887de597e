// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing from KVM as it enters and leaves guests, whether it is built in, loaded
 * already or loaded later.  count/guest.c stops and starts the counters.
 *
 * The probes stay for as long as KVM does, lease or no lease.  Putting one back
 * after it was removed waits for a grace period, and removing an ftrace hook waits
 * for every CPU to schedule.  A real-time thread can hold up either for ever.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "base/params.h"
#include "hooks/ftrace.h"
#include "hooks/kvm.h"

struct kvm_vcpu;

/*
 * All of this file's data changes only as we or KVM are loaded or unloaded.  If
 * KVM is a module, the kernel's lock on the modules with tracepoints is held then.
 */
static struct tracepoint *pmc_kvm_entry_point, *pmc_kvm_exit_point;	/* those that we probe */
static int pmc_kvm_error;	/* why guests would go unnoticed */
static struct pmc_kvm_ops pmc_kvm_ops __ro_after_init;

bool pmc_kvm_exits_unseen __read_mostly;

static void pmc_kvm_on_entry(void *data, PMC_KVM_ENTRY_PROBE_ARGS)
{
	pmc_kvm_ops.begin();
}

static void pmc_kvm_on_exit(void *data, struct kvm_vcpu *vcpu, u32 isa)
{
	pmc_kvm_ops.leave();
}

#if PMC_KVM_NEEDS_HOOKS && defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)

/*
 * In older kernels the tracepoints do not enclose each run.  On AMD kvm_exit comes
 * after interrupts and other tasks have run, and on Intel 5.10 can go back into
 * the guest with no kvm_entry.  But both vendors swap the extended processor state
 * around every run, by calling these two functions.
 */
static void pmc_kvm_on_guest_state(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	pmc_kvm_ops.enter();
}

static void pmc_kvm_on_host_state(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	pmc_kvm_ops.leave();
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
 * Probes @tp if it is one of KVM's two.  The order does not matter: either KVM is
 * being loaded and has no guests, or we are and have no counters to stop.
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

/* Also called for each module that is loaded as we register, and unregister. */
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

/* Returns 0, or the error that has kept us from following a KVM that was loaded later. */
int pmc_kvm_status(void)
{
	return READ_ONCE(pmc_kvm_error);
}

int __init pmc_kvm_init(const struct pmc_kvm_ops *ops)
{
	int err;

	pmc_kvm_ops = *ops;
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
