/* SPDX-License-Identifier: MIT */
/*
 * libpmcdev: the hardware performance counters, through /dev/pmc.
 *
 * A call that can fail returns a negative errno, and pmc_error() then has a
 * sentence for the user. The library never prints, exits or handles a signal.
 */
#ifndef PMCDEV_H
#define PMCDEV_H

#include <stddef.h>
#include <stdint.h>

#include <linux/pmc.h>

#include <pmcdev/device.h>
#include <pmcdev/event.h>
#include <pmcdev/region.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most events in one set. */
#define PMC_SET_EVENTS 32

/* Holds any sentence of the library's, with its NUL. */
#define PMC_MESSAGE_SIZE 512

/* What is counted when nobody chooses. */
#define PMC_DEFAULT_EVENTS "instructions,cycles,branches,branch-misses"

/*
 * The caller allocates these three types, which need no freeing and may be
 * copied. Their sizes never change. Their members are private: use the
 * functions below.
 */

/* What to measure. */
typedef struct pmc_control {
	uint32_t flags;
	uint32_t nr_events;
	uint32_t is_default;
	int32_t error;
	char message[PMC_MESSAGE_SIZE];
	struct {
		char name[128];
		uint32_t set;
		uint32_t mode;
	} events[120];
	uint64_t reserved[966];
} pmc_control_t;

/* A moment in the life of one thread. */
typedef struct pmc_data {
	uint64_t origin;
	uint64_t signature;
	uint32_t sequence;
	uint32_t status;
	uint64_t reserved[13];
	uint64_t counts[PMC_SET_EVENTS];
} pmc_data_t;

/* An event set and its totals. One thread at a time may change it. */
typedef struct pmc_counter {
	uint64_t signature;
	uint64_t calls;
	uint32_t set;
	uint32_t nr_events;
	uint32_t flags;
	uint32_t status;
	uint64_t reserved[60];
	struct {
		uint64_t total;
		uint32_t mode;
		uint32_t reserved[21];
	} events[PMC_SET_EVENTS];
	char names[PMC_SET_EVENTS][128];
} pmc_counter_t;

/* A lease on the calling process. Every thread may use it. */
typedef struct pmc_handle pmc_t;

/* The library's version, such as "1.2.3". */
const char *pmc_version(void);

/*
 * The cause of the calling thread's last failure and its remedy, on one line.
 * Never NULL, and valid until the thread's next call into the library.
 */
const char *pmc_error(void);

/* "exact", or the gravest thing that PMC_STATUS_* bits say of a count. */
const char *pmc_status_name(uint32_t status);

/* Choosing what to measure */

/* Counts that are not exact make pmc_accumulate() and pmc_close() fail. */
#define PMC_CONTROL_STRICT (1U << 0)
/* Read by ioctl even where rdpmc is allowed. */
#define PMC_CONTROL_IOCTL (1U << 1)
/* Own every counter, used or not. */
#define PMC_CONTROL_WHOLE_PMU (1U << 2)

/*
 * Initialises @ctl from PMC_* variables and then from --pmc-* options, which
 * it takes out of @argv up to a "--". @argc and @argv may be NULL. If it
 * fails, so does pmc_open(), with the same sentence.
 */
int pmc_getargs(pmc_control_t *ctl, int *argc, char **argv);

/* Initialises @ctl to the default events, whatever the environment says. */
void pmc_control_init(pmc_control_t *ctl);

/* Replaces the events by those of a comma-separated list. */
int pmc_control_set_events(pmc_control_t *ctl, const char *list);

/* PMC_CONTROL_*. */
uint32_t pmc_control_flags(const pmc_control_t *ctl);
int pmc_control_set_flags(pmc_control_t *ctl, uint32_t flags);

/* Measuring */

/*
 * Takes a lease on every thread of the process, and starts it. Records in
 * @ctl the events and modes granted. On failure returns NULL and sets errno;
 * the calls below take that NULL, and fail with -EBADF.
 */
pmc_t *pmc_open(pmc_control_t *ctl);

/* Puts the event set of @counter on the hardware, for every thread. */
int pmc_select(pmc_t *pmc, const pmc_counter_t *counter);

/*
 * Reads the calling thread's counts. After a thread's first call there is no
 * system call on the rdpmc path. Fails with -ECHILD in a forked child.
 */
int pmc_read(pmc_t *pmc, pmc_data_t *data);

/*
 * Adds @end - @start to @counter. Unless one thread read both, in that order,
 * through one handle that counts the events of @counter, it adds nothing,
 * marks @counter incomplete and returns -EINVAL.
 */
int pmc_accumulate(pmc_counter_t *counter, const pmc_data_t *start,
		   const pmc_data_t *end);

/*
 * Ends the lease and frees @pmc, which may be NULL and which no other thread
 * may be using. In a forked child it leaves the parent's lease alone.
 */
int pmc_close(pmc_t *pmc);

#define PMC_PATH_IOCTL 0
#define PMC_PATH_RDPMC 1

/* How pmc_read() works for the calling thread: PMC_PATH_*. */
int pmc_read_path(pmc_t *pmc);

/* Has the module check its registers now, and gets the PMC_STATUS_* bits. */
int pmc_status(pmc_t *pmc, uint32_t *status);

/* A sentence if pmc_open() granted less than the default, else NULL. */
const char *pmc_notice(const pmc_t *pmc);

/* The lease's descriptor, for poll() and pmc_lease_*(). Do not close it. */
int pmc_fd(const pmc_t *pmc);

/* Results. Events are numbered from 0; one out of range gives 0 or NULL. */

/* Zeroes @counter and gives it event set @set of @ctl, after pmc_open(). */
int pmc_counter_init(pmc_counter_t *counter, const pmc_control_t *ctl,
		     unsigned int set);

uint64_t pmc_count(const pmc_counter_t *counter, unsigned int event);
unsigned int pmc_counter_events(const pmc_counter_t *counter);
const char *pmc_counter_name(const pmc_counter_t *counter, unsigned int event);

/* PMC_EVENT_USER, PMC_EVENT_KERNEL or both, as really counted. */
uint32_t pmc_counter_mode(const pmc_counter_t *counter, unsigned int event);

/* The intervals added so far. */
uint64_t pmc_counter_calls(const pmc_counter_t *counter);

/* The PMC_STATUS_INEXACT bits of all that was added; 0 means exact. */
uint32_t pmc_counter_status(const pmc_counter_t *counter);

/* One reading: a count since pmc_open(), and the PMC_STATUS_* bits. */
uint64_t pmc_data_count(const pmc_data_t *data, unsigned int event);
uint32_t pmc_data_status(const pmc_data_t *data);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_H */
