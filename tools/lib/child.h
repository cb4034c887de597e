/* SPDX-License-Identifier: GPL-2.0 */
/* The measured command, and the signals that concern it. */
#ifndef TOOLS_LIB_CHILD_H
#define TOOLS_LIB_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
	pid_t pid; /* 0 once it has been reaped */
	int gate;
	int status; /* as a shell reports it */
	int signal; /* that killed it, or 0 */
};

/* Returns a descriptor that is readable while a signal waits. */
int signals_open(void);
/* Passes signals on and reaps; returns one that asks us to end, or 0. */
int signals_handle(int fd, struct child *child);
/* Forks a child that waits for child_release(), and exits if we do first. */
void child_fork(struct child *child, char **command);
/* Lets it exec. If it cannot, says why, reaps it and returns false. */
bool child_release(struct child *child, const char *name);
/* If it crashed, says so as a shell would, which sees only our exit status. */
void child_tell_of_crash(const struct child *child, const char *name);

#endif /* TOOLS_LIB_CHILD_H */
