// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev info: shows the PMU, the state of the module, and each lease with its
 * holder, as text or JSON.  docs/commands/info.md describes the fields.
 */
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "../lib/cells/cells.h"
#include "../lib/diagnosis/diagnosis.h"
#include "../lib/options.h"
#include "support/perf_users.h"

#define COUNTERS_SIZE 128

static struct format format;

static const struct option_spec table[] = {
	JSON_OPTION(format, "Write one JSON object"),
};

static const struct command_line command_line = {
	.name = "pmcdev info",
	.usage = "[OPTION...]",
	.about =
		"Shows the CPU and whether it is virtual, its counters, what you may count, and each lease with its id, holder, target and counters. While the module has the PMU, it also shows the counters of perf and the NMI watchdog, and those that are free. It names the processes that use perf. A `+` after a target means that its descendants are counted too.",
	OPTIONS(table),
};

/* All that the command shows. */
struct snapshot {
	struct pmc_info info;
	struct pmc_lease_info *leases;
	size_t nr_leases;
	/* The processes that count through perf, and the first few by name. */
	unsigned int nr_perf_users;
	char perf_users[PMC_MESSAGE_SIZE];
	struct pmcs_perf_lease perf;
};

/* The counters of a @type of core that nobody holds, on any task or CPU. */
static uint64_t free_counters(const struct snapshot *now, uint32_t type)
{
	const struct pmc_core_type *core = &now->info.out_types[type];
	uint64_t held = core->firmware | now->perf.counters[type] |
			now->perf.watchdog[type];

	if (now->nr_perf_users && !(now->info.out_state & PMC_INFO_OWNED))
		return 0;
	for (size_t i = 0; i < now->nr_leases; i++)
		held |= now->leases[i].counters[type];
	return core->counters & ~held;
}

/* Prints a mask for each type of core, with bars between them. */
static void print_masks(const struct pmc_info *info, const __u64 *masks)
{
	char text[COUNTERS_SIZE];

	for (uint32_t i = 0; i < info->out_nr_types; i++)
		printf("%s%s", i ? " | " : "",
		       pmc_format_counters(masks[i], text, sizeof(text)));
}

static void print_mask(const char *label, uint64_t counters)
{
	char text[COUNTERS_SIZE];

	if (counters)
		printf("%-12s%s\n", label,
		       pmc_format_counters(counters, text, sizeof(text)));
}

static void print_type(const struct pmc_info *info,
		       const struct pmc_core_type *type)
{
	int general = __builtin_popcountll(type->counters & PMC_ALL_GENERAL);
	int fixed = __builtin_popcountll(type->counters >> PMC_FIXED_BASE);

	printf("Counters:   %d general of %u bits", general,
	       type->general_width);
	if (fixed)
		printf(", %d fixed of %u bits", fixed, type->fixed_width);
	printf(", on %u CPU%s", type->nr_cpus, pmcs_plural(type->nr_cpus));
	if (info->out_nr_types > 1)
		printf(" of core type %#x", type->id);
	putchar('\n');
	print_mask("Firmware:", type->firmware);
	print_mask("Privileged:", type->privileged);
}

/* Says whether the module, perf or nobody has the PMU. */
static void print_owner(const struct snapshot *now)
{
	uint32_t state = now->info.out_state;

	printf("Module:     ABI level %u; ", now->info.out_abi_level);
	if (state & PMC_INFO_OWNED) {
		printf("owns the PMU, %s perf", state & PMC_INFO_SERVES_PERF ?
							"which it shares with" :
							"which it keeps from");
	} else if (now->nr_perf_users) {
		fputs("can grant no lease while perf has the PMU, for ",
		      stdout);
		pmcs_plain_text(stdout, now->perf_users);
	} else {
		fputs("idle, so perf may use the PMU", stdout);
	}
	if (state & PMC_INFO_PAUSED_WATCHDOG)
		fputs(", and has paused the NMI watchdog", stdout);
	putchar('\n');
}

/* Says who has the counters that no lease has, while the module owns the PMU. */
static void print_sharing(const struct snapshot *now)
{
	const struct pmc_info *info = &now->info;
	__u64 unheld[PMC_MAX_CORE_TYPES] = { 0 }, watchdog = 0;

	for (uint32_t i = 0; i < info->out_nr_types; i++) {
		unheld[i] = free_counters(now, i);
		watchdog |= now->perf.watchdog[i];
	}
	if (now->perf.nr_events) {
		printf("%-12s%u event%s on ", "perf:", now->perf.nr_events,
		       pmcs_plural(now->perf.nr_events));
		print_masks(info, now->perf.counters);
		if (now->nr_perf_users)
			fputs(", for ", stdout);
		pmcs_plain_text(stdout, now->perf_users);
		putchar('\n');
	}
	if (watchdog) {
		printf("%-12s", "Watchdog:");
		print_masks(info, now->perf.watchdog);
		putchar('\n');
	}
	printf("%-12s", "Free:");
	print_masks(info, unheld);
	putchar('\n');
}

static void print_pmu(const struct snapshot *now)
{
	const struct diagnosis *stale = diagnose_stale();
	const struct pmc_info *info = &now->info;
	uint32_t state = info->out_state;
	char name[PMCS_CPU_NAME_SIZE];

	fputs("CPU:        ", stdout);
	pmcs_plain_text(stdout, pmcs_cpu_name(name));
	printf("\nMachine:    %s\n", state & PMC_INFO_HYPERVISOR ?
					     "virtual or emulated" :
					     "physical");
	printf("PMU:        %s version %u, family %#x, model %#x\n",
	       pmcs_vendor_name(info->out_vendor), info->out_version,
	       info->out_family, info->out_model);
	for (uint32_t i = 0; i < info->out_nr_types; i++)
		print_type(info, &info->out_types[i]);
	print_owner(now);
	if (state & PMC_INFO_OWNED)
		print_sharing(now);
	if (stale)
		printf("Note:       %s\n", stale->sentence);
	printf("Per task:   /proc/<pid>/pmc is %s\n",
	       state & PMC_INFO_PROC_PID ? "available" : "not available");
	printf("You may:    count %s; read by %s\n",
	       state & PMC_INFO_PRIVILEGED ? "any task or CPU, in any mode" :
					     "your own tasks, in user mode",
	       state & PMC_INFO_RDPMC ? "rdpmc" : "ioctl only");
}

static void print_lease(const struct pmc_info *info,
			const struct pmc_lease_info *lease)
{
	const struct passwd *user = getpwuid(lease->uid);
	char target[48], who[16];

	if (lease->target == PMC_TARGET_CPUS)
		snprintf(target, sizeof(target), "%u CPU%s", lease->nr_members,
			 pmcs_plural(lease->nr_members));
	else if (lease->target == PMC_TARGET_ALL_TASKS)
		snprintf(target, sizeof(target), "all tasks");
	else
		snprintf(target, sizeof(target), "%s %u%s",
			 target_name(lease->target), lease->target_pid,
			 lease->flags & PMC_LEASE_INHERIT ? "+" : "");
	snprintf(who, sizeof(who), "%u", lease->uid);

	printf("%5llu  %7u  %-10s  %-16s  %-10s  ", lease->id, lease->pid,
	       user ? user->pw_name : who, target,
	       pmc_status_name(lease->status));
	pmcs_plain_text(stdout, lease->comm);
	fputs(": ", stdout);
	print_masks(info, lease->counters);
	putchar('\n');
}

static void print_table(const struct snapshot *now)
{
	print_pmu(now);
	printf("Leases:     %zu\n", now->nr_leases);
	if (now->nr_leases)
		printf("\n%5s  %7s  %-10s  %-16s  %-10s  %s\n", "LEASE", "PID",
		       "USER", "TARGET", "STATUS", "HOLDER: COUNTERS");
	for (size_t i = 0; i < now->nr_leases; i++)
		print_lease(&now->info, &now->leases[i]);
}

static void put_core_type(struct pmcs_writer *writer,
			  const struct snapshot *now, uint32_t index)
{
	const struct pmc_core_type *type = &now->info.out_types[index];

	pmcs_begin_row(writer);
	pmcs_put_count(writer, "id", true, type->id);
	pmcs_put_count(writer, "cpus", true, type->nr_cpus);
	pmcs_put_count(writer, "general_width", true, type->general_width);
	pmcs_put_count(writer, "fixed_width", true, type->fixed_width);
	put_counter_mask(writer, "counters", type->counters | type->sides,
			 true);
	put_counter_mask(writer, "firmware", type->firmware, true);
	put_counter_mask(writer, "privileged", type->privileged, true);
	put_counter_mask(writer, "perf", now->perf.counters[index], true);
	put_counter_mask(writer, "watchdog", now->perf.watchdog[index], false);
	put_counter_mask(writer, "free", free_counters(now, index), false);
	pmcs_end_row(writer);
}

static void put_lease(struct pmcs_writer *writer, const struct pmc_info *info,
		      const struct pmc_lease_info *lease)
{
	pmcs_begin_row(writer);
	put_lease_cells(writer, lease, true);
	pmcs_begin_array(writer, "counters");
	for (uint32_t i = 0; i < info->out_nr_types; i++)
		put_counter_mask(writer, NULL, lease->counters[i], true);
	pmcs_end_array(writer);
	pmcs_end_row(writer);
}

static void write_json(struct pmcs_writer *writer, const struct snapshot *now)
{
	const struct pmc_info *info = &now->info;
	uint32_t state = info->out_state;

	pmcs_begin_object(writer, NULL);
	pmcs_put_machine(writer, info);
	pmcs_put_count(writer, "abi_level", true, info->out_abi_level);
	pmcs_put_count(writer, "pmu_version", true, info->out_version);
	pmcs_put_bool(writer, "owned", true, state & PMC_INFO_OWNED);
	pmcs_put_count(writer, "perf_users", true, now->nr_perf_users);
	pmcs_put_bool(writer, "serves_perf", true,
		      state & PMC_INFO_SERVES_PERF);
	pmcs_put_count(writer, "perf_events", true, now->perf.nr_events);
	pmcs_put_text_or_null(writer, "perf_processes",
			      now->nr_perf_users ? now->perf_users : NULL);
	pmcs_put_bool(writer, "watchdog_paused", true,
		      state & PMC_INFO_PAUSED_WATCHDOG);
	pmcs_put_bool(writer, "proc_pid", true, state & PMC_INFO_PROC_PID);
	pmcs_put_bool(writer, "rdpmc", true, state & PMC_INFO_RDPMC);
	pmcs_put_bool(writer, "privileged", true, state & PMC_INFO_PRIVILEGED);
	pmcs_begin_array(writer, "core_types");
	for (uint32_t i = 0; i < info->out_nr_types; i++)
		put_core_type(writer, now, i);
	pmcs_end_array(writer);
	pmcs_begin_array(writer, "leases");
	for (size_t i = 0; i < now->nr_leases; i++)
		put_lease(writer, info, &now->leases[i]);
	pmcs_end_array(writer);
	pmcs_end_object(writer);
	pmcs_finish(writer);
}

int info_main(int argc, char **argv)
{
	struct pmcs_writer writer;
	struct snapshot now;
	int fd;

	command_line_parse(&command_line, argc, argv);
	fd = open_device(&now.info);
	must(pmc_check_pmu(&now.info));
	now.leases = list_leases(fd, &now.nr_leases);
	close(fd);
	now.nr_perf_users = pmcs_perf_users(now.perf_users,
					    sizeof(now.perf_users));
	pmcs_perf_lease(&now.perf);
	writer = writer_for(stdout, format);
	if (writer.format == PMC_FORMAT_JSON)
		write_json(&writer, &now);
	else
		print_table(&now);
	free(now.leases);
	return 0;
}
