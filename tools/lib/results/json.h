/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that use jansson share. */
#ifndef TOOLS_LIB_RESULTS_JSON_H
#define TOOLS_LIB_RESULTS_JSON_H

#include <setjmp.h>

#include "data.h"

#include <jansson.h>

/* One report, or one merged set of them, on its way in. */
struct reader {
	const struct report_text *text;
	char *place; /* file and line */
	bool merged, sums_only;
	uint64_t
		base; /* what its times count from, in nanoseconds since 1970 */
	uint64_t elapsed;
	bool is_untimed; /* it does not say when its threads worked */

	/* What a rejection leaves to be freed. */
	jmp_buf rejection;
	char *why;
	struct results *results;
	struct origin *origin;
	struct scope *scope;
	struct strings keys;
	json_t *top; /* each array in it holds only its number in @text */
	json_t *item; /* of one of those arrays */
};

/* json_value.c: each rejects the report if a value is not as it must be. */

/* Takes over @why. */
_Noreturn void reject(struct reader *reader, char *why);
_Noreturn void bad(struct reader *reader, const char *key, const char *wanted);
void read_top(struct reader *reader);
/* Of its values, and not of their layout or spelling; to free. */
char *digest_of(struct reader *reader);

/* Whether it is there, and not null. */
bool has(const json_t *object, const char *key);
bool is_true(const json_t *object, const char *key);
const char *get_text(struct reader *reader, const json_t *object,
		     const char *key);
/* NULL if it is absent or empty. */
char *copy_optional(struct reader *reader, const json_t *object,
		    const char *key);
sum_t sum_of(struct reader *reader, const json_t *value, const char *key);
sum_t get_sum(struct reader *reader, const json_t *object, const char *key);
size_t get_below(struct reader *reader, const json_t *object, const char *key,
		 size_t limit);
/* These give NO_NUMBER, 0 and NAN for what is absent. */
int64_t get_id(struct reader *reader, const json_t *object, const char *key);
sum_t get_optional(struct reader *reader, const json_t *object,
		   const char *key);
double get_real(struct reader *reader, const json_t *object, const char *key);
void add_strings(struct reader *reader, const json_t *object, const char *key,
		 struct strings *strings);

/* An array's items.  Walk only one array of the top object at a time. */
struct items {
	const json_t *array; /* NULL if they are still text */
	size_t at, end;
};

struct items items_of(struct reader *reader, const json_t *object,
		      const char *key);
/* Lasts until the next call.  NULL at the end. */
const json_t *next_item(struct reader *reader, struct items *items);

#define for_each_item(item, reader, object, key)                  \
	for (struct items items_ = items_of(reader, object, key); \
	     ((item) = next_item(reader, &items_));)

/* json_scope.c: the totals and the regions. */

void read_scopes(struct reader *reader);

#endif /* TOOLS_LIB_RESULTS_JSON_H */
