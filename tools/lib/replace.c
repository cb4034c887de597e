// SPDX-License-Identifier: GPL-2.0
/*
 * Replaces a file so that a failure leaves the old text. Where it can, it writes a
 * new file beside the old one and renames it. Otherwise it overwrites the file in
 * the order that risks least. replace.h describes each call.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/output/report_file.h"

#include "print.h"
#include "replace.h"

static bool write_at(int fd, const char *text, size_t from, size_t to)
{
	return lseek(fd, (off_t)from, SEEK_SET) >= 0 &&
	       write_text(fd, text + from, to - from) == to - from;
}

/*
 * Writes in place. The part that makes the file longer goes first, because that is
 * what can fail, and it can be undone.
 */
static bool overwrite(int fd, size_t old_size, const char *text, size_t size)
{
	size_t both = MIN(old_size, size);
	int error;

	if (write_at(fd, text, both, size))
		return write_at(fd, text, 0, both) &&
		       !ftruncate(fd, (off_t)size) &&
		       lseek(fd, 0, SEEK_END) >= 0;
	error = errno;
	if (!ftruncate(fd, (off_t)old_size))
		errno = error;
	return false;
}

/*
 * Writes a new file, renames it to @path, and makes @fd refer to it. Returns 0 or
 * an errno.
 */
static int write_beside(int fd, const char *path, const struct stat *old,
			const char *text, size_t size)
{
	char *real = realpath(path, NULL), *name;
	int new, error = 0;

	if (!real)
		return errno;
	name = must_format("%.*s.pmcdev-XXXXXX",
			   (int)(strrchr(real, '/') + 1 - real), real);
	new = mkostemp(name, O_CLOEXEC);
	if (new < 0 || fchown(new, old->st_uid, old->st_gid) ||
	    fchmod(new, old->st_mode & 0777) || !file_lock(new) ||
	    write_text(new, text, size) != size || fsync(new) ||
	    rename(name, real) || dup3(new, fd, O_CLOEXEC) < 0)
		error = errno;
	if (new >= 0 && error)
		unlink(name);
	if (new >= 0)
		close(new);
	free(name);
	free(real);
	return error;
}

static bool replace(int fd, const char *path, const struct stat *old,
		    const char *text, size_t size)
{
	/*
	 * Whoever has another link to the file, or writes to it too, would keep the
	 * old one.
	 */
	if (old->st_size && old->st_nlink == 1 && pmcs_file_is_private(fd)) {
		errno = write_beside(fd, path, old, text, size);
		/* If the disk is not the trouble, writing in place may still work. */
		if (!errno || errno == ENOSPC || errno == EDQUOT ||
		    errno == EFBIG || errno == EIO)
			return !errno;
	}
	return overwrite(fd, old->st_size, text, size);
}

bool replace_open_file(int fd, const char *path, const char *text, size_t size)
{
	void (*on_too_large)(int);
	sigset_t ending, before;
	struct stat old;
	bool done;

	if (fstat(fd, &old) || !S_ISREG(old.st_mode))
		return write_text(fd, text, size) == size;
	/* A signal must not end us while the file is half written. */
	sigemptyset(&ending);
	sigaddset(&ending, SIGHUP);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, &before);
	on_too_large = signal(SIGXFSZ, SIG_IGN);
	done = replace(fd, path, &old, text, size);
	signal(SIGXFSZ, on_too_large);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return done;
}

bool replace_file(const char *path, const char *text, size_t size)
{
	struct stat link;
	bool is_new = lstat(path, &link), done;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), error;

	if (fd < 0)
		return false;
	done = replace_open_file(fd, path, text, size);
	error = errno;
	if (close(fd) && done)
		return false;
	if (!done && is_new)
		unlink(path);
	errno = error;
	return done;
}
