// SPDX-License-Identifier: GPL-2.0
/*
 * The standard input of a command that --rerun runs several times.  The runs count
 * different events, and go together only if they do the same work, so each needs the
 * same input.  stat.h describes each call.
 */
#include <poll.h>
#include <unistd.h>

#include "stat.h"

/* Whether it is a pipe that has nothing in it, and no writer left. */
static bool is_drained(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	return poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
}

struct input input_mark(void)
{
	return (struct input){ lseek(STDIN_FILENO, 0, SEEK_CUR), is_drained() };
}

bool input_replay(const struct input *input)
{
	if (input->offset < 0)
		return input->was_drained || !is_drained();
	lseek(STDIN_FILENO, input->offset, SEEK_SET);
	return true;
}
