// SPDX-License-Identifier: GPL-2.0
/* Runs the command, and relays its streams until it exits. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

/* The first three are the command's streams, by descriptor. */
enum {
	IN,
	OUT,
	ERR,
	NR_STREAMS,
	CHANNEL = NR_STREAMS,
	CHILDREN,
	NR_POLLED
};

struct relay {
	int fds[NR_POLLED]; /* -1 once closed */
	struct frame input;
	size_t input_done;
	pid_t pid;
};

static void open_streams(bool terminal, int *ours, int *theirs)
{
	int ends[2];

	if (terminal) {
		if (openpty(&ends[0], &ends[1], NULL, NULL, NULL))
			die("cannot open a terminal");
		for (int i = IN; i < NR_STREAMS; i++) {
			ours[i] = i == ERR ? -1 : dup(ends[0]);
			theirs[i] = dup(ends[1]);
			if (theirs[i] < 0)
				die("cannot share the terminal");
		}
		close(ends[0]);
		close(ends[1]);
	} else {
		for (int i = IN; i < NR_STREAMS; i++) {
			/* The mode lets any user reopen it as /dev/stdout. */
			if (pipe(ends) || fchmod(ends[0], 0666))
				die("cannot make a pipe");
			ours[i] = ends[i == IN];
			theirs[i] = ends[i != IN];
		}
	}
	fcntl(ours[IN], F_SETFL, O_NONBLOCK);
}

static _Noreturn void exec_command(const struct job *job, const int *streams)
{
	sigset_t none;
	int error;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int i = IN; i < NR_STREAMS; i++)
		dup2(streams[i], i);
	closefrom(NR_STREAMS);
	if (job->terminal)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);

	environ = job->env;
	execvp(job->argv[0], job->argv);
	error = errno;
	fprintf(stderr, "rig: %s: %s\n", job->argv[0], strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

static void close_stream(struct relay *relay, int stream)
{
	close(relay->fds[stream]);
	relay->fds[stream] = -1;
}

static void relay_output(struct relay *relay, int stream)
{
	static char data[FRAME_MAX];
	ssize_t n = read(relay->fds[stream], data, sizeof(data));

	if (n > 0)
		channel_send(relay->fds[CHANNEL],
			     stream == OUT ? FRAME_STDOUT : FRAME_STDERR, data,
			     n);
	else if (!n || errno != EAGAIN)
		close_stream(relay, stream);
}

static void relay_input(struct relay *relay)
{
	ssize_t n = write(relay->fds[IN], relay->input.data + relay->input_done,
			  relay->input.size - relay->input_done);

	if (n < 0) {
		if (errno != EAGAIN)
			close_stream(relay, IN);
		return;
	}
	relay->input_done += n;
	if (relay->input_done == relay->input.size)
		channel_send(relay->fds[CHANNEL], FRAME_WANT_INPUT, "", 0);
}

static void obey_launcher(struct relay *relay)
{
	static struct frame frame;

	channel_receive(relay->fds[CHANNEL], &frame);
	switch (frame.type) {
	case FRAME_STDIN:
		relay->input = frame;
		relay->input_done = 0;
		if (!frame.size)
			close_stream(relay, IN);
		break;
	case FRAME_UNREAD:
		close_stream(relay, frame.data[0] == FRAME_STDOUT ? OUT : ERR);
		break;
	case FRAME_WINDOW:
		ioctl(relay->fds[OUT], TIOCSWINSZ, frame.data);
		break;
	}
}

/* Reaps orphans too. Returns the command's status, or -1 while it runs. */
static int reap(struct relay *relay)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(relay->fds[CHILDREN], &info, sizeof(info)) < 0)
		die("cannot learn of exited children");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == relay->pid)
			return WIFEXITED(status) ? WEXITSTATUS(status) :
						   128 + WTERMSIG(status);
	return -1;
}

static int relay_until_exit(struct relay *relay)
{
	int status = -1;

	while (status < 0) {
		struct pollfd fds[NR_POLLED];

		for (int i = 0; i < NR_POLLED; i++)
			fds[i] = (struct pollfd){ relay->fds[i], POLLIN, 0 };
		fds[IN].events = POLLOUT;
		if (relay->input_done == relay->input.size)
			fds[IN].fd = -1;
		if (poll(fds, NR_POLLED, -1) < 0 && errno != EINTR)
			die("cannot wait for the command");

		if (fds[IN].revents)
			relay_input(relay);
		for (int i = OUT; i <= ERR; i++)
			if (fds[i].revents)
				relay_output(relay, i);
		if (fds[CHANNEL].revents & POLLIN)
			obey_launcher(relay);
		if (fds[CHILDREN].revents)
			status = reap(relay);
	}
	return status;
}

int command_run(const struct job *job, int channel)
{
	static struct relay relay;
	int theirs[NR_STREAMS], status;
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	relay.fds[CHANNEL] = channel;
	relay.fds[CHILDREN] = signalfd(-1, &children, 0);
	open_streams(job->terminal, relay.fds, theirs);
	if (chdir(job->cwd))
		die("cannot change to %s", job->cwd);

	relay.pid = fork();
	if (relay.pid < 0)
		die("cannot start the command");
	if (!relay.pid)
		exec_command(job, theirs);
	for (int i = IN; i < NR_STREAMS; i++)
		close(theirs[i]);
	channel_send(channel, FRAME_WANT_INPUT, "", 0);
	status = relay_until_exit(&relay);

	/* What it left running would hold the streams open for ever. */
	kill(-1, SIGKILL);
	for (int i = OUT; i <= ERR; i++)
		while (relay.fds[i] >= 0)
			relay_output(&relay, i);
	while (wait(NULL) > 0)
		;
	return status;
}
