/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lists of strings and search trees, for the code that handles saved results.
 * Each call dies if memory is short.
 */
#ifndef TOOLS_LIB_RESULTS_CONTAINERS_H
#define TOOLS_LIB_RESULTS_CONTAINERS_H

#include <stdarg.h>
#include <stdlib.h>

#include "../common.h"

/* Returns a copy of @text for the caller to free, or NULL if @text is NULL. */
char *text_copy(const char *text);

/*
 * A list that owns its strings, and is empty when it is all zeros.  Unlike
 * struct pmcs_notes it does not search for repeats, so it stays fast when it is
 * long.
 */
struct strings {
	char **at;
	size_t count;
};

/* These append a copy of @text, or a formatted string. */
void strings_add(struct strings *strings, const char *text);
void strings_addf(struct strings *strings, const char *format, ...) PRINTF(2);
void strings_vaddf(struct strings *strings, const char *format, va_list args);
/* Frees the strings.  The list is then empty, and can be used again. */
void strings_free(struct strings *strings);

/*
 * Adds @item to a tree of tsearch() and returns it.  If the tree has an equal
 * item already, it returns that one instead.
 */
void *tree_add(void **tree, void *item,
	       int (*order)(const void *, const void *));
/* Returns the item that equals @key, or NULL. */
void *tree_find(void *const *tree, const void *key,
		int (*order)(const void *, const void *));
/* Frees a tree, but not its items. */
void tree_free(void *tree);

#endif /* TOOLS_LIB_RESULTS_CONTAINERS_H */
