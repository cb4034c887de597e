/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a recording's samples, with names, for pmcdev report, annotate, diff and
 * script.
 *
 * recording.c gives the records in the order of time.  stack.c follows the forks and
 * mappings among them, and turns each sample's addresses into frames.  What names
 * those is behind code.h.
 */
#ifndef TOOLS_LIB_SAMPLES_H
#define TOOLS_LIB_SAMPLES_H

#include "support/notes.h"

#include "../options.h"
#include "../profile/tasks.h"

/* The outermost frame of a stack that ends early. */
#define TRUNCATED "[truncated]"
#define INLINED_MARK " (inlined)"
#define FRAME_POINTERS_REMARK \
	"chains followed frame pointers, so code without those hides its callers"
#define NO_SOURCE_REMEDY "build it with -g, or install its debug package"

/* options.c */

/* Names that the user chose.  With none, any name will do. */
struct choice {
	struct chosen {
		const char *text;
		bool is_met; /* some sample has had it */
	} *names;
	size_t count;
};

/* The same for the ids of processes or threads. */
struct ids {
	uint32_t *at;
	size_t count;
};

/* The options that these commands share.  A program has one set of them. */
extern struct reading {
	const char *input; /* NULL for the default */
	const char *event; /* NULL if not given */
	const char *output; /* NULL for standard output */
	const char *symfs, *debug_directory; /* absolute, or NULL */
	struct choice comms, libraries, functions;
	struct ids pids, tids;
	struct cpu_list *cpus; /* NULL for all */
	uint64_t first_time, last_time; /* the latter is 0 if there is no end */
	bool only_named; /* a sample must be in a function that has a name */
	bool is_relative; /* the filters leave samples out of the sums too */
	uint32_t max_stack; /* the most addresses of a chain; 0 for all */
	bool whole_paths;
	bool no_demangle, no_inline, strict;
} reading;

void choose_input(const char *path);
void choose_event(const char *name);
void choose_symfs(const char *path);
void choose_debug_directory(const char *path);
/* Parses a percentage from 0 to 100, with or without its sign. */
double parse_percent(const char *what, const char *text);

/* filter.c.  docs/profiling.md tells which names fit. */

/* Adds the names in @list to a struct choice. */
void choose_names(void *choice, const char *list);
/* Adds one, which must last. */
void choice_add(struct choice *choice, const char *name);
/* These two take the values of --pid and --tid, and that of --time. */
void choose_ids(void *ids, const char *list);
void choose_time(const char *span);
bool is_chosen_comm(const char *comm);
/* Goes by the sample's task, CPU and time. */
bool is_chosen_record(const struct sample_record *record);
struct frame;
/* Goes by its own library and function, whatever its host's are. */
bool is_chosen_frame(const struct frame *frame);
/* Once all samples are read, remarks on each name that none of them had. */
void remark_on_filters(void);

/* clang-format off */
#define INPUT_OPTION							\
	{ 'i', "input", "FILE",						\
	  "The recording; `" DEFAULT_RECORDING "` by default, and `-` is standard input", \
	  OPT_CALL(choose_input), .complete = COMPLETE_FILE }
#define EVENT_OPTION(help)						\
	{ 'e', "event", "NAME", help,					\
	  OPT_CALL(choose_event), .complete = COMPLETE_CORE_EVENTS }
#define COMM_OPTION(letter)						\
	{ (letter), "comms", "LIST", "Only the samples of these commands",	\
	  OPT_CALL_WITH(choose_names, &reading.comms) },		\
	{ 0, "comm", ALIAS_OF("comms") }
#define LIBRARY_OPTION							\
	{ 'd', "dsos", "LIST",						\
	  "Only these libraries or programs, by path or by file name. Also `--library`", \
	  OPT_CALL_WITH(choose_names, &reading.libraries) },		\
	{ 0, "library", ALIAS_OF("dsos") }
#define FUNCTION_OPTION							\
	{ 'S', "symbols", "LIST",					\
	  "Only these functions, and what is inlined in them. Also `--function`", \
	  OPT_CALL_WITH(choose_names, &reading.functions) },		\
	{ 0, "function", ALIAS_OF("symbols") }
#define FILTER_OPTIONS COMM_OPTION('c'), LIBRARY_OPTION, FUNCTION_OPTION
#define WHEN_AND_WHERE_OPTIONS						\
	{ 0, "pid", "LIST", "Only the samples of these processes",	\
	  OPT_CALL_WITH(choose_ids, &reading.pids) },			\
	{ 0, "tid", "LIST", "Of these threads",				\
	  OPT_CALL_WITH(choose_ids, &reading.tids) },			\
	{ 'C', "cpu", "LIST", "Of these CPUs", OPT_CPUS(reading.cpus), .noun = "-C" }, \
	{ 0, "time", "START,END",					\
	  "Of this span, in the seconds that `pmcdev script` shows. Either end may be left out", \
	  OPT_CALL(choose_time) }
#define STRICT_OPTION							\
	{ 0, "strict", NULL,						\
	  "Exit with status 125 if a note says that samples or names are missing", \
	  OPT_FLAG(reading.strict) }
#define SYMBOL_OPTIONS							\
	{ .heading = "Symbols" },					\
	{ 0, "symfs", "DIR",						\
	  "The binaries are under DIR: a container's root, or a copy from another machine", \
	  OPT_CALL(choose_symfs), .complete = COMPLETE_DIRECTORY },	\
	{ 0, "debug-dir", "DIR",					\
	  "Look for debug files there as well as in `/usr/lib/debug`",	\
	  OPT_CALL(choose_debug_directory), .complete = COMPLETE_DIRECTORY }, \
	{ 0, "no-demangle", NULL,					\
	  "Leave C++ and Rust names as the linker has them",		\
	  OPT_FLAG(reading.no_demangle) }
#define NO_INLINE_OPTION						\
	{ 0, "no-inline", NULL, "Give inlined functions no frames of their own", \
	  OPT_FLAG(reading.no_inline) }
/* clang-format on */

/* output.c */

/* What the user should know, each once.  Add to it only through the next two. */
extern struct pmcs_notes notes;

/* Says that samples or names are missing, which fails --strict. */
void note(const char *format, ...) PRINTF(1);
/* The same for what does not. */
void remark(const char *format, ...) PRINTF(1);
/* Makes later notes begin with a recording's @path, or with nothing for NULL. */
void notes_are_about(const char *path);
/* Prints them for the top of a table, where head(1) leaves them. */
void print_notes(FILE *out);
/* Ends a table with a line that says so, if the counts are not from silicon. */
void print_if_virtual(FILE *out, const struct prologue *prologue);

/*
 * Has @print write to reading.output, where an earlier file stays until the new one
 * is complete, or to standard output.  Then, unless it @shows_notes, tells of those
 * on standard error.  Dies if that fails, or if there is a note for --strict.
 */
void write_output(void (*print)(FILE *out), bool shows_notes);

/* Returns @part as a percentage of @whole, or 0 if that is 0. */
double percent(uint64_t part, uint64_t whole);
/* Returns a source file's @path, without the current directory if it lies there. */
const char *short_path(const char *path);

/* recording.c */

/* A sample's "weight" is the events that it stands for. */
struct sum {
	uint64_t samples, weight;
};

static inline void sum_add(struct sum *sum, const struct sample_record *record)
{
	sum->samples++;
	sum->weight += record->period;
}

struct recording {
	const char *path;
	FILE *file;
	struct prologue prologue;
	bool call_chains; /* its samples have them */
	bool by_frame_pointers; /* and they were not unwound */

	/* The rest is filled in as it is read. */
	bool truncated, damaged;
	struct sum sums
		[MAX_SAMPLED]; /* for each event, whatever the filters say */
};

/*
 * Opens @path; standard input for "-", and the default for NULL.  Dies unless its
 * prologue is valid, or if reading.output is any recording, which writing would destroy.
 */
void recording_open(struct recording *recording, const char *path);
/* Returns the index of the event called @name, or dies. */
uint32_t recording_event(const struct recording *recording, const char *name);
/* Returns that of reading.event, or else 0, and says if there are others to choose. */
uint32_t recording_one_event(const struct recording *recording);
/* Remarks on it, if the callers in its chains may be missing with no sign of that. */
void remark_on_frame_pointers(const struct recording *recording);
/*
 * Calls @take for each valid sample, mapping, name and fork, in the order of
 * time.  The record is freed when @take returns.  Whatever is wrong with the
 * recording goes into notes.
 */
void recording_read(struct recording *recording,
		    void (*take)(void *context, const void *record),
		    void *context);

#define COMPLETE "complete"
/*
 * Names the worst that is wrong with a recording that has been read, or returns
 * COMPLETE.  docs/commands/report.md lists these statuses.
 */
const char *recording_status(const struct recording *recording);

/* stack.c */

/* How much to find out about each address.  Each step costs more. */
enum detail {
	DETAIL_LIBRARY, /* no binary is opened, and each function is UNKNOWN */
	DETAIL_FUNCTION,
	DETAIL_SOURCE, /* also lines and inlined functions */
};

/*
 * One function's part in one address.  Where calls were inlined, an address has
 * several.  Frames last until we exit, and their texts are from intern().
 */
struct frame {
	const char *function, *library; /* either can be UNKNOWN */
	const char *file; /* of the source, or NULL */
	uint32_t line;
	bool is_kernel;
	/* It, or a function that it is inlined in, passes the filters. */
	bool is_chosen;
	/* The frame of the function that it is inlined in, or NULL. */
	const struct frame *host;

	struct image *image; /* NULL if nothing was mapped there */
	uint64_t offset; /* in that */
	/* As its symbols have it, and the extent there of the outermost function. */
	uint64_t address, start, end;
};

struct sample {
	const struct sample_record *record;
	uint32_t event; /* its index in the prologue */
	const char *comm, *process_comm; /* of its thread, and of the first */
	size_t depth; /* at least 1 */
	/* Innermost first.  Those that are inlined come before their hosts. */
	struct level {
		const struct frame *frame;
		uint64_t address; /* as the task saw it */
	} *stack;
};

#define ALL_EVENTS UINT32_MAX

struct reader {
	struct recording *recording;
	uint32_t event; /* the only one to take, or ALL_EVENTS */
	enum detail detail; /* the same for all of a program's readers */
	bool wants_callers; /* or else a stack has only the sampled address */
	/* Gets each sample that has a chosen frame.  It lasts for the call. */
	void (*take)(void *context, const struct sample *sample);
	void *context;
};

/* Reads an open recording to its end.  Returns false if the filters left no sample. */
bool read_samples(const struct reader *reader);
/*
 * Returns the outermost of @frame and its hosts that is chosen: the one to which a
 * table of functions gives a sample.  Returns @frame if none is.
 */
const struct frame *chosen_host(const struct frame *frame);

/* code.c */

/* Returns the innermost frame at @offset in @mapping's image. */
const struct frame *frame_at(const struct mapping *mapping, uint64_t offset,
			     enum detail detail);
/* Opens the version of a binary or the vDSO that was recorded, or returns -1. */
int image_open(const struct image *image);

#endif /* TOOLS_LIB_SAMPLES_H */
