// SPDX-License-Identifier: GPL-2.0
/*
 * Gets checked values out of a document, with jansson.  json.h describes each
 * call.
 *
 * jansson's trees take thirteen times the memory of the text.  So the document
 * is first parsed without the contents of its arrays, and their items are parsed
 * later, one at a time.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "json.h"

/*
 * The longest whole number that we read.  It is far above any sum of real
 * counts, and far below what would overflow a sum_t when added up.
 */
#define MAX_DIGITS 27
#define JSON_BLANKS " \t\r\n"

void reject(struct reader *reader, char *why)
{
	reader->why = why;
	longjmp(reader->rejection, 1);
}

void reject_member(struct reader *reader, const char *key, const char *wanted)
{
	reject(reader,
	       must_format(
		       "%s: \"%s\" is missing or is not %s; the report is damaged, so make it again",
		       reader->place, key, wanted));
}

/* Rejects the document for a syntax error at byte @offset of its text. */
static _Noreturn void bad_syntax(struct reader *reader, size_t offset,
				 const char *what)
{
	const struct document_text *text = reader->text;
	size_t line = text->line;

	for (size_t i = 0; i < offset && i < text->size; i++)
		line += text->bytes[i] == '\n';
	reject(reader,
	       must_format(
		       "%s: the report that starts here is damaged or cut short (line %zu: %s); make it again",
		       reader->place, line, what));
}

/*
 * Whether pmcdev writes this member with a decimal point or an exponent, even
 * when it is a whole number.
 */
static bool is_written_as_real(const json_t *object, const char *key,
			       double number)
{
	if (json_object_get(object, "metric"))
		return fabs(number) >= 1e9;
	return !strcmp(key, "mean") || !strcmp(key, "stddev");
}

/* Returns @value as a real or as an integer, or NULL if it needs no change. */
static json_t *respell(const json_t *value, bool as_real)
{
	double number = json_number_value(value);

	if (json_is_integer(value) && as_real)
		return json_real(number);
	if (json_is_real(value) && !as_real && number == floor(number) &&
	    fabs(number) < 0x1p63)
		return json_integer((json_int_t)number);
	return NULL;
}

/*
 * Gives each number in @tree the type that pmcdev writes it with, and returns
 * @tree.  Another program may have saved 5.000 as 5, or 5 as 5.0.  That must
 * neither change the digest nor make a count unreadable.
 */
static json_t *spell_as_written(json_t *tree)
{
	json_t *value, *other;
	const char *key;
	size_t i;

	json_array_foreach(tree, i, value)
		if ((other = respell(spell_as_written(value), false)))
			json_array_set_new(tree, i, other);
	json_object_foreach(tree, key, value) {
		other = respell(
			spell_as_written(value),
			json_is_number(value) &&
				is_written_as_real(tree, key,
						   json_number_value(value)));
		if (other)
			json_object_set_new(tree, key, other);
	}
	return tree;
}

/* Dies if memory is short, which jansson would report as an error in the text. */
static void *allocate(size_t size)
{
	return must_realloc(NULL, size, 1);
}

/*
 * Converts an offset in the text that read_top() gave to jansson, where each
 * array's contents are two characters, to an offset in the whole text.
 */
static size_t offset_of(const struct document_text *text, size_t in_top)
{
	for (size_t i = 0;
	     i < text->nr_arrays && text->arrays[i].begin < in_top; i++)
		in_top += text->arrays[i].end - text->arrays[i].begin - 2;
	return in_top;
}

void read_top(struct reader *reader)
{
	const struct document_text *text = reader->text;
	size_t size = 0, from = 0;
	char *top = NULL;
	FILE *out = must_open_text(&top, &size);
	json_error_t error;

	for (size_t i = 0; i < text->nr_arrays; from = text->arrays[i++].end) {
		fwrite(text->bytes + from, 1, text->arrays[i].begin - from,
		       out);
		fprintf(out, "%2zu", i);
	}
	fputs(text->bytes + from, out);
	must_close_text(out);
	json_set_alloc_funcs(allocate, free);
	reader->top = json_loadb(top, size, JSON_REJECT_DUPLICATES, &error);
	free(top);
	if (!reader->top)
		bad_syntax(reader, offset_of(text, error.position), error.text);
	spell_as_written(reader->top);
}

struct items items_of(struct reader *reader, const json_t *object,
		      const char *key)
{
	const json_t *array = json_object_get(object, key);
	const struct extent *extent = reader->text->arrays;

	if (!json_is_array(array))
		reject_member(reader, key, "an array");
	if (object != reader->top)
		return (struct items){ array, 0, json_array_size(array) };
	extent += json_integer_value(json_array_get(array, 0));
	return (struct items){ NULL, extent->begin, extent->end };
}

const json_t *next_item(struct reader *reader, struct items *items)
{
	const char *bytes = reader->text->bytes;
	json_error_t error;

	if (items->array)
		return json_array_get(items->array, items->at++);
	json_decref(reader->item);
	reader->item = NULL;
	items->at += strspn(bytes + items->at, JSON_BLANKS);
	if (items->at >= items->end)
		return NULL;
	reader->item = json_loadb(bytes + items->at, items->end - items->at,
				  JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK |
					  JSON_REJECT_DUPLICATES,
				  &error);
	items->at += error.position;
	if (!reader->item)
		bad_syntax(reader, items->at, error.text);
	items->at += strspn(bytes + items->at, JSON_BLANKS);
	if (items->at < items->end && bytes[items->at] != ',')
		bad_syntax(reader, items->at, "',' expected");
	items->at += items->at < items->end;
	return spell_as_written(reader->item);
}

static int digest_add(const char *bytes, size_t size, void *data)
{
	uint64_t *digest = data;

	while (size--)
		*digest = pmcs_hash_word(*digest, (unsigned char)*bytes++);
	return 0;
}

static void digest_value(uint64_t *digest, const json_t *value)
{
	json_dump_callback(value, digest_add, digest,
			   JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
}

static void digest_member(struct reader *reader, uint64_t *digest,
			  const char *key)
{
	const json_t *value = json_object_get(reader->top, key);
	json_t *name = json_string_nocheck(key);
	size_t count = 0;

	digest_value(digest, name);
	json_decref(name);
	digest_add(":", 1, digest);
	if (!json_is_array(value)) {
		digest_value(digest, value);
		return;
	}
	digest_add("[", 1, digest);
	for_each_item(value, reader, reader->top, key) {
		digest_add(",", !!count++, digest);
		digest_value(digest, value);
	}
	digest_add("]", 1, digest);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/*
 * This is the FNV-1a hash of the document as compact JSON with sorted keys.
 * Merged results store it, so it must never change.
 */
char *digest_of(struct reader *reader)
{
	uint64_t digest = HASH_START;
	struct strings *keys = &reader->keys;
	const json_t *value;
	const char *key;

	json_object_foreach(reader->top, key, value)
		strings_add(keys, key);
	qsort(keys->at, keys->count, sizeof(*keys->at), by_text);
	for (size_t i = 0; i < keys->count; i++) {
		digest_add(i ? "," : "{", 1, &digest);
		digest_member(reader, &digest, keys->at[i]);
	}
	digest_add("}", 1, &digest);
	return must_format("%016" PRIx64, digest);
}

bool is_true(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

bool has(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

const char *get_text(struct reader *reader, const json_t *object,
		     const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		reject_member(reader, key, "a string");
	return text;
}

char *copy_optional(struct reader *reader, const json_t *object,
		    const char *key)
{
	const char *text = has(object, key) ? get_text(reader, object, key) :
					      "";

	return *text ? text_copy(text) : NULL;
}

sum_t sum_of(struct reader *reader, const json_t *value, const char *key)
{
	const char *digits = json_string_value(value);
	sum_t sum = 0;

	if (json_is_integer(value) && json_integer_value(value) >= 0)
		return json_integer_value(value);
	if (!digits || !*digits || strlen(digits) > MAX_DIGITS ||
	    digits[strspn(digits, "0123456789")])
		reject_member(reader, key, "a whole number from 0 up");
	while (*digits)
		sum = sum * 10 + (*digits++ - '0');
	return sum;
}

sum_t get_sum(struct reader *reader, const json_t *object, const char *key)
{
	return sum_of(reader, json_object_get(object, key), key);
}

size_t get_below(struct reader *reader, const json_t *object, const char *key,
		 size_t limit)
{
	sum_t value = get_sum(reader, object, key);

	if (value >= limit)
		reject_member(reader, key, "in range");
	return value;
}

int64_t get_id(struct reader *reader, const json_t *object, const char *key)
{
	if (!has(object, key))
		return NO_NUMBER;
	return get_below(reader, object, key, INT64_MAX);
}

double get_real(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!has(object, key))
		return NAN;
	return json_is_number(value) ? json_number_value(value) :
				       (double)get_sum(reader, object, key);
}

sum_t get_optional(struct reader *reader, const json_t *object, const char *key)
{
	return has(object, key) ? get_sum(reader, object, key) : 0;
}

const char *text_of_item(struct reader *reader, const json_t *item,
			 const char *key)
{
	if (!json_is_string(item))
		reject_member(reader, key, "an array of strings");
	return json_string_value(item);
}

void add_strings(struct reader *reader, const json_t *object, const char *key,
		 struct strings *strings)
{
	const json_t *item;

	if (has(object, key))
		for_each_item(item, reader, object, key)
			strings_add(strings, text_of_item(reader, item, key));
}
