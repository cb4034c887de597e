// SPDX-License-Identifier: GPL-2.0
/* Text for JSON, CSV and terminals, just as the library's reports have it. */
#include <text.h>

#include "common.h"

void json_quoted(FILE *out, const char *text)
{
	pmci_json_string(out, text);
}

void csv_field(FILE *out, char separator, const char *text)
{
	pmci_csv_field(out, separator, text);
}

void plain_text(FILE *out, const char *text)
{
	pmci_plain_text(out, text);
}

char *grouped(uint64_t value, char text[GROUPED_SIZE])
{
	char digits[PMCI_GROUPED_SIZE];

	snprintf(text, GROUPED_SIZE, "%s", pmci_grouped(value, digits));
	return text;
}

const char *mode_name(uint32_t flags)
{
	return pmci_mode_name(flags);
}
