// SPDX-License-Identifier: GPL-2.0
/* The processes that a command leaves behind, where no lease follows them. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "stat.h"

/* A shell can pass children on to us, as for >(tee log). */
static char *strangers;

/* Their pids, each with a blank on either side.  Free it. */
static char *list_children(void)
{
	FILE *in = fopen("/proc/thread-self/children", "re");
	char *line = NULL, *list;
	size_t size = 0;

	list = must_format(" %s",
			   in && getline(&line, &size, in) > 0 ? line : "");
	free(line);
	if (in)
		fclose(in);
	return list;
}

void orphans_adopt(void)
{
	strangers = list_children();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void orphans_reap(const struct child *child)
{
	siginfo_t ended;

	while (!waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) &&
	       ended.si_pid && ended.si_pid != child->pid)
		waitpid(ended.si_pid, NULL, 0);
}

bool orphans_remain(void)
{
	char *list = list_children();
	bool found = false;

	for (char *at = list, *end; !found && (end = strchr(at + 1, ' '));
	     at = end)
		found = !memmem(strangers, strlen(strangers), at, end + 1 - at);
	free(list);
	return found;
}
