// SPDX-License-Identifier: GPL-2.0
/* Writes the metrics for node_exporter's textfile collector. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export.h"

static int fill(int fd, const char *text, size_t size)
{
	/* The collector runs as another user. */
	if (fchmod(fd, 0644))
		return errno;
	while (size) {
		ssize_t written = write(fd, text, size);

		if (written < 0)
			return errno;
		text += written;
		size -= written;
	}
	return 0;
}

/* Returns an errno. The draft's name does not end in .prom, so nobody reads it. */
static int replace(const char *path, const char *text, size_t size)
{
	char *draft = must_format("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);
	int error = fd < 0 ? errno : fill(fd, text, size);

	if (fd >= 0 && close(fd) && !error)
		error = errno;
	if (!error && rename(draft, path))
		error = errno;
	if (error && fd >= 0)
		unlink(draft);
	free(draft);
	return error;
}

void file_write(const char *path, struct exporter *exporter)
{
	static int last_error = -1;
	struct stat file;
	size_t size;
	char *page;
	int error;

	if (last_error < 0 && !lstat(path, &file) && !S_ISREG(file.st_mode))
		die("'%s' is not a plain file, and would be replaced; give -o a name such as /var/lib/prometheus/node-exporter/pmcdev.prom",
		    path);
	page = metrics_render(exporter, &size);
	error = replace(path, page, size);
	free(page);
	if (error && error != last_error)
		complain(
			"cannot write '%s': %s; its directory must be writable, and have room",
			path, strerror(error));
	if (error && last_error < 0)
		exit(EXIT_PMCDEV);
	last_error = error;
}
