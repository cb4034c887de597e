// SPDX-License-Identifier: MIT
/* pmc_control_t: what to measure, from the program, variables and options. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define OPTION_PREFIX "--pmc-"
#define KNOWN_FLAGS \
	(PMC_CONTROL_STRICT | PMC_CONTROL_IOCTL | PMC_CONTROL_WHOLE_PMU)

_Static_assert(sizeof(pmc_control_t) == 24576, "the size is ABI");

/* FNV-1a, over each name with its NUL and its mode. */
uint64_t pmci_signature(const pmc_control_t *ctl)
{
	const uint64_t prime = 0x100000001b3;
	uint64_t hash = 0xcbf29ce484222325;

	for (uint32_t i = 0; i < ctl->nr_events; i++) {
		const char *c = ctl->events[i].name;

		do
			hash = (hash ^ (unsigned char)*c) * prime;
		while (*c++);
		hash = (hash ^ ctl->events[i].mode) * prime;
	}
	return (hash & ~SIGNATURE_EVENTS) | ctl->nr_events;
}

/* Keeps a failure for pmc_open(), which must not count something else. */
static int remember(pmc_control_t *ctl, int ret)
{
	ctl->error = -ret;
	if (ret)
		snprintf(ctl->message, sizeof(ctl->message), "%s", pmc_error());
	return ret;
}

static int split_events(pmc_control_t *ctl, const char *list)
{
	memset(ctl->events, 0, sizeof(ctl->events));
	ctl->is_default = false;
	for (ctl->nr_events = 0; list; ctl->nr_events++) {
		int ret;

		if (ctl->nr_events == PMC_SET_EVENTS)
			return pmci_fail(
				E2BIG,
				"the list has more than %d events; count fewer at a time",
				PMC_SET_EVENTS);
		ret = pmc_event_next(&list, ctl->events[ctl->nr_events].name,
				     sizeof(ctl->events[0].name));
		if (ret)
			return ret;
	}
	return 0;
}

int pmc_control_set_events(pmc_control_t *ctl, const char *list)
{
	return remember(ctl, split_events(ctl, list ? list : ""));
}

void pmc_control_init(pmc_control_t *ctl)
{
	memset(ctl, 0, sizeof(*ctl));
	split_events(ctl, PMC_DEFAULT_EVENTS);
	ctl->is_default = true;
}

uint32_t pmc_control_flags(const pmc_control_t *ctl)
{
	return ctl->flags;
}

int pmc_control_set_flags(pmc_control_t *ctl, uint32_t flags)
{
	if (flags & ~KNOWN_FLAGS)
		return pmci_fail(EINVAL,
				 "unknown flags %#x; use only PMC_CONTROL_*",
				 flags & ~KNOWN_FLAGS);
	ctl->flags = flags;
	return 0;
}

struct settings {
	const char *events, *strict;
};

/* A privileged program does not take orders from its caller's environment. */
static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* Returns how many of the @left arguments at @args the option takes up. */
static int take_option(struct settings *settings, char **args, int left)
{
	const char *name = args[0] + strlen(OPTION_PREFIX);

	if (!strcmp(name, "strict")) {
		settings->strict = "1";
		return 1;
	}
	if (!strncmp(name, "events=", strlen("events="))) {
		settings->events = name + strlen("events=");
		return 1;
	}
	if (strcmp(name, "events") != 0)
		return pmci_fail(
			EINVAL,
			"unknown option '%.64s'; use --pmc-events=LIST or --pmc-strict",
			args[0]);
	if (left < 2 || args[1][0] == '-')
		return pmci_fail_literal(
			EINVAL,
			"--pmc-events has no value; give a list such as cycles,instructions:u");
	settings->events = args[1];
	return 2;
}

/* Takes out bad options too, so that a program that goes on never sees them. */
static int take_options(struct settings *settings, int *argc, char **argv)
{
	int from = 1, to = 1, ret = 0;

	while (from < *argc && strcmp(argv[from], "--") != 0) {
		int taken;

		if (strncmp(argv[from], OPTION_PREFIX, strlen(OPTION_PREFIX)) !=
		    0) {
			argv[to++] = argv[from++];
			continue;
		}
		taken = take_option(settings, argv + from, *argc - from);
		if (taken < 0)
			ret = taken;
		from += taken < 0 ? 1 : taken;
	}
	while (from < *argc)
		argv[to++] = argv[from++];
	if (to < *argc) {
		argv[to] = NULL;
		*argc = to;
	}
	return ret;
}

static int apply(pmc_control_t *ctl, const struct settings *settings)
{
	if (settings->strict && !strcmp(settings->strict, "1"))
		ctl->flags |= PMC_CONTROL_STRICT;
	else if (settings->strict && strcmp(settings->strict, "0") != 0)
		return pmci_fail(EINVAL,
				 "PMC_STRICT is '%.64s'; set it to 0 or 1",
				 settings->strict);
	return settings->events ? split_events(ctl, settings->events) : 0;
}

int pmc_getargs(pmc_control_t *ctl, int *argc, char **argv)
{
	struct settings settings = {
		.events = variable("PMC_EVENTS"),
		.strict = variable("PMC_STRICT"),
	};
	int ret = argc && argv ? take_options(&settings, argc, argv) : 0;

	pmc_control_init(ctl);
	return remember(ctl, ret ? ret : apply(ctl, &settings));
}
