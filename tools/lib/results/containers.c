// SPDX-License-Identifier: GPL-2.0
/* Lists of strings and search trees.  containers.h describes each call. */
#include <search.h>

#include "containers.h"

char *text_copy(const char *text)
{
	return text ? must_format("%s", text) : NULL;
}

void strings_vaddf(struct strings *strings, const char *format, va_list args)
{
	strings->at = must_realloc(strings->at, strings->count + 1,
				   sizeof(*strings->at));
	if (vasprintf(&strings->at[strings->count++], format, args) < 0)
		die("out of memory");
}

void strings_addf(struct strings *strings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strings_vaddf(strings, format, args);
	va_end(args);
}

void strings_add(struct strings *strings, const char *text)
{
	strings_addf(strings, "%s", text);
}

void strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->at[i]);
	free(strings->at);
	*strings = (struct strings){ 0 };
}

void *tree_add(void **tree, void *item,
	       int (*order)(const void *, const void *))
{
	void **node = tsearch(item, tree, order);

	if (!node)
		die("out of memory");
	return *node;
}

void *tree_find(void *const *tree, const void *key,
		int (*order)(const void *, const void *))
{
	void **node = tfind(key, tree, order);

	return node ? *node : NULL;
}

static void keep_item(void *item __attribute__((unused)))
{
}

void tree_free(void *tree)
{
	tdestroy(tree, keep_item);
}
