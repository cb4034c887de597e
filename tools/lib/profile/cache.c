// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps copies of the binaries that were sampled, so that a recording outlives them.
 * tasks.h describes each call.  The layout is perf's, so both tools find them:
 *
 *	~/.debug/usr/bin/gzip/BUILD-ID/elf
 *	~/.debug/.build-id/BU/ILD-ID -> ../../usr/bin/gzip/BUILD-ID
 *
 * What has no build id goes by its stamp instead, and gets no link.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "tasks.h"

#define ID_SIZE (2 * BUILD_ID_SIZE + 1)

/* sudo can leave another user's HOME, where root should neither write nor trust. */
static const char *home_directory(void)
{
	const char *home = getenv("HOME");
	const struct passwd *user;
	struct stat file;

	if (home && !stat(home, &file) && file.st_uid == geteuid())
		return home;
	user = getpwuid(geteuid());
	return user ? user->pw_dir : NULL;
}

const char *cache_directory(void)
{
	static const char *directory;
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home;

	if (chosen && *chosen)
		return chosen;
	if (!directory && (home = home_directory()))
		directory = must_format("%s/.debug", home);
	return directory;
}

/* Returns false if the image is known by nothing that would tell a copy of it. */
static bool id_of(const struct image *image, char id[ID_SIZE])
{
	const struct build_id *build_id = &image->identity.build_id;

	*id = '\0';
	if (image->has_build_id)
		for (size_t i = 0; i < MIN(build_id->size, BUILD_ID_SIZE); i++)
			sprintf(id + 2 * i, "%02x", build_id->bytes[i]);
	else if (image->identity.stamp)
		sprintf(id, "%016" PRIx64, image->identity.stamp);
	return strlen(id) > 2 && cache_directory();
}

/* The image's own directory, below the cache's.  Free it. */
static char *directory_of(const struct image *image, const char *id)
{
	const char *name = image->path + (image->path[0] == '/');

	/* A process can name a memfd anything, and must not lead us out or to a link. */
	if (is_jit_path(image->path) || name[0] == '.' || strstr(name, "/.."))
		name = "[other]";
	return must_format("%s/%s", name, id);
}

static char *link_to(const char *id)
{
	return must_format("%s/.build-id/%.2s/%s", cache_directory(), id,
			   id + 2);
}

static const char *name_of(const struct image *image, enum cached_part part)
{
	if (part == CACHED_DEBUG_FILE)
		return "debug";
	if (image->kind == IMAGE_FILE)
		return "elf";
	return image->kind == IMAGE_VDSO ? "vdso" : "map";
}

static char *path_below(const struct image *image, const char *id,
			enum cached_part part)
{
	char *directory = directory_of(image, id);
	char *path = must_format("%s/%s/%s", cache_directory(), directory,
				 name_of(image, part));

	free(directory);
	return path;
}

char *cache_path(const struct image *image, enum cached_part part)
{
	char id[ID_SIZE], *link, *path;

	if (!id_of(image, id))
		return NULL;
	path = path_below(image, id, part);
	if (!image->has_build_id || !access(path, F_OK))
		return path;
	/* It may have been kept under another name. */
	free(path);
	link = link_to(id);
	path = must_format("%s/%s", link, name_of(image, part));
	free(link);
	return path;
}

/* They are private, since not everybody may read every binary. */
static void make_parents(char *path)
{
	for (char *end = path; (end = strchr(end + 1, '/')); *end = '/') {
		*end = '\0';
		mkdir(path, 0700);
	}
}

/* Leaves the link alone if it leads anywhere, as to a copy under another name. */
static void make_link(const struct image *image, const char *id)
{
	char *link = link_to(id), *directory = directory_of(image, id);
	char *target = must_format("../../%s", directory);

	if (access(link, F_OK)) {
		make_parents(link);
		unlink(link);
		/* Only perf depends on it. */
		(void)!symlink(target, link);
	}
	free(target);
	free(directory);
	free(link);
}

/* The copy keeps the time, which is part of a stamp. */
static bool copy_bytes(int to, int from, const struct stat *file)
{
	for (off_t done = 0; done < file->st_size;) {
		ssize_t sent = sendfile(to, from, &done, file->st_size - done);

		if (!sent)
			errno = ENODATA;
		if (sent <= 0)
			return false;
	}
	return !futimens(to,
			 (struct timespec[]){ file->st_atim, file->st_mtim });
}

/* A link would not do, since the file may be overwritten in place. */
static bool copy_to(const char *path, int from, const struct stat *file)
{
	char *temporary = must_format("%s.XXXXXX", path);
	bool is_copied;
	int to, error;

	make_parents(temporary);
	to = mkostemp(temporary, O_CLOEXEC);
	is_copied = to >= 0 && copy_bytes(to, from, file) &&
		    !rename(temporary, path);
	error = errno;
	if (to >= 0)
		close(to);
	if (to >= 0 && !is_copied)
		unlink(temporary);
	free(temporary);
	errno = error;
	return is_copied;
}

/*
 * Stripping keeps the build id, and the larger copy has the names.  But anybody can
 * claim any build id, so another user's file replaces none.
 */
static bool is_wanted(const char *path, const struct stat *file)
{
	struct stat earlier;

	return stat(path, &earlier) ||
	       (file->st_size > earlier.st_size &&
		(!file->st_uid || file->st_uid == geteuid()));
}

bool cache_store(const struct image *image, enum cached_part part, int fd)
{
	static off_t room = (off_t)MAX_CACHED_GIB << 30;
	char id[ID_SIZE], *path;
	bool is_stored = true;
	struct stat file;

	errno = ENOENT;
	if (!id_of(image, id) || fstat(fd, &file))
		return false;
	path = path_below(image, id, part);
	if (is_wanted(path, &file)) {
		errno = EFBIG;
		is_stored = file.st_size <= room && copy_to(path, fd, &file);
		room -= is_stored ? file.st_size : 0;
	}
	if (is_stored && image->has_build_id)
		make_link(image, id);
	free(path);
	return is_stored;
}
