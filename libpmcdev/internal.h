/* SPDX-License-Identifier: MIT */
/* What the library's files share. Only the public header is exported. */
#ifndef PMCDEV_INTERNAL_H
#define PMCDEV_INTERNAL_H

#include <stdbool.h>
#include <sys/queue.h>

#pragma GCC visibility push(default)
#include "pmcdev.h"
#pragma GCC visibility pop

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) \
	__attribute__((format(printf, format_at, (format_at) + 1)))

/* dlopen() has little room for this model, so keep such variables small. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct pmc_handle {
	int fd;
	uint32_t flags; /* PMC_CONTROL_* */
	uint32_t nr_events;
	uint64_t signature;
	uint64_t epoch; /* of the process that opened it */
	char notice[PMC_MESSAGE_SIZE];

	/* Under pmci_lock(). */
	LIST_ENTRY(pmc_handle) link;
	LIST_HEAD(, view) views;
};

struct record {
	struct pmc_row row;
	struct pmc_value values[PMC_SET_EVENTS];
};

/* error.c: these set the thread's sentence and return -@error. */
int pmci_fail(int error, const char *format, ...) PRINTF(2);
int pmci_fail_literal(int error, const char *sentence);
int pmci_fail_no_handle(void);
int pmci_fail_inexact(uint32_t status);
void pmci_append(char *text, size_t size, const char *format, ...) PRINTF(3);

/* refusal.c */
int pmci_explain_no_pmu(void);
int pmci_explain_open(int error);
int pmci_explain_refusal(int fd, const struct pmc_lease_request *request,
			 int error);

/* device.c */
int pmci_ioctl(int fd, unsigned long command, void *argument);
struct pmc_event *pmci_request_event(const struct pmc_lease_request *request,
				     uint32_t index);

/* event.c */
bool pmci_event_names_mode(const char *name);

/* control.c: tells sets of events apart; its low byte is their number. */
#define SIGNATURE_EVENTS 0xffULL
uint64_t pmci_signature(const pmc_control_t *ctl);

/* process.c */
int pmci_process_init(void);
void pmci_lock(void);
void pmci_unlock(void);
void pmci_process_add(pmc_t *pmc);
void pmci_process_remove(pmc_t *pmc);
bool pmci_process_owns(const pmc_t *pmc);
int pmci_check_handle(const pmc_t *pmc);

/* view.c */
void pmci_views_close(pmc_t *pmc);
int pmci_read_record(const pmc_t *pmc, uint32_t scope, struct record *record);
int pmci_read_slow(pmc_t *pmc, pmc_data_t *data);

#endif /* PMCDEV_INTERNAL_H */
