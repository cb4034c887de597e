/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev record. It turns the entries of the module's rings into
 * perf's records, and writes those to a perf.data file. lib/profile/format.h
 * describes that file, and unwind.h how stacks become call chains.
 */
#ifndef TOOLS_RECORD_H
#define TOOLS_RECORD_H

#include <limits.h>

#include <pmcdev/ring.h>

#include "../lib/measure/measurement.h"
#include "../lib/profile/tasks.h"

/* options.c */

struct record_options {
	struct event_list events;
	uint64_t period;
	uint32_t event_flags; /* PMC_EVENT_*, but for the modes */
	uint32_t all_mode; /* for selection_open_in_mode() */
	uint32_t stack_size; /* to copy and unwind; 0 for frame pointers */

	char **command; /* NULL if there is none */
	struct target target;
	bool quiet, strict, no_cache, dry_run;
	uint32_t priority; /* ours, under SCHED_FIFO; or 0 */

	uint64_t delay, duration; /* nanoseconds; 0 if not given */
	struct control control;
	uint32_t pages;
	uint64_t max_size; /* of the file; or 0 */
	char output[PATH_MAX];
};

extern const struct refusal record_refusals[];

/* Dies of a bad option, or of options that conflict. */
void record_parse_options(struct record_options *parsed, int argc, char **argv);

/* replay.c */

struct replay {
	struct queue queue;
	struct tasks tasks;
	uint64_t uncopied; /* samples that came without their stacks */
	/*
	 * Without unwinding, a sample is replayed only to learn what was sampled.
	 * This has a hash of the pages that need not be again; see is_news().
	 */
	uint64_t seen[1024];
	uint64_t generation; /* rises to make all of those stale */
};

struct writer;

void replay_init(struct writer *writer);
/*
 * These copy a record of a mapping, name or fork, and a sample, into the queue.  If
 * the writer unwinds, the sample is written when the queue passes it on.
 */
void replay_record(struct replay *replay,
		   const struct perf_event_header *record, uint64_t time);
void replay_sample(struct replay *replay, const struct pmc_sample *sample);

/* file.c */

#define BATCH_SIZE (256 << 10)

/* The recording. Records collect in the batch, and are written together. */
struct writer {
	size_t used; /* of the batch */
	uint64_t samples;
	bool call_chains;
	bool unwinds; /* the chains come from copies of the stack */
	int fd;
	int error; /* the errno of a write that failed; later ones are dropped */
	const char *path;
	bool removed; /* by somebody else, before it was closed */
	bool created;
	char *earlier; /* where the file that had the path waits, or NULL */
	struct table binaries; /* of struct binary */
	struct replay replay;
	struct prologue prologue;
	_Alignas(8) char batch[BATCH_SIZE];
};

/* Sets an earlier file aside and writes a valid, empty recording, or dies. */
void writer_open(struct writer *writer, const char *path,
		 const struct pmc_event *events, uint32_t nr_events,
		 uint32_t stack_size);
/*
 * If a write has failed, puts the earlier file back and dies. Use it only before
 * writer_keep().
 */
void writer_check(struct writer *writer);
/*
 * Once it is known whether the command runs, call one of these. The first renames
 * the earlier file to PATH.old. The second puts it back in place of the new one.
 */
void writer_keep(struct writer *writer, bool quiet);
void writer_discard(struct writer *writer);
/*
 * Appends a record of @size bytes, which is zeros but for its header. Fill it in
 * before the next call.
 */
void *writer_add(struct writer *writer, uint32_t type, uint16_t misc,
		 size_t size);
/*
 * Writes the batch to the file, which is then a valid recording even if we are
 * killed.
 */
void writer_flush(struct writer *writer);
/* Adds the features, and marks the recording as finished. */
void writer_close(struct writer *writer, char **argv);

/* mapped.c */

/* What we have of an image, from its first mapping until we exit. */
struct held_file {
	/* The binary, or for just-in-time code its process's /tmp; or -1. */
	int fd;
	bool is_sampled;
	struct rules *rules; /* NULL until a stack has led there */
};

/* Code that some process has mapped, as the recording describes it. */
struct binary {
	const char *path; /* NULL until it has been examined */
	union identity identity;
	bool has_build_id;
	uint16_t mode; /* PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL */
	struct held_file held;
	struct image *image; /* once its record has been written */
};

/* Both return an entry of @writer->binaries. */
struct binary *identify_mapped(struct writer *writer,
			       const struct pmc_map_entry *map,
			       const char *path);
struct binary *identify_kernel_part(struct writer *writer,
				    const struct kernel_part *part);

/* keep.c */

/* Copies what was sampled to the cache, and tells of a failure unless @quiet. */
void keep_sampled(const struct writer *writer, bool quiet);

/* entries.c: from what the module says to perf's records. */

/* Moves what is in @rings now to the recording, or to the replay's queue. */
void write_entries(struct writer *writer, pmc_rings_t *rings);
/* Writes a sample with these @count user frames, if the recording has call chains. */
void write_sample(struct writer *writer, const struct pmc_sample *sample,
		  const __u64 *frames, size_t count);
/* These two write the record of a mapping, and of a fork, exec, new name or exit. */
void write_map(struct writer *writer, const struct pmc_map_entry *map,
	       const char *path, uint32_t cpu);
void write_task(struct writer *writer, const struct pmc_task_entry *task,
		uint32_t cpu);
/* Writes a mapping for the kernel's image or for one of its modules. */
void write_kernel_part(struct writer *writer, const struct kernel_part *part);
/* Records any new losses, given how many entries the rings have lost in all. */
void write_losses(struct writer *writer, uint64_t samples, uint64_t others);

/* proc.c: the tasks that were running before the lease */

/* Writes the name that a thread has now. */
void describe_name(struct writer *writer, uint32_t pid, uint32_t tid);
/*
 * Writes the names of a process's threads, and its mappings. Returns false if we
 * may not see those.
 */
bool describe_process(struct writer *writer, uint32_t pid);
/* Does that for every process, and returns how many hid their mappings. */
size_t describe_all_processes(struct writer *writer);

/* features.c */

/*
 * Returns the *@size bytes that follow the records, to free. *@mask gets a bit for
 * each section.
 */
char *features_build(const struct writer *writer, char **argv, uint64_t *mask,
		     size_t *size);

#endif /* TOOLS_RECORD_H */
