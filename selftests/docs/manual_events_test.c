// SPDX-License-Identifier: GPL-2.0
/*
 * The manual's tables of CPUs and presets are what the library gives. One that
 * differs is printed, ready to paste. Run this from the top of the checkout.
 *
 * Everyday: skylake
 */
#include "lib/harness.h"
#include "lib/cpus.h"

#define INTEL PMC_VENDOR_INTEL
#define AMD PMC_VENDOR_AMD
#define LOW_POWER_CORE 0x20000002
#define FAMILIES 32
#define MODELS 256
#define NAMES_SIZE 64

struct column {
	unsigned int vendor, family, model, id;
};

struct table {
	const struct column *columns; /* up to one without a vendor */
	FILE *out;
	char *text;
	size_t size;
};

static void begin(struct table *table)
{
	table->out = open_memstream(&table->text, &table->size);
}

/* With the blank line after it, so that the page has no further row. */
static bool is_in(struct table *table, const char *path)
{
	static char page[1 << 16];
	FILE *in = fopen(path, "r");
	bool found;

	fputc('\n', table->out);
	fclose(table->out);
	page[in ? fread(page, 1, sizeof(page) - 1, in) : 0] = '\0';
	found = strstr(page, table->text);
	if (!found)
		fprintf(stderr, "%s should have:\n%s", path, table->text);
	if (in)
		fclose(in);
	free(table->text);
	return found;
}

static struct pmc_info core_of(struct column column)
{
	struct pmc_info info =
		made_up(column.vendor, column.family, column.model,
			column.vendor == AMD ? 0x3f : 0xf000000ff);

	info.out_types[0].id = column.id;
	return info;
}

static const char *name_of(struct column column)
{
	struct pmc_info info = core_of(column);

	return pmc_core_name(&info, 0);
}

/* Each kind of core that the model can have; nothing if it is unlisted. */
static void core_names(struct column column, char names[NAMES_SIZE])
{
	static const unsigned int ids[] = { P_CORE, E_CORE, LOW_POWER_CORE };
	int length = 0;

	*names = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		const char *name;

		column.id = ids[i];
		name = name_of(column);
		if (!strstr(name, "unlisted") && !strstr(names, name))
			length += snprintf(names + length, NAMES_SIZE - length,
					   "%s%s", length ? " + " : "", name);
	}
}

/* Lists the models that are named as @first is, and strikes them out. */
static void print_models(FILE *out, char names[][NAMES_SIZE], int first)
{
	char name[NAMES_SIZE];

	memcpy(name, names[first], sizeof(name));
	for (int from = first, to; from < MODELS; from = to + 1) {
		for (to = from; to < MODELS && !strcmp(names[to], name); to++)
			*names[to] = '\0';
		if (to > from)
			fprintf(out, "%s%02X", from > first ? ", " : "", from);
		if (to > from + 1)
			fprintf(out, "-%02X", to - 1);
	}
}

static void print_family(FILE *out, unsigned int vendor, unsigned int family)
{
	static char names[MODELS][NAMES_SIZE];

	for (int model = 0; model < MODELS; model++)
		core_names((struct column){ vendor, family, model },
			   names[model]);
	for (int model = 0; model < MODELS; model++) {
		if (!*names[model])
			continue;
		fprintf(out, "| %s | %s | %02X | ", names[model],
			vendor == AMD ? "AMD" : "Intel", family);
		print_models(out, names, model);
		fputs(" |\n", out);
	}
}

TEST(models)
{
	struct table table;

	begin(&table);
	fputs("| Cores | PMU | Family | Models |\n|---|---|---|---|\n",
	      table.out);
	for (unsigned int vendor = INTEL; vendor <= AMD; vendor++)
		for (unsigned int family = 1; family < FAMILIES; family++)
			print_family(table.out, vendor, family);
	EXPECT_TRUE(is_in(&table, "docs/cpus.md"));
}

/* The manual leaves those to pmcdev list. */
static bool is_papis(const struct pmc_name *name)
{
	return !strncmp(name->name, "PAPI_", strlen("PAPI_"));
}

static int print_preset(const struct pmc_name *name, void *out)
{
	if (is_papis(name))
		return 0;
	fprintf(out, "| `%s` | ", name->name);
	for (const char *alias = name->aliases; *alias;) {
		int length = (int)strcspn(alias, " ");

		fprintf(out, "`%.*s`%s", length, alias,
			alias[length] ? ", " : "");
		alias += length + !!alias[length];
	}
	fprintf(out, " | %s |\n", name->description);
	return 0;
}

TEST(presets)
{
	struct pmc_info info = intel(0x5e);
	struct table table;

	begin(&table);
	fputs("| Preset | Aliases | Counts |\n|---|---|---|\n", table.out);
	EXPECT_EQ(0, pmc_names_walk(&info, PMC_KIND_PRESET, print_preset,
				    table.out));
	EXPECT_TRUE(is_in(&table, "docs/events.md"));
}

static void print_encoding(FILE *out, const struct pmc_encoding *encoding)
{
	uint64_t config = encoding->config;
	unsigned int event = (config & 0xff) | (config >> 32 & 0xf) << 8;
	unsigned int unit = (config >> 8 & 0xff) | (config >> 40 & 0xff) << 8;

	if (!(encoding->counters & PMC_ALL_GENERAL)) {
		fputs("fixed", out);
		return;
	}
	fprintf(out, "%02X", event);
	if (unit)
		fprintf(out, "/%02X", unit);
	if (encoding->side || config & 0xffff0000)
		fputc('+', out);
}

static void print_cell(FILE *out, struct pmc_info info, const char *preset)
{
	struct pmc_event event = parsed(info, preset);
	pmc_formula_t *formula;

	if (pmc_formula_event(&info, preset, &formula))
		fputc('-', out);
	else if (!event.encoding[0].counters)
		fputs("sum", out);
	else
		print_encoding(out, &event.encoding[0]);
	pmc_formula_free(formula);
}

static int print_row(const struct pmc_name *name, void *context)
{
	struct table *table = context;

	if (is_papis(name))
		return 0;
	fprintf(table->out, "| `%s` |", name->name);
	for (const struct column *c = table->columns; c->vendor; c++) {
		fputc(' ', table->out);
		print_cell(table->out, core_of(*c), name->name);
		fputs(" |", table->out);
	}
	fputc('\n', table->out);
	return 0;
}

static bool encodings_are_listed(const struct column *columns)
{
	struct pmc_info info = core_of(columns[0]);
	struct table table = { columns };

	begin(&table);
	fputs("| |", table.out);
	for (const struct column *c = columns; c->vendor; c++)
		fprintf(table.out, " %s |", name_of(*c));
	fputs("\n|---|", table.out);
	for (const struct column *c = columns; c->vendor; c++)
		fputs("---|", table.out);
	fputc('\n', table.out);
	pmc_names_walk(&info, PMC_KIND_PRESET, print_row, &table);
	return is_in(&table, "docs/cpus.md");
}

TEST(encodings)
{
	/* clang-format off */
	static const struct column tables[][10] = {
		{ { INTEL, 6, 0x17 }, { INTEL, 6, 0x1a }, { INTEL, 6, 0x2a },
		  { INTEL, 6, 0x3c }, { INTEL, 6, 0x5e }, { INTEL, 6, 0x7e },
		  { INTEL, 6, 0x8f }, { INTEL, 6, 0x97, P_CORE },
		  { INTEL, 6, 0xbd, P_CORE } },
		{ { INTEL, 6, 0x37 }, { INTEL, 6, 0x5c }, { INTEL, 6, 0x96 },
		  { INTEL, 6, 0x97, E_CORE }, { INTEL, 6, 0xaf },
		  { INTEL, 6, 0xbd, E_CORE } },
		{ { AMD, 0x10, 0x02 }, { AMD, 0x15, 0x02 }, { AMD, 0x17, 0x01 },
		  { AMD, 0x17, 0x31 }, { AMD, 0x19, 0x01 }, { AMD, 0x19, 0x11 },
		  { AMD, 0x1a, 0x02 } },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		EXPECT_TRUE(encodings_are_listed(tables[i]));
}

TEST_HARNESS_MAIN
