// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the symbols for each binary, vDSO or part of the kernel that was mapped.
 * Names come only from the very version that was recorded, since another's would
 * be wrong.  If that version is gone, a note says so.  report.h describes each
 * call.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "report.h"

static const struct report_options *options;
static struct table images = TABLE(struct image);

void images_init(const struct report_options *report_options)
{
	options = report_options;
}

struct image *image_for(const struct map_record *record)
{
	const struct {
		const char *path;
		union identity identity;
	} key = { intern(record->path), record->identity };
	struct image *image = table_get(&images, &key, sizeof(key));

	if (image->path)
		return image;
	image->path = key.path;
	image->identity = key.identity;
	image->has_build_id = record->header.misc &
			      PERF_RECORD_MISC_MMAP_BUILD_ID;
	image->is_kernel = record->pid == KERNEL_PID;
	return image;
}

/* Whether code with this build id and stamp is what was recorded as @image. */
static bool is_same(const struct image *image, struct build_id build_id,
		    uint64_t stamp)
{
	if (image->has_build_id)
		return !memcmp(&image->identity.build_id, &build_id,
			       sizeof(build_id));
	return image->identity.stamp == stamp;
}

static void load_file(struct image *image)
{
	char path[2 * PATH_MAX];
	struct stat file;
	const char *why;
	int fd;

	snprintf(path, sizeof(path), "%s%s",
		 options->symfs ? options->symfs : "", image->path);
	fd = binary_open(path, &file);
	if (fd < 0) {
		note("cannot open '%s' (%s), so its functions have no names; put it back, or give --symfs",
		     path, strerror(errno));
		return;
	}
	if (!is_same(image, build_id_of_elf(fd), binary_stamp(&file))) {
		note("'%s' %s, so its functions have no names; record again, or give --symfs a tree with the old one",
		     path,
		     image->has_build_id || image->identity.stamp ?
			     "has changed since the recording" :
			     "had changed or was out of reach during the recording");
		close(fd);
		return;
	}
	why = elf_load(image, fd, path, options->debug_directory);
	if (why)
		note("cannot read '%s' (%s), so its functions have no names",
		     path, why);
}

static void load_vdso(struct image *image)
{
	int fd = image->has_build_id ? vdso_open() : -1;

	if (fd < 0)
		return;
	if (is_same(image, build_id_of_elf(fd), 0)) {
		elf_load(image, fd, VDSO_PATH, options->debug_directory);
		return;
	}
	note(VDSO_PATH
	     " has changed since the recording, so its functions have no names; report under the kernel that recorded");
	close(fd);
}

static bool add_kernel_symbol(void *symbols, uint64_t address, char type,
			      const char *name)
{
	symbols_add(symbols, (struct symbol){ .start = address,
					      .end = address,
					      .limit = UINT64_MAX,
					      .name = name,
					      .is_global = type == 'T' });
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
		    !is_same(image, part->build_id, part->start))
			continue;
		image->symbols = running_kernel();
		image->segments = must_calloc(1, sizeof(*image->segments));
		image->segments[image->nr_segments++] =
			(struct segment){ 0, part->length, part->start };
		return;
	}
	note("%s has changed since the recording, or is not loaded, so its functions have no names",
	     strcmp(image->path, KERNEL_MAP) ? image->path : "the kernel");
}

static void load(struct image *image)
{
	image->loaded = true;
	if (image->is_kernel)
		load_kernel_part(image);
	else if (!strcmp(image->path, VDSO_PATH))
		load_vdso(image);
	/* A path such as "//anon" is not a file. */
	else if (image->path[0] == '/' && image->path[1] != '/')
		load_file(image);
}

const char *image_function(struct image *image, uint64_t offset)
{
	struct symbol *symbol = NULL;

	if (!image->loaded)
		load(image);
	for (size_t i = 0; !symbol && i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];
		uint64_t within = offset - segment->offset;

		if (within < segment->size)
			symbol = symbols_find(&image->symbols,
					      segment->address + within);
	}
	/*
	 * A stripped module may have no symbol at its start.  What we found is
	 * then the last function of whatever lies below it.
	 */
	if (!symbol ||
	    (image->is_kernel && symbol->start < image->segments[0].address))
		return NULL;
	if (!symbol->shown)
		symbol->shown = options->no_demangle ? intern(symbol->name) :
						       demangle(symbol->name);
	return symbol->shown;
}
