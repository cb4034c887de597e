// SPDX-License-Identifier: GPL-2.0
/* How watch, top and export share the counters. sharing.h describes each call. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "sharing.h"

/* In user mode, so that every reader may see them. The last are left out first. */
#define DEFAULT_EVENTS "instructions:u,cycles:u,branch-misses:u"

bool lease_is_watch(const struct pmc_lease_info *lease)
{
	return lease->target == PMC_TARGET_ALL_TASKS &&
	       !strcmp(lease->comm, WATCH_COMM);
}

/*
 * It asks each time, since the module learns what firmware holds when it takes the
 * PMU.
 */
int general_counters(int fd)
{
	struct pmc_info info = { .size = sizeof(info) };
	int least = PMC_FIXED_BASE;

	must(pmc_device_info(fd, &info));
	for (uint32_t i = 0; i < info.out_nr_types; i++) {
		const struct pmc_core_type *type = &info.out_types[i];
		int count = __builtin_popcountll(
			type->counters & ~type->firmware & PMC_ALL_GENERAL);

		least = MIN(least, count);
	}
	return least;
}

int background_share(int fd, int wanted)
{
	int left = general_counters(fd) / 2;
	size_t count;
	struct pmc_lease_info *leases = list_leases(fd, &count);

	for (size_t i = 0; i < count; i++)
		if (lease_is_watch(&leases[i]) ||
		    !strcmp(leases[i].comm, EXPORT_COMM))
			left -= __builtin_popcountll(leases[i].counters[0] &
						     PMC_ALL_GENERAL);
	free(leases);
	wanted = MIN(wanted, left);
	return MAX(wanted, 1);
}

/* It asks afresh, since the module may fail to serve perf when it takes the PMU. */
const char *cost_to_perf(void)
{
	struct pmc_info info;

	close(open_device(&info));
	if (info.out_state & PMC_INFO_SERVES_PERF)
		return "perf has only the other counters, and no precise sampling or branch records,";
	return "perf's hardware events and the NMI watchdog are off";
}

void task_events_parse(struct event_list *list, const char *text)
{
	event_list_parse(list, text, EVENTS_KEEP_MODE);
	if (list->count > PMC_SET_EVENTS)
		die("more than %d events; count fewer at a time",
		    PMC_SET_EVENTS);
	for (size_t i = 0; i < list->count; i++)
		for (size_t j = 0; j < i; j++)
			if (!strcmp(list->at[i].name, list->at[j].name))
				die("event '%s' is given twice; give it once",
				    list->at[i].name);
}

int task_lease_take(struct leases *leases, struct selection *selection,
		    const struct event_list *list, struct lease_options options)
{
	if (list->count) {
		selection_add(selection, list);
		options.max_general = NULL;
	} else {
		selection_add_text(selection, DEFAULT_EVENTS,
				   PMC_PLAN_OPTIONAL);
	}
	options.flags |= PMC_LEASE_START;
	return leases_take(leases, selection, &options);
}
