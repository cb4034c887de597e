// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a CPU's events and metrics from a directory of the vendors' lists.  It may be
 * Linux's tools/perf/pmu-events/arch/x86, or Intel's perfmon repository.  Both have a
 * mapfile.csv, whose rows give a pattern for CPUs and where their lists are: in Linux
 * a directory of files, and in Intel's a single file.
 */
#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import.h"

#define MAPFILE "mapfile.csv"
#define IN_LINUX "tools/perf/pmu-events/arch/x86"
/* The largest that is published has under 4 MiB. */
#define MAX_LIST_SIZE (64 << 20)

/* The columns of the map.  Only Intel's has the last three. */
enum column {
	COLUMN_CPUS,
	COLUMN_VERSION,
	COLUMN_FILE,
	COLUMN_TYPE,
	COLUMN_CORE_TYPE,
	COLUMN_CORE_MODEL,
	COLUMN_ROLE,
	NR_COLUMNS
};

/* The side registers, by their addresses. */
#define MSR_OFFCORE_0 0x1a6
#define MSR_OFFCORE_1 0x1a7
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7

/* Returns the text of a file, to free, or dies. */
static char *read_text(const char *path)
{
	struct stat file;
	char *text;
	FILE *in;

	if (!stat(path, &file) &&
	    (!S_ISREG(file.st_mode) || file.st_size > MAX_LIST_SIZE))
		die("'%s' is not a plain file of up to 64 MiB; get the lists again",
		    path);
	in = fopen(path, "re");
	if (!in || fstat(fileno(in), &file))
		die("cannot read '%s': %s; get the lists again", path,
		    strerror(errno));
	text = must_calloc(file.st_size + 1, 1);
	if (fread(text, 1, file.st_size, in) != (size_t)file.st_size ||
	    strlen(text) != (size_t)file.st_size)
		die("'%s' is not text in UTF-8; get the lists again", path);
	fclose(in);
	return text;
}

/* A member that is left out is 0. */
static uint64_t number_of(const char *path, const json_t *object,
			  const char *key)
{
	uint64_t number = 0;

	if (json_object_get(object, key) &&
	    !read_number(string_of(object, key), &number))
		die("%s: event '%s' has a bad %s; get the lists again", path,
		    string_of(object, "EventName"), key);
	return number;
}

/* Returns a mask of those in a @list such as "0,1,2", and 0 for "Fixed counter 1". */
static uint64_t counters_of(const char *list)
{
	uint64_t mask = 0, number;

	while (read_number(list, &number) && number < PMC_FIXED_BASE) {
		mask |= 1ULL << number;
		list += strcspn(list, ",");
		list += strspn(list, ", ");
	}
	return mask;
}

static void add_event(struct catalog *catalog, const char *path,
		      const json_t *object, enum vendor_role role)
{
	uint64_t msr = number_of(path, object, "MSRIndex");
	struct fields fields = {
		.event = number_of(path, object, "EventCode"),
		.umask = number_of(path, object, "UMask") |
			 number_of(path, object, "UMaskExt") << 8,
		.cmask = number_of(path, object, "CounterMask"),
		.edge = number_of(path, object, "EdgeDetect"),
		.invert = number_of(path, object, "Invert"),
		.equal = number_of(path, object, "Equal"),
		.counters = counters_of(string_of(object, "Counter")),
	};

	if (number_of(path, object, "AnyThread"))
		fields.need = NEEDS_ANY_THREAD;
	else if (msr == MSR_LOAD_LATENCY)
		fields.need = NEEDS_PEBS;
	else if (msr == MSR_OFFCORE_0 || msr == MSR_OFFCORE_1 ||
		 msr == MSR_FRONTEND)
		fields.side = number_of(path, object, "MSRValue");
	else if (msr)
		fields.need = NEEDS_OTHER_REGISTER;
	catalog_add_event(catalog, object, role, &fields);
}

/* @role is that of the entries that name none. */
static void read_list(struct catalog *catalog, const char *path,
		      enum vendor_role role)
{
	char *text = read_text(path);
	json_error_t error;
	json_t *root = json_loads(pmcs_lines_begin(text), 0, &error), *object;
	const json_t *entries = json_object_get(root, "Events") ?: root;
	size_t index;

	if (!root)
		die("%s:%d: %s; get the lists again", path, error.line,
		    error.text);
	json_array_foreach(entries, index, object) {
		enum vendor_role own = role_of(string_of(object, "Unit")) ?:
									    role;

		if (*string_of(object, "MetricName"))
			catalog_add_metric(catalog, object,
					   own == NR_ROLES ? ROLE_ANY : own);
		else if (own != NR_ROLES && *string_of(object, "EventName"))
			add_event(catalog, path, object, own);
	}
	json_decref(root);
	free(text);
}

static int is_list(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && !strcmp(dot, ".json");
}

/*
 * Linux's patterns for AMD take in models that were not yet made, and a few of those
 * turned out to be of another generation.  Where we know it, that decides.
 */
static void read_linux_row(struct catalog *catalog, const char *name)
{
	bool is_zen = !strncmp(name, "amdzen", strlen("amdzen")) &&
		      !strncmp(catalog->core, "Zen ", strlen("Zen "));
	char *directory = must_format(
		"%s/%s%s", catalog->source, is_zen ? "amdzen" : name,
		is_zen ? catalog->core + strlen("Zen ") : "");
	struct dirent **entries;
	int count = scandir(directory, &entries, is_list, alphasort);

	if (count < 0)
		die("cannot read '%s': %s; get newer lists", directory,
		    strerror(errno));
	for (int i = 0; i < count; i++) {
		char *path = must_format("%s/%s", directory,
					 entries[i]->d_name);

		read_list(catalog, path, ROLE_ANY);
		free(path);
		free(entries[i]);
	}
	free((void *)entries);
	free(directory);
}

/* Beside DIR/NAME.json, Intel has its metrics in perf's form as DIR/perf/NAME_perf.json. */
static void read_intel_row(struct catalog *catalog,
			   const char *const row[NR_COLUMNS])
{
	static const char *const roles[NR_ROLES] = { "", "Core", "Atom",
						     "LowPower_Atom" };
	const char *file = row[COLUMN_FILE], *name = strrchr(file, '/') + 1;
	bool is_metrics = !strcmp(row[COLUMN_TYPE], "metrics");
	enum vendor_role role = ROLE_ANY;
	char *path;

	while (role < NR_ROLES &&
	       !pmcs_same_name(roles[role], row[COLUMN_ROLE]))
		role++;
	if (role == NR_ROLES ||
	    !pmcs_has_word("core hybridcore metrics", row[COLUMN_TYPE]))
		return;
	if (is_metrics)
		path = must_format("%s%.*sperf/%.*s_perf.json", catalog->source,
				   (int)(name - file), file,
				   (int)strcspn(name, "."), name);
	else
		path = must_format("%s%s", catalog->source, file);
	if (!is_metrics || !access(path, F_OK))
		read_list(catalog, path, role);
	free(path);
}

/* A pattern is for VENDOR-FAMILY-MODEL, or for that with -STEPPING. */
static bool is_for(const char *pattern, const struct vendor_cpu *cpu)
{
	char *whole = must_format("^(%s)$", pattern), id[64];
	bool found = false;
	regex_t regex;

	if (!regcomp(&regex, whole, REG_EXTENDED | REG_NOSUB | REG_ICASE)) {
		for (int digits = 1; digits <= 2; digits++) {
			snprintf(id, sizeof(id), "%s-%u-%0*X", cpu_maker(cpu),
				 cpu->family, digits, cpu->model);
			found |= !regexec(&regex, id, 0, NULL, 0);
			pmcs_append(id, sizeof(id), "-%X", cpu->stepping);
			found |= !regexec(&regex, id, 0, NULL, 0);
		}
		regfree(&regex);
	}
	free(whole);
	return found;
}

/* Cuts @line up in place.  A spreadsheet may have put a cell in quotes. */
static void split_row(char *line, const char *row[NR_COLUMNS])
{
	for (int i = 0; i < NR_COLUMNS; i++) {
		char *cell = strsep(&line, ",");

		row[i] = "";
		if (!cell)
			continue;
		cell += strspn(cell, BLANKS "\"");
		cell[pmcs_trimmed(cell, strcspn(cell, "\""))] = '\0';
		row[i] = cell;
	}
}

/* Returns the path of the map, and sets the catalog's source to its directory. */
static char *find_map(struct catalog *catalog, const char *directory)
{
	static const char *const places[] = { ".", IN_LINUX };

	if (access(directory, X_OK))
		die("cannot open the directory '%s': %s", directory,
		    strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *place = must_format("%s/%s", directory, places[i]);
		char *path = must_format("%s/" MAPFILE, place);

		catalog->source = access(path, F_OK) ? NULL :
						       realpath(place, NULL);
		free(place);
		free(path);
		if (catalog->source)
			return must_format("%s/" MAPFILE, catalog->source);
	}
	die("'%s' has no " MAPFILE "; give Linux's source or its " IN_LINUX
	    ", or Intel's perfmon repository",
	    directory);
}

void lists_read(struct catalog *catalog, const char *directory)
{
	char *path = find_map(catalog, directory), *map = read_text(path);
	const struct vendor_cpu *cpu = &catalog->cpu;

	for (char *rest = pmcs_lines_begin(map); *rest;) {
		const char *row[NR_COLUMNS];

		split_row(pmcs_lines_next(&rest), row);
		if (!*row[COLUMN_FILE] || !is_for(row[COLUMN_CPUS], cpu))
			continue;
		if (*row[COLUMN_FILE] == '/') {
			read_intel_row(catalog, row);
			continue;
		}
		/* In Linux's map, later rows are for whatever the first leaves. */
		read_linux_row(catalog, row[COLUMN_FILE]);
		break;
	}
	if (!catalog->events.count)
		die("%s leads to no events for %s-%u-%X-%X; get newer lists, and keep their commas",
		    path, cpu_maker(cpu), cpu->family, cpu->model,
		    cpu->stepping);
	free(map);
	free(path);
}
