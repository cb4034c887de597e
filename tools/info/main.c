// SPDX-License-Identifier: GPL-2.0
/* pmcdev info: the PMU, the module, and the leases with their holders. */
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "../lib/diagnosis/diagnosis.h"
#include "../lib/options.h"
#include "../lib/print.h"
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
		"Shows the CPU and whether it is virtual, its counters, what you may count, and each lease with its id, holder, target and counters. If perf has the PMU, it names the processes. A `+` after a target means that its descendants are counted too.",
	OPTIONS(table),
};

struct snapshot {
	struct pmc_info info;
	struct pmc_lease_info *leases;
	size_t nr_leases;
	unsigned int nr_perf_users;
	char perf_users[PMC_MESSAGE_SIZE];
};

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
	printf(", on %u CPU%s", type->nr_cpus, type->nr_cpus == 1 ? "" : "s");
	if (info->out_nr_types > 1)
		printf(" of core type %#x", type->id);
	putchar('\n');
	print_mask("Firmware:", type->firmware);
	print_mask("Privileged:", type->privileged);
}

static void print_owner(const struct snapshot *now)
{
	uint32_t state = now->info.out_state;

	printf("Module:     ABI level %u; ", now->info.out_abi_level);
	if (state & PMC_INFO_OWNED) {
		fputs("owns the PMU", stdout);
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

static void print_pmu(const struct snapshot *now)
{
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
	if (diagnose_stale())
		printf("Note:       %s\n", diagnose_stale()->sentence);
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
	char target[48], who[16], counters[COUNTERS_SIZE];

	if (lease->target == PMC_TARGET_CPUS)
		snprintf(target, sizeof(target), "%u CPU%s", lease->nr_members,
			 lease->nr_members == 1 ? "" : "s");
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
	for (uint32_t i = 0; i < info->out_nr_types; i++)
		printf("%s%s", i ? " | " : ": ",
		       pmc_format_counters(lease->counters[i], counters,
					   sizeof(counters)));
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

static void json_flag(const char *name, uint32_t set)
{
	printf(",\"%s\":%s", name, set ? "true" : "false");
}

static void json_bits(uint64_t mask)
{
	putchar('[');
	for (; mask; mask &= mask - 1)
		printf("%d%s", __builtin_ctzll(mask),
		       mask & (mask - 1) ? "," : "");
	putchar(']');
}

static void json_counters(const char *before, uint64_t counters)
{
	printf("%s{\"general\":", before);
	json_bits(counters & PMC_ALL_GENERAL);
	fputs(",\"fixed\":", stdout);
	json_bits((counters & PMC_ALL_FIXED) >> PMC_FIXED_BASE);
	fputs(",\"side\":", stdout);
	json_bits(counters >> PMC_SIDE_BASE);
	putchar('}');
}

static void json_type(const struct pmc_core_type *type)
{
	printf("{\"id\":%u,\"cpus\":%u,\"general_width\":%u,\"fixed_width\":%u",
	       type->id, type->nr_cpus, type->general_width, type->fixed_width);
	json_counters(",\"counters\":", type->counters | type->sides);
	json_counters(",\"firmware\":", type->firmware);
	json_counters(",\"privileged\":", type->privileged);
	putchar('}');
}

static void json_lease(const struct pmc_info *info,
		       const struct pmc_lease_info *lease)
{
	printf("{\"id\":%llu,\"pid\":%u,\"uid\":%u,\"comm\":", lease->id,
	       lease->pid, lease->uid);
	pmcs_json_string(stdout, lease->comm);
	printf(",\"target\":\"%s\",\"target_pid\":%u,\"members\":%u,\"nr_events\":%u,\"status\":\"%s\"",
	       target_name(lease->target), lease->target_pid, lease->nr_members,
	       lease->nr_events, pmc_status_name(lease->status));
	json_flag("inherit", lease->flags & PMC_LEASE_INHERIT);
	json_flag("whole_pmu", lease->flags & PMC_LEASE_WHOLE_PMU);
	fputs(",\"counters\":[", stdout);
	for (uint32_t i = 0; i < info->out_nr_types; i++)
		json_counters(i ? "," : "", lease->counters[i]);
	fputs("]}", stdout);
}

static void print_json(const struct snapshot *now)
{
	const struct pmc_info *info = &now->info;

	putchar('{');
	pmcs_put_machine(&(struct pmcs_writer){ .out = stdout,
						.format = PMC_FORMAT_JSON },
			 info);
	printf(",\"abi_level\":%u,\"pmu_version\":%u", info->out_abi_level,
	       info->out_version);
	json_flag("owned", info->out_state & PMC_INFO_OWNED);
	printf(",\"perf_users\":%u", now->nr_perf_users);
	json_flag("watchdog_paused",
		  info->out_state & PMC_INFO_PAUSED_WATCHDOG);
	json_flag("proc_pid", info->out_state & PMC_INFO_PROC_PID);
	json_flag("rdpmc", info->out_state & PMC_INFO_RDPMC);
	json_flag("privileged", info->out_state & PMC_INFO_PRIVILEGED);
	fputs(",\"core_types\":[", stdout);
	for (uint32_t i = 0; i < info->out_nr_types; i++) {
		fputs(i ? "," : "", stdout);
		json_type(&info->out_types[i]);
	}
	fputs("],\"leases\":[", stdout);
	for (size_t i = 0; i < now->nr_leases; i++) {
		fputs(i ? "," : "", stdout);
		json_lease(info, &now->leases[i]);
	}
	fputs("]}\n", stdout);
}

int info_main(int argc, char **argv)
{
	struct snapshot now;
	int fd;

	command_line_parse(&command_line, argc, argv);
	fd = open_device(&now.info);
	must(pmc_check_pmu(&now.info));
	now.leases = list_leases(fd, &now.nr_leases);
	close(fd);
	now.nr_perf_users = pmcs_perf_users(now.perf_users,
					    sizeof(now.perf_users));
	if (format.kind == PMC_FORMAT_JSON)
		print_json(&now);
	else
		print_table(&now);
	free(now.leases);
	return 0;
}
