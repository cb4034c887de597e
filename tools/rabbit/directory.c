// SPDX-License-Identifier: GPL-2.0
/*
 * The output directory. The record is locked for as long as its run goes on,
 * and room for the end of the story is set aside before it begins. An earlier
 * run is only moved out of the way until the command is known to have started.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pmcdev/region.h>

#include "../lib/print.h"
#include "rabbit.h"

#define MAX_WAITING_BYTES (64 << 10)
#define SPARE_BYTES 2048

/* The record is last, so that a directory half emptied is still ours. */
static const char *const run_files[] = { SAMPLES_FILE, SUMMARY_FILE,
					 RECORD_FILE };

/* The one that an exit has to undo. */
static struct directory *unkept;

static const char no_summary_yet[] =
	"This run has not finished: it is still going, or rabbit was killed.\n"
	"'rabbit -summary DIR' tells which, and sums up the samples so far.\n"
	"'rabbit -plot DIR' draws them.\n";

bool write_draft(int fd, struct draft *draft)
{
	const char *text = draft_close(draft);
	bool written = write_text(fd, text, draft->size) == draft->size;

	free(draft->text);
	return written;
}

bool directory_has(const struct directory *directory, const char *name)
{
	struct stat file;

	return !fstatat(directory->fd, name, &file, AT_SYMLINK_NOFOLLOW);
}

int new_file_in(int fd, const char *name)
{
	return openat(fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* Every file that a run can have, the record last; NULL after that. */
static const char *file_name(size_t index)
{
	size_t plots = 0;

	while (plots_file(plots))
		plots++;
	if (index < plots)
		return plots_file(index);
	return index - plots < ARRAY_SIZE(run_files) ?
		       run_files[index - plots] :
		       NULL;
}

static void put_back(struct directory *directory)
{
	struct annex *earlier = &directory->earlier;
	/* Another rabbit may have begun since we cleared the way. */
	bool ok = !directory_has(directory, RECORD_FILE) ||
		  faccessat(earlier->fd, RECORD_FILE, F_OK, 0);

	for (size_t i = 0; ok && file_name(i); i++)
		ok = annex_give(earlier, file_name(i));
	if (ok)
		annex_remove(earlier);
	else
		complain("the earlier run is now in '%s/%s'", directory->path,
			 earlier->name);
}

static void undo(void)
{
	struct directory *directory = unkept;

	unkept = NULL;
	if (!directory)
		return;
	if (directory->record >= 0)
		for (size_t i = 0; i < ARRAY_SIZE(run_files); i++)
			unlinkat(directory->fd, run_files[i], 0);
	if (*directory->earlier.name)
		put_back(directory);
	if (directory->made)
		rmdir(directory->path);
}

void directory_keep(struct directory *directory)
{
	unkept = NULL;
	if (!*directory->earlier.name)
		return;
	close(directory->earlier_record);
	annex_remove(&directory->earlier);
}

static bool is_in_use(int record)
{
	return flock(record, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static _Noreturn void cannot_write(const struct directory *directory, int error)
{
	die("cannot write to '%s': %s; give -output another directory",
	    directory->path, strerror(error));
}

static _Noreturn void refuse_to_share(const struct directory *directory)
{
	die("another rabbit is writing to '%s'; give -output another directory",
	    directory->path);
}

static void set_aside(struct directory *directory, int record)
{
	struct stat ours, named;

	/* Of two that come at once, the second finds the record replaced. */
	flock(record, LOCK_EX);
	if (fstat(record, &ours) ||
	    fstatat(directory->fd, RECORD_FILE, &named, 0) ||
	    ours.st_ino != named.st_ino)
		refuse_to_share(directory);
	directory->earlier_record = record;
	if (!annex_create(&directory->earlier, directory->fd, "earlier"))
		cannot_write(directory, errno);
	for (size_t i = 0; file_name(i); i++)
		if (!annex_take(&directory->earlier, file_name(i)))
			cannot_write(directory, errno);
}

static void make_way(struct directory *directory, bool overwrite)
{
	int record = openat(directory->fd, RECORD_FILE,
			    O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (record >= 0 && is_in_use(record))
		refuse_to_share(directory);
	if (record >= 0 && record_is_ours(record)) {
		if (!overwrite)
			die("'%s' holds an earlier run; give -output another directory, or add -overwrite",
			    directory->path);
		set_aside(directory, record);
		return;
	}
	for (size_t i = 0; file_name(i); i++)
		if (directory_has(directory, file_name(i)))
			die("'%s/%s' is in the way, and belongs to no run of rabbit's; move it, or give -output another directory",
			    directory->path, file_name(i));
}

/* Where the file system can, a full disk then leaves room for @more bytes. */
static bool reserve(int fd, size_t more)
{
	return !fallocate(fd, FALLOC_FL_KEEP_SIZE, lseek(fd, 0, SEEK_CUR),
			  (off_t)more) ||
	       (errno != ENOSPC && errno != EDQUOT);
}

static size_t summary_room(const struct series *series)
{
	struct draft summary;

	summary_print(draft_open(&summary), series);
	free(draft_close(&summary));
	return summary.size + series->run->nr_items * STATUS_SIZE + SPARE_BYTES;
}

static bool begin_files(struct directory *directory,
			const struct series *series)
{
	struct draft text;

	record_write_start(draft_open(&text), series->run);
	if (!write_draft(directory->record, &text) ||
	    !reserve(directory->record, SPARE_BYTES))
		return false;

	directory->summary = new_file_in(directory->fd, SUMMARY_FILE);
	fputs(no_summary_yet, draft_open(&text));
	if (directory->summary < 0 || !write_draft(directory->summary, &text) ||
	    !reserve(directory->summary, summary_room(series)))
		return false;

	directory->samples = new_file_in(directory->fd, SAMPLES_FILE);
	samples_write_header(draft_open(&text), series->run);
	if (directory->samples < 0 || !write_draft(directory->samples, &text))
		return false;
	directory->size = (off_t)text.size;
	return true;
}

void directory_create(struct directory *directory,
		      const struct options *options,
		      const struct series *series)
{
	char path[PATH_MAX];

	must(pmc_output_name(options->output, path, sizeof(path)));
	*directory = (struct directory){ .path = must_format("%s", path),
					 .record = -1 };
	directory->made = !mkdir(path, 0777);
	if (!directory->made && errno != EEXIST)
		cannot_write(directory, errno);
	directory->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory->fd < 0)
		cannot_write(directory, errno);
	unkept = directory;
	atexit(undo);
	make_way(directory, options->overwrite);

	/* Of two that come at once, one fails here. */
	directory->record = new_file_in(directory->fd, RECORD_FILE);
	if (directory->record < 0)
		cannot_write(directory, errno);
	flock(directory->record, LOCK_EX);
	if (!begin_files(directory, series))
		cannot_write(directory, errno);
	draft_open(&directory->rows);
}

/* Keeps the whole rows among the @done bytes of a write that failed. */
static void stop_writing(struct directory *directory, size_t done)
{
	off_t size = directory->size;

	directory->error = errno;
	for (size_t i = 0; i < done; i++)
		if (directory->rows.text[i] == '\n') {
			directory->nr_written++;
			size = directory->size + (off_t)i + 1;
		}
	complain("cannot write to '%s/" SAMPLES_FILE
		 "': %s; it ends after %" PRIu64
		 " samples, and counting goes on for the summary",
		 directory->path, strerror(directory->error),
		 directory->nr_written);
	if (ftruncate(directory->samples, size))
		complain("its last row is cut short: %s", strerror(errno));
}

void directory_flush(struct directory *directory)
{
	struct draft *rows = &directory->rows;
	size_t done;

	if (!directory->nr_waiting)
		return;
	must_flush(rows->out);
	done = write_text(directory->samples, rows->text, rows->size);
	if (done < rows->size) {
		stop_writing(directory, done);
	} else {
		directory->nr_written += directory->nr_waiting;
		directory->size += (off_t)done;
	}
	directory->nr_waiting = 0;
	fseek(rows->out, 0, SEEK_SET);
}

void directory_add(struct directory *directory, const struct series *series,
		   const struct span *sample, uint64_t flush)
{
	if (directory->error)
		return;
	samples_write_row(directory->rows.out, series->run, sample,
			  series->total->elapsed);
	if (++directory->nr_waiting == flush ||
	    ftell(directory->rows.out) >= MAX_WAITING_BYTES)
		directory_flush(directory);
}

/* Gives back the room that was not needed. Some disks fail only at close(). */
static bool end_file(const struct directory *directory, const char *name,
		     int fd, bool written)
{
	if (written && !ftruncate(fd, lseek(fd, 0, SEEK_CUR)) && !close(fd))
		return true;
	complain("cannot write to '%s/%s': %s; make room, and measure again",
		 directory->path, name, strerror(errno));
	return false;
}

bool directory_finish(struct directory *directory, const struct run *run,
		      const struct draft *summary)
{
	bool ok = !directory->error &&
		  end_file(directory, SAMPLES_FILE, directory->samples, true);
	struct draft end;

	lseek(directory->summary, 0, SEEK_SET);
	ok &= end_file(directory, SUMMARY_FILE, directory->summary,
		       write_text(directory->summary, summary->text,
				  summary->size) == summary->size);
	record_write_end(draft_open(&end), run);
	ok &= end_file(directory, RECORD_FILE, directory->record,
		       write_draft(directory->record, &end));
	return ok;
}

static FILE *open_file(const struct directory *directory, const char *name,
		       char **path)
{
	FILE *in;

	*path = must_format("%s/%s", directory->path, name);
	in = fopen(*path, "re");
	if (!in)
		die("cannot read '%s': %s; name a directory that -output made",
		    *path, strerror(errno));
	return in;
}

/* Marks the totals unless the samples are all there. */
static void note_missing(struct run *run, struct series *series, bool going)
{
	const char *error = run->facts[FACT_WRITE_ERROR];
	uint64_t rows = series->total->samples;
	char *note;

	if (going)
		note = must_format(
			"the run is still going; these are its samples so far");
	else if (!run->finished)
		note = must_format(
			"the run did not finish: rabbit was killed, or its machine stopped; these are the samples that it had written");
	else if (rows != strtoull(run->facts[FACT_SAMPLES], NULL, 10))
		note = must_format(SAMPLES_FILE
				   " has %" PRIu64
				   " of the run's %s samples%s%s; " SUMMARY_FILE
				   " covers the whole run",
				   rows, run->facts[FACT_SAMPLES],
				   error ? ", as writing failed: " : "",
				   error ? error : "");
	else
		return;
	texts_add(&run->notes, note);
	series->total->status |= PMC_STATUS_INCOMPLETE;
}

void directory_read(struct directory *directory, const char *path,
		    struct run *run, struct series *series)
{
	char *name;
	bool going;
	FILE *in;

	*directory = (struct directory){
		.path = must_format("%s", path),
		.fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC),
	};
	in = open_file(directory, RECORD_FILE, &name);
	going = is_in_use(fileno(in));
	record_read(in, name, run);
	fclose(in);
	free(name);

	series_init(series, run);
	in = open_file(directory, SAMPLES_FILE, &name);
	samples_read(in, name, run, series);
	fclose(in);
	free(name);
	note_missing(run, series, going && !run->finished);
}
