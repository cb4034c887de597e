// SPDX-License-Identifier: MIT
/* Writes cells as CSV or JSON, or hands them to table.c.  See writer.h. */
#include <stdarg.h>

#include "support/output/table.h"
#include "support/output/text.h"
#include "support/output/writer.h"

/* Room for any double in fixed notation. */
#define NUMBER_SIZE 384

static void put_json_name(struct pmcs_writer *writer, const char *name)
{
	if (writer->follows_cell)
		fputc(',', writer->out);
	writer->follows_cell = true;
	if (name) {
		pmcs_json_string(writer->out, name);
		fputc(':', writer->out);
	}
}

static void put_json(struct pmcs_writer *writer, const char *name,
		     const char *value, bool is_text)
{
	put_json_name(writer, name);
	if (value && is_text)
		pmcs_json_string(writer->out, value);
	else
		fputs(value ?: "null", writer->out);
}

static void put_csv(struct pmcs_writer *writer, const char *value, bool is_text)
{
	char separator = (char)(writer->separator ?: ',');

	if (writer->follows_cell)
		fputc(separator, writer->out);
	writer->follows_cell = true;
	if (is_text)
		pmcs_csv_field(writer->out, separator, value);
	else
		pmcs_csv_number(writer->out, separator, value);
}

/*
 * Makes the table at its first use.  Returns NULL if memory is short, which
 * pmcs_finish() will report.
 */
static struct pmcs_table *table_of(struct pmcs_writer *writer)
{
	if (!writer->table && !writer->lost_table)
		writer->table = pmcs_table_new();
	writer->lost_table = !writer->table;
	return writer->table;
}

static void put_cell(struct pmcs_writer *writer, const char *name,
		     enum pmcs_presence presence, const char *value,
		     bool is_text)
{
	if (presence != PMCS_KNOWN)
		value = NULL;
	if (writer->format == PMC_FORMAT_JSON) {
		if (presence != PMCS_ABSENT)
			put_json(writer, name, value, is_text);
	} else if (writer->format == PMC_FORMAT_CSV) {
		put_csv(writer,
			writer->is_header ? name :
			value		  ?:
					    "",
			is_text);
	} else if (table_of(writer)) {
		pmcs_table_add_cell(writer->table, name, value ?: "", is_text);
	}
}

void pmcs_put_text(struct pmcs_writer *writer, const char *name,
		   const char *text)
{
	put_cell(writer, name, text ? PMCS_KNOWN : PMCS_ABSENT, text, true);
}

void pmcs_put_text_or_null(struct pmcs_writer *writer, const char *name,
			   const char *text)
{
	put_cell(writer, name, pmcs_or_null(text), text, true);
}

void pmcs_put_count(struct pmcs_writer *writer, const char *name,
		    enum pmcs_presence presence, sum_t count)
{
	char text[PMCS_GROUPED_SIZE] = "";

	if (presence == PMCS_KNOWN)
		pmcs_digits(count, writer->format == PMC_FORMAT_TEXT, text);
	put_cell(writer, name, presence, text, false);
}

void pmcs_put_number(struct pmcs_writer *writer, const char *name,
		     enum pmcs_presence presence, const char *format, ...)
{
	char text[NUMBER_SIZE];
	va_list args;

	va_start(args, format);
	if (presence == PMCS_KNOWN)
		vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_cell(writer, name, presence, presence == PMCS_KNOWN ? text : NULL,
		 false);
}

void pmcs_put_bool(struct pmcs_writer *writer, const char *name,
		   enum pmcs_presence presence, bool value)
{
	put_cell(writer, name, presence, value ? "true" : "false", false);
}

static void open_bracket(struct pmcs_writer *writer, const char *name,
			 char bracket)
{
	if (writer->format != PMC_FORMAT_JSON)
		return;
	put_json_name(writer, name);
	fputc(bracket, writer->out);
	writer->follows_cell = false;
}

static void close_bracket(struct pmcs_writer *writer, char bracket)
{
	if (writer->format != PMC_FORMAT_JSON)
		return;
	fputc(bracket, writer->out);
	writer->follows_cell = true;
}

void pmcs_begin_object(struct pmcs_writer *writer, const char *name)
{
	open_bracket(writer, name, '{');
}

void pmcs_end_object(struct pmcs_writer *writer)
{
	close_bracket(writer, '}');
}

void pmcs_begin_array(struct pmcs_writer *writer, const char *name)
{
	open_bracket(writer, name, '[');
}

void pmcs_end_array(struct pmcs_writer *writer)
{
	close_bracket(writer, ']');
}

void pmcs_put_texts(struct pmcs_writer *writer, const char *name,
		    char *const *texts, size_t count)
{
	pmcs_begin_array(writer, name);
	for (size_t i = 0; i < count; i++)
		pmcs_put_text(writer, NULL, texts[i]);
	pmcs_end_array(writer);
}

void pmcs_begin_row(struct pmcs_writer *writer)
{
	pmcs_begin_object(writer, NULL);
}

void pmcs_begin_header(struct pmcs_writer *writer)
{
	writer->is_header = true;
}

void pmcs_end_row(struct pmcs_writer *writer)
{
	if (writer->format == PMC_FORMAT_JSON) {
		pmcs_end_object(writer);
	} else if (writer->format == PMC_FORMAT_CSV) {
		fputs("\r\n", writer->out);
		writer->follows_cell = writer->is_header = false;
	} else if (table_of(writer)) {
		pmcs_table_end_row(writer->table);
	}
}

void pmcs_put_heading(struct pmcs_writer *writer, const char *text)
{
	if (writer->format == PMC_FORMAT_TEXT && table_of(writer))
		pmcs_table_add_heading(writer->table, text);
}

bool pmcs_finish(struct pmcs_writer *writer)
{
	bool is_whole = !writer->lost_table;

	if (writer->format == PMC_FORMAT_JSON)
		fputc('\n', writer->out);
	if (writer->table)
		is_whole = pmcs_table_finish(writer->table, writer->out);
	writer->table = NULL;
	writer->follows_cell = writer->lost_table = false;
	return is_whole;
}
