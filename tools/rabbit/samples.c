// SPDX-License-Identifier: GPL-2.0
/*
 * Writes and reads samples.csv, which has a row for each sample. After three fixed
 * fields come the raw counts, and then the times of those that are not always on a
 * counter.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

bool column_is_timed(const struct column *column)
{
	return column->rotates || column->partial;
}

static void add_name(struct texts *names, const char *name, const char *suffix)
{
	texts_add(names, must_format("%s%s", name, suffix));
}

/* Returns the names of the fields, in the order in which they are written. */
static struct texts field_names(const struct run *run)
{
	static const char *const fixed[] = { "time_ns", "cpu_ns", "flaw" };
	struct texts names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		add_name(&names, fixed[i], "");
	for (size_t i = 0; i < run->nr_columns; i++)
		add_name(&names, run->columns[i].name, "");
	for (size_t i = 0; i < run->nr_columns; i++) {
		const struct column *column = &run->columns[i];

		if (column_is_timed(column))
			add_name(&names, column->name, "@running_ns");
		if (column->partial)
			add_name(&names, column->name, "@eligible_ns");
	}
	return names;
}

static void free_names(struct texts *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->at[i]);
	free(names->at);
}

void samples_write_header(FILE *out, const struct run *run)
{
	struct pmcs_writer writer = csv_line_begin(out);
	struct texts names = field_names(run);

	for (size_t i = 0; i < names.count; i++)
		pmcs_put_text(&writer, NULL, names.at[i]);
	csv_line_end(&writer);
	free_names(&names);
}

void samples_write_row(FILE *out, const struct run *run,
		       const struct span *sample, uint64_t time)
{
	struct pmcs_writer writer = csv_line_begin(out);
	const struct reading *readings = sample->readings;

	pmcs_put_count(&writer, NULL, true, time);
	pmcs_put_count(&writer, NULL, true, sample->enabled);
	pmcs_put_text(&writer, NULL,
		      sample->status ? pmc_status_name(sample->status) : NULL);
	for (size_t i = 0; i < run->nr_columns; i++)
		pmcs_put_count(&writer, NULL,
			       readings[i].count ||
				       span_has_column(run, sample, i),
			       readings[i].count);
	for (size_t i = 0; i < run->nr_columns; i++) {
		if (column_is_timed(&run->columns[i]))
			pmcs_put_count(&writer, NULL, true,
				       readings[i].running);
		if (run->columns[i].partial)
			pmcs_put_count(&writer, NULL, true,
				       readings[i].eligible);
	}
	csv_line_end(&writer);
}

/*
 * The file may have been through a spreadsheet, so its fields are found by their
 * names, among any others, and may be quoted and parted by semicolons or tabs.
 */
#define SEPARATORS ",;\t"

struct reader {
	/* Any of them at first, and then only the one that was met first. */
	char separators[sizeof(SEPARATORS)];
	struct texts fields; /* of this line; they point into it */
	size_t capacity, nr_headings;

	struct texts names; /* of our fields */
	size_t *places; /* for each of those, its index among a line's fields */
	size_t taken; /* how many of those have been taken from this row */
};

/* Cuts the field off *@rest, which becomes NULL after the line's last. */
static char *cut_field(struct reader *reader, char **rest)
{
	char *field = *rest + strspn(*rest, " "), *from = field, *to = field;
	bool quoted = false;

	for (; *from && (quoted || !strchr(reader->separators, *from)); from++)
		if (*from != '"')
			*to++ = *from;
		else if (quoted && from[1] == '"')
			*to++ = *from++;
		else
			quoted = !quoted;
	*rest = *from ? from + 1 : NULL;
	if (*from)
		memcpy(reader->separators, (char[]){ *from, '\0' }, 2);
	while (to > field && to[-1] == ' ')
		to--;
	*to = '\0';
	return field;
}

/* Returns false if every field is empty. */
static bool split_line(struct reader *reader, char *line)
{
	struct texts *fields = &reader->fields;
	bool filled = false;

	for (fields->count = 0; line; fields->count++) {
		if (fields->count == reader->capacity) {
			reader->capacity = 2 * reader->capacity + 1;
			fields->at = must_realloc(fields->at, reader->capacity,
						  sizeof(char *));
		}
		fields->at[fields->count] = cut_field(reader, &line);
		filled |= *fields->at[fields->count] != '\0';
	}
	return filled;
}

/*
 * Returns the index of a heading. It is struck out, since an event may have the
 * name of a fixed field, such as "flaw".
 */
static size_t find_heading(struct texts *headings, const char *name,
			   const char *path)
{
	for (size_t i = 0; i < headings->count; i++) {
		const char *heading = headings->at[i];

		/*
		 * The writer puts a ' before a name that a spreadsheet would take
		 * for a formula.
		 */
		if (heading &&
		    (!strcmp(heading, name) ||
		     (*heading == '\'' && !strcmp(heading + 1, name)))) {
			headings->at[i] = NULL;
			return i;
		}
	}
	die("%s:1: the header has no field '%s', which " RECORD_FILE
	    " describes; make it the first line as rabbit wrote it, or measure again",
	    path, name);
}

static void take_header(struct reader *reader, char *line, const char *path)
{
	if (strchr(line, '\r') && !strchr(line, '\n'))
		die("the lines of '%s' end in CR alone; save it with LF or CRLF",
		    path);
	line_chomp(line);
	split_line(reader, line_skip_mark(line));
	reader->nr_headings = reader->fields.count;
	reader->places = must_calloc(reader->names.count, sizeof(size_t));
	for (size_t i = 0; i < reader->names.count; i++)
		reader->places[i] = find_heading(&reader->fields,
						 reader->names.at[i], path);
}

/* Returns this row's field for the name at index @name. */
static const char *field_at(const struct reader *reader, size_t name)
{
	return reader->fields.at[reader->places[name]];
}

static bool take_number(struct reader *reader, uint64_t *value)
{
	const char *field = field_at(reader, reader->taken++);
	char *end;

	if (*field < '0' || *field > '9')
		return false;
	errno = 0;
	*value = strtoull(field, &end, 10);
	return !errno && !*end;
}

static bool take_flaw(struct reader *reader, uint32_t *status)
{
	const char *field = field_at(reader, reader->taken++);

	if (!*field)
		return true;
	for (*status = 1; *status & PMC_STATUS_INEXACT; *status <<= 1)
		if (!strcmp(field, pmc_status_name(*status)))
			return true;
	return false;
}

static bool take_count(struct reader *reader, const struct column *column,
		       uint64_t *count)
{
	if (!column_is_timed(column) || *field_at(reader, reader->taken))
		return take_number(reader, count);
	reader->taken++;
	return true;
}

static bool take_times(struct reader *reader, const struct column *column,
		       uint64_t enabled, struct reading *reading)
{
	reading->running = reading->eligible = enabled;
	if (column_is_timed(column) && !take_number(reader, &reading->running))
		return false;
	return !column->partial || take_number(reader, &reading->eligible);
}

/* If it fails, the field that was taken last is to blame. */
static bool take_fields(struct reader *reader, const struct series *series,
			struct span *sample)
{
	const struct run *run = series->run;
	uint64_t time;

	span_clear(run, sample);
	reader->taken = 0;
	if (!take_number(reader, &time) || time < series->total->elapsed ||
	    !take_number(reader, &sample->enabled) ||
	    !take_flaw(reader, &sample->status))
		return false;
	sample->samples = 1;
	sample->elapsed = time - series->total->elapsed;
	for (size_t i = 0; i < run->nr_columns; i++)
		if (!take_count(reader, &run->columns[i],
				&sample->readings[i].count))
			return false;
	for (size_t i = 0; i < run->nr_columns; i++)
		if (!take_times(reader, &run->columns[i], sample->enabled,
				&sample->readings[i]))
			return false;
	return true;
}

/*
 * Adds a row to @series. Returns NULL, or what is wrong with it in a string to
 * free.
 */
static char *take_line(struct reader *reader, char *line, struct series *series,
		       struct span *sample)
{
	bool whole = line_chomp(line);

	if (!split_line(reader, line))
		return NULL;
	if (!whole)
		return must_format("has no line end, so it may be cut short");
	if (reader->fields.count != reader->nr_headings)
		return must_format("is damaged: it has %zu fields, not %zu",
				   reader->fields.count, reader->nr_headings);
	if (!take_fields(reader, series, sample))
		return must_format("is damaged: %s cannot be '%.40s'",
				   reader->names.at[reader->taken - 1],
				   field_at(reader, reader->taken - 1));
	series_add(series, sample);
	return NULL;
}

void samples_read(FILE *in, const char *path, struct run *run,
		  struct series *series)
{
	struct reader reader = { SEPARATORS, .names = field_names(run) };
	struct span *sample = span_new(run);
	char *line = NULL, *fault = NULL;
	size_t size = 0, number = 0;

	while (!fault && getline(&line, &size, in) > 0)
		if (number++)
			fault = take_line(&reader, line, series, sample);
		else
			take_header(&reader, line, path);
	if (ferror(in))
		die("cannot read '%s': %s", path, strerror(errno));
	if (!number)
		die("'%s' is empty; restore it, or measure again", path);
	if (fault) {
		must_add_note(&run->notes,
			      "line %zu of " SAMPLES_FILE
			      " %s; only the rows before it are used",
			      number, fault);
		series->total->status |= PMC_STATUS_INCOMPLETE;
	}
	free_names(&reader.names);
	free(reader.fields.at);
	free(reader.places);
	free(fault);
	free(line);
	free(sample);
}
