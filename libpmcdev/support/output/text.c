// SPDX-License-Identifier: MIT
/* Makes any bytes safe for JSON, CSV and terminals.  text.h describes each call. */
#include <inttypes.h>
#include <string.h>

#include "support/output/text.h"

/* U+FFFD, in UTF-8. */
#define REPLACEMENT "\xef\xbf\xbd"

/* The length in bytes of the character at @text, or 0 if it is not valid UTF-8. */
static size_t utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t code = (unsigned char)*text;
	size_t length = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;

	if (code < 0x80)
		return 1;
	if (code < 0xc0 || code >= 0xf8)
		return 0;
	code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff ||
	    (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* Writes one character, and returns where the next begins. */
static const char *put_character(FILE *out, const char *text)
{
	size_t length = utf8_length(text);

	if (!length) {
		fputs(REPLACEMENT, out);
		return text + 1;
	}
	fwrite(text, 1, length, out);
	return text + length;
}

void pmcs_utf8_text(FILE *out, const char *text)
{
	while (*text)
		text = put_character(out, text);
}

void pmcs_json_string(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text++);
		else if ((unsigned char)*text < ' ')
			fprintf(out, "\\u%04x", *text++);
		else
			text = put_character(out, text);
	}
	fputc('"', out);
}

/* The length in bytes of the control character at @text, or 0 if it is none. */
static size_t control_length(const char *text)
{
	const unsigned char *c = (const unsigned char *)text;

	if (c[0] == 0xc2 && (c[1] & 0xe0) == 0x80)
		return 2;
	return c[0] < ' ' || c[0] == 0x7f;
}

/* As put_character(), but a control character becomes \xNN. */
static const char *put_escaped(FILE *out, const char *text)
{
	size_t length = control_length(text);

	if (!length)
		return put_character(out, text);
	fprintf(out, "\\x%02x", (unsigned char)text[length - 1]);
	return text + length;
}

void pmcs_escaped_text(FILE *out, const char *text)
{
	while (*text)
		text = put_escaped(out, text);
}

void pmcs_plain_text(FILE *out, const char *text)
{
	while (*text) {
		size_t length = control_length(text);

		if (length)
			fputc('?', out);
		text = length ? text + length : put_character(out, text);
	}
}

void pmcs_csv_field(FILE *out, char separator, const char *text)
{
	/* The ' and the \xNN that we may add below could hold the separator too. */
	bool quoted = strchr(text, separator) || strchr(text, '"') ||
		      (*text && strchr("'\\x0123456789abcdef", separator));

	if (quoted)
		fputc('"', out);
	/* Without the ', a spreadsheet would run such a field as a formula. */
	if (*text && strchr("=+-@", *text))
		fputc('\'', out);
	while (*text) {
		if (*text == '"')
			fputc('"', out);
		text = put_escaped(out, text);
	}
	if (quoted)
		fputc('"', out);
}

void pmcs_csv_number(FILE *out, char separator, const char *number)
{
	fprintf(out, strchr(number, separator) ? "\"%s\"" : "%s", number);
}

char *pmcs_digits(sum_t value, bool in_groups, char text[PMCS_GROUPED_SIZE])
{
	char *digit = text + PMCS_GROUPED_SIZE - 1;

	*digit = '\0';
	for (int i = 0; !i || value; i++, value /= 10) {
		if (in_groups && i && i % 3 == 0)
			*--digit = ',';
		*--digit = (char)('0' + (int)(value % 10));
	}
	return memmove(text, digit, text + PMCS_GROUPED_SIZE - digit);
}

const char *pmcs_mode_name(uint32_t flags)
{
	if (!(flags & PMC_EVENT_KERNEL))
		return "user";
	return flags & PMC_EVENT_USER ? "both" : "kernel";
}
