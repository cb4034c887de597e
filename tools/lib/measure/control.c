// SPDX-License-Identifier: GPL-2.0
/* The channel of --control. control.h describes each call. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../wait.h"
#include "control.h"

/* Programs that were written for perf read its NUL too. */
#define ANSWER "ack\n"

/* With both ends open, we neither wait for the other side nor see it leave. */
static int open_fifo(const char *path)
{
	struct stat file;
	int fd;

	if (!stat(path, &file) && !S_ISFIFO(file.st_mode))
		die("'%s' is no FIFO; make one for --control with mkfifo",
		    path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		die("cannot open '%s' for --control: %s; make it first, with mkfifo",
		    path, strerror(errno));
	return fd;
}

static int take_descriptor(const char *number)
{
	int fd = (int)parse_number("descriptor for --control", number, 0,
				   INT_MAX);

	if (fcntl(fd, F_GETFD) < 0)
		die("descriptor %d of --control is not open; open it first, as in 'exec %d<>FIFO'",
		    fd, fd);
	return fd;
}

void control_open(void *control, const char *how)
{
	char *answers = strdupa(how), *kind = strsep(&answers, ":");
	const char *commands = strsep(&answers, ",");
	int (*take)(const char *) = strcmp(kind, "fd") ? open_fifo :
							 take_descriptor;

	if (!commands || !pmcs_has_word("fifo fd", kind))
		die("bad --control '%s'; give fifo:CTL[,ACK] or fd:CTL[,ACK]",
		    how);
	*(struct control *)control =
		(struct control){ .is_open = true,
				  .commands = take(commands),
				  .answers = answers ? take(answers) : -1 };
}

uint64_t parse_delay(const char *text)
{
	return strcmp(text, "-1") ? parse_duration("--delay", text) : NEVER;
}

void control_check(const struct control *control, uint64_t delay)
{
	if (delay == NEVER && !control->is_open)
		die("with -D -1 nothing would start the counting; add --control");
}

static enum order order_of(const char *line)
{
	static const char *const names[] = { [ORDER_ENABLE] = "enable",
					     [ORDER_DISABLE] = "disable",
					     [ORDER_STOP] = "stop",
					     [ORDER_PING] = "ping" };

	for (enum order order = ORDER_ENABLE; order <= ORDER_PING; order++)
		if (!strcmp(line, names[order]))
			return order;
	/* It is answered all the same, or its sender would wait for ever. */
	complain(
		"--control has no command '%s'; send enable, disable, stop or ping",
		line);
	return ORDER_PING;
}

enum order control_read(struct control *control)
{
	char byte;
	ssize_t size = read(control->commands, &byte, 1);
	size_t length = control->length;

	if (size <= 0) {
		control->is_open = size && errno == EAGAIN;
		return ORDER_NONE;
	}
	if (!strchr("\r\n", byte)) {
		if (length + 1 < sizeof(control->line))
			control->line[control->length++] = byte;
		return ORDER_NONE;
	}
	control->line[pmcs_trimmed(control->line, length)] = '\0';
	control->length = 0;
	return length ? order_of(control->line) : ORDER_NONE;
}

void control_answer(const struct control *control)
{
	if (control->answers >= 0 &&
	    write(control->answers, ANSWER, sizeof(ANSWER)) < 0 &&
	    errno != EAGAIN)
		complain("cannot answer on --control: %s", strerror(errno));
}
