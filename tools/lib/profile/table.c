// SPDX-License-Identifier: GPL-2.0
/*
 * Hash tables, and arrays that grow.  A table is searched for each frame of each
 * sample, for which libc's trees are too slow.  profile.h describes each call.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

struct table_node {
	struct table_node *next; /* in its bucket */
	uint32_t hash, key_size;
	char data[]; /* the value, then the key, then a NUL */
};

static uint32_t hash_of(const char *key, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = checksum(hash, &word, sizeof(word));
		key += sizeof(word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (uint8_t)*key++;
	return checksum(hash, &word, sizeof(word)) >> 32;
}

/* Takes the hash's top bits, which depend on all of the key. */
static struct table_node **bucket_of(const struct table *table, uint32_t hash)
{
	return &table->buckets[(uint64_t)hash * table->nr_buckets >> 32];
}

static void put_in_bucket(struct table *table, void *value)
{
	struct table_node *node = value - offsetof(struct table_node, data);
	struct table_node **bucket = bucket_of(table, node->hash);

	node->next = *bucket;
	*bucket = node;
}

static void add_buckets(struct table *table)
{
	free((void *)table->buckets);
	table->nr_buckets = 2 * table->count + 8;
	table->buckets = (struct table_node **)must_calloc(table->nr_buckets,
							   sizeof(void *));
	for (size_t i = 0; i < table->count; i++)
		put_in_bucket(table, table->values[i]);
}

void *table_get(struct table *table, const void *key, size_t size)
{
	uint32_t hash = hash_of(key, size);
	struct table_node *node;

	if (table->count == table->nr_buckets)
		add_buckets(table);
	for (node = *bucket_of(table, hash); node; node = node->next)
		if (node->hash == hash && node->key_size == size &&
		    !memcmp(node->data + table->value_size, key, size))
			return node->data;

	node = must_calloc(1, sizeof(*node) + table->value_size + size + 1);
	node->hash = hash;
	node->key_size = size;
	memcpy(node->data + table->value_size, key, size);
	put_in_bucket(table, node->data);
	table->values = grow(table->values, table->count, sizeof(void *));
	return table->values[table->count++] = node->data;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->values[i] - offsetof(struct table_node, data));
	free((void *)table->values);
	free((void *)table->buckets);
	*table = (struct table){ .value_size = table->value_size };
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

const char *intern_format(const char *format, ...)
{
	const char *kept;
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		die("out of memory");
	va_end(args);
	kept = intern(text);
	free(text);
	return kept;
}

void *grow(void *array, size_t count, size_t size)
{
	/* The array is full whenever @count is a power of 2, and then doubles. */
	if (count & (count - 1))
		return array;
	return must_realloc(array, count ? 2 * count : 1, size);
}

void *last_not_above(const void *array, size_t count, size_t size,
		     uint64_t start)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(array + middle * size) <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (void *)array + (low - 1) * size : NULL;
}
