// SPDX-License-Identifier: MIT
/*
 * Reading the names of a file's functions from its ELF symbol table, for objects.c.
 * The table is copied, since a mapping would fault if the file were overwritten.
 * objects.h describes each call, and why none may call malloc().
 */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "region/objects.h"
#include "region/store.h"

/*
 * One mapping holds this struct, the symbols, a hash table of them by address with
 * twice as many buckets, and their names.
 */
struct symbols {
	size_t size;
	size_t nr_buckets;
	const Elf64_Sym **buckets;
	char *names;
	Elf64_Sym entries[];
};

static bool read_at(int fd, void *to, uint64_t size, uint64_t offset)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *header, uint32_t index,
			 Elf64_Shdr *section)
{
	return index < header->e_shnum &&
	       read_at(fd, section, sizeof(*section),
		       header->e_shoff + index * sizeof(*section));
}

/*
 * Prefers the full symbol table, which has the static functions.  A stripped file
 * has only the dynamic one.
 */
static bool find_table(int fd, const Elf64_Ehdr *header, Elf64_Shdr *table)
{
	Elf64_Shdr section;

	*table = (Elf64_Shdr){ .sh_type = SHT_NULL };
	for (uint32_t i = 0; read_section(fd, header, i, &section); i++)
		if (section.sh_type == SHT_SYMTAB ||
		    (section.sh_type == SHT_DYNSYM && !table->sh_type))
			*table = section;
	return table->sh_type;
}

/*
 * Returns the bucket of the function at @address, or the free one where it would
 * be.
 */
static const Elf64_Sym **bucket_of(const struct symbols *symbols,
				   uint64_t address)
{
	size_t at = (address * 0x9e3779b97f4a7c15 >> 32) % symbols->nr_buckets;

	while (symbols->buckets[at] &&
	       symbols->buckets[at]->st_value != address)
		at = (at + 1) % symbols->nr_buckets;
	return &symbols->buckets[at];
}

static struct symbols *load_table(int fd, const Elf64_Shdr *table,
				  const Elf64_Shdr *strings)
{
	size_t count = table->sh_size / sizeof(Elf64_Sym),
	       nr_buckets = 2 * count + 1;
	size_t size = sizeof(struct symbols) + count * sizeof(Elf64_Sym) +
		      nr_buckets * sizeof(void *) + strings->sh_size + 1;
	struct symbols *symbols = pmci_map(size);

	if (!symbols)
		return NULL;
	symbols->size = size;
	symbols->nr_buckets = nr_buckets;
	symbols->buckets = (const Elf64_Sym **)(symbols->entries + count);
	symbols->names = (char *)(symbols->buckets + nr_buckets);
	if (!read_at(fd, symbols->entries, count * sizeof(Elf64_Sym),
		     table->sh_offset) ||
	    !read_at(fd, symbols->names, strings->sh_size, strings->sh_offset))
		count = 0;
	/*
	 * Undefined symbols that have an address count too.  In position-dependent
	 * code, that address stands for a function of a shared library.
	 */
	for (const Elf64_Sym *entry = symbols->entries; count--; entry++)
		if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC &&
		    entry->st_value && entry->st_name < strings->sh_size)
			*bucket_of(symbols, entry->st_value) = entry;
	return symbols;
}

struct symbols *pmci_symbols_load(const char *path, const void *head)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct symbols *symbols = NULL;
	char found[OBJECT_HEAD_SIZE];
	Elf64_Shdr table, strings;
	struct stat file;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &file) && read_at(fd, found, sizeof(found), 0) &&
	    !memcmp(found, head, sizeof(found)) &&
	    !memcmp(head, ELFMAG, SELFMAG) && find_table(fd, head, &table) &&
	    read_section(fd, head, table.sh_link, &strings) &&
	    table.sh_size <= (uint64_t)file.st_size &&
	    strings.sh_size <= (uint64_t)file.st_size)
		symbols = load_table(fd, &table, &strings);
	close(fd);
	return symbols;
}

const char *pmci_symbol_at(const struct symbols *symbols, uintptr_t address)
{
	const Elf64_Sym *entry = symbols ? *bucket_of(symbols, address) : NULL;

	return entry ? symbols->names + entry->st_name : NULL;
}

void pmci_symbols_free(struct symbols *symbols)
{
	if (symbols)
		munmap(symbols, symbols->size);
}
