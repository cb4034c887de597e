// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the options -p, -t, -a, -C, -G and -i into requests for leases. target.h
 * describes each call.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/pmu.h"
#include "print.h"
#include "target.h"

/* The module's queue of exited and moved tasks. It is emptied when half full. */
#define CGROUP_QUEUED_ROWS 16384

bool target_is_machine_wide(const struct target *target)
{
	return target->kind == PMC_TARGET_CPUS ||
	       target->kind == PMC_TARGET_ALL_TASKS;
}

bool target_is_command(const struct target *target)
{
	return !target->nr_pids && !target_is_machine_wide(target);
}

static void set_kind(struct target *target, uint32_t kind)
{
	if (!target_is_command(target) && target->kind != kind)
		die("more than one kind of target; choose -p, -t, or -a, -C and -G");
	target->kind = kind;
}

static void add_pid(struct target *target, uint32_t pid)
{
	for (size_t i = 0; i < target->nr_pids; i++)
		if (target->pids[i] == pid)
			return;
	target->pids = must_realloc(target->pids, target->nr_pids + 1,
				    sizeof(pid));
	target->pids[target->nr_pids++] = pid;
}

static void add_pids(struct target *target, uint32_t kind, const char *text)
{
	bool processes = kind == PMC_TARGET_PROCESS;
	/* strsep() needs a copy, since the command line goes into a recording. */
	char *list = strdupa(text);

	set_kind(target, kind);
	while (list) {
		uint32_t id = parse_number(processes ? "process id" :
						       "thread id",
					   strsep(&list, ","), 1, INT_MAX);

		/*
		 * The id of any thread stands for its process, which must be
		 * counted once.
		 */
		add_pid(target, processes ? process_of(id) : id);
	}
}

void target_add_processes(void *target, const char *list)
{
	add_pids(target, PMC_TARGET_PROCESS, list);
}

void target_add_threads(void *target, const char *list)
{
	add_pids(target, PMC_TARGET_THREAD, list);
}

void target_add_cpus(void *target, const char *list)
{
	set_kind(target, PMC_TARGET_CPUS);
	if (list)
		cpus_add(&((struct target *)target)->cpus, "-C", list);
}

void target_add_cgroups(void *target, const char *list)
{
	set_kind(target, PMC_TARGET_CPUS);
	cgroup_choice_add(&((struct target *)target)->cgroups, list, false);
}

void target_add_cgroup_patterns(void *target, const char *list)
{
	set_kind(target, PMC_TARGET_CPUS);
	cgroup_choice_add(&((struct target *)target)->cgroups, list, true);
}

void target_check(struct target *target, char **command, const char *verb)
{
	if (target->cgroups.count)
		target->kind = PMC_TARGET_ALL_TASKS;
	if (!command && target_is_command(target))
		die("nothing to %s; give a command, or one of -p, -t, -a, -C and -G",
		    verb);
	if (target->no_inherit && target_is_machine_wide(target))
		die("--no-inherit means nothing with -a, -C or -G; leave it out");
}

/* Sets or clears the CPUs that a file of sysfs lists. */
static void mark_cpus(struct cpu_list *cpus, const char *file, bool is_set)
{
	char text[SYSFS_TEXT_SIZE];
	const char *list = text;
	long cpu, last;

	sysfs_line(text, SYSFS "/devices/system/cpu/%s", file);
	while (sysfs_next_range(&list, &cpu, &last, MAX_CPUS))
		for (; cpu <= last; cpu++)
			if (has_cpu(cpus, cpu) != is_set)
				cpus->bits[cpu / 8] ^= 1 << cpu % 8;
}

void target_list_cpus(const struct target *target, struct cpu_list *cpus)
{
	*cpus = target->cpus ? *target->cpus : (struct cpu_list){ 0 };
	if (target->cpus)
		return;
	mark_cpus(cpus, "online", true);
	mark_cpus(cpus, "nohz_full", false);
}

void target_drop(struct target *target, size_t index)
{
	uint32_t *pid = &target->pids[index], gone = *pid;

	memmove(pid, pid + 1,
		(target->nr_pids + target->nr_gone - index - 1) * sizeof(*pid));
	target->pids[--target->nr_pids + target->nr_gone++] = gone;
}

void target_note_gone(const struct target *target, struct pmcs_notes *notes)
{
	for (size_t i = 0; i < target->nr_gone; i++)
		must_add_note(notes, "there is no %s %u, so it is left out",
			      target_name(target->kind),
			      target->pids[target->nr_pids + i]);
}

size_t target_leases(const struct target *target)
{
	return target->nr_pids ? target->nr_pids : 1;
}

struct pmc_lease_request target_request(const struct target *target,
					size_t index, pid_t child)
{
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.target = target->kind,
		.cpus = (uintptr_t)target->cpus,
		.cpus_size = target->cpus ? sizeof(*target->cpus) : 0,
	};

	if (target->cgroups.count) {
		request.flags = PMC_LEASE_MOVES;
		request.max_exited = CGROUP_QUEUED_ROWS;
		request.cgroups = (uintptr_t)target->cgroups.ids;
		request.nr_cgroups = target->cgroups.count;
	}
	if (target_is_machine_wide(target))
		return request;
	if (!target->no_inherit)
		request.flags |= PMC_LEASE_INHERIT;
	if (target->nr_pids) {
		request.pid = target->pids[index];
	} else {
		request.pid = child;
		request.flags |= PMC_LEASE_ON_EXEC;
	}
	return request;
}
