// SPDX-License-Identifier: GPL-2.0
/* Writes the changes as a table, CSV or JSON.  docs/commands/diff.md has the fields. */
#include <math.h>
#include <string.h>

#include "../lib/print.h"
#include "diff.h"

#define JSON_VERSION 1

static bool is_beyond_noise(const struct change *change)
{
	return fabs(difference(change)) > change->noise;
}

/* Returns a number of events with its sign and commas. */
static const char *signed_count(double value)
{
	char digits[PMCS_GROUPED_SIZE];

	return intern_format("%c%s", value < 0 ? '-' : '+',
			     pmcs_grouped((uint64_t)fabs(value), digits));
}

static const char *relative(uint64_t old, double change)
{
	return old ? intern_format("%+.1f%%", 100 * change / (double)old) :
		     "new";
}

static void put_for_people(struct pmcs_writer *writer,
			   const struct change *change)
{
	uint64_t old = change->shares[OLD].sum.weight;

	pmcs_put_number(writer, "Change", true, "%s",
			signed_count(difference(change)));
	pmcs_put_number(writer, "Percent", true, "%s",
			relative(old, difference(change)));
	pmcs_put_count(writer, "Old", true, old);
	pmcs_put_count(writer, "New", true, change->shares[NEW].sum.weight);
	pmcs_put_count(writer, "Noise", true, (uint64_t)change->noise);
	pmcs_put_text(writer, "Library", change->library);
	pmcs_put_text(writer, "Function", change->function);
}

/* Programs rely on the order of the columns, so add new ones at the end. */
static void put_for_programs(struct pmcs_writer *writer,
			     const struct change *change)
{
	const struct sum *old = &change->shares[OLD].sum,
			 *new = &change->shares[NEW].sum;

	pmcs_put_text(writer, "function", change->function);
	pmcs_put_text(writer, "library", change->library);
	pmcs_put_count(writer, "old_weight", true, old->weight);
	pmcs_put_count(writer, "new_weight", true, new->weight);
	pmcs_put_number(writer, "change", true, "%.0f", difference(change));
	pmcs_put_number(writer, "change_percent", pmcs_or_null(old->weight),
			"%.4f",
			100 * difference(change) / (double)(old->weight ?: 1));
	pmcs_put_number(writer, "noise", true, "%.0f", change->noise);
	pmcs_put_bool(writer, "beyond_noise", true, is_beyond_noise(change));
	pmcs_put_count(writer, "old_samples", true, old->samples);
	pmcs_put_count(writer, "new_samples", true, new->samples);
}

/* Returns how many functions it left out as noise. */
static size_t put_rows(struct pmcs_writer *writer, const struct diff *diff)
{
	size_t shown = 0, hidden = 0;

	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct change *change = diff->changes.values[i];

		/* It has been joined to its namesake. */
		if (!change->shares[OLD].sum.samples &&
		    !change->shares[NEW].sum.samples)
			continue;
		if (!diff->shows_all && !is_beyond_noise(change)) {
			hidden++;
		} else if (!diff->lines || shown++ < diff->lines) {
			pmcs_begin_row(writer);
			(writer->format == PMC_FORMAT_TEXT ?
				 put_for_people :
				 put_for_programs)(writer, change);
			pmcs_end_row(writer);
		}
	}
	return hidden;
}

/* The event's exact count; or, if the recording lacks it, what the samples add up to. */
static uint64_t total_of(const struct diff *diff, enum side side)
{
	const struct recording *recording = &diff->recordings[side];
	uint32_t event = diff->events[side];

	return is_counted(&recording->prologue, event) ?
		       recording->prologue.events[event].count :
		       recording->sums[event].weight;
}

static const char *event_name(const struct diff *diff)
{
	return diff->recordings[OLD].prologue.events[diff->events[OLD]].name;
}

static void print_table(struct pmcs_writer *writer, const struct diff *diff)
{
	uint64_t old = total_of(diff, OLD), new = total_of(diff, NEW);
	char before[PMCS_GROUPED_SIZE], after[PMCS_GROUPED_SIZE];
	double change = (double)new - (double)old;
	FILE *out = writer->out;
	size_t hidden;

	print_notes(out);
	pmcs_plain_text(out, event_name(diff));
	fprintf(out, ": from %s to %s, which is %s (%s)\n\n",
		pmcs_grouped(old, before), pmcs_grouped(new, after),
		signed_count(change), relative(old, change));
	hidden = put_rows(writer, diff);
	if (!pmcs_finish(writer))
		die("out of memory");
	if (hidden)
		fprintf(out,
			"Sampling noise explains the change in %zu function%s; --all shows %s, and more samples narrow it.\n",
			hidden, pmcs_plural(hidden),
			hidden == 1 ? "it" : "them");
	print_if_virtual(out, &diff->recordings[NEW].prologue);
}

static void print_json(struct pmcs_writer *writer, const struct diff *diff)
{
	pmcs_begin_object(writer, NULL);
	pmcs_put_count(writer, "version", true, JSON_VERSION);
	pmcs_put_text(writer, "event", event_name(diff));
	for (int side = OLD; side < NR_SIDES; side++) {
		const struct recording *recording = &diff->recordings[side];

		pmcs_begin_object(writer, side == OLD ? "old" : "new");
		pmcs_put_text(writer, "status", recording_status(recording));
		pmcs_put_count(writer, "count", true, total_of(diff, side));
		pmcs_put_count(writer, "samples", true,
			       recording->sums[diff->events[side]].samples);
		pmcs_end_object(writer);
	}
	pmcs_put_texts(writer, "notes", notes.at, notes.count);
	pmcs_begin_array(writer, "rows");
	put_rows(writer, diff);
	pmcs_end_array(writer);
	pmcs_end_object(writer);
	pmcs_finish(writer);
}

void diff_print(FILE *out, const struct diff *diff)
{
	struct pmcs_writer writer = writer_for(out, diff->format);

	if (writer.format == PMC_FORMAT_TEXT) {
		print_table(&writer, diff);
	} else if (writer.format == PMC_FORMAT_JSON) {
		print_json(&writer, diff);
	} else {
		pmcs_begin_header(&writer);
		put_for_programs(&writer, &(struct change){ 0 });
		pmcs_end_row(&writer);
		put_rows(&writer, diff);
	}
}
