/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the commands need for printing. Most of it is in libpmcdev/support, so that
 * their reports and the library's are written alike.
 */
#ifndef TOOLS_LIB_PRINT_H
#define TOOLS_LIB_PRINT_H

#include "common.h"
#include "support/cpu.h"
#include "support/origin.h"
#include "support/output/text.h"
#include "support/output/writer.h"

/* Returns a writer of the format that -x or -j chose. */
static inline struct pmcs_writer writer_for(FILE *out, struct format format)
{
	return (struct pmcs_writer){ .out = out,
				     .format = format.kind,
				     .separator = format.separator };
}

/*
 * Writes all of @text, and returns @size. If it fails, it sets errno and returns
 * the bytes that were written.
 */
size_t write_text(int fd, const char *text, size_t size);

/* Prints one word of a command, in quotes if a shell would need them. */
void print_shell_word(FILE *out, const char *word);

/* Returns "thread", "process", "all tasks" or "cpus" for a PMC_TARGET_*. */
const char *target_name(uint32_t target);
/*
 * Says why counts with these PMC_STATUS_* bits are not exact, and what to do about
 * it. Returns NULL if they are exact.
 */
const char *status_advice(uint32_t status);

#endif /* TOOLS_LIB_PRINT_H */
