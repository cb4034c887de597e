/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first half of the way from the names that a user types to a lease, which
 * every command that measures takes. leases.h has the second half.
 *
 * While it reads its options, a command calls event_list_parse() for each -e and
 * -M. Then it calls selection_open(), selection_add() for each list,
 * selection_open_sockets() and leases_take().
 */
#ifndef TOOLS_LIB_MEASURE_EVENTS_H
#define TOOLS_LIB_MEASURE_EVENTS_H

#include "support/notes.h"

#include "../common.h"
#include "../kernel/counts.h"
#include "../kernel/socket.h"

/* Where a count comes from. The last four are fields of a lease's rows. */
enum event_source {
	SOURCE_COUNTER, /* a core's counters, through the plan */
	SOURCE_SOCKET,
	SOURCE_KERNEL, /* perf_event_open(), on the target */
	SOURCE_DURATION,
	SOURCE_USER_TIME,
	SOURCE_SYSTEM_TIME,
	SOURCE_TASK_CLOCK,
	SOURCE_SWITCHES,
	SOURCE_MIGRATIONS,
	SOURCE_FAULTS,
};

/*
 * What a list may hold besides the cores' events. With these go PMC_PLAN_OPTIONAL
 * and PMC_PLAN_KEEP_ABSENT, which say what may be left out. Without either, each
 * name is counted or the command dies. An optional name is not added a second time.
 */
#define EVENTS_METRICS (1U << 16) /* metrics, in place of events */
#define EVENTS_SOCKETS (1U << 17) /* the sockets' events too */
/* All else that perf stat has too, and memory-bandwidth. */
#define EVENTS_SOFTWARE (1U << 18)
/* Die rather than fall back to user mode, because readers will see only the name. */
#define EVENTS_KEEP_MODE (1U << 19)
#define EVENTS_ONCE (1U << 20) /* a name that is there already is not added */
#define EVENTS_SAMPLED (1U << 21) /* they are for pmcdev record */

/* An event or a metric. */
struct event_spec {
	char name[PMC_NAME_SIZE]; /* as typed; in a selection, its label */
	/* The same without the modifiers that its source would not know. */
	char spelling[PMC_NAME_SIZE];
	uint32_t flags; /* those of its list, and of its modifiers */
	uint32_t named_mode; /* the PMC_EVENT_* of those, or 0 */
	const char *filter; /* of a tracepoint, or NULL */
	enum event_source source;
	bool is_metric;
	bool in_braces;
	bool is_joined; /* in the same braces as the SOURCE_COUNTER before it */
	/* In a selection, its item in the plan; for SOURCE_KERNEL, in @kernel. */
	unsigned int item;
	/* That item's, or NULL if this CPU lacks it. */
	const pmc_formula_t *formula;
	enum socket_event socket; /* of SOURCE_SOCKET */
	uint32_t mode; /* PMC_EVENT_*; once there is a lease, as granted */
	const char *unit; /* or NULL */
};

/* All zeros is the empty list. */
struct event_list {
	struct event_spec *at;
	size_t count;
};

/* Appends the names in @text, or dies of bad syntax. It needs no device. */
void event_list_parse(struct event_list *list, const char *text,
		      uint32_t flags);
/* Appends a copy of @event, and returns the copy. */
struct event_spec *event_list_add(struct event_list *list,
				  const struct event_spec *event);

/* All that a command counts. Begin with zeros. */
struct selection {
	struct event_list events; /* with each group of metrics expanded */
	struct pmc_info info;
	pmc_plan_t *plan; /* has the events of SOURCE_COUNTER */
	struct kernel_counts kernel; /* and this those of SOURCE_KERNEL */
	/* NULL unless a socket's event was asked for. */
	struct sockets *sockets;
	unsigned int socket_mask; /* the SOCKET_BIT() of each of those */
	bool is_granted; /* a lease has been taken for it */
	char *notice; /* what the latest lease had to leave out, or NULL */
};

/*
 * Asks the module about the CPU, and makes the plan. Dies if there is no PMU. A
 * selection of nothing but the sockets' events can do without this.
 */
void selection_open(struct selection *selection);
/* The same, with PMC_INFO_ALL_USER, PMC_INFO_ALL_KERNEL or neither. */
void selection_open_in_mode(struct selection *selection, uint32_t all);

/* clang-format off */
#define ALL_MODE_OPTIONS(to)							{ 0, "all-user", NULL, "Events that name no mode count user mode only", 	  OPT_CONSTANT(to, PMC_INFO_ALL_USER), .one_of = "mode" },		{ 0, "all-kernel", NULL, "They count kernel mode only. Needs `CAP_PERFMON`", 	  OPT_CONSTANT(to, PMC_INFO_ALL_KERNEL), .one_of = "mode" }
/* clang-format on */

/* Adds events. Dies of an unknown name, and of different events with one label. */
void selection_add(struct selection *selection, const struct event_list *list);
/* Parses @text and adds it, as for a command's default events. */
void selection_add_text(struct selection *selection, const char *text,
			uint32_t flags);
/* Starts to count the sockets' events, if there are any. They need no lease. */
void selection_open_sockets(struct selection *selection);
/*
 * For leases_take(): brings the events into line with what the plan was granted,
 * and drops those that found no counter. @is_at_limit says that the lease has all
 * the general counters that we allowed it.
 */
void selection_update(struct selection *selection, bool is_at_limit);
void selection_close(struct selection *selection);

/* Returns why this machine cannot count @event, or NULL if it can. */
const char *selection_why(const struct selection *selection,
			  const struct event_spec *event);
/* Adds a note wherever an event counts more or less than its name says. */
void selection_note_caveats(const struct selection *selection,
			    struct pmcs_notes *notes);
/* Adds the same, and then the selection's notice. */
void selection_note_all(const struct selection *selection,
			struct pmcs_notes *notes);
/* Adds notes that say which events of @source this machine lacks, and why. */
void selection_note_absent(const struct selection *selection,
			   enum event_source source, struct pmcs_notes *notes);

/* As pmcs_notes_joined(), but dies if memory is short. */
const char *must_join_notes(struct pmcs_notes *notes);
/* Prints each note as complain() does, and frees them. */
void complain_of_notes(struct pmcs_notes *notes);

#endif /* TOOLS_LIB_MEASURE_EVENTS_H */
