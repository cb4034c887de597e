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

void input_replay(const struct input *input, struct session *session)
{
	if (input->offset >= 0) {
		lseek(STDIN_FILENO, input->offset, SEEK_SET);
	} else if (!input->was_drained && is_drained()) {
		must_add_note(
			&session->notes,
			"the first run used up the pipe on standard input, so the others did different work; give the input from a file");
		session->lacks_work = true;
	}
}
