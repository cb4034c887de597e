// SPDX-License-Identifier: GPL-2.0
/*
 * Gathers the facts that the report of pmcdev doctor begins with: what the
 * reader of a bug report needs to know about the machine.  Users publish the
 * report, so nothing here may name a host, a user, a disk or a network.
 */
#include <cpuid.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"

#define CPUID_HYPERVISOR 0x40000000

bool is_on(const char *path)
{
	char text[4];

	pmcs_read_line(path, text, sizeof(text));
	return *text == '1' || *text == 'Y';
}

const char *hypervisor_id(void)
{
	static unsigned int words[4];
	unsigned int last_leaf;

	if (!pmcs_cpu_is_virtual())
		return NULL;
	__cpuid(CPUID_HYPERVISOR, last_leaf, words[0], words[1], words[2]);
	return last_leaf && words[0] ? (const char *)words : "unnamed";
}

/*
 * Appends a part to the fact @name.  The parts of one fact must be added in a
 * row.
 */
static PRINTF(2) void add(const char *name, const char *format, ...)
{
	struct fact *fact = &doctor->facts[doctor->nr_facts];
	char part[sizeof(fact->value)];
	va_list args;

	va_start(args, format);
	vsnprintf(part, sizeof(part), format, args);
	va_end(args);
	if (doctor->nr_facts && !strcmp(fact[-1].name, name))
		fact--;
	else
		doctor->nr_facts++;
	fact->name = name;
	pmcs_append(fact->value, sizeof(fact->value), "%s%s",
		    *fact->value ? ", " : "", part);
}

/* Appends @label and the first line of a file, if it can be read. */
static void add_file(const char *name, const char *label, const char *path)
{
	char text[128];

	if (pmcs_read_line(path, text, sizeof(text)))
		add(name, "%s%s", label, text);
}

/*
 * Appends @label and the value on the first line of @path that begins with @key.
 * Any of the characters of @gap may lie between the key and the value.
 */
static void add_field(const char *name, const char *label, const char *path,
		      const char *key, const char *gap)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	/*
	 * Stop at an empty line, since all of /proc/cpuinfo is slow to read when
	 * there are many CPUs.
	 */
	while (getline(&line, &size, file) > 1) {
		const char *value = line + strlen(key);

		if (strncmp(line, key, strlen(key)))
			continue;
		value += strspn(value, gap);
		add(name, "%s%.*s", label, (int)strcspn(value, "\"\n"), value);
		break;
	}
	free(line);
	fclose(file);
}

static void add_cpuinfo(const char *name, const char *label, const char *key)
{
	add_field(name, label, "/proc/cpuinfo", key, "\t: ");
}

static void add_cpu(void)
{
	char name[PMCS_CPU_NAME_SIZE];

	add("cpu", "%s", pmcs_cpu_name(name));
	add_cpuinfo("cpuid", "", "vendor_id");
	add_cpuinfo("cpuid", "family ", "cpu family");
	add_cpuinfo("cpuid", "model ", "model\t");
	add_cpuinfo("cpuid", "stepping ", "stepping");
	add_cpuinfo("microcode", "", "microcode");
	add_file("cpus", "online ", "/sys/devices/system/cpu/online");
	add("cpus", "%u allowed", doctor->nr_cpus);
	add("cpus", "SMT %s",
	    is_on("/sys/devices/system/cpu/smt/active") ? "on" : "off");
	add("hypervisor", "%s", hypervisor_id() ?: "none");
	add_file("firmware", "", "/sys/class/dmi/id/bios_vendor");
	add_file("firmware", "", "/sys/class/dmi/id/bios_version");
}

static void add_module(void)
{
	glob_t parameters = { 0 };

	add_file("module", "", PMCS_MODULE_SYSFS "/version");
	add_file("module", "source ", PMCS_MODULE_SYSFS "/srcversion");
	if (doctor->device >= 0)
		add("module", "ABI level %u", doctor->info.out_abi_level);
	if (!glob(PMCS_MODULE_SYSFS "/parameters/*", 0, NULL, &parameters))
		for (size_t i = 0; i < parameters.gl_pathc; i++) {
			const char *path = parameters.gl_pathv[i];
			char value[32];

			if (pmcs_read_line(path, value, sizeof(value)))
				add("parameters", "%s=%s", basename(path),
				    value);
		}
	globfree(&parameters);
}

/*
 * Adds only the arguments that affect counting.  Others can hold addresses and
 * secrets.
 */
static void add_boot_arguments(void)
{
	static const char *const wanted[] = {
		"isolcpus",
		"lockdown",
		"maxcpus",
		"mitigations",
		"noapic",
		"nohz_full",
		"nmi_watchdog",
		"module.sig_enforce",
		"nolapic",
		"nosmt",
		"nowatchdog",
		"nox2apic",
		"preempt",
		"tsx",
		"unknown_nmi_panic",
	};
	char line[4096], *rest = line;
	const char *word;

	pmcs_read_line("/proc/cmdline", line, sizeof(line));
	while ((word = strsep(&rest, " ")))
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
			if (strcspn(word, "=") == strlen(wanted[i]) &&
			    !strncmp(word, wanted[i], strlen(wanted[i])))
				add("boot", "%s", word);
}

static void add_kernel(void)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	add("kernel", "%s %s", kernel.release, kernel.version);
	add_field("system", "", "/etc/os-release", "PRETTY_NAME", "=\"");
	add_boot_arguments();
	if (!doctor->watchdog.stuck)
		add("settings", "nmi_watchdog=%d", doctor->watchdog.on);
	add_file("settings", "sched_rt_runtime_us=",
		 "/proc/sys/kernel/sched_rt_runtime_us");
	add_file("settings", "perf_event_paranoid=", PARANOID_SYSCTL);
	add_file("settings", "rdpmc=", PERF_PMUS "cpu/rdpmc");
	add_file("settings", "rdpmc=", PERF_PMUS "cpu_core/rdpmc");
	add_file("settings", "tainted=", "/proc/sys/kernel/tainted");
	add_file("lockdown", "", "/sys/kernel/security/lockdown");
}

void gather_facts(void)
{
	add("pmcdev", "%s, ABI level %d", pmc_version(), PMC_ABI_LEVEL);
	add_module();
	add_cpu();
	add_kernel();
	add("caller", "%s",
	    doctor->info.out_state & PMC_INFO_PRIVILEGED ||
			    (doctor->device < 0 && !geteuid()) ?
		    "privileged" :
		    "unprivileged");
}
