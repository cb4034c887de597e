// SPDX-License-Identifier: GPL-2.0
/*
 * Writes and reads the record of a run, run.txt. Each line is a key and its values,
 * with tabs between them. "Format 1" in docs/commands/rabbit.md lists the keys.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run.h"

#define MAGIC "rabbit-format\t"
#define LAST_LINE "state\tfinished"

/* What is escaped by a backslash, and the letter that stands for each. */
static const char specials[] = "\\\t\n\r", letters[] = "\\tnr";

static const char *const fact_keys[NR_FACTS] = {
	[FACT_VERSION] = "version",
	[FACT_STARTED] = "started",
	[FACT_HOST] = "host",
	[FACT_KERNEL] = "kernel",
	[FACT_CPU] = "cpu",
	[FACT_VENDOR] = "vendor",
	[FACT_FAMILY] = "family",
	[FACT_MODEL] = "model",
	[FACT_ONLINE] = "online-cpus",
	[FACT_VIRTUAL] = "virtual",
	[FACT_DIRECTORY] = "directory",
	[FACT_TARGET] = "target",
	[FACT_SAMPLE] = "sample",
	[FACT_ROTATE] = "rotate",
	[FACT_SETS] = "sets",
	[FACT_EXIT] = "exit",
	[FACT_SAMPLES] = "samples",
	[FACT_SIGNAL] = "signal",
	[FACT_WRITE_ERROR] = "write-error",
	[FACT_LEFT_RUNNING] = "left-running",
	[FACT_STATUS] = "status",
};

static void put_field(FILE *out, const char *text)
{
	fputc('\t', out);
	for (; *text; text++) {
		const char *special = strchr(specials, *text);

		if (special)
			fprintf(out, "\\%c", letters[special - specials]);
		else
			fputc(*text, out);
	}
}

static void put_line(FILE *out, const char *key, char *const *fields,
		     size_t count)
{
	fputs(key, out);
	for (size_t i = 0; i < count; i++)
		put_field(out, fields[i]);
	fputc('\n', out);
}

static void put_facts(FILE *out, const struct run *run, int first, int end)
{
	for (int i = first; i < end; i++)
		if (run->facts[i])
			put_line(out, fact_keys[i], &run->facts[i], 1);
}

static void put_column(FILE *out, const struct column *column)
{
	fputs("column", out);
	put_field(out, column->name);
	put_field(out, column->mode);
	if (column->rotates)
		put_field(out, "rotates");
	if (column->partial)
		put_field(out, "partial");
	fputc('\n', out);
}

static void put_item(FILE *out, const struct item *item)
{
	fputs(item->formula ? "metric" : "event", out);
	put_field(out, item->name);
	put_field(out, item->unit);
	if (item->formula) {
		put_field(out, item->description);
		put_field(out, item->formula);
	} else {
		fprintf(out, "\t%" PRIu64, item->divisor);
	}
	for (size_t i = 0; i < item->nr_terms; i++) {
		fprintf(out, "\t%zu", item->terms[i].column);
		if (!item->formula)
			fprintf(out, "\t%" PRId64, item->terms[i].weight);
	}
	fputc('\n', out);
	if (item->is_estimate)
		fputs("always\testimated\n", out);
	if (item->is_partial)
		fputs("always\tpartial\n", out);
}

void record_write_start(FILE *out, const struct run *run)
{
	fprintf(out, MAGIC "%d\n", RUN_FORMAT);
	put_line(out, "command", run->command.at, run->command.count);
	put_facts(out, run, 0, FACT_EXIT);
	for (size_t i = 0; i < run->nr_columns; i++)
		put_column(out, &run->columns[i]);
	for (size_t i = 0; i < run->nr_items; i++)
		put_item(out, &run->items[i]);
	for (size_t i = 0; i < run->notes.count; i++)
		put_line(out, "note", &run->notes.at[i], 1);
	fputs("state\tbegun\n", out);
}

void record_write_end(FILE *out, const struct run *run)
{
	put_facts(out, run, FACT_EXIT, NR_FACTS);
	fputs(LAST_LINE "\n", out);
}

bool record_is_ours(int fd)
{
	char start[2 * sizeof(MAGIC)] = "";

	return pread(fd, start, sizeof(start) - 1, 0) > 0 &&
	       !strncmp(line_skip_mark(start), MAGIC, strlen(MAGIC));
}

struct reader {
	const char *path;
	size_t line;
	char *rest; /* of the line; NULL after its last field */
	bool begun;
};

static _Noreturn void damaged(const struct reader *reader, const char *why)
{
	die("%s:%zu: %s; the record is damaged, so restore it or measure again",
	    reader->path, reader->line, why);
}

/*
 * Returns the next field, without its escapes. It lasts until the next line is
 * read.
 */
static char *take_field(struct reader *reader)
{
	char *field = strsep(&reader->rest, "\t"), *to = field;

	if (!field)
		damaged(reader, "a value is missing");
	for (const char *from = field; *from; from++) {
		const char *letter;

		if (*from != '\\') {
			*to++ = *from;
			continue;
		}
		letter = strchr(letters, *++from);
		if (!letter || !*letter)
			damaged(reader, "a backslash stands for nothing");
		*to++ = specials[letter - letters];
	}
	*to = '\0';
	return field;
}

static char *take_text(struct reader *reader)
{
	return must_format("%s", take_field(reader));
}

static int64_t take_integer(struct reader *reader, int64_t min, int64_t max)
{
	char *field = take_field(reader), *end;
	int64_t value;

	errno = 0;
	value = strtoll(field, &end, 10);
	if (errno || end == field || *end || value < min || value > max)
		damaged(reader, "a number is wrong");
	return value;
}

static void take_column(struct reader *reader, struct run *run)
{
	struct column *column = &run->columns[run->nr_columns];

	if (run->nr_columns++ == MAX_COLUMNS)
		damaged(reader, "there are too many columns");
	column->name = take_text(reader);
	column->mode = take_text(reader);
	column->socket = !strcmp(column->mode, "socket");
	while (reader->rest) {
		const char *word = take_field(reader);

		if (!strcmp(word, "rotates"))
			column->rotates = true;
		else if (!strcmp(word, "partial"))
			column->partial = true;
		else
			damaged(reader, "a column has an unknown property");
	}
}

static void take_item(struct reader *reader, struct run *run, bool is_metric)
{
	const char *name = take_field(reader);
	struct item *item = run_add_item(run, name, take_field(reader));

	if (is_metric) {
		item->description = take_text(reader);
		item->formula = take_text(reader);
	} else {
		item->divisor = take_integer(reader, 1, INT64_MAX);
	}
	do {
		struct term *term = &item->terms[item->nr_terms];

		if (item->nr_terms++ == MAX_TERMS)
			damaged(reader, "there are too many terms");
		term->column = take_integer(reader, 0,
					    (int64_t)run->nr_columns - 1);
		if (!is_metric)
			term->weight = take_integer(reader, INT32_MIN,
						    INT32_MAX);
	} while (reader->rest);
	if (!item_is_valid(item))
		damaged(reader, "a formula is wrong");
}

static void take_flaw(struct reader *reader, struct run *run)
{
	const char *word = take_field(reader);
	struct item *item;

	if (!run->nr_items)
		damaged(reader, "'always' follows no event or metric");
	item = &run->items[run->nr_items - 1];
	if (!strcmp(word, "estimated"))
		item->is_estimate = true;
	else
		item->is_partial = true;
}

/*
 * An unknown key is skipped, since later releases may add some within the same
 * format.
 */
static void take_line(struct reader *reader, struct run *run)
{
	const char *key = take_field(reader);

	if (!strcmp(key, "command")) {
		while (reader->rest)
			texts_add(&run->command, take_text(reader));
	} else if (!strcmp(key, "column")) {
		take_column(reader, run);
	} else if (!strcmp(key, "event") || !strcmp(key, "metric")) {
		take_item(reader, run, !strcmp(key, "metric"));
	} else if (!strcmp(key, "always")) {
		take_flaw(reader, run);
	} else if (!strcmp(key, "note")) {
		const char *note = take_field(reader);

		must_add_note(&run->notes, "%s", note);
	} else if (!strcmp(key, "state")) {
		reader->begun = true;
		run->finished = !strcmp(take_field(reader), "finished");
	}
	for (int i = 0; i < NR_FACTS; i++)
		if (!strcmp(key, fact_keys[i])) {
			free(run->facts[i]);
			run->facts[i] = take_text(reader);
		}
}

static void take_format(struct reader *reader)
{
	int64_t format;

	take_field(reader);
	format = take_integer(reader, 1, INT64_MAX);
	if (format > RUN_FORMAT)
		die("'%s' has format %" PRId64
		    ", and this rabbit reads up to %d; use a newer one",
		    reader->path, format, RUN_FORMAT);
}

static void check_whole(const struct reader *reader, const struct run *run)
{
	if (!reader->begun || !run->command.count || !run->nr_items)
		damaged(reader, "it ends too soon");
	for (int i = 0; i < (run->finished ? FACT_SIGNAL : FACT_EXIT); i++)
		if (!run->facts[i])
			damaged(reader,
				must_format("'%s' is missing", fact_keys[i]));
}

void record_read(FILE *in, const char *path, struct run *run)
{
	struct reader reader = { .path = path };
	char *line = NULL;
	size_t size = 0;

	if (!record_is_ours(fileno(in)))
		die("'%s' is not a record of rabbit's; name a directory that -output made",
		    path);
	while (getline(&line, &size, in) > 0) {
		/* Any other line without its end may have been cut short. */
		if (!line_chomp(line) && strcmp(line, LAST_LINE) != 0)
			break;
		reader.rest = line;
		if (reader.line++)
			take_line(&reader, run);
		else
			take_format(&reader);
	}
	free(line);
	check_whole(&reader, run);
}
