// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the page of metrics to a file, for node_exporter's textfile collector.
 * Unlike replace_file(), it never writes in place, since the collector may read at
 * any moment.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/print.h"
#include "export.h"

/*
 * Returns 0 or an errno. The collector runs as another user, and must be able to
 * read it.
 */
static int fill(int fd, const char *text, size_t size)
{
	return fchmod(fd, 0644) || write_text(fd, text, size) != size ? errno :
									0;
}

/*
 * Returns 0 or an errno. The collector ignores the draft, whose name does not end
 * in .prom.
 */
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
