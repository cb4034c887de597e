// SPDX-License-Identifier: GPL-2.0
/* Rows of text: in columns as wide as they need, or as CSV or JSON. */
#include <stdarg.h>
#include <string.h>

#include "../print.h"
#include "data.h"

struct sheet_row {
	char *heading;
	char **cells; /* NULL where empty */
};

char *sum_text(sum_t value, bool group, char text[SUM_SIZE])
{
	char *digit = text + SUM_SIZE - 1;

	*digit = '\0';
	for (int i = 0; !i || value; i++, value /= 10) {
		if (group && i && i % 3 == 0)
			*--digit = ',';
		*--digit = '0' + (int)(value % 10);
	}
	return memmove(text, digit, text + SUM_SIZE - digit);
}

void sheet_row(struct sheet *sheet, char *heading)
{
	sheet->rows = must_realloc(sheet->rows, sheet->nr_rows + 1,
				   sizeof(*sheet->rows));
	sheet->rows[sheet->nr_rows++] = (struct sheet_row){
		.heading = heading,
		.cells = must_calloc(sheet->nr_columns, sizeof(char *)),
	};
}

void sheet_set(struct sheet *sheet, size_t column, const char *format, ...)
{
	char **cell = &sheet->rows[sheet->nr_rows - 1].cells[column];
	va_list args;

	free(*cell);
	va_start(args, format);
	if (vasprintf(cell, format, args) < 0)
		die("out of memory");
	va_end(args);
}

void sheet_text(struct sheet *sheet, size_t column, const char *text)
{
	if (text)
		sheet_set(sheet, column, "%s", text);
}

void sheet_sum(struct sheet *sheet, size_t column, sum_t value, bool group)
{
	char text[SUM_SIZE];

	sheet_text(sheet, column, sum_text(value, group, text));
}

static void sheet_free(struct sheet *sheet)
{
	for (size_t r = 0; r < sheet->nr_rows; r++) {
		for (size_t c = 0; c < sheet->nr_columns; c++)
			free(sheet->rows[r].cells[c]);
		free(sheet->rows[r].cells);
		free(sheet->rows[r].heading);
	}
	free(sheet->rows);
	sheet->rows = NULL;
	sheet->nr_rows = 0;
}

/* 0 for an empty column. */
static size_t column_width(const struct sheet *sheet, size_t column)
{
	size_t width = 0, title = strlen(sheet->columns[column].title);

	for (size_t r = 0; r < sheet->nr_rows; r++) {
		const char *cell = sheet->rows[r].cells[column];

		if (cell && strlen(cell) > width)
			width = strlen(cell);
	}
	return width && title > width ? title : width;
}

/* The titles, if @cells is NULL. */
static void print_row(FILE *out, const struct sheet *sheet,
		      const size_t *widths, char *const *cells)
{
	size_t blanks = 0;

	for (size_t c = 0; c < sheet->nr_columns; c++) {
		const struct column *column = &sheet->columns[c];
		const char *text = cells ? cells[c] ?: "" : column->title;
		size_t padding = widths[c] - strlen(text);

		if (!widths[c])
			continue;
		blanks += 2 + (column->is_number ? padding : 0);
		if (*text) {
			fprintf(out, "%*s", (int)blanks, "");
			pmcs_plain_text(out, text);
			blanks = 0;
		}
		blanks += column->is_number ? 0 : padding;
	}
	fputc('\n', out);
}

void sheet_print(FILE *out, struct sheet *sheet)
{
	size_t *widths = must_calloc(sheet->nr_columns, sizeof(*widths));

	for (size_t c = 0; c < sheet->nr_columns; c++)
		widths[c] = column_width(sheet, c);
	if (sheet->nr_rows)
		print_row(out, sheet, widths, NULL);
	for (size_t r = 0; r < sheet->nr_rows; r++) {
		if (sheet->rows[r].heading) {
			fputs(r ? "\n" : "", out);
			pmcs_plain_text(out, sheet->rows[r].heading);
			fputc('\n', out);
		}
		print_row(out, sheet, widths, sheet->rows[r].cells);
	}
	free(widths);
	sheet_free(sheet);
}

void sheet_print_csv(FILE *out, struct sheet *sheet, char separator)
{
	for (size_t r = 0; r <= sheet->nr_rows; r++) {
		for (size_t c = 0; c < sheet->nr_columns; c++) {
			const struct column *column = &sheet->columns[c];

			if (c)
				fputc(separator, out);
			(column->is_number ? pmcs_csv_number : pmcs_csv_field)(
				out, separator,
				r ? sheet->rows[r - 1].cells[c] ?: "" :
				    column->title);
		}
		fputs("\r\n", out);
	}
	sheet_free(sheet);
}

void sheet_print_json(FILE *out, struct sheet *sheet)
{
	fputc('[', out);
	for (size_t r = 0; r < sheet->nr_rows; r++) {
		fputs(r ? ",{" : "{", out);
		for (size_t c = 0; c < sheet->nr_columns; c++) {
			const char *cell = sheet->rows[r].cells[c];

			fprintf(out, "%s\"%s\":", c ? "," : "",
				sheet->columns[c].title);
			if (cell && !sheet->columns[c].is_number)
				pmcs_json_string(out, cell);
			else
				fputs(cell ?: "null", out);
		}
		fputc('}', out);
	}
	fputc(']', out);
	sheet_free(sheet);
}
