// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the sockets' events for each region. A socket's count is of all that runs
 * there, so it does not add up over threads or ranks. Instead they tell us of each
 * begin and end, and a region gets what was counted while any of them had it open.
 * That is also the time which its rates are over. regions.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "regions.h"

struct metered {
	enum kind kind;
	char *name; /* empty for the totals */
	uint64_t nr_open;
	/* For each event: what it has counted, less the sockets' total while it is open. */
	uint64_t counts[];
};

struct socket_meter {
	struct sockets *sockets;
	struct meter_event {
		enum socket_event event;
		const char *name;
	} events[LAST_SOCKET_EVENT + 1];
	size_t nr_events;
	void *tree; /* over @regions */
	struct metered **regions;
	size_t nr_regions;
};

static void add_event(struct socket_meter *meter, enum socket_event event,
		      const char *name)
{
	for (size_t i = 0; i < meter->nr_events; i++)
		if (!strcmp(meter->events[i].name, name))
			return;
	if (meter->nr_events < ARRAY_SIZE(meter->events))
		meter->events[meter->nr_events++] =
			(struct meter_event){ event, name };
}

struct socket_meter *socket_meter_open(const struct selection *selection)
{
	struct socket_meter *meter;

	if (!selection->sockets)
		return NULL;
	meter = must_calloc(1, sizeof(*meter));
	meter->sockets = selection->sockets;
	for (size_t i = 0; i < selection->events.count; i++) {
		const struct event_spec *event = &selection->events.at[i];

		if (event->source == SOURCE_SOCKET)
			add_event(meter, event->socket, event->name);
	}
	/* Those of the metrics. */
	for (int event = 0; event < NR_SOCKET_EVENTS; event++)
		if (selection->socket_mask & SOCKET_BIT(event))
			add_event(meter, event, socket_events[event].name);
	return meter;
}

static int by_name(const void *a, const void *b)
{
	const struct metered *x = a, *y = b;

	return compare_numbers(x->kind, y->kind) ?: strcmp(x->name, y->name);
}

static struct metered *find_region(struct socket_meter *meter, enum kind kind,
				   const char *name)
{
	const struct metered wanted = { kind, (char *)name, 0 };
	struct metered *region = tree_find(&meter->tree, &wanted, by_name);

	if (region)
		return region;
	region = must_calloc(1, sizeof(*region) +
					meter->nr_events * sizeof(uint64_t));
	region->kind = kind;
	region->name = must_format("%s", name);
	meter->regions = (struct metered **)must_realloc(
		(void *)meter->regions, meter->nr_regions + 1,
		sizeof(struct metered *));
	meter->regions[meter->nr_regions++] = region;
	return tree_add(&meter->tree, region, by_name);
}

static void take_reading(const struct socket_meter *meter,
			 struct metered *region, bool begins)
{
	sockets_read(meter->sockets);
	for (size_t i = 0; i < meter->nr_events; i++) {
		uint64_t total = sockets_total(meter->sockets,
					       meter->events[i].event,
					       ALL_SOCKETS)
					 .estimate;

		region->counts[i] += begins ? -total : total;
	}
}

void socket_meter_mark(struct socket_meter *meter, bool begins, enum kind kind,
		       const char *name)
{
	struct metered *region;

	if (!meter)
		return;
	region = find_region(meter, kind, name ?: "");
	/* A process that gave up waiting for us has told of no begin. */
	if (!begins && !region->nr_open)
		return;
	/* Only the first begin and the last end take a reading. */
	if (region->nr_open == (begins ? 0 : 1))
		take_reading(meter, region, begins);
	region->nr_open += begins ? 1 : -1;
}

static void add_counts(const struct socket_meter *meter,
		       const struct metered *region, uint32_t status,
		       struct results *results)
{
	for (size_t i = 0; i < meter->nr_events; i++) {
		enum socket_event event = meter->events[i].event;
		struct socket_count count = {
			.kind = region->kind,
			.region = *region->name ? region->name : NULL,
			.event = meter->events[i].name,
			.unit = sockets_unit(meter->sockets, event),
			/* What was wrong at any time may have been so in this region. */
			.result = sockets_total(meter->sockets, event,
						ALL_SOCKETS),
		};

		count.result.estimate = region->counts[i];
		count.result.status |= status;
		results_add_socket_count(results, &count);
	}
}

void socket_meter_close(struct socket_meter *meter, struct results *results)
{
	bool is_whole = results->nr_announced == results->nr_origins;

	if (!meter)
		return;
	results_add_note(
		results,
		"a socket's events count all that ran on the machine while a region was open in any thread");
	if (!is_whole)
		results_add_note(
			results,
			"the sockets' events lack the regions of processes that could not reach pmcdev, as on another host or with an older libpmcdev");
	for (size_t i = 0; i < meter->nr_regions; i++) {
		struct metered *region = meter->regions[i];

		if (region->nr_open)
			take_reading(meter, region, false);
		add_counts(meter, region, is_whole ? 0 : PMC_STATUS_INCOMPLETE,
			   results);
	}
	tree_free(meter->tree);
	for (size_t i = 0; i < meter->nr_regions; i++) {
		free(meter->regions[i]->name);
		free(meter->regions[i]);
	}
	free((void *)meter->regions);
	free(meter);
}
