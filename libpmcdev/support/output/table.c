// SPDX-License-Identifier: MIT
/*
 * Keeps the rows of a table until the widths of its columns are known, and then
 * prints them.  table.h describes each call.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "support/output/memory_stream.h"
#include "support/output/table.h"
#include "support/output/text.h"

#define MAX_COLUMNS 64
#define GAP 2

/*
 * The table is stored as a series of strings, each of which begins with one of
 * these.
 */
enum mark {
	MARK_CELL = 'c',
	MARK_END_OF_ROW = 'r',
	MARK_HEADING = 'h',
};

struct pmcs_table {
	FILE *store; /* writes to @bytes */
	char *bytes;
	size_t size;

	struct column {
		const char *title;
		size_t width; /* 0 while all its cells are empty */
		bool is_text;
	} columns[MAX_COLUMNS];
	size_t nr_columns;
	size_t next_column; /* in the row that is being added or printed */
	/*
	 * Padding that is printed only if a cell follows, so no line ends in
	 * blanks.
	 */
	size_t blanks;
};

struct pmcs_table *pmcs_table_new(void)
{
	struct pmcs_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->store = pmcs_open_memory(&table->bytes, &table->size);
	if (table->store)
		return table;
	free(table->bytes);
	free(table);
	return NULL;
}

static void keep(struct pmcs_table *table, enum mark mark, const char *text)
{
	fputc(mark, table->store);
	fwrite(text, 1, strlen(text) + 1, table->store);
}

void pmcs_table_add_cell(struct pmcs_table *table, const char *title,
			 const char *value, bool is_text)
{
	struct column *column;

	if (table->next_column == MAX_COLUMNS)
		return;
	column = &table->columns[table->next_column++];
	table->nr_columns = MAX(table->nr_columns, table->next_column);
	column->title = title;
	column->is_text = is_text;
	if (*value)
		column->width = MAX(column->width,
				    MAX(strlen(title), strlen(value)));
	keep(table, MARK_CELL, value);
}

void pmcs_table_end_row(struct pmcs_table *table)
{
	table->next_column = 0;
	keep(table, MARK_END_OF_ROW, "");
}

void pmcs_table_add_heading(struct pmcs_table *table, const char *text)
{
	keep(table, MARK_HEADING, text);
}

static void print_cell(struct pmcs_table *table, FILE *out, const char *text)
{
	const struct column *column = &table->columns[table->next_column++];
	size_t padding = column->width - strlen(text);

	if (!column->width)
		return;
	table->blanks += GAP + (column->is_text ? 0 : padding);
	if (*text) {
		fprintf(out, "%*s", (int)table->blanks, "");
		pmcs_plain_text(out, text);
		table->blanks = 0;
	}
	table->blanks += column->is_text ? padding : 0;
}

static void print_end_of_row(struct pmcs_table *table, FILE *out)
{
	fputc('\n', out);
	table->next_column = table->blanks = 0;
}

static void print(struct pmcs_table *table, FILE *out)
{
	const char *end = table->bytes + table->size;

	table->next_column = 0;
	for (size_t i = 0; i < table->nr_columns; i++)
		print_cell(table, out, table->columns[i].title);
	print_end_of_row(table, out);
	for (const char *at = table->bytes; at < end; at += strlen(at) + 1) {
		if (*at == MARK_CELL) {
			print_cell(table, out, at + 1);
			continue;
		}
		if (*at == MARK_HEADING) {
			fputs(at == table->bytes ? "" : "\n", out);
			pmcs_plain_text(out, at + 1);
		}
		print_end_of_row(table, out);
	}
}

bool pmcs_table_finish(struct pmcs_table *table, FILE *out)
{
	bool is_whole = pmcs_close_memory(table->store);

	if (is_whole)
		print(table, out);
	free(table->bytes);
	free(table);
	return is_whole;
}
