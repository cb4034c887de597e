/* SPDX-License-Identifier: MIT */
/*
 * From the address of an instrumented function to its file and its name.  An
 * "object" is a file that the dynamic loader has loaded: the program, a library or
 * a plug-in.  The hooks in functions.c identify functions, and reports name them.
 *
 * A hook may run in a signal handler or inside malloc(), so nothing here calls
 * malloc().
 */
#ifndef PMCDEV_REGION_OBJECTS_H
#define PMCDEV_REGION_OBJECTS_H

#include <limits.h>

#include "support/base.h"

struct thread;

/*
 * Identifies a function, wherever its file is loaded.  The bytes of this struct
 * serve as the name of the function's region.
 */
struct function {
	const struct object *object; /* NULL if no file holds it */
	uintptr_t address; /* in that file, or in memory if there is none */
};

/* objects.c */

/*
 * Identifies the function at @address, for the calling @thread.  Takes the regions
 * lock if the file is not in the thread's cache, and reads the file's symbols if no
 * thread has seen it before.
 */
struct function pmci_function_at(struct thread *thread, void *address);

/* Room for a name of the form FILE+OFFSET. */
#define FUNCTION_NAME_SIZE (NAME_MAX + 48)

/*
 * Returns the function's symbol, still mangled.  If it has none, writes FILE+OFFSET
 * to @name, which suits addr2line, and returns that.  Needs no lock.
 */
const char *pmci_function_name(const struct function *function,
			       char name[FUNCTION_NAME_SIZE]);

/*
 * Returns the name of the function's file without its directory, or "" if there is
 * no file.  A second file of one name gets "#2", and so on.  Needs no lock.
 */
const char *pmci_function_file(const struct function *function);

/*
 * Frees every object, and so the strings that the last two functions returned.
 * Under the regions lock, and only once no store is left.
 */
void pmci_objects_free(void);

/* symbols.c, which only objects.c calls.  A table is constant once it is loaded. */

/* How many of a file's first bytes are compared to recognise it. */
#define OBJECT_HEAD_SIZE 1024

/*
 * Returns the symbols of the file at @path, to free with pmci_symbols_free().
 * Returns NULL if it has none, cannot be read, or no longer begins with the bytes
 * at @head, which are those of the loaded file.
 */
struct symbols *pmci_symbols_load(const char *path, const void *head);

/*
 * Returns the name of the function that begins at @address in the file, or NULL.
 * Both this and the next accept NULL for @symbols.
 */
const char *pmci_symbol_at(const struct symbols *symbols, uintptr_t address);
void pmci_symbols_free(struct symbols *symbols);

#endif /* PMCDEV_REGION_OBJECTS_H */
