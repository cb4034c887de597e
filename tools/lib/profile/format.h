/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording: perf.data, with a summary of our own where perf does not look.
 *
 *	struct prologue | records | perf's feature sections
 *
 * The prologue is rewritten after each batch of records, and speaks only of
 * what has reached the file. So the file is valid at every moment.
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
#define MAX_SAMPLED 16 /* events */
#define BUILD_ID_SIZE 20

#define KERNEL_PATH "[kernel.kallsyms]"
#define KERNEL_MAP KERNEL_PATH "_text"
#define KERNEL_PID UINT32_MAX
#define VDSO_PATH "[vdso]"

/* In the headers of Linux 5.12 and later. */
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* Records that the perf tool adds to the kernel's. */
#define RECORD_FINISHED_ROUND 68
#define RECORD_EVENT_UPDATE 78
#define EVENT_UPDATE_NAME 2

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
	uint64_t prologue_sum; /* taken with this field 0 */
	uint64_t body_size, body_sum; /* of all that follows the prologue */
	uint64_t lost_samples, lost_others;
	uint32_t nr_events;
	uint32_t status : 23; /* PMC_STATUS_* */
	/* Of a command whose end was the recording's; otherwise 0. */
	uint32_t left_running : 1;
	uint32_t exit_status : 8; /* as a shell gives it */
	uint32_t machine; /* PMC_INFO_* */
	uint32_t never_started;
	uint64_t time_enabled;
};

/* The count, like the status and the times, is known only when finished. */
struct summary_event {
	char name[PMC_NAME_SIZE];
	uint32_t flags; /* PMC_EVENT_* */
	uint32_t reserved;
	uint64_t period;
	uint64_t count, time_running;
	uint64_t throttled; /* samples */
};

struct prologue {
	struct file_header header;
	struct summary summary;
	struct summary_event events[MAX_SAMPLED];
	uint64_t ids[MAX_SAMPLED]; /* each event's index plus 1 */
	struct file_attr attrs[MAX_SAMPLED];
};

static_assert(sizeof(struct prologue) == 5048, "the layout is frozen");
static_assert(offsetof(struct prologue, ids) <= 4096,
	      "a signal cannot split a write within one page");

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
	uint64_t chain[]; /* with call chains: their length, then the frames */
};

/* Ends each of the kernel's other records. What was there before has time 0. */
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

/* Tells one version of a binary from another. */
union identity {
	struct build_id build_id; /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
	struct {
		uint32_t major, minor;
		uint64_t inode;
		uint64_t stamp; /* in place of the generation; 0 if unknown */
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

struct name_record {
	struct perf_event_header header;
	uint64_t type, id;
	char name[PMC_NAME_SIZE];
};

/* Continues @sum over @size bytes, a multiple of 8. Any one bad word shows. */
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
