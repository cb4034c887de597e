/* SPDX-License-Identifier: MIT */
/*
 * libpmcdev: the hardware performance counters, through /dev/pmc.
 *
 * A call that can fail returns a negative errno, and pmc_error() then has a
 * sentence for the user. The library never prints unasked, exits or handles a
 * signal.
 */
#ifndef PMCDEV_H
#define PMCDEV_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <linux/pmc.h>

#include <pmcdev/device.h>
#include <pmcdev/event.h>
#include <pmcdev/plan.h>
#include <pmcdev/region.h>
#include <pmcdev/ring.h>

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
	uint32_t nr_terms;
	uint32_t format;
	uint64_t time_overhead;
	struct pmc_info info;
	char message[PMC_MESSAGE_SIZE];
	char metrics[256];
	char file[256];
	char output[2048];
	struct {
		char name[128];
		uint8_t set;
		uint8_t mode;
		uint16_t line;
		uint32_t overhead;
		uint64_t threshold;
	} events[120];
	struct {
		uint32_t event;
		int32_t weight;
	} terms[120];
	uint64_t estimated[2];
	uint64_t reserved[365];
} pmc_control_t;

/* A moment in the life of one thread. */
typedef struct pmc_data {
	uint64_t signature;
	uint32_t origin;
	uint32_t status;
	uint64_t ticks;
	uint64_t missed;
	uint64_t reserved[12];
	uint64_t counts[PMC_SET_EVENTS];
} pmc_data_t;

struct pmc_tally {
	uint64_t total;
	uint64_t min;
	uint64_t max;
	uint64_t squares[2];
	uint32_t overhead;
	uint32_t mode;
	uint64_t reserved[3];
};

/* An event set and its totals. One thread at a time may change it. */
typedef struct pmc_counter {
	uint64_t signature;
	uint64_t calls;
	uint32_t set;
	uint32_t nr_events;
	uint32_t nr_terms;
	uint32_t flags;
	uint32_t status;
	uint32_t unknown;
	struct pmc_info info;
	char metrics[256];
	struct {
		uint32_t event;
		int32_t weight;
	} terms[PMC_SET_EVENTS];
	struct pmc_tally time;
	struct pmc_tally events[PMC_SET_EVENTS];
	char names[PMC_SET_EVENTS][128];
	uint64_t first, last, ticks;
	uint64_t period[9];
	uint32_t absent, estimated;
	uint64_t reserved[32];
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

/* Beside the module's PMC_STATUS_* bits: there were no counters. */
#define PMC_STATUS_NOT_COUNTED (1U << 31)

/* "exact", or the gravest thing that PMC_STATUS_* bits say of a count. */
const char *pmc_status_name(uint32_t status);

/* Choosing what to measure */

/* Counts that are not exact make pmc_accumulate() and pmc_close() fail. */
#define PMC_CONTROL_STRICT (1U << 0)
/* Read by ioctl even where rdpmc is allowed. */
#define PMC_CONTROL_IOCTL (1U << 1)
/* Own every counter, used or not. */
#define PMC_CONTROL_WHOLE_PMU (1U << 2)
/* Calibrate at pmc_open(), and leave the cost of measuring out of counts. */
#define PMC_CONTROL_SUBTRACT (1U << 3)
/* Earlier instructions finish before a read, and later ones wait for it. */
#define PMC_CONTROL_SERIALIZE (1U << 4)

#define PMC_HELP_SHOWN 1

/*
 * Initialises @ctl from the file that PMC_FILE names, the other PMC_*
 * variables, the file of --pmc-file and the other --pmc-* options; the later
 * wins. It takes the options out of @argv up to a "--". @argc and @argv may be
 * NULL. If it fails, so does pmc_open(), with the same sentence.
 *
 * For --pmc-help it prints pmc_help() and returns PMC_HELP_SHOWN.
 */
int pmc_getargs(pmc_control_t *ctl, int *argc, char **argv);

/* Lines about the options, for a program's own help. */
const char *pmc_help(void);

/* Initialises @ctl to the default events, whatever the environment says. */
void pmc_control_init(pmc_control_t *ctl);

/* Does what the option --pmc-@name=@value does. */
int pmc_control_set(pmc_control_t *ctl, const char *name, const char *value);

/* Replaces the events. Commas separate events, and semicolons sets. */
int pmc_control_set_events(pmc_control_t *ctl, const char *list);

/* Whether nobody has chosen events or metrics, so that the program may. */
int pmc_control_is_default(const pmc_control_t *ctl);

unsigned int pmc_control_sets(const pmc_control_t *ctl);

/*
 * Makes pmc_fd() readable each time that a thread's count of @event has grown
 * by another @period. Here events are numbered through all the sets.
 */
int pmc_control_set_threshold(pmc_control_t *ctl, unsigned int event,
			      uint64_t period);

/*
 * The events and metrics of an option file, as comma-separated lists. Several
 * sets come in braces. Any other setting is an error, and so are metrics if
 * @metrics is NULL.
 */
int pmc_events_from_file(const char *path, char *events, size_t events_size,
			 char *metrics, size_t metrics_size);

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
 * Reads the time and the calling thread's counts of the selected set. After a thread's first call there is no
 * system call on the rdpmc path. Fails with -ECHILD in a forked child.
 */
PMC_HOT int pmc_read(pmc_t *pmc, pmc_data_t *data);

/*
 * Adds @end - @start to @counter. Unless one thread read both, in that order,
 * through one handle, while the set of @counter stayed selected, it adds
 * nothing, marks @counter incomplete and returns -EINVAL.
 */
int pmc_accumulate(pmc_counter_t *counter, const pmc_data_t *start,
		   const pmc_data_t *end);

/*
 * Selects the set of @counter, and finds the least that two reads in a row
 * count. pmc_accumulate() takes that off each interval from now on.
 */
int pmc_calibrate(pmc_t *pmc, pmc_counter_t *counter);

/*
 * Returns how many thresholds were passed since the last call. Waits for one
 * as poll() would for @timeout_ms.
 */
int64_t pmc_threshold_wait(pmc_t *pmc, int timeout_ms);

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

/*
 * PMC_EVENT_USER, PMC_EVENT_KERNEL or both, as really counted. In a region's
 * counter it is 0 for an event that is not counted.
 */
uint32_t pmc_counter_mode(const pmc_counter_t *counter, unsigned int event);

/* The intervals added so far. */
uint64_t pmc_counter_calls(const pmc_counter_t *counter);

/*
 * 0 if every total is exact. Otherwise the PMC_STATUS_INEXACT bits of all that
 * was added, PMC_STATUS_NOT_COUNTED if an event is not counted, and
 * PMC_RESULT_ESTIMATED if one is a preset that this CPU can only estimate.
 */
uint32_t pmc_counter_status(const pmc_counter_t *counter);

/* The time of those intervals, in nanoseconds. */
uint64_t pmc_counter_time(const pmc_counter_t *counter);

/* As an event, for pmc_count() and the five below: time, in nanoseconds. */
#define PMC_TIME 0xffffffffU

/*
 * Over the intervals. Without enough of them these give PMC_UNKNOWN or NaN. A
 * region has no minimum or deviation, and no exclusive maximum.
 */
#define PMC_UNKNOWN UINT64_MAX
uint64_t pmc_counter_min(const pmc_counter_t *counter, unsigned int event);
uint64_t pmc_counter_max(const pmc_counter_t *counter, unsigned int event);
double pmc_counter_mean(const pmc_counter_t *counter, unsigned int event);
double pmc_counter_deviation(const pmc_counter_t *counter, unsigned int event);

/* What is taken off each interval. */
uint64_t pmc_counter_overhead(const pmc_counter_t *counter, unsigned int event);

/*
 * -ENODATA if @counter lacks one of its events; -EDOM for a ratio over zero, and
 * -ERANGE for an overflow.
 */
int pmc_counter_metric(const pmc_counter_t *counter, const char *metric,
		       double *value);

/* Zeroes the totals, and keeps the events and the calibration. */
void pmc_counter_reset(pmc_counter_t *counter);

/* Adds the intervals of @from, which must have the same events and modes. */
int pmc_counter_merge(pmc_counter_t *to, const pmc_counter_t *from);

/* With PMC_FORMAT_CSV: rows for a table that has its header. */
#define PMC_FORMAT_NO_HEADER (1U << 8)

/* Writes @counter under the title @name, in a PMC_FORMAT_*. */
int pmc_counter_print(const pmc_counter_t *counter, const char *name, FILE *out,
		      uint32_t format);

/* The same, to the output and in the format of @ctl, or to standard error. */
int pmc_counter_report(const pmc_counter_t *counter, const char *name,
		       const pmc_control_t *ctl);

/*
 * One reading: a count since pmc_open(), and the PMC_STATUS_* bits. A preset
 * that is a sum of events has a value only in a counter.
 */
uint64_t pmc_data_count(const pmc_data_t *data, unsigned int event);
uint32_t pmc_data_status(const pmc_data_t *data);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_H */
