// SPDX-License-Identifier: GPL-2.0
/*
 * Looks events up in a microarchitecture's tables. @what is a selector without
 * the bits that only say when to count.
 */
#include "model.h"

static bool matches(const struct event *row, u64 what)
{
	u64 ignored = row->part ? SEL_UMASK & ~row->selector : 0;

	return (what & ~ignored) == row->selector;
}

/* An unknown event has no source. */
struct event event_find(const struct microarchitecture *uarch, u64 what)
{
	struct event found = { .selector = what };

	for (int i = 0; i < MAX_EVENT_TABLES && uarch->events[i]; i++) {
		for (const struct event *row = uarch->events[i]; row->selector;
		     row++) {
			if (!matches(row, what))
				continue;
			found.source |= row->source;
			found.side = row->side;
		}
	}
	return found;
}

bool event_fits(const struct microarchitecture *uarch, u64 what,
		unsigned int counter)
{
	u16 code = (what & 0xff) | (what & SEL_AMD_CODE) >> 24;
	u8 umask = what >> 8;

	for (const struct constraint *row = uarch->constraints;
	     row && row->counters; row++)
		if (code >= row->first && code <= row->last &&
		    (row->umask < 0 || row->umask == umask))
			return row->counters & BIT(counter);
	return true;
}
