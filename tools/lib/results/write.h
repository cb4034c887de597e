/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files that write results share with each other and with pmcdev
 * compare.  docs/commands/merge.md describes the formats.
 */
#ifndef TOOLS_LIB_RESULTS_WRITE_H
#define TOOLS_LIB_RESULTS_WRITE_H

#include "../print.h"
#include "scope.h"

/* write.c */

/* Puts a number that may have a fraction, or null if it is not finite. */
void put_real(struct pmcs_writer *writer, const char *name, double value);
/*
 * Puts the cells that an amount begins with in both CSV and JSON.  @amount is
 * from amount_as_reported().
 */
void put_amount_cells(struct pmcs_writer *writer, const struct amount *amount);
/*
 * Prints the table that @writer holds, and then @notes.  Dies if memory was
 * short.
 */
void print_table_and_notes(struct pmcs_writer *writer,
			   const struct strings *notes);

/* write_csv.c and write_json.c: each is results_print() for one format. */

void results_write_csv(struct pmcs_writer *writer,
		       const struct results *results,
		       const struct strings *notes, bool per_thread);
void results_write_json(struct pmcs_writer *writer,
			const struct results *results,
			const struct strings *notes, bool per_thread);

#endif /* TOOLS_LIB_RESULTS_WRITE_H */
