// SPDX-License-Identifier: MIT
/*
 * Filling in a pmc_control_t: the public pmc_control_*() functions, and the table
 * of settings through which getargs.c and option files change one.  control.h
 * describes the members.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "handle/control.h"
#include "support/words.h"

#define KNOWN_FLAGS                                                       \
	(PMC_CONTROL_STRICT | PMC_CONTROL_IOCTL | PMC_CONTROL_WHOLE_PMU | \
	 PMC_CONTROL_SUBTRACT | PMC_CONTROL_SERIALIZE)

_Static_assert(sizeof(pmc_control_t) == 24576, "the size is ABI");

const struct setting pmci_settings[NR_KEYS] = {
	[KEY_FILE] = { "file", "PMC_FILE", 0 },
	[KEY_EVENTS] = { "events", "PMC_EVENTS", 0 },
	[KEY_METRICS] = { "metrics", "PMC_METRICS", 0 },
	[KEY_OUTPUT] = { "output", "PMC_OUTPUT", 0 },
	[KEY_FORMAT] = { "format", "PMC_FORMAT", 0 },
	[KEY_STRICT] = { "strict", "PMC_STRICT", PMC_CONTROL_STRICT },
	[KEY_SUBTRACT] = { "subtract", "PMC_SUBTRACT", PMC_CONTROL_SUBTRACT },
	[KEY_SERIALIZE] = { "serialize", "PMC_SERIALIZE",
			    PMC_CONTROL_SERIALIZE },
};

int pmci_find_key(const char *name, size_t length)
{
	for (int key = 0; key < NR_KEYS; key++)
		if (pmcs_is_word(name, length, pmci_settings[key].name))
			return key;
	return pmcs_is_word(name, length, "serialise") ? KEY_SERIALIZE : -1;
}

unsigned int pmc_control_sets(const pmc_control_t *ctl)
{
	return ctl->nr_events ? ctl->events[ctl->nr_events - 1].set + 1 : 0;
}

struct span pmci_set_events(const pmc_control_t *ctl, uint32_t set)
{
	struct span span = { 0 };

	for (uint32_t i = 0; i < ctl->nr_events; i++) {
		span.first += ctl->events[i].set < set;
		span.count += ctl->events[i].set == set;
	}
	return span;
}

struct span pmci_set_terms(const pmc_control_t *ctl, uint32_t set)
{
	struct span span = { 0 };

	for (uint32_t i = 0; i < ctl->nr_terms; i++) {
		span.first += ctl->events[ctl->terms[i].event].set < set;
		span.count += ctl->events[ctl->terms[i].event].set == set;
	}
	return span;
}

uint64_t pmci_signature(const pmc_control_t *ctl, uint32_t set)
{
	struct span span = pmci_set_events(ctl, set);
	uint64_t hash = HASH_START;

	for (uint32_t i = span.first; i < span.first + span.count; i++)
		hash = pmcs_hash_word(pmcs_hash_text(hash, ctl->events[i].name),
				      ctl->events[i].mode);
	return (hash & ~SIGNATURE_EVENTS) | span.count;
}

uint64_t pmci_control_hash(const pmc_control_t *ctl)
{
	uint64_t hash = pmcs_hash_text(HASH_START, ctl->metrics);

	for (uint32_t i = 0; i < ctl->nr_events; i++) {
		hash = pmcs_hash_text(hash, ctl->events[i].name);
		hash = pmcs_hash_word(hash, ctl->events[i].set);
	}
	return pmcs_hash_word(hash, ctl->flags);
}

int pmci_control_keep_error(pmc_control_t *ctl, int ret)
{
	if (ret < 0) {
		ctl->error = -ret;
		snprintf(ctl->message, sizeof(ctl->message), "%s", pmc_error());
	}
	return ret;
}

int pmci_control_check(const pmc_control_t *ctl)
{
	if (ctl->error)
		return pmci_fail(ctl->error, "%s", ctl->message);
	if (!ctl->nr_events || ctl->nr_events > PMC_MAX_EVENTS)
		return pmci_fail_literal(
			EINVAL,
			"the control is not initialised; call pmc_getargs() or pmc_control_init() first");
	return 0;
}

static int fail_length(int limit, const char *what)
{
	return pmci_fail(E2BIG,
			 "the list has more than %d %s; count fewer at a time",
			 limit, what);
}

/*
 * Appends the events of @list to @ctl as set number @set.  perf's braces for groups
 * are accepted and ignored, since a set is always counted together.
 */
static int add_set(pmc_control_t *ctl, const char *list, uint32_t set)
{
	const char *group = NULL;

	for (uint32_t count = 0; list; count++) {
		int ret;

		if (count == PMC_SET_EVENTS)
			return fail_length(PMC_SET_EVENTS, "events in a set");
		if (set == PMC_MAX_SETS)
			return fail_length(PMC_MAX_SETS, "sets");
		if (ctl->nr_events == PMC_MAX_EVENTS)
			return fail_length(PMC_MAX_EVENTS, "events in all");
		ret = pmc_plan_next(&list, &group,
				    ctl->events[ctl->nr_events].name,
				    sizeof(ctl->events[0].name));
		if (ret)
			return ret;
		ctl->events[ctl->nr_events++].set = set;
	}
	return 0;
}

static int set_events(pmc_control_t *ctl, const char *list)
{
	char *copy = strdup(list), *rest = copy;
	int ret = copy ? 0 : pmci_fail_no_memory();

	memset(ctl->events, 0, sizeof(ctl->events));
	ctl->nr_events = ctl->nr_terms = 0;
	ctl->is_default = false;
	for (uint32_t set = 0; !ret && rest; set++)
		ret = add_set(ctl, strsep(&rest, ";"), set);
	free(copy);
	return ret;
}

static int set_text(char *to, size_t size, const char *value,
		    const char *source)
{
	if (strlen(value) >= size)
		return pmci_fail(E2BIG,
				 "%s is too long; keep it under %zu bytes",
				 source, size);
	memcpy(to, value, strlen(value) + 1);
	return 0;
}

static int set_format(pmc_control_t *ctl, const char *value, const char *source)
{
	static const char names[][5] = {
		[PMC_FORMAT_TEXT] = "text",
		[PMC_FORMAT_CSV] = "csv",
		[PMC_FORMAT_JSON] = "json",
	};

	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
		if (pmcs_is_word(value, strlen(value), names[i])) {
			ctl->format = i;
			return 0;
		}
	return pmci_fail(EINVAL, "%s is '%.64s'; set it to text, csv or json",
			 source, value);
}

static int set_switch(pmc_control_t *ctl, uint32_t flag, const char *value,
		      const char *source)
{
	if (strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
		return pmci_fail(EINVAL, "%s is '%.64s'; set it to 0 or 1",
				 source, value);
	ctl->flags = *value == '1' ? ctl->flags | flag : ctl->flags & ~flag;
	return 0;
}

static int set_output(pmc_control_t *ctl, const char *value, const char *source)
{
	for (const char *c = value; (c = strchr(c, '%')); c += 2)
		if (!c[1] || !strchr("hprj%", c[1]))
			return pmci_fail(
				EINVAL,
				"%s has '%.2s'; use %%h, %%p, %%r or %%j, and %%%% for a percent sign",
				source, c);
	return set_text(ctl->output, sizeof(ctl->output), value, source);
}

static int apply_value(pmc_control_t *ctl, enum key key, const char *value,
		       const char *source)
{
	switch (key) {
	case KEY_EVENTS:
		return set_events(ctl, value);
	case KEY_METRICS:
		return set_text(ctl->metrics, sizeof(ctl->metrics), value,
				source);
	case KEY_OUTPUT:
		return set_output(ctl, value, source);
	case KEY_FORMAT:
		return set_format(ctl, value, source);
	default:
		return set_switch(ctl, pmci_settings[key].flag, value, source);
	}
}

static int apply_lines(pmc_control_t *ctl, const struct option_file *file,
		       const char *path)
{
	for (int key = KEY_FILE + 1; key < NR_KEYS; key++) {
		int ret = file->values[key] ?
				  apply_value(ctl, key, file->values[key],
					      pmci_settings[key].name) :
				  0;

		if (ret)
			return pmci_fail_within(-ret, "%s:%u", path,
						file->lines[key]);
	}
	/*
	 * Only pmc_open() can tell whether the events exist, so keep their file and
	 * lines for its error message.
	 */
	if (file->nr_events)
		snprintf(ctl->file, sizeof(ctl->file), "%s", path);
	for (unsigned int i = 0; i < file->nr_events; i++)
		ctl->events[i].line = MIN(file->event_lines[i], UINT16_MAX);
	return 0;
}

int pmci_apply(pmc_control_t *ctl, enum key key, const char *value,
	       const char *source)
{
	struct option_file *file;
	int ret;

	if (key != KEY_FILE)
		return apply_value(ctl, key, value, source);
	ret = pmci_read_option_file(value, &file);
	if (!ret)
		ret = apply_lines(ctl, file, value);
	free(file);
	return ret;
}

int pmc_control_set(pmc_control_t *ctl, const char *name, const char *value)
{
	int key = pmci_find_key(name, strlen(name));

	if (key < 0)
		return pmci_control_keep_error(
			ctl,
			pmci_fail(
				EINVAL,
				"there is no setting '%.64s'; pmc_help() lists them",
				name));
	return pmci_control_keep_error(ctl,
				       pmci_apply(ctl, key, value ?: "", name));
}

int pmc_control_set_events(pmc_control_t *ctl, const char *list)
{
	ctl->error = 0;
	return pmc_control_set(ctl, "events", list);
}

void pmc_control_init(pmc_control_t *ctl)
{
	memset(ctl, 0, sizeof(*ctl));
	add_set(ctl, PMC_DEFAULT_EVENTS, 0);
	ctl->is_default = true;
	ctl->format = FORMAT_BY_NAME;
}

int pmc_control_is_default(const pmc_control_t *ctl)
{
	return ctl->is_default && !*ctl->metrics && !ctl->error;
}

int pmc_control_set_threshold(pmc_control_t *ctl, unsigned int event,
			      uint64_t period)
{
	if (event >= ctl->nr_events)
		return pmci_fail(ENOENT,
				 "there is no event %u; the control has %u",
				 event, ctl->nr_events);
	ctl->events[event].threshold = period;
	/*
	 * The lease may leave out events of a default list, and this one has to
	 * stay.
	 */
	ctl->is_default = false;
	return 0;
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
