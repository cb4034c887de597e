// SPDX-License-Identifier: GPL-2.0
/* An every-task lease whose default events leave room for others, or a view of one. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "watch.h"

/* In user mode, so that every reader may see them. The first matter most. */
static const char *const default_events[] = {
	"instructions:u",
	"cycles:u",
	"branch-misses:u",
};

bool lease_is_watch(const struct pmc_lease_info *lease)
{
	return lease->target == PMC_TARGET_ALL_TASKS &&
	       !strcmp(lease->comm, WATCH_COMM);
}

bool find_lease(int fd, uint64_t id, struct pmc_lease_info *lease)
{
	size_t count;
	struct pmc_lease_info *leases = list_leases(fd, &count);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++) {
		found = leases[i].id == id;
		*lease = leases[i];
	}
	free(leases);
	return found;
}

int general_counters(const struct pmc_info *info)
{
	int least = PMC_FIXED_BASE;

	for (uint32_t i = 0; i < info->out_nr_types; i++) {
		const struct pmc_core_type *type = &info->out_types[i];
		int count = __builtin_popcountll(
			type->counters & ~type->firmware & PMC_ALL_GENERAL);

		if (count < least)
			least = count;
	}
	return least;
}

static bool is_monitor(const struct pmc_lease_info *lease)
{
	return lease_is_watch(lease) || !strcmp(lease->comm, EXPORT_COMM);
}

int monitor_share(int fd, const struct pmc_info *info, int wanted)
{
	int left = general_counters(info) / 2;
	size_t count;
	struct pmc_lease_info *leases = list_leases(fd, &count);

	for (size_t i = 0; i < count; i++)
		if (is_monitor(&leases[i]))
			left -= __builtin_popcountll(leases[i].counters[0] &
						     PMC_ALL_GENERAL);
	free(leases);
	if (wanted > left)
		wanted = left;
	return wanted > 1 ? wanted : 1;
}

void all_tasks_add_events(struct all_tasks *lease, const char *list)
{
	lease->chosen = true;
	while (list) {
		char *name;

		if (lease->nr_events == PMC_SET_EVENTS)
			die("more than %d events; count fewer at a time",
			    PMC_SET_EVENTS);
		name = lease->typed[lease->nr_events];
		must(pmc_event_next(&list, name, PMC_NAME_SIZE));
		for (uint32_t i = 0; i < lease->nr_events; i++)
			if (!strcmp(lease->typed[i], name))
				die("event '%s' is given twice; give it once",
				    name);
		lease->nr_events++;
	}
}

static void encode_chosen(struct all_tasks *lease)
{
	events_parse(&lease->info, lease->typed, lease->nr_events,
		     lease->events);
	/* Nothing here reads samples. */
	for (uint32_t i = 0; i < lease->nr_events; i++) {
		lease->events[i].flags &= PMC_EVENT_USER | PMC_EVENT_KERNEL;
		lease->events[i].period = 0;
	}
}

/* By core type, the fixed counters that nobody has. */
static void find_free_fixed(const struct all_tasks *lease, uint64_t *fixed)
{
	size_t count;
	struct pmc_lease_info *leases = list_leases(lease->fd, &count);

	for (size_t type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		fixed[type] = ~(PMC_ALL_GENERAL |
				lease->info.out_types[type].firmware);
		for (size_t i = 0; i < count; i++)
			fixed[type] &= ~leases[i].counters[type];
	}
	free(leases);
}

/* Left to itself, the module might seat @event on a general counter. */
static bool confine(struct pmc_event *event, const uint64_t *counters,
		    uint32_t nr_types)
{
	for (uint32_t type = 0; type < nr_types; type++)
		if (!(event->encoding[type].counters & counters[type]))
			return false;
	for (uint32_t type = 0; type < nr_types; type++)
		event->encoding[type].counters &= counters[type];
	return true;
}

static PRINTF(2) void add_to_note(struct all_tasks *lease, const char *format,
				  ...)
{
	size_t used = strlen(lease->note);
	va_list args;

	va_start(args, format);
	vsnprintf(lease->note + used, sizeof(lease->note) - used, format, args);
	va_end(args);
}

static void add_sentence(struct all_tasks *lease, const char *sentence)
{
	if (*sentence)
		add_to_note(lease, "%s%s", *lease->note ? ". " : "", sentence);
}

static void note_caveats(struct all_tasks *lease)
{
	char *caveats = events_caveats(&lease->info, lease->events,
				       lease->nr_events);

	add_sentence(lease, caveats);
	free(caveats);
}

static void encode_defaults(struct all_tasks *lease, int share)
{
	uint64_t fixed[PMC_MAX_CORE_TYPES];

	find_free_fixed(lease, fixed);
	lease->nr_events = 0;
	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++) {
		struct pmc_event *event = &lease->events[lease->nr_events];

		must(pmc_event_parse(&lease->info, default_events[i], event,
				     sizeof(*event)));
		if (confine(event, fixed, lease->info.out_nr_types) ||
		    share-- > 0)
			lease->nr_events++;
		else
			add_to_note(
				lease, "%s%s",
				*lease->note ?
					", " :
					"left out to keep counters free for others: ",
				event->name);
	}
	if (*lease->note)
		add_to_note(lease, "; choose the events with -e");
}

int all_tasks_take(struct all_tasks *lease, int share)
{
	char notice[PMC_MESSAGE_SIZE] = "";
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = lease->flags | PMC_LEASE_START,
		.target = PMC_TARGET_ALL_TASKS,
		.events = (uintptr_t)lease->events,
		.event_size = sizeof(lease->events[0]),
		.cpus = (uintptr_t)lease->cpus,
		.cpus_size = lease->cpus ? sizeof(*lease->cpus) : 0,
		.max_exited = lease->max_exited,
	};
	int ret;

	*lease->note = '\0';
	if (lease->chosen)
		encode_chosen(lease);
	else
		encode_defaults(lease, share > 1 ? share : 1);
	request.nr_events = lease->nr_events;

	/* No falling back to user mode: readers tell the mode from the name. */
	ret = lease->chosen ? pmc_lease_take(lease->fd, &request) :
			      pmc_lease_fit(lease->fd, &request, PMC_FIT_SHRINK,
					    notice, sizeof(notice));
	lease->reason = request.out_reason;
	if (ret)
		return ret;
	lease->id = request.out_holder.id;
	lease->nr_events = request.nr_events;
	add_sentence(lease, notice);
	note_caveats(lease);
	return 0;
}

bool all_tasks_adopt(struct all_tasks *lease,
		     const struct pmc_lease_info *watch)
{
	struct pmc_event events[PMC_SET_EVENTS];
	struct pmc_events_request request = {
		.size = sizeof(request),
		.id = watch->id,
		.events = (uintptr_t)events,
		.capacity = ARRAY_SIZE(events),
		.event_size = sizeof(events[0]),
	};
	bool sees_kernel = lease->info.out_state & PMC_INFO_PRIVILEGED ||
			   watch->flags & PMC_LEASE_PUBLISH;

	if (pmc_device_events(lease->fd, &request))
		return false;
	lease->id = watch->id;
	lease->nr_events = 0;
	for (uint32_t i = 0; i < watch->nr_events; i++)
		if (sees_kernel || !(events[i].flags & PMC_EVENT_KERNEL))
			lease->events[lease->nr_events++] = events[i];
	snprintf(lease->note, sizeof(lease->note), "%s",
		 lease->nr_events < watch->nr_events ?
			 "the watch does not publish its kernel-mode events" :
			 "");
	note_caveats(lease);
	return lease->nr_events;
}

bool all_tasks_view(const struct all_tasks *lease)
{
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = lease->flags,
		.target = PMC_TARGET_VIEW,
		.viewed = lease->id,
		.max_exited = lease->max_exited,
	};
	int ret = pmc_lease_take(lease->fd, &request);

	return ret != -ENOENT && !must(ret);
}
