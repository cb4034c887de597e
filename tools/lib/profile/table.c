// SPDX-License-Identifier: GPL-2.0
/* Hash tables and growing arrays. Nothing is ever taken out of them. */
#include <stdlib.h>
#include <string.h>

#include "profile.h"

struct node {
	struct node *next;
	uint64_t hash;
	size_t key_size;
	char data[]; /* the value, then the key */
};

static uint64_t hash_of(const char *key, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (size - at >= sizeof(word))
			memcpy(&word, key + at, sizeof(word));
		else
			memcpy(&word, key + at, size - at);
		hash = checksum(hash, &word, sizeof(word));
	}
	/* The high bits are the well-mixed ones. */
	return __builtin_bswap64(hash);
}

void *table_find(const struct table *table, const void *key, size_t size)
{
	uint64_t hash = hash_of(key, size);

	if (!table->count)
		return NULL;
	for (struct node *node = table->buckets[hash & (table->capacity - 1)];
	     node; node = node->next)
		if (node->hash == hash && node->key_size == size &&
		    !memcmp(node->data + table->value_size, key, size))
			return node->data;
	return NULL;
}

static void link_value(struct table *table, char *value)
{
	struct node *node = (void *)(value - offsetof(struct node, data));
	size_t bucket = node->hash & (table->capacity - 1);

	node->next = table->buckets[bucket];
	table->buckets[bucket] = node;
}

static void enlarge(struct table *table)
{
	table->capacity = table->capacity ? 2 * table->capacity : 64;
	table->values = must_realloc(table->values, table->capacity,
				     sizeof(void *));
	free(table->buckets);
	table->buckets = must_calloc(table->capacity, sizeof(struct node *));
	for (size_t i = 0; i < table->count; i++)
		link_value(table, table->values[i]);
}

void *table_get(struct table *table, const void *key, size_t size)
{
	void *value = table_find(table, key, size);
	struct node *node;

	if (value)
		return value;
	if (table->count == table->capacity)
		enlarge(table);
	node = must_calloc(1, sizeof(*node) + table->value_size + size + 1);
	node->hash = hash_of(key, size);
	node->key_size = size;
	memcpy(node->data + table->value_size, key, size);
	link_value(table, node->data);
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
	/* The capacity is the next power of 2. */
	if (count & (count - 1))
		return array;
	return must_realloc(array, count ? 2 * count : 1, size);
}
