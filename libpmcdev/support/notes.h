/* SPDX-License-Identifier: MIT */
/* The sentences that a report has for its reader, beside the numbers. */
#ifndef PMCDEV_SUPPORT_NOTES_H
#define PMCDEV_SUPPORT_NOTES_H

#include <stdio.h>

#include "support/base.h"

/* All zeros is the empty list. */
struct pmcs_notes {
	char **at;
	size_t count;
	char *joined; /* the last result of pmcs_notes_joined() */
};

/* Adds a sentence, unless the list has it.  Returns false if memory is short. */
bool pmcs_notes_add(struct pmcs_notes *notes, const char *format, ...)
	PRINTF(2);
/* Prints a line "Note: ..." for each, beginning with number @first. */
void pmcs_notes_print(FILE *out, const struct pmcs_notes *notes, size_t first);
/* All in one string, which lasts until the list changes; NULL if memory is short. */
const char *pmcs_notes_joined(struct pmcs_notes *notes);
/* Leaves the list empty. */
void pmcs_notes_free(struct pmcs_notes *notes);

#endif /* PMCDEV_SUPPORT_NOTES_H */
