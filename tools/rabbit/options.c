// SPDX-License-Identifier: GPL-2.0
/* The command line. Every option takes one dash or two. */
#include <stdlib.h>
#include <string.h>

#include "rabbit.h"

#define DEFAULT_SAMPLE 100
#define MAX_SAMPLE 10000
#define MAX_EVERY 1000000000
#define LIST_SIZE ((size_t)PMC_MAX_EVENTS * (PMC_NAME_SIZE + 3))

static const char help[] =
	"Usage: rabbit [OPTION...] [--] COMMAND [ARG...]\n"
	"       rabbit -summary DIR | -plot DIR\n"
	"Samples the counters while COMMAND runs, and prints totals, rates and ratios.\n"
	"Options take one dash or two.\n"
	"\n"
	"What to count\n"
	"  -events, -e LIST   these events; see 'pmcdev list'. {a,b} keeps them in one set\n"
	"  -metrics, -M LIST  these metrics\n"
	"  -input FILE        the events and metrics in a file\n"
	"  -group, -g LIST    ready-made lists: " GROUP_NAMES "\n"
	"\n"
	"Where; by default the whole machine, or the command if that is not allowed\n"
	"  -command-only      the command and its children\n"
	"  -machine, -a       the whole machine, or fail\n"
	"  -cpus, -C LIST     these CPUs, as in 0-3,8\n"
	"\n"
	"When\n"
	"  -sample N          N samples a second (100); 0 for one sample of the whole run\n"
	"  -rotate N          if the events need several sets, N samples of each in turn (1);\n"
	"                     0 for turns of a few milliseconds, within every sample\n"
	"\n"
	"Results\n"
	"  -output, -o DIR    keep the samples, the summary and plots in a directory\n"
	"  -overwrite         replace an earlier run there\n"
	"  -flush N           write the samples out every N of them (1); 0 for every 64 KiB\n"
	"  -strict            exit with status 125 if a number is not exact\n"
	"\n"
	"An earlier run\n"
	"  -summary DIR       print its summary\n"
	"  -plot DIR          draw its plots again\n";

/* The letters are long options too, or a misspelt -ouput would be -o uput. */
static const struct option longs[] = {
	{ "events", required_argument, NULL, 'e' },
	{ "e", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "M", required_argument, NULL, 'M' },
	{ "input", required_argument, NULL, 'i' },
	{ "group", required_argument, NULL, 'g' },
	{ "g", required_argument, NULL, 'g' },
	{ "command-only", no_argument, NULL, 'c' },
	{ "machine", no_argument, NULL, 'a' },
	{ "a", no_argument, NULL, 'a' },
	{ "cpus", required_argument, NULL, 'C' },
	{ "C", required_argument, NULL, 'C' },
	{ "sample", required_argument, NULL, 's' },
	{ "rotate", required_argument, NULL, 'r' },
	{ "output", required_argument, NULL, 'o' },
	{ "o", required_argument, NULL, 'o' },
	{ "overwrite", no_argument, NULL, 'O' },
	{ "flush", required_argument, NULL, 'f' },
	{ "strict", no_argument, NULL, 'x' },
	{ "summary", required_argument, NULL, 'S' },
	{ "plot", required_argument, NULL, 'P' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static _Noreturn void print_and_exit(const char *text)
{
	fputs(text, stdout);
	must_flush(stdout);
	exit(0);
}

static void read_input(struct options *options, const char *path)
{
	static char events[LIST_SIZE], metrics[LIST_SIZE];

	must(pmc_events_from_file(path, events, sizeof(events), metrics,
				  sizeof(metrics)));
	if (!*events && !*metrics)
		die("'%s' names no events; write one on each line", path);
	if (*events)
		texts_add(&options->events, must_format("%s", events));
	if (*metrics)
		texts_add(&options->metrics, must_format("%s", metrics));
}

static void take_option(struct options *options, int option, const char *word)
{
	switch (option) {
	case 'e':
		texts_add(&options->events, optarg);
		break;
	case 'M':
		texts_add(&options->metrics, optarg);
		break;
	case 'i':
		read_input(options, optarg);
		break;
	case 'g':
		options->groups |= groups_parse(optarg);
		break;
	case 'c':
		options->command_only = true;
		break;
	case 'a':
		options->machine = true;
		break;
	case 'C':
		options->cpus = (struct cpu_list){ 0 };
		parse_cpus("-cpus", optarg, &options->cpus);
		options->cpus_text = optarg;
		break;
	case 's':
		options->sample = parse_number("-sample", optarg, 0,
					       MAX_SAMPLE);
		break;
	case 'r':
		options->rotate = parse_number("-rotate", optarg, 0, MAX_EVERY);
		break;
	case 'f':
		options->flush = parse_number("-flush", optarg, 0, MAX_EVERY);
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'O':
		options->overwrite = true;
		break;
	case 'x':
		options->strict = true;
		break;
	case 'S':
		options->summary = optarg;
		break;
	case 'P':
		options->plot = optarg;
		break;
	case 'h':
		print_and_exit(help);
	case 'V':
		print_and_exit("rabbit " PMCDEV_VERSION "\n");
	case ':':
		die("option '%s' needs a value; see 'rabbit -help'", word);
	default:
		die("unknown or ambiguous option '%s'; see 'rabbit -help'",
		    word);
	}
}

static void check_measuring(struct options *options)
{
	if (!options->command[0])
		die("there is no command to measure; try 'rabbit sleep 10', or see 'rabbit -help'");
	if (options->command_only + options->machine + !!options->cpus_text > 1)
		die("-command-only, -machine and -cpus exclude each other; give one");
	if (options->overwrite && !options->output)
		die("-overwrite has nothing to replace; add -output DIR");
	/* One sample leaves no moment to change sets at. */
	if (!options->sample)
		options->rotate = 0;
}

void options_parse(struct options *options, int argc, char **argv)
{
	int option, others = 0;
	const char *word;

	*options = (struct options){
		.sample = DEFAULT_SAMPLE,
		.rotate = 1,
		.flush = 1,
	};
	while (word = argv[optind],
	       (option = getopt_long_only(argc, argv, "+:", longs, NULL)) >=
		       0) {
		take_option(options, option, word);
		others += option != 'x';
	}
	options->command = argv + optind;
	if (!options->summary && !options->plot)
		check_measuring(options);
	else if (others > 1 || options->command[0])
		die("%s reads an earlier run, and takes no command or other option; to measure, use -output DIR",
		    options->summary ? "-summary" : "-plot");
}
