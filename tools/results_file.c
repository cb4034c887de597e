// SPDX-License-Identifier: GPL-2.0
/* Finds and reads the files that hold results, as a command line names them. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "results_data.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
/* The most that always fit jansson's signed integers. */
#define SAFE_DIGITS 18

/* Returns a string of all the file. */
static char *read_text(FILE *in, const char *path)
{
	size_t capacity = 0;
	char *text = NULL;
	ssize_t length = getdelim(&text, &capacity, '\0', in);
	size_t line = 1;

	if (length < 0 && !feof(in))
		die("cannot read %s: %s", path, strerror(errno));
	if (length <= 0) {
		free(text);
		return text_copy("");
	}
	if (text[length - 1])
		return text;
	for (const char *c = text; *c; c++)
		line += *c == '\n';
	die("%s:%zu: a NUL byte: the file is damaged, binary or UTF-16; give the JSON that pmcdev wrote, in UTF-8",
	    path, line);
}

/* The length of the string, number or other character at @text. */
static size_t token_length(const char *text)
{
	size_t length = 1;

	if (*text != '"')
		return strspn(text, DIGITS "+-.eE") ?: 1;
	while (text[length] && text[length] != '"')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] == '"');
}

/* jansson refuses a number from 2^63 up, so it gets those as strings. */
static char *quote_long_numbers(const char *text)
{
	size_t size = strlen(text);
	char *quoted = must_calloc(size + 2 * (size / SAFE_DIGITS) + 1, 1);
	char *to = quoted;

	while (*text) {
		size_t length = token_length(text);
		bool is_long = length > SAFE_DIGITS &&
			       strspn(text, DIGITS) == length;

		if (is_long)
			*to++ = '"';
		to = mempcpy(to, text, length);
		if (is_long)
			*to++ = '"';
		text += length;
	}
	return quoted;
}

void results_load(struct results *results, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *in = is_stdin ? stdin : fopen(path, "re");
	size_t before = results->nr_origins, mark = strlen(BYTE_ORDER_MARK);
	char *text, *quoted;

	if (!in)
		die("cannot open %s: %s", path, strerror(errno));
	if (is_stdin)
		path = "standard input";
	else
		strings_add(&results->files, text_copy(path));
	text = read_text(in, path);
	if (!is_stdin)
		fclose(in);
	quoted = quote_long_numbers(
		strncmp(text, BYTE_ORDER_MARK, mark) ? text : text + mark);
	free(text);
	results_parse(results, path, quoted, strlen(quoted));
	free(quoted);
	if (results->nr_origins == before)
		die("%s is empty; a program that is killed writes no report, so run it again",
		    path);
}

static int is_report(const struct dirent *entry)
{
	return !fnmatch("*.json", entry->d_name, FNM_PERIOD) ||
	       !fnmatch("*.jsonl", entry->d_name, FNM_PERIOD);
}

size_t results_load_directory(struct results *results, const char *path)
{
	const char *slash = *path && path[strlen(path) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(path, &entries, is_report, versionsort);

	if (count < 0)
		die("cannot read the directory %s: %s", path, strerror(errno));
	for (int i = 0; i < count; i++) {
		char *file = must_format("%s%s%s", path, slash,
					 entries[i]->d_name);

		results_load(results, file);
		free(file);
		free(entries[i]);
	}
	free(entries);
	return count;
}

void results_load_operand(struct results *results, const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status) ||
	    !S_ISDIR(status.st_mode))
		results_load(results, path);
	else if (!results_load_directory(results, path))
		die("the directory %s has no *.json file; name the reports themselves",
		    path);
}

int next_option_among(int argc, char **argv, const char *shorts,
		      const struct option *longs, struct strings *operands)
{
	while (optind < argc) {
		int before = optind;
		int option = next_option(argc, argv, shorts, longs);

		if (option != -1)
			return option;
		if (optind == before)
			strings_add(operands, text_copy(argv[optind++]));
		else /* It passed a "--". */
			while (optind < argc)
				strings_add(operands,
					    text_copy(argv[optind++]));
	}
	return -1;
}

void choose_format(struct results_style *style, int option, const char *value)
{
	enum results_format format = option == 'j' ? RESULTS_JSON : RESULTS_CSV;

	if (style->format != RESULTS_TEXT && style->format != format)
		die("-j and -x exclude each other; choose one");
	style->format = format;
	if (format == RESULTS_CSV)
		style->separator = parse_separator(value);
}
