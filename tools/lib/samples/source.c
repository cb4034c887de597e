// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the source line and the inlined functions at an address, in a binary's DWARF.
 * code.h describes the call.
 *
 * libdw's own search walks a whole compilation unit for each address.  We keep a tree
 * of "scopes" instead: the units, their functions, and the calls inlined in those.
 * Each scope's children are read when an address first falls in it, and sorted.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "code.h"

/* How deep namespaces and blocks are followed, so that damage cannot exhaust our stack. */
#define MAX_NESTING 256

struct scope {
	Dwarf_Die die;
	const char *name; /* of an inlined call, once it is needed */
	bool is_read;
	/* A child has one of these for each stretch of its code. */
	struct range {
		uint64_t start, end;
		struct scope *scope;
	} *ranges;
	size_t count;
};

struct source {
	struct scope units;
	uint64_t
		bias; /* takes an address of the binary to one of the debug file */
};

static void add_child(struct scope *parent, Dwarf_Die *die)
{
	struct scope *child = NULL;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* The linker puts the functions that it dropped at 0 or 1. */
		if (start <= 1 || start >= end)
			continue;
		child = child ?: must_calloc(1, sizeof(*child));
		child->die = *die;
		parent->ranges = grow(parent->ranges, parent->count,
				      sizeof(*parent->ranges));
		parent->ranges[parent->count++] = (struct range){ start, end,
								  child };
	}
}

struct search {
	struct scope *scope; /* gets the children */
	int tag; /* which they have */
	/* Damage can lead back to entries that we have seen, again and again. */
	Dwarf_Off furthest;
};

/*
 * Adds those that are below @die.  Functions can be nested in anything, as a lambda is
 * in a class in a function, and have code of their own.  Inlined calls are reached
 * only through blocks.
 */
static void add_children(struct search *search, Dwarf_Die *die, int depth)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (dwarf_dieoffset(&child) <= search->furthest)
			return;
		search->furthest = dwarf_dieoffset(&child);
		if (tag == search->tag)
			add_child(search->scope, &child);
		if (search->tag == DW_TAG_subprogram ?
			    tag != DW_TAG_inlined_subroutine :
			    tag == DW_TAG_lexical_block)
			add_children(search, &child, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static int by_start(const void *a, const void *b)
{
	return order(((const struct range *)a)->start,
		     ((const struct range *)b)->start);
}

static void finish_reading(struct scope *scope)
{
	if (scope->count)
		qsort(scope->ranges, scope->count, sizeof(*scope->ranges),
		      by_start);
	scope->is_read = true;
}

/* Returns the child of @scope at @address, or NULL.  Its children have @tag. */
static struct scope *child_at(struct scope *scope, int tag, uint64_t address)
{
	const struct range *range;

	if (!scope->is_read) {
		Dwarf_Die split = { 0 };

		/* With -gsplit-dwarf, a unit's functions are in a file of their own. */
		if (tag == DW_TAG_subprogram)
			dwarf_cu_info(scope->die.cu, NULL, NULL, NULL, &split,
				      NULL, NULL, NULL);
		add_children(&(struct search){ .scope = scope, .tag = tag },
			     split.addr ? &split : &scope->die, 0);
		finish_reading(scope);
	}
	range = last_not_above(scope->ranges, scope->count, sizeof(*range),
			       address);
	return range && address < range->end ? range->scope : NULL;
}

static struct source *open_source(const struct image *image)
{
	struct source *source = must_calloc(1, sizeof(*source));
	Dwfl_Module *module = image->code->module;
	Dwarf_Addr elf_bias, dwarf_bias = 0;
	Elf *elf = dwfl_module_getelf(module, &elf_bias);
	Dwarf *dwarf = dwfl_module_getdwarf(module, &dwarf_bias);
	Dwarf_CU *unit = NULL;
	GElf_Shdr header;
	Dwarf_Die die;
	int result = -1;

	source->bias = elf_bias - dwarf_bias;
	while (dwarf && !(result = dwarf_get_units(dwarf, unit, &unit, NULL,
						   NULL, &die, NULL)))
		add_child(&source->units, &die);
	finish_reading(&source->units);
	if (result < 0 && (dwarf || find_section(elf, ".debug_info", &header)))
		note("the debug information of '%s' is damaged, so lines and inlined functions are missing; build or install it again",
		     image->path);
	return source;
}

/* Returns a file's @name, made absolute, through intern(). */
static const char *path_of(Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *directory;

	if (!name)
		return NULL;
	directory =
		dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	/* libdw has put a relative directory, as distributions' builds have, in front. */
	if (*name == '/' || !directory || *directory != '/')
		return intern(name);
	while (!strncmp(name, "./", 2))
		name += 2;
	return intern_format("%s/%s", directory, name);
}

/* Sets where the caller of an inlined @call is. */
static void locate_call(Dwarf_Die *unit, Dwarf_Die *call,
			struct position *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute),
			    &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute),
			    &line) ||
	    !line || dwarf_getsrcfiles(unit, &files, NULL))
		return;
	caller->file = path_of(unit, dwarf_filesrc(files, file, NULL, NULL));
	caller->line = line;
}

static void locate_address(Dwarf_Die *unit, uint64_t address,
			   struct position *position)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	/* Line 0 is a compiler's way to say that the code is from no one line. */
	if (!row || dwarf_lineno(row, &line) || line <= 0)
		return;
	position->file = path_of(unit, dwarf_linesrc(row, NULL, NULL));
	position->line = line;
}

size_t source_positions(const struct image *image, uint64_t address,
			struct position positions[MAX_INLINED])
{
	struct code *code = image->code;
	struct scope *unit, *scope;
	size_t count = 1;

	positions[0] = (struct position){ 0 };
	code->source = code->source ?: open_source(image);
	address += code->source->bias;
	unit = child_at(&code->source->units, DW_TAG_compile_unit, address);
	if (!unit)
		return count;
	scope = child_at(unit, DW_TAG_subprogram, address);
	while (scope && count < MAX_INLINED &&
	       (scope = child_at(scope, DW_TAG_inlined_subroutine, address))) {
		locate_call(&unit->die, &scope->die, &positions[count - 1]);
		scope->name = scope->name ?: name_of_inlined(scope->die);
		positions[count++] =
			(struct position){ .function = scope->name };
	}
	locate_address(&unit->die, address, &positions[count - 1]);
	return count;
}
