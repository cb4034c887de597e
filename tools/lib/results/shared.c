// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a report from the totals that a process has kept in a memfd, for pmcdev
 * stat --regions.  support/totals.h describes that memory.
 *
 * The process may have been killed at any instruction, may still be writing, and
 * may belong to another user.  So we copy everything first, and check the copy
 * before we use it.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/output/text.h"

#include "read.h"

/* The most that we accept for a struct shared_head with its JSON. */
#define MAX_PREFACE (16 << 20)

struct process {
	int memfd;
	/* Our copy of the head, and the report that its JSON describes. */
	struct shared_head *head;
	struct document document;
	bool sums_only;
	uint32_t status; /* status bits that apply to each of its counts */
};

static bool read_at(const struct process *process, void *to, size_t size,
		    uint64_t offset)
{
	return pread(process->memfd, to, size, (off_t)offset) == (ssize_t)size;
}

/* Whether the indexes and strings in @counted are safe to use. */
static bool has_valid_terms(const pmc_counter_t *counted)
{
	if (counted->nr_events > PMC_SET_EVENTS ||
	    counted->nr_terms > PMC_SET_EVENTS)
		return false;
	for (uint32_t i = 0; i < counted->nr_terms; i++)
		if (counted->terms[i].event >= counted->nr_events)
			return false;
	for (uint32_t i = 0; i < counted->nr_events; i++)
		if (!memchr(counted->names[i], '\0', sizeof(counted->names[i])))
			return false;
	return true;
}

static bool read_head(struct process *process)
{
	struct shared_head *head;
	uint64_t size = 0;

	if (!read_at(process, &size, sizeof(size),
		     offsetof(struct shared_head, blocks)) ||
	    size <= sizeof(*head) || size > MAX_PREFACE)
		return false;
	head = process->head = must_calloc(size + 1, 1);
	if (!read_at(process, head, size, 0))
		return false;
	head->failures.first[sizeof(head->failures.first) - 1] = '\0';
	head->trouble[sizeof(head->trouble) - 1] = '\0';
	head->advice[sizeof(head->advice) - 1] = '\0';
	return has_valid_terms(&head->counted) && *head->preface &&
	       (head->scheme.width == 1 ||
		head->scheme.width == 1 + head->counted.nr_events);
}

/*
 * Parses the JSON in the head: a report that has the process's origin, events
 * and metrics, but no counts.
 */
static bool read_preface(struct process *process)
{
	char *preface = process->head->preface, *error = NULL;
	struct document_text text = { .in = fmemopen(preface, strlen(preface),
						     "r"),
				      .path = "a process's totals" };

	if (!text.in)
		die("out of memory");
	if (document_text_next(&text))
		error = text.error ?:
				document_parse(&text, true, &process->document);
	fclose(text.in);
	free(text.bytes);
	free(error);
	return process->document.results &&
	       process->document.type == DOCUMENT_OF_RUN;
}

/* Converts a time in ticks to nanoseconds since 1970. */
static uint64_t time_of(const struct process *process, uint64_t ticks)
{
	return process->head->scheme.start_us * 1000 +
	       pmcs_nanoseconds(ticks - process->head->scheme.started);
}

/*
 * Marks an event of @scope as counted, and returns it for the caller to fill in.
 * Returns NULL if it has a count already, or if @status says that it has none.
 */
static struct amount *count_event(struct scope *scope,
				  const pmc_counter_t *counted, uint32_t event,
				  uint32_t status)
{
	struct amount *amount = scope_find_event(scope, counted->names[event]);

	if (counted->estimated & (1U << event))
		status |= PMC_RESULT_ESTIMATED;
	if (!amount || amount->counted || (status & PMC_STATUS_NOT_COUNTED))
		return NULL;
	amount->counted = true;
	amount->has_gaps = false;
	amount->status = status & (PMC_STATUS_INEXACT | PMC_RESULT_ESTIMATED);
	amount->coverage = status & PMC_STATUS_PARTIAL ? NAN : 1;
	return amount;
}

/* Returns a new scope with the events and metrics of @total, but no counts. */
static struct scope *blank_part(const struct scope *total, struct scope_key key)
{
	struct scope *part = scope_new(key);

	for (size_t i = FIRST_EVENT; i < total->nr_amounts; i++)
		scope_amount(part, total->amounts[i].name)->mode =
			text_copy(total->amounts[i].mode);
	for (size_t i = 0; i < total->nr_metrics; i++) {
		struct metric *metric = scope_metric(part,
						     total->metrics[i].name);

		metric->unit = text_copy(total->metrics[i].unit);
		metric->is_outdated = true;
	}
	return part;
}

static uint64_t as_is(uint64_t count)
{
	return count;
}

static void set_sums(struct amount *amount, const struct sums *sums,
		     uint64_t (*convert)(uint64_t))
{
	amount->counted = amount->has_exclusive = amount->has_costliest_call =
		true;
	amount->sum = convert(pmcs_at_least_0(sums->inclusive));
	amount->exclusive = convert(
		pmcs_at_least_0((uint64_t)sums->inclusive - sums->nested));
	amount->costliest_call = convert(pmcs_at_least_0(sums->max));
	amount->costliest_call = MIN(amount->costliest_call, amount->sum);
}

static void fill_part(const struct process *process, struct scope *part,
		      const struct totals *totals)
{
	const struct shared_head *head = process->head;
	struct period period = pmcs_totals_period(totals);
	bool is_estimate = totals->threads;
	uint64_t passed = pmcs_period_length(&period, &is_estimate);
	uint32_t status = totals->status | process->status;
	struct amount *amount;

	part->threads = totals->threads ?: 1;
	part->open = pmcs_totals_open(totals);
	part->amounts[AMOUNT_CALLS].counted = true;
	part->amounts[AMOUNT_CALLS].sum = totals->begun;
	set_sums(&part->amounts[AMOUNT_TIME], totals->sums, pmcs_nanoseconds);
	if (part->open) {
		part->amounts[AMOUNT_TIME].status = PMC_STATUS_INCOMPLETE;
		status |= PMC_STATUS_INCOMPLETE;
	}
	for (uint32_t i = 1; i < head->scheme.width; i++)
		if ((amount = count_event(part, &head->counted, i - 1, status)))
			set_sums(amount, &totals->sums[i], as_is);
	period = pmcs_period_of(time_of(process, period.begin),
				time_of(process, period.last),
				pmcs_nanoseconds(passed));
	period.is_estimate = is_estimate;
	periods_add(&part->periods, period);
}

char *name_as_in_json(const char *name, bool is_function)
{
	char *plain = is_function ? demangled(name) : NULL, *text = NULL;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	pmcs_utf8_text(out, plain ?: name);
	must_close_text(out);
	free(plain);
	if (size > PMC_REGION_NAME_MAX && is_function)
		text[PMC_REGION_NAME_MAX] = '\0';
	return text;
}

/* Adds one thread's part of one region.  Returns false if the record is damaged. */
static bool read_record(const struct process *process,
			const struct shared_block *block,
			const struct shared_record *record)
{
	struct results *results = process->document.results;
	const struct totals *totals = (const struct totals *)(record + 1);
	size_t fixed = sizeof(*record) +
		       pmcs_totals_size(process->head->scheme.width);
	const char *name = (const char *)record + fixed,
		   *end = (const char *)record + record->size;
	bool is_function = record->kind == KIND_FUNCTION;
	const char *file = record->size > fixed ?
				   memchr(name, '\0', end - name) :
				   NULL;
	struct scope_key key = { .kind = region_kind_of(
					 pmcs_kind_name(record->kind)),
				 .address = record->address };
	struct scope *part, *region;

	if (!file || !memchr(file + 1, '\0', end - file - 1))
		return false;
	if (!totals->begun)
		return true;
	key.name = name_as_in_json(name, is_function);
	key.file = is_function ? name_as_in_json(file + 1, false) : NULL;
	region = results_scope(results, key);
	free((char *)key.name);
	free((char *)key.file);

	part = blank_part(results->scopes[0], scope_key(region));
	part->thread = MAX(block->thread, NO_NUMBER);
	part->tid = block->thread < 0 ? NO_NUMBER : MAX(block->tid, NO_NUMBER);
	fill_part(process, part, totals);
	region_take_entry(region, part, record->kind == KIND_SHARE,
			  !process->sums_only);
	return true;
}

static bool read_records(const struct process *process,
			 const struct shared_block *block)
{
	const struct shared_record *record;

	for (size_t at = sizeof(*block); at < block->used; at += record->size) {
		record = (const void *)((const char *)block + at);
		if (block->used - at < sizeof(*record) || record->size % 8 ||
		    record->size > block->used - at ||
		    !read_record(process, block, record))
			return false;
	}
	return true;
}

/* Adds every thread's records.  Returns false if it had to stop at damage. */
static bool read_blocks(const struct process *process)
{
	struct shared_block *block = must_realloc(NULL, SHARED_BLOCK_MAX, 1);
	uint64_t at = process->head->blocks;

	for (; at < process->head->end; at += block->size)
		if (!read_at(process, block, sizeof(*block), at) ||
		    block->size < sizeof(*block) ||
		    block->size > SHARED_BLOCK_MAX ||
		    block->used > block->size ||
		    (block->used > sizeof(*block) &&
		     !read_at(process, block + 1, block->used - sizeof(*block),
			      at + sizeof(*block))) ||
		    !read_records(process, block))
			break;
	free(block);
	return at >= process->head->end;
}

/* Reads the lease's total.  The process does that itself if it reaches exit(). */
static bool read_lease(int lease, struct lease_record *record)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = PMC_READ_TOTAL,
		.row_size = sizeof(record->row),
		.value_size = sizeof(record->values[0]),
		.buffer = (uintptr_t)record,
		.buffer_size = sizeof(*record),
	};

	return lease >= 0 && !pmc_lease_read(lease, &request);
}

static void read_total(struct process *process,
		       const struct shared_totals *shared)
{
	struct shared_head *head = process->head;
	struct scope *total = process->document.results->scopes[0];
	uint64_t ended = head->exited	       ?:
				 shared->ended ?:
						 __builtin_ia32_rdtsc();
	uint64_t elapsed = pmcs_nanoseconds(ended - head->scheme.started);
	pmc_counter_t *counted = &head->counted;
	struct amount *amount;

	total->amounts[AMOUNT_TIME].sum = elapsed;
	periods_add(&total->periods,
		    pmcs_period_of(process->head->scheme.start_us * 1000, 0,
				   elapsed));
	for (size_t i = 0; i < total->nr_metrics; i++)
		total->metrics[i].is_outdated = true;
	process->status = counted->status & PMC_STATUS_NOT_COUNTED;
	if (counted->status ||
	    !(head->has_after || read_lease(shared->lease, &head->after)))
		return;
	pmcs_counter_of_records(counted, &head->scheme.before, &head->after);
	process->status = counted->status & PMC_STATUS_DISTURBED;
	for (uint32_t i = 0; i < counted->nr_events; i++)
		if ((amount = count_event(total, counted, i, counted->status)))
			amount->sum = counted->events[i].total;
}

static void read_outcome(const struct process *process,
			 const struct shared_totals *shared)
{
	struct results *results = process->document.results;
	struct origin *origin = results->origins[0];
	const struct shared_head *head = process->head;

	results->outcome.nr_abrupt = !head->exited && shared->ended;
	results->outcome.failed_calls = head->failures.count;
	if (head->failures.count &&
	    !pmcs_notes_add(&origin->notes, FAILURES_NOTE, head->failures.count,
			    head->failures.first))
		die("out of memory");
	if (*head->trouble)
		origin_add_note(origin, head->trouble);
	if (*head->advice)
		origin_add_note(origin, head->advice);
	if (head->exited)
		results_add_ending(results, ENDED_EXIT,
				   MAX(head->exit_status, NO_NUMBER));
	else if (!shared->ended)
		results_miss(
			results,
			must_format(
				"%s was still running when the command ended, so its later regions are not counted; have the command wait for it",
				origin->label));
	else if (head->is_adding)
		results_miss(
			results,
			must_format(
				"%s ended while one of its threads was exiting, which may count twice; measure again",
				origin->label));
}

void results_load_shared(struct results *results,
			 const struct shared_totals *shared)
{
	struct process process = { .memfd = shared->memfd,
				   .sums_only = results->sums_only };

	if (read_head(&process) && read_preface(&process)) {
		struct origin *origin = process.document.results->origins[0];

		free(origin->place);
		origin->place = text_copy(origin->label);
		read_total(&process, shared);
		read_outcome(&process, shared);
		if (!read_blocks(&process))
			results_miss(
				process.document.results,
				must_format(
					"%s has overwritten some of its totals; look for a stray pointer in it",
					origin->label));
		results_finish_report(process.document.results);
		results_merge(results, process.document.results);
		results->nr_announced += process.head->announces != 0;
	} else {
		results_miss(
			results,
			text_copy(
				"A process has overwritten its totals; look for a stray pointer in the program"));
		if (process.document.results)
			results_free(process.document.results);
	}
	free(process.head);
}
