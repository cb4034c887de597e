/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What names the addresses of one image.  find.c looks for its symbols, wherever they
 * are kept, and code.c makes frames from them.
 */
#ifndef TOOLS_LIB_SAMPLES_CODE_H
#define TOOLS_LIB_SAMPLES_CODE_H

#include <elfutils/libdwfl.h>

#include "samples.h"

/* symbols.c */

struct symbol {
	uint64_t start, end; /* they are equal if its size is not known */
	uint64_t limit; /* in that case, the furthest that it can reach */
	const char *name; /* as the linker has it */
	const char *shown; /* as the report has it; NULL until it is needed */
	bool is_global; /* which is preferred among symbols at one address */
};

struct symbols {
	struct symbol *all;
	size_t count;
};

/* Appends @symbol, with a copy of its name. */
void symbols_add(struct symbols *symbols, struct symbol symbol);
/* Sorts them, and keeps one for each function.  Call it once, after all are added. */
void symbols_sort(struct symbols *symbols);
/* Returns the symbol that covers @address, or NULL. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* Returns where a symbol ends.  One of @symbols that has no size ends at the next. */
uint64_t symbol_end(const struct symbols *symbols, const struct symbol *symbol);
/* Returns @name through intern(), demangled unless --no-demangle was given. */
const char *demangle(const char *name);

/* An image's names.  Each part stays empty if it cannot be had. */
struct code {
	struct symbols symbols;
	/* The extent of each function, with an empty name, for those with no symbol. */
	struct symbols unnamed;
	/* In place of both for just-in-time code, whose functions replace each other. */
	struct space *jitted;
	Dwfl_Module *module; /* of a binary or the vDSO */
	struct source *source; /* NULL until a line is needed */
	struct table frames; /* of struct frame, by offset */
};

/* find.c */

/* Fills in the segments and the code of @image, or notes why it cannot. */
void find_names(struct image *image);

/* elf.c */

/*
 * Does that from @fd, which it takes over.  A debug file is looked for beside @path,
 * among other places.  Returns NULL, or libdw's reason for failing.
 */
const char *elf_load(struct image *image, int fd, const char *path);

/* perf_map.c */

/* Does that from @fd, which it closes.  Notes call it @path. */
void perf_map_load(struct image *image, int fd, const char *path);

/* qualify.c */

/* Returns the name of the function that @call inlines, through intern(). */
const char *name_of_inlined(Dwarf_Die call);

/* source.c */

/* The most functions that are told apart at one address. */
#define MAX_INLINED 128

/* Where in its source a function is. */
struct position {
	const char *function; /* from intern(); NULL for the outermost */
	const char *file; /* likewise; NULL if unknown */
	uint32_t line;
};

/*
 * Fills in the position of the function at @address of @image, and then those of the
 * functions inlined there, each in the one before.  Returns their number, at least 1.
 */
size_t source_positions(const struct image *image, uint64_t address,
			struct position positions[MAX_INLINED]);

#endif /* TOOLS_LIB_SAMPLES_CODE_H */
