// SPDX-License-Identifier: GPL-2.0
/* Pieces of more than one command's reports. print.h describes each call. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "print.h"

#define NEEDS_NO_QUOTES \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"

size_t write_text(int fd, const char *text, size_t size)
{
	struct pollfd writable = { .fd = fd, .events = POLLOUT };
	size_t done = 0;

	while (done < size) {
		ssize_t written = write(fd, text + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno ==
			 EAGAIN) /* the command may have set O_NONBLOCK */
			poll(&writable, 1, -1);
		else
			break;
	}
	return done;
}

const char *target_name(uint32_t target)
{
	static const char *const names[] = {
		[PMC_TARGET_THREAD] = "thread",
		[PMC_TARGET_PROCESS] = "process",
		[PMC_TARGET_ALL_TASKS] = "all tasks",
		[PMC_TARGET_CPUS] = "cpus",
	};

	return target < ARRAY_SIZE(names) ? names[target] : "unknown";
}

const char *status_advice(uint32_t status)
{
	if (status & PMC_STATUS_DISTURBED)
		return "something else wrote to the counters' registers; stop that program, and measure again ('pmcdev doctor' looks for other causes)";
	if (status & PMC_STATUS_REVOKED)
		return "an administrator ended the lease; measure again when the counters can be spared";
	if (status & PMC_STATUS_INCOMPLETE)
		return "a task or a CPU could not be followed; see whether memory is short, and measure again";
	if (status & PMC_STATUS_PARTIAL)
		return "some work ran where it was not counted, as on a CPU that came online meanwhile or a core that lacks an event; measure again, or keep the work off those";
	return NULL;
}

void print_shell_word(FILE *out, const char *word)
{
	if (*word && !word[strspn(word, NEEDS_NO_QUOTES)]) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", out);
		fputc(*word, out);
	}
	fputc('\'', out);
}
