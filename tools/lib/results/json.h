/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files that parse a document with jansson share.  A call that finds a
 * bad value does not return: it "rejects" the document, by a longjmp() back to
 * document_parse().
 */
#ifndef TOOLS_LIB_RESULTS_JSON_H
#define TOOLS_LIB_RESULTS_JSON_H

#include <setjmp.h>

#include "read.h"

#include <jansson.h>

/* The state of parsing one document. */
struct reader {
	const struct document_text *text;
	char *place; /* its file and line, for messages */
	bool merged; /* it is the output of pmcdev merge */
	bool sums_only; /* as in struct results */
	uint64_t base; /* the zero of its times, in nanoseconds since 1970 */
	uint64_t elapsed; /* the nanoseconds that it covers */
	bool is_untimed; /* it is a rank's, and does not say when it began */

	jmp_buf rejection;
	char *why; /* the reason for the rejection */

	/*
	 * Whatever is allocated is kept here, so that it can be freed after a
	 * rejection.
	 */
	struct results *results;
	struct origin *origin;
	struct scope *scope;
	struct strings keys;
	/*
	 * The document.  Each member that is an array holds only its index in
	 * @text->arrays, and next_item() parses its items one at a time into
	 * @item.
	 */
	json_t *top, *item;
};

/* json_value.c */

/*
 * Rejects the document.  @why is an allocated sentence, for document_parse() to
 * return.
 */
_Noreturn void reject(struct reader *reader, char *why);
/* Rejects it because the member @key is not what is @wanted, such as "an array". */
_Noreturn void reject_member(struct reader *reader, const char *key,
			     const char *wanted);
/* Parses the text into @reader->top. */
void read_top(struct reader *reader);
/*
 * Returns a digest of the document, in a string to free.  It depends only on the
 * values, so a copy that was reformatted has the same one.
 */
char *digest_of(struct reader *reader);

/* Whether @object has the member @key, with a value other than null. */
bool has(const json_t *object, const char *key);
/* Whether it has that member with the value true. */
bool is_true(const json_t *object, const char *key);

/*
 * These return a member that must be there: a string that @object owns, a whole
 * number from 0 up, and such a number that is less than @limit.
 */
const char *get_text(struct reader *reader, const json_t *object,
		     const char *key);
sum_t get_sum(struct reader *reader, const json_t *object, const char *key);
size_t get_below(struct reader *reader, const json_t *object, const char *key,
		 size_t limit);
/* As get_sum(), for a @value that is no member.  @key is only for the message. */
sum_t sum_of(struct reader *reader, const json_t *value, const char *key);

/* These return a member that may be absent, or else NO_NUMBER, 0 and NAN. */
int64_t get_id(struct reader *reader, const json_t *object, const char *key);
sum_t get_optional(struct reader *reader, const json_t *object,
		   const char *key);
double get_real(struct reader *reader, const json_t *object, const char *key);
/* Returns a copy of a string member to free, or NULL if it is absent or empty. */
char *copy_optional(struct reader *reader, const json_t *object,
		    const char *key);
/* Returns the text of an @item of the array @key, which must hold strings. */
const char *text_of_item(struct reader *reader, const json_t *item,
			 const char *key);
/* Appends the strings of the array @key, which may be absent, to @strings. */
void add_strings(struct reader *reader, const json_t *object, const char *key,
		 struct strings *strings);

/* A position in an array, for for_each_item(). */
struct items {
	const json_t *array; /* NULL for an array of &reader.top */
	size_t at, end; /* indexes in @array, or else offsets in the text */
};

struct items items_of(struct reader *reader, const json_t *object,
		      const char *key);
const json_t *next_item(struct reader *reader, struct items *items);

/*
 * Loops over the array @key, which must be there.  @item is valid for one turn.
 * The arrays of @reader->top share @reader->item, so loops over two of those
 * cannot be nested.
 */
#define for_each_item(item, reader, object, key)                  \
	for (struct items items_ = items_of(reader, object, key); \
	     ((item) = next_item(reader, &items_));)

/* json_scope.c */

/*
 * Reads the totals and the regions into @reader->results, which must have its
 * origins already.
 */
void read_scopes(struct reader *reader);

#endif /* TOOLS_LIB_RESULTS_JSON_H */
