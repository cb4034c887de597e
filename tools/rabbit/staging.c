// SPDX-License-Identifier: GPL-2.0
/*
 * A temporary directory within a run's. An earlier run waits in one until the new
 * command has started, and new plots do until they are whole. rabbit.h describes
 * each call.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rabbit.h"

bool staging_create(struct staging *staging, int parent, const char *purpose)
{
	int number = getpid(), failed;

	/* A directory of this name may have been left by a rabbit that was killed. */
	do {
		snprintf(staging->name, sizeof(staging->name), "%s-%d", purpose,
			 number++);
		failed = mkdirat(parent, staging->name, 0777);
	} while (failed && errno == EEXIST);
	staging->parent = parent;
	staging->fd = failed ? -1 :
			       openat(parent, staging->name,
				      O_RDONLY | O_DIRECTORY | O_NOFOLLOW |
					      O_CLOEXEC);
	if (staging->fd < 0)
		*staging->name = '\0';
	return staging->fd >= 0;
}

static bool move(int from, int to, const char *name)
{
	return !renameat(from, name, to, name) || errno == ENOENT;
}

bool staging_move_in(const struct staging *staging, const char *name)
{
	return move(staging->parent, staging->fd, name);
}

bool staging_move_out(const struct staging *staging, const char *name)
{
	return move(staging->fd, staging->parent, name);
}

void staging_remove(struct staging *staging)
{
	DIR *files = fdopendir(staging->fd);
	const struct dirent *entry;

	if (!files)
		die("out of memory");
	while ((entry = readdir(files)))
		unlinkat(staging->fd, entry->d_name, 0);
	closedir(files);
	unlinkat(staging->parent, staging->name, AT_REMOVEDIR);
	*staging->name = '\0';
}
