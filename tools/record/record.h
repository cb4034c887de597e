/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev record. */
#ifndef TOOLS_RECORD_H
#define TOOLS_RECORD_H

#include <limits.h>

#include <pmcdev/ring.h>

#include "../lib/target.h"
#include "../lib/profile/profile.h"

/* options.c */

struct record_options {
	char events[MAX_SAMPLED][PMC_NAME_SIZE];
	uint32_t nr_events;
	uint64_t period;
	uint32_t event_flags; /* PMC_EVENT_*, but for the modes */

	char **command; /* NULL if there is none */
	struct target target;
	bool quiet, strict;

	uint64_t delay, duration; /* nanoseconds; 0 if not given */
	uint32_t pages;
	char output[PATH_MAX];
};

void record_parse_options(struct record_options *parsed, int argc, char **argv);

/* file.c */

#define BATCH_SIZE (256 << 10)

struct writer {
	size_t used; /* of the batch */
	uint64_t samples;
	bool call_chains;
	int fd;
	int error; /* of the write that failed; the rest are dropped */
	const char *path;
	bool removed; /* by somebody else, before it was closed */
	bool created;
	char *earlier; /* where the file that had the path waits, or NULL */
	struct table binaries; /* of struct binary */
	struct prologue prologue;
	_Alignas(8) char batch[BATCH_SIZE];
};

/* Sets an earlier file aside and writes a valid, empty recording, or dies. */
void writer_open(struct writer *writer, const char *path,
		 const struct pmc_event *events, uint32_t nr_events);
/* Until the next: if a write has failed, puts the earlier file back and dies. */
void writer_check(struct writer *writer);
/* One of these follows: the earlier file becomes PATH.old, or is put back. */
void writer_keep(struct writer *writer, bool quiet);
void writer_discard(struct writer *writer);
/* Returns a record of zeros, with its header, to fill before the next call. */
void *writer_add(struct writer *writer, uint32_t type, uint16_t misc,
		 size_t size);
/* Takes the batch to the file, where it outlives us. */
void writer_flush(struct writer *writer);
/* Adds the features, and marks the recording as finished. */
void writer_close(struct writer *writer, char **argv);

/* entries.c: from what the module says to perf's records. */

struct binary {
	const char *path; /* NULL until it has been examined */
	struct build_id build_id;
	uint16_t mode; /* PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL */
};

/* Makes one pass over @rings. */
void write_entries(struct writer *writer, pmc_rings_t *rings);
void write_map(struct writer *writer, const struct pmc_map_entry *map,
	       const char *path, uint32_t cpu);
void write_task(struct writer *writer, const struct pmc_task_entry *task,
		uint32_t cpu);
void write_kernel_part(struct writer *writer, const struct kernel_part *part);
/* Takes the totals so far. */
void write_losses(struct writer *writer, uint64_t samples, uint64_t others);

/* proc.c: what was there before the lease. */

void describe_name(struct writer *writer, uint32_t pid, uint32_t tid);
/* Returns false if we may not see its mappings. */
bool describe_process(struct writer *writer, uint32_t pid);
/* Returns the number of processes for which that was so. */
size_t describe_all_processes(struct writer *writer);

/* features.c */

/* Returns what follows the records, to free, and sets its bits in @mask. */
char *features_build(const struct writer *writer, char **argv, uint64_t *mask,
		     size_t *size);

#endif /* TOOLS_RECORD_H */
