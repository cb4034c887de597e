// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the binaries that were sampled, and identifies them by build id, so that
 * a report can tell whether one has changed since.  profile.h describes each
 * call.
 */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile.h"

/* How much of each segment of notes is searched, whatever size a file claims. */
#define MAX_NOTES_SIZE 4096

/* Looks before it opens, since merely opening a device can have effects. */
static int open_regular(const char *path, int flags, struct stat *file)
{
	int found = open(path, O_PATH | O_CLOEXEC | flags), fd = -1,
	    error = ENOEXEC;
	char again[sizeof("/proc/self/fd/") + 10];

	if (found < 0)
		return -1;
	/* By now the path may lead elsewhere, so go through what was looked at. */
	snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
	if (!fstat(found, file) && S_ISREG(file->st_mode)) {
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		error = errno;
	}
	close(found);
	errno = error;
	return fd;
}

int binary_open(const char *path, struct stat *file)
{
	return open_regular(path, 0, file);
}

int perf_map_open(const char *path, uid_t owner)
{
	struct stat file;
	int fd = open_regular(path, O_NOFOLLOW, &file);

	if (fd < 0 || !file.st_uid || file.st_uid == owner)
		return fd;
	close(fd);
	errno = EPERM;
	return -1;
}

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, header))
		if (!strcmp(elf_strptr(elf, names, header->sh_name) ?: "",
			    name))
			return section;
	return NULL;
}

int file_of_bytes(const void *bytes, size_t size)
{
	int fd = memfd_create("pmcdev", MFD_CLOEXEC);

	if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}

int vdso_open(void)
{
	const Elf64_Ehdr *elf = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The section headers come last in the vDSO, so they give its size. */
	return elf ? file_of_bytes(elf,
				   elf->e_shoff +
					   elf->e_shnum * sizeof(Elf64_Shdr)) :
		     -1;
}

static struct build_id search_notes(Elf *elf, const GElf_Phdr *segment)
{
	Elf_Data *notes = elf_getdata_rawchunk(
		elf, segment->p_offset, MIN(segment->p_filesz, MAX_NOTES_SIZE),
		segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	struct build_id id = { 0 };
	size_t at = 0, name, value;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &value))) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz)) {
			id.size = MIN(note.n_descsz, BUILD_ID_SIZE);
			memcpy(id.bytes, bytes + value, id.size);
			break;
		}
	}
	return id;
}

/*
 * The file is read and not mapped, since its owner could truncate it meanwhile.
 * Only its segments are searched, as the kernel does, and not its sections.
 */
struct build_id build_id_of_elf(int fd)
{
	struct build_id id = { 0 };
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = search_notes(elf, &segment);
	elf_end(elf);
	return id;
}

/* libelf reads only ELF files, so we put an ELF header in front of the notes. */
struct build_id build_id_of_notes(const char *path)
{
	struct {
		Elf64_Ehdr header;
		char notes[MAX_NOTES_SIZE];
	} file = { .header.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				       ELFCLASS64, ELFDATA2LSB, EV_CURRENT } };
	GElf_Phdr segment = { .p_offset = sizeof(file.header) };
	FILE *in = fopen(path, "re");
	struct build_id id;
	Elf *elf;

	if (!in)
		return (struct build_id){ 0 };
	segment.p_filesz = fread(file.notes, 1, sizeof(file.notes), in);
	fclose(in);
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)&file, sizeof(file));
	id = search_notes(elf, &segment);
	elf_end(elf);
	return id;
}

uint64_t binary_stamp(const struct stat *file)
{
	const uint64_t facts[] = { file->st_size, file->st_mtim.tv_sec,
				   file->st_mtim.tv_nsec };

	return checksum(0, facts, sizeof(facts)) | 1;
}
