/* SPDX-License-Identifier: MIT */
/*
 * A table for people, whose columns are as wide as their contents need.  Only
 * writer.c calls this; everything else writes tables through writer.h.
 */
#ifndef PMCDEV_SUPPORT_OUTPUT_TABLE_H
#define PMCDEV_SUPPORT_OUTPUT_TABLE_H

#include <stdio.h>

#include "support/base.h"

struct pmcs_table;

/*
 * Returns an empty table, or NULL if memory is short.  pmcs_table_finish() frees
 * it.
 */
struct pmcs_table *pmcs_table_new(void);

/*
 * Adds the next cell of the current row.  @value is copied, but the column's
 * @title must last as long as the table.  Text is aligned to the left, and
 * numbers to the right.
 */
void pmcs_table_add_cell(struct pmcs_table *table, const char *title,
			 const char *value, bool is_text);
void pmcs_table_end_row(struct pmcs_table *table);

/* Adds a line of text between two rows.  It has no effect on the columns' widths. */
void pmcs_table_add_heading(struct pmcs_table *table, const char *text);

/*
 * Prints the table, without the columns whose cells are all empty, and frees it.
 * If memory ran short, it prints nothing and returns false.
 */
bool pmcs_table_finish(struct pmcs_table *table, FILE *out);

#endif /* PMCDEV_SUPPORT_OUTPUT_TABLE_H */
