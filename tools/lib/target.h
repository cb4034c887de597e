/* SPDX-License-Identifier: GPL-2.0 */
/* What a command measures: the user's command, running tasks, CPUs, cgroups or every task. */
#ifndef TOOLS_LIB_TARGET_H
#define TOOLS_LIB_TARGET_H

#include <sys/types.h>

#include "support/notes.h"

#include "cgroup_choice.h"
#include "options.h"

struct target {
	uint32_t kind; /* PMC_TARGET_*; PMC_TARGET_PROCESS for the command */
	uint32_t *pids; /* of -p or -t */
	size_t nr_pids;
	size_t nr_gone; /* more of @pids, after those, which had exited */
	struct cgroup_choice
		cgroups; /* with any, the kind is PMC_TARGET_ALL_TASKS */
	struct cpu_list *cpus; /* of -C; NULL for every CPU */
	bool no_inherit;
};

/* clang-format off */

/* The entries of a table of options that fill in a struct target. */
#define TARGET_OPTIONS(target)							\
	{ 'p', "pid", "LIST", "Running processes, and the tasks that they start", \
	  OPT_CALL_WITH(target_add_processes, &(target)),			\
	  .complete = COMPLETE_PIDS },						\
	{ 't', "tid", "LIST", "Running threads, and the tasks that they start",	\
	  OPT_CALL_WITH(target_add_threads, &(target)),				\
	  .complete = COMPLETE_TIDS },						\
	{ 'a', "all-cpus", NULL,						\
	  "Every CPU but the `nohz_full` ones. Needs `CAP_PERFMON`",		\
	  OPT_CALL_WITH(target_add_cpus, &(target)) },				\
	{ 'C', "cpu", "LIST", "These CPUs, as in `0-3,8`. Needs `CAP_PERFMON`",	\
	  OPT_CALL_WITH(target_add_cpus, &(target)) },				\
	{ 'G', "cgroup", "NAME",						\
	  "The tasks in this cgroup or below it, for as long as they are. NAME is a path, or a systemd unit. Needs `CAP_PERFMON`", \
	  OPT_CALL_WITH(target_add_cgroups, &(target)) },			\
	{ 'i', "no-inherit", NULL,						\
	  "Leave out children. A process's threads are still counted",		\
	  OPT_FLAG((target).no_inherit) }

/* clang-format on */

/* The forms of a command line with those, for &command_line.usage. */
#define TARGET_USAGE                          \
	"[OPTION...] [--] COMMAND [ARG...]\n" \
	"[OPTION...] -p LIST | -t LIST | -a | -C LIST | -G NAME [[--] COMMAND [ARG...]]"

/* What those entries call. For CPUs, a NULL @list is -a. */
void target_add_processes(void *target, const char *list);
void target_add_threads(void *target, const char *list);
void target_add_cpus(void *target, const char *list);
void target_add_cgroups(void *target, const char *list);
/* For --for-each-cgroup, whose list may have patterns. */
void target_add_cgroup_patterns(void *target, const char *list);

/*
 * Call it after the last option. It dies if there is nothing to measure, or if the
 * options conflict. @verb is for the message, as in "nothing to count".
 */
void target_check(struct target *target, char **command, const char *verb);
/* Whether the target is CPUs or every task. */
bool target_is_machine_wide(const struct target *target);
/*
 * Whether the target is the command that we run, and not something that runs
 * already.
 */
bool target_is_command(const struct target *target);
/* Sets @cpus to those that a machine-wide target has now. */
void target_list_cpus(const struct target *target, struct cpu_list *cpus);
/* Goes on without the task at @index of @pids, which has exited. */
void target_drop(struct target *target, size_t index);
/* Adds a note for each of those. */
void target_note_gone(const struct target *target, struct pmcs_notes *notes);
/* Returns how many leases it takes: one for each task of -p or -t, or else one. */
size_t target_leases(const struct target *target);
/*
 * Returns the request for lease @index, as yet without events. @child runs the
 * command.
 */
struct pmc_lease_request target_request(const struct target *target,
					size_t index, pid_t child);

/* Why a command's result is incomplete, in a recording and in rabbit's runs. */
#define FAILED_NOTE \
	"the command did not exit with status 0, so it may not have done all its work"
#define LEFT_RUNNING_NOTE \
	"the command left processes running, whose later work is not counted; have it wait for them"

#endif /* TOOLS_LIB_TARGET_H */
