// SPDX-License-Identifier: GPL-2.0
/* An option file, which is also the list of events that rabbit reads. */
#include <limits.h>

#include "harness.h"

static bool load(pmc_control_t *ctl, const char *text, size_t size)
{
	const char *path = file_with(0, text, size);
	bool loaded;

	pmc_control_init(ctl);
	loaded = succeeded(pmc_control_set(ctl, "file", path));
	CHECK(loaded || strstr(pmc_error(), path));
	return loaded;
}

static void check_control(const pmc_control_t *ctl)
{
	char path[PATH_MAX];

	CHECK(ctl->nr_events && ctl->nr_events <= PMC_MAX_EVENTS);
	CHECK(pmc_control_sets(ctl) <= PMC_MAX_SETS && !ctl->events[0].set);
	for (uint32_t i = 1; i < ctl->nr_events; i++) {
		unsigned int step = ctl->events[i].set - ctl->events[i - 1].set;

		CHECK(*ctl->events[i].name && step <= 1);
		CHECK(ctl->events[i].line >= ctl->events[i - 1].line);
	}
	succeeded(pmc_output_name(ctl->output, path, sizeof(path)));
}

/* It means the same when it has been saved on Windows. */
static void check_line_ends(const pmc_control_t *ctl, const char *text)
{
	char *other = malloc(2 * strlen(text) + 1), *to = other;
	static pmc_control_t again;

	CHECK(other);
	for (const char *c = text; *c; c++) {
		if (*c == '\n' && (c == text || c[-1] != '\r'))
			*to++ = '\r';
		*to++ = *c;
	}
	CHECK(load(&again, other, to - other));
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both were zeroed. */
	CHECK(!memcmp(ctl, &again, sizeof(again)));
	free(other);
}

static void parse(char *text, size_t size)
{
	/* Small, so that a list can outgrow them. */
	char events[128], metrics[32];
	static pmc_control_t ctl;

	succeeded(pmc_events_from_file(file_with(0, text, size), events,
				       sizeof(events), metrics,
				       sizeof(metrics)));
	if (!load(&ctl, text, size))
		return;
	check_control(&ctl);
	check_line_ends(&ctl, text);
}

void fuzz(char *text, size_t size)
{
	without_leaks(parse, text, size);
}
