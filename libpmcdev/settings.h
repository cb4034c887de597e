/* SPDX-License-Identifier: MIT */
/* The settings that options, variables and option files have in common. */
#ifndef PMCDEV_SETTINGS_H
#define PMCDEV_SETTINGS_H

#include "internal.h"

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
bool pmci_is_word(const char *text, size_t length, const char *word);
int pmci_find_key(const char *name, size_t length);
int pmci_apply(pmc_control_t *ctl, enum key key, const char *value,
	       const char *source);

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

#endif /* PMCDEV_SETTINGS_H */
