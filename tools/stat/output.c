// SPDX-License-Identifier: GPL-2.0
/* Where the reports of pmcdev stat go, and how it ends. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/report_file.h"

#include "../lib/print.h"
#include "../lib/replace.h"
#include "../lib/results/data.h"
#include "stat.h"

/* The file that we made, until it has something in it. */
static char unclaimed[PATH_MAX];

static void remove_unclaimed(void)
{
	if (*unclaimed)
		unlink(unclaimed);
}

static struct report_file file_of(const struct output *output)
{
	return (struct report_file){ .fd = output->fd,
				     .format = output->format };
}

/* A file that could not be read afterwards should not cost a run. */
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

	*output = (struct output){ .fd = STDERR_FILENO,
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
		snprintf(unclaimed, sizeof(unclaimed), "%s", path);
		atexit(remove_unclaimed);
	}
}

/* Returns NULL, or why not.  The earlier counts stay until these are there. */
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
	*unclaimed = '\0';
	if (!ret)
		return NULL;
	return ret == -EILSEQ || ret == -EAGAIN ? file.why : strerror(-ret);
}

/* A reader that has left wants no more, but a full disk should cost no counts. */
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

/* In one write, so that the command's own output does not land inside. */
void output_report(struct output *output, const struct session *session,
		   struct report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_open_text(&text, &size);

	if (session->lacks_work)
		report_mark_incomplete(report, session);
	if (output->format == PMC_FORMAT_JSON) {
		print_json(out, session, report);
	} else if (output->format == PMC_FORMAT_CSV) {
		if (!output->used || (output->path && !output->failed))
			print_csv_header(out,
					 session->options.format.separator);
		print_csv(out, session, report);
	} else {
		print_table(out, session, report, !output->used,
			    output->nr_told);
	}
	must_close_text(out);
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
