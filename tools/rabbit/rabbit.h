/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of rabbit that measure, and that keep a run in a directory. run.h has
 * those that describe a run and show it.
 */
#ifndef TOOLS_RABBIT_H
#define TOOLS_RABBIT_H

#include "../lib/measure/measurement.h"
#include "run.h"

/* options.c */

struct options {
	char **command;
	const char *summary, *plot; /* a directory, in place of a command */

	struct event_list events, metrics;
	unsigned int groups; /* a bit for each of groups[] */

	bool machine, command_only;
	struct cpu_list *cpus; /* of -cpus, or NULL */
	const char *cpus_text; /* the same, as it was typed */
	struct cgroup_choice cgroups; /* at most one */

	uint64_t sample, rotate, flush;
	const char *output;
	bool overwrite, strict;
};

/* Dies of a bad option, or of options that conflict. */
void options_parse(struct options *parsed, int argc, char **argv);

/* group.c */

/* A ready-made list, for -group. What a machine lacks of it is left out. */
struct group {
	const char *name;
	const char *events, *metrics;
};

#define GROUP_NAMES "default, cache, tlb, branch, memory, all"
#define DEFAULT_GROUP (1U << 0)

extern const struct group groups[];
extern const size_t nr_groups;

/*
 * Returns a bit for each group in a comma-separated list, or dies of an unknown
 * one.
 */
unsigned int groups_parse(const char *list);

/* lease.c and meter.c */

/*
 * What counts during a run. The lease's events are the run's first columns, and
 * those of @socket_mask follow.
 */
struct meter {
	struct selection selection;
	/* The sockets' events that this machine has. */
	unsigned int socket_mask;
	struct target target;
	struct measurement measurement;

	/*
	 * Unless the module rotates the sets, we do, in rounds that give each one
	 * turn.
	 */
	uint32_t nr_sets; /* 0 if we do not */
	uint32_t order[PMC_MAX_SETS]; /* of this round */
	uint32_t turn; /* the index there of the set that is counting */
	unsigned short seed[3];
	/* What each event has counted that is in no sample yet. */
	struct pmc_value unsampled[PMC_MAX_EVENTS];
};

/*
 * Forks the command's process and takes the counters, or dies. Neither is started.
 * What had to be left out is noted in @run.
 */
void meter_open(struct meter *meter, const struct options *options,
		struct run *run);
/* Makes it our job to rotate the lease's sets. */
void meter_rotate_sets(struct meter *meter);
/*
 * Fills @sample with what has been counted since the last. With @rotate, the next
 * set takes over.
 */
void meter_sample(struct meter *meter, const struct run *run,
		  struct span *sample, bool rotate);

/* describe.c */

/* Fills in all that is known of @run before the command starts. */
void describe_run(struct run *run, const struct options *options,
		  const struct meter *meter);

/* staging.c */

/*
 * A temporary directory within a run's, where files wait to be kept or thrown away.
 */
struct staging {
	int parent, fd;
	char name[32]; /* empty while there is none */
};

/* Makes PURPOSE-PID in the directory @parent, or returns false with errno set. */
bool staging_create(struct staging *staging, int parent, const char *purpose);
/*
 * These move a file from the parent or to it, and replace any of that name. A
 * missing file is no failure.
 */
bool staging_move_in(const struct staging *staging, const char *name);
bool staging_move_out(const struct staging *staging, const char *name);
/* Removes the directory, with whatever files it still has. */
void staging_remove(struct staging *staging);

/* directory.c */

struct directory {
	char *path;
	int fd;
	bool made; /* by us */
	/* Descriptors of run.txt and the other two. */
	int record, samples, summary;
	/*
	 * With -overwrite, until the command runs: the earlier run, and its locked
	 * record.
	 */
	struct staging earlier;
	int earlier_record;

	struct draft rows; /* of samples.csv, waiting to be written */
	uint64_t nr_waiting, nr_written;
	off_t size; /* of samples.csv */
	int error; /* the errno that stopped the samples from being written, or 0 */
};

/* Closes @draft, writes it to @fd and frees it. Returns false with errno set. */
bool write_draft(int fd, struct draft *draft);
/* Creates a file in the directory @fd. If it exists, returns -1 and sets errno. */
int new_file_in(int fd, const char *name);
bool directory_has(const struct directory *directory, const char *name);

/*
 * Begins the files of a run, or dies. If we exit before directory_keep(), they are
 * removed and any earlier run is put back.
 */
void directory_create(struct directory *directory,
		      const struct options *options,
		      const struct series *series);
/* Call it once the command is running. The earlier run is then removed for good. */
void directory_keep(struct directory *directory);
/*
 * Adds the newest @sample of @series, and writes the rows out if @flush are
 * waiting.
 */
void directory_add(struct directory *directory, const struct series *series,
		   const struct span *sample, uint64_t flush);
/*
 * Writes the rows that are waiting. After a failure it complains, and writes no
 * more.
 */
void directory_flush(struct directory *directory);
/*
 * Completes and closes the files. Returns false if any of the run could not be
 * written.
 */
bool directory_finish(struct directory *directory, const struct run *run,
		      const struct draft *summary);
/* Reads an earlier run, for -summary or -plot. Dies if it cannot be used at all. */
void directory_read(struct directory *directory, const char *path,
		    struct run *run, struct series *series);

/* draw.c */

/* Returns the name of each plot, script and file of points in turn, and then NULL. */
const char *plots_file(size_t index);
/*
 * Writes all those files anew. If that fails it complains, and earlier pictures
 * stay.
 */
bool plots_draw(const struct directory *directory, const struct series *series);

#endif /* TOOLS_RABBIT_H */
