/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs the user's command just as it would have run without us, and passes it the
 * signals that are sent to us.
 */
#ifndef TOOLS_LIB_MEASURE_CHILD_H
#define TOOLS_LIB_MEASURE_CHILD_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child {
	pid_t pid; /* 0 once it has been waited for */
	int socket; /* on which it waits to be released, and reports a failed exec */
	int status; /* as a shell reports it */
	int signal; /* the one that killed it, or 0 */
	struct rusage
		usage; /* its own, and of the children that it waited for */
};

/*
 * Lets us open as many files as the hard limit allows. The command keeps the old
 * limit.
 */
void raise_file_limit(void);

/*
 * Blocks the signals that concern the command, and returns a descriptor that is
 * readable while one of them waits. Later calls return the same descriptor.
 */
int signals_open(void);
/*
 * Passes the waiting signals on to @child, and notices if it has exited. Returns a
 * signal that asks us to end, or 0.
 */
int signals_handle(struct child *child);

/*
 * Forks a child that runs @command only after child_release(), so that we can set
 * up its counters first. If we exit before that, so does it. Call signals_open()
 * first.
 */
void child_fork(struct child *child, char **command);
/* Lets the child exec. If that fails, says why, waits for it and returns false. */
bool child_release(struct child *child, const char *name);
/* Has the shell run @line, waits for that, and returns its status. */
int run_in_shell(const char *line);
/*
 * If the command crashed, says so. The shell cannot, as it sees only our exit
 * status.
 */
void child_tell_of_crash(const struct child *child, const char *name);

#endif /* TOOLS_LIB_MEASURE_CHILD_H */
