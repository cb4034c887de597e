// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the CPUs that pmcdev doctor may use, chooses one of each type of core to
 * check, and moves between them.  doctor.h describes each call.
 */
#include <cpuid.h>
#include <errno.h>
#include <string.h>

#include "doctor.h"

#define CPUID_CORE_TYPE 0x1a

struct affinity {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

bool move_task(pid_t pid, int cpu)
{
	struct affinity only = { 0 };

	CPU_SET_S(cpu, sizeof(only), only.sets);
	return !sched_setaffinity(pid, sizeof(only), only.sets);
}

/*
 * A check counts this call, so it must not read a clock, whose number of
 * instructions varies.  That is why the parent times it, by doctor->moves.
 */
bool move_to(int cpu)
{
	bool moved;

	doctor->last_cpu = cpu;
	doctor->moves++;
	moved = move_task(0, cpu);
	doctor->moves++;
	return moved;
}

static struct affinity allowed;

/*
 * The scheduler thinks that a CPU with only one real-time thread is lightly
 * loaded.  Unless we are pinned, it would put us or a new child there, to
 * starve.
 */
void stay_on_this_cpu(void)
{
	if (sched_getaffinity(0, sizeof(allowed), allowed.sets))
		die("cannot tell which CPUs may be used: %s", strerror(errno));
	move_task(0, sched_getcpu());
}

/*
 * Removes the occupied CPUs from those that we may use.  If that would leave
 * none, the kernel refuses the mask, and nothing changes.
 */
static void avoid_occupied(void)
{
	struct affinity rest = allowed;

	for_each_cpu(cpu, &doctor->occupied)
		CPU_CLR_S(cpu, sizeof(rest), rest.sets);
	if (!sched_setaffinity(0, sizeof(rest), rest.sets))
		allowed = rest;
	move_task(0, sched_getcpu());
}

/*
 * Lists the allowed CPUs.  The current one comes first, since the scheduler has
 * found room for us there.
 */
static void list_cpus(void)
{
	int first = sched_getcpu();

	for (int i = 0; i < MAX_CPUS; i++) {
		int cpu = ((first < 0 ? 0 : first) + i) % MAX_CPUS;

		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed.sets))
			doctor->cpus[doctor->nr_cpus++] = cpu;
	}
}

/* Moves to @cpu, and returns its type of core if that has no CPU yet; else NULL. */
static struct core_kind *new_kind(int cpu)
{
	const struct pmc_info *info = &doctor->info;
	unsigned int id = info->out_types[0].id, b, c, d;

	if (!move_to(cpu) ||
	    (info->out_nr_types > 1 && id &&
	     !__get_cpuid_count(CPUID_CORE_TYPE, 0, &id, &b, &c, &d)))
		return NULL;
	for (uint32_t type = 0; type < info->out_nr_types; type++)
		if (info->out_types[type].id == id)
			return doctor->cores[type].cpu < 0 ?
				       &doctor->cores[type] :
				       NULL;
	return NULL;
}

/* Gives each type of core a CPU, and moves those to the front of doctor->cpus. */
static void find_kinds(const void *unused __attribute__((unused)))
{
	uint32_t nr_types = doctor->info.out_nr_types, found = 0;

	for (unsigned int i = 0; i < doctor->nr_cpus && found < nr_types; i++) {
		struct core_kind *core = new_kind(doctor->cpus[i]);

		if (!core)
			continue;
		core->cpu = doctor->cpus[i];
		core->advertised = pmcs_advertised_counters();
		doctor->cpus[i] = doctor->cpus[found];
		doctor->cpus[found++] = core->cpu;
	}
}

void choose_cpus(void)
{
	avoid_occupied();
	list_cpus();
	for (uint32_t type = 0; type < doctor->info.out_nr_types; type++)
		doctor->cores[type] = (struct core_kind){
			.type = type,
			.name = pmc_core_name(&doctor->info, type),
			.cpu = -1,
		};
	/*
	 * If this hangs, the types that it has not found are reported as out of
	 * reach.
	 */
	run_in_child(find_kinds, NULL, PATIENCE_S);
}
