/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fuzzer: processes of several users, whose threads share open files and
 * make calls that are mostly sound and sometimes spoiled.
 */
#ifndef SOAK_FUZZ_H
#define SOAK_FUZZ_H

#include <pthread.h>
#include <stdatomic.h>

#include "soak.h"

#define NR_PROCESSES 4
#define NR_THREADS 3
#define MAX_CPUS 16

enum depth {
	CALLS,
	SPOILED,
	BAD_ADDRESSES,
	GRANTS,
	GRANTS_TO_USERS,
	GRANTS_ON_OTHERS,
	GRANTS_WIDE,
	GRANTS_ROTATING,
	DRY_RUNS,
	REFUSED_WRONG,
	REFUSED_FORBIDDEN,
	REFUSED_BUSY,
	REFUSED_ROOM,
	CONTROLS,
	CONTROLS_TOO_LATE,
	REVOCATIONS,
	READS,
	READS_ADVANCED,
	EXITED_ROWS,
	LISTS,
	EVENT_LISTS,
	PAGES,
	PAGE_READS,
	RINGS,
	SAMPLES,
	TRACKED,
	THRESHOLDS,
	ODD_MAPPINGS,
	PROC_READS,
	PROC_DENIALS,
	CHILDREN,
	KILLS,
	NR_DEPTHS
};

/* One of a process's open files. */
struct file {
	pthread_rwlock_t use; /* written to replace @fd, read to use it */
	int fd;

	/* Set once.  Until @granted, it may be a lease if it was @asked. */
	atomic_bool asked, granted, ended;
	struct pmc_lease_info info;
	unsigned int nr_sets;

	pthread_mutex_t lock; /* guards the rest */
	uint64_t time, counts[PMC_MAX_EVENTS]; /* the most that was read */
	struct pmc_ring *rings[MAX_CPUS];
	size_t ring_sizes[MAX_CPUS];
};

struct target {
	pid_t tid;
	bool forbidden; /* to the caller */
};

/* The calls of PMC_IOC_REVOKE so far, by any of root's processes. */
struct revokes {
	atomic_uint begun, ended;
};

extern struct revokes *revokes;
extern bool privileged;
extern bool slow_events;

/* One of the fuzzer's threads, of any process; it may have gone. */
struct target some_target(void);

/* fuzz_call.c */

#define ROOM (1 << 20)

enum room {
	FOR_REQUEST,
	FOR_ARRAY,
	FOR_CPUS,
	NR_ROOMS
};

/* The thread's own @size bytes, of at most ROOM, with no access past them. */
void *room(enum room which, size_t size);
uint64_t bad_address(void);
uint32_t odd_word(void);
uint64_t odd_number(void);
/* An element's size: usually @size, else that of a later release. */
uint32_t some_size(uint32_t size);

/* From submit(): the request's size or address was spoiled, and duly refused. */
#define BOUNCED 1

/* 0, a negative errno, or BOUNCED. */
int submit(int fd, unsigned int command, void *request, uint32_t size);

#define ONE_OF(value, ...) is_among(value, (const int[]){ __VA_ARGS__, -1 })
bool is_among(int value, const int *list);

/* @result is 0 or a negative errno; list those allowed, as positive. */
#define EXPECT(what, result, ...)                                        \
	CHECK(ONE_OF(-(result), __VA_ARGS__), "%s:%d: %s: %s", __FILE__, \
	      __LINE__, what, strerror(-(result)))

/* In such a list: @error, if @condition. */
#define IF(condition, error) ((condition) ? (error) : -2)

/* The moves, each with @file in use. */
void fuzz_lease(struct file *file);
void fuzz_control(struct file *file);
void fuzz_select(struct file *file);
void fuzz_revoke(struct file *file);
void fuzz_info(struct file *file);
void fuzz_list(struct file *file);
void fuzz_events(struct file *file);
void fuzz_nonsense(struct file *file);
void fuzz_read(struct file *file);
void fuzz_wait(struct file *file);
void fuzz_page(struct file *file);
void fuzz_rings(struct file *file);
void fuzz_mapping(struct file *file);
void fuzz_proc(struct file *file);

#endif /* SOAK_FUZZ_H */
