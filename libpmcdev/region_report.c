// SPDX-License-Identifier: MIT
/* The report on every thread's regions. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "regions.h"
#include "report.h"

#define MAX_NOTES 4

static const char kind_names[NR_KINDS][10] = { "region", "function" };

struct report {
	pmc_counter_t process;
	uint32_t late_status; /* what no thread's reading may have shown yet */
	char notes[MAX_NOTES][2 * PMC_MESSAGE_SIZE];
	unsigned int nr_notes;
	struct symbols *symbols;

	/* The entry that is being written. */
	const struct ledger *ledger;
	enum kind kind;
	const char *name;
	uint64_t open;
	size_t index;
	pmc_counter_t inclusive, exclusive;
	struct subject subject;
	char symbol[PMC_REGION_NAME_MAX + 1];
};

typedef void entry_writer_t(FILE *out, const struct report *report);

static char *new_note(struct report *report)
{
	return report->notes[report->nr_notes++];
}

static void add_notes(struct report *report)
{
	const struct regions *regions = &pmci_regions;
	const size_t size = sizeof(report->notes[0]);

	if (regions->error)
		pmci_append(new_note(report), size, "times only: %s",
			    regions->why);
	if (pmc_notice(regions->pmc))
		pmci_append(new_note(report), size, "%s",
			    pmc_notice(regions->pmc));
	if (pmc_control_sets(&regions->ctl) > 1)
		pmci_append(new_note(report), size,
			    "regions count only the first event set");
	if (regions->failures)
		pmci_append(new_note(report), size,
			    "%" PRIu64 " of the calls failed, first: %s",
			    regions->failures, regions->first_failure);
}

/* Calibration has tried the other sets before regions begin to count. */
static uint64_t time_off(const struct record *record, uint32_t term)
{
	return record->row.time_enabled - record->values[term].time_running;
}

static void total_process(struct report *report)
{
	const struct regions *regions = &pmci_regions;
	uint64_t terms[PMC_SET_EVENTS], events[PMC_SET_EVENTS];
	pmc_counter_t *process = &report->process;
	struct record now;

	*process = regions->blank;
	process->time.total =
		pmci_nanoseconds(__builtin_ia32_rdtsc() - regions->started);
	if (!regions->pmc ||
	    pmci_read_record(regions->pmc, PMC_READ_TOTAL, &now)) {
		process->status = PMC_STATUS_NOT_COUNTED;
		return;
	}
	process->status = pmci_inexact(now.row.status);
	report->late_status = now.row.status & PMC_STATUS_DISTURBED;
	for (uint32_t i = 0; i < process->nr_terms; i++) {
		terms[i] = now.values[i].count -
			   regions->before.values[i].count;
		if (time_off(&now, i) > time_off(&regions->before, i))
			process->status |= PMC_STATUS_PARTIAL;
	}
	pmci_sum_terms(process, terms, events);
	for (uint32_t i = 0; i < process->nr_events; i++)
		process->events[i].total = pmci_at_least_0(events[i]);
}

/* Another thread's open calls are numbered, but only it could read them. */
static bool fill_entry(struct report *report, const struct region *region)
{
	uint64_t running = region->parent ? 1 + region->spills : 0;
	pmc_counter_t *inclusive = &report->inclusive;
	uintptr_t address;

	if (!region->calls && !running)
		return false;
	*inclusive = report->exclusive = pmci_regions.blank;
	pmci_region_tally(region, false, inclusive);
	pmci_region_tally(region, true, &report->exclusive);
	inclusive->calls += running;
	inclusive->status |= report->late_status |
			     (running ? PMC_STATUS_INCOMPLETE : 0);
	report->open = region->unended + running;
	report->name = region->name;
	if (report->kind == KIND_FUNCTION) {
		memcpy(&address, region->name, sizeof(address));
		report->name = pmci_symbol_name(&report->symbols, address,
						report->symbol,
						sizeof(report->symbol));
	}
	return true;
}

static void write_table(FILE *out, struct report *report,
			entry_writer_t *writer)
{
	for (const struct region *region =
		     report->ledger->tables[report->kind].first;
	     region; region = region->next)
		if (fill_entry(report, region)) {
			writer(out, report);
			report->index++;
		}
}

static void write_entries(FILE *out, struct report *report,
			  entry_writer_t *writer)
{
	for (report->ledger = pmci_regions.ledgers; report->ledger;
	     report->ledger = report->ledger->next)
		for (report->kind = 0; report->kind < NR_KINDS; report->kind++)
			write_table(out, report, writer);
}

static void json_entry(FILE *out, const struct report *report)
{
	const struct ledger *ledger = report->ledger;
	const pmc_counter_t *counter = &report->inclusive;

	fprintf(out, "%s{\"name\":", report->index ? "," : "");
	pmci_json_string(out, report->name);
	fprintf(out, ",\"kind\":\"%s\"", kind_names[report->kind]);
	if (ledger->number < 0)
		fputs(",\"thread\":null,\"tid\":null", out);
	else
		fprintf(out, ",\"thread\":%d,\"tid\":%d", ledger->number,
			ledger->tid);
	fprintf(out,
		",\"calls\":%" PRIu64 ",\"open\":%" PRIu64
		",\"time_ns\":%" PRIu64 ",\"exclusive_time_ns\":%" PRIu64
		",\"max_time_ns\":%" PRIu64,
		counter->calls, report->open, counter->time.total,
		report->exclusive.time.total, counter->time.max);
	pmci_json_events(out, &report->subject);
	pmci_json_metrics(out, counter);
	fputc('}', out);
}

static void json_command(FILE *out)
{
	FILE *in = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	size_t size = 0;

	fputs(",\"command\":[", out);
	for (int i = 0; in && getdelim(&argument, &size, '\0', in) > 0; i++) {
		fputs(i ? "," : "", out);
		pmci_json_string(out, argument);
	}
	fputc(']', out);
	free(argument);
	if (in)
		fclose(in);
}

static void write_json(FILE *out, struct report *report)
{
	struct subject process = { &report->process, .totals_only = true };

	pmci_json_head(out, "regions");
	pmci_json_events(out, &process);
	pmci_json_metrics(out, &report->process);
	fputs(",\"regions\":[", out);
	write_entries(out, report, json_entry);
	fprintf(out,
		"],\"failed_calls\":%" PRIu64
		",\"subtracted\":%s,\"elapsed_ns\":%" PRIu64 ",\"notes\":[",
		pmci_regions.failures,
		pmci_regions.ctl.flags & PMC_CONTROL_SUBTRACT ? "true" :
								"false",
		report->process.time.total);
	for (unsigned int i = 0; i < report->nr_notes; i++) {
		fputs(i ? "," : "", out);
		pmci_json_string(out, report->notes[i]);
	}
	fputc(']', out);
	json_command(out);
	fputs(",\"machine\":", out);
	pmci_json_machine(out, &pmci_regions.ctl.info);
	fputs("}\n", out);
}

static void csv_entry(FILE *out, const struct report *report)
{
	char notes[sizeof(report->notes)] = "";
	struct fields fields = { 0 };

	for (unsigned int i = 0; i < report->nr_notes; i++)
		pmci_append(notes, sizeof(notes), "%s%s", i ? ". " : "",
			    report->notes[i]);
	fields.values[FIELD_NOTES] = notes;
	fields.values[FIELD_NAME] = report->name;
	fields.values[FIELD_KIND] = kind_names[report->kind];
	pmci_set_field(&fields, FIELD_OPEN, "%" PRIu64, report->open);
	if (report->ledger->number >= 0) {
		pmci_set_field(&fields, FIELD_THREAD, "%d",
			       report->ledger->number);
		pmci_set_field(&fields, FIELD_TID, "%d", report->ledger->tid);
	}
	pmci_csv_rows(out, &report->subject, &fields);
}

static void text_entry(FILE *out, const struct report *report)
{
	uint64_t calls = report->inclusive.calls;
	char number[PMCI_GROUPED_SIZE];

	if (!report->index)
		pmci_text_header(out, &report->subject);
	fprintf(out, "%s ", kind_names[report->kind]);
	pmci_plain_text(out, report->name);
	if (report->ledger->number < 0)
		fputs(", other threads", out);
	else if (pmci_regions.nr_threads > 1)
		fprintf(out, ", thread %d", report->ledger->number);
	fprintf(out, ": %s call%s", pmci_grouped(calls, number),
		calls == 1 ? "" : "s");
	if (report->open)
		fprintf(out, ", %s left open",
			pmci_grouped(report->open, number));
	fputc('\n', out);
	pmci_text_rows(out, &report->subject);
}

static void write_text(FILE *out, struct report *report)
{
	char host[HOST_NAME_MAX + 1];

	fputs("Regions of ", out);
	pmci_plain_text(out, program_invocation_short_name);
	fprintf(out, ", process %d on ", getpid());
	pmci_plain_text(out, pmci_host(host, sizeof(host)));
	if (pmci_rank())
		fprintf(out, ", rank %s", pmci_rank());
	if (pmci_regions.ctl.flags & PMC_CONTROL_SUBTRACT)
		fputs(", less the cost of measuring", out);
	fputs("\n\n", out);
	write_entries(out, report, text_entry);
	fputc('\n', out);
	for (unsigned int i = 0; i < report->nr_notes; i++)
		fprintf(out, "Note: %s\n", report->notes[i]);
	if (pmci_regions.ctl.info.out_state & PMC_INFO_HYPERVISOR)
		fputs("Note: this CPU is virtual or emulated\n", out);
}

static void write_report(FILE *out, uint32_t format, const void *argument)
{
	struct report *report = (struct report *)argument;

	report->index = 0;
	if (format == PMC_FORMAT_CSV)
		pmci_csv_header(out);
	format &= ~PMC_FORMAT_NO_HEADER;
	if (format == PMC_FORMAT_JSON)
		write_json(out, report);
	else if (format == PMC_FORMAT_CSV)
		write_entries(out, report, csv_entry);
	else
		write_text(out, report);
}

/* Copies each open region after its address, if @saved; returns the bytes. */
static size_t copy_open(struct thread *thread, char *saved)
{
	size_t size = pmci_region_size(), used = 0;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for (struct region *region = thread->ledger->tables[kind].first;
		     region; region = region->next) {
			if (region->parent && saved) {
				memcpy(saved + used, &region, sizeof(void *));
				memcpy(saved + used + sizeof(void *), region,
				       size);
			}
			used += region->parent ? sizeof(void *) + size : 0;
		}
	return used;
}

/* The caller's open regions are ended for the report, and then reopened. */
struct pause {
	struct thread *thread;
	struct track tracks[NR_KINDS];
	char *saved;
	size_t size;
};

static void pause_thread(struct pause *pause)
{
	struct thread *thread = pmci_thread_if_any();

	pause->size = thread ? copy_open(thread, NULL) : 0;
	pause->saved = pause->size ? malloc(pause->size) : NULL;
	if (!pause->saved)
		return;
	pause->thread = thread;
	memcpy(pause->tracks, thread->tracks, sizeof(pause->tracks));
	copy_open(thread, pause->saved);
	pmci_tracks_unwind(thread);
}

static void resume_thread(struct pause *pause)
{
	size_t size = pmci_region_size();
	void *region;

	if (!pause->saved)
		return;
	for (size_t at = 0; at < pause->size; at += sizeof(region) + size) {
		memcpy(&region, pause->saved + at, sizeof(region));
		memcpy(region, pause->saved + at + sizeof(region), size);
	}
	memcpy(pause->thread->tracks, pause->tracks, sizeof(pause->tracks));
	free(pause->saved);
}

/*
 * To @out, or else to the control's output. The caller holds the lock. If a
 * signal has @interrupted our own code, the thread's stack may be half updated.
 */
static int make_report(FILE *out, uint32_t format, bool interrupted)
{
	struct report *report;
	struct pause pause = {};
	int ret;

	if (!interrupted)
		pause_thread(&pause);
	report = calloc(1, sizeof(*report));
	if (!report) {
		resume_thread(&pause);
		return pmci_fail_no_memory();
	}
	report->subject.counter = &report->inclusive;
	report->subject.exclusive = &report->exclusive;
	total_process(report);
	add_notes(report);
	ret = out ? pmci_write(out, format, write_report, report) :
		    pmci_write_output(&pmci_regions.ctl, pmci_regions.directory,
				      write_report, report);
	pmci_symbols_free(report->symbols);
	free(report);
	resume_thread(&pause);
	return ret;
}

int pmc_region_print(FILE *out, uint32_t format)
{
	int ret = out ? pmci_regions_set_up(NULL) :
			pmci_fail_literal(EINVAL,
					  "the stream is NULL; open one");
	uintptr_t outer;

	if (ret)
		return ret;
	outer = pmci_regions_enter();
	ret = make_report(out, format, outer);
	pmci_regions_leave(outer);
	return ret;
}

int pmc_region_finish(void)
{
	uintptr_t outer;
	int ret = 0;

	if (!pmci_regions_are_set_up() || !*pmci_regions.ctl.output)
		return 0;
	outer = pmci_regions_enter();
	if (!pmci_regions.finished && pmci_regions.ledgers) {
		ret = make_report(NULL, 0, outer);
		pmci_regions.finished = !ret;
	}
	pmci_regions_leave(outer);
	return ret;
}

/* A report was asked for, and nobody is left to look at a result. */
void pmci_regions_at_exit(void)
{
	if (!pmc_region_finish())
		return;
	fprintf(stderr, "libpmcdev: %s\n", pmc_error());
	pmc_region_print(stderr, PMC_FORMAT_TEXT);
}
