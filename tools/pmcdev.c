// SPDX-License-Identifier: GPL-2.0
/* The pmcdev command: finds the subcommand and runs it. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "lib/common.h"

/*
 * Runs the program pmcdev-NAME from beside this one. Those need large
 * libraries, which would slow the start of every other subcommand.
 */
static int separate_main(int argc __attribute__((unused)), char **argv)
{
	char self[PATH_MAX] = "", *path;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 ||
	    asprintf(&path, "%.*s/pmcdev-%s", (int)(strrchr(self, '/') - self),
		     self, argv[0]) < 0)
		die("cannot find pmcdev-%s (%s); mount /proc, or run it by that name",
		    argv[0], strerror(errno));
	execv(path, argv);
	if (errno == ENOENT && strcmp(argv[0], "record"))
		die("%s was not built, as it needs %s; install its development files, and then pmcdev again",
		    path,
		    strcmp(argv[0], "report") ? "libmicrohttpd" : "libdw");
	die("cannot run %s: %s; install pmcdev again", path, strerror(errno));
}

static const struct subcommand {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} subcommands[] = {
	{ "stat", stat_main, "count a command, running tasks or CPUs" },
	{ "list", list_main, "search the events and metrics of this CPU" },
	{ "merge", merge_main, "combine the results of ranks or hosts" },
	{ "compare", compare_main, "show what changed, and fail past a limit" },
	{ "record", separate_main, "sample where the events happen" },
	{ "report", separate_main, "show a recording's cost by function" },
	{ "export", separate_main, "serve metrics to Prometheus" },
	{ "top", top_main, "rank processes or cgroups by their counts, live" },
	{ "watch", watch_main, "count every task, for /proc/<pid>/pmc" },
	{ "monitor", monitor_main, "print leases and exits as they happen" },
	{ "info", info_main, "show the PMU, its leases and their holders" },
	{ "revoke", revoke_main, "end a lease" },
	{ "doctor", doctor_main,
	  "check the set-up, and that counts are right" },
};

static void usage(FILE *out)
{
	fputs("Usage: pmcdev SUBCOMMAND [ARG...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(out, "  %-9s%s\n", subcommands[i].name,
			subcommands[i].summary);
	fputs("\n'pmcdev SUBCOMMAND --help' lists its options, and 'pmcdev --version' the version.\n",
	      out);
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
			return subcommands[i].main(argc, argv);
	if (!strcmp(name, "--version"))
		printf("pmcdev %s\n", pmc_version());
	else if (!strcmp(name, "--help") || !strcmp(name, "-h") ||
		 !strcmp(name, "help"))
		usage(stdout);
	else
		die("unknown subcommand '%s'; see 'pmcdev --help'", name);
	return 0;
}

int main(int argc, char **argv)
{
	int status;

	hold_standard_streams();
	if (argc < 2) {
		usage(stderr);
		return EXIT_PMCDEV;
	}
	status = run(argc - 1, argv + 1);
	must_flush(stdout);
	return status;
}
