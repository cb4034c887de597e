// SPDX-License-Identifier: GPL-2.0
/* Brings the guest up, runs one command for the launcher, and ends it. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "init.h"

static _Noreturn void end_guest(void)
{
	/* QEMU exits on a reboot. Power-off hangs once it has been suspended. */
	reboot(RB_AUTOBOOT);
	_exit(EXIT_FAILURE);
}

void die(const char *format, ...)
{
	int error = errno;
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "rig init: %s%s%s\n", text, error ? ": " : "",
		error ? strerror(error) : "");
	tcdrain(STDERR_FILENO);
	end_guest();
}

static void await(int channel, enum frame_type type)
{
	static struct frame frame;

	do
		channel_receive(channel, &frame);
	while (frame.type != type);
}

int main(void)
{
	unsigned char status;
	struct job job;
	int channel;

	if (getpid() != 1) {
		fputs("This is the rig guest's init; use selftests/rig/run.\n",
		      stderr);
		return EXIT_FAILURE;
	}
	job_read(&job, "/job");
	system_start(&job);
	system_install_product(&job);

	channel = channel_open();
	await(channel, FRAME_START);
	status = command_run(&job, channel);
	sync();
	channel_send(channel, FRAME_EXIT, &status, sizeof(status));
	/* Output that the launcher has yet to take would go down with us. */
	await(channel, FRAME_GOODBYE);
	end_guest();
}
