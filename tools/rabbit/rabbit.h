/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of rabbit that measure, and that keep a run in a directory. */
#ifndef TOOLS_RABBIT_H
#define TOOLS_RABBIT_H

#include <pmcdev/plan.h>

#include "../lib/child.h"
#include "../lib/socket.h"
#include "run.h"

/* options.c */

struct options {
	char **command;
	const char *summary, *plot; /* a directory, in place of a command */

	struct texts events, metrics; /* comma-separated lists */
	unsigned int groups; /* a bit for each of groups[] */

	bool machine, command_only;
	const char *cpus_text;
	struct cpu_list cpus;

	uint64_t sample, rotate, flush;
	const char *output;
	bool overwrite, strict;
};

void options_parse(struct options *parsed, int argc, char **argv);

/* group.c */

/* A ready-made list. What a machine lacks of it is left out. */
struct group {
	const char *name;
	const char *events, *metrics;
	unsigned int sockets; /* SOCKET_BIT() */
};

#define GROUP_NAMES "default, cache, tlb, branch, memory, all"
#define DEFAULT_GROUP (1U << 0)

extern const struct group groups[];
extern const size_t nr_groups;

/* A mask of the groups in a comma-separated list. */
unsigned int groups_parse(const char *list);

/* meter.c */

struct meter {
	struct pmc_info info;
	pmc_plan_t *plan;
	int fd; /* the lease, whose events are the first columns */
	bool whole_machine;
	struct records now, before;
	uint64_t sampled; /* when last, by now_ns() */

	/* Then come the sockets' events. */
	struct sockets *sockets;
	unsigned int socket_mask;
	struct socket_count socket_before[NR_SOCKET_EVENTS];

	/* The sets in the order of this round, if it is we who select them. */
	uint32_t order[PMC_MAX_SETS];
	uint32_t nr_sets, turn;
	unsigned short seed[3];
};

void meter_start(struct meter *meter);
void meter_stop(struct meter *meter);
/*
 * Fills @sample with what has been counted since the last. With @rotate the
 * next set takes over. Returns false once the lease has been revoked.
 */
bool meter_sample(struct meter *meter, const struct run *run,
		  struct span *sample, bool rotate);
void meter_close(struct meter *meter);

/* lease.c */

/* Takes the counters, stopped, and notes in @run what it had to leave out. */
void meter_open(struct meter *meter, const struct options *options, pid_t child,
		struct run *run);

/* describe.c */

/* The counts that a column has to one unit of @event. */
uint64_t socket_divisor(enum socket_event event);
void describe_run(struct run *run, const struct options *options,
		  const struct meter *meter);

/* annex.c */

/* A directory within a run's, where files wait to be kept or thrown away. */
struct annex {
	int parent, fd;
	char name[32]; /* empty while there is none */
};

/* Makes PURPOSE-PID in @parent, or returns false with errno set. */
bool annex_create(struct annex *annex, int parent, const char *purpose);
/* Move a file into it or out, over any other. A missing file is no failure. */
bool annex_take(const struct annex *annex, const char *name);
bool annex_give(const struct annex *annex, const char *name);
/* With whatever files it still has. */
void annex_remove(struct annex *annex);

/* directory.c */

struct directory {
	char *path;
	int fd;
	bool made; /* by us */
	int record, samples, summary;
	/* With -overwrite, until the command runs: the earlier run, and its lock. */
	struct annex earlier;
	int earlier_record;

	struct draft rows; /* that wait to be written */
	uint64_t nr_waiting, nr_written;
	off_t size; /* of the samples' file */
	int error; /* that stopped the samples from being written */
};

/* Closes @draft, writes it and frees it. */
bool write_draft(int fd, struct draft *draft);

bool directory_has(const struct directory *directory, const char *name);
/* In the directory @fd. Returns -1 and sets errno if it exists. */
int new_file_in(int fd, const char *name);
/* Until directory_keep(), an exit undoes this and puts an earlier run back. */
void directory_create(struct directory *directory,
		      const struct options *options,
		      const struct series *series);
/* The command is running, so the new run takes the earlier one's place. */
void directory_keep(struct directory *directory);
/* Adds the newest sample of @series, and writes every @flush of them. */
void directory_add(struct directory *directory, const struct series *series,
		   const struct span *sample, uint64_t flush);
void directory_flush(struct directory *directory);
/* Returns false if anything of the run could not be written. */
bool directory_finish(struct directory *directory, const struct run *run,
		      const struct draft *summary);
void directory_read(struct directory *directory, const char *path,
		    struct run *run, struct series *series);

/* draw.c */

/* The names of the plots, their scripts and their data; NULL after the last. */
const char *plots_file(size_t index);
/* Writes them anew. If that fails it complains, and earlier pictures stay. */
bool plots_draw(const struct directory *directory, const struct series *series);

#endif /* TOOLS_RABBIT_H */
