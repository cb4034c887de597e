/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of pmcdev diff share.  changes.c finds them, and print.c writes them. */
#ifndef TOOLS_DIFF_H
#define TOOLS_DIFF_H

#include "../lib/samples/samples.h"

enum side {
	OLD,
	NEW,
	NR_SIDES
};

/* What one recording has of one function. */
struct share {
	struct sum sum;
	double variance; /* of the weight, from the chance of where samples fall */
};

struct change {
	const char *function, *library; /* the latter without its directory */
	struct share shares[NR_SIDES];
	double noise; /* the largest difference that chance explains */
};

struct diff {
	struct format format;
	bool shows_all, shows_inlined, children;
	size_t lines; /* the most rows; 0 for all */

	struct recording recordings[NR_SIDES];
	uint32_t events[NR_SIDES]; /* the index of the one event in each */
	struct table
		changes; /* of struct change; in the end, the largest first */
	enum side side; /* which is being read */
};

/* Reads both open recordings. */
void diff_find_changes(struct diff *diff);
void diff_print(FILE *out, const struct diff *diff);

static inline double difference(const struct change *change)
{
	return (double)change->shares[NEW].sum.weight -
	       (double)change->shares[OLD].sum.weight;
}

#endif /* TOOLS_DIFF_H */
