// SPDX-License-Identifier: GPL-2.0
/* pmcdev import: chooses the source of the vendor's names, and where their table goes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/options.h"
#include "import.h"

static struct {
	const char *directory, *output, *cpu;
	bool if_needed;
} options;

static void set_directory(const char *operand)
{
	if (options.directory)
		die("there are two directories, '%s' and '%s'; give one",
		    options.directory, operand);
	options.directory = operand;
}

static const struct option_spec table[] = {
	{ 0, "if-needed", NULL,
	  "Do nothing if there is a sound table, and say nothing if perf has none to give",
	  OPT_FLAG(options.if_needed) },
	{ 0, "cpu", "ID",
	  "Import for another CPU, named as in `GenuineIntel-6-55-7` by its vendor, family, and hexadecimal model and stepping. Needs DIR",
	  OPT_TEXT(options.cpu) },
	{ 'o', "output", "FILE",
	  "Write the table there, for `PMC_TABLE` to name",
	  OPT_TEXT(options.output), .complete = COMPLETE_FILE },
};

static const struct command_line command_line = {
	.name = "pmcdev import",
	.usage = "[OPTION...] [DIR]",
	.about =
		"Stores the events and metrics that the vendor publishes for this CPU, so that the commands and the library know them. They come from the installed perf or, for a CPU that is newer than it, from the lists in DIR. Root imports for the whole machine, and other users for themselves.",
	OPTIONS(table),
	.operands = COMPLETE_DIRECTORY,
	.take_operand = set_directory,
};

const char *cpu_maker(const struct vendor_cpu *cpu)
{
	return cpu->vendor == PMC_VENDOR_INTEL ? "GenuineIntel" :
						 "AuthenticAMD";
}

/* As in the lists' map, the family is decimal and the other two are hexadecimal. */
static struct vendor_cpu parse_cpu(const char *text)
{
	struct vendor_cpu cpu = { .vendor = PMC_VENDOR_INTEL };
	uint32_t *const numbers[] = { &cpu.family, &cpu.model, &cpu.stepping };
	char *at = strchrnul(text, '-');
	size_t count = 0;

	if (strncasecmp(text, cpu_maker(&cpu), at - text) != 0)
		cpu.vendor = PMC_VENDOR_AMD;
	if (at > text && !strncasecmp(text, cpu_maker(&cpu), at - text))
		for (; count < ARRAY_SIZE(numbers) && *at == '-' && at[1];
		     count++)
			*numbers[count] = strtoul(at + 1, &at, count ? 16 : 10);
	if (count < ARRAY_SIZE(numbers) || *at || cpu.family > 0xff ||
	    cpu.model > 0xff || cpu.stepping > 0xf)
		die("bad --cpu '%s'; write it as GenuineIntel-6-55-7 or AuthenticAMD-25-11-1, with the model and stepping in hexadecimal",
		    text);
	return cpu;
}

/*
 * For --if-needed, a perf that does not know this CPU leaves an empty table.  That keeps
 * the commands from asking it again until it changes.  One that failed leaves none,
 * and this then returns false.
 */
static bool ask_perf(struct catalog *catalog)
{
	bool has_answered;
	const char *why;

	catalog->stamp = pmcs_vendor_stamp(catalog->source);
	why = perf_read(catalog, &has_answered);
	if (why && !options.if_needed)
		die("%s %s; install a newer perf, or give a directory of the vendor's lists",
		    catalog->source, why);
	if (why)
		catalog->events.count = catalog->metrics.count = 0;
	return has_answered;
}

static void choose_path(const struct vendor_cpu *cpu, char path[PATH_MAX])
{
	const char *named = options.output ?: getenv(VENDOR_TABLE_VARIABLE);

	if (named && *named) {
		if (snprintf(path, PATH_MAX, "%s", named) >= PATH_MAX)
			die("the table's path is too long; choose another");
		return;
	}
	if (!pmcs_vendor_table_path(cpu, geteuid(), path))
		die("there is no home for the table; set HOME or XDG_CACHE_HOME, or give -o");
	table_prepare(path);
}

static int import(struct catalog *catalog)
{
	struct pmc_info info = { .out_vendor = catalog->cpu.vendor,
				 .out_family = catalog->cpu.family,
				 .out_model = catalog->cpu.model,
				 .out_nr_types = 1 };
	char path[PATH_MAX];

	catalog->core = pmc_core_name(&info, 0);
	if (!options.directory)
		catalog->source = perf_find();
	if (options.if_needed && (!pmc_table_check(&info) ||
				  (!options.directory && !catalog->source)))
		return 0;
	if (!options.directory && !catalog->source)
		die("perf is not installed; install it (linux-perf on Debian), or give a directory of the vendor's lists");
	choose_path(&catalog->cpu, path);
	if (options.directory)
		lists_read(catalog, options.directory);
	else if (!ask_perf(catalog))
		return 0;
	records_settle(&catalog->events);
	records_settle(&catalog->metrics);
	metrics_adapt(catalog);
	table_write(catalog, path);
	if (catalog->events.count)
		printf("Imported %zu events and %zu metrics from %s into %s.\n",
		       catalog->events.count, catalog->metrics.count,
		       catalog->source, path);
	must_flush(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	static struct catalog catalog;

	hold_standard_streams();
	command_line_parse(&command_line, argc, argv);
	if (options.cpu && !options.directory)
		die("perf knows only this machine's CPU; give --cpu a directory of the vendor's lists");
	if (options.if_needed && (options.cpu || options.output))
		die("--if-needed is for this machine's usual table; leave out --cpu and -o");
	if (options.output && !strcmp(options.output, "-"))
		die("a table cannot go to standard output; give -o a file");
	catalog.cpu = options.cpu ? parse_cpu(options.cpu) :
				    pmcs_vendor_this_cpu();
	return import(&catalog);
}
