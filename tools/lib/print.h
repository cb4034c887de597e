/* SPDX-License-Identifier: GPL-2.0 */
/* For reports. Most of it is the library's, so that its own are just the same. */
#ifndef TOOLS_LIB_PRINT_H
#define TOOLS_LIB_PRINT_H

#include "common.h"
#include "support/cpu.h"
#include "support/origin.h"
#include "support/text.h"
#include "support/writer.h"

static inline struct pmcs_writer writer_for(FILE *out, struct format format)
{
	return (struct pmcs_writer){ .out = out,
				     .format = format.kind,
				     .separator = format.separator };
}

/* Writes all of @text, or sets errno; returns the bytes written. */
size_t write_text(int fd, const char *text, size_t size);
/* One line of CSV, of text and unsigned numbers. A NULL field is empty. */
void csv_row(FILE *out, char separator, const char *const *fields,
	     size_t count);
/* The part of @row's time that @value covers, rounded down: only a whole has 1. */
double coverage_of(const struct pmc_row *row, const struct pmc_value *value);

#endif /* TOOLS_LIB_PRINT_H */
