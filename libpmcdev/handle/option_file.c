// SPDX-License-Identifier: MIT
/*
 * Parsing option files, which hold "name = value" lines, sections, and bare lists
 * of events.  control.c calls this for --pmc-file and PMC_FILE, and the commands
 * call pmc_events_from_file().  docs/library.md has the syntax.  It is lenient
 * about form, but whatever could be read in two ways is an error.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "handle/control.h"
#include "support/words.h"

#define MAX_BYTES (1 << 20)
#define SPACES " \t\f\v"

struct parser {
	struct option_file *file;
	unsigned int line;
	enum key list; /* KEY_EVENTS or KEY_METRICS: where bare names go */
	bool continues; /* the last list of names was left unfinished */
	bool has_backslash; /* this line ended with one, now cut off */
	bool is_pasted; /* this line is written as for a shell */
	bool in_section; /* a heading has said what bare names are */
	bool new_set; /* a [set] has begun, and has no events yet */
	/*
	 * The settings that were given as "name =".  Each [set] may give events
	 * anew.
	 */
	bool seen[NR_KEYS];
};

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, SPACES);
	for (length = strlen(text); length && strchr(SPACES, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

static bool has_prefix(const char *text, const char *prefix)
{
	return pmcs_is_word(text, strnlen(text, strlen(prefix)), prefix);
}

static char *skip_prefix(char *text, const char *prefix)
{
	return has_prefix(text, prefix) ? trim(text + strlen(prefix)) : text;
}

/*
 * Cuts a comment off @line.  One begins with # or //, outside quotes, at the start
 * of the line or after a blank or a comma.  So does a ';' at the start.
 */
static void cut_comment(char *line)
{
	char quote = 0;

	for (char *c = line; *c; c++) {
		bool apart = c == line || strchr(SPACES ",", c[-1]);

		if (quote) {
			quote = *c == quote ? 0 : quote;
		} else if ((*c == '"' || *c == '\'') &&
			   (apart || strchr("=:", c[-1]))) {
			quote = *c;
		} else if ((apart && (*c == '#' || has_prefix(c, "//"))) ||
			   (c == line && *c == ';')) {
			*c = '\0';
			return;
		}
	}
}

static int add_name(struct parser *parser, const char *name, size_t length)
{
	struct option_file *file = parser->file;
	bool is_event = parser->list == KEY_EVENTS;
	char *list = is_event ? file->events : file->metrics;
	const char *separator = is_event && parser->new_set ? ";" : ",";

	for (size_t i = 0; i < length; i++)
		if (name[i] < ' ' || name[i] > '~')
			return pmci_fail(
				EINVAL,
				"'%.*s' is not plain ASCII; retype its dashes and quotes, or put # before a comment",
				(int)length, name);
	if (length >= PMC_NAME_SIZE)
		return pmci_fail(
			E2BIG, "'%.32s...' is too long; keep it under %d bytes",
			name, PMC_NAME_SIZE);
	if (is_event ? file->nr_events == PMC_MAX_EVENTS :
		       strlen(list) + length + 2 > LIST_BYTES)
		return pmci_fail(E2BIG, "the list is too long; keep it to %d",
				 PMC_MAX_EVENTS);
	pmcs_append(list, LIST_BYTES, "%s%.*s", *list ? separator : "",
		    (int)length, name);
	if (is_event) {
		file->event_lines[file->nr_events++] = parser->line;
		parser->new_set = false;
	}
	if (!file->values[parser->list])
		file->lines[parser->list] = parser->line;
	file->values[parser->list] = list;
	return 0;
}

/* Commas and blanks separate names, but not between the slashes of cpu/.../. */
static int add_names(struct parser *parser, char *text)
{
	static const char separators[] = SPACES ",\"'";

	text[strcspn(text, "#")] = '\0';
	if (strchr(text, ';'))
		return pmci_fail_literal(
			EINVAL,
			"a ';' could mean several things; separate events with commas, begin a set with [set], and a comment with #");
	parser->continues = !*text || parser->has_backslash ||
			    text[strlen(text) - 1] == ',';
	while (*(text += strspn(text, separators))) {
		bool in_terms = false;
		size_t length = 0;
		int ret;

		while (text[length] &&
		       (in_terms || !strchr(separators, text[length])))
			in_terms ^= text[length++] == '/';
		if (in_terms)
			return pmci_fail(
				EINVAL,
				"'%.64s' lacks its second slash; write it as cpu/event=0xc0/",
				text);
		ret = add_name(parser, text, length);
		if (ret)
			return ret;
		text += length;
	}
	return 0;
}

static int check_set_has_events(const struct parser *parser)
{
	if (!parser->new_set)
		return 0;
	return pmci_fail_literal(
		EINVAL,
		"a [set] ends here without events; add some, or remove it");
}

static int parse_section(struct parser *parser, char *line)
{
	size_t length = strlen(line);
	char *name;
	int key, ret = 0;

	if (line[length - 1] != ']')
		return pmci_fail_literal(
			EINVAL,
			"a section's name stands alone; write it as [set]");
	line[length - 1] = '\0';
	name = trim(line + 1);
	key = pmci_find_key(name, strlen(name));
	parser->list = key == KEY_METRICS ? KEY_METRICS : KEY_EVENTS;
	parser->in_section = true;
	if (pmcs_is_word(name, strcspn(name, SPACES "0123456789"), "set")) {
		ret = check_set_has_events(parser);
		parser->new_set = true;
		parser->seen[KEY_EVENTS] = false;
	} else if (key != KEY_EVENTS && key != KEY_METRICS &&
		   !pmcs_is_word(name, strlen(name), "pmc")) {
		ret = pmci_fail(
			EINVAL,
			"unknown section [%.64s]; use [set], [events], [metrics] or [pmc]",
			name);
	}
	return ret;
}

static const char *switch_value(const char *value)
{
	static const char words[][6] = { "no",	 "yes", "false",
					 "true", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (pmcs_is_word(value, strlen(value), words[i]))
			return i % 2 ? "1" : "0";
	return value;
}

static bool has_second_setting(const char *value)
{
	for (value += strcspn(value, SPACES); *value; value++)
		if (strchr(SPACES, value[0]) &&
		    (has_prefix(value + 1, "pmc_") ||
		     has_prefix(value + 1, "--pmc-")))
			return true;
	return false;
}

/* Returns the first string of @marks that occurs in @value, or NULL. */
static const char *find_mark(const char *value, const char *const *marks)
{
	while (*marks && !strstr(value, *marks))
		marks++;
	return *marks;
}

/*
 * Refuses a value with characters that a shell would expand or a word processor has
 * put in, since the user cannot have meant them literally.  @quote is the quotation
 * mark that was around the value, or 0.
 */
static int check_literal(const struct parser *parser, const char *value,
			 char quote)
{
	static const char *const expanded[] = { "$", "`", "\"", NULL };
	static const char *const special[] = {
		"$",	  "`",	    "\\",     "\"",	";",	  "|",
		">",	  "<",	    " &",     "# ",	"\u2018", "\u2019",
		"\u201c", "\u201d", "\u201e", "\u00ab", NULL,
	};
	static const char *const quoted[] = { "'", NULL };
	static const char *const pasted[] = { "'", " ", "\t", "&", NULL };
	const char *mark = find_mark(value, quote == '"' ? expanded :
					    quote	 ? quoted :
							   special);

	if (!quote && !mark && parser->is_pasted)
		mark = find_mark(value, pasted);
	if (!quote && !mark && *value == '~')
		mark = "~";
	if (!quote && !mark && *value && value[strlen(value) - 1] == ',')
		mark = ",";
	if (!mark)
		return 0;
	return pmci_fail(
		EINVAL,
		"the value has '%s', and no shell reads this file; write it out, with %%r for the rank and %%j for the job, or put it in single quotes to mean just that",
		mark);
}

static int set_value(struct parser *parser, enum key key, char *value)
{
	size_t length = strlen(value);
	char quote = 0;
	int ret;

	if (*value == '"' || *value == '\'') {
		if (length < 2 || value[length - 1] != *value)
			return pmci_fail_literal(
				EINVAL,
				"the value does not end with its quote; close it, and put # before a comment");
		value[length - 1] = '\0';
		quote = *value++;
	} else if (strstr(value, " ;") || strstr(value, "\t;")) {
		return pmci_fail_literal(
			EINVAL,
			"a ';' could begin a comment; use # for one, or put the value in quotes");
	} else if (has_second_setting(value)) {
		return pmci_fail_literal(
			EINVAL,
			"this could be two settings; give each its own line, or put the value in quotes");
	}
	ret = check_literal(parser, value, quote);
	if (ret)
		return ret;
	parser->file->lines[key] = parser->line;
	parser->file->values[key] = pmci_settings[key].flag ?
					    switch_value(value) :
					    value;
	return 0;
}

/* @rest follows the name: "= value", ": value", "value" or nothing. */
static int parse_setting(struct parser *parser, enum key key, char *rest)
{
	static char on[] = "1";

	if (key == KEY_FILE)
		return pmci_fail_literal(
			EINVAL,
			"an option file cannot name another; copy its lines here");
	if (parser->seen[key])
		return pmci_fail(
			EINVAL, "'%s' is set a second time; keep one%s",
			pmci_settings[key].name,
			key == KEY_EVENTS ? ", or put [set] between them" : "");
	parser->seen[key] = true;
	if (*rest == '=' || *rest == ':')
		rest = trim(rest + 1);
	else if (!*rest && pmci_settings[key].flag)
		rest = on;
	if (key != KEY_EVENTS && key != KEY_METRICS)
		return set_value(parser, key, rest);
	parser->list = key;
	parser->in_section = !*rest;
	return add_names(parser, rest);
}

static int parse_line(struct parser *parser, char *line)
{
	bool indented = *line && strchr(SPACES, *line);
	char *name, *rest;
	size_t length;
	int key;

	cut_comment(line += strspn(line, SPACES));
	line = trim(line);
	parser->has_backslash = *line && line[strlen(line) - 1] == '\\';
	if (parser->has_backslash) {
		line[strlen(line) - 1] = '\0';
		line = trim(line);
	}
	if (!*line)
		return 0;
	if (*line == '[')
		return parse_section(parser, line);

	/* Lines get pasted from scripts and command lines. */
	name = skip_prefix(skip_prefix(skip_prefix(line, "export "), "pmc_"),
			   "--pmc-");
	parser->is_pasted = name != line;
	length = strcspn(name, SPACES "=:/,");
	rest = trim(name + length);
	key = pmci_find_key(name, length);
	if (key >= 0)
		return parse_setting(parser, key, rest);
	if (*rest == '=')
		return pmci_fail(
			EINVAL,
			"unknown setting '%.*s'; use events, metrics, output, format, strict, subtract or serialize",
			(int)length, name);
	if (parser->list == KEY_METRICS && !parser->in_section &&
	    !parser->continues && !indented)
		return pmci_fail(
			EINVAL,
			"'%.64s' could be an event or a metric; put [events] or [metrics] above it",
			line);
	return add_names(parser, skip_prefix(line, "- "));
}

static int parse(struct option_file *file, const char *path)
{
	struct parser parser = { .file = file, .list = KEY_EVENTS };
	char *text = pmcs_lines_begin(file->text);
	int ret = 0;

	while (!ret && *text) {
		parser.line++;
		ret = parse_line(&parser, pmcs_lines_next(&text));
	}
	ret = ret ?: check_set_has_events(&parser);
	if (ret)
		return pmci_fail_within(-ret, "%s:%u", path, parser.line);
	if (parser.seen[KEY_EVENTS] && !file->nr_events)
		return pmci_fail(
			EINVAL,
			"%s: 'events' has no value; list some, or remove it",
			path);
	for (int key = 0; key < NR_KEYS; key++)
		if (file->values[key])
			return 0;
	return pmci_fail(EINVAL,
			 "%s has no settings; list events in it, one on a line",
			 path);
}

int pmci_read_option_file(const char *path, struct option_file **file)
{
	size_t length = 0;
	int error = 0;
	FILE *in;

	*file = calloc(1, sizeof(**file) + MAX_BYTES + 1);
	if (!*file)
		return pmci_fail_no_memory();
	in = fopen(path, "re");
	if (in)
		length = fread((*file)->text, 1, MAX_BYTES, in);
	if (!in || ferror(in))
		error = errno;
	if (in)
		fclose(in);
	if (error)
		return pmci_fail(
			error,
			"cannot read the option file '%s': %s; check its name",
			path, strerror(error));
	if (length == MAX_BYTES)
		return pmci_fail(
			E2BIG,
			"%s is too large for an option file; check its name",
			path);
	if (strlen((*file)->text) != length)
		return pmci_fail(
			EINVAL,
			"%s:1: this is UTF-16, or not text; save it as UTF-8",
			path);
	return parse(*file, path);
}

/* Several sets become perf's groups, as in "{a,b},{c,d}". */
static int copy_lists(struct option_file *file, const char *path, char *events,
		      size_t events_size, char *metrics, size_t metrics_size)
{
	bool braces = strchr(file->events, ';');

	for (int key = KEY_METRICS + !!metrics; key < NR_KEYS; key++)
		if (file->values[key])
			return pmci_fail(
				EINVAL,
				"%s:%u: '%s' does not apply here; remove it",
				path, file->lines[key],
				pmci_settings[key].name);
	if (strlen(file->events) + 2 * file->nr_events >= events_size ||
	    (metrics && strlen(file->metrics) >= metrics_size))
		return pmci_fail(E2BIG, "%s lists too much; shorten it", path);
	*events = '\0';
	for (char *rest = file->events; rest;)
		pmcs_append(events, events_size, "%s%s%s%s", *events ? "," : "",
			    braces ? "{" : "", strsep(&rest, ";"),
			    braces ? "}" : "");
	if (metrics)
		snprintf(metrics, metrics_size, "%s", file->metrics);
	return 0;
}

int pmc_events_from_file(const char *path, char *events, size_t events_size,
			 char *metrics, size_t metrics_size)
{
	struct option_file *file;
	int ret = pmci_read_option_file(path, &file);

	if (file && !ret)
		ret = copy_lists(file, path, events, events_size, metrics,
				 metrics_size);
	free(file);
	return ret;
}
