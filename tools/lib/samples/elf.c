// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the functions of a binary with libdw, which also finds its debug file.
 * code.h describes elf_load().
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "code.h"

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
			symbols_add(&image->code->symbols,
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
		&image->code->symbols,
		(struct symbol){
			.start = address,
			.end = address + symbol.st_size,
			.limit = section.sh_addr + section.sh_size,
			.name = name,
			.is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
		});
}

/* Whether the FDEs of this CIE give their extents as toolchains for x86 all do. */
static bool is_usual(const Dwarf_CIE *cie)
{
	/* The encoding's letter is the last that has any data. */
	return strchr(cie->augmentation, 'R') && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

/*
 * Stripping leaves the call-frame information, which has an entry, the FDE, for each
 * function.  Each FDE refers to a CIE, which says how it is encoded.
 */
static void add_unnamed(struct symbols *unnamed, Elf *elf)
{
	const unsigned char *ident = (const void *)elf_getident(elf, NULL);
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(find_section(elf, ".eh_frame", &header),
				     NULL);
	Dwarf_CFI_Entry entry, parent;
	Dwarf_Off at = 0, unused;
	struct {
		int32_t distance; /* from here to the function */
		uint32_t size;
	} extent;

	while (data && data->d_buf &&
	       !dwarf_next_cfi(ident, data, true, at, &at, &entry)) {
		uint64_t start;

		if (dwarf_cfi_cie_p(&entry) ||
		    entry.fde.end - entry.fde.start <
			    (ptrdiff_t)sizeof(extent) ||
		    dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer,
				   &unused, &parent) ||
		    !dwarf_cfi_cie_p(&parent) || !is_usual(&parent.cie))
			continue;
		memcpy(&extent, entry.fde.start, sizeof(extent));
		start = header.sh_addr +
			(entry.fde.start - (const uint8_t *)data->d_buf) +
			extent.distance;
		symbols_add(unnamed,
			    (struct symbol){ .start = start,
					     .end = start + extent.size,
					     .name = "" });
	}
	symbols_sort(unnamed);
}

static const char *read_module(struct image *image, Dwfl_Module *module)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	int count;

	if (!elf)
		return dwfl_errmsg(-1);
	count = dwfl_module_getsymtab(module);
	image_read_segments(image, elf);
	add_stubs(image, elf);
	for (int i = 0; i < count; i++)
		add_function(image, module, i, bias);
	symbols_sort(&image->code->symbols);
	add_unnamed(&image->code->unnamed, elf);
	image->code->module = module;
	return NULL;
}

/* Looks where libdw does, and then for the copy that pmcdev record kept. */
static int find_debug_file(Dwfl_Module *module, void **image, const char *name,
			   Dwarf_Addr base, const char *path, const char *link,
			   GElf_Word link_sum, char **found)
{
	int fd = dwfl_standard_find_debuginfo(module, image, name, base, path,
					      link, link_sum, found);
	Dwarf_Addr bias;
	struct stat file;
	char *cached;

	/* Once it has one, libdw asks again, for a file that several of them share. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (fd >= 0 || bias != (Dwarf_Addr)-1)
		return fd;
	cached = cache_path(*image, CACHED_DEBUG_FILE);
	fd = cached ? binary_open(cached, &file) : -1;
	free(cached);
	return fd;
}

static const Dwfl_Callbacks *callbacks(void)
{
	static char *places;
	static const Dwfl_Callbacks all = { .find_debuginfo = find_debug_file,
					    .debuginfo_path = &places };

	if (places)
		return &all;
	/* With this set, libdw would fetch debug files from the network. */
	unsetenv("DEBUGINFOD_URLS");
	places = must_format(":.debug:/usr/lib/debug:%s/usr/lib/debug:%s",
			     reading.symfs ?: "",
			     reading.debug_directory ?: "");
	return &all;
}

/* The session stays open, for source.c. */
const char *elf_load(struct image *image, int fd, const char *path)
{
	Dwfl *session = dwfl_begin(callbacks());
	Dwfl_Module *module;
	void **context;

	if (!session)
		die("out of memory");
	module = dwfl_report_elf(session, path, path, fd, 0, true);
	if (!module) {
		const char *why = dwfl_errmsg(-1);

		close(fd);
		dwfl_end(session);
		return why;
	}
	dwfl_report_end(session, NULL, NULL);
	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = image;
	return read_module(image, module);
}
