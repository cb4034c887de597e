/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of a recording, which pmcdev record writes and lib/samples reads.
 * It is perf's perf.data, so perf reads it too:
 *
 *	struct prologue | records | perf's feature sections
 *
 * The "prologue" is all that comes before the records.  It has perf's header and
 * attributes, and between them, where perf does not look, a summary of our own.
 * It is rewritten after each batch of records, and describes only what has
 * reached the file.  So the file is valid at every moment.
 */
#ifndef TOOLS_LIB_PROFILE_FORMAT_H
#define TOOLS_LIB_PROFILE_FORMAT_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/perf_event.h>
#include <linux/pmc.h>

#define DEFAULT_RECORDING "perf.data"
#define PERF_MAGIC "PERFILE2"
#define SUMMARY_MAGIC "PMCDEV\0\0"
#define SUMMARY_VERSION 1
/* The most events that a recording can have. */
#define MAX_SAMPLED 16
#define BUILD_ID_SIZE 20

/* How perf names the mappings of the kernel and of the vDSO. */
#define KERNEL_PATH "[kernel.kallsyms]"
#define KERNEL_MAP KERNEL_PATH "_text"
#define KERNEL_PID UINT32_MAX
#define VDSO_PATH "[vdso]"

/* Headers before Linux 5.12 lack this. */
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* Types of record that the perf tool adds to the kernel's. */
#define RECORD_FINISHED_ROUND 68
#define RECORD_EVENT_UPDATE 78
#define EVENT_UPDATE_NAME 2

/* This structure and the next two are as perf defines them. */
struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size;
	struct section attrs, data, unused;
	uint64_t features[4];
};

struct file_attr {
	uint8_t attr[PERF_ATTR_SIZE_VER5];
	struct section ids;
};

enum summary_state {
	STATE_RECORDING,
	STATE_FINISHED,
	STATE_WRITE_FAILED,
};

struct summary {
	char magic[8];
	uint32_t version;
	uint32_t state;
	uint64_t prologue_sum; /* a checksum(), taken with this field 0 */
	/* The size and the checksum() of all that follows the prologue. */
	uint64_t body_size, body_sum;
	/* Entries that found a ring full: samples, and forks, names or mappings. */
	uint64_t lost_samples, lost_others;
	uint32_t nr_events;
	uint32_t status : 23; /* PMC_STATUS_* */
	/*
	 * Whether the command left processes running, and its exit status.  Both
	 * are 0 unless the recording ended because the command did.
	 */
	uint32_t left_running : 1;
	uint32_t exit_status : 8; /* as a shell gives it */
	uint32_t machine; /* PMC_INFO_* */
	/* Not 0 if the recording ended before --delay was over. */
	uint32_t never_started;
	uint64_t time_enabled;
};

/*
 * One sampled event.  Its count and time, like the summary's status and time,
 * are valid only once the state is STATE_FINISHED.
 */
struct summary_event {
	char name[PMC_NAME_SIZE];
	uint32_t flags; /* PMC_EVENT_* */
	/* How much stack was copied to unwind it; 0 for frame pointers. */
	uint32_t stack_size;
	uint64_t period;
	uint64_t count, time_running;
	uint64_t throttled; /* how many samples had a lengthened period */
};

struct prologue {
	struct file_header header;
	struct summary summary;
	struct summary_event events[MAX_SAMPLED];
	/* The id by which perf knows each event, which is its index plus 1. */
	uint64_t ids[MAX_SAMPLED];
	struct file_attr attrs[MAX_SAMPLED];
};

static_assert(sizeof(struct prologue) == 5048, "the layout is frozen");
static_assert(offsetof(struct prologue, ids) <= 4096,
	      "a signal cannot split a write within one page");

/* The fields that perf is told to expect in a struct sample_record. */
#define SAMPLE_TYPE                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct sample_record {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t cpu;
	uint64_t period;
	/* With call chains: the number of addresses, and then the addresses. */
	uint64_t chain[];
};

/*
 * The last address of an unwound chain that does not reach the start of its
 * thread.  No code can lie there, so to perf it is an unknown frame.
 */
#define CHAIN_TRUNCATED 0x7fffffffffffffffULL

/*
 * perf's sample_id, which ends each of the kernel's records but a sample.  The
 * time is 0 for what existed before the recording began.
 */
struct origin {
	uint32_t pid, tid;
	uint64_t time;
	uint64_t cpu;
	uint64_t id;
};

struct build_id {
	uint8_t size;
	uint8_t reserved[3];
	uint8_t bytes[BUILD_ID_SIZE];
};

/*
 * What tells one version of a binary from another.  For just-in-time code, @major is
 * its process's user, @inode is the pid that the process knows itself by, and @stamp
 * tells its perf map from any other.  All are 0 if unknown.
 */
union identity {
	struct build_id build_id; /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
	struct {
		uint32_t major, minor;
		uint64_t inode;
		/*
		 * binary_stamp(), where perf has the inode's generation; 0 if
		 * unknown.
		 */
		uint64_t stamp;
	};
};

struct map_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union identity identity;
	uint32_t prot, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

/* A fork or an exit. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
	uint32_t tid, parent_tid;
	uint64_t time;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, lost;
};

/* Gives perf the name of an event. */
struct name_record {
	struct perf_event_header header;
	uint64_t type, id;
	char name[PMC_NAME_SIZE];
};

/*
 * Continues the checksum @sum over @size bytes, which must be a multiple of 8.
 * A change to any one word always changes the result.
 */
static inline uint64_t checksum(uint64_t sum, const void *data, size_t size)
{
	const uint64_t __attribute__((may_alias)) *words = data;

#pragma GCC unroll 8
	for (size_t i = 0; i < size / 8; i++)
		sum = ((sum << 29 | sum >> 35) + words[i]) *
		      0x9e3779b97f4a7c15ULL;
	return sum;
}

static inline uint64_t prologue_sum(struct prologue prologue)
{
	prologue.summary.prologue_sum = 0;
	return checksum(0, &prologue, sizeof(prologue));
}

static inline size_t round_to_words(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

#endif /* TOOLS_LIB_PROFILE_FORMAT_H */
