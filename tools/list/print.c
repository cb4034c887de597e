// SPDX-License-Identifier: GPL-2.0
/* pmcdev list: one name, as text or as JSON. */
#include <inttypes.h>
#include <string.h>

#include "list.h"
#include "../lib/print.h"

#define INDENT "      "

static const struct kind {
	uint32_t kind;
	const char *name, *heading;
} kinds[] = {
	{ PMC_KIND_PRESET, "preset", "Presets, for -e" },
	{ PMC_KIND_METRIC, "metric", "Metrics, for -M" },
	{ KIND_SOCKET, "socket", "Events of a whole socket, for -e" },
	{ PMC_KIND_NATIVE, "native", "Native events, for -e" },
	{ KIND_SPELLING, "spelling", "As an event, for -e" },
};

static const struct kind *find_kind(uint32_t kind)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(kinds) - 1 && kinds[i].kind != kind)
		i++;
	return &kinds[i];
}

const char *list_kind_name(uint32_t kind)
{
	return find_kind(kind)->name;
}

void list_print_heading(uint32_t kind)
{
	printf("%s:\n", find_kind(kind)->heading);
}

static unsigned int nr_events(const struct listing *listing)
{
	return listing->formula ? pmc_formula_events(listing->formula) : 0;
}

static bool counts_on(const struct listing *listing, unsigned int type)
{
	for (unsigned int i = 0; i < nr_events(listing); i++)
		if (listing->events[i].encoding[type].counters)
			return true;
	return false;
}

static void print_line(const char *label, const char *text)
{
	if (!*text)
		return;
	printf(INDENT "%s", label);
	pmcs_plain_text(stdout, text);
	putchar('\n');
}

static void print_encoding(const struct pmc_encoding *encoding)
{
	char counters[128];

	printf("r%04llx", encoding->config);
	if (encoding->side)
		printf(" with side register %#llx", encoding->side);
	printf(" on %s", pmc_format_counters(encoding->counters, counters,
					     sizeof(counters)));
}

static void print_core(const struct listing *listing, unsigned int type)
{
	const char *native = listing->name->native[type];
	const char *note = listing->name->note[type];

	fputs(INDENT, stdout);
	if (listing->info->out_nr_types > 1)
		printf("%s: ", pmc_core_name(listing->info, type));
	if (counts_on(listing, type)) {
		fputs(native, stdout);
		/* A lone event is not in a sum, not even one of a single term. */
		if (nr_events(listing) == 1 &&
		    pmc_formula_weight(listing->formula, 0) == 1) {
			fputs(*native ? ", " : "", stdout);
			print_encoding(&listing->events[0].encoding[type]);
		} else if (!*native) {
			fputs(pmc_formula_definition(listing->formula), stdout);
		}
	} else if (*native && listing->formula) {
		printf("left out, since here it is %s", native);
	} else {
		fputs("absent", stdout);
	}
	if (*note)
		printf(*native ? " (%s)" : ": %s", note);
	putchar('\n');
}

static const char *caveat(const struct listing *listing, unsigned int index)
{
	if (listing->formula)
		return pmc_formula_caveat(listing->formula, index);
	return index ? NULL : listing->caveat;
}

/* Unless the definition names them all, and has no sum or metric in it. */
static void print_events(const struct listing *listing)
{
	const pmc_formula_t *formula = listing->formula;
	bool named = true;

	for (unsigned int i = 0; i < nr_events(listing); i++)
		named &= !!strstr(pmc_formula_definition(formula),
				  pmc_formula_event_name(formula, i));
	if (named)
		return;
	for (unsigned int i = 0; i < nr_events(listing); i++) {
		fputs(i ? ", " : INDENT "from ", stdout);
		pmcs_plain_text(stdout, pmc_formula_event_name(formula, i));
	}
	putchar('\n');
}

static void print_metric(const struct listing *listing)
{
	print_line("= ", pmc_formula_definition(listing->formula));
	print_events(listing);
	for (unsigned int i = 0; caveat(listing, i); i++)
		print_line("note: ", caveat(listing, i));
	for (unsigned int i = 0; i < listing->info->out_nr_types; i++)
		if (!counts_on(listing, i))
			printf(INDENT "%s: absent\n",
			       pmc_core_name(listing->info, i));
}

void list_print_text(const struct listing *listing)
{
	const struct pmc_name *name = listing->name;
	bool preset = name->kind == PMC_KIND_PRESET;

	fputs("  ", stdout);
	pmcs_plain_text(stdout, name->name);
	if (*listing->unit) {
		fputs(" [", stdout);
		pmcs_plain_text(stdout, listing->unit);
		putchar(']');
	}
	if (*name->aliases)
		printf("  (or %s)", name->aliases);
	if (*name->groups)
		printf("  (in %s)", name->groups);
	putchar('\n');
	print_line("", name->description);
	if (listing->formula && name->kind == PMC_KIND_METRIC)
		print_metric(listing);
	else if (listing->formula || (preset && !*name->native[0]))
		for (unsigned int i = 0; i < listing->info->out_nr_types; i++)
			print_core(listing, i);
	print_line("note: ", listing->caveat ?: "");
	if (listing->formula)
		print_line("refused: ", listing->why);
	else if (!preset || *name->native[0])
		print_line("absent: ", listing->why);
}

/* An empty text is null. */
static void json_field(const char *key, const char *text)
{
	printf(",\"%s\":", key);
	if (*text)
		pmcs_json_string(stdout, text);
	else
		fputs("null", stdout);
}

/* These words are names, which need no escaping. */
static void json_words(const char *key, const char *list)
{
	printf(",\"%s\":[", key);
	for (int n = 0; *(list += strspn(list, " \t")); n++) {
		int length = (int)strcspn(list, " \t");

		printf("%s\"%.*s\"", n ? "," : "", length, list);
		list += length;
	}
	putchar(']');
}

static void json_numbers(const char *key, uint64_t bits)
{
	printf("\"%s\":[", key);
	for (; bits; bits &= bits - 1)
		printf("%d%s", __builtin_ctzll(bits),
		       bits & (bits - 1) ? "," : "");
	putchar(']');
}

/* Selectors are strings, as some are too wide for a JSON reader's numbers. */
static void json_encoding(const struct pmc_encoding *encoding)
{
	if (!encoding->counters) {
		fputs("null", stdout);
		return;
	}
	printf("{\"config\":\"0x%llx\",\"side\":\"0x%llx\",\"counters\":{",
	       encoding->config, encoding->side);
	json_numbers("general", encoding->counters & PMC_ALL_GENERAL);
	putchar(',');
	json_numbers("fixed",
		     (encoding->counters & PMC_ALL_FIXED) >> PMC_FIXED_BASE);
	fputs("}}", stdout);
}

static void json_event(const struct listing *listing, unsigned int index)
{
	int64_t weight = pmc_formula_weight(listing->formula, index);

	fputs(index ? ",{\"event\":" : "{\"event\":", stdout);
	pmcs_json_string(stdout,
			 pmc_formula_event_name(listing->formula, index));
	if (listing->name->kind == PMC_KIND_METRIC)
		fputs(",\"weight\":null", stdout);
	else
		printf(",\"weight\":%" PRId64, weight);
	fputs(",\"encodings\":[", stdout);
	for (unsigned int i = 0; i < listing->info->out_nr_types; i++) {
		fputs(i ? "," : "", stdout);
		json_encoding(&listing->events[index].encoding[i]);
	}
	fputs("]}", stdout);
}

static void json_core(const struct listing *listing, unsigned int type)
{
	printf("%s{\"id\":%u", type ? "," : "",
	       listing->info->out_types[type].id);
	json_field("core", pmc_core_name(listing->info, type));
	printf(",\"counts\":%s", counts_on(listing, type) ? "true" : "false");
	json_field("native", listing->name->native[type]);
	json_field("note", listing->name->note[type]);
	putchar('}');
}

void list_print_json(const struct listing *listing)
{
	const struct pmc_name *name = listing->name;
	const pmc_formula_t *formula = listing->formula;

	printf("{\"kind\":\"%s\"", list_kind_name(name->kind));
	json_field("name", name->name);
	json_words("aliases", name->aliases);
	json_words("groups", name->groups);
	json_field("description", name->description);
	json_field("unit", listing->unit);
	printf(",\"available\":%s", *listing->why ? "false" : "true");
	json_field("reason", listing->why);
	json_field("formula", formula ? pmc_formula_definition(formula) : "");
	printf(",\"estimate\":%s,\"caveats\":[",
	       formula && pmc_formula_is_estimate(formula) ? "true" : "false");
	for (unsigned int i = 0; caveat(listing, i); i++) {
		fputs(i ? "," : "", stdout);
		pmcs_json_string(stdout, caveat(listing, i));
	}
	fputs("],\"events\":[", stdout);
	for (unsigned int i = 0; i < nr_events(listing); i++)
		json_event(listing, i);
	fputs("],\"core_types\":[", stdout);
	for (unsigned int i = 0;
	     name->kind != KIND_SOCKET && i < listing->info->out_nr_types; i++)
		json_core(listing, i);
	fputs("]}", stdout);
}
