// SPDX-License-Identifier: GPL-2.0
/* pmcdev doctor: whether there is a PMU, and who else wants it. */
#include <string.h>
#include <unistd.h>

#include <obstacle.h>

#include "doctor.h"

static bool lacks_pmu(void)
{
	return doctor->device < 0 ? pmci_cpu_lacks_pmu() :
				    !doctor->info.out_nr_types;
}

static void describe_core(const struct core_kind *core)
{
	const struct pmc_core_type *type = &doctor->info.out_types[core->type];

	row_pass("%s version %u, %s: %u CPU%s with counters %s, of %u bits",
		 pmci_vendor_name(doctor->info.out_vendor),
		 doctor->info.out_version, core->name, type->nr_cpus,
		 type->nr_cpus == 1 ? "" : "s", COUNTERS(type->counters),
		 type->general_width);
}

void check_pmu(void)
{
	const struct pmc_info *info = &doctor->info;

	if (lacks_pmu()) {
		pmc_check_pmu(info);
		row_finding(FAIL, "no-pmu", "%s", pmc_error());
		return;
	}
	if (doctor->device < 0) {
		row_pass("the CPU says that it has one");
		return;
	}
	for (uint32_t type = 0; type < info->out_nr_types; type++)
		describe_core(&doctor->cores[type]);
	if (strstr(doctor->cores[0].name, "unlisted"))
		row_finding(
			WARN, "cpu-unlisted",
			"pmcdev does not know this model, so few events have names; give the others as rNNN, and send this report so that it can be added");
}

static const struct hypervisor {
	const char *id, *name, *remedy;
} hypervisors[] = {
	{ "KVMKVMKVM", "KVM",
	  "start the guest with -cpu host (in libvirt, host-passthrough and <pmu state='on'/>), on a host that is not hybrid and has kvm.enable_pmu=Y, or in a cloud choose a type of machine that has a PMU" },
	{ "VMwareVMware", "VMware",
	  "turn on the guest's virtualized CPU performance counters (vpmc.enable)" },
	{ "Microsoft Hv", "Hyper-V",
	  "run 'Set-VMProcessor NAME -Perfmon pmu' on the host, while the guest is off" },
	{ "XenVMMXenVMM", "Xen", "boot the host with vpmu=on" },
	{ "TCGTCGTCGTCG", "QEMU's emulator", "use KVM, with -cpu host" },
	{ NULL, "a hypervisor", "turn on its virtual PMU, or use bare metal" },
};

void check_hypervisor(void)
{
	const struct hypervisor *known = hypervisors;
	const char *id = hypervisor_id();

	while (id && known->id && strcmp(known->id, id))
		known++;
	if (!id)
		row_pass("none");
	else if (lacks_pmu())
		row_finding(FAIL, "pmu-hidden",
			    "%s shows this guest no counters; %s", known->name,
			    known->remedy);
	else
		row_pass(
			"%s provides the PMU, so expect slower reads and fewer events than on bare metal",
			known->name);
}

void check_watchdog(void)
{
	char may_pause[4];

	doctor->watchdog_was_on = is_on(WATCHDOG_SYSCTL);
	pmci_read_line(PMCI_MODULE_SYSFS "/parameters/pause_watchdog",
		       may_pause, sizeof(may_pause));
	if (doctor->info.out_state & PMC_INFO_PAUSED_WATCHDOG)
		row_pass(
			"the NMI watchdog is paused until the last lease ends");
	else if (!doctor->watchdog_was_on)
		row_pass("the NMI watchdog is off");
	else if (*may_pause == 'N')
		row_finding(
			FAIL, "watchdog-holds-pmu",
			"the NMI watchdog has the PMU, and pause_watchdog=N keeps the module from pausing it; run 'sudo sysctl kernel.nmi_watchdog=0', or set that parameter to Y");
	else
		row_pass(
			"the NMI watchdog is on, and the module pauses it while there are leases");
}

static const char unexpected[] = "lease-refused";

const char *refusal_name(uint32_t reason)
{
	static const char *const findings[] = {
		[PMC_REASON_PRIVILEGED] = "counters-reserved",
		[PMC_REASON_FIRMWARE] = "firmware-has-counters",
		[PMC_REASON_LEASED] = "counters-leased",
		[PMC_REASON_PERF] = "perf-has-pmu",
		[PMC_REASON_WATCHDOG] = "watchdog-holds-pmu",
		[PMC_REASON_USER_LEASES] = "no-resources",
		[PMC_REASON_USER_BYTES] = "no-resources",
	};

	return reason < ARRAY_SIZE(findings) && findings[reason] ?
		       findings[reason] :
		       unexpected;
}

/* Waiting mends the others. */
void row_refusal(enum result result, uint32_t reason)
{
	const char *name = refusal_name(reason);

	if (name == unexpected || reason == PMC_REASON_WATCHDOG)
		result = FAIL;
	if (reason == PMC_REASON_LEASED)
		row_finding(
			result, name,
			"other leases hold the counters that it needs; end those that 'pmcdev info' lists (a service by 'sudo systemctl stop pmcdev-watch pmcdev-export'), and run doctor again");
	else
		row_finding(result, name, "%s", pmc_error());
}

static void check_sharers(void)
{
	const struct pmc_info *info = &doctor->info;
	unsigned int rows = doctor->nr_rows;
	uint64_t firmware = 0;

	for (uint32_t type = 0; type < info->out_nr_types; type++)
		firmware |= info->out_types[type].firmware;
	if (firmware)
		row_finding(
			WARN, "firmware-has-counters",
			"firmware holds counters %s, so fewer events fit at once; turn off its power or performance monitoring in its setup",
			COUNTERS(firmware));
	if (info->out_nr_leases > 1)
		row_finding(
			WARN, "other-leases",
			"other leases are in force (%u), which keeps perf out; 'pmcdev info' lists their holders",
			info->out_nr_leases - 1);
	if (is_on("/sys/module/kvm_intel/parameters/enable_mediated_pmu") ||
	    is_on("/sys/module/kvm_amd/parameters/enable_mediated_pmu"))
		row_finding(
			WARN, "kvm-mediated-pmu",
			"KVM may hand the counters to a guest without asking; do not count while guests run, or load KVM with enable_mediated_pmu=N");
	if (doctor->nr_rows == rows)
		row_pass("nobody else is using the PMU");
}

int check_pmu_users(void)
{
	struct meter lease;

	if (!doctor->info.out_nr_types) {
		row_blocked(doctor->device < 0 ? PMC_DEVICE " cannot be used" :
						 "there is no PMU");
		return -1;
	}
	if (meter_try(&lease, INSTRUCTIONS, ANY_COUNTER, 0, 0)) {
		row_refusal(WARN, lease.reason);
		return -1;
	}
	/* Firmware's counters are found as the PMU is taken. */
	must(pmc_device_info(doctor->device, &doctor->info));
	check_sharers();
	return lease.fd;
}

void check_handback(void)
{
	struct pmc_info now = { .size = sizeof(now) };

	must(pmc_device_info(doctor->device, &now));
	if (now.out_nr_leases || (now.out_state & PMC_INFO_OWNED))
		row_finding(
			NOT_CHECKED, "other-leases",
			"the module keeps the PMU for other leases; run it again when 'pmcdev info' lists none");
	else if (doctor->watchdog_was_on && !is_on(WATCHDOG_SYSCTL))
		row_finding(
			FAIL, "watchdog-not-restored",
			"the NMI watchdog did not come back after the last lease; run 'sudo sysctl kernel.nmi_watchdog=1', and " REPORT_IT);
	else
		row_pass("the kernel has the PMU again%s",
			 doctor->watchdog_was_on ? ", and its watchdog is on" :
						   "");
}
