// SPDX-License-Identifier: GPL-2.0
/* Starts the user's command, and deals with signals. child.h describes each call. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../common.h"
#include "child.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

/*
 * The settings that we change for ourselves, as they were. The command gets them
 * back.
 */
static struct {
	sigset_t mask;
	struct sigaction sigchld;
	struct rlimit files;
} inherited;

static int signal_fd = -1;

void raise_file_limit(void)
{
	static bool is_raised;

	if (is_raised)
		return;
	is_raised = true;
	getrlimit(RLIMIT_NOFILE, &inherited.files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ inherited.files.rlim_max,
						   inherited.files.rlim_max });
}

int signals_open(void)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct sigaction sighup;
	sigset_t wanted, blocked;

	if (signal_fd >= 0)
		return signal_fd;
	/* Counting the software events of a CPU takes three descriptors. */
	raise_file_limit();
	/*
	 * If SIGCHLD were ignored, the kernel would throw the command's status
	 * away.
	 */
	sigaction(SIGCHLD, &by_default, &inherited.sigchld);

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGQUIT);
	sigaddset(&wanted, SIGTERM);
	sigaction(SIGHUP, NULL, &sighup);
	if (sighup.sa_handler != SIG_IGN)
		sigaddset(&wanted, SIGHUP);

	/*
	 * A failed write must not kill us: we report it, and still wait for the
	 * command.
	 */
	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &inherited.mask);
	signal_fd = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		die("cannot watch for signals: %s", strerror(errno));
	return signal_fd;
}

static void reap(struct child *child, int flags)
{
	int status;

	if (!child->pid ||
	    wait4(child->pid, &status, flags, &child->usage) <= 0)
		return;
	child->pid = 0;
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
					      WEXITSTATUS(status);
}

int signals_handle(struct child *child)
{
	struct signalfd_siginfo info;
	int ending = 0;

	while (read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		ending = (int)info.ssi_signo;
		/* The terminal sends Ctrl-C and the like to the command as well. */
		if (child->pid &&
		    (info.ssi_code != SI_KERNEL || ending == SIGHUP))
			kill(child->pid, ending);
	}
	reap(child, WNOHANG);
	return ending;
}

static _Noreturn void run_child(int parent, char **command)
{
	int error;
	char go;

	if (read(parent, &go, 1) != 1)
		_exit(EXIT_PMCDEV);
	setrlimit(RLIMIT_NOFILE, &inherited.files);
	sigaction(SIGCHLD, &inherited.sigchld, NULL);
	sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
	execvp(command[0], command);

	error = errno;
	send(parent, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

void child_fork(struct child *child, char **command)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot start '%s': %s", command[0], strerror(errno));
	child->pid = fork();
	if (child->pid < 0)
		die("cannot start '%s': %s", command[0], strerror(errno));
	if (!child->pid) {
		close(ends[0]);
		run_child(ends[1], command);
	}
	close(ends[1]);
	child->socket = ends[0];
}

bool child_release(struct child *child, const char *name)
{
	bool failed;
	int error;

	/* A successful exec closes the other end. */
	send(child->socket, "", 1, MSG_NOSIGNAL);
	failed = read(child->socket, &error, sizeof(error)) == sizeof(error);
	close(child->socket);
	if (!failed)
		return true;
	complain("cannot run '%s': %s; %s", name, strerror(error),
		 error == ENOENT ? "check its name and PATH" :
				   "check that it is an executable file");
	reap(child, 0);
	return false;
}

int run_in_shell(const char *line)
{
	char *command[] = { "/bin/sh", "-c", (char *)line, NULL };
	struct child child = { 0 };

	signals_open();
	child_fork(&child, command);
	if (child_release(&child, command[0]))
		reap(&child, 0);
	return child.status;
}

void child_tell_of_crash(const struct child *child, const char *name)
{
	int signal = child->signal;

	if (signal && signal != SIGINT && signal != SIGPIPE &&
	    signal != SIGTERM)
		complain("'%s' was killed: %s", name, strsignal(signal));
}
