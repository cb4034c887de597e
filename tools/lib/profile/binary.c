// SPDX-License-Identifier: GPL-2.0
/* Opens and identifies binaries, without libelf, which recording can spare. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profile.h"

#define MAX_NOTES_SIZE 4096

int binary_open(const char *path, struct stat *file)
{
	int fd;

	/* Merely opening a device can have effects. */
	if (stat(path, file))
		return -1;
	if (!S_ISREG(file->st_mode)) {
		errno = ENOEXEC;
		return -1;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0)
		fstat(fd, file);
	return fd;
}

int vdso_open(void)
{
	const Elf64_Ehdr *elf = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = elf ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	/* The section headers come last. */
	if (fd >= 0 &&
	    write(fd, elf, elf->e_shoff + elf->e_shnum * sizeof(Elf64_Shdr)) <
		    0) {
		close(fd);
		return -1;
	}
	return fd;
}

static uint64_t align_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & ~(alignment - 1);
}

static struct build_id search_notes(int fd, const Elf64_Phdr *segment)
{
	uint64_t alignment = segment->p_align == 8 ? 8 : 4;
	struct build_id id = { 0 };
	char notes[MAX_NOTES_SIZE];
	ssize_t got = pread(fd, notes,
			    segment->p_filesz < sizeof(notes) ?
				    segment->p_filesz :
				    sizeof(notes),
			    segment->p_offset);
	uint64_t at = 0, size = got > 0 ? got : 0;
	Elf64_Nhdr note;

	while (at + sizeof(note) <= size) {
		uint64_t name = at + sizeof(note), value;

		memcpy(&note, notes + at, sizeof(note));
		value = align_up(name + note.n_namesz, alignment);
		if (value + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, note.n_namesz)) {
			id.size = note.n_descsz < BUILD_ID_SIZE ?
					  note.n_descsz :
					  BUILD_ID_SIZE;
			memcpy(id.bytes, notes + value, id.size);
			break;
		}
		at = align_up(value + note.n_descsz, alignment);
	}
	return id;
}

union elf_header {
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

/* Fills those fields of @segment that describe notes; false past the last. */
static bool read_segment(int fd, const union elf_header *elf, size_t index,
			 Elf64_Phdr *segment)
{
	Elf32_Phdr narrow;

	if (elf->wide.e_ident[EI_CLASS] == ELFCLASS64)
		return index < elf->wide.e_phnum &&
		       pread(fd, segment, sizeof(*segment),
			     elf->wide.e_phoff + index * sizeof(*segment)) ==
			       sizeof(*segment);
	if (index >= elf->narrow.e_phnum ||
	    pread(fd, &narrow, sizeof(narrow),
		  elf->narrow.e_phoff + index * sizeof(narrow)) !=
		    sizeof(narrow))
		return false;
	*segment = (Elf64_Phdr){ .p_type = narrow.p_type,
				 .p_offset = narrow.p_offset,
				 .p_filesz = narrow.p_filesz,
				 .p_align = narrow.p_align };
	return true;
}

struct build_id build_id_of_elf(int fd)
{
	struct build_id id = { 0 };
	union elf_header elf;
	Elf64_Phdr segment;

	if (pread(fd, &elf, sizeof(elf), 0) != sizeof(elf) ||
	    memcmp(elf.wide.e_ident, ELFMAG, SELFMAG))
		return id;
	for (size_t i = 0; !id.size && read_segment(fd, &elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = search_notes(fd, &segment);
	return id;
}

struct build_id build_id_of_notes(const char *path)
{
	const Elf64_Phdr whole = { .p_filesz = MAX_NOTES_SIZE };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct build_id id = { 0 };

	if (fd >= 0) {
		id = search_notes(fd, &whole);
		close(fd);
	}
	return id;
}

uint64_t binary_stamp(const struct stat *file)
{
	const uint64_t facts[] = { file->st_size, file->st_mtim.tv_sec,
				   file->st_mtim.tv_nsec };

	return checksum(0, facts, sizeof(facts)) | 1;
}
