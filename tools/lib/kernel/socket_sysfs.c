// SPDX-License-Identifier: GPL-2.0
/*
 * Finds which of perf's events make up a socket's memory traffic or energy. The
 * kernel's drivers describe their events in sysfs, under names that differ from one
 * CPU to the next. Only socket.c calls this.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "socket_sysfs.h"

#define LINE_BYTES 64

#define READS (SOCKET_BIT(SOCKET_MEMORY_READS) | TRAFFIC)
#define WRITES (SOCKET_BIT(SOCKET_MEMORY_WRITES) | TRAFFIC)
#define TRAFFIC SOCKET_BIT(SOCKET_MEMORY_TRAFFIC)

/*
 * The names that drivers give their events. Of the layouts that have one of our
 * events, the first that this machine has is used.
 */
static const struct layout {
	const char *pmu; /* alone, or followed by "_N" */
	struct part {
		unsigned int events;
		/* The driver's name for it, or terms that count cache lines. */
		const char *name;
	} parts[4];
} layouts[] = {
	/* Granite Rapids and Sierra Forest have two sub-channels. */
	{ "uncore_imc",
	  { { READS, "cas_count_read_sch0" },
	    { READS, "cas_count_read_sch1" },
	    { WRITES, "cas_count_write_sch0" },
	    { WRITES, "cas_count_write_sch1" } } },
	/* Xeons from Sandy Bridge to Emerald Rapids. */
	{ "uncore_imc",
	  { { READS, "cas_count_read" }, { WRITES, "cas_count_write" } } },
	/* Clients from Sandy Bridge to Rocket Lake, then from Tiger Lake. */
	{ "uncore_imc",
	  { { READS, "data_reads" }, { WRITES, "data_writes" } } },
	{ "uncore_imc_free_running",
	  { { READS, "data_read" }, { WRITES, "data_write" } } },
	/* From Zen 4: column commands. */
	{ "amd_umc",
	  { { READS, "event=0x0a,rdwrmask=1" },
	    { WRITES, "event=0x0a,rdwrmask=2" } } },
	{ "power",
	  { { SOCKET_BIT(SOCKET_ENERGY_PKG), "energy-pkg" },
	    { SOCKET_BIT(SOCKET_ENERGY_CORES), "energy-cores" },
	    { SOCKET_BIT(SOCKET_ENERGY_RAM), "energy-ram" } } },
	{ "power_core",
	  { { SOCKET_BIT(SOCKET_ENERGY_CORES), "energy-core" } } },
};

struct search {
	const char *sysfs;
	enum socket_event event;
	struct socket_sources *found;
	bool amd, virtual;
	unsigned int family, model;
};

int socket_of_cpu(const char *sysfs, int cpu)
{
	char text[SYSFS_TEXT_SIZE];

	if (!sysfs_line(
		    text,
		    "%s/devices/system/cpu/cpu%d/topology/physical_package_id",
		    sysfs, cpu))
		return -1;
	return (int)strtol(text, NULL, 10);
}

int *socket_list(const char *sysfs, int *count)
{
	char online[SYSFS_TEXT_SIZE];
	const char *list = online;
	int *ids = NULL;
	long cpu, last;

	*count = 0;
	sysfs_line(online, "%s/devices/system/cpu/online", sysfs);
	while (sysfs_next_range(&list, &cpu, &last, MAX_CPUS))
		for (; cpu <= last; cpu++) {
			int id = socket_of_cpu(sysfs, (int)cpu), at = 0;

			while (at < *count && ids[at] < id)
				at++;
			if (id < 0 || (at < *count && ids[at] == id))
				continue;
			ids = must_realloc(ids, *count + 1, sizeof(*ids));
			memmove(ids + at + 1, ids + at,
				(*count - at) * sizeof(*ids));
			ids[at] = id;
			++*count;
		}
	return ids;
}

static bool has_socket(const struct socket_sources *found, int socket)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->at[i].socket == socket)
			return true;
	return false;
}

/* A driver's cpumask has a CPU for each die or core that has its own counter. */
static bool add_cpus(struct search *search, const char *pmu,
		     const struct pmu_event *event)
{
	struct socket_source source = { .event = *event };
	/*
	 * Older kernels list each of AMD's dies, and each reports the whole
	 * package's energy.
	 */
	bool once = search->amd && !strcmp(basename(pmu), "power");
	struct socket_sources *found = search->found;
	char cpumask[SYSFS_TEXT_SIZE];
	const char *list = cpumask;
	long cpu, last;

	sysfs_line(cpumask, "%s/cpumask", pmu);
	while (sysfs_next_range(&list, &cpu, &last, MAX_CPUS))
		for (; cpu <= last; cpu++) {
			source.cpu = (int)cpu;
			source.socket = socket_of_cpu(search->sysfs,
						      source.cpu);
			if (source.socket < 0)
				return false;
			if (once && has_socket(found, source.socket))
				continue;
			found->at = must_realloc(found->at, found->count + 1,
						 sizeof(source));
			found->at[found->count++] = source;
		}
	return !*list;
}

/* Traffic is in bytes, whatever unit its driver prefers. */
static void use_bytes(struct pmu_event *event)
{
	if (strcmp(event->unit, "MiB") != 0)
		return;
	event->scale *= 1 << 20;
	snprintf(event->unit, sizeof(event->unit), "bytes");
}

/* Whether @event, which was encoded from @terms, is in the unit that is wanted. */
static bool take_unit(struct search *search, const char *terms,
		      struct pmu_event *event)
{
	use_bytes(event);
	if (search->event == SOCKET_SPELT) {
		memcpy(search->found->unit, event->unit, sizeof(event->unit));
		return true;
	}
	if (!strchr(terms, '='))
		return !strcasecmp(event->unit,
				   socket_events[search->event].unit);
	event->scale = LINE_BYTES;
	return true;
}

/* An event that the PMU does not have by that name adds nothing. */
static void add_part(struct search *search, const char *pmu, const char *terms)
{
	struct pmu_event event;
	int ret = pmu_encode(pmu, terms, &event);

	if (ret == -ENOENT && !strchr(terms, '='))
		return;
	if (!ret && take_unit(search, terms, &event) &&
	    add_cpus(search, pmu, &event))
		return;
	if (search->event == SOCKET_SPELT)
		snprintf(
			search->found->why, SOCKET_WHY_SIZE,
			"%s has no such field or value; its fields are in " SYSFS PMU_DIRECTORY
			"/%s/format",
			basename(pmu), basename(pmu));
	else
		snprintf(
			search->found->why, SOCKET_WHY_SIZE,
			"cannot understand how the kernel describes %s of %s; try a newer pmcdev",
			terms, basename(pmu));
}

/*
 * Adds the event @terms of every instance of @pmu. Returns false if there is no
 * instance.
 */
static bool add_instances(struct search *search, const char *pmu,
			  const char *terms)
{
	glob_t instances;
	size_t count;

	pmu_find(search->sysfs, pmu, &instances);
	for (count = 0; count < instances.gl_pathc; count++)
		add_part(search, instances.gl_pathv[count], terms);
	globfree(&instances);
	return count;
}

/*
 * Up to Zen 3, the data fabric counts each channel's requests with data. The
 * event numbers after the last channel's mean other parts of the fabric, so
 * only models whose channels are known are counted.
 */
static unsigned int fabric_channels(const struct search *search)
{
	static const struct {
		unsigned int family, models, channels;
	} dies[] = {
		{ 0x17, 0x00, 2 }, /* Naples, Summit and Pinnacle Ridge */
		{ 0x17, 0x30, 8 }, /* Rome, Castle Peak */
		{ 0x17, 0x70, 2 }, /* Matisse */
		{ 0x19, 0x00, 8 }, /* Milan, Chagall */
		{ 0x19, 0x20, 2 }, /* Vermeer */
	};

	for (size_t i = 0; search->amd && i < ARRAY_SIZE(dies); i++)
		if (dies[i].family == search->family &&
		    dies[i].models == (search->model & ~0xfU))
			return dies[i].channels;
	return 0;
}

static void add_fabric(struct search *search)
{
	char terms[32];

	for (unsigned int i = 0; i < fabric_channels(search); i++) {
		snprintf(terms, sizeof(terms), "event=%#x,umask=0x38",
			 0x07 + 0x40 * i);
		add_instances(search, "amd_df", terms);
	}
}

static bool is_sapphire_rapids(const struct search *search)
{
	return !search->amd && search->family == 6 &&
	       (search->model == 0x8f || search->model == 0xcf);
}

/* Linux 6.1 has this CPU's controllers, but gives their events no names. */
static void add_unnamed(struct search *search)
{
	if (SOCKET_BIT(search->event) & READS)
		add_instances(search, "uncore_imc", "event=0x05,umask=0xcf");
	if (SOCKET_BIT(search->event) & WRITES)
		add_instances(search, "uncore_imc", "event=0x05,umask=0xf0");
}

/* How many paths in sysfs match @pattern. */
static size_t count_paths(const struct search *search, const char *pattern)
{
	char path[PATH_MAX];
	size_t count;
	glob_t paths;

	snprintf(path, sizeof(path), "%s/%s", search->sysfs, pattern);
	count = glob(path, GLOB_NOSORT, NULL, &paths) ? 0 : paths.gl_pathc;
	globfree(&paths);
	return count;
}

/* Memory that is not a socket's DRAM shows as a NUMA node with no CPUs. */
static bool has_far_memory(const struct search *search)
{
	char nodes[SYSFS_TEXT_SIZE], pattern[64];
	const char *list = nodes;
	long node, last;

	sysfs_line(nodes, "%s/devices/system/node/has_memory", search->sysfs);
	while (sysfs_next_range(&list, &node, &last, MAX_CPUS))
		for (; node <= last; node++) {
			snprintf(pattern, sizeof(pattern),
				 "devices/system/node/node%ld/cpu[0-9]*", node);
			if (!count_paths(search, pattern))
				return true;
		}
	return false;
}

/*
 * Each die of a Zen 1 package has a fabric and channels of its own, and is a
 * PCI device from 18 on. Some kernels give the driver only one die of each.
 */
static bool lacks_a_die(const struct search *search)
{
	return search->family == 0x17 && search->model < 0x10 &&
	       search->found->count <
		       fabric_channels(search) *
			       count_paths(
				       search,
				       "bus/pci/devices/0000:00:1[89a-f].0");
}

/* Says which memory the counters that were found do not see, or returns NULL. */
static const char *find_omission(const struct search *search)
{
	if (count_paths(search, "bus/event_source/devices/uncore_hbm*") ||
	    (is_sapphire_rapids(search) &&
	     count_paths(search, "bus/event_source/devices/uncore_type_14*")))
		return "memory traffic leaves out this CPU's high-bandwidth memory";
	if (count_paths(search, "bus/cxl/devices/mem[0-9]*"))
		return "memory traffic leaves out this machine's CXL memory";
	if (count_paths(search, "bus/nd/devices/nmem[0-9]*"))
		return "memory traffic leaves out this machine's persistent memory";
	if (has_far_memory(search))
		return "memory traffic leaves out the NUMA nodes that have no CPUs";
	if (lacks_a_die(search))
		return "memory traffic leaves out some dies, which have no CPU online or which this kernel's driver does not show";
	return NULL;
}

static void identify(struct search *search)
{
	char text[SYSFS_TEXT_SIZE];
	const char *family, *model;

	/* "cpu:type:x86,ven0002fam0019mod0001:feature:,0000,0002,..." */
	sysfs_line(text, "%s/devices/system/cpu/modalias", search->sysfs);
	family = strstr(text, "fam");
	model = strstr(text, "mod");
	search->amd = strstr(text, "ven0002") || strstr(text, "ven0009");
	search->virtual = strstr(text, ",009F");
	search->family = family ? strtoul(family + 3, NULL, 16) : 0;
	search->model = model ? strtoul(model + 3, NULL, 16) : 0;
}

/* @driver says whether a driver that could have had the event is loaded. */
static const char *why_absent(const struct search *search, bool driver)
{
	bool energy = search->event >= SOCKET_ENERGY_PKG;

	if (energy && driver && search->amd &&
	    search->event == SOCKET_ENERGY_CORES)
		return "the kernel's RAPL driver has AMD's cores from Linux 6.14; use a newer kernel, or energy-pkg";
	if (energy && driver)
		return "this CPU does not report that part's energy; 'pmcdev list energy' shows what it does";
	if (!energy && fabric_channels(search) &&
	    search->event != SOCKET_MEMORY_TRAFFIC)
		return "before Zen 4, AMD's counters do not tell reads from writes; count memory-traffic";
	if (driver)
		return "the kernel's uncore driver names no reads or writes for this memory controller; try a newer kernel";
	if (search->virtual)
		return "this virtual machine is not shown its sockets' counters; measure on the host";
	if (energy)
		return "the kernel's RAPL driver is not loaded, or does not know this CPU; run 'modprobe rapl', or try a newer kernel";
	if (!search->amd)
		return "the kernel's uncore driver is not loaded, or does not know this CPU; run 'modprobe intel_uncore', or try a newer kernel";
	if (fabric_channels(search))
		return "the kernel's uncore driver is not loaded; run 'modprobe amd_uncore'";
	return "the kernel shows no memory controller's counters, which on this model takes Zen 4 and Linux 6.7; with those, run 'modprobe amd_uncore'";
}

void socket_find_sources(const char *sysfs, enum socket_event event,
			 struct socket_sources *found)
{
	struct search search = { .sysfs = sysfs,
				 .event = event,
				 .found = found };
	bool driver = false;

	identify(&search);
	found->sparse = !search.amd && event < SOCKET_ENERGY_PKG;
	for (size_t i = 0; i < ARRAY_SIZE(layouts) && !found->count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(layouts[i].parts); j++)
			if (layouts[i].parts[j].events & SOCKET_BIT(event))
				driver |=
					add_instances(&search, layouts[i].pmu,
						      layouts[i].parts[j].name);
	if (!found->count && event == SOCKET_MEMORY_TRAFFIC)
		add_fabric(&search);
	if (!found->count && is_sapphire_rapids(&search))
		add_unnamed(&search);
	if (found->count && event < SOCKET_ENERGY_PKG)
		found->caveat = find_omission(&search);

	/*
	 * A sum that lacked a channel would be taken for the whole, so count
	 * nothing.
	 */
	if (*found->why)
		found->count = 0;
	else if (!found->count)
		snprintf(found->why, SOCKET_WHY_SIZE, "%s",
			 why_absent(&search, driver));
}

void socket_find_spelt(const char *sysfs, const char *name,
		       struct socket_sources *found)
{
	struct search search = { .sysfs = sysfs,
				 .event = SOCKET_SPELT,
				 .found = found };
	struct pmu_spelling spelling = { 0 };
	bool has_pmu;

	identify(&search);
	found->sparse = !search.amd;
	has_pmu = pmu_split(name, &spelling) &&
		  add_instances(&search, spelling.pmu, spelling.terms);
	if (*found->why)
		found->count = 0;
	else if (!found->count)
		snprintf(
			found->why, SOCKET_WHY_SIZE,
			has_pmu ?
				"the PMU has no event of that name; see 'pmcdev list %s'" :
				"the kernel shows no PMU %s on this machine; load its driver, or see 'pmcdev list -k socket'",
			spelling.pmu);
}
