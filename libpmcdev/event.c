// SPDX-License-Identifier: MIT
/* Event names, and their encodings on each kind of core. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "internal.h"

#define BOTH_MODES (PMC_EVENT_USER | PMC_EVENT_KERNEL)
#define BLANKS " \t"

static const struct preset {
	const char *name, *alias;
	uint64_t intel, amd; /* selectors */
	uint64_t intel_fixed; /* the fixed counter that counts the same */
	unsigned int intel_bit; /* in arch_events */
	uint64_t amd_15h_counters; /* that family ties events to counters */
} presets[] = {
	{ "cycles", "cpu-cycles", 0x3c, 0x76, PMC_FIXED(1), 0, 0x07 },
	{ "instructions", NULL, 0xc0, 0xc0, PMC_FIXED(0), 1, 0x3f },
	{ "branches", "branch-instructions", 0xc4, 0xc2, 0, 5, 0x3f },
	{ "branch-misses", NULL, 0xc5, 0xc3, 0, 6, 0x3f },
};

/* The terms of cpu/.../. Bits 11:8 of an event go to 35:32, on AMD only. */
static const struct term {
	const char *name;
	unsigned int shift;
	uint64_t intel_max, amd_max;
} terms[] = {
	{ "event", 0, 0xff, 0xfff }, { "umask", 8, 0xff, 0xff },
	{ "edge", 18, 1, 1 },	     { "inv", 23, 1, 1 },
	{ "cmask", 24, 0xff, 0xff },
};

/* Not tolower(), which follows the host program's locale. */
static void copy_lower(char *to, const char *from)
{
	for (; *from; from++)
		*to++ = (char)(*from >= 'A' && *from <= 'Z' ? *from + 32 :
							      *from);
	*to = '\0';
}

static bool parse_digits(const char *text, unsigned int base, uint64_t *value)
{
	static const char digits[] = "0123456789abcdef";

	*value = 0;
	if (!*text)
		return false;
	for (; *text; text++) {
		const char *digit = memchr(digits, *text, base);

		if (!digit || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit - digits, value))
			return false;
	}
	return true;
}

static bool parse_number(const char *text, unsigned int base, uint64_t *value)
{
	if (!strncmp(text, "0x", 2))
		return parse_digits(text + 2, 16, value);
	return parse_digits(text, base, value);
}

/* Where the modes begin: at a colon, or after the slash that ends the terms. */
static size_t suffix_start(const char *name)
{
	const char *slash = strrchr(name, '/');

	if (slash && slash != strchr(name, '/'))
		return (size_t)(slash + 1 - name);
	return strcspn(name, ":");
}

bool pmci_event_names_mode(const char *name)
{
	return name[suffix_start(name)];
}

static int parse_modes(const struct pmc_info *info, const char *suffix,
		       struct pmc_event *event)
{
	if (!*suffix) {
		event->flags = info->out_state & PMC_INFO_PRIVILEGED ?
				       BOTH_MODES :
				       PMC_EVENT_USER;
		return 0;
	}
	if (*suffix == ':')
		suffix++;
	if (!strcmp(suffix, "u"))
		event->flags = PMC_EVENT_USER;
	else if (!strcmp(suffix, "k"))
		event->flags = PMC_EVENT_KERNEL;
	else if (!strcmp(suffix, "uk") || !strcmp(suffix, "ku"))
		event->flags = BOTH_MODES;
	else
		return pmci_fail(
			EINVAL,
			"event '%s' has an unknown modifier; use :u (user), :k (kernel) or :uk",
			event->name);
	return 0;
}

static int encode_preset(const struct pmc_info *info,
			 const struct preset *preset, struct pmc_event *event)
{
	uint64_t anywhere = 0;

	for (uint32_t i = 0; i < info->out_nr_types; i++) {
		const struct pmc_core_type *type = &info->out_types[i];
		struct pmc_encoding *encoding = &event->encoding[i];
		uint64_t counters = PMC_ALL_GENERAL;

		if (info->out_vendor == PMC_VENDOR_INTEL) {
			encoding->config = preset->intel;
			if (!(type->arch_events & 1U << preset->intel_bit))
				counters = 0;
			counters |= preset->intel_fixed;
		} else {
			encoding->config = preset->amd;
			if (info->out_family == 0x15)
				counters = preset->amd_15h_counters;
		}
		encoding->counters = counters & type->counters;
		anywhere |= encoding->counters;
	}
	if (anywhere)
		return 0;
	return pmci_fail(
		EOPNOTSUPP,
		"this CPU says that it cannot count '%s'; use a raw event from its manual",
		event->name);
}

static int encode_raw(const struct pmc_info *info, uint64_t config,
		      struct pmc_event *event)
{
	uint64_t anywhere = 0;

	/* Such codes are perf's names for fixed counters, and would read 0. */
	if (info->out_vendor == PMC_VENDOR_INTEL && !(config & 0xff))
		return pmci_fail(
			EINVAL,
			"event '%s' has event number 0, which counts nothing on Intel; give one from the CPU's manual",
			event->name);
	for (uint32_t i = 0; i < info->out_nr_types; i++) {
		const struct pmc_core_type *type = &info->out_types[i];

		if (config & ~type->config_mask)
			continue;
		event->encoding[i].config = config;
		event->encoding[i].counters = type->counters & PMC_ALL_GENERAL;
		anywhere |= event->encoding[i].counters;
	}
	if (anywhere)
		return 0;
	return pmci_fail(
		EINVAL,
		"event '%s' sets selector bits %#llx, which are not allowed on this CPU; leave them out, and choose modes with :u or :k",
		event->name, config & ~info->out_types[0].config_mask);
}

static const struct term *find_term(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (!strcmp(name, terms[i].name))
			return &terms[i];
	return NULL;
}

static int parse_term(const struct pmc_info *info, const char *event,
		      char *text, uint64_t *seen, uint64_t *config)
{
	const char *name = strsep(&text, "=");
	const struct term *term = find_term(name);
	bool intel = info->out_vendor == PMC_VENDOR_INTEL;
	uint64_t value = 1, max;

	if (!term)
		return pmci_fail(
			EINVAL,
			"event '%s' has an unknown term '%s'; use event, umask, cmask, inv and edge",
			event, name);
	if (*seen & 1ULL << term->shift)
		return pmci_fail(EINVAL,
				 "event '%s' gives '%s' twice; give it once",
				 event, name);
	*seen |= 1ULL << term->shift;
	max = intel ? term->intel_max : term->amd_max;
	if (text ? !parse_number(text, 10, &value) || value > max : max > 1)
		return pmci_fail(
			EINVAL,
			"event '%s' has a bad '%s'; on %s give a number from 0 to %#" PRIx64,
			event, name, intel ? "Intel" : "AMD", max);
	*config |= (value & 0xff) << term->shift | value >> 8 << 32;
	return 0;
}

/* @text is what follows "cpu/". */
static int encode_terms(const struct pmc_info *info, char *text,
			struct pmc_event *event)
{
	char *end = strchr(text, '/');
	uint64_t seen = 0, config = 0;

	if (!end || end[1])
		return pmci_fail(
			EINVAL,
			"event '%s' does not end its terms with one '/'; write it as cpu/event=0xc0,umask=0/u",
			event->name);
	*end = '\0';
	while (text) {
		int ret = parse_term(info, event->name, strsep(&text, ","),
				     &seen, &config);

		if (ret)
			return ret;
	}
	if (!(seen & 1))
		return pmci_fail(
			EINVAL,
			"event '%s' has no event number; add a term such as event=0xc0",
			event->name);
	return encode_raw(info, config, event);
}

static int encode(const struct pmc_info *info, char *text,
		  struct pmc_event *event)
{
	char known[PMC_MESSAGE_SIZE / 2] = "";
	uint64_t config;

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!strcmp(text, presets[i].name) ||
		    (presets[i].alias && !strcmp(text, presets[i].alias)))
			return encode_preset(info, &presets[i], event);
	if (text[0] == 'r' && parse_number(text + 1, 16, &config))
		return encode_raw(info, config, event);
	if (!strncmp(text, "cpu/", 4))
		return encode_terms(info, text + 4, event);

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		pmci_append(known, sizeof(known), "%s, ", presets[i].name);
	return pmci_fail(
		ENOENT,
		"unknown event '%s'; use %sor a raw event such as r00c0 or cpu/event=0xc0,umask=0/",
		event->name, known);
}

static int fail_too_long(const char *name, size_t size)
{
	return pmci_fail(
		E2BIG,
		"event '%.32s...' is longer than %zu characters; shorten it",
		name, size - 1);
}

int pmc_event_parse(const struct pmc_info *info, const char *name,
		    struct pmc_event *event, size_t event_size)
{
	size_t length = strlen(name), suffix = suffix_start(name);
	char text[PMC_NAME_SIZE];
	int ret;

	if (event_size < sizeof(*event) ||
	    info->out_nr_types > PMC_MAX_CORE_TYPES)
		return pmci_fail_literal(
			EINVAL,
			"bad arguments to pmc_event_parse(); pass the result of pmc_device_info() and sizeof(struct pmc_event)");
	if (!info->out_nr_types)
		return pmci_explain_no_pmu();
	if (length >= sizeof(text))
		return fail_too_long(name, sizeof(text));
	memset(event, 0, event_size);
	memcpy(event->name, name, length + 1);
	copy_lower(text, name);
	ret = parse_modes(info, text + suffix, event);
	if (ret)
		return ret;
	text[suffix] = '\0';
	return encode(info, text, event);
}

int pmc_event_next(const char **list, char *name, size_t name_size)
{
	const char *start = *list + strspn(*list, BLANKS), *end;
	bool in_terms = false;
	size_t length;

	for (end = start; *end && (in_terms || *end != ','); end++)
		if (*end == '/')
			in_terms = !in_terms;
	length = (size_t)(end - start);
	while (length && strchr(BLANKS, start[length - 1]))
		length--;
	if (!length)
		return pmci_fail_literal(
			EINVAL,
			"the event list has an empty entry; write it as cycles,instructions:u");
	if (length >= name_size)
		return fail_too_long(start, name_size);
	memcpy(name, start, length);
	name[length] = '\0';
	*list = *end ? end + 1 : NULL;
	return 0;
}
