// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the functions of a binary with libdw, which also finds its debug file.
 * report.h describes elf_load().
 */
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report.h"

static void add_segments(struct image *image, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		image->segments = grow(image->segments, image->nr_segments,
				       sizeof(*image->segments));
		image->segments[image->nr_segments++] = (struct segment){
			header.p_offset, header.p_filesz, header.p_vaddr
		};
	}
}

/*
 * The stubs that call into other libraries have no symbols, so we name each of
 * their sections "[plt]".
 */
static void add_stubs(struct image *image, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && !strncmp(name, ".plt", strlen(".plt")))
			symbols_add(&image->symbols,
				    (struct symbol){ .start = header.sh_addr,
						     .end = header.sh_addr +
							    header.sh_size,
						     .name = "[plt]" });
	}
}

static void add_function(struct image *image, Dwfl_Module *module, int index,
			 GElf_Addr bias)
{
	GElf_Addr address;
	GElf_Shdr section;
	GElf_Word number;
	GElf_Sym symbol;
	Elf *elf;
	const char *name = dwfl_module_getsym_info(
		module, index, &symbol, &address, &number, &elf, NULL);

	/*
	 * We know a function by its executable section, since assembly code
	 * often does not give its symbols a type.
	 */
	if (!name || !*name || GELF_ST_TYPE(symbol.st_info) == STT_SECTION ||
	    !gelf_getshdr(elf_getscn(elf, number), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	address -= bias;
	symbols_add(
		&image->symbols,
		(struct symbol){
			.start = address,
			.end = address + symbol.st_size,
			.limit = section.sh_addr + section.sh_size,
			.name = name,
			.is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
		});
}

static const char *read_module(struct image *image, Dwfl_Module *module)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	int count;

	if (!elf)
		return dwfl_errmsg(-1);
	count = dwfl_module_getsymtab(module);
	add_segments(image, elf);
	add_stubs(image, elf);
	for (int i = 0; i < count; i++)
		add_function(image, module, i, bias);
	symbols_sort(&image->symbols);
	return NULL;
}

const char *elf_load(struct image *image, int fd, const char *path,
		     const char *debug_directory)
{
	char places[PATH_MAX + 32], *search = places;
	const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.debuginfo_path = &search,
	};
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module;
	const char *why;

	if (!session)
		die("out of memory");
	/*
	 * With this variable set, libdw would fetch debug files from the
	 * network.
	 */
	unsetenv("DEBUGINFOD_URLS");
	snprintf(places, sizeof(places), ":.debug:/usr/lib/debug%s%s",
		 debug_directory ? ":" : "",
		 debug_directory ? debug_directory : "");

	module = dwfl_report_elf(session, path, path, fd, 0, true);
	if (module) {
		dwfl_report_end(session, NULL, NULL);
		why = read_module(image, module);
	} else {
		why = dwfl_errmsg(-1);
		close(fd);
	}
	dwfl_end(session);
	return why;
}
