// SPDX-License-Identifier: GPL-2.0
/*
 * Cuts a file into the texts of its documents, by counting brackets.  That way
 * only one document is in memory at a time, input that is not JSON is refused at
 * its first byte, and reading can go on after a document that was cut short.
 * read.h describes document_text_next().
 */
#include <errno.h>
#include <string.h>

#include "read.h"

#define MAX_REPORT_BYTES (1 << 30)
/*
 * The limit on a document's bytes outside its arrays.  A report has some
 * hundreds.
 */
#define MAX_HEAD_BYTES (16 << 20)
/* How far to look for a first report, in a file that begins with something else. */
#define MAX_SKIPPED_BYTES (16 << 20)

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RECORDING_MAGIC "PERFILE2"
/* pmcdev begins every report with this, and never writes it inside one. */
#define OPENING "{\"version\":1,\"type\":"
#define DIGITS "0123456789"
/* Any number of this many digits fits in jansson's signed integers. */
#define SAFE_DIGITS 18

#define CUT_SHORT \
	"the report that starts here is damaged or cut short; make it again"
#define HAS_NUL \
	"a NUL byte: the file is damaged, binary or UTF-16; give the JSON that pmcdev wrote, in UTF-8"

/* The state of scanning one document. */
struct scan {
	/* How many brackets and braces are open. */
	size_t depth;
	size_t in_arrays; /* bytes in the arrays that have ended */
	size_t number; /* the offset of the number being read, or 0 */
	/* @in_array is only about the arrays that are members of the document. */
	bool in_string, is_escaped, in_array;
};

static int next_byte(struct document_text *text)
{
	int c = getc_unlocked(text->in);

	text->lines_read += c == '\n';
	return c;
}

static void append_byte(struct document_text *text, char c)
{
	if (text->size + 1 >= text->capacity) {
		text->capacity += text->capacity / 2 + 4096;
		text->bytes = must_realloc(text->bytes, text->capacity, 1);
	}
	text->bytes[text->size++] = c;
	text->bytes[text->size] = '\0';
}

static bool fail(struct document_text *text, const char *why)
{
	text->error = must_format("%s:%zu: %s", text->path, text->line, why);
	return false;
}

/*
 * Skips to the next line that begins with a brace.  The first few bytes that it
 * skips stay in @text->bytes, so that the caller can tell what they were.
 */
static void skip_to_document(struct document_text *text, int c)
{
	bool is_line_start = false;

	for (size_t skipped = 0; c != EOF; c = next_byte(text), skipped++) {
		if (c == '{' && is_line_start) {
			ungetc(c, text->in);
			return;
		}
		if (!text->has_had_document && skipped == MAX_SKIPPED_BYTES)
			break;
		if (text->size < strlen(RECORDING_MAGIC))
			append_byte(text, (char)c);
		is_line_start = c == '\n' ||
				(is_line_start && (c == ' ' || !c));
	}
	text->is_over = true;
}

/* Skips input that does not begin with a brace, and says what it seems to be. */
static void refuse_non_object(struct document_text *text, int c)
{
	skip_to_document(text, c);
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

/* jansson refuses integers from 2^63 up, so this puts long ones in quotes. */
static void end_number(struct document_text *text, struct scan *scan)
{
	size_t length = text->size - scan->number;

	if (length > SAFE_DIGITS &&
	    strspn(text->bytes + scan->number, DIGITS) == length) {
		append_byte(text, '"');
		append_byte(text, '"');
		memmove(text->bytes + scan->number + 1,
			text->bytes + scan->number, length);
		text->bytes[scan->number] = '"';
	}
	scan->number = 0;
}

/* Follows a byte outside strings.  Returns false if there are too many arrays. */
static bool take_syntax(struct document_text *text, struct scan *scan, char c)
{
	struct extent *array = &text->arrays[text->nr_arrays];

	if (strchr(DIGITS "+-.eE", c))
		scan->number = scan->number ?: text->size;
	else if (scan->number)
		end_number(text, scan);
	scan->in_string = c == '"';
	if (c == '[' && scan->depth == 1) {
		if (text->nr_arrays == MAX_ARRAYS)
			return false;
		array->begin = text->size + 1;
		scan->in_array = true;
	}
	scan->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
	if (scan->in_array && scan->depth == 1) {
		array->end = text->size;
		scan->in_arrays += array->end - array->begin;
		scan->in_array = false;
		text->nr_arrays++;
	}
	return true;
}

/*
 * Whether the text ends with the opening of another report.  That happens when a
 * process was killed while it wrote, and the next one appended from there.
 */
static bool next_has_begun(const struct document_text *text)
{
	size_t length = strlen(OPENING);

	return text->size > length &&
	       !memcmp(text->bytes + text->size - length, OPENING, length);
}

/* Adds the byte @c.  Returns false once the document has ended, or has an error. */
static bool take_byte(struct document_text *text, struct scan *scan, int c)
{
	bool was_in_string = scan->in_string;

	if (c == EOF || (c == '\n' && was_in_string))
		return fail(text, CUT_SHORT);
	if (!c || (!was_in_string && !take_syntax(text, scan, (char)c))) {
		skip_to_document(text, c);
		return fail(text, c ? NOT_A_REPORT : HAS_NUL);
	}
	append_byte(text, (char)c);
	if (was_in_string) {
		scan->in_string = scan->is_escaped || c != '"';
		scan->is_escaped = !scan->is_escaped && c == '\\';
	}
	if (c == ':' && next_has_begun(text)) {
		text->read_ahead = strlen(OPENING);
		return fail(text, CUT_SHORT);
	}
	if (!scan->in_array && text->size - scan->in_arrays > MAX_HEAD_BYTES) {
		skip_to_document(text, c);
		return fail(text, NOT_A_REPORT);
	}
	if (text->size > MAX_REPORT_BYTES) {
		skip_to_document(text, c);
		return fail(
			text,
			"the report is larger than the limit of 1 GiB; count fewer regions, threads or events");
	}
	return scan->depth;
}

/*
 * Returns the next byte that is not white space.  Byte order marks are skipped
 * between documents too, since files that have one may have been concatenated.
 */
static int skip_blanks(struct document_text *text)
{
	int c;

	do
		c = next_byte(text);
	while (c > 0 && strchr(" \t\r\n" BYTE_ORDER_MARK, c));
	return c;
}

bool document_text_next(struct document_text *text)
{
	int c = text->read_ahead ? '{' :
		text->is_over	 ? EOF :
				   skip_blanks(text);
	struct scan scan = { 0 };

	text->size = text->nr_arrays = 0;
	text->line = text->lines_read + 1;
	text->error = NULL;
	if (c == EOF) {
		if (text->is_over || !ferror(text->in))
			return false;
		text->is_over = true;
		text->error = must_format("cannot read %s: %s", text->path,
					  strerror(errno));
	} else if (c != '{') {
		refuse_non_object(text, c);
	} else {
		/*
		 * Replay the opening that was read at the end of the last
		 * document.
		 */
		for (size_t i = 1; i < text->read_ahead; i++) {
			take_byte(text, &scan, c);
			c = (unsigned char)OPENING[i];
		}
		text->read_ahead = 0;
		while (take_byte(text, &scan, c))
			c = next_byte(text);
		text->has_had_document |= !text->error;
	}
	return true;
}
