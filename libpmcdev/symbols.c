// SPDX-License-Identifier: MIT
/* Names of functions, from the symbol tables of the loaded files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "regions.h"

/* Any program with C++ names has it. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size,
			    int *status) __attribute__((weak));

struct symbol {
	uintptr_t offset;
	const char *name;
};

/* One loaded file. */
struct symbols {
	struct symbols *next;
	uintptr_t base;
	const char *image;
	size_t size;
	struct symbol *sorted;
	size_t count;
};

struct search {
	uintptr_t address, base;
	char path[PATH_MAX]; /* empty for the program itself */
};

static int find_object(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct search *search = argument;

	(void)size;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    search->address - object->dlpi_addr - segment->p_vaddr <
			    segment->p_memsz) {
			search->base = object->dlpi_addr;
			snprintf(search->path, sizeof(search->path), "%s",
				 object->dlpi_name);
			return 1;
		}
	}
	return 0;
}

/* NULL unless all of it is in the file. */
static const void *part(const struct symbols *file, uint64_t offset,
			uint64_t size)
{
	if (offset > file->size || size > file->size - offset)
		return NULL;
	return file->image + offset;
}

static int by_offset(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->offset > y->offset) - (x->offset < y->offset);
}

static void load_table(struct symbols *file, const Elf64_Shdr *table,
		       const Elf64_Shdr *strings)
{
	const Elf64_Sym *entries = part(file, table->sh_offset, table->sh_size);
	const char *names = part(file, strings->sh_offset, strings->sh_size);
	size_t count = table->sh_size / sizeof(*entries);

	if (!entries || !count || !names || !strings->sh_size ||
	    names[strings->sh_size - 1])
		return;
	file->sorted = calloc(count, sizeof(*file->sorted));
	if (!file->sorted)
		return;
	/* Position-dependent code knows a library's function by an undefined one. */
	for (const Elf64_Sym *entry = entries; count--; entry++)
		if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC &&
		    entry->st_value && entry->st_name < strings->sh_size)
			file->sorted[file->count++] = (struct symbol){
				entry->st_value, names + entry->st_name
			};
	qsort(file->sorted, file->count, sizeof(*file->sorted), by_offset);
}

/* The full table has the static functions. A stripped file has the other. */
static void load_symbols(struct symbols *file)
{
	const Elf64_Ehdr *header = part(file, 0, sizeof(*header));
	const Elf64_Shdr *sections, *best = NULL;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return;
	sections = part(file, header->e_shoff,
			header->e_shnum * sizeof(*sections));
	for (int i = 0; sections && i < header->e_shnum; i++)
		if (sections[i].sh_type == SHT_SYMTAB ||
		    (sections[i].sh_type == SHT_DYNSYM && !best))
			best = &sections[i];
	if (best && best->sh_link < header->e_shnum)
		load_table(file, best, &sections[best->sh_link]);
}

static void map_file(struct symbols *file, const char *path)
{
	int fd = open(*path ? path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	void *image = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return;
	if (!fstat(fd, &status))
		image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd,
			     0);
	close(fd);
	if (image == MAP_FAILED)
		return;
	file->image = image;
	file->size = status.st_size;
	load_symbols(file);
}

static const char *look_up(struct symbols **files, const struct search *search)
{
	struct symbol wanted = { .offset = search->address - search->base };
	struct symbols *file = *files;
	const struct symbol *found;

	while (file && file->base != search->base)
		file = file->next;
	if (!file && (file = calloc(1, sizeof(*file)))) {
		file->base = search->base;
		file->next = *files;
		*files = file;
		map_file(file, search->path);
	}
	if (!file || !file->count)
		return NULL;
	found = bsearch(&wanted, file->sorted, file->count, sizeof(wanted),
			by_offset);
	return found ? found->name : NULL;
}

/* Without a symbol it is FILE+OFFSET, which addr2line can turn into one. */
const char *pmci_symbol_name(struct symbols **symbols, uintptr_t address,
			     char *name, size_t size)
{
	struct search search = { .address = address };
	const char *symbol;
	char *readable = NULL;

	if (!dl_iterate_phdr(find_object, &search)) {
		snprintf(name, size, "%#" PRIxPTR, address);
		return name;
	}
	symbol = look_up(symbols, &search);
	if (symbol && __cxa_demangle && !strncmp(symbol, "_Z", 2))
		readable = __cxa_demangle(symbol, NULL, NULL, NULL);
	if (symbol)
		snprintf(name, size, "%s", readable ?: symbol);
	else
		snprintf(name, size, "%s+%#" PRIxPTR,
			 *search.path ? basename(search.path) :
					program_invocation_short_name,
			 address - search.base);
	free(readable);
	return name;
}

void pmci_symbols_free(struct symbols *symbols)
{
	for (struct symbols *next; symbols; symbols = next) {
		next = symbols->next;
		if (symbols->image)
			munmap((void *)symbols->image, symbols->size);
		free(symbols->sorted);
		free(symbols);
	}
}
