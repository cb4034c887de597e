// SPDX-License-Identifier: GPL-2.0
/* A byte that chooses the CPU, then a list of events. */
#include <ctype.h>

#include <pmcdev/plan.h>

#include "harness.h"

/* What the module would refuse, or /proc could not show. */
static void check_event(const struct pmc_info *info,
			const struct pmc_event *event)
{
	uint64_t anywhere = 0;

	CHECK(*event->name && memchr(event->name, '\0', PMC_NAME_SIZE));
	for (const char *c = event->name; *c; c++)
		CHECK(*c > ' ' && *c <= '~' && *c != '@');
	CHECK(event->flags & (PMC_EVENT_USER | PMC_EVENT_KERNEL));
	for (unsigned int i = 0; i < PMC_MAX_CORE_TYPES; i++) {
		const struct pmc_encoding *encoding = &event->encoding[i];

		CHECK(!(encoding->counters & ~info->out_types[i].counters));
		CHECK(!(encoding->config & ~info->out_types[i].config_mask));
		anywhere |= encoding->counters;
	}
	CHECK(anywhere);
}

static void check_name(const struct pmc_info *info, char *name)
{
	struct pmc_event event, again;

	if (!succeeded(pmc_event_parse(info, name, &event, sizeof(event))))
		return;
	check_event(info, &event);

	/* Letter case does not matter. */
	for (char *c = name; *c; c++)
		*c = (char)toupper(*c);
	CHECK(!pmc_event_parse(info, name, &again, sizeof(again)));
	CHECK(!memcmp(event.encoding, again.encoding, sizeof(event.encoding)));
	CHECK(event.flags == again.flags && event.period == again.period);
}

static void parse(char *text, size_t size)
{
	const struct pmc_info info = cpu_for(*text);
	const char *list = text + !!size, *group = NULL;
	pmc_plan_t *plan = pmc_plan_new(&info);
	char name[PMC_NAME_SIZE];
	bool added;

	CHECK(plan);
	added = succeeded(
		pmc_plan_add_events(plan, list, PMC_PLAN_KEEP_ABSENT));
	CHECK(added == (pmc_plan_items(plan) > 0));
	pmc_plan_free(plan);

	while (added && list) {
		CHECK(!pmc_plan_next(&list, &group, name, sizeof(name)));
		check_name(&info, name);
	}
}

void fuzz(char *text, size_t size)
{
	without_leaks(parse, text, size);
}
