/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of pmcdev list share. */
#ifndef TOOLS_LIST_H
#define TOOLS_LIST_H

#include "../lib/common.h"

/* Beside the library's PMC_KIND_*. */
#define KIND_SOCKET (1U << 30)
#define KIND_SPELLING \
	(1U << 31) /* a word that is itself an event, as r412e is */

/* A name, and what it comes to on this machine. */
struct listing {
	const struct pmc_info *info;
	const struct pmc_name *name;
	const char *unit;
	const char *caveat; /* of a socket's event, or NULL */
	const pmc_formula_t *formula; /* NULL if it has no events here */
	struct pmc_event events[PMC_SET_EVENTS]; /* the formula's */
	char why[PMC_MESSAGE_SIZE]; /* empty if it can be counted */
};

/* print.c */
const char *list_kind_name(uint32_t kind);
void list_print_heading(uint32_t kind);
void list_print_text(const struct listing *listing);
void list_print_json(const struct listing *listing);

#endif /* TOOLS_LIST_H */
