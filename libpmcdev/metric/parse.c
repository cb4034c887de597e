// SPDX-License-Identifier: MIT
/*
 * Parses the text of a metrics file for file.c, and looks up the metrics that it
 * found.  docs/metrics.md describes the format.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metric/metric.h"
#include "metric/program.h"
#include "support/words.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_NAME 64

struct reader {
	struct metrics *metrics;
	struct metric *metric; /* of the current section, if any */
	const char *file;
	unsigned int line;
	bool built_in;
};

struct metric *pmci_metrics_find(const struct metrics *metrics,
				 const char *name)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (pmcs_same_name(metrics->all[i].name, name))
			return &metrics->all[i];
	return NULL;
}

bool pmci_metric_is_in_group(const struct metric *metric, const char *group)
{
	return metric->groups && pmcs_has_word(metric->groups, group);
}

bool pmci_metrics_is_group(const struct metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (pmci_metric_is_in_group(&metrics->all[i], name))
			return true;
	return false;
}

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

/* Similar formats put values in double quotes, so we accept those too. */
static char *unquote(char *value)
{
	char *closing = *value == '"' ? strchr(value + 1, '"') : NULL;

	if (!closing || closing[1])
		return value;
	*closing = '\0';
	return trim(value + 1);
}

static int check_name(const char *name)
{
	if (strspn(name, LETTERS) && strlen(name) <= MAX_NAME &&
	    !name[strspn(name, LETTERS "0123456789-_.")])
		return 0;
	return pmci_fail(
		EINVAL,
		"bad name '%.80s'; begin with a letter, and use up to %d letters, digits, '-', '_' and '.'",
		name, MAX_NAME);
}

/*
 * Checks that the metric just read has a formula.  If not, the error names its
 * line.
 */
static int end_section(struct reader *reader)
{
	const struct metric *metric = reader->metric;

	if (!metric || metric->nr_formulas)
		return 0;
	reader->line = metric->line;
	return pmci_fail(
		EINVAL,
		"metric '%s' has no formula; add a line such as formula = instructions / cycles",
		metric->name);
}

/*
 * Handles a line "[NAME]".  A metric of that name from an earlier file is
 * replaced.
 */
static int begin_section(struct reader *reader, char *text)
{
	struct metrics *metrics = reader->metrics;
	char *name, *end = text + strlen(text) - 1;
	struct metric *metric;
	int ret;

	if (*end != ']')
		return pmci_fail_literal(
			EINVAL, "the line does not end with ']'; write [NAME]");
	*end = '\0';
	name = trim(text + 1);
	ret = end_section(reader) ?: check_name(name);
	if (ret)
		return ret;
	metric = pmci_metrics_find(metrics, name);
	if (metric && metric->file == reader->file)
		return pmci_fail(
			EINVAL,
			"metric '%s' is defined on line %u too; rename one",
			name, metric->line);
	if (!metric) {
		metric = reallocarray(metrics->all, metrics->count + 1,
				      sizeof(*metric));
		if (!metric)
			return pmci_fail_no_memory();
		metrics->all = metric;
		metric += metrics->count++;
	}
	*metric = (struct metric){ .name = name,
				   .file = reader->file,
				   .is_built_in = reader->built_in,
				   .line = reader->line };
	reader->metric = metric;
	return 0;
}

/*
 * Accepts any name, so that only a formula's syntax is checked here.  Whether a
 * name is an event depends on the CPU, and is found out when the metric is used.
 */
static int accept_name(enum name_use use, const char *name, void *program)
{
	(void)use;
	(void)name;
	return pmci_program_add_count(program, 0);
}

/* The built-in file is read at every lookup, so no time is spent on checking it. */
static int check_formula(const struct reader *reader, const char *text)
{
	struct program program = { 0 };
	int ret = reader->built_in ?
			  0 :
			  pmci_program_compile(&program, text, accept_name,
					       &program);

	pmci_program_free(&program);
	return ret;
}

static int add_formula(struct reader *reader, const char *text)
{
	struct metric *metric = reader->metric;

	if (metric->nr_formulas == METRIC_FORMULAS)
		return pmci_fail(EINVAL, "a metric may have up to %d formulas",
				 METRIC_FORMULAS);
	metric->formulas[metric->nr_formulas].text = text;
	metric->formulas[metric->nr_formulas++].line = reader->line;
	return check_formula(reader, text);
}

/* Turns the commas in @groups into blanks, and checks each name. */
static int check_groups(char *groups)
{
	char name[PMC_NAME_SIZE];
	const char *list = groups;
	int ret = 0;

	for (char *c = strchr(groups, ','); c; c = strchr(c, ','))
		*c = ' ';
	while (!ret && pmcs_next_word(&list, name))
		ret = check_name(name);
	return ret;
}

static int set_once(const char **field, const char *key, const char *value)
{
	if (*field)
		return pmci_fail(EINVAL, "'%s' is given twice; give it once",
				 key);
	*field = value;
	return 0;
}

static int check_version(const char *value)
{
	bool is_later = *value > '0' && !value[strspn(value, "0123456789")];

	if (!strcmp(value, "1"))
		return 0;
	return pmci_fail(EINVAL, "this pmcdev reads version 1, not '%s'; %s",
			 value, is_later ? "upgrade it" : "write version = 1");
}

static int set_key(struct reader *reader, const char *key, char *value)
{
	struct metric *metric = reader->metric;

	if (pmcs_same_name(key, "version"))
		return check_version(value);
	if (!metric)
		return pmci_fail(
			EINVAL,
			"'%s' belongs to no metric; put [NAME] above it", key);
	if (pmcs_same_name(key, "formula"))
		return add_formula(reader, value);
	if (pmcs_same_name(key, "description"))
		return set_once(&metric->description, key, value);
	if (pmcs_same_name(key, "threshold"))
		return check_formula(reader, value) ?:
			       set_once(&metric->threshold, key, value);
	if (pmcs_has_word("group groups", key))
		return check_groups(value) ?:
			       set_once(&metric->groups, key, value);
	if (!pmcs_same_name(key, "unit"))
		return pmci_fail(
			EINVAL,
			"unknown key '%s'; use formula, description, unit, groups or threshold",
			key);
	if (strlen(value) >= METRIC_UNIT_SIZE)
		return pmci_fail(EINVAL,
				 "the unit is longer than %d bytes; shorten it",
				 METRIC_UNIT_SIZE - 1);
	return set_once(&metric->unit, key, value);
}

/* A '#' starts a comment only at the beginning of the line, or after a blank. */
static void cut_comment(char *line)
{
	for (char *c = line; *c; c++) {
		if (*c == '#' && (c == line || strchr(BLANKS, c[-1]))) {
			*c = '\0';
			return;
		}
	}
}

static int parse_line(struct reader *reader, char *line)
{
	char *key;

	cut_comment(line);
	line = trim(line);
	if (!*line)
		return 0;
	for (const char *c = line; *c; c++)
		if (((unsigned char)*c < ' ' && *c != '\t') || *c == 0x7f)
			return pmci_fail_literal(
				EINVAL,
				"the line has a control character; remove it");
	if (*line == '[')
		return begin_section(reader, line);
	key = strsep(&line, "=");
	if (!line)
		return pmci_fail(
			EINVAL,
			"'%.40s' is neither [NAME] nor KEY = VALUE; begin a comment with '#'",
			key);
	return set_key(reader, trim(key), unquote(trim(line)));
}

int pmci_metrics_parse(struct metrics *metrics, const char *file, char *text)
{
	struct reader reader = { metrics, NULL, file, 0, !metrics->count };
	int ret = 0;

	text = pmcs_lines_begin(text);
	while (*text && !ret) {
		reader.line++;
		ret = parse_line(&reader, pmcs_lines_next(&text));
	}
	ret = ret ?: end_section(&reader);
	if (!ret || ret == -ENOMEM)
		return ret;
	return pmci_fail_within(EINVAL, "%s:%u", file, reader.line);
}
