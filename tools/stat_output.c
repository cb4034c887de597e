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

void output_open(struct output *output, const struct stat_options *options)
{
	char path[PATH_MAX];
	struct stat file;

	*output = (struct output){ .fd = STDERR_FILENO };
	if (!options->output)
		return;
	output->fd = STDOUT_FILENO;
	if (!strcmp(options->output, "-"))
		return;
	must(pmc_output_name(options->output, path, sizeof(path)));
	output->fd = open(path,
			  O_WRONLY | O_CREAT | O_CLOEXEC |
				  (options->append ? O_APPEND : 0),
			  0666);
	if (output->fd < 0 || fstat(output->fd, &file))
		die("cannot write to '%s': %s; give -o another file", path,
		    strerror(errno));
	output->is_stale = !options->append && S_ISREG(file.st_mode);
	output->used = options->append && options->format == FORMAT_CSV &&
		       file.st_size;
}

static void output_fail(struct output *output)
{
	complain("cannot write the counts: %s; send them elsewhere with -o",
		 strerror(errno));
	output->failed = true;
}

/* Not before the run has begun, so that a refusal costs no earlier results. */
void output_claim(struct output *output)
{
	if (output->is_stale && ftruncate(output->fd, 0))
		output_fail(output);
	output->is_stale = false;
}

void output_write(struct output *output, const char *text, size_t size)
{
	if (!output->failed && write_text(output->fd, text, size) != size)
		output_fail(output);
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
		print_table(out, session, report, !output->used);
	must_flush(out);
	fclose(out);
	output_write(output, text, size);
	free(text);

	output->used = true;
	if (!output->flaw)
		output->flaw = report_flaw(report, session);
	report_free(report);
}

static const char *remedy_for(const char *flaw)
{
	if (!strcmp(flaw, "estimated"))
		return "count fewer events or use --rerun";
	if (!strcmp(flaw, "not counted"))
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
