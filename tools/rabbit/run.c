// SPDX-License-Identifier: GPL-2.0
/*
 * Small helpers for building the description of a run, most of which is text. run.h
 * describes each call.
 */
#include <string.h>

#include "run.h"

FILE *draft_open(struct draft *draft)
{
	draft->out = must_open_text(&draft->text, &draft->size);
	return draft->out;
}

char *draft_close(struct draft *draft)
{
	must_close_text(draft->out);
	return draft->text;
}

void texts_add(struct texts *texts, char *text)
{
	texts->at = must_realloc(texts->at, texts->count + 1, sizeof(text));
	texts->at[texts->count++] = text;
}

struct item *run_add_item(struct run *run, const char *name, const char *unit)
{
	run->items = must_realloc(run->items, run->nr_items + 1,
				  sizeof(*run->items));
	run->items[run->nr_items] = (struct item){
		.name = must_format("%s", name),
		.unit = must_format("%s", unit),
		.divisor = 1,
	};
	return &run->items[run->nr_items++];
}

bool run_is_virtual(const struct run *run)
{
	return !strcmp(run->facts[FACT_VIRTUAL], "yes");
}

bool run_has_failed(const struct run *run)
{
	return run->finished && strcmp(run->facts[FACT_EXIT], "0") != 0;
}

struct pmcs_writer csv_line_begin(FILE *out)
{
	return (struct pmcs_writer){ .out = out, .format = PMC_FORMAT_CSV };
}

void csv_line_end(struct pmcs_writer *writer)
{
	fputc('\n', writer->out);
}

bool line_chomp(char *line)
{
	bool whole = strchr(line, '\n');

	line[strcspn(line, "\r\n")] = '\0';
	return whole;
}

char *line_skip_mark(char *line)
{
	static const char mark[] = "\xef\xbb\xbf";

	return strncmp(line, mark, strlen(mark)) ? line : line + strlen(mark);
}
