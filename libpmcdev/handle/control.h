/* SPDX-License-Identifier: MIT */
/*
 * The inside of pmc_control_t, which says what to measure, and the settings that
 * fill it in.  Options, environment variables and option files all share one table
 * of settings.  The other files of handle/ use this, and so do reports and regions.
 *
 * An "event" of a control is a name that the user asked for.  A "term" is an event
 * of the lease, which takes one hardware counter.  Most events have one term, but a
 * preset such as flops is a weighted sum of several.
 *
 * These members of pmc_control_t need a word:
 *
 *	events[]	sorted by set.  Each has the mode that was granted, its line in
 *			the option file (or 0), and the calibrated cost of a read
 *	terms[]		for each term, the event that it adds to and its weight
 *	estimated[]	a bit for each event that this CPU can only estimate
 *	is_default	nobody chose the events, so the lease may leave some out
 *	error, message	a wrong setting, kept for pmc_open() to report
 *	file		the option file that the events came from
 *
 * A control has no lock, so one thread at a time may change it.  Unless it says
 * otherwise, a function here that returns int gives 0, or a negative errno with a
 * message for pmc_error(), and may call malloc().
 */
#ifndef PMCDEV_HANDLE_CONTROL_H
#define PMCDEV_HANDLE_CONTROL_H

#include "support/base.h"

/* A range of indexes into a control's events or terms. */
struct span {
	uint32_t first, count;
};

/*
 * The settings, in the order in which they are applied.  The option file comes
 * first, so that the other settings override it.  pmc_events_from_file() relies on
 * the events and the metrics coming next.
 */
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
	char name[10]; /* what follows --pmc- in the option */
	char variable[14]; /* in the environment */
	uint32_t flag; /* PMC_CONTROL_* for an on/off setting, otherwise 0 */
};

extern const struct setting pmci_settings[NR_KEYS];

/* A control's format until somebody chooses one: the output file's name decides. */
#define FORMAT_BY_NAME 0xff

/* control.c */

/* Fails if @ctl holds the error of a wrong setting, or was never initialised. */
int pmci_control_check(const pmc_control_t *ctl);

/*
 * If @ret is an error, stores it and the thread's message in @ctl.  pmc_open() then
 * fails too, and does not count something that the user did not ask for.  Returns
 * @ret.
 */
int pmci_control_keep_error(pmc_control_t *ctl, int ret);

/* These two return where the events, or the terms, of set number @set are in @ctl. */
struct span pmci_set_events(const pmc_control_t *ctl, uint32_t set);
struct span pmci_set_terms(const pmc_control_t *ctl, uint32_t set);

/*
 * Returns a hash of the events, metrics and flags.  Controls with equal hashes ask
 * for the same lease, apart from thresholds, which the hash leaves out.
 */
uint64_t pmci_control_hash(const pmc_control_t *ctl);

/*
 * Returns a hash of the names and modes of the events in @set.  Readings and
 * counters carry this signature, so that those of different sets are never mixed.
 * The bits of SIGNATURE_EVENTS hold the number of events.
 */
uint64_t pmci_signature(const pmc_control_t *ctl, uint32_t set);
#define SIGNATURE_EVENTS 0xffULL

/*
 * Returns the KEY_* of the setting whose name is the @length bytes at @name, in any
 * letter case, or -1.  Sets no message.
 */
int pmci_find_key(const char *name, size_t length);

/*
 * Gives the setting @key the @value.  For KEY_FILE it reads that file and applies
 * what is in it.  @source is the name by which the user gave the setting, such as
 * "PMC_FORMAT", for error messages.
 */
int pmci_apply(pmc_control_t *ctl, enum key key, const char *value,
	       const char *source);

/*
 * terms.c.  Both functions need @ctl->info filled in.  Looking up a name may load
 * libpfm4, so see the lock order in handle.h.
 */

/*
 * Replaces the groups among @ctl's metrics by their members, and adds the events
 * that the metrics need to the first set.  If nobody chose events, these replace
 * the default ones.
 */
int pmci_add_metrics(pmc_control_t *ctl);

/*
 * Fills in the terms of @ctl, and encodes each in @events for the lease request.
 * @events must have room for PMC_MAX_EVENTS.  Forgets any calibration.
 */
int pmci_encode_terms(pmc_control_t *ctl, struct pmc_event *events);

/* option_file.c */

#define LIST_BYTES (PMC_MAX_EVENTS * (PMC_NAME_SIZE + 2))

/* A parsed option file. */
struct option_file {
	/* Each value as a command-line option would give it, or NULL if not set. */
	const char *values[NR_KEYS];
	unsigned int lines[NR_KEYS]; /* the line on which each value begins */
	unsigned int nr_events;
	unsigned int event_lines[PMC_MAX_EVENTS];
	/* The names from all lines, joined into lists. */
	char events[LIST_BYTES], metrics[LIST_BYTES];
	char text[]; /* the file's contents, which other values point into */
};

/* Reads and parses the file at @path.  The caller frees *@file, even on failure. */
int pmci_read_option_file(const char *path, struct option_file **file);

#endif /* PMCDEV_HANDLE_CONTROL_H */
