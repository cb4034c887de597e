/* SPDX-License-Identifier: MIT */
/*
 * A list of notes: the sentences that a report shows beside its numbers, such as
 * why an event was not counted.  The reports of counters and regions collect
 * theirs in one.
 */
#ifndef PMCDEV_SUPPORT_NOTES_H
#define PMCDEV_SUPPORT_NOTES_H

#include <stdio.h>

#include "support/base.h"

/* All zeros is the empty list. */
struct pmcs_notes {
	char **at; /* the sentences, which the list owns */
	size_t count;
	char *joined; /* the last result of pmcs_notes_joined() */
};

/* Adds a sentence, unless the list has it.  Returns false if memory is short. */
bool pmcs_notes_add(struct pmcs_notes *notes, const char *format, ...)
	PRINTF(2);

/* Prints a line "Note: ..." for each note, beginning with the one at index @first. */
void pmcs_notes_print(FILE *out, const struct pmcs_notes *notes, size_t first);

/*
 * Returns all the notes as one string, or NULL if memory is short.  The string
 * belongs to the list, and lasts until the list changes.
 */
const char *pmcs_notes_joined(struct pmcs_notes *notes);

/* Frees the notes.  The list is then empty, and can be used again. */
void pmcs_notes_free(struct pmcs_notes *notes);

#endif /* PMCDEV_SUPPORT_NOTES_H */
