/* SPDX-License-Identifier: MIT */
/* pmc_control_t, and the settings that options, variables and option files share. */
#ifndef PMCDEV_HANDLE_CONTROL_H
#define PMCDEV_HANDLE_CONTROL_H

#include "support/base.h"

/* A run of a control's events or terms. */
struct span {
	uint32_t first, count;
};

/* The file comes first, so that the settings beside it win. */
enum key {
	KEY_FILE,
	KEY_EVENTS,
	KEY_METRICS,
	KEY_OUTPUT,
	KEY_FORMAT,
	KEY_STRICT,
	KEY_SUBTRACT,
	KEY_SERIALIZE,
	NR_KEYS,
};

struct setting {
	char name[10]; /* after --pmc- */
	char variable[14];
	uint32_t flag; /* if it is a switch */
};

extern const struct setting pmci_settings[NR_KEYS];

/* A control's format, until somebody chooses one. */
#define FORMAT_BY_NAME 0xff

/* control.c */
int pmci_control_check(const pmc_control_t *ctl);
int pmci_control_remember(pmc_control_t *ctl, int ret);
struct span pmci_set_events(const pmc_control_t *ctl, uint32_t set);
struct span pmci_set_terms(const pmc_control_t *ctl, uint32_t set);
uint64_t pmci_control_hash(const pmc_control_t *ctl);

/* Tells sets of events apart. Its low byte is their number. */
#define SIGNATURE_EVENTS 0xffULL
uint64_t pmci_signature(const pmc_control_t *ctl, uint32_t set);
int pmci_find_key(const char *name, size_t length);
int pmci_apply(pmc_control_t *ctl, enum key key, const char *value,
	       const char *source);

/* terms.c */
int pmci_add_metrics(pmc_control_t *ctl);
int pmci_encode_terms(pmc_control_t *ctl, struct pmc_event *events);

#define LIST_BYTES (PMC_MAX_EVENTS * (PMC_NAME_SIZE + 2))

/* An option file, with each value as an option would give it. */
struct option_file {
	const char *values[NR_KEYS];
	unsigned int lines[NR_KEYS];
	unsigned int nr_events;
	unsigned int event_lines[PMC_MAX_EVENTS];
	char events[LIST_BYTES], metrics[LIST_BYTES];
	char text[];
};

/* option_file.c: the caller frees *@file, after a failure too. */
int pmci_read_option_file(const char *path, struct option_file **file);

#endif /* PMCDEV_HANDLE_CONTROL_H */
