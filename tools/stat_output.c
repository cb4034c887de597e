// SPDX-License-Identifier: GPL-2.0
/* Where the reports of pmcdev stat go, and how it ends. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "print.h"
#include "stat.h"

/* The file that we made, until the run begins. */
static char unclaimed[PATH_MAX];

static void remove_unclaimed(void)
{
	if (*unclaimed)
		unlink(unclaimed);
}

/* Two writers would leave a mixture that neither could read. */
static void take_file(struct output *output, const char *path, bool is_new)
{
	if (!file_lock(output->fd))
		die("another run is writing to '%s'; put %%r or %%p in the name, or add --append",
		    path);
	output->is_stale = true;
	if (is_new) {
		snprintf(unclaimed, sizeof(unclaimed), "%s", path);
		atexit(remove_unclaimed);
	}
}

void output_open(struct output *output, const struct stat_options *options)
{
	char path[PATH_MAX];
	struct stat file;
	bool is_new;

	*output = (struct output){ .fd = STDERR_FILENO };
	if (!options->output)
		return;
	output->fd = STDOUT_FILENO;
	if (!strcmp(options->output, "-"))
		return;
	must(pmc_output_name(options->output, path, sizeof(path)));
	is_new = lstat(path, &file);
	output->fd = open(path,
			  O_WRONLY | O_CREAT | O_CLOEXEC |
				  (options->append ? O_APPEND : 0),
			  0666);
	if (output->fd < 0 || fstat(output->fd, &file))
		die("cannot write to '%s': %s; give -o another file", path,
		    strerror(errno));
	output->has_name = S_ISREG(file.st_mode) && file.st_nlink;
	output->used = options->append && options->format == FORMAT_CSV &&
		       file.st_size;
	if (!options->append && S_ISREG(file.st_mode))
		take_file(output, path, is_new);
}

/* A reader that has left wants no more, but a full disk should cost no counts. */
static void output_fail(struct output *output, const char *why)
{
	bool rescue = output->fd != STDERR_FILENO && errno != EPIPE;

	complain("cannot write the counts: %s; %s", why,
		 rescue ? "they follow here; give -o another file" :
			  "send them elsewhere with -o");
	output->failed = true;
	output->fd = rescue ? STDERR_FILENO : -1;
}

/* Not before the run has begun, so that a refusal costs no earlier results. */
void output_claim(struct output *output)
{
	if (output->is_stale && ftruncate(output->fd, 0))
		output_fail(output, strerror(errno));
	output->is_stale = false;
	*unclaimed = '\0';
}

/* Half a report would spoil the whole ones before it. */
static void take_back(int fd, size_t size)
{
	off_t end = lseek(fd, 0, SEEK_CUR);
	struct stat file;
	int error = errno;

	if (!fstat(fd, &file) && file.st_size == end &&
	    ftruncate(fd, end - (off_t)size))
		complain("the file ends in part of a report; remove that");
	errno = error;
}

static void write_to_file(struct output *output, const char *text, size_t size)
{
	size_t done = write_text(output->fd, text, size);

	if (done != size) {
		if (output->has_name && done)
			take_back(output->fd, done);
		output_fail(output, strerror(errno));
	} else if (output->has_name && file_has_no_name(output->fd)) {
		errno = ENOENT;
		output_fail(output, "their file was removed");
	}
}

void output_write(struct output *output, const char *text, size_t size)
{
	if (!output->failed)
		write_to_file(output, text, size);
	if (output->failed && output->fd >= 0)
		write_text(output->fd, text, size);
}

/* In one write, so that the command's own output does not land inside. */
void output_report(struct output *output, const struct session *session,
		   struct report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		die("out of memory");
	if (session->options.format == FORMAT_JSON)
		print_json(out, session, report);
	else if (session->options.format == FORMAT_CSV)
		print_csv(out, session, report, !output->used);
	else
		print_table(out, session, report, !output->used,
			    output->nr_told);
	must_flush(out);
	fclose(out);
	output_write(output, text, size);
	free(text);

	output->used = true;
	output->nr_told = session->nr_notes;
	if (!output->flaw)
		output->flaw = report_flaw(report, session);
	report_free(report);
}

static const char *remedy_for(const char *flaw)
{
	if (!strcmp(flaw, "estimated"))
		return "count fewer events or use --rerun";
	if (!strcmp(flaw, "not counted") || !strcmp(flaw, "missing"))
		return "follow the report's advice";
	return "measure again";
}

int output_status(const struct output *output,
		  const struct stat_options *options, int status)
{
	if (output->failed)
		return EXIT_PMCDEV;
	if (!options->strict || !output->flaw)
		return status;
	if (!stat_stderr_is_data(options))
		complain(
			"a count is not exact (%s); %s, or leave out --strict to accept it",
			output->flaw, remedy_for(output->flaw));
	return EXIT_PMCDEV;
}

void tell_of_crash(const struct stat_options *options,
		   const struct child *child)
{
	if (options->command && !stat_stderr_is_data(options))
		child_tell_of_crash(child, options->command[0]);
}
