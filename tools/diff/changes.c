// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up two recordings by function, and works out how much of each difference the
 * sampling could have made by itself.  diff.h describes the call.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff.h"

/* The chance that two recordings of the same work show any change at all. */
#define FALSE_ALARMS 0.01

struct entry {
	struct change
		change; /* first, so that either can stand for the other */
	uint64_t last_sample[NR_SIDES]; /* the number of the last that it has */
};

/* A compiler makes and numbers its copies of a function anew in each build. */
static const char *without_clone(const char *name)
{
	static const char *const marks[] = { " [clone .",   ".cold",
					     ".constprop.", ".isra.",
					     ".llvm.",	    ".lto_priv.",
					     ".part." };
	const char *end = strchr(name, '\0'), *mark;

	/* Most names have no dot, and so can be kept as they are. */
	if (!strchr(name, '.'))
		return name;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if ((mark = strstr(name, marks[i])) && mark < end)
			end = mark;
	return intern_format("%.*s", (int)(end - name), name);
}

/* Two builds are seldom in one directory, so a library goes by its file name. */
static void add_to(struct diff *diff, const struct sample *sample,
		   const struct frame *frame)
{
	const char *key[] = { without_clone(frame->function),
			      intern(basename(frame->library)) };
	struct entry *entry = table_get(&diff->changes, (const void *)key,
					sizeof(key));
	struct share *share = &entry->change.shares[diff->side];
	uint64_t number =
		diff->recordings[diff->side].sums[sample->event].samples;
	double period = (double)sample->record->period;

	/* A recursive function is on the stack many times, but counts once. */
	if (entry->last_sample[diff->side] == number)
		return;
	entry->last_sample[diff->side] = number;
	entry->change.function = key[0];
	entry->change.library = key[1];
	sum_add(&share->sum, sample->record);
	share->variance += period * period;
}

static void take_sample(void *context, const struct sample *sample)
{
	struct diff *diff = context;

	for (size_t i = 0; i < (diff->children ? sample->depth : 1); i++) {
		const struct frame *frame = sample->stack[i].frame;

		if (!diff->shows_inlined)
			frame = chosen_host(frame);
		if (frame->is_chosen)
			add_to(diff, sample, frame);
	}
}

/* Whether each recording has a sample in a library. */
struct presence {
	bool in[NR_SIDES];
};

static struct presence *presence_of(struct table *libraries,
				    const char *library)
{
	return table_get(libraries, library, strlen(library));
}

/*
 * A build may have another name, as with ./before and ./after.  So a function of a
 * library that only OLD has is joined to its namesake in one that only NEW has.
 */
static void join_renamed(struct diff *diff)
{
	struct table libraries = TABLE(struct presence),
		     gone = TABLE(struct change *);
	struct change **all = (struct change **)diff->changes.values;

	for (size_t i = 0; i < diff->changes.count; i++)
		for (int side = OLD; side < NR_SIDES; side++)
			presence_of(&libraries, all[i]->library)->in[side] |=
				all[i]->shares[side].sum.samples != 0;
	/* OLD was read first, so its functions come first. */
	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct presence *presence = presence_of(&libraries,
							      all[i]->library);
		struct change **namesake = (struct change **)table_get(
			&gone, all[i]->function, strlen(all[i]->function));

		if (!presence->in[NEW]) {
			*namesake = all[i];
		} else if (!presence->in[OLD] && *namesake) {
			all[i]->shares[OLD] = (*namesake)->shares[OLD];
			(*namesake)->shares[OLD] = (struct share){ 0 };
			*namesake = NULL;
		}
	}
	table_free(&libraries);
	table_free(&gone);
}

static int by_size(const void *a, const void *b)
{
	const struct change *x = *(struct change *const *)a,
			    *y = *(struct change *const *)b;

	return order((uint64_t)fabs(difference(y)), (uint64_t)fabs(difference(x))) ?:
		       strcmp(x->function, y->function) ?:
		       strcmp(x->library, y->library);
}

/* The variance of a function that one recording never sampled is that of one sample. */
static double variance_of(const struct diff *diff, const struct change *change,
			  enum side side)
{
	const struct sum *whole =
		&diff->recordings[side].sums[diff->events[side]];
	double period = whole->samples ?
				(double)whole->weight / (double)whole->samples :
				0;

	return fmax(change->shares[side].variance, period * period);
}

/*
 * Samples fall as a Poisson process at worst.  The more functions there are, the
 * further one of them strays by chance, so the bound, in standard deviations, grows
 * with their number.
 */
static void find_noise(struct diff *diff)
{
	double deviations =
		sqrt(2 * log((double)diff->changes.count / FALSE_ALARMS));

	for (size_t i = 0; i < diff->changes.count; i++) {
		struct change *change = diff->changes.values[i];

		change->noise = deviations *
				sqrt(variance_of(diff, change, OLD) +
				     variance_of(diff, change, NEW));
	}
}

static void read_side(struct diff *diff, enum side side)
{
	const struct reader reader = {
		.recording = &diff->recordings[side],
		.event = diff->events[side],
		.detail = diff->shows_inlined || reading.functions.count ?
				  DETAIL_SOURCE :
				  DETAIL_FUNCTION,
		.wants_callers = diff->children,
		.take = take_sample,
		.context = diff,
	};

	diff->side = side;
	notes_are_about(reader.recording->path);
	if (!read_samples(&reader) &&
	    (reading.comms.count || reading.libraries.count))
		note("no sample passes the filters; if the program has another name in each recording, give both");
	if (diff->children)
		remark_on_frame_pointers(reader.recording);
}

void diff_find_changes(struct diff *diff)
{
	diff->changes.value_size = sizeof(struct entry);
	read_side(diff, OLD);
	read_side(diff, NEW);
	notes_are_about(NULL);
	remark_on_filters();
	if (!diff->changes.count)
		return;
	join_renamed(diff);
	find_noise(diff);
	qsort((void *)diff->changes.values, diff->changes.count, sizeof(void *),
	      by_size);
}
