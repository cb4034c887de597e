// SPDX-License-Identifier: GPL-2.0
/*
 * Finds real-time threads that never sleep, such as those that poll a device,
 * for pmcdev doctor.  We say that such a thread "occupies" its CPU.  An ordinary
 * task gets that CPU for a twentieth of each second, or never if the kernel's
 * throttling of real-time threads is off.
 */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

/* A thread that runs for this long without sleeping is taken to occupy its CPU. */
#define WATCH_US 300000

/* Fields of a thread's stat file, numbered as in proc(5). */
#define STAT_STATE 3
#define STAT_PARENT 4
#define STAT_USER_TIME 14
#define STAT_SYSTEM_TIME 15
#define STAT_CPU 39
#define STAT_PRIORITY 40
#define STAT_POLICY 41

struct thread {
	/* /proc/PID/task/TID */
	const char *directory;
	char comm[64];
	long tid, cpu, priority, policy, sleeps, ticks;
	bool is_runnable, is_the_modules;
};

/* Some threads that the report tells of together.  It names only the first. */
struct group {
	struct thread first;
	unsigned int count;
};

/*
 * All the threads that occupy a CPU; those on a CPU that the NMI watchdog
 * watches; and those whose priority keeps even the module's threads from
 * running.
 */
static struct group occupying, watched, topmost;

/*
 * The priority of the module's own threads.  It is only 50 on old kernels, so we
 * take it from one of them if we find one.
 */
static long module_priority = 99;

/*
 * Fills in @thread from its stat file.  Returns false unless it is a real-time
 * one.
 */
static bool read_stat(struct thread *thread)
{
	char path[64], line[1024], *comm, *rest, *fields[STAT_POLICY + 1];

	snprintf(path, sizeof(path), "%s/stat", thread->directory);
	pmcs_read_line(path, line, sizeof(line));
	/* The name is in brackets, and may hold brackets and spaces itself. */
	comm = strchr(line, '(');
	rest = strrchr(line, ')');
	if (!comm || !rest || rest[1] != ' ')
		return false;
	*rest = '\0';
	rest += 2;
	for (int i = STAT_STATE; i <= STAT_POLICY; i++)
		fields[i] = strsep(&rest, " ");
	if (!fields[STAT_POLICY])
		return false;
	snprintf(thread->comm, sizeof(thread->comm), "%s", comm + 1);
	/* row_finding() would take a semicolon for the start of the remedy. */
	for (char *at = thread->comm; (at = strchr(at, ';'));)
		*at = '?';
	thread->tid = strtol(line, NULL, 10);
	thread->is_runnable = *fields[STAT_STATE] == 'R';
	thread->is_the_modules = !strcmp(fields[STAT_PARENT], "2") &&
				 !strncmp(thread->comm, "pmcdev/", 7);
	thread->ticks = strtol(fields[STAT_USER_TIME], NULL, 10) +
			strtol(fields[STAT_SYSTEM_TIME], NULL, 10);
	thread->cpu = strtol(fields[STAT_CPU], NULL, 10);
	thread->priority = strtol(fields[STAT_PRIORITY], NULL, 10);
	thread->policy = strtol(fields[STAT_POLICY], NULL, 10);
	return thread->policy == SCHED_FIFO || thread->policy == SCHED_RR;
}

/*
 * Returns how often the thread has given up its CPU willingly, or -1 if it is
 * gone.
 */
static long count_sleeps(const struct thread *thread)
{
	static const char key[] = "voluntary_ctxt_switches:";
	char path[64], line[256];
	long sleeps = -1;
	FILE *status;

	snprintf(path, sizeof(path), "%s/status", thread->directory);
	status = fopen(path, "re");
	if (!status)
		return -1;
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			sleeps = strtol(line + strlen(key), NULL, 10);
	fclose(status);
	return sleeps;
}

static void join(struct group *group, const struct thread *thread)
{
	if (!group->count++)
		group->first = *thread;
}

static void note_occupier(const struct thread *thread)
{
	bool watchdog_in_use = doctor->watchdog.on ||
			       (doctor->info.out_state &
				PMC_INFO_PAUSED_WATCHDOG);

	doctor->occupied.bits[thread->cpu / 8] |= 1U << thread->cpu % 8;
	join(&occupying, thread);
	if (watchdog_in_use && has_cpu(&doctor->watchdog.cpus, thread->cpu))
		join(&watched, thread);
	/* SCHED_RR shares the CPU with threads of the same priority. */
	if (thread->priority >= module_priority + (thread->policy == SCHED_RR))
		join(&topmost, thread);
}

void find_realtime_threads(void)
{
	struct thread *suspects = NULL;
	glob_t all = { 0 };
	size_t count = 0;

	glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &all);
	for (size_t i = 0; i < all.gl_pathc; i++) {
		struct thread thread = { .directory = all.gl_pathv[i] };

		if (!read_stat(&thread))
			continue;
		if (thread.is_the_modules)
			module_priority = thread.priority;
		if (!thread.is_runnable)
			continue;
		thread.sleeps = count_sleeps(&thread);
		suspects = must_realloc(suspects, count + 1, sizeof(thread));
		suspects[count++] = thread;
	}
	/* If we are a real-time thread ourselves, this sleep also rules us out. */
	if (count)
		usleep(WATCH_US);
	for (size_t i = 0; i < count; i++) {
		struct thread *thread = &suspects[i];
		long ticks = thread->ticks;

		/* A thread that used no time was only waiting behind another. */
		if (read_stat(thread) && thread->is_runnable &&
		    thread->ticks > ticks &&
		    count_sleeps(thread) == thread->sleeps)
			note_occupier(thread);
	}
	free(suspects);
	globfree(&all);
}

static bool throttling_is_off(void)
{
	char runtime[16];

	pmcs_read_line("/proc/sys/kernel/sched_rt_runtime_us", runtime,
		       sizeof(runtime));
	return !strcmp(runtime, "-1");
}

bool any_cpu_is_occupied(void)
{
	return occupying.count;
}

bool pausing_would_stall(void)
{
	return doctor->watchdog.stuck ||
	       (doctor->watchdog.on && watched.count && throttling_is_off());
}

/* Returns a phrase about the group, which is valid until the next call. */
static const char *describe(const struct group *group)
{
	const struct thread *first = &group->first;
	static char text[192];
	char others[48] = "";

	if (group->count > 1)
		snprintf(others, sizeof(others), " (1 of %u such threads)",
			 group->count);
	snprintf(text, sizeof(text),
		 "thread %ld (%s) occupies CPU %ld at %s %ld%s", first->tid,
		 first->comm, first->cpu,
		 first->policy == SCHED_FIFO ? "SCHED_FIFO" : "SCHED_RR",
		 first->priority, others);
	return text;
}

void check_realtime(void)
{
	if (!occupying.count)
		row_pass("no real-time thread in sight occupies a CPU");
	else if (!watched.count && !topmost.count)
		row_pass("%s, so the checks keep away from there",
			 describe(&occupying));
	if (watched.count)
		row_finding(
			WARN, "real-time-delays-watchdog",
			"%s: a first lease stops the NMI watchdog, if only for a moment, which waits for each CPU to run an ordinary kernel worker, here %s, so regions may fall back to times alone; before such threads start, run 'sudo sysctl kernel.nmi_watchdog=0', or take their CPUs out of kernel.watchdog_cpumask",
			describe(&watched),
			throttling_is_off() ?
				"perhaps for ever (real-time throttling is off)" :
				"for up to some seconds");
	if (topmost.count)
		row_finding(
			WARN, "real-time-top-priority",
			"%s: nothing of the module's can run ahead of it, so its process reads counters by system call, not by rdpmc; give it %ld or lower, as with 'sudo chrt -f -p %ld %ld'",
			describe(&topmost), module_priority - 1,
			module_priority - 1, topmost.first.tid);
}
