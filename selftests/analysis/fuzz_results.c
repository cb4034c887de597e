// SPDX-License-Identifier: GPL-2.0
/* Saved results, to merge; and after a form feed, others to compare them with. */
#include "../../tools/compare/compare.h"
#include "harness.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

struct file {
	const char *text;
	struct results *results;
};

static void load(void *context)
{
	struct file *file = context;

	results_load(file->results,
		     file_with(0, file->text, strlen(file->text)));
}

/* NULL if it is refused. What a command leaves to its exit then stays allocated. */
static struct results *results_of(const char *text)
{
	struct file file = { text, results_new() };

	if (!survives(load, &file))
		return NULL;
	if (file.results->nr_origins)
		return file.results;
	results_free(file.results);
	return NULL;
}

/* A sum of the largest numbers that are read can be too large to read. */
static bool has_huge_number(const char *json)
{
	for (; (json = strchr(json, ':')); json++)
		if (strspn(json + 1, "0123456789") > 27)
			return true;
	return false;
}

/* What pmcdev merge writes, it reads again. */
static void check_saved(const struct results *results)
{
	const struct results_style style = { .format.kind = PMC_FORMAT_JSON,
					     .per_thread = true };
	struct results *again;
	char *json = NULL;
	size_t size;
	FILE *out = must_open_text(&json, &size);

	results_print(out, results, &style);
	must_close_text(out);
	CHECK(is_json(json));
	again = results_of(json);
	CHECK((again && !again->read_errors.count) || has_huge_number(json));
	if (again) {
		CHECK(again->nr_origins == results->nr_origins &&
		      again->nr_scopes == results->nr_scopes);
		CHECK(!results_flaw(again) == !results_flaw(results));
		results_free(again);
	}
	free(json);
}

static void check_merge(const struct results *results)
{
	struct results_style style = { .format.separator = ',',
				       .per_thread = true };

	for (; style.format.kind < PMC_FORMAT_JSON; style.format.kind++)
		results_print(nowhere(), results, &style);
	check_saved(results);
}

static void judge(void *context)
{
	struct comparison *comparison = context;
	struct format *format = &comparison->format;

	compare_judge(comparison);
	for (; format->kind <= PMC_FORMAT_JSON; format->kind++)
		compare_print(nowhere(), comparison);
	for (size_t i = 0; i < comparison->nr_changes; i++)
		if (comparison->changes[i].fails)
			free(change_describe(&comparison->changes[i]));
}

static void check_compare(struct results *old, struct results *new)
{
	char *paths[] = { "old", "new" };
	struct limit limit;
	struct comparison comparison = { .paths = { paths, NR_SIDES },
					 .results = { old, new },
					 .limits = &limit,
					 .nr_limits = 1,
					 .format.separator = ',' };

	limit_parse(&limit, "instructions:u=1%", false);
	survives(judge, &comparison);
	/* Nothing rises above itself. */
	CHECK(old != new || comparison.refusal || !comparison.nr_failures);
	limit_free(&limit);
	free(comparison.changes);
	free(comparison.refusal);
	strings_free(&comparison.notes);
}

void fuzz(char *text, size_t size)
{
	struct results *old = results_of(strsep(&text, "\f"));
	struct results *new = old &&text ? results_of(text) : NULL;

	if (!old)
		return;
	check_merge(old);
	check_compare(old, new ? new : old);
	results_free(old);
	if (new)
		results_free(new);
}

/* A string or a number or the like after a ": ", at or past @from; or NULL. */
static char *next_scalar(char *from, size_t *length)
{
	while ((from = strstr(from, "\": "))) {
		from += strlen("\": ");
		*length = strcspn(from, ",}[{");
		if (*length)
			return from;
	}
	return NULL;
}

/* Most changes of bytes get no further than jansson, so change whole values. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed)
{
	static const char *const odd[] = {
		"null",
		"true",
		"0",
		"1",
		"2",
		"-1",
		"0.5",
		"1e300",
		"\"\"",
		"[]",
		"{}",
		"18446744073709551615",
		"999999999999999999999999999",
		"\"time\"",
		"\"calls\"",
		"\"not counted\"",
		"\"estimated\"",
		"\"merged\"",
		"1, \"socket\": 0",
		"1, \"per_socket\": true",
		"\"\\u001b\\ud83d\\ude00\"",
	};
	char *text = must_format("%.*s", (int)size, (char *)data);
	size_t length = strlen(text), old_size = 0, new_size = 0;
	char *old = next_scalar(text + rand_r(&seed) % (length + 1), &old_size);
	const char *new = next_scalar(text + rand_r(&seed) % (length + 1),
				      &new_size);

	if (!new || rand_r(&seed) % 2) {
		new = odd[rand_r(&seed) % ARRAY_SIZE(odd)];
		new_size = strlen(new);
	}
	if (old && length - old_size + new_size <= max_size &&
	    rand_r(&seed) % 8) {
		uint8_t *to = mempcpy(data + (old - text), new, new_size);

		size = (uint8_t *)mempcpy(to, old + old_size,
					  strlen(old + old_size)) -
		       data;
	} else {
		size = LLVMFuzzerMutate(data, size, max_size);
	}
	free(text);
	return size;
}
