/* SPDX-License-Identifier: MIT */
/* What the library's files share. Only the public header is exported. */
#ifndef PMCDEV_INTERNAL_H
#define PMCDEV_INTERNAL_H

#include <stdbool.h>
#include <sys/queue.h>

#pragma GCC visibility push(default)
#include "pmcdev.h"
#pragma GCC visibility pop

#include "period.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) \
	__attribute__((format(printf, format_at, (format_at) + 1)))

/* dlopen() has little room for this model, so keep such variables small. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* A handle has one user of each kind at most. */
#define USER_PROGRAM (1U << 0)
#define USER_REGIONS (1U << 1)

struct pmc_handle {
	_Atomic int fd; /* use it through pmci_descriptor() */
	int mark; /* on its open file */
	bool by_ioctl;
	bool is_slowed; /* by_ioctl, since mapping a page timed out */
	bool is_bound; /* its lease has PMC_LEASE_BOUND */
	uint64_t epoch; /* of the process that opened it */
	uint64_t asked; /* pmci_control_hash() before the lease was taken */
	pmc_control_t ctl; /* as granted */
	char notice[PMC_MESSAGE_SIZE];

	/* Changed under pmci_lock(). */
	_Atomic uint32_t set;
	_Atomic uint32_t selections;
	uint32_t users;
	LIST_ENTRY(pmc_handle) link;
	LIST_HEAD(, view) views;
};

struct lease_record {
	struct pmc_row row;
	struct pmc_value values[PMC_MAX_EVENTS];
};

/*
 * In a reading's status: its member "missed" is valid. That grows while the
 * thread runs where one of the events is not counted.
 */
#define DATA_HAS_MISSED (1U << 29)

/* In a counter's member "unknown". */
#define UNKNOWN_SPREAD (1U << 0) /* the minimum and the deviation */
#define UNKNOWN_MAX (1U << 1)

/* A run of a control's events or terms. */
struct span {
	uint32_t first, count;
};

/* The counts stand still once the lease has ended, however it did. */
static inline uint32_t pmci_inexact(uint32_t status)
{
	if (status & PMC_STATUS_INEXACT)
		return status & PMC_STATUS_INEXACT;
	return status & PMC_STATUS_ENDED ? PMC_STATUS_INCOMPLETE : 0;
}

/* A sum with a negative weight can fall a little over a short interval. */
static inline uint64_t pmci_at_least_0(uint64_t difference)
{
	return (int64_t)difference < 0 ? 0 : difference;
}

/* Not tolower(), which follows the host program's locale. */
static inline char pmci_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c);
}

/* FNV-1a. */
#define HASH_START 0xcbf29ce484222325ULL

static inline uint64_t pmci_hash_word(uint64_t hash, uint64_t word)
{
	return (hash ^ word) * 0x100000001b3;
}

static inline uint64_t pmci_hash_text(uint64_t hash, const char *text)
{
	do
		hash = pmci_hash_word(hash, (unsigned char)*text);
	while (*text++);
	return hash;
}

/* error.c: these set the thread's sentence and return -@error. */
int pmci_fail(int error, const char *format, ...) PRINTF(2);
int pmci_fail_literal(int error, const char *sentence);
int pmci_fail_within(int error, const char *format, ...) PRINTF(2);
int pmci_fail_no_memory(void);
int pmci_fail_no_handle(void);
int pmci_fail_inexact(uint32_t status);
void pmci_append(char *text, size_t size, const char *format, ...) PRINTF(3);

/* obstacle.c */
int pmci_explain_no_pmu(void);
int pmci_explain_open(int error);
/* False, and sets no sentence, unless the module's age explains @error. */
bool pmci_explain_old_module(int fd, int error);

/* refusal.c */
int pmci_explain_refusal(int fd, const struct pmc_lease_request *request,
			 int error);

/* device.c */
int pmci_ioctl(int fd, unsigned long command, void *argument);
int pmci_query_pmu(struct pmc_info *info);
struct pmc_event *pmci_request_event(const struct pmc_lease_request *request,
				     uint32_t index);

/* descriptor.c: none of these touches a file that is no longer the handle's. */
int pmci_descriptor_mark(pmc_t *pmc, uint64_t lease_id);
/* The number, or a negative errno and a sentence. */
int pmci_descriptor(const pmc_t *pmc);
void pmci_descriptor_release(const pmc_t *pmc);
void pmci_descriptor_close(pmc_t *pmc);

/* leave.c.  Cleanups run in this order, and may find nothing to do. */
enum cleanup {
	CLEANUP_REPORT, /* at exit, or when a plug-in is unloaded */
	CLEANUP_THREAD_REGIONS, /* when a thread ends, or unloads a plug-in */
	CLEANUP_THREAD_VIEWS,
	CLEANUP_THREAD_ERROR,
	CLEANUP_LEDGERS, /* when a plug-in is unloaded */
	CLEANUP_HANDLES,
	NR_CLEANUPS,
};

void pmci_on_unload(enum cleanup which, void (*cleanup)(void));
/* For the calling thread.  False if that cannot be arranged. */
bool pmci_on_thread_exit(enum cleanup which, void (*cleanup)(void));
bool pmci_can_be_unloaded(void);
/* For CLEANUP_REPORT: what exit() was given, or -1 if that is not known. */
extern int pmci_exit_status;

/* event.c */
bool pmci_event_names_mode(const char *name);

/* event_smt.c */
bool pmci_has_smt(const struct pmc_info *info);

/* metric.c: with @keeps_sums, a preset such as flops is one event of the formula. */
int pmci_formula_metric(const struct pmc_info *info, const char *name,
			bool keeps_sums, pmc_formula_t **formula);

/* lines.c */
char *pmci_lines_begin(char *text);
char *pmci_lines_next(char **text);

/* control.c */
int pmci_control_check(const pmc_control_t *ctl);
int pmci_control_remember(pmc_control_t *ctl, int ret);
struct span pmci_set_events(const pmc_control_t *ctl, uint32_t set);
struct span pmci_set_terms(const pmc_control_t *ctl, uint32_t set);
uint64_t pmci_control_hash(const pmc_control_t *ctl);

/* Tells sets of events apart. Its low byte is their number. */
#define SIGNATURE_EVENTS 0xffULL
uint64_t pmci_signature(const pmc_control_t *ctl, uint32_t set);

/* terms.c */
int pmci_add_metrics(pmc_control_t *ctl);
int pmci_encode_terms(pmc_control_t *ctl, struct pmc_event *events);
bool pmci_same_event(const struct pmc_info *info, const char *a, const char *b);

/* counter.c */
void pmci_sum_terms(const pmc_counter_t *counter, const uint64_t *terms,
		    uint64_t *events);
void pmci_counter_add_period(pmc_counter_t *counter, struct period period);
/* The time that a rate is over: that which passed, not the sum over threads. */
double pmci_counter_seconds(const pmc_counter_t *counter, bool *is_estimate);

/* counter_metric.c */
struct match {
	pmc_formula_t *formula;
	uint8_t events[PMC_SET_EVENTS]; /* the counter's, for each of its own */
};

int pmci_counter_match(const pmc_counter_t *counter, const char *metric,
		       struct match *match);
/* Sets *@is_estimate if it is one, and never clears it. */
int pmci_counter_work_out(const pmc_counter_t *counter,
			  const struct match *match, double *value,
			  bool *is_estimate);

/* clock.c */
void pmci_clock_init(void);
uint64_t pmci_nanoseconds(uint64_t ticks);

/* handle.c */
int pmci_open(pmc_control_t *ctl, uint32_t user, pmc_t **pmc);

/* calibrate.c */
int pmci_calibrate_control(pmc_t *pmc);

/* read.S: two calls in a row, with nothing between but their arguments. */
void pmci_call_twice(const void *first, const void *second, const void *a);
void pmci_call_twice_2(const void *first, const void *second, const void *a,
		       uintptr_t b_first, uintptr_t b_second);

/* process.c */
int pmci_process_init(void);
void pmci_lock(void);
void pmci_unlock(void);
bool pmci_process_is_idle(void);
void pmci_regions_lock(void);
void pmci_regions_unlock(void);
uint64_t pmci_process_epoch(void);
pmc_t *pmci_process_handles(void);
void pmci_process_add(pmc_t *pmc);
void pmci_process_remove(pmc_t *pmc);
void pmci_process_disown(pmc_t *pmc);
bool pmci_process_owns(const pmc_t *pmc);
int pmci_check_handle(const pmc_t *pmc);

#endif /* PMCDEV_INTERNAL_H */
