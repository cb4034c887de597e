// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the processes that the command leaves running under --regions, where we
 * have no lease that would follow them.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "regions.h"

/*
 * The children that we had before the command. A shell can pass some on, as for
 * >(tee log).
 */
static char *earlier_children;

/*
 * Returns the pids of our children, each with a blank on either side, in a string
 * to free.
 */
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
	earlier_children = list_children();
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
		found = !memmem(earlier_children, strlen(earlier_children), at,
				end + 1 - at);
	free(list);
	return found;
}
