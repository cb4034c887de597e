// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings of a process.  tasks.h describes each call.
 *
 * They are kept in a treap: a search tree by address, in which each node has a
 * higher random priority than its children, which keeps it balanced.  After a
 * fork, the processes share nodes, and a change copies only the shared nodes on
 * its path.  So forks and mappings stay cheap, however many mappings there are.
 */
#include <stdlib.h>

#include "tasks.h"

/* A node, which also stands for the tree below it.  No two mappings overlap. */
struct space {
	struct mapping mapping;
	struct space *below, *above;
	size_t users; /* processes and nodes that point here */
	long priority;
};

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space *space)
{
	if (!space || --space->users)
		return;
	space_release(space->below);
	space_release(space->above);
	free(space);
}

static struct space *new_node(struct space node)
{
	struct space *made = must_realloc(NULL, 1, sizeof(*made));

	*made = node;
	made->users = 1;
	return made;
}

/* Returns a node that the caller may change: @node, or a copy if it is shared. */
static struct space *unshare_node(struct space *node)
{
	if (node->users == 1)
		return node;
	node->users--;
	space_share(node->below);
	space_share(node->above);
	return new_node(*node);
}

/* Divides @tree into the mappings that start below @address, and the rest. */
static void split(struct space *tree, uint64_t address, struct space **low,
		  struct space **high)
{
	while (tree) {
		struct space *node = unshare_node(tree);

		if (node->mapping.start < address) {
			*low = node;
			low = &node->above;
			tree = node->above;
		} else {
			*high = node;
			high = &node->below;
			tree = node->below;
		}
	}
	*low = *high = NULL;
}

/* Joins two trees.  Every mapping of @low must lie below every one of @high. */
static struct space *join(struct space *low, struct space *high)
{
	struct space *tree, **place = &tree;

	while (low && high) {
		if (low->priority > high->priority) {
			*place = unshare_node(low);
			place = &(*place)->above;
			low = *place;
		} else {
			*place = unshare_node(high);
			place = &(*place)->below;
			high = *place;
		}
	}
	*place = low ? low : high;
	return tree;
}

/*
 * Adds the part of @mapping from @start to @end, unless that is empty.  It must
 * lie above all the mappings of @tree.
 */
static struct space *append(struct space *tree, struct mapping mapping,
			    uint64_t start, uint64_t end)
{
	if (start >= end)
		return tree;
	mapping.offset += start - mapping.start;
	mapping.start = start;
	mapping.end = end;
	return join(tree, new_node((struct space){ .mapping = mapping,
						   .priority = random() }));
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	while (space) {
		if (address < space->mapping.start)
			space = space->below;
		else if (address >= space->mapping.end)
			space = space->above;
		else
			return &space->mapping;
	}
	return NULL;
}

struct space *space_map(struct space *space, struct mapping new)
{
	/* Mappings that overlap its two ends keep the parts that lie outside it. */
	struct mapping first = *(space_find(space, new.start) ?: &new);
	struct mapping last = *(space_find(space, new.end - 1) ?: &new);
	struct space *low, *covered, *high;

	split(space, first.start, &low, &high);
	split(high, new.end, &covered, &high);
	space_release(covered);
	low = append(low, first, first.start, new.start);
	low = append(low, new, new.start, new.end);
	low = append(low, last, new.end, last.end);
	return join(low, high);
}
