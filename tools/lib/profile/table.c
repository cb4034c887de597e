// SPDX-License-Identifier: GPL-2.0
/*
 * Tables, on top of libc's balanced trees, and arrays that grow.  profile.h
 * describes each call.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

struct node {
	const void *key;
	size_t key_size;
	char data[]; /* the value, then the key, then a NUL */
};

static int by_key(const void *a, const void *b)
{
	const struct node *x = a, *y = b;

	if (x->key_size != y->key_size)
		return x->key_size < y->key_size ? -1 : 1;
	return memcmp(x->key, y->key, x->key_size);
}

void *table_get(struct table *table, const void *key, size_t size)
{
	const struct node wanted = { .key = key, .key_size = size };
	struct node **found = tfind(&wanted, &table->tree, by_key), *node;

	if (found)
		return (*found)->data;
	node = must_calloc(1, sizeof(*node) + table->value_size + size + 1);
	node->key = memcpy(node->data + table->value_size, key, size);
	node->key_size = size;
	if (!tsearch(node, &table->tree, by_key))
		die("out of memory");
	table->values = grow(table->values, table->count, sizeof(void *));
	return table->values[table->count++] = node->data;
}

const char *table_key(const struct table *table, const void *value)
{
	return (const char *)value + table->value_size;
}

const char *intern(const char *text)
{
	static struct table texts;

	return table_key(&texts, table_get(&texts, text, strlen(text)));
}

void *grow(void *array, size_t count, size_t size)
{
	/* The array is full whenever @count is a power of 2, and then doubles. */
	if (count & (count - 1))
		return array;
	return must_realloc(array, count ? 2 * count : 1, size);
}
