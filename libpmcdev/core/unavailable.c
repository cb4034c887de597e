// SPDX-License-Identifier: MIT
/*
 * Says in one message why /dev/pmc cannot be used: the CPU has no PMU, the device
 * cannot be opened, or the module is too old.  device.c and refusal.c call this.
 * The search for deeper causes, such as DKMS or Secure Boot, is left to the
 * commands; see tools/lib/diagnosis.
 */
#include <errno.h>
#include <string.h>

#include "core/device.h"
#include "core/error.h"
#include "support/cpu.h"
#include "support/module.h"

int pmci_explain_no_pmu(void)
{
	if (pmcs_is_xen_pv())
		return pmci_fail_literal(ENODEV, "no PMU: " PMCS_XEN_PV);
	if (pmcs_cpu_is_virtual() && pmcs_advertised_counters())
		return pmci_fail_literal(
			ENODEV,
			"no PMU: this virtual machine advertises performance counters, but they do not work; have its hypervisor provide a whole virtual PMU, or use bare metal");
	return pmci_fail_literal(
		ENODEV,
		pmcs_cpu_is_virtual() ?
			"no PMU: this virtual machine has no performance counters; turn on its virtual PMU (in QEMU, -cpu host), or use bare metal" :
			"no PMU: this CPU has no performance counters that pmcdev can use; use an Intel or AMD machine that has them");
}

int pmci_explain_open(int error)
{
	bool is_absent = pmcs_means_no_device(error);

	/*
	 * Without a PMU, neither loading the module nor joining a group would
	 * help.
	 */
	if ((is_absent || error == EACCES) && pmcs_cpu_lacks_pmu())
		return pmci_explain_no_pmu();
	if (is_absent && pmcs_module_is_loaded())
		return pmci_fail_literal(ENOENT, PMCS_DEVICE_MISSING);
	if (is_absent)
		return pmci_fail_literal(
			ENOENT,
			"the pmcdev module is not loaded (no " PMC_DEVICE
			"); load it with 'sudo modprobe pmcdev', and if that fails, 'pmcdev doctor' says why");
	if (error == EACCES || error == EPERM)
		return pmci_fail_literal(
			error,
			"no permission to open " PMC_DEVICE
			"; join group pmc and log in again, or run as root, and if that fails, 'pmcdev doctor' says why");
	return pmci_fail(error, "cannot open " PMC_DEVICE ": %s%s",
			 strerror(error),
			 error == EMFILE ? "; raise 'ulimit -n'" : "");
}

/*
 * The ABI only grows.  So a newer module does all that we ask, and an older one
 * works until we ask for something that it does not know.  That is why the level
 * is checked only after a failure.
 */
bool pmci_explain_old_module(int fd, int error)
{
	struct pmc_info info = { .size = sizeof(info) };

	if ((error != ENOTTY && error != E2BIG && error != EOPNOTSUPP) ||
	    pmci_ioctl(fd, PMC_IOC_INFO, &info) ||
	    info.out_abi_level >= PMC_ABI_LEVEL)
		return false;
	pmci_fail(
		error,
		"the loaded pmcdev module (ABI level %u) is older than this program (level %u), and lacks what it asks for; upgrade the module and, " PMCS_RELOAD,
		info.out_abi_level, PMC_ABI_LEVEL);
	return true;
}
