// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the symbols for each binary, vDSO or part of the kernel that was mapped.
 * Names come only from the very version that was recorded, since another's would
 * be wrong.  If that version is gone, a note says so.  code.h and samples.h describe
 * the calls.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../measure/child.h"
#include "code.h"

/* Returns @path under --symfs, to free. */
static char *rooted(const char *path)
{
	return must_format("%s%s", reading.symfs ?: "", path);
}

/* Returns @fd if it has @image.  Otherwise closes it, and returns -1 with ESTALE. */
static int if_same(const struct image *image, int fd)
{
	if (fd < 0 || image_is_file(image, fd))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

static int open_cached(const struct image *image, struct stat *file)
{
	char *path = cache_path(image, CACHED_CODE);
	int fd = path ? binary_open(path, file) : -1;

	free(path);
	return fd;
}

/* If it fails, errno tells of the file in its own place. */
int image_open(const struct image *image)
{
	struct stat kept, own = { 0 };
	int cached = if_same(image, open_cached(image, &kept)), fd;
	char *path = rooted(image->path);

	fd = if_same(image, image->kind == IMAGE_VDSO ?
				    vdso_open() :
				    binary_open(path, &own));
	free(path);
	if (cached < 0)
		return fd;
	/* The copy is better only if the file has since been stripped or cut short. */
	if (fd >= 0 &&
	    (own.st_size > kept.st_size || own.st_ctime < kept.st_ctime)) {
		close(cached);
		return fd;
	}
	if (fd >= 0)
		close(fd);
	return cached;
}

static void load_file(struct image *image)
{
	char *path = rooted(image->path);
	const char *why;
	int fd;

	/* Each binary stays open. */
	raise_file_limit();
	fd = image_open(image);
	if (fd < 0 && errno != ESTALE)
		note("cannot open '%s' (%s), so its functions have no names; put it back, or give --symfs",
		     path, strerror(errno));
	else if (fd < 0)
		note("'%s' %s, so its functions have no names; record again, or give --symfs a tree with the old one",
		     path,
		     image->has_build_id || image->identity.stamp ?
			     "has changed since the recording" :
			     "had changed or was out of reach during the recording");
	else if ((why = elf_load(image, fd, path)))
		note("cannot read '%s' (%s), so its functions have no names",
		     path, why);
	free(path);
}

static void load_vdso(struct image *image)
{
	int fd = image->has_build_id ? image_open(image) : -1;

	if (fd >= 0)
		elf_load(image, fd, VDSO_PATH);
	else if (image->has_build_id)
		note(VDSO_PATH
		     " has changed since the recording, so its functions have no names; report as the user and on the machine that recorded");
}

/* Opens the perf map where it is now.  Its pid may have been used again by then. */
static int open_live_map(const struct image *image, const char *path)
{
	const union identity *identity = &image->identity;
	struct stat file;

	/* A recording of 0.1.0 does not say whose the process was. */
	if (!identity->stamp)
		return stat(path, &file) ?
			       -1 :
			       perf_map_open(path, geteuid() ?: file.st_uid);
	/* In our own /tmp, a container's pid is some other process's. */
	errno = ENOENT;
	if (identity->inode != image->pid && !reading.symfs)
		return -1;
	return perf_map_open(path, identity->major);
}

static void load_jit(struct image *image)
{
	char *path = must_format("%s/tmp/" PERF_MAP_NAME, reading.symfs ?: "",
				 image->identity.stamp ? image->identity.inode :
							 image->pid);
	struct stat file;
	int fd = open_cached(image, &file);

	if (fd < 0)
		fd = open_live_map(image, path);
	if (fd >= 0)
		perf_map_load(image, fd, path);
	else
		remark("just-in-time code has no names, as '%s' cannot be read (%s); have the runtime write it, as 'python -X perf' and 'node --perf-basic-prof' do",
		       path, strerror(errno));
	free(path);
}

/*
 * A module's set-up code is still listed after it has been freed, and that can be within
 * another's extent.  Whatever runs there now has no name that we know.
 */
static bool add_kernel_symbol(void *symbols, const struct kernel_symbol *symbol)
{
	size_t count;
	const struct kernel_part *parts = kernel_parts(&count);
	const struct kernel_part *part =
		last_not_above(parts, count, sizeof(*parts), symbol->address);
	bool is_own = part && !strcmp(part->name, symbol->part);

	symbols_add(symbols,
		    (struct symbol){ .start = symbol->address,
				     .end = symbol->address,
				     .limit = UINT64_MAX,
				     .name = is_own ? symbol->name : UNKNOWN,
				     .is_global = symbol->type == 'T' });
	return true;
}

static struct symbols running_kernel(void)
{
	static struct symbols symbols;

	if (!symbols.count) {
		kernel_symbols(add_kernel_symbol, &symbols);
		symbols_sort(&symbols);
	}
	return symbols;
}

/*
 * Finds @image in the running kernel.  It may be at another address now, after a
 * reboot or a reload.  Without a build id, its address serves as its stamp.
 */
static void load_kernel_part(struct image *image)
{
	size_t count;
	const struct kernel_part *part = kernel_parts(&count);

	if (!count) {
		note("the kernel's addresses are hidden, so its functions have no names; " KERNEL_HIDDEN_REMEDY);
		return;
	}
	for (; count; count--, part++) {
		if (part->name != image->path ||
		    !image_is(image, part->build_id, part->start))
			continue;
		image->code->symbols = running_kernel();
		image_add_segment(image, (struct segment){ 0, part->length,
							   part->start });
		return;
	}
	note("%s has changed since the recording, or is not loaded, so its functions have no names",
	     strcmp(image->path, KERNEL_MAP) ? image->path : "the kernel");
}

void find_names(struct image *image)
{
	switch (image->kind) {
	case IMAGE_FILE:
		load_file(image);
		break;
	case IMAGE_VDSO:
		load_vdso(image);
		break;
	case IMAGE_KERNEL:
		load_kernel_part(image);
		break;
	case IMAGE_JIT:
		load_jit(image);
		break;
	case IMAGE_OTHER:
		break;
	}
}
