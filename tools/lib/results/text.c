// SPDX-License-Identifier: GPL-2.0
/*
 * Cuts a file into the texts of its reports, by counting brackets.  So only one
 * is in memory at a time, what is not JSON is refused at its first byte, and
 * reading can go on after a report that was cut short.
 */
#include <errno.h>
#include <string.h>

#include "data.h"

#define MAX_REPORT_BYTES (1 << 30)
/* Outside its arrays a report has some hundreds. */
#define MAX_HEAD_BYTES (16 << 20)
/* How far to look for a first report, in a file that begins with something else. */
#define MAX_SKIPPED_BYTES (16 << 20)

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RECORDING_MAGIC "PERFILE2"
/* How pmcdev begins every report, and nothing inside one. */
#define OPENING "{\"version\":1,\"type\":"
#define DIGITS "0123456789"
/* The most that always fit jansson's signed integers. */
#define SAFE_DIGITS 18

#define CUT_SHORT \
	"the report that starts here is damaged or cut short; make it again"
#define HAS_NUL \
	"a NUL byte: the file is damaged, binary or UTF-16; give the JSON that pmcdev wrote, in UTF-8"

/* Where we are in a report. */
struct place {
	size_t depth;
	size_t in_arrays; /* the bytes of those that have ended */
	size_t number; /* where the one that we are in began, or 0 */
	bool in_string, is_escaped, in_array;
};

static int get(struct report_text *text)
{
	int c = getc_unlocked(text->in);

	text->lines_read += c == '\n';
	return c;
}

static void put(struct report_text *text, char c)
{
	if (text->size + 1 >= text->capacity) {
		text->capacity += text->capacity / 2 + 4096;
		text->bytes = must_realloc(text->bytes, text->capacity, 1);
	}
	text->bytes[text->size++] = c;
	text->bytes[text->size] = '\0';
}

static bool fail(struct report_text *text, const char *why)
{
	text->fault = must_format("%s:%zu: %s", text->path, text->line, why);
	return false;
}

/* Goes on to a line that begins with a brace, and keeps the first bytes passed. */
static void skip_to_report(struct report_text *text, int c)
{
	bool is_line_start = false;

	for (size_t skipped = 0; c != EOF; c = get(text), skipped++) {
		if (c == '{' && is_line_start) {
			ungetc(c, text->in);
			return;
		}
		if (!text->has_had_report && skipped == MAX_SKIPPED_BYTES)
			break;
		if (text->size < strlen(RECORDING_MAGIC))
			put(text, (char)c);
		is_line_start = c == '\n' ||
				(is_line_start && (c == ' ' || !c));
	}
	text->is_over = true;
}

static void refuse_other(struct report_text *text, int c)
{
	skip_to_report(text, c);
	if (!strcmp(text->bytes, RECORDING_MAGIC)) {
		text->is_over = true;
		fail(text,
		     "this is a recording, which 'pmcdev report' reads; here, " WANTED_REPORT);
	} else if (strlen(text->bytes) < text->size) {
		fail(text, HAS_NUL);
	} else {
		fail(text, c == '[' ? NOT_A_REPORT :
				      "this is not JSON; " WANTED_REPORT);
	}
}

/* jansson refuses a number from 2^63 up, so it gets those as strings. */
static void end_number(struct report_text *text, struct place *place)
{
	size_t length = text->size - place->number;

	if (length > SAFE_DIGITS &&
	    strspn(text->bytes + place->number, DIGITS) == length) {
		put(text, '"');
		put(text, '"');
		memmove(text->bytes + place->number + 1,
			text->bytes + place->number, length);
		text->bytes[place->number] = '"';
	}
	place->number = 0;
}

/* Takes a byte outside strings.  False if there are too many arrays. */
static bool take_syntax(struct report_text *text, struct place *place, char c)
{
	struct extent *array = &text->arrays[text->nr_arrays];

	if (strchr(DIGITS "+-.eE", c))
		place->number = place->number ?: text->size;
	else if (place->number)
		end_number(text, place);
	place->in_string = c == '"';
	if (c == '[' && place->depth == 1) {
		if (text->nr_arrays == MAX_ARRAYS)
			return false;
		array->begin = text->size + 1;
		place->in_array = true;
	}
	place->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
	if (place->in_array && place->depth == 1) {
		array->end = text->size;
		place->in_arrays += array->end - array->begin;
		place->in_array = false;
		text->nr_arrays++;
	}
	return true;
}

/* A writer that was killed left part of one, and the next wrote on from there. */
static bool next_has_begun(const struct report_text *text)
{
	size_t length = strlen(OPENING);

	return text->size > length &&
	       !memcmp(text->bytes + text->size - length, OPENING, length);
}

/* Returns true until the report ends, well or badly. */
static bool take(struct report_text *text, struct place *place, int c)
{
	bool was_in_string = place->in_string;

	if (c == EOF || (c == '\n' && was_in_string))
		return fail(text, CUT_SHORT);
	if (!c || (!was_in_string && !take_syntax(text, place, (char)c))) {
		skip_to_report(text, c);
		return fail(text, c ? NOT_A_REPORT : HAS_NUL);
	}
	put(text, (char)c);
	if (was_in_string) {
		place->in_string = place->is_escaped || c != '"';
		place->is_escaped = !place->is_escaped && c == '\\';
	}
	if (c == ':' && next_has_begun(text)) {
		text->carried = strlen(OPENING);
		return fail(text, CUT_SHORT);
	}
	if (!place->in_array &&
	    text->size - place->in_arrays > MAX_HEAD_BYTES) {
		skip_to_report(text, c);
		return fail(text, NOT_A_REPORT);
	}
	if (text->size > MAX_REPORT_BYTES) {
		skip_to_report(text, c);
		return fail(
			text,
			"the report is larger than the limit of 1 GiB; count fewer regions, threads or events");
	}
	return place->depth;
}

/* Files that were saved with a byte-order mark may have been joined since. */
static int skip_blanks(struct report_text *text)
{
	int c;

	do
		c = get(text);
	while (c > 0 && strchr(" \t\r\n" BYTE_ORDER_MARK, c));
	return c;
}

bool report_text_next(struct report_text *text)
{
	int c = text->carried ? '{' : text->is_over ? EOF : skip_blanks(text);
	struct place place = { 0 };

	text->size = text->nr_arrays = 0;
	text->line = text->lines_read + 1;
	text->fault = NULL;
	if (c == EOF) {
		if (text->is_over || !ferror(text->in))
			return false;
		text->is_over = true;
		text->fault = must_format("cannot read %s: %s", text->path,
					  strerror(errno));
	} else if (c != '{') {
		refuse_other(text, c);
	} else {
		for (size_t i = 1; i < text->carried; i++) {
			take(text, &place, c);
			c = (unsigned char)OPENING[i];
		}
		text->carried = 0;
		while (take(text, &place, c))
			c = get(text);
		text->has_had_report |= !text->fault;
	}
	return true;
}
