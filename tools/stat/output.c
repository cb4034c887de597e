// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the reports of pmcdev stat to standard error or to a file, and decides its
 * exit status.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/output/report_file.h"

#include "../lib/print.h"
#include "../lib/replace.h"
#include "../lib/results/data.h"
#include "stat.h"

/*
 * The name of a file that we made, until it has a report. If we exit first, it is
 * removed.
 */
static char empty_file[PATH_MAX];

static void remove_empty_file(void)
{
	if (*empty_file)
		unlink(empty_file);
}

static struct report_file file_of(const struct output *output)
{
	return (struct report_file){ .fd = output->fd,
				     .format = output->format };
}

/*
 * Refuses at once what would spoil the file, so that the user does not lose a run
 * to it.
 */
static void check_append(const struct output *output,
			 const struct stat_options *options, const char *header)
{
	struct report_file file = file_of(output);

	if (pmcs_file_check(&file, header))
		die("cannot append to '%s': %s", output->path, file.why);
	/* Only JSON says which run an interval belongs to. */
	if (options->interval && output->format != PMC_FORMAT_JSON &&
	    !file_lock(output->fd))
		die("another run is writing to '%s', and the intervals would mix; use -j, or put %%r or %%p in the name",
		    output->path);
}

void output_open(struct output *output, const struct stat_options *options,
		 const char *header)
{
	char path[PATH_MAX];
	struct stat file;
	bool is_new;

	*output = (struct output){ .fd = options->log_fd,
				   .format = options->format.kind };
	if (!options->output)
		return;
	output->fd = STDOUT_FILENO;
	if (!strcmp(options->output, "-"))
		return;
	must(pmc_output_name(options->output, path, sizeof(path)));
	is_new = lstat(path, &file);
	if (options->append && (stat(path, &file) || S_ISREG(file.st_mode)))
		output->fd = pmcs_file_open(path);
	else
		output->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (output->fd < 0 || fstat(output->fd, &file))
		die("cannot write to '%s': %s; give -o another file", path,
		    strerror(errno));
	if (!S_ISREG(file.st_mode))
		return;
	output->path = must_format("%s", path);
	output->has_name = file.st_nlink;
	if (options->append) {
		check_append(output, options, header);
		return;
	}
	/* Two writers would leave a mixture that neither could read. */
	if (!file_lock(output->fd))
		die("another run is writing to '%s'; put %%r or %%p in the name, or add --append",
		    path);
	output->is_stale = true;
	if (is_new) {
		snprintf(empty_file, sizeof(empty_file), "%s", path);
		atexit(remove_empty_file);
	}
}

/*
 * Returns NULL, or why it failed. An earlier run's counts stay until these are
 * written.
 */
static const char *write_to_file(struct output *output, char *text, size_t size)
{
	static struct report_file file;
	int ret = 0;

	file = file_of(output);
	if (output->has_name && file_has_no_name(output->fd))
		return "their file was removed";
	if (!output->path)
		return write_text(output->fd, text, size) == size ?
			       NULL :
			       strerror(errno);
	if (!output->is_stale)
		ret = pmcs_file_add(&file, &(struct text){ text, size });
	else if (!replace_open_file(output->fd, output->path, text, size))
		return strerror(errno);
	output->is_stale = false;
	*empty_file = '\0';
	if (!ret)
		return NULL;
	return ret == -EILSEQ || ret == -EAGAIN ? file.why : strerror(-ret);
}

/*
 * If the reader of a pipe has gone, it wants no more. After any other failure, such
 * as a full disk, the counts go to standard error so that they are not lost.
 */
static void output_fail(struct output *output, const char *why)
{
	bool rescue = output->fd != STDERR_FILENO &&
		      (output->path || errno != EPIPE);

	complain("cannot write the counts: %s; %s", why,
		 rescue ? "they follow here; give -o another file" :
			  "send them elsewhere with -o");
	output->failed = true;
	output->fd = rescue ? STDERR_FILENO : -1;
}

void output_write(struct output *output, char *text, size_t size)
{
	const char *why = output->failed ? NULL :
					   write_to_file(output, text, size);

	if (why)
		output_fail(output, why);
	if (output->failed && output->fd >= 0)
		write_text(output->fd, text, size);
}

/*
 * The report goes out in one write, so that the command's output cannot land inside
 * it.
 */
void output_report(struct output *output, const struct session *session,
		   struct report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_open_text(&text, &size);

	report_finish(report, session);
	if (!output->is_used || (output->path && !output->failed))
		print_header(out, &session->options);
	if (output->format == PMC_FORMAT_TEXT)
		print_table(out, session, report, !output->is_used,
			    output->nr_told);
	else
		print_data(out, session, report);
	must_close_text(out);
	output_write(output, text, size);
	free(text);

	output->is_used = true;
	output->nr_told = session->notes.count;
	if (!output->flaw)
		output->flaw = report_flaw(report, session);
	report_free(report);
}

static const char *remedy_for(const char *flaw)
{
	if (!strcmp(flaw, "estimated"))
		return "count fewer events or use --rerun";
	if (!strcmp(flaw, "not counted") || !strcmp(flaw, "incomplete"))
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
	if (stat_stderr_is_data(options))
		return EXIT_PMCDEV;
	if (output->lacks_work)
		complain(LACKS_WORK_REFUSAL);
	else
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
