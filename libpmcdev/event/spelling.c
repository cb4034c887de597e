// SPDX-License-Identifier: MIT
/*
 * Takes apart an event as a user typed it, for event.c and formula/.  These are
 * the forms, each of which may end with a mode such as :u:
 *
 *	NAME         cycles, MEM_LOAD_RETIRED:L1_MISS, perf::CYCLES
 *	rNNN         r412e
 *	PMU/TERMS/   cpu/event=0x2e,umask=0x41/, cpu_core/cycles/
 *	NAME/TERMS/  cycles/period=100000/
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "event/event.h"
#include "support/generic.h"
#include "support/words.h"

const char *const pmci_cores_prefix[NR_CORES] = { "cpu", "cpu_core", "cpu_atom",
						  "cpu_midpower",
						  "cpu_lowpower" };

/*
 * What a term sets.  TO_SELECTOR is one field of the selector, and TO_CONFIG all
 * of it.  set_term() relies on the order: those after TO_CONFIG may not be 0, and
 * from TO_PERIOD on, limits are shown in decimal.
 */
enum target {
	TO_SELECTOR,
	TO_CONFIG,
	TO_OFFCORE,
	TO_FRONTEND,
	TO_PERIOD,
	TO_FREQUENCY,
	TO_LABEL
};

/*
 * The terms, with the greatest value of each by vendor.  The low 8 bits of a
 * selector's field go at @shift, and the rest at @high_shift: bits 11:8 of an
 * event go to 35:32 on AMD, and 15:8 of a unit mask to 47:40 on Intel.
 */
static const struct term {
	const char *name;
	enum target target;
	unsigned int shift, high_shift;
	uint64_t intel_max, amd_max;
} terms[] = {
	{ "event", TO_SELECTOR, 0, 32, 0xff, 0xfff },
	{ "umask", TO_SELECTOR, 8, 40, 0xffff, 0xff },
	{ "edge", TO_SELECTOR, 18, 0, 1, 1 },
	{ "inv", TO_SELECTOR, 23, 0, 1, 1 },
	{ "cmask", TO_SELECTOR, 24, 0, 0xff, 0xff },
	{ "config", TO_CONFIG, 0, 0, UINT64_MAX, UINT64_MAX },
	{ "offcore_rsp", TO_OFFCORE, 0, 0, UINT64_MAX, UINT64_MAX },
	{ "frontend", TO_FRONTEND, 0, 0, UINT64_MAX, UINT64_MAX },
	{ "period", TO_PERIOD, 0, 0, PMC_MAX_PERIOD, PMC_MAX_PERIOD },
	{ "freq", TO_FREQUENCY, 0, 0, PMC_MAX_FREQUENCY, PMC_MAX_FREQUENCY },
	{ "name", TO_LABEL, 0, 0, 0, 0 },
};

static bool parse_digits(const char *text, unsigned int base, uint64_t *value)
{
	static const char digits[] = "0123456789abcdef";

	*value = 0;
	if (!*text)
		return false;
	for (; *text; text++) {
		const char *digit = memchr(digits, pmcs_lower(*text), base);

		if (!digit || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit - digits, value))
			return false;
	}
	return true;
}

static bool parse_number(const char *text, unsigned int base, uint64_t *value)
{
	if (text[0] == '0' && pmcs_lower(text[1]) == 'x')
		return parse_digits(text + 2, 16, value);
	return parse_digits(text, base, value);
}

static bool parse_raw(const char *text, uint64_t *config)
{
	return pmcs_lower(text[0]) == 'r' && parse_number(text + 1, 16, config);
}

uint32_t pmci_modes_of(const char *letters)
{
	letters += *letters == ':';
	if (pmcs_same_name(letters, "u"))
		return PMC_EVENT_USER;
	if (pmcs_same_name(letters, "k"))
		return PMC_EVENT_KERNEL;
	if (pmcs_same_name(letters, "uk") || pmcs_same_name(letters, "ku"))
		return PMC_EVENT_USER | PMC_EVENT_KERNEL;
	return 0;
}

size_t pmci_suffix_start(const char *name)
{
	const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');

	if (slash && slash != strchr(name, '/'))
		return (size_t)(slash + 1 - name);
	/* Any other colon comes before a native event's unit mask. */
	if (colon && pmci_modes_of(colon))
		return (size_t)(colon - name);
	return strlen(name);
}

bool pmci_has_cores_prefix(const char *name)
{
	size_t length = strcspn(name, "/");

	for (enum cores cores = 0; name[length] && cores < NR_CORES; cores++)
		if (pmcs_is_word(name, length, pmci_cores_prefix[cores]))
			return true;
	return false;
}

bool pmci_event_names_mode(const char *name)
{
	return name[pmci_suffix_start(name)];
}

static int fail_modifier(const struct spelling *spelling)
{
	return pmci_fail(
		EINVAL,
		"event '%s' has an unknown modifier; use :u (user), :k (kernel) or :uk",
		spelling->text);
}

/*
 * Sets the selector's field @mask to @config, unless that clashes with an earlier
 * term.  A @mask of all ones is a whole selector, from rNNN or config=.
 */
static int set_bits(struct spelling *spelling, uint64_t config, uint64_t mask)
{
	if (mask == UINT64_MAX ? spelling->given & (config | SELECT_EVENT) :
				 spelling->config & mask)
		return pmci_fail(
			EINVAL,
			"event '%s' gives some bits of its selector twice; give them once",
			spelling->text);
	spelling->config |= config;
	spelling->given |= mask;
	return 0;
}

/* Whether @modifiers are perf's, such as "upp", and have its p. */
static bool is_precise(const char *modifiers)
{
	return strchr(modifiers, 'p') && !modifiers[strspn(modifiers, "ukp")];
}

/* Takes the part that is not a term: a raw rNNN, a preset or a native name. */
static int set_base(struct spelling *spelling, char *name)
{
	char *colon = strchr(name, ':');
	uint64_t config;

	if (parse_raw(name, &config))
		return set_bits(spelling, config, UINT64_MAX);
	if (spelling->base[0])
		return pmci_fail(
			EINVAL,
			"event '%s' has two names, or an unknown term '%s'; give one name",
			spelling->text, name);
	pmcs_copy_lower(spelling->base, name);
	if (colon && is_precise(strrchr(name, ':') + 1))
		return pmci_fail(
			EINVAL,
			"event '%s' has the modifier p, but the module offers no precise sampling; use only :u, :k or :uk",
			spelling->text);
	if (pmcs_respell_generic(spelling->base) || !colon)
		return 0;
	/*
	 * Only native names have colons.  After any other, it is a bad mode
	 * suffix.
	 */
	*colon = '\0';
	if (pmci_preset_find(name) || parse_raw(name, &config))
		return fail_modifier(spelling);
	return 0;
}

static int set_label(struct spelling *spelling, char *label)
{
	size_t length = label ? strlen(label) : 0;

	/* perf needs quotes around some labels, so accept them. */
	if (length > 2 && label[0] == '\'' && label[length - 1] == '\'') {
		label[length - 1] = '\0';
		label++;
	}
	for (const char *c = label; length && *c; c++)
		if (*c <= ' ' || *c > '~' || *c == '@')
			length = 0;
	if (!length)
		return pmci_fail(
			EINVAL,
			"event '%s' has a bad 'name'; use printable ASCII without space or '@'",
			spelling->text);
	memcpy(spelling->label, label, strlen(label) + 1);
	return 0;
}

/* Moves @value to where the selector has the field of @term. */
static uint64_t to_field(const struct term *term, uint64_t value)
{
	return (value & 0xff) << term->shift | value >> 8 << term->high_shift;
}

/* Sets a numeric term. @text is NULL if it had no '=', as inv and edge may. */
static int set_term(const struct pmc_info *info, struct spelling *spelling,
		    const struct term *term, const char *text)
{
	bool intel = info->out_vendor == PMC_VENDOR_INTEL;
	uint64_t max = intel ? term->intel_max : term->amd_max, value = 1;
	unsigned int min = term->target > TO_CONFIG;

	if (text ? !parse_number(text, 10, &value) : max > 1)
		text = "";
	if ((text && !*text) || value < min || value > max)
		return pmci_fail(
			EINVAL,
			term->target >= TO_PERIOD ?
				"event '%s' has a bad '%s'; on %s give a number from %u to %" PRIu64 :
				"event '%s' has a bad '%s'; on %s give a number from %u to %#" PRIx64,
			spelling->text, term->name, intel ? "Intel" : "AMD",
			min, max);
	if (term->target == TO_SELECTOR)
		return set_bits(spelling, to_field(term, value),
				to_field(term, max));
	if (term->target == TO_CONFIG)
		return set_bits(spelling, value, UINT64_MAX);
	if (term->target == TO_OFFCORE)
		spelling->offcore = value;
	else if (term->target == TO_FRONTEND)
		spelling->frontend = value;
	else if (spelling->period)
		return pmci_fail(
			EINVAL,
			"event '%s' has both 'period' and 'freq'; give one",
			spelling->text);
	else
		spelling->period = value;
	if (term->target == TO_FREQUENCY)
		spelling->flags |= PMC_EVENT_FREQUENCY;
	return 0;
}

/* Parses one item between the slashes.  *@seen has a bit for each term so far. */
static int parse_term(const struct pmc_info *info, struct spelling *spelling,
		      char *text, unsigned int *seen)
{
	char *name = strsep(&text, "=");

	for (unsigned int i = 0; i < ARRAY_SIZE(terms); i++) {
		if (!pmcs_same_name(name, terms[i].name))
			continue;
		if (*seen & 1U << i)
			return pmci_fail(
				EINVAL,
				"event '%s' gives '%s' twice; give it once",
				spelling->text, name);
		*seen |= 1U << i;
		spelling->has_terms = true;
		if (terms[i].target == TO_LABEL)
			return set_label(spelling, text);
		return set_term(info, spelling, &terms[i], text);
	}
	/* libpfm4's own modifiers, as in UOPS_ISSUED:ANY:c=1, have a '=' too. */
	if (text && strchr(name, ':'))
		text[-1] = '=';
	else if (text || !*name || spelling->given & SELECT_EVENT)
		return pmci_fail(
			EINVAL,
			"event '%s' has an unknown term '%s'; use event, umask, cmask, inv, edge, config, offcore_rsp, frontend, period, freq and name",
			spelling->text, name);
	return set_base(spelling, name);
}

/* Parses PMU/TERMS/ or NAME/TERMS/.  The mode has been cut off @text already. */
static int parse_terms(const struct pmc_info *info, struct spelling *spelling,
		       char *text)
{
	char *head = strsep(&text, "/"), *end = strchr(text, '/');
	unsigned int seen = 0;
	int ret = 0;

	if (!end || end[1])
		return pmci_fail(
			EINVAL,
			"event '%s' does not end its terms with one '/'; write it as cpu/event=0xc0,umask=0/u",
			spelling->text);
	*end = '\0';
	while (spelling->cores < NR_CORES &&
	       !pmcs_same_name(head, pmci_cores_prefix[spelling->cores]))
		spelling->cores++;
	if (pmcs_has_word("msr power", head) || !strncmp(head, "uncore_", 7))
		return pmci_fail(
			EINVAL,
			"event '%s' is not of the cores; 'pmcdev list -k socket' shows those of memory and energy, and an msr event can be in a metric",
			spelling->text);
	if (spelling->cores == NR_CORES) {
		spelling->cores = CORES_ALL;
		ret = set_base(spelling, head);
	}
	if (!*text)
		text = NULL;
	while (text && !ret)
		ret = parse_term(info, spelling, strsep(&text, ","), &seen);
	if (ret)
		return ret;
	if (spelling->base[0] && spelling->given & SELECT_EVENT)
		return pmci_fail(
			EINVAL,
			"event '%s' has both a name and a number, or an unknown PMU; use cpu/, cpu_core/ or cpu_atom/ with a number",
			spelling->text);
	if (!spelling->base[0] && !(spelling->given & SELECT_EVENT))
		return pmci_fail(
			EINVAL,
			"event '%s' has no event number; add a term such as event=0xc0",
			spelling->text);
	return 0;
}

int pmci_spelling_parse(const struct pmc_info *info, const char *name,
			struct spelling *spelling)
{
	size_t length = strlen(name), suffix = pmci_suffix_start(name);
	char text[PMC_NAME_SIZE];

	if (length >= sizeof(text))
		return pmci_fail_too_long(name, sizeof(text));
	memset(spelling, 0, sizeof(*spelling));
	memcpy(spelling->text, name, length + 1);
	memcpy(spelling->label, name, length + 1);
	if (name[suffix]) {
		spelling->flags = pmci_modes_of(name + suffix);
		if (!spelling->flags)
			return fail_modifier(spelling);
	}
	if (!suffix)
		return pmci_fail(EINVAL,
				 "event '%s' has no name; see 'pmcdev list'",
				 name);
	memcpy(text, name, suffix);
	text[suffix] = '\0';
	if (strchr(text, '/'))
		return parse_terms(info, spelling, text);
	return set_base(spelling, text);
}
