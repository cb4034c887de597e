/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev list share.  main.c finds the names that match, and
 * print.c writes each of them.
 */
#ifndef TOOLS_LIST_H
#define TOOLS_LIST_H

#include "../lib/cells/cells.h"

/*
 * Kinds of name beside the library's PMC_KIND_*.  The first is an event of a
 * whole socket.  The second is a search word that is itself an event, such as
 * r412e.
 */
#define KIND_SOCKET (1U << 30)
#define KIND_SPELLING (1U << 31)

/* And those of the kernel's own events, which only pmcdev stat counts. */
#define KIND_SOFTWARE (1U << 29)
#define KIND_PMU (1U << 28)
#define KIND_TRACEPOINT (1U << 27)
#define KERNEL_KINDS (KIND_SOFTWARE | KIND_PMU | KIND_TRACEPOINT)

#define ANY_METRIC (PMC_KIND_METRIC | PMC_KIND_VENDOR_METRIC)

/* One name, and what it means on this machine. */
struct listing {
	const struct pmc_info *info;
	const struct pmc_name *name;
	const char *unit; /* empty if there is none */
	const char *caveat; /* of a socket's event; otherwise NULL */
	const pmc_formula_t *formula; /* NULL if it has no events on this CPU */
	/* The formula's; zeros for an outside one. */
	struct pmc_event events[PMC_MAX_EVENTS];
	char why[PMC_MESSAGE_SIZE]; /* why it cannot be counted; empty if it can */
};

/* Returns the word that --kind and JSON have for one kind. */
const char *list_kind_name(uint32_t kind);
/* Prints the line that goes above the names of one kind. */
void list_print_heading(uint32_t kind);
/* Prints a listing for people, on standard output. */
void list_print_text(const struct listing *listing);
/* Writes a listing as one object of JSON. */
void list_put_json(struct pmcs_writer *writer, const struct listing *listing);

/* One of the kernel's events.  The last three may be NULL. */
struct kernel_name {
	uint32_t kind;
	const char *name, *alias, *unit, *description;
};

struct kernel_walk {
	uint32_t kinds; /* of KERNEL_KINDS */
	void (*take)(void *context, const struct kernel_name *name);
	void *context;
};

/* kernel.c: calls @walk->take for each name of those kinds. */
void list_walk_kernel(struct kernel_walk *walk);

#endif /* TOOLS_LIST_H */
