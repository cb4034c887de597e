// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor on virtual machines: the hypervisor that this
 * machine runs under, and the KVM guests that run on it.
 */
#include <stdlib.h>
#include <string.h>

#include "doctor.h"

/*
 * How to make each hypervisor provide counters.  The last entry is for any
 * other.
 */
static const struct hypervisor {
	const char *id, *name, *remedy;
} hypervisors[] = {
	{ "KVMKVMKVM", "KVM",
	  "start the guest with -cpu host (in libvirt, host-passthrough and <pmu state='on'/>), on a host that is not hybrid and has kvm.enable_pmu=Y, or in a cloud choose a type of machine that has a PMU" },
	{ "VMwareVMware", "VMware",
	  "turn on the guest's virtualized CPU performance counters (vpmc.enable)" },
	{ "Microsoft Hv", "Hyper-V",
	  "run 'Set-VMProcessor NAME -Perfmon pmu' on the host, while the guest is off" },
	{ "XenVMMXenVMM", "Xen",
	  "boot the host with vpmu=on, and run this guest as HVM or PVH" },
	{ "TCGTCGTCGTCG", "QEMU's emulator", "use KVM, with -cpu host" },
	{ NULL, "a hypervisor", "turn on its virtual PMU, or use bare metal" },
};

/*
 * The module tries each counter when it loads, and offers only those that work.
 * This adds a row if CPUID promised more, and returns whether it did.
 */
static bool report_broken_counters(const char *hypervisor)
{
	bool found = false;

	for (uint32_t type = 0; type < doctor->info.out_nr_types; type++) {
		const struct core_kind *core = &doctor->cores[type];
		uint64_t broken = core->advertised &
				  ~doctor->info.out_types[type].counters;

		if (!broken)
			continue;
		found = true;
		row_finding(
			WARN, "counters-broken",
			"%s advertises counters that do not work (numbers: %s, on %s), so the module leaves them out and fewer events fit at once; update the %s",
			hypervisor ?: "CPUID", COUNTERS(broken), core->name,
			hypervisor ?
				"hypervisor, or in a cloud choose a type of machine that has a whole PMU" :
				"firmware, and " REPORT_IT);
	}
	return found;
}

void check_hypervisor(void)
{
	const struct hypervisor *known = hypervisors;
	const char *id = hypervisor_id();

	while (id && known->id && strcmp(known->id, id))
		known++;
	if (pmcs_is_xen_pv())
		row_finding(FAIL, "xen-pv", PMCS_XEN_PV);
	else if (id && lacks_pmu() && pmcs_advertised_counters())
		row_finding(FAIL, "pmu-broken",
			    "%s advertises counters %s, and none works; %s",
			    known->name, COUNTERS(pmcs_advertised_counters()),
			    known->remedy);
	else if (id && lacks_pmu())
		row_finding(FAIL, "pmu-hidden",
			    "%s shows this guest no counters; %s", known->name,
			    known->remedy);
	else if (report_broken_counters(id ? known->name : NULL))
		return;
	else if (id)
		row_pass(
			"%s provides the PMU, so expect slower reads and fewer events than on bare metal",
			known->name);
	else
		row_pass("none");
}

/* Reads a file in sysfs of whichever vendor's KVM module is loaded. */
static bool read_kvm(const char *name, char *text, size_t size)
{
	static const char *const modules[] = { "kvm_intel", "kvm_amd" };
	char path[96];

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		snprintf(path, sizeof(path), "/sys/module/%s/%s", modules[i],
			 name);
		if (pmcs_read_line(path, text, size))
			return true;
	}
	return false;
}

void check_kvm(void)
{
	char users[16], mediated[4];

	/*
	 * Each guest holds a reference to that module, and so does an open
	 * /dev/kvm.
	 */
	read_kvm("refcnt", users, sizeof(users));
	read_kvm("parameters/enable_mediated_pmu", mediated, sizeof(mediated));
	if (strtol(users, NULL, 10) > 0)
		row_finding(
			WARN, "kvm-host",
			"KVM is in use: what its guests execute is left out of counts here, and their own counters stand still during a lease; to measure a guest, count inside it while this host has no lease (see kvm.md)");
	else if (*mediated != 'Y')
		row_pass(*users ? "KVM is loaded, and has no guests" :
				  "no KVM module is loaded");
	if (*mediated == 'Y')
		row_finding(
			WARN, "kvm-mediated-pmu",
			"KVM may give guests a mediated PMU, and such a guest and a lease exclude each other, so whichever comes second is refused; to have both, load KVM with enable_mediated_pmu=N");
}
