// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the recording so that it can be read however we end. Each batch of records
 * is appended first, and only then does the header say that it is there. An earlier
 * file is kept until the command has started.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "record.h"

static struct perf_event_attr attr_of(const struct pmc_event *event, bool first)
{
	bool chains = event->flags & PMC_EVENT_CALLCHAIN;
	const struct pmc_encoding *encoding = event->encoding;

	while (!encoding->counters &&
	       encoding < event->encoding + PMC_MAX_CORE_TYPES - 1)
		encoding++;
	return (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = PERF_ATTR_SIZE_VER5,
		.config = encoding->config,
		.config1 = encoding->side,
		.sample_period = event->period,
		.freq = !!(event->flags & PMC_EVENT_FREQUENCY),
		.sample_type = SAMPLE_TYPE |
			       (chains ? PERF_SAMPLE_CALLCHAIN : 0),
		.read_format = PERF_FORMAT_ID,
		.exclude_user = !(event->flags & PMC_EVENT_USER),
		.exclude_kernel = !(event->flags & PMC_EVENT_KERNEL),
		.exclude_hv = 1,
		.sample_id_all = 1,
		.mmap = first,
		.mmap2 = first,
		.comm = first,
		.comm_exec = first,
		.task = first,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static void add_event(struct writer *writer, const struct pmc_event *event,
		      uint32_t stack_size)
{
	struct prologue *prologue = &writer->prologue;
	uint32_t i = prologue->summary.nr_events++;
	struct perf_event_attr attr = attr_of(event, !i);
	struct name_record *name;

	memcpy(prologue->events[i].name, event->name, PMC_NAME_SIZE);
	prologue->events[i].flags = event->flags;
	prologue->events[i].stack_size = stack_size;
	prologue->events[i].period = event->period;
	prologue->ids[i] = i + 1;
	memcpy(prologue->attrs[i].attr, &attr, attr.size);
	prologue->attrs[i].ids = (struct section){
		offsetof(struct prologue, ids) + i * sizeof(uint64_t),
		sizeof(uint64_t)
	};
	prologue->header.attrs.size += sizeof(struct file_attr);

	/* This gives perf the event's name even if the features are never written. */
	name = writer_add(writer, RECORD_EVENT_UPDATE, 0, sizeof(*name));
	name->type = EVENT_UPDATE_NAME;
	name->id = prologue->ids[i];
	memcpy(name->name, event->name, PMC_NAME_SIZE);
}

static _Noreturn void refuse(struct writer *writer, int error)
{
	writer_discard(writer);
	die("cannot write to '%s': %s; give -o another file", writer->path,
	    strerror(error));
}

/*
 * The other run has the path now, so the earlier file cannot go back. It keeps its
 * temporary name, since PATH.old may be a still older one.
 */
static _Noreturn void refuse_to_share(struct writer *writer)
{
	if (writer->earlier)
		complain("the earlier '%s' is now '%s'", writer->path,
			 writer->earlier);
	die("another run is writing to '%s'; put %%r or %%p in the name",
	    writer->path);
}

/*
 * Also checks that another run has not put its own file in the place of ours
 * meanwhile.
 */
static void lock_file(struct writer *writer, int fd)
{
	struct stat ours, named;

	if (!file_lock(fd) || fstat(fd, &ours) || stat(writer->path, &named) ||
	    ours.st_ino != named.st_ino)
		refuse_to_share(writer);
}

static void set_aside(struct writer *writer)
{
	char *aside = must_format("%s.old.%d", writer->path, getpid());
	int fd = open(writer->path, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		lock_file(writer, fd);
	if (rename(writer->path, aside))
		die("cannot set the earlier '%s' aside: %s; give -o another file",
		    writer->path, strerror(errno));
	writer->earlier = aside;
	if (fd >= 0)
		close(fd);
}

/* An empty file, as mktemp leaves it, is used as it is. So is /dev/null. */
static void create_file(struct writer *writer)
{
	const char *path = writer->path;
	struct stat file;
	bool exists = !stat(path, &file);

	if (!strcmp(path, "-") ||
	    (exists && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))))
		die("a recording cannot go to a stream such as '%s'; give -o a file",
		    path);
	if (exists && S_ISREG(file.st_mode) && file.st_size) {
		set_aside(writer);
		exists = false;
	}
	/* Only the owner may read it, since it reveals addresses. */
	writer->fd = open(path,
			  O_WRONLY | O_CLOEXEC | O_NOCTTY |
				  (exists ? 0 : O_CREAT | O_EXCL),
			  0600);
	if (writer->fd < 0 && errno == EEXIST && !access(path, F_OK))
		refuse_to_share(writer);
	if (writer->fd < 0)
		refuse(writer, errno);
	if (!exists || S_ISREG(file.st_mode))
		lock_file(writer, writer->fd);
	writer->created = !exists;
}

void writer_open(struct writer *writer, const char *path,
		 const struct pmc_event *events, uint32_t nr_events,
		 uint32_t stack_size)
{
	writer->path = path;
	writer->call_chains = events[0].flags & PMC_EVENT_CALLCHAIN;
	writer->unwinds = stack_size;
	replay_init(writer);
	writer->binaries = (struct table)TABLE(struct binary);
	writer->prologue.header = (struct file_header){
		.size = sizeof(struct file_header),
		.attr_size = sizeof(struct file_attr),
		.attrs.offset = offsetof(struct prologue, attrs),
		.data.offset = sizeof(struct prologue),
	};
	memcpy(writer->prologue.header.magic, PERF_MAGIC, 8);
	memcpy(writer->prologue.summary.magic, SUMMARY_MAGIC, 8);
	writer->prologue.summary.version = SUMMARY_VERSION;
	for (uint32_t i = 0; i < nr_events; i++)
		add_event(writer, &events[i], stack_size);

	create_file(writer);
	writer_flush(writer);
	writer_check(writer);
}

void writer_check(struct writer *writer)
{
	if (writer->error)
		refuse(writer, writer->error);
}

void writer_keep(struct writer *writer, bool quiet)
{
	char *old;
	bool older;

	if (!writer->earlier)
		return;
	old = must_format("%s.old", writer->path);
	older = !access(old, F_OK);
	if (rename(writer->earlier, old))
		complain("the earlier '%s' is now '%s'", writer->path,
			 writer->earlier);
	else if (older || !quiet)
		complain("the earlier '%s' is now '%s'%s", writer->path, old,
			 older ? ", in place of a still older one" : "");
	free(old);
}

void writer_discard(struct writer *writer)
{
	if (writer->created)
		unlink(writer->path);
	if (writer->earlier && rename(writer->earlier, writer->path))
		complain("the earlier '%s' is now '%s'", writer->path,
			 writer->earlier);
}

void *writer_add(struct writer *writer, uint32_t type, uint16_t misc,
		 size_t size)
{
	struct perf_event_header *header;

	if (writer->used + size > BATCH_SIZE)
		writer_flush(writer);
	header = memset(writer->batch + writer->used, 0, size);
	*header = (struct perf_event_header){ type, misc, size };
	writer->used += size;
	return header;
}

/* Returns the bytes that were written. */
static size_t write_at(struct writer *writer, const void *data, size_t size,
		       uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t written = pwrite(writer->fd, (const char *)data + done,
					 size - done, offset + done);

		if (written <= 0) {
			writer->error = written ? errno : ENOSPC;
			writer->prologue.summary.state = STATE_WRITE_FAILED;
			break;
		}
		done += written;
	}
	return done;
}

static size_t append(struct writer *writer, const void *data, size_t size)
{
	return write_at(writer, data, size,
			sizeof(struct prologue) +
				writer->prologue.summary.body_size);
}

/* Makes what has been appended a part of the recording. */
static void commit(struct writer *writer, const void *data, size_t size)
{
	struct summary *summary = &writer->prologue.summary;

	summary->body_size += size;
	summary->body_sum = checksum(summary->body_sum, data, size);
	summary->prologue_sum = prologue_sum(writer->prologue);
	write_at(writer, &writer->prologue, sizeof(writer->prologue), 0);
}

/* The bytes of the records that lie wholly in the batch's first @size. */
static size_t whole_records(const struct writer *writer, size_t size)
{
	for (size_t at = 0;;) {
		const struct perf_event_header *header =
			(const void *)(writer->batch + at);

		if (at + header->size > size)
			return at;
		at += header->size;
	}
}

void writer_flush(struct writer *writer)
{
	if (writer->used && !writer->error) {
		size_t size = append(writer, writer->batch, writer->used);

		if (size < writer->used)
			size = whole_records(writer, size);
		writer->prologue.header.data.size += size;
		commit(writer, writer->batch, size);
	}
	writer->used = 0;
}

static void finish(struct writer *writer, char **argv)
{
	uint64_t mask;
	size_t size;
	char *features = features_build(writer, argv, &mask, &size);

	if (append(writer, features, size) == size) {
		writer->prologue.header.features[0] = mask;
		writer->prologue.summary.state = STATE_FINISHED;
	} else {
		size = 0;
	}
	commit(writer, features, size);
	free(features);
}

void writer_close(struct writer *writer, char **argv)
{
	writer_flush(writer);
	if (!writer->error)
		finish(writer, argv);
	writer->removed = writer->created && file_has_no_name(writer->fd);
	if (close(writer->fd) && !writer->error)
		writer->error = errno;
}
