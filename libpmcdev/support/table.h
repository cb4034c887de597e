/* SPDX-License-Identifier: MIT */
/* A table for people, whose columns are as wide as they need be.  For writer.c. */
#ifndef PMCDEV_SUPPORT_TABLE_H
#define PMCDEV_SUPPORT_TABLE_H

#include <stdio.h>

#include "support/base.h"

struct pmcs_table;

/* NULL if memory is short. */
struct pmcs_table *pmcs_table_new(void);
/* The next cell of the row.  Text is aligned to the left, and numbers to the right. */
void pmcs_table_add_cell(struct pmcs_table *table, const char *title,
			 const char *value, bool is_text);
void pmcs_table_end_row(struct pmcs_table *table);
void pmcs_table_add_heading(struct pmcs_table *table, const char *text);
/* Prints and frees it.  If memory was short, it prints nothing and returns false. */
bool pmcs_table_finish(struct pmcs_table *table, FILE *out);

#endif /* PMCDEV_SUPPORT_TABLE_H */
