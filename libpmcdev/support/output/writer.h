/* SPDX-License-Identifier: MIT */
/*
 * The one writer of tables, CSV and JSON, for the library and every command.
 *
 * A kind of row is declared once, as a function that puts its cells in order:
 *
 *	static void put_task(struct pmcs_writer *writer, const struct task *task)
 *	{
 *		pmcs_put_text(writer, "comm", task->comm);
 *		pmcs_put_count(writer, "cycles", task->is_counted, task->cycles);
 *		pmcs_put_number(writer, "ipc", true, "%.2f", task->ipc);
 *	}
 *
 * Called between pmcs_begin_row() and pmcs_end_row(), that gives a line of a
 * table, a line of CSV or an object of JSON.  After pmcs_begin_header() it gives
 * the header of CSV; pass it an empty task then.  So a new column is one more
 * line there.  Put every cell of every row, and say by its presence whether it
 * applies: a table and CSV know a cell only by its place.
 *
 * Text may hold any bytes, and is escaped as each format needs.  Numbers follow
 * the thread's locale, which must be "C".  Look for errors with ferror().
 */
#ifndef PMCDEV_SUPPORT_OUTPUT_WRITER_H
#define PMCDEV_SUPPORT_OUTPUT_WRITER_H

#include <stdio.h>

#include "support/base.h"

/* Set the first three members, and leave the rest zero. */
struct pmcs_writer {
	FILE *out;
	uint32_t format; /* PMC_FORMAT_TEXT, which is a table, _CSV or _JSON */
	char separator; /* of CSV; 0 is a comma */

	bool follows_cell; /* a cell was just written, so the next needs a separator */
	bool is_header; /* this row shows the cells' names */
	struct pmcs_table *table; /* holds a table's rows until pmcs_finish() */
	bool lost_table; /* there was no memory for @table */
};

/*
 * Whether a cell has a value.  A condition serves as one of the first two.  The
 * other two are both empty in CSV and in a table, and differ only in JSON.
 */
enum pmcs_presence {
	PMCS_ABSENT = false, /* it does not apply, so JSON leaves it out */
	PMCS_KNOWN = true,
	PMCS_NULL, /* it applies but is not known, so JSON has null */
};

/* The presence of a cell that always applies, but whose value may be unknown. */
static inline enum pmcs_presence pmcs_or_null(bool is_known)
{
	return is_known ? PMCS_KNOWN : PMCS_NULL;
}

/*
 * Cells.  @name is the member of JSON, or the column's title.  It must last until
 * pmcs_finish(), and is NULL for an element of an array.
 */

/* If @text is NULL, the first of these makes the cell absent, and the second null. */
void pmcs_put_text(struct pmcs_writer *writer, const char *name,
		   const char *text);
void pmcs_put_text_or_null(struct pmcs_writer *writer, const char *name,
			   const char *text);

/* Puts a whole number.  In a table, its digits are grouped with commas. */
void pmcs_put_count(struct pmcs_writer *writer, const char *name,
		    enum pmcs_presence presence, sum_t count);

/*
 * Puts a number as printf() would.  In a table, @format may give any text, which
 * is aligned as a number is.
 */
void pmcs_put_number(struct pmcs_writer *writer, const char *name,
		     enum pmcs_presence presence, const char *format, ...)
	PRINTF(4);
void pmcs_put_bool(struct pmcs_writer *writer, const char *name,
		   enum pmcs_presence presence, bool value);

/* Rows, in any format.  Only CSV needs a header: a table finds its own titles. */
void pmcs_begin_row(struct pmcs_writer *writer);
void pmcs_begin_header(struct pmcs_writer *writer);
void pmcs_end_row(struct pmcs_writer *writer);
/* A line above the next row of a table.  The other formats ignore it. */
void pmcs_put_heading(struct pmcs_writer *writer, const char *text);

/* The nesting of JSON.  The other formats ignore these. */
void pmcs_begin_object(struct pmcs_writer *writer, const char *name);
void pmcs_end_object(struct pmcs_writer *writer);
void pmcs_begin_array(struct pmcs_writer *writer, const char *name);
void pmcs_end_array(struct pmcs_writer *writer);
/* An array of strings. */
void pmcs_put_texts(struct pmcs_writer *writer, const char *name,
		    char *const *texts, size_t count);

/*
 * Ends a line of JSON, or prints a table, without its empty columns.  Returns false
 * if there was no memory for the table.  The writer can then be used again.
 */
bool pmcs_finish(struct pmcs_writer *writer);

#endif /* PMCDEV_SUPPORT_OUTPUT_WRITER_H */
