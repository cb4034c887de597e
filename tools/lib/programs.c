// SPDX-License-Identifier: GPL-2.0
/* Finds and runs the programs that are installed beside this one.  See programs.h. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs.h"
#include "util.h"

char *program_path(const char *subcommand)
{
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return NULL;
	return must_format("%.*s/pmcdev-%s", (int)(strrchr(self, '/') - self),
			   self, subcommand);
}

/*
 * It stays silent, since our streams may be data or the measured command's.  If it
 * fails, the library's message sends the user to run it by hand.
 */
static void run_import(void)
{
	char *argv[] = { program_path("import"), "--if-needed", NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null",
						 O_RDWR, 0);
	if (argv[0] &&
	    !posix_spawn(&pid, argv[0], &actions, NULL, argv, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	posix_spawn_file_actions_destroy(&actions);
	free(argv[0]);
}

/* A program with privileges of its own must not run the perf of its caller's PATH. */
void import_on_demand(void)
{
	static bool is_arranged;

	if (!is_arranged && !getauxval(AT_SECURE))
		pmc_table_on_missing(run_import);
	is_arranged = true;
}
