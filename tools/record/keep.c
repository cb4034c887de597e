// SPDX-License-Identifier: GPL-2.0
/*
 * Puts what names the samples into the cache: their binaries, the debug files beside
 * those, and perf maps.  It waits until the end, since a copy can take long enough
 * for the rings to fill.  record.h describes the call.
 */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record.h"

/* Takes over @fd. */
static bool store(const struct image *image, enum cached_part part, int fd)
{
	bool is_stored = cache_store(image, part, fd);
	int error = errno;

	close(fd);
	errno = error;
	return is_stored;
}

static bool keep_perf_map(const struct image *image)
{
	char *path = must_format("/proc/self/fd/%d/" PERF_MAP_NAME,
				 image->held->fd, image->identity.inode);
	int fd = perf_map_open(path, image->identity.major);

	free(path);
	return fd < 0 || store(image, CACHED_CODE, fd);
}

/* Returns the debug file that @name is in @directory or its .debug, or -1. */
static int open_beside(const struct image *image, const char *directory,
		       const char *name)
{
	static const char *const places[] = { "", ".debug/" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *path = must_format("%s/%s%s", directory, places[i], name);
		struct stat file;
		int fd = strcmp(path, image->path) ? binary_open(path, &file) :
						     -1;

		free(path);
		if (fd >= 0 && image_is_file(image, fd))
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return -1;
}

/* A rebuild replaces a debug file that lies beside the binary, too. */
static bool keep_debug_file(const struct image *image)
{
	Elf *elf = elf_begin(image->held->fd, ELF_C_READ, NULL);
	char *path = must_format("%s", image->path);
	GElf_Word checksum;
	const char *name = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
	int fd = name ? open_beside(image, dirname(path), name) : -1;

	free(path);
	elf_end(elf);
	return fd < 0 || store(image, CACHED_DEBUG_FILE, fd);
}

/* Returns false, with errno set, if there was something to keep and that failed. */
static bool keep(const struct image *image)
{
	if (image->kind == IMAGE_JIT)
		return keep_perf_map(image);
	/* It may have been overwritten in place, and that copy would be a lie. */
	if (!image_is_file(image, image->held->fd))
		return true;
	return cache_store(image, CACHED_CODE, image->held->fd) &&
	       keep_debug_file(image);
}

void keep_sampled(const struct writer *writer, bool quiet)
{
	for (size_t i = 0; i < writer->binaries.count; i++) {
		const struct binary *binary = writer->binaries.values[i];

		if (!binary->held.is_sampled || binary->held.fd < 0 ||
		    keep(binary->image) || quiet)
			continue;
		complain(
			"cannot keep a copy of '%s' in '%s' (%s), so its names last only while it stays; set PERF_BUILDID_DIR to another directory, or give -N",
			binary->path, cache_directory() ?: "~/.debug",
			strerror(errno));
		/* The same cause would most likely be told for each. */
		quiet = true;
	}
}
