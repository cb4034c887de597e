/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's process 1. */
#ifndef RIG_INIT_H
#define RIG_INIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As in launcher/channel.py. */
#define FRAME_MAX 32768

enum frame_type {
	/* To the launcher. */
	FRAME_HELLO = 'H',
	FRAME_STDOUT = '1',
	FRAME_STDERR = '2',
	FRAME_WANT_INPUT = 'W', /* the last FRAME_STDIN has been taken */
	FRAME_EXIT = 'X', /* one byte of status; the mark of a whole run */

	/* From the launcher. */
	FRAME_START = 'S', /* the answer to FRAME_HELLO */
	FRAME_STDIN = '0', /* empty at end of file */
	FRAME_UNREAD = 'U', /* nobody reads the stream named by its byte */
	FRAME_WINDOW = 'T', /* a struct winsize */
	FRAME_GOODBYE = 'B',
};

struct frame {
	uint32_t type;
	uint32_t size;
	char data[FRAME_MAX];
};

/* The lists end with NULL. */
struct job {
	char **argv, **env;
	char **boot_modules;
	char **shares; /* share i is mounted on the i'th of these */
	const char *cwd;
	const char *stage; /* an archive to unpack over /, or NULL */
	const char *module, *module_args; /* or NULL */
	bool terminal;
};

/* main.c. Prints the reason and errno on the console, and ends the guest. */
_Noreturn void die(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* job.c */
void job_read(struct job *job, const char *path);

/* system.c */
void system_start(const struct job *job);
void system_install_product(const struct job *job);

/* channel.c */
int channel_open(void);
void channel_send(int channel, enum frame_type type, const void *data,
		  size_t size);
void channel_receive(int channel, struct frame *frame);

/* command.c. Returns the status as a shell would. */
int command_run(const struct job *job, int channel);

#endif /* RIG_INIT_H */
