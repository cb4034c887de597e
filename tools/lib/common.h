/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the subcommands share. Nothing here calls setlocale(), which is what
 * keeps options and output the same in every locale.
 */
#ifndef TOOLS_LIB_COMMON_H
#define TOOLS_LIB_COMMON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base.h"
#include "support/words.h"

/* Our own failures; lower statuses belong to a measured command. */
#define EXIT_PMCDEV 125

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* How a report is to be written, as -x and -j choose.  Zeros are a table. */
struct format {
	uint32_t kind; /* PMC_FORMAT_TEXT, _CSV or _JSON */
	char separator; /* of CSV */
};

/* util.c */

extern const char *program_name; /* "pmcdev", unless main() sets another */

/* That name, the message and a newline, on standard error. */
void complain(const char *format, ...) PRINTF(1);
_Noreturn void die(const char *format, ...) PRINTF(1);
/* Passes on a libpmcdev result, or dies with the library's sentence. */
int must(int ret);
/* Dies if anything written to @out was lost. */
void must_flush(FILE *out);
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *array, size_t count, size_t size)
	__attribute__((returns_nonnull));
/* Returns a string to free. */
char *must_format(const char *format, ...) PRINTF(1)
	__attribute__((returns_nonnull));
/* A stream into memory.  Once it is closed, *@text is a string to free. */
FILE *must_open_text(char **text, size_t *size);
void must_close_text(FILE *out);
/* CLOCK_MONOTONIC. */
uint64_t now_ns(void);
/* The process of a thread; @tid itself if there is no such thread. */
uint32_t process_of(uint32_t tid);
/* It was removed while open, so what is written to it is lost. */
bool file_has_no_name(int fd);
/* Until it is closed. False if another run has it. */
bool file_lock(int fd);
/*
 * Keeps our own files off the numbers of closed standard streams. The
 * stand-ins take no I/O, and a measured command finds the streams closed.
 */
void hold_standard_streams(void);

/* parse.c: bad input is fatal, and @what names it, as in "--delay". */

uint64_t parse_number(const char *what, const char *text, uint64_t min,
		      uint64_t max);
/* Nanoseconds, from milliseconds or a number with us, ms, s, m or h. */
uint64_t parse_duration(const char *what, const char *text);
/* The separator of -x. */
char parse_separator(const char *text);

#define MAX_CPUS 8192

/* As &pmc_lease_request.cpus wants it. */
struct cpu_list {
	uint8_t bits[MAX_CPUS / 8];
};

/* Adds a list such as "0-3,8". The module checks that they are online. */
void parse_cpus(const char *what, const char *text, struct cpu_list *cpus);

/* event_list.c */

/* Dies of an unknown name, and of different events with one label. */
void events_parse(const struct pmc_info *info,
		  const char (*names)[PMC_NAME_SIZE], uint32_t count,
		  struct pmc_event *events);
/* Where they count more or less than their names say.  Free it; it may be empty. */
char *events_caveats(const struct pmc_info *info,
		     const struct pmc_event *events, uint32_t count);

/* demangle.c: a string to free, or NULL if @name is not one of C++. */

char *demangled(const char *name);

/* print.c */

/* "thread", "process", "all tasks" or "cpus", from PMC_TARGET_*. */
const char *target_name(uint32_t target);
/* Why counts of this PMC_STATUS_* are not exact, and what to do; or NULL. */
const char *status_advice(uint32_t status);

/* device.c */

/* Opens /dev/pmc, or dies with a diagnosis. */
int must_open_device(void);
/* The same, and fills @info. */
int open_device(struct pmc_info *info);
/* The leases in force, in an array to free. */
struct pmc_lease_info *list_leases(int fd, size_t *count);

/* What PMC_IOC_READ gives for a task, a CPU or a total. */
struct record {
	struct pmc_row row;
	struct pmc_value values[];
};

/* A growing array of them. Start from one of the macros. */
struct records {
	size_t stride, count, capacity;
	char *data;
	size_t spread_size; /* 0 unless each record's spreads follow its values */
};

#define RECORDS_OF(nr_events, spread)                                          \
	((struct records){                                                     \
		.stride = sizeof(struct record) +                              \
			  (nr_events) * (sizeof(struct pmc_value) + (spread)), \
		.spread_size = (spread) })
#define RECORDS(nr_events) RECORDS_OF(nr_events, 0)
#define RECORDS_WITH_SPREADS(nr_events) \
	RECORDS_OF(nr_events, sizeof(struct pmc_spread))

/* An empty array for records like these. */
struct records records_like(const struct records *records);
size_t records_events(const struct records *records);
struct record *records_at(const struct records *records, size_t index);
/* Appends a copy of @record, or zeros for NULL. */
struct record *records_add(struct records *records,
			   const struct record *record);
/* Replaces the contents by a PMC_READ_*; returns the lease's rows lost. */
uint64_t records_read(struct records *records, int fd, uint32_t scope);
void records_free(struct records *records);

/* In these, @records says only how the records are laid out. */

/* NULL if it has none. */
struct pmc_spread *record_spreads(const struct records *records,
				  const struct record *record);
void record_add(const struct records *records, struct record *to,
		const struct record *from);
/* Leaves in @now what it has gained. */
void record_subtract(const struct records *records, struct record *now,
		     const struct record *before);

#endif /* TOOLS_LIB_COMMON_H */
