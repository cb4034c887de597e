/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev report. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "../lib/profile/profile.h"

#define UNKNOWN "[unknown]"

/* options.c */

enum key {
	KEY_FUNCTION = 1 << 0,
	KEY_LIBRARY = 1 << 1,
	KEY_THREAD = 1 << 2,
	KEY_PROCESS = 1 << 3,
	KEY_COMM = 1 << 4,
	KEY_CPU = 1 << 5,
};

struct report_options {
	const char *input, *output;
	const char *event; /* NULL for all */
	unsigned int keys; /* KEY_* */
	size_t lines; /* for each event */
	struct format format;
	bool folded; /* in place of that format */
	const char *symfs, *debug_directory;
	bool no_demangle, strict;
};

void report_parse_options(struct report_options *parsed, int argc, char **argv);

/* main.c */

/* Something that a reader should know, and that --strict does not accept. */
void note(const char *format, ...) PRINTF(1);

/* file.c */

struct recording {
	const char *path;
	FILE *file;
	struct prologue prologue;
	bool call_chains;
	bool truncated, damaged;
};

/* Dies unless the prologue is sound. */
void recording_open(struct recording *recording, const char *path);
/* Hands over, in the order of time, the records that are whole and in shape. */
void recording_read(struct recording *recording,
		    void (*take)(void *context,
				 const struct perf_event_header *record),
		    void *context);

#define COMPLETE "complete"
/* COMPLETE, or the worst that is wrong with it. */
const char *recording_status(const struct recording *recording);

/* symbols.c */

struct symbol {
	uint64_t start, end; /* the same if the size is not known */
	uint64_t limit; /* where such a one ends at the latest */
	const char *name;
	const char *shown; /* NULL until it is first found */
	int rank; /* the highest of those at one address is kept */
};

struct symbols {
	struct symbol *all;
	size_t count;
};

void symbols_add(struct symbols *symbols, struct symbol symbol);
/* Once, between adding and finding. */
void symbols_sort(struct symbols *symbols);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
const char *demangle(const char *name);

/* elf.c */

struct segment {
	uint64_t offset, size, address;
};

/* One version of a binary, or a part of the kernel. */
struct image {
	const char *path; /* from intern() */
	union identity identity;
	bool has_build_id, is_kernel;

	bool loaded;
	struct symbols symbols;
	struct segment *segments; /* from offsets to the symbols' addresses */
	size_t nr_segments;
};

/* Fills the symbols and segments, and closes @fd. Returns NULL, or why not. */
const char *elf_load(struct image *image, int fd, const char *path,
		     const char *debug_directory);

/* images.c */

void images_init(const struct report_options *options);
struct image *image_for(const struct map_record *record);
/* The function at @offset of @image, or NULL. Equal names are one pointer. */
const char *image_function(struct image *image, uint64_t offset);

/* space.c: an address space. NULL is an empty one. */

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	const char *library;
};

struct space;

/* For a fork. It copies nothing, and either can then change by itself. */
struct space *space_share(struct space *space);
void space_release(struct space *space);
/* Returns @space, which it takes over, with @new in place of what that covers. */
struct space *space_map(struct space *space, struct mapping new);
/* NULL if nothing is there. Valid until the next change. */
const struct mapping *space_find(const struct space *space, uint64_t address);

/* tasks.c: the tasks and their mappings, as of the last record. */

void tasks_update(const struct perf_event_header *record);
const char *task_name(uint32_t tid);

struct place {
	const char *function, *library; /* from intern() */
};

/* With @named false, the function is left unknown and no binary is opened. */
struct place locate(uint32_t pid, uint64_t address, bool kernel, bool named);

/* tally.c */

/* What is not sorted by is 0. */
struct row_key {
	struct place place;
	const char *comm;
	uint32_t pid, tid;
	uint64_t cpu;
};

struct row {
	struct row_key key;
	const char *comm;
	uint64_t samples, weight;
	uint64_t total; /* the weight with that of the functions it called */
	uint64_t last_sample; /* to be added to the total */
};

struct tally {
	bool wanted;
	uint64_t samples, weight;
	struct table rows; /* of struct row; or of weights, by folded stack */
};

struct report {
	struct report_options options;
	struct recording recording;
	struct tally tallies[MAX_SAMPLED];
	struct table notes;
};

void report_tally(struct report *report);
/* Whether rows have a total beside their own weight. */
bool report_has_totals(const struct report *report);
/* The heaviest first, and no more than were asked for; an array to free. */
const struct row **report_rows(const struct report *report, uint32_t event,
			       size_t *count);
double percent(uint64_t part, uint64_t whole);

/* table.c and data.c */

void print_report_table(FILE *out, const struct report *report);
void print_report_csv(FILE *out, const struct report *report);
void print_report_json(FILE *out, const struct report *report);
void print_report_folded(FILE *out, const struct report *report);

#endif /* TOOLS_REPORT_H */
