// SPDX-License-Identifier: GPL-2.0
/*
 * Writes one name that pmcdev list has found, as text or as JSON.  list.h
 * describes each call, and docs/commands/list.md the fields.
 */
#include <inttypes.h>
#include <string.h>

#include "list.h"

#define INDENT "      "

static const struct kind {
	uint32_t kind;
	const char *name, *heading;
} kinds[] = {
	{ PMC_KIND_PRESET, "preset", "Presets, for -e" },
	{ PMC_KIND_METRIC, "metric", "Metrics, for -M" },
	{ PMC_KIND_VENDOR_METRIC, "metric", "The vendor's metrics, for -M" },
	{ KIND_SOCKET, "socket", "Events of a whole socket, for -e" },
	{ PMC_KIND_NATIVE, "native", "Native events, for -e" },
	{ KIND_SOFTWARE, "software", "Software events, for stat -e" },
	{ KIND_PMU, "pmu", "Events of the kernel's other PMUs, for stat -e" },
	{ KIND_TRACEPOINT, "tracepoint", "Tracepoints, for stat -e" },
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

/* Whether any of the listing's events can be counted on this type of core. */
static bool counts_on(const struct listing *listing, unsigned int type)
{
	for (unsigned int i = 0; i < nr_events(listing); i++)
		if (listing->events[i].encoding[type].counters)
			return true;
	return false;
}

/* A metric may have no event of the cores at all. */
static bool counts_anywhere(const struct listing *listing)
{
	for (unsigned int type = 0; type < listing->info->out_nr_types; type++)
		if (counts_on(listing, type))
			return true;
	return false;
}

/* Prints an indented line, unless @text is empty. */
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

/* Prints what an event's name stands for on one type of core. */
static void print_core(const struct listing *listing, unsigned int type)
{
	const char *native = listing->name->native[type];
	const char *note = listing->name->note[type];

	fputs(INDENT, stdout);
	if (listing->info->out_nr_types > 1)
		printf("%s: ", pmc_core_name(listing->info, type));
	if (counts_on(listing, type)) {
		fputs(native, stdout);
		/*
		 * Only a plain event has one encoding.  A sum shows its formula,
		 * even if it has just one term.
		 */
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

/* Returns the listing's caveat at @index, or NULL after the last. */
static const char *caveat(const struct listing *listing, unsigned int index)
{
	if (listing->formula)
		return pmc_formula_caveat(listing->formula, index);
	return index ? NULL : listing->caveat;
}

/*
 * Lists a metric's events, unless its definition already names them all.  It
 * does not if it uses a sum of events, or another metric.
 */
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
	print_line("threshold: ", pmc_formula_threshold(listing->formula));
	for (unsigned int i = 0; caveat(listing, i); i++)
		print_line("note: ", caveat(listing, i));
	for (unsigned int i = 0; i < listing->info->out_nr_types; i++)
		if (!counts_on(listing, i) && counts_anywhere(listing))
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
	if (listing->formula && name->kind & ANY_METRIC)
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

/* Puts @text, or null if it is empty. */
static void put_unless_empty(struct pmcs_writer *writer, const char *name,
			     const char *text)
{
	pmcs_put_text_or_null(writer, name, *text ? text : NULL);
}

/* Puts the blank-separated words of @list as an array. */
static void put_words(struct pmcs_writer *writer, const char *name,
		      const char *list)
{
	char word[PMC_NAME_SIZE];

	pmcs_begin_array(writer, name);
	while (pmcs_next_word(&list, word))
		pmcs_put_text(writer, NULL, word);
	pmcs_end_array(writer);
}

/* A register's value is a string, since some JSON readers cannot hold 64 bits. */
static void put_register(struct pmcs_writer *writer, const char *name,
			 uint64_t value)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	pmcs_put_text(writer, name, text);
}

static void put_encoding(struct pmcs_writer *writer,
			 const struct pmc_encoding *encoding)
{
	if (!encoding->counters) {
		pmcs_put_text_or_null(writer, NULL, NULL);
		return;
	}
	pmcs_begin_row(writer);
	put_register(writer, "config", encoding->config);
	put_register(writer, "side", encoding->side);
	put_counter_mask(writer, "counters", encoding->counters, false);
	pmcs_end_row(writer);
}

static void put_event(struct pmcs_writer *writer, const struct listing *listing,
		      unsigned int index)
{
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "event",
		      pmc_formula_event_name(listing->formula, index));
	pmcs_put_number(writer, "weight",
			pmcs_or_null(!(listing->name->kind & ANY_METRIC)),
			"%" PRId64,
			(int64_t)pmc_formula_weight(listing->formula, index));
	pmcs_begin_array(writer, "encodings");
	for (unsigned int i = 0; i < listing->info->out_nr_types; i++)
		put_encoding(writer, &listing->events[index].encoding[i]);
	pmcs_end_array(writer);
	pmcs_end_row(writer);
}

static void put_core(struct pmcs_writer *writer, const struct listing *listing,
		     unsigned int type)
{
	pmcs_begin_row(writer);
	pmcs_put_count(writer, "id", true, listing->info->out_types[type].id);
	put_unless_empty(writer, "core", pmc_core_name(listing->info, type));
	pmcs_put_bool(writer, "counts", true, counts_on(listing, type));
	put_unless_empty(writer, "native", listing->name->native[type]);
	put_unless_empty(writer, "note", listing->name->note[type]);
	pmcs_end_row(writer);
}

void list_put_json(struct pmcs_writer *writer, const struct listing *listing)
{
	const struct pmc_name *name = listing->name;
	const pmc_formula_t *formula = listing->formula;

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "kind", list_kind_name(name->kind));
	put_unless_empty(writer, "name", name->name);
	put_words(writer, "aliases", name->aliases);
	put_words(writer, "groups", name->groups);
	put_unless_empty(writer, "description", name->description);
	put_unless_empty(writer, "unit", listing->unit);
	pmcs_put_bool(writer, "available", true, !*listing->why);
	put_unless_empty(writer, "reason", listing->why);
	put_unless_empty(writer, "formula",
			 formula ? pmc_formula_definition(formula) : "");
	put_unless_empty(writer, "threshold",
			 formula ? pmc_formula_threshold(formula) : "");
	pmcs_put_bool(writer, "estimate", true,
		      formula && pmc_formula_is_estimate(formula));
	pmcs_begin_array(writer, "caveats");
	for (unsigned int i = 0; caveat(listing, i); i++)
		pmcs_put_text(writer, NULL, caveat(listing, i));
	pmcs_end_array(writer);
	pmcs_begin_array(writer, "events");
	for (unsigned int i = 0; i < nr_events(listing); i++)
		put_event(writer, listing, i);
	pmcs_end_array(writer);
	pmcs_begin_array(writer, "core_types");
	for (unsigned int i = 0; !(name->kind & (KIND_SOCKET | KERNEL_KINDS)) &&
				 i < listing->info->out_nr_types;
	     i++)
		put_core(writer, listing, i);
	pmcs_end_array(writer);
	pmcs_end_row(writer);
}
