/* SPDX-License-Identifier: MIT */
/*
 * Adding a report to a file that other processes add theirs to.  The library and
 * pmcdev stat both do it this way.  Calls return 0 or a negative errno, and
 * leave the cause and the remedy in the file's member @why.
 */
#ifndef PMCDEV_REPORT_FILE_H
#define PMCDEV_REPORT_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct text {
	char *bytes;
	size_t size;
};

/*
 * Of a placeholder: a line of JSON that stands for a report still to come.  It
 * stays in the file if its process dies, and so tells a reader what is missing.
 */
struct place_in_file {
	ino_t inode;
	off_t offset;
	size_t size; /* 0 if there is none */
	uint64_t hash; /* of its text */
};

struct report_file {
	int fd; /* with O_APPEND, and readable if it is a regular file */
	uint32_t format; /* PMC_FORMAT_* */
	bool is_inherited; /* other processes share the open file */
	/* Placeholders that the report stands in for, beginning with its own. */
	const struct place_in_file *own, *others;
	size_t nr_others;
	char why[160]; /* the last call failed */
};

/* Opens it as above, and does not wait for a FIFO's reader; or sets errno. */
int pmcs_file_open(const char *path);
/* Refuses a file that has another format, or other columns than @text has. */
int pmcs_file_check(struct report_file *file, const char *text);
/*
 * Adds all of @text or none, and takes the placeholders out.  CSV comes with its
 * header, which is left out if the file has it.
 */
int pmcs_file_add(struct report_file *file, const struct text *text);
/* Adds a placeholder, if it can be taken out again.  Allocates nothing. */
struct place_in_file pmcs_file_hold_place(const struct report_file *file,
					  const struct text *text);
/* A regular file, and not one that the standard streams go to. */
bool pmcs_file_is_private(int fd);

/* Sleeps a little, longer each time.  False once *@waited_ms is at the limit. */
bool pmcs_be_patient(unsigned int *waited_ms, unsigned int limit_ms);
#define PATIENCE_MS 10000

#endif /* PMCDEV_REPORT_FILE_H */
