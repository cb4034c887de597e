// SPDX-License-Identifier: MIT
/* Why /dev/pmc cannot be used: the CPU, the device or the ABI level. */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"
#include "obstacle.h"

#define CPUID_1_ECX_HYPERVISOR (1U << 31)
#define CPUID_80000001_ECX_CORE_COUNTERS (1U << 23)

bool pmci_read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, line, size - 1);

	if (fd >= 0)
		close(fd);
	line[got > 0 ? got : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got > 0;
}

bool pmci_read_setting(const char *path, const char *key, char *value,
		       size_t size)
{
	FILE *file = fopen(path, "re");
	size_t length = strlen(key);
	char line[512];

	*value = '\0';
	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		const char *at = line + length + 1;
		bool quoted;

		if (strncmp(line, key, length) != 0 || line[length] != '=')
			continue;
		quoted = *at == '"' || *at == '\'';
		at += quoted;
		snprintf(value, size, "%.*s",
			 (int)strcspn(at, quoted ? "\"'\n" : " \t\n"), at);
	}
	fclose(file);
	return *value;
}

/* Not by CPUID, which may give such a domain the real CPU's answers. */
bool pmci_is_xen_pv(void)
{
	char type[8];

	pmci_read_line("/sys/hypervisor/guest_type", type, sizeof(type));
	return !strcmp(type, "PV");
}

bool pmci_cpu_is_virtual(void)
{
	unsigned int a, b, c, d;

	return __get_cpuid(1, &a, &b, &c, &d) && (c & CPUID_1_ECX_HYPERVISOR);
}

/*
 * AMD's four oldest counters have no CPUID bit. Real CPUs all have them, and
 * in a guest the kernel's own driver has tried them.
 */
bool pmci_cpu_lacks_pmu(void)
{
	unsigned int a, b, c, d;

	if (pmci_is_xen_pv())
		return true;
	if (__get_cpuid(0xa, &a, &b, &c, &d) && (a & 0xff))
		return false;
	if (__get_cpuid(0, &a, &b, &c, &d) && b == signature_INTEL_ebx)
		return true;
	if (__get_cpuid(0x80000001, &a, &b, &c, &d) &&
	    (c & CPUID_80000001_ECX_CORE_COUNTERS))
		return false;
	return pmci_cpu_is_virtual() &&
	       access("/sys/bus/event_source/devices/cpu", F_OK);
}

int pmci_explain_no_pmu(void)
{
	if (pmci_is_xen_pv())
		return pmci_fail_literal(ENODEV, "no PMU: " PMCI_XEN_PV);
	if (pmci_cpu_is_virtual() && pmci_advertised_counters())
		return pmci_fail_literal(
			ENODEV,
			"no PMU: this virtual machine advertises performance counters, but they do not work; have its hypervisor provide a whole virtual PMU, or use bare metal");
	return pmci_fail_literal(
		ENODEV,
		pmci_cpu_is_virtual() ?
			"no PMU: this virtual machine has no performance counters; turn on its virtual PMU (in QEMU, -cpu host), or use bare metal" :
			"no PMU: this CPU has no performance counters that pmcdev can use; use an Intel or AMD machine that has them");
}

static bool means_absent(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO;
}

const char *pmci_open_obstacle(int error)
{
	if (error == EACCES || error == EPERM)
		return pmci_access_obstacle(error);
	if (!means_absent(error)) {
		pmci_fail(error, "cannot open " PMC_DEVICE ": %s%s",
			  strerror(error),
			  error == EMFILE ? "; raise 'ulimit -n'" : "");
		return "device-error";
	}
	if (!pmci_module_is_loaded())
		return pmci_module_obstacle();
	pmci_fail_literal(
		error,
		"the pmcdev module is loaded, but " PMC_DEVICE
		" is missing here, or left from an earlier load; in a container, pass the device in (--device " PMC_DEVICE
		")");
	return "device-missing";
}

int pmci_explain_open(int error)
{
	/* Then neither a module nor a group would help. */
	if ((means_absent(error) || error == EACCES) && pmci_cpu_lacks_pmu())
		return pmci_explain_no_pmu();
	pmci_open_obstacle(error);
	return means_absent(error) ? -ENOENT : -error;
}

/*
 * The ABI only grows. So a module of a higher level does all that we ask, and
 * one of a lower level serves until it meets something that it does not know.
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
		"the loaded pmcdev module (ABI level %u) is older than this program (level %u), and lacks what it asks for; upgrade the module and, " PMCI_RELOAD,
		info.out_abi_level, PMC_ABI_LEVEL);
	return true;
}
