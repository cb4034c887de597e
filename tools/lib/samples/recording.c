// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a recording, checks each record, and puts the records in the order of
 * time.  The file may be damaged, so nothing in it is trusted until it has been
 * checked here.  samples.h describes each call.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../target.h"
#include "samples.h"

struct cursor {
	struct recording *recording;
	uint64_t position; /* bytes read since the prologue */
	/* The checksum() of those bytes. */
	uint64_t sum;
};

static bool prologue_is_valid(const struct prologue *prologue)
{
	const struct summary *summary = &prologue->summary;

	if (summary->prologue_sum != prologue_sum(*prologue) ||
	    !summary->nr_events || summary->nr_events > MAX_SAMPLED ||
	    prologue->header.data.size > summary->body_size)
		return false;
	for (uint32_t i = 0; i < summary->nr_events; i++)
		if (!memchr(prologue->events[i].name, '\0', PMC_NAME_SIZE))
			return false;
	return true;
}

/*
 * Dies, with the likeliest cause, unless the @size bytes read are a valid
 * prologue.
 */
static void check_prologue(const struct prologue *prologue, size_t size,
			   const char *path)
{
	const size_t identified = offsetof(struct prologue, summary.state);

	if (!size)
		die("'%s' is empty; make a recording with 'pmcdev record'",
		    path);
	if (memcmp(prologue->header.magic, PERF_MAGIC, size < 8 ? size : 8))
		die("'%s' is not a recording, or its header is damaged; make one with 'pmcdev record'",
		    path);
	if (size >= identified &&
	    memcmp(prologue->summary.magic, SUMMARY_MAGIC, 8))
		die("'%s' is not from 'pmcdev record', or its header is damaged; try 'perf report'",
		    path);
	if (size >= identified && prologue->summary.version != SUMMARY_VERSION)
		die("'%s' has format %u, or its header is damaged; this pmcdev reads format %u, so try a newer one",
		    path, prologue->summary.version, SUMMARY_VERSION);
	if (size < sizeof(*prologue))
		die("'%s' is truncated within its header, and has no samples; copy or record it again",
		    path);
	if (!prologue_is_valid(prologue))
		die("the header of '%s' is damaged; copy or record it again",
		    path);
}

/* "--flamegraph old.data" is an easy slip. */
static void check_output(void)
{
	char magic[sizeof(PERF_MAGIC)] = "";
	struct stat file;
	int fd = reading.output ? binary_open(reading.output, &file) : -1;

	if (fd < 0)
		return;
	if (read(fd, magic, strlen(PERF_MAGIC)) > 0 &&
	    !strcmp(magic, PERF_MAGIC))
		die("'%s' is a recording, which writing would destroy; write to another file, and choose the recording with -i",
		    reading.output);
	close(fd);
}

void recording_open(struct recording *recording, const char *path)
{
	struct prologue *prologue = &recording->prologue;
	size_t size = 0;

	path = path ?: DEFAULT_RECORDING;
	recording->path = path;
	recording->file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	if (recording->file)
		size = fread(prologue, 1, sizeof(*prologue), recording->file);
	if (!recording->file || ferror(recording->file))
		die("cannot read '%s': %s; %s", path, strerror(errno),
		    errno == EACCES ?
			    "a recording is private to the user who made it, so report as that user" :
			    "give -i a recording from 'pmcdev record'");
	check_prologue(prologue, size, path);
	recording->call_chains = prologue->events[0].flags &
				 PMC_EVENT_CALLCHAIN;
	recording->by_frame_pointers = recording->call_chains &&
				       !prologue->events[0].stack_size;
	check_output();
}

void remark_on_frame_pointers(const struct recording *recording)
{
	if (recording->by_frame_pointers)
		remark("call " FRAME_POINTERS_REMARK);
}

#define EVENT_LIST_SIZE ((size_t)MAX_SAMPLED * (PMC_NAME_SIZE + 2))

static const char *list_events(const struct prologue *prologue,
			       char list[EVENT_LIST_SIZE])
{
	*list = '\0';
	for (uint32_t i = 0; i < prologue->summary.nr_events; i++)
		pmcs_append(list, EVENT_LIST_SIZE, "%s%s", i ? ", " : "",
			    prologue->events[i].name);
	return list;
}

uint32_t recording_event(const struct recording *recording, const char *name)
{
	const struct prologue *prologue = &recording->prologue;
	char list[EVENT_LIST_SIZE];

	for (uint32_t i = 0; i < prologue->summary.nr_events; i++)
		if (!strcmp(name, prologue->events[i].name))
			return i;
	die("'%s' has no event '%s'; choose from %s", recording->path, name,
	    list_events(prologue, list));
}

uint32_t recording_one_event(const struct recording *recording)
{
	const struct prologue *prologue = &recording->prologue;
	char list[EVENT_LIST_SIZE];

	if (reading.event)
		return recording_event(recording, reading.event);
	if (prologue->summary.nr_events > 1)
		complain("these are the samples of %s; -e chooses from %s",
			 prologue->events[0].name, list_events(prologue, list));
	return 0;
}

/* Returns false, and marks the recording as truncated, if the file ends first. */
static bool read_bytes(struct cursor *cursor, void *to, size_t size)
{
	struct recording *recording = cursor->recording;
	size_t got = fread_unlocked(to, 1, size, recording->file);

	cursor->position += got;
	if (got == size) {
		cursor->sum = checksum(cursor->sum, to, size);
		return true;
	}
	if (ferror(recording->file))
		die("cannot read '%s': %s", recording->path, strerror(errno));
	recording->truncated = true;
	return false;
}

/*
 * Returns the next record, to free.  Returns NULL if the file is truncated, or
 * if the record's size is damaged, since we then cannot find the one after it.
 */
static struct perf_event_header *read_record(struct cursor *cursor)
{
	uint64_t left = cursor->recording->prologue.header.data.size -
			cursor->position;
	_Alignas(8) struct perf_event_header header;
	struct perf_event_header *record;

	if (!read_bytes(cursor, &header, sizeof(header)))
		return NULL;
	if (header.size < sizeof(header) || header.size % 8 ||
	    header.size > left) {
		cursor->recording->damaged = true;
		return NULL;
	}
	record = must_realloc(NULL, 1, header.size);
	*record = header;
	if (read_bytes(cursor, record + 1, header.size - sizeof(header)))
		return record;
	free(record);
	return NULL;
}

static bool sample_is_valid(const struct recording *recording,
			    const struct sample_record *sample)
{
	size_t words;

	if (sample->header.size < sizeof(*sample) ||
	    sample->id - 1 >= recording->prologue.summary.nr_events)
		return false;
	words = (sample->header.size - sizeof(*sample)) / sizeof(uint64_t);
	if (!recording->call_chains)
		return !words;
	return words && sample->chain[0] == words - 1;
}

/*
 * Whether a whole string lies between offset @start and the struct origin that
 * ends the record.
 */
static bool holds_string(const struct perf_event_header *record, size_t start)
{
	return record->size > start + sizeof(struct origin) &&
	       memchr((const char *)record + start, '\0',
		      record->size - start - sizeof(struct origin));
}

static bool is_valid(const struct recording *recording,
		     const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_is_valid(recording, (const void *)record);
	case PERF_RECORD_MMAP2:
		return holds_string(record, sizeof(struct map_record));
	case PERF_RECORD_COMM:
		return holds_string(record, sizeof(struct comm_record));
	case PERF_RECORD_FORK:
		return record->size ==
		       sizeof(struct task_record) + sizeof(struct origin);
	default:
		return true;
	}
}

/*
 * Finds a record's time.  Returns false for the types that a report does not
 * use.
 */
static bool time_of(const struct perf_event_header *record, uint64_t *time)
{
	const struct origin *end =
		(const void *)((const char *)record + record->size);

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		*time = ((const struct sample_record *)record)->time;
		return true;
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		*time = end[-1].time;
		return true;
	default:
		return false;
	}
}

/* Returns false if damage or truncation kept it from reading them all. */
static bool read_records(struct cursor *cursor, struct queue *queue)
{
	struct recording *recording = cursor->recording;

	while (cursor->position < recording->prologue.header.data.size) {
		struct perf_event_header *record = read_record(cursor);
		uint64_t time;

		if (!record)
			return false;
		if (!is_valid(recording, record)) {
			recording->damaged = true;
		} else if (time_of(record, &time)) {
			queue_add(queue, time, record);
			continue;
		} else if (record->type == RECORD_FINISHED_ROUND) {
			queue_end_round(queue);
		}
		free(record);
	}
	return true;
}

/*
 * Checks the checksum.  That also covers perf's feature sections after the
 * records, so those are read too, although we have no other use for them.
 */
static void verify_rest(struct cursor *cursor)
{
	const struct summary *summary = &cursor->recording->prologue.summary;
	uint64_t word;

	while (cursor->position < summary->body_size)
		if (!read_bytes(cursor, &word, sizeof(word)))
			return;
	if (cursor->sum != summary->body_sum)
		cursor->recording->damaged = true;
}

static void note_flaws(const struct cursor *cursor)
{
	const struct recording *recording = cursor->recording;
	const struct summary *summary = &recording->prologue.summary;

	if (recording->damaged)
		note("the recording is damaged, so this report is partial and may be wrong; copy or record it again");
	if (recording->truncated)
		note("the recording is truncated (%" PRIu64 " of %" PRIu64
		     " bytes), so this report is partial; copy or record it again",
		     sizeof(struct prologue) + cursor->position,
		     sizeof(struct prologue) + summary->body_size);
	if (summary->state != STATE_FINISHED)
		note("the recording is unfinished (%s), so this report is partial and has no counts",
		     summary->state == STATE_WRITE_FAILED ?
			     "a write failed, as on a full disk" :
			     "pmcdev record was killed, or still runs");
	if (summary->exit_status)
		note(FAILED_NOTE);
	summary_flaws(&recording->prologue, note);
}

void recording_read(struct recording *recording,
		    void (*take)(void *context, const void *record),
		    void *context)
{
	struct queue queue = { .take = take, .context = context };
	struct cursor cursor = { .recording = recording };

	if (read_records(&cursor, &queue))
		verify_rest(&cursor);
	queue_finish(&queue);
	note_flaws(&cursor);
}

const char *recording_status(const struct recording *recording)
{
	const struct summary *summary = &recording->prologue.summary;

	if (recording->damaged)
		return "damaged";
	if (recording->truncated)
		return "truncated";
	if (summary->state != STATE_FINISHED)
		return "unfinished";
	if (summary->lost_samples || summary->lost_others ||
	    summary->exit_status)
		return "incomplete";
	for (uint32_t i = 0; i < summary->nr_events; i++)
		if (recorded_count(&recording->prologue, i).status)
			return "incomplete";
	return is_throttled(&recording->prologue) ? "throttled" : COMPLETE;
}
