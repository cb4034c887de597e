/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev report share.
 *
 * file.c reads the records of a recording in the order of time.  tasks.c follows
 * the forks and mappings among them, and so knows which binary was at each
 * address.  images.c names the functions in those binaries.  tally.c adds the
 * samples up, and table.c or data.c writes the sums.
 */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "support/notes.h"

#include "../lib/profile/profile.h"

/* The name of a function, library or task that we cannot name. */
#define UNKNOWN "[unknown]"

/* options.c */

/* What --sort can choose.  There is a row for each combination of their values. */
enum key {
	KEY_FUNCTION = 1 << 0,
	KEY_LIBRARY = 1 << 1,
	KEY_THREAD = 1 << 2,
	KEY_PROCESS = 1 << 3,
	KEY_COMM = 1 << 4,
	KEY_CPU = 1 << 5,
};

struct report_options {
	const char *input;
	const char *output; /* NULL for standard output */
	const char *event; /* NULL for all */
	unsigned int keys; /* KEY_* */
	size_t lines; /* the most rows for each event; 0 for all */
	struct format format;
	bool folded; /* write folded stacks, whatever @format says */
	const char *symfs, *debug_directory; /* NULL if not given */
	bool no_demangle, strict;
};

/* Fills in @parsed, with defaults for what is not given.  Dies of a bad option. */
void report_parse_options(struct report_options *parsed, int argc, char **argv);

/* main.c */

/* Adds a note to the report, unless it has that one.  Any note fails --strict. */
void note(const char *format, ...) PRINTF(1);

/* file.c */

struct recording {
	const char *path;
	FILE *file;
	struct prologue prologue;
	bool call_chains; /* its samples have them */
	bool truncated, damaged; /* as found by recording_read() */
};

/* Opens @path, or standard input for "-".  Dies unless its prologue is valid. */
void recording_open(struct recording *recording, const char *path);
/*
 * Calls @take for each valid sample, mapping, name and fork, in the order of
 * time.  The record is freed when @take returns.  Whatever is wrong with the
 * recording goes into notes.
 */
void recording_read(struct recording *recording,
		    void (*take)(void *context,
				 const struct perf_event_header *record),
		    void *context);

#define COMPLETE "complete"
/*
 * Names the worst that is wrong with a recording that has been read, or returns
 * COMPLETE.  docs/commands/report.md lists these statuses.
 */
const char *recording_status(const struct recording *recording);

/* symbols.c */

struct symbol {
	uint64_t start, end; /* they are equal if its size is not known */
	uint64_t limit; /* in that case, the furthest that it can reach */
	const char *name; /* as the linker has it */
	const char *shown; /* as the report has it; NULL until it is needed */
	bool is_global; /* which is preferred among symbols at one address */
};

struct symbols {
	struct symbol *all;
	size_t count;
};

/* Appends @symbol, with a copy of its name. */
void symbols_add(struct symbols *symbols, struct symbol symbol);
/*
 * Sorts them, and keeps one for each function.  Call it once, after all are
 * added.
 */
void symbols_sort(struct symbols *symbols);
/* Returns the symbol that covers @address, or NULL. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* Returns @name through intern(), demangled if it is one of C++. */
const char *demangle(const char *name);

/* elf.c */

/* Says that @size bytes at @offset in a file have @address among its symbols. */
struct segment {
	uint64_t offset, size, address;
};

/* Code that was mapped: one version of a binary, the kernel, or a module. */
struct image {
	const char *path; /* from intern() */
	union identity identity; /* as it was recorded */
	bool has_build_id, is_kernel;

	/*
	 * The rest is loaded when a name is first needed, and stays empty if
	 * that fails.
	 */
	bool loaded;
	struct symbols symbols;
	struct segment *segments;
	size_t nr_segments;
};

/*
 * Reads the symbols and segments of @image from @fd, which it closes.  Debug
 * files are looked for beside @path, in /usr/lib/debug, and in @debug_directory
 * unless that is NULL.  Returns NULL, or libdw's reason for failing.
 */
const char *elf_load(struct image *image, int fd, const char *path,
		     const char *debug_directory);

/* images.c */

/* Call this before the next two.  @options must last as long as they are used. */
void images_init(const struct report_options *options);
/* Returns the image that @record maps, which lasts until we exit. */
struct image *image_for(const struct map_record *record);
/* Names the function at @offset in @image, through intern(), or returns NULL. */
const char *image_function(struct image *image, uint64_t offset);

/* space.c */

/* The addresses from @start up to @end hold @image, from @offset on. */
struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	const char *library; /* the image's name in the report */
};

/* The address space of a process.  NULL is an empty one. */
struct space;

/*
 * Returns a copy of @space for a child, in constant time.  A later change to
 * either does not affect the other.
 */
struct space *space_share(struct space *space);
/* Frees whatever of @space no other process shares. */
void space_release(struct space *space);
/*
 * Adds the mapping @new, in place of whatever it overlaps.  Use the result
 * instead of @space from then on.
 */
struct space *space_map(struct space *space, struct mapping new);
/*
 * Returns the mapping at @address, which is valid until the next change; or
 * NULL.
 */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* tasks.c */

/*
 * Applies a record of a mapping, a name or a fork.  The next two calls answer as
 * of the latest record.
 */
void tasks_update(const struct perf_event_header *record);
/* Returns a thread's name, from intern(). */
const char *task_name(uint32_t tid);

/* Where an address is.  Both names are from intern(), and may be UNKNOWN. */
struct place {
	const char *function, *library;
};

/*
 * Looks @address up in process @pid, or in the kernel.  Unless @named is true,
 * the function is left unknown, and no binary has to be opened.
 */
struct place locate(uint32_t pid, uint64_t address, bool kernel, bool named);

/* tally.c */

/* What tells one row from another.  Members that --sort did not choose are 0. */
struct row_key {
	struct place place;
	const char *comm;
	uint32_t pid, tid;
	uint64_t cpu;
};

/* One line of the report.  A sample's "weight" is the events that it stands for. */
struct row {
	struct row_key key;
	const char *comm; /* the name to show for its task, or NULL */
	uint64_t samples, weight;
	uint64_t
		total; /* the weight, with that of the functions that it called */
	uint64_t last_sample; /* the number of the last sample in @total */
};

/* The sums for one event. */
struct tally {
	bool wanted; /* the report shows this event */
	uint64_t samples, weight;
	/*
	 * Its values are struct row.  With --folded they are weights instead,
	 * and its keys are the stacks as text.
	 */
	struct table rows;
};

struct report {
	struct report_options options;
	struct recording recording;
	struct tally tallies[MAX_SAMPLED]; /* as in the prologue's events */
	struct pmcs_notes notes;
};

/* Reads the open recording, and fills in the tallies that are wanted. */
void report_tally(struct report *report);
/*
 * Whether rows have a total.  That needs call chains, and rows of functions or
 * libraries.
 */
bool report_has_totals(const struct report *report);
/*
 * Returns an event's rows in an array to free: the heaviest first, and no more
 * than --lines allows.
 */
const struct row **report_rows(const struct report *report, uint32_t event,
			       size_t *count);
/* Returns @part as a percentage of @whole, or 0 if that is 0. */
double percent(uint64_t part, uint64_t whole);

/* table.c and data.c: each writes a tallied report in one format. */

void print_report_table(FILE *out, const struct report *report);
void print_report_csv(FILE *out, const struct report *report);
void print_report_json(FILE *out, const struct report *report);
void print_report_folded(FILE *out, const struct report *report);

#endif /* TOOLS_REPORT_H */
