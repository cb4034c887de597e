/* SPDX-License-Identifier: MIT */
/*
 * libpmcdev: the hardware performance counters, through /dev/pmc.
 *
 * A program fills in a control with pmc_getargs(), opens a handle with pmc_open(),
 * takes readings with pmc_read(), and adds the intervals between them to a counter
 * with pmc_accumulate(). <pmcdev/region.h> has a shorter way.
 *
 * A call that can fail returns a negative errno, and pmc_error() then has a message
 * for the user. The library never prints unasked, exits or handles a signal.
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

/* Room for any message of the library's, with its NUL. */
#define PMC_MESSAGE_SIZE 512

/* What is counted when nobody chooses. */
#define PMC_DEFAULT_EVENTS "instructions,cycles,branches,branch-misses"

/*
 * The caller allocates these three types, which need no freeing and may be
 * copied. Their sizes never change. Their members are private: use the
 * functions below.
 */

/* A control: what to measure, and where to report it. */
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

/* A reading: the time and one thread's counts at one moment. */
typedef struct pmc_data {
	uint64_t signature;
	uint32_t origin;
	uint32_t status;
	uint64_t ticks;
	uint64_t missed;
	uint64_t reserved[12];
	uint64_t counts[PMC_SET_EVENTS];
} pmc_data_t;

/* Private: what a counter keeps for the time, or for one event. */
struct pmc_tally {
	uint64_t total;
	uint64_t min;
	uint64_t max;
	uint64_t squares[2];
	uint32_t overhead;
	uint32_t mode;
	uint64_t reserved[3];
};

/* A counter: an event set and its totals. One thread at a time may change it. */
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

/*
 * A handle: a lease on the calling process, which is the exclusive use of some
 * hardware counters for its threads. Every thread may use it.
 */
typedef struct pmc_handle pmc_t;

/* The library's version, such as "1.2.3". */
const char *pmc_version(void);

/*
 * The cause of the calling thread's last failure and its remedy, on one line.
 * Never NULL, and valid until the thread's next call into the library.
 */
const char *pmc_error(void);

/* A status bit in addition to the module's PMC_STATUS_*: nothing was counted. */
#define PMC_STATUS_NOT_COUNTED (1U << 31)

/* Names the most serious of the PMC_STATUS_* bits in @status, or gives "exact". */
const char *pmc_status_name(uint32_t status);

/* Choosing what to measure */

/* Counts that are not exact make pmc_accumulate() and pmc_close() fail. */
#define PMC_CONTROL_STRICT (1U << 0)
/* Read by ioctl even where rdpmc is allowed. */
#define PMC_CONTROL_IOCTL (1U << 1)
/* Lease every hardware counter, whether it is used or not. */
#define PMC_CONTROL_WHOLE_PMU (1U << 2)
/* Calibrate at pmc_open(), and leave the cost of measuring out of counts. */
#define PMC_CONTROL_SUBTRACT (1U << 3)
/* Earlier instructions finish before a read, and later ones wait for it. */
#define PMC_CONTROL_SERIALIZE (1U << 4)

#define PMC_HELP_SHOWN 1

/*
 * Initialises @ctl from four sources, each of which overrides those before it: the
 * file that PMC_FILE names, the other PMC_* variables, the file that --pmc-file
 * names, and the other --pmc-* options. It removes those options from @argv, up to
 * a "--". @argc and @argv may be NULL. If it fails, so does pmc_open(), with the
 * same message.
 *
 * For --pmc-help it prints pmc_help() and returns PMC_HELP_SHOWN.
 */
int pmc_getargs(pmc_control_t *ctl, int *argc, char **argv);

/* A description of the --pmc-* options, to print in a program's own help. */
const char *pmc_help(void);

/* Initialises @ctl to the default events, whatever the environment says. */
void pmc_control_init(pmc_control_t *ctl);

/* Does what the option --pmc-@name=@value does. If it fails, so does pmc_open(). */
int pmc_control_set(pmc_control_t *ctl, const char *name, const char *value);

/*
 * Replaces the events, and forgets any earlier wrong setting. In @list, commas
 * separate events, and semicolons separate sets.
 */
int pmc_control_set_events(pmc_control_t *ctl, const char *list);

/* Whether the user has chosen no events or metrics, so the program may set its own. */
int pmc_control_is_default(const pmc_control_t *ctl);

/* The number of event sets. */
unsigned int pmc_control_sets(const pmc_control_t *ctl);

/*
 * Makes pmc_fd() readable each time that a thread's count of @event has grown by
 * another @period. Call it before pmc_open(). Here the numbers of events run on
 * from one set to the next.
 */
int pmc_control_set_threshold(pmc_control_t *ctl, unsigned int event,
			      uint64_t period);

/*
 * Reads the option file at @path, and gives its events and its metrics as
 * comma-separated lists. If it has several sets, each comes in braces. Any other
 * setting in the file is an error, and so are metrics if @metrics is NULL.
 */
int pmc_events_from_file(const char *path, char *events, size_t events_size,
			 char *metrics, size_t metrics_size);

/* Get and replace the PMC_CONTROL_* flags. */
uint32_t pmc_control_flags(const pmc_control_t *ctl);
int pmc_control_set_flags(pmc_control_t *ctl, uint32_t flags);

/* Measuring */

/*
 * Takes a lease on every thread of the process, and starts counting. Records in
 * @ctl the events and modes that were granted. Free the result with pmc_close(). On
 * failure it returns NULL and sets errno; the calls below accept that NULL, and
 * fail with -EBADF.
 */
pmc_t *pmc_open(pmc_control_t *ctl);

/* Puts the event set of @counter on the hardware, for every thread. */
int pmc_select(pmc_t *pmc, const pmc_counter_t *counter);

/*
 * Reads the time and the calling thread's counts of the selected set. Fails with
 * -ECHILD in a forked child.
 *
 * A thread's first call sets it up, as does its first after another set was
 * selected. Other calls make no system call on the rdpmc path, and are safe in a
 * signal handler as long as they succeed.
 */
PMC_HOT int pmc_read(pmc_t *pmc, pmc_data_t *data);

/*
 * Adds the interval from @start to @end to @counter. One thread must have taken
 * both readings, in that order and through one handle, while the set of @counter
 * stayed selected. Otherwise it adds nothing, marks @counter incomplete and returns
 * -EINVAL. In strict mode it returns -EIO for an interval that is not exact.
 */
int pmc_accumulate(pmc_counter_t *counter, const pmc_data_t *start,
		   const pmc_data_t *end);

/*
 * Selects the set of @counter, and measures the least that two reads in a row
 * count. From now on pmc_accumulate() subtracts that from each interval of
 * @counter.
 */
int pmc_calibrate(pmc_t *pmc, pmc_counter_t *counter);

/*
 * Returns how many thresholds were passed since the last call. If none was, it
 * waits for one as poll() would for @timeout_ms, and returns 0 if none comes.
 */
int64_t pmc_threshold_wait(pmc_t *pmc, int timeout_ms);

/*
 * Ends the lease and frees @pmc, which may be NULL and which no other thread may be
 * using. A lease that regions share goes on, and in a forked child the parent's
 * lease is left alone. In strict mode it returns -EIO if the counts were not exact.
 */
int pmc_close(pmc_t *pmc);

#define PMC_PATH_IOCTL 0
#define PMC_PATH_RDPMC 1

/* Returns the PMC_PATH_* by which pmc_read() works for the calling thread. */
int pmc_read_path(pmc_t *pmc);

/*
 * Has the module check now that nobody else has written to its registers, and sets
 * *@status to the lease's PMC_STATUS_* bits.
 */
int pmc_status(pmc_t *pmc, uint32_t *status);

/* A message if pmc_open() was granted less than the default, and otherwise NULL. */
const char *pmc_notice(const pmc_t *pmc);

/* The lease's descriptor, for poll() and pmc_lease_*(). Do not close it. */
int pmc_fd(const pmc_t *pmc);

/* Results. Events are numbered from 0; one out of range gives 0 or NULL. */

/*
 * Zeroes @counter and gives it event set @set of @ctl. Call it after pmc_open(),
 * which may change the events and modes in @ctl.
 */
int pmc_counter_init(pmc_counter_t *counter, const pmc_control_t *ctl,
		     unsigned int set);

/* An event's total, the number of events, and an event's name. */
uint64_t pmc_count(const pmc_counter_t *counter, unsigned int event);
unsigned int pmc_counter_events(const pmc_counter_t *counter);
const char *pmc_counter_name(const pmc_counter_t *counter, unsigned int event);

/*
 * PMC_EVENT_USER, PMC_EVENT_KERNEL or both, as really counted. In a region's
 * counter it is 0 for an event that is not counted.
 */
uint32_t pmc_counter_mode(const pmc_counter_t *counter, unsigned int event);

/* The number of intervals added so far. */
uint64_t pmc_counter_calls(const pmc_counter_t *counter);

/*
 * 0 if every total is exact. Otherwise the PMC_STATUS_INEXACT bits of all that
 * was added, PMC_STATUS_NOT_COUNTED if an event is not counted, and
 * PMC_RESULT_ESTIMATED if one is a preset that this CPU can only estimate.
 */
uint32_t pmc_counter_status(const pmc_counter_t *counter);

/* The time of those intervals, in nanoseconds. */
uint64_t pmc_counter_time(const pmc_counter_t *counter);

/*
 * Pass this as @event to pmc_count(), or to the five functions below, to get the
 * time in nanoseconds.
 */
#define PMC_TIME 0xffffffffU

/*
 * Statistics over the intervals. With too few intervals they give PMC_UNKNOWN or
 * NaN. A region has no minimum or deviation, and no exclusive maximum.
 */
#define PMC_UNKNOWN UINT64_MAX
uint64_t pmc_counter_min(const pmc_counter_t *counter, unsigned int event);
uint64_t pmc_counter_max(const pmc_counter_t *counter, unsigned int event);
double pmc_counter_mean(const pmc_counter_t *counter, unsigned int event);
double pmc_counter_deviation(const pmc_counter_t *counter, unsigned int event);

/* The calibrated cost of measuring that is subtracted from each interval. */
uint64_t pmc_counter_overhead(const pmc_counter_t *counter, unsigned int event);

/*
 * Computes the metric named @metric from the totals. Fails with -ENODATA if
 * @counter lacks one of its events, -EDOM for a division by zero, and -ERANGE for
 * an overflow.
 */
int pmc_counter_metric(const pmc_counter_t *counter, const char *metric,
		       double *value);

/* Zeroes the totals, and keeps the events and the calibration. */
void pmc_counter_reset(pmc_counter_t *counter);

/* Adds the intervals of @from, which must have the same events and modes. */
int pmc_counter_merge(pmc_counter_t *to, const pmc_counter_t *from);

/* Add this to PMC_FORMAT_CSV to write only rows, under a header that is there. */
#define PMC_FORMAT_NO_HEADER (1U << 8)

/* Writes @counter under the title @name, in a PMC_FORMAT_*. */
int pmc_counter_print(const pmc_counter_t *counter, const char *name, FILE *out,
		      uint32_t format);

/*
 * The same, to the output and in the format of @ctl. If @ctl names no output, the
 * report goes to standard error.
 */
int pmc_counter_report(const pmc_counter_t *counter, const char *name,
		       const pmc_control_t *ctl);

/*
 * The parts of one reading: an event's count since pmc_open(), and the PMC_STATUS_*
 * bits. For a preset that is a sum of events, use a counter instead: a reading does
 * not add them up.
 */
uint64_t pmc_data_count(const pmc_data_t *data, unsigned int event);
uint32_t pmc_data_status(const pmc_data_t *data);

#ifdef __cplusplus
}
#endif

#endif /* PMCDEV_H */
