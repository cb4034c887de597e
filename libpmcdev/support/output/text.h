/* SPDX-License-Identifier: MIT */
/*
 * Text for JSON, CSV and terminals.  Users choose the names of processes, regions
 * and events, so a name can hold any bytes.  Each call here writes U+FFFD in place
 * of bytes that are not UTF-8.
 */
#ifndef PMCDEV_SUPPORT_OUTPUT_TEXT_H
#define PMCDEV_SUPPORT_OUTPUT_TEXT_H

#include <stdio.h>

#include "support/base.h"

/* Writes @text with no other change. */
void pmcs_utf8_text(FILE *out, const char *text);

/* Writes @text for a terminal: each control character becomes a '?'. */
void pmcs_plain_text(FILE *out, const char *text);

/* Writes @text for a file of lines: each control character becomes \xNN. */
void pmcs_escaped_text(FILE *out, const char *text);

/* The next three are for writer.c.  Write JSON and CSV through writer.h. */

/* Writes @text as a JSON string, with its quotes. */
void pmcs_json_string(FILE *out, const char *text);

/*
 * Writes a CSV field, with control characters as \xNN, and in quotes if it needs
 * them.  If it begins as a spreadsheet's formula does, a ' goes before it.
 */
void pmcs_csv_field(FILE *out, char separator, const char *text);

/* Writes a number that we formatted ourselves.  A minus sign gets no ' before it. */
void pmcs_csv_number(FILE *out, char separator, const char *number);

/* Room for any sum_t, with its commas. */
#define PMCS_GROUPED_SIZE 52

/* Writes 1234567, or with @in_groups 1,234,567; returns @text. */
char *pmcs_digits(sum_t value, bool in_groups, char text[PMCS_GROUPED_SIZE]);

static inline char *pmcs_grouped(sum_t value, char text[PMCS_GROUPED_SIZE])
{
	return pmcs_digits(value, true, text);
}

/* The "s" to put after a noun, unless @count is 1. */
static inline const char *pmcs_plural(sum_t count)
{
	return count == 1 ? "" : "s";
}

/* "user", "kernel" or "both", from PMC_EVENT_* flags. */
const char *pmcs_mode_name(uint32_t flags);

#endif /* PMCDEV_SUPPORT_OUTPUT_TEXT_H */
