/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pmcdev stat --topdown.  The method divides a core's slots, its chances to issue an
 * operation, into a tree of causes.  Each node is a metric.  The first two levels are
 * built in, and the vendor's table has the rest.
 *
 * The nodes are counted as any other metrics are, so a report has their numbers.
 * tree.c chooses which to count, and verdict.c reads the outcome.
 */
#ifndef TOOLS_STAT_TOPDOWN_H
#define TOOLS_STAT_TOPDOWN_H

#include "stat.h"

#define BUILT_IN_LEVELS 2

/* A node of the built-in levels. */
struct cause {
	const char *name;
	unsigned int level;
	const char *meaning; /* it completes "the bottleneck is NAME: ..." */
	/* Presets that would locate it, best first, with blanks between them. */
	const char *locators;
	/* The vendor's metrics whose children are its children. */
	const char *vendors;
};

struct node {
	char name[PMC_NAME_SIZE];
	/* The same, with its kind of core on a hybrid CPU. */
	char label[PMC_NAME_SIZE];
	const struct cause *cause; /* NULL for a vendor's */
	struct node *parent;
	struct node *next; /* depth first, over all the trees */
	unsigned int level;
	unsigned int type; /* an index of the kinds of core */
	bool was_asked; /* it was given to a selection, which may lack it */
	/* From tree_find_events(): its index in the session's selection, or -1. */
	int event;
};

/* A tree for each kind of core. */
struct tree {
	struct node *first;
	/* On a hybrid CPU, the index of the cycles of each kind, or -1. */
	int cycles[PMC_MAX_CORE_TYPES];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @node is declared here. */
#define for_each_node(node, tree) \
	for (struct node *node = (tree)->first; node; node = node->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* tree.c */

/*
 * Makes the session's tree, and adds to its selection all that the first run counts.
 * Dies if this CPU has no top-down.
 */
void tree_select(struct session *session);
/*
 * For --rerun: adds to the selection of @deeper the nodes that are worth counting
 * next, given the @report so far.  Returns false if there are none.
 */
bool tree_select_deeper(const struct session *session, struct report *report,
			struct session *deeper);
/* Sets each node's @event.  Call it whenever the selection has changed. */
void tree_find_events(struct tree *tree, const struct selection *selection);
/* Returns the node that event @index of the selection is, or NULL. */
const struct node *tree_node_of(const struct tree *tree, size_t index);

/* verdict.c */

/* After judge_thresholds(): hides the nodes of @line that do not matter. */
void tree_prune(const struct session *session, struct line *line);
/* Whether @node is shown in @line, and is past its threshold there. */
bool node_is_past(const struct node *node, const struct line *line);

/* What a tree says.  The caller frees the two strings. */
struct verdict {
	/* The bottleneck, or NULL if none can be named. */
	const struct node *node;
	char *sentence;
	char *command; /* that would locate it; NULL if it is too soon to tell */
};

/* Judges the @total line.  Returns false if nothing ran on this @type of core. */
bool tree_verdict(const struct session *session, const struct line *total,
		  unsigned int type, struct verdict *verdict);

#endif /* TOOLS_STAT_TOPDOWN_H */
