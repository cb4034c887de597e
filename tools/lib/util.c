// SPDX-License-Identifier: GPL-2.0
/* Failing, allocating, and other small things. util.h describes each call. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/output/memory_stream.h"
#include "util.h"

const char *program_name = "pmcdev";

static void print_line(const char *format, va_list args)
{
	char line[2 * PMC_MESSAGE_SIZE];

	vsnprintf(line, sizeof(line), format, args);
	/* The message may quote the user's input, and has to stay one line. */
	pmcs_make_one_line(line);
	fprintf(stderr, "%s: %s\n", program_name, line);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	exit(EXIT_PMCDEV);
}

int must(int ret)
{
	if (ret < 0)
		die("%s", pmc_error());
	return ret;
}

void must_flush(FILE *out)
{
	if (fflush(out) || ferror(out))
		die("cannot write the output: %s; make room, or send it elsewhere",
		    strerror(errno));
}

void *must_calloc(size_t count, size_t size)
{
	void *array = calloc(count ? count : 1, size);

	if (!array)
		die("out of memory");
	return array;
}

void *must_realloc(void *array, size_t count, size_t size)
{
	void *moved = reallocarray(array, count ? count : 1, size);

	if (!moved)
		die("out of memory");
	return moved;
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;
	int ret;

	va_start(args, format);
	ret = vasprintf(&text, format, args);
	va_end(args);
	if (ret < 0)
		die("out of memory");
	return text;
}

FILE *must_open_text(char **text, size_t *size)
{
	FILE *out = pmcs_open_memory(text, size);

	if (!out)
		die("out of memory");
	return out;
}

void must_close_text(FILE *out)
{
	if (!pmcs_close_memory(out))
		die("out of memory");
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

uint32_t process_of(uint32_t tid)
{
	char path[32], line[128];
	uint32_t pid = tid;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%u/status", tid);
	status = fopen(path, "re");
	if (!status)
		return tid;
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "Tgid:", strlen("Tgid:")))
			pid = strtoul(line + strlen("Tgid:"), NULL, 10);
	fclose(status);
	return pid;
}

bool file_has_no_name(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && S_ISREG(file.st_mode) && !file.st_nlink;
}

/* On a file system without locks we cannot tell, and assume that we are alone. */
bool file_lock(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

void hold_standard_streams(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}
