// SPDX-License-Identifier: GPL-2.0
/* The pmcdev command: finds the subcommand and runs it. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/options.h"
#include "lib/programs.h"

#define FOR_PROFILES "libdw and libiberty"

/*
 * Each subcommand is a folder of tools/ and a line here.  One that is BUILT_IN has a
 * function NAME_main(), whose argv[0] is NAME.  One that is SEPARATE is the program
 * pmcdev-NAME, since its libraries would slow the start of all the others.  Its line
 * names the optional library without which it is not built, and build.mk lists it too.
 */
/* clang-format off */
#define SUBCOMMANDS(BUILT_IN, SEPARATE)						\
	BUILT_IN(stat, "count a command, running tasks or CPUs")		\
	BUILT_IN(list, "search the events and metrics of this CPU")		\
	SEPARATE(import, "learn the vendor's events and metrics", "jansson")	\
	BUILT_IN(merge, "combine the results of ranks or hosts")		\
	BUILT_IN(compare, "show what changed, and fail past a limit")		\
	SEPARATE(record, "sample where the events happen", FOR_PROFILES)	\
	SEPARATE(report, "show a recording's cost by function", FOR_PROFILES)	\
	SEPARATE(annotate, "show a function's cost by line", FOR_PROFILES)	\
	SEPARATE(diff, "show which functions gained or lost", FOR_PROFILES)	\
	SEPARATE(script, "print the samples, for other viewers", FOR_PROFILES)	\
	SEPARATE(export, "serve metrics to Prometheus", "libmicrohttpd")	\
	BUILT_IN(top, "rank processes or cgroups by their counts, live")	\
	BUILT_IN(watch, "count every task, for /proc/PID/pmc")			\
	BUILT_IN(monitor, "print leases and exits as they happen")		\
	BUILT_IN(info, "show the PMU, its leases and their holders")		\
	BUILT_IN(revoke, "end a lease")						\
	BUILT_IN(doctor, "check the set-up, and that counts are right")

#define DECLARE_MAIN(name, summary) int name##_main(int argc, char **argv);
#define DECLARE_NOTHING(name, summary, library)
SUBCOMMANDS(DECLARE_MAIN, DECLARE_NOTHING)

#define BUILT_IN_ENTRY(name, summary) { #name, summary, name##_main, NULL },
#define SEPARATE_ENTRY(name, summary, library) { #name, summary, NULL, library },

static const struct subcommand {
	const char *name, *summary;
	int (*main)(int argc, char **argv);
	const char *library;
} subcommands[] = { SUBCOMMANDS(BUILT_IN_ENTRY, SEPARATE_ENTRY) };
/* clang-format on */

/* Runs the program pmcdev-NAME from beside this one. */
static _Noreturn void run_separate(const struct subcommand *command,
				   char **argv)
{
	char *path = program_path(command->name);

	if (!path)
		die("cannot find pmcdev-%s (%s); mount /proc, or run it by that name",
		    command->name, strerror(errno));
	execv(path, argv);
	if (errno == ENOENT && command->library)
		die("%s was not built, as it needs %s; install the development files, and then pmcdev again",
		    path, command->library);
	die("cannot run %s: %s; install pmcdev again", path, strerror(errno));
}

static int run_subcommand(const struct subcommand *command, int argc,
			  char **argv)
{
	/* The subcommand prints the rest of its page, but only we have its summary. */
	if (argc == 2 && !strcmp(argv[1], PRINT_MANUAL)) {
		printf("# pmcdev %s: %s\n", command->name, command->summary);
		must_flush(stdout);
	}
	if (!command->main)
		run_separate(command, argv);
	return command->main(argc, argv);
}

static void print_help(FILE *out)
{
	fputs("Usage: pmcdev SUBCOMMAND [ARG...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(out, "  %-9s%s\n", subcommands[i].name,
			subcommands[i].summary);
	fputs("\n'pmcdev SUBCOMMAND --help' lists its options.\n"
	      "'pmcdev --version' prints the version.\n",
	      out);
}

/* For bash's completion. */
static void print_grammar(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		puts(subcommands[i].name);
}

static void print_manual(void)
{
	puts("# pmcdev: count with the x86 performance counters, exactly and exclusively\n\n"
	     "```\n"
	     "pmcdev SUBCOMMAND [ARG...]\n"
	     "pmcdev help [SUBCOMMAND]\n"
	     "pmcdev version\n"
	     "pmcdev -h | --help | -v | --version\n"
	     "```\n\n"
	     "Each subcommand has a page of its own, and `--help` after it lists its options.\n\n"
	     "| Subcommand | Meaning |\n"
	     "|---|---|");
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		const struct subcommand *command = &subcommands[i];

		printf("| [`pmcdev %s`](%s.md) | %c%s |\n", command->name,
		       command->name, toupper(command->summary[0]),
		       command->summary + 1);
	}
}

static int run(int argc, char **argv)
{
	const char *name = argv[0];

	if (argc == 2 && !strcmp(name, "help")) {
		name = argv[0] = argv[1];
		argv[1] = "--help";
	}
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		if (!strcmp(name, subcommands[i].name))
			return run_subcommand(&subcommands[i], argc, argv);
	if (!strcmp(name, "--version") || !strcmp(name, "version") ||
	    !strcmp(name, "-v"))
		printf("pmcdev %s\n", pmc_version());
	else if (!strcmp(name, "--help") || !strcmp(name, "-h") ||
		 !strcmp(name, "help"))
		print_help(stdout);
	else if (!strcmp(name, PRINT_GRAMMAR))
		print_grammar();
	else if (!strcmp(name, PRINT_MANUAL))
		print_manual();
	else
		die("unknown subcommand '%s'; see 'pmcdev --help'", name);
	return 0;
}

int main(int argc, char **argv)
{
	int status;

	hold_standard_streams();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_PMCDEV;
	}
	status = run(argc - 1, argv + 1);
	must_flush(stdout);
	return status;
}
