// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a run in the directory of -output, and reads it back.
 *
 * The record, run.txt, is locked for as long as its run goes on. Room for the
 * summary and the end of the record is reserved before the run begins, so that a
 * full disk costs only samples. An earlier run is not removed until the command is
 * known to have started.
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

#include "rabbit.h"

#define MAX_WAITING_BYTES (64 << 10)
#define SPARE_BYTES 2048

/*
 * The record is removed last, so that a directory that is half emptied is still
 * known as ours.
 */
static const char *const run_files[] = { SAMPLES_FILE, SUMMARY_FILE,
					 RECORD_FILE };

/* The directory that undo() restores at an exit, until directory_keep(). */
static struct directory *to_undo;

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

/*
 * Returns the name of each file that a run can have, the record last, and then
 * NULL.
 */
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

/* Moves the earlier run back out of its staging directory. */
static void put_back(struct directory *directory)
{
	struct staging *earlier = &directory->earlier;
	/* Another rabbit may have begun since we cleared the way. */
	bool ok = !directory_has(directory, RECORD_FILE) ||
		  faccessat(earlier->fd, RECORD_FILE, F_OK, 0);

	for (size_t i = 0; ok && file_name(i); i++)
		ok = staging_move_out(earlier, file_name(i));
	if (ok)
		staging_remove(earlier);
	else
		complain("the earlier run is now in '%s/%s'", directory->path,
			 earlier->name);
}

static void undo(void)
{
	struct directory *directory = to_undo;

	to_undo = NULL;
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
	to_undo = NULL;
	if (!*directory->earlier.name)
		return;
	close(directory->earlier_record);
	staging_remove(&directory->earlier);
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

/* Moves the earlier run, whose @record is open, into a staging directory. */
static void set_aside(struct directory *directory, int record)
{
	struct stat ours, named;

	/*
	 * If two rabbits come at once, the second finds that the record has been
	 * replaced.
	 */
	flock(record, LOCK_EX);
	if (fstat(record, &ours) ||
	    fstatat(directory->fd, RECORD_FILE, &named, 0) ||
	    ours.st_ino != named.st_ino)
		refuse_to_share(directory);
	directory->earlier_record = record;
	if (!staging_create(&directory->earlier, directory->fd, "earlier"))
		cannot_write(directory, errno);
	for (size_t i = 0; file_name(i); i++)
		if (!staging_move_in(&directory->earlier, file_name(i)))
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

/*
 * Reserves room for @more bytes, if the file system can. Returns false if the disk
 * is full.
 */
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
	to_undo = directory;
	atexit(undo);
	make_way(directory, options->overwrite);

	/* If two rabbits come at once, one of them fails here. */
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
	done = write_text(directory->samples, rows->text, rows->size);
	if (done < rows->size) {
		stop_writing(directory, done);
	} else {
		directory->nr_written += directory->nr_waiting;
		directory->size += (off_t)done;
	}
	directory->nr_waiting = 0;
	/* The stream appends at this size, so its memory serves the next rows too. */
	rows->size = 0;
}

void directory_add(struct directory *directory, const struct series *series,
		   const struct span *sample, uint64_t flush)
{
	if (directory->error)
		return;
	samples_write_row(directory->rows.out, series->run, sample,
			  series->total->elapsed);
	must_flush(directory->rows.out);
	if (++directory->nr_waiting == flush ||
	    directory->rows.size >= MAX_WAITING_BYTES)
		directory_flush(directory);
}

/*
 * Gives back the reserved room that was not needed, and closes the file. Some file
 * systems report a failed write only then.
 */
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

/* If some samples are missing, says why and marks the totals as incomplete. */
static void note_missing(struct run *run, struct series *series, bool going)
{
	const char *error = run->facts[FACT_WRITE_ERROR];
	uint64_t rows = series->total->samples;

	if (going)
		must_add_note(
			&run->notes,
			"the run is still going; these are its samples so far");
	else if (!run->finished)
		must_add_note(
			&run->notes,
			"the run did not finish: rabbit was killed, or its machine stopped; these are the samples that it had written");
	else if (rows != strtoull(run->facts[FACT_SAMPLES], NULL, 10))
		must_add_note(&run->notes,
			      SAMPLES_FILE
			      " has %" PRIu64
			      " of the run's %s samples%s%s; " SUMMARY_FILE
			      " covers the whole run",
			      rows, run->facts[FACT_SAMPLES],
			      error ? ", as writing failed: " : "",
			      error ? error : "");
	else
		return;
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
