// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the pieces of code in a recording apart, and knows each again in a file.
 * tasks.h describes each call.
 */
#include <gelf.h>
#include <string.h>

#include "tasks.h"

static struct table images = TABLE(struct image);

bool is_jit_path(const char *path)
{
	/* The kernel's names for memory of no file, private and then shared. */
	static const char *const starts[] = {
		"//anon",    "[anon",	       "[heap]", "[stack]",
		"/dev/zero", "/anon_hugepage", "/SYSV",	 "/memfd:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return false;
}

static enum image_kind kind_of(const struct map_record *record)
{
	if (record->pid == KERNEL_PID)
		return IMAGE_KERNEL;
	if (!strcmp(record->path, VDSO_PATH))
		return IMAGE_VDSO;
	/* A memfd can hold a whole binary. */
	if (is_jit_path(record->path) &&
	    !(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return IMAGE_JIT;
	return record->path[0] == '/' ? IMAGE_FILE : IMAGE_OTHER;
}

struct image *image_for(const struct map_record *record)
{
	enum image_kind kind = kind_of(record);
	const struct {
		const char *path;
		union identity identity;
		uint32_t kind, pid;
	} key = { intern(record->path), record->identity, kind,
		  kind == IMAGE_JIT ? record->pid : 0 };
	struct image *image = table_get(&images, &key, sizeof(key));

	if (!image->path)
		*image = (struct image){
			.kind = kind,
			.path = key.path,
			.identity = key.identity,
			.has_build_id = record->header.misc &
					PERF_RECORD_MISC_MMAP_BUILD_ID,
			.pid = key.pid,
		};
	return image;
}

bool image_is(const struct image *image, struct build_id build_id,
	      uint64_t stamp)
{
	if (image->has_build_id)
		return !memcmp(&image->identity.build_id, &build_id,
			       sizeof(build_id));
	return image->identity.stamp == stamp;
}

bool image_is_file(const struct image *image, int fd)
{
	struct stat file;

	return !fstat(fd, &file) &&
	       image_is(image, build_id_of_elf(fd), binary_stamp(&file));
}

void image_add_segment(struct image *image, struct segment segment)
{
	image->segments = grow(image->segments, image->nr_segments,
			       sizeof(segment));
	image->segments[image->nr_segments++] = segment;
}

void image_read_segments(struct image *image, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			image_add_segment(image,
					  (struct segment){ header.p_offset,
							    header.p_filesz,
							    header.p_vaddr });
}

bool image_address(const struct image *image, uint64_t offset,
		   uint64_t *address)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];

		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}
