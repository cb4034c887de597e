// SPDX-License-Identifier: GPL-2.0
/* Frames to and from the launcher, over one virtio serial port. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "init.h"

#define HEADER_SIZE offsetof(struct frame, data)

/* The port comes late at boot, and is away for a moment after a suspend. */
static void wait_for_port(void)
{
	usleep(10000);
}

int channel_open(void)
{
	glob_t ports;
	int channel;

	while (glob("/dev/vport*p1", 0, NULL, &ports))
		wait_for_port();
	channel = open(ports.gl_pathv[0], O_RDWR | O_CLOEXEC);
	if (channel < 0)
		die("cannot open %s", ports.gl_pathv[0]);
	globfree(&ports);
	channel_send(channel, FRAME_HELLO, "", 0);
	return channel;
}

void channel_send(int channel, enum frame_type type, const void *data,
		  size_t size)
{
	static struct frame frame;

	frame.type = type;
	frame.size = size;
	memcpy(frame.data, data, size);
	for (size_t done = 0; done < HEADER_SIZE + size;) {
		ssize_t n = write(channel, (char *)&frame + done,
				  HEADER_SIZE + size - done);

		if (n < 0)
			die("cannot write to the launcher");
		done += n;
	}
}

static void read_exactly(int channel, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = read(channel, (char *)buffer + done, size - done);

		if (n < 0)
			die("cannot read from the launcher");
		if (!n)
			wait_for_port();
		done += n;
	}
}

void channel_receive(int channel, struct frame *frame)
{
	read_exactly(channel, frame, HEADER_SIZE);
	if (frame->size > FRAME_MAX) {
		errno = EMSGSIZE;
		die("cannot take the launcher's frame");
	}
	read_exactly(channel, frame->data, frame->size);
}
