/* SPDX-License-Identifier: MIT */
/*
 * Adds a report to a file that other processes add theirs to, so that reports
 * never mix and the file keeps one format.  The library and pmcdev stat both use
 * it.
 */
#ifndef PMCDEV_REPORT_FILE_H
#define PMCDEV_REPORT_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The bytes of a report or of a placeholder. */
struct text {
	char *bytes;
	size_t size;
};

/*
 * Where a placeholder is.  A placeholder is a line of JSON that stands for a
 * report still to come.  It stays in the file if its process dies, and so tells a
 * reader what is missing.
 */
struct place_in_file {
	ino_t inode;
	off_t offset;
	size_t size; /* 0 if there is none */
	uint64_t hash; /* of its text, to check that it is still there */
};

/* An open file of reports.  The caller sets every member but @why. */
struct report_file {
	int fd; /* with O_APPEND, and readable if it is a regular file */
	uint32_t format; /* PMC_FORMAT_* */
	bool is_inherited; /* other processes share this open file description */
	/*
	 * The placeholders that the report replaces: this process's, and an array
	 * of other processes'.  If @own is NULL, none is removed.
	 */
	const struct place_in_file *own, *others;
	size_t nr_others;
	char why[160]; /* after a failure, its cause and the remedy */
};

/*
 * Opens or creates @path, as &report_file.fd needs it.  Returns a descriptor for
 * the caller to close, or -1 with errno set.  It does not wait for a FIFO to have
 * a reader, but fails with ENXIO.
 */
int pmcs_file_open(const char *path);

/*
 * Checks that a report could be added, and writes nothing.  Returns 0, or -EILSEQ
 * if the file has another format, or other CSV columns than the first line of
 * @text.
 */
int pmcs_file_check(struct report_file *file, const char *text);

/*
 * Checks the file as above, appends all of @text or none, and removes the
 * placeholders.  Pass CSV with its header, which is left out if the file has it.
 * Returns 0 or a negative errno.
 *
 * The file is locked meanwhile, if its file system has locks.  The call fails
 * with -EAGAIN if another process keeps the lock for PATIENCE_MS without adding
 * anything.
 */
int pmcs_file_add(struct report_file *file, const struct text *text);

/*
 * Appends the placeholder @text, and returns where it is.  If it could not be
 * removed again, or the file cannot soon be locked, nothing is written and the
 * place has size 0.  Allocates no memory.
 */
struct place_in_file pmcs_file_hold_place(const struct report_file *file,
					  const struct text *text);

/* Whether @fd is a regular file that standard output and error do not also go to. */
bool pmcs_file_is_private(int fd);

/*
 * For a loop that retries.  Sleeps a little, longer each time, and adds that to
 * *@waited_ms, which starts at 0.  Returns false, without sleeping, once that has
 * reached @limit_ms.
 */
bool pmcs_be_patient(unsigned int *waited_ms, unsigned int limit_ms);

/* How long a report waits for another process. */
#define PATIENCE_MS 10000

#endif /* PMCDEV_REPORT_FILE_H */
