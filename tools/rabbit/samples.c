// SPDX-License-Identifier: GPL-2.0
/*
 * samples.csv: a row for each sample. After three fixed fields come the raw
 * counts, and then the times of those that are not always on a counter.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../print.h"
#include "run.h"

bool column_is_timed(const struct column *column)
{
	return column->rotates || column->partial;
}

static void put_name(FILE *out, const struct column *column, const char *suffix)
{
	char *name = must_format("%s%s", column->name, suffix);

	fputc(',', out);
	pmci_csv_field(out, ',', name);
	free(name);
}

void samples_write_header(FILE *out, const struct run *run)
{
	fputs("time_ns,cpu_ns,flaw", out);
	for (size_t i = 0; i < run->nr_columns; i++)
		put_name(out, &run->columns[i], "");
	for (size_t i = 0; i < run->nr_columns; i++) {
		if (column_is_timed(&run->columns[i]))
			put_name(out, &run->columns[i], "@running_ns");
		if (run->columns[i].partial)
			put_name(out, &run->columns[i], "@eligible_ns");
	}
	fputc('\n', out);
}

void samples_write_row(FILE *out, const struct run *run,
		       const struct span *sample, uint64_t time)
{
	fprintf(out, "%" PRIu64 ",%" PRIu64 ",%s", time, sample->enabled,
		sample->status ? pmc_status_name(sample->status) : "");
	for (size_t i = 0; i < run->nr_columns; i++) {
		const struct reading *reading = &sample->readings[i];

		fputc(',', out);
		if (reading->count || span_has_column(run, sample, i))
			fprintf(out, "%" PRIu64, reading->count);
	}
	for (size_t i = 0; i < run->nr_columns; i++) {
		if (column_is_timed(&run->columns[i]))
			fprintf(out, ",%" PRIu64, sample->readings[i].running);
		if (run->columns[i].partial)
			fprintf(out, ",%" PRIu64, sample->readings[i].eligible);
	}
	fputc('\n', out);
}

static bool take_number(char **rest, uint64_t *value)
{
	char *field = strsep(rest, ","), *end;

	if (!field || *field < '0' || *field > '9')
		return false;
	errno = 0;
	*value = strtoull(field, &end, 10);
	return !errno && !*end;
}

static bool take_flaw(char **rest, uint32_t *status)
{
	const char *field = strsep(rest, ",");

	if (!field || !*field)
		return field;
	for (*status = 1; *status & PMC_STATUS_INEXACT; *status <<= 1)
		if (!strcmp(field, pmc_status_name(*status)))
			return true;
	return false;
}

static bool take_count(char **rest, const struct column *column,
		       uint64_t *count)
{
	if (column_is_timed(column) && *rest && **rest == ',')
		return strsep(rest, ",");
	return take_number(rest, count);
}

static bool take_times(char **rest, const struct column *column,
		       uint64_t enabled, struct reading *reading)
{
	reading->running = reading->eligible = enabled;
	if (column_is_timed(column) && !take_number(rest, &reading->running))
		return false;
	return !column->partial || take_number(rest, &reading->eligible);
}

static bool take_row(char *rest, const struct series *series,
		     struct span *sample)
{
	const struct run *run = series->run;
	uint64_t time;

	span_clear(run, sample);
	if (!take_number(&rest, &time) || time < series->total->elapsed ||
	    !take_number(&rest, &sample->enabled) ||
	    !take_flaw(&rest, &sample->status))
		return false;
	sample->samples = 1;
	sample->elapsed = time - series->total->elapsed;
	for (size_t i = 0; i < run->nr_columns; i++)
		if (!take_count(&rest, &run->columns[i],
				&sample->readings[i].count))
			return false;
	for (size_t i = 0; i < run->nr_columns; i++)
		if (!take_times(&rest, &run->columns[i], sample->enabled,
				&sample->readings[i]))
			return false;
	return !rest;
}

/* Takes the end off @line. A line that has none was cut short. */
static bool chomp(char *line)
{
	bool whole = strchr(line, '\n');

	line[strcspn(line, "\r\n")] = '\0';
	return whole;
}

static bool is_header(char *line, const struct run *run)
{
	struct draft header;
	bool same;

	samples_write_header(draft_open(&header), run);
	draft_close(&header);
	same = chomp(line) && chomp(header.text) && !strcmp(line, header.text);
	free(header.text);
	return same;
}

void samples_read(FILE *in, const char *path, struct run *run,
		  struct series *series)
{
	struct span *sample = span_new(run);
	const char *fault = NULL;
	char *line = NULL;
	size_t size = 0;

	if (getline(&line, &size, in) <= 0 || !is_header(line, run))
		die("%s:1: the header is not the one that " RECORD_FILE
		    " describes; restore the file or measure again",
		    path);
	while (!fault && getline(&line, &size, in) > 0) {
		if (!chomp(line))
			fault = "was cut short";
		else if (!take_row(line, series, sample))
			fault = "is damaged";
		else
			series_add(series, sample);
	}
	if (ferror(in))
		die("cannot read '%s': %s", path, strerror(errno));
	if (fault) {
		texts_add(&run->notes,
			  must_format("line %" PRIu64 " of " SAMPLES_FILE
				      " %s; only the rows before it are used",
				      series->total->samples + 2, fault));
		series->total->status |= PMC_STATUS_INCOMPLETE;
	}
	free(line);
	free(sample);
}
