/* SPDX-License-Identifier: MIT */
/*
 * Where a report goes: a stream, or the file that the settings name.  The reports
 * on counters (counter.c) and on regions (region/output.c) both leave through here.
 * A program that only reads counts links nothing of this folder.
 *
 * A "placeholder" is a report with no counts, which a process adds to a JSON file
 * ahead of time, and which its real report takes out again.  If the process dies
 * first, the placeholder tells whoever reads the file that a report is missing.
 *
 * Unless it says otherwise, a function here may call malloc(), and one that returns
 * int gives 0, or a negative errno with a message for pmc_error().  No write raises
 * SIGPIPE or SIGXFSZ in the program.
 */
#ifndef PMCDEV_REPORT_OUTPUT_H
#define PMCDEV_REPORT_OUTPUT_H

#include "support/output/report_file.h"
#include "support/output/writer.h"

/*
 * A function that writes a report on @subject, in the writer's format.  It is
 * called in the C locale.  CSV begins with its header if @with_header.  Returns
 * false if memory was short, as pmcs_finish() does.
 */
typedef bool composer_t(struct pmcs_writer *writer, bool with_header,
			const void *subject);

/*
 * The output that a control names, and what a series of reports to it must
 * remember.  Set the first two members, and leave the rest zero.  It has no lock of
 * its own; the regions lock guards the one that regions use.
 */
struct destination {
	const pmc_control_t *ctl;
	/*
	 * The directory that a relative name starts from; empty for the current
	 * one.
	 */
	const char *directory;
	/*
	 * The file's name, fixed when the first placeholder is prepared so that the
	 * reports go to the same file.  NULL until then.
	 */
	char *path;
	struct text placeholder; /* prepared, and ready to be added */
	struct place_in_file place; /* where the one that was added lies */
	/* The placeholders of dead processes, for the next report to take out. */
	const struct place_in_file *others;
	size_t nr_others;
	/* A descriptor that root keeps of the file; see keep_if_root(). */
	struct kept_file {
		uint64_t path_hash; /* 0 if there is none */
		int fd;
		dev_t device;
		ino_t inode;
	} kept;
};

/* Returns the PMC_FORMAT_* that @ctl chose, or else that its output's name implies. */
uint32_t pmci_output_format(const pmc_control_t *ctl);

/*
 * Has @composer write its report into memory, so that it can be written out all at
 * once.  @text must start as zeros.  The caller frees @text->bytes, even on
 * failure.
 */
int pmci_compose(struct text *text, uint32_t format, composer_t *composer,
		 const void *subject);

/*
 * Composes a report, writes it to @out, and flushes that.  @format is a
 * PMC_FORMAT_*, perhaps with PMC_FORMAT_NO_HEADER.
 */
int pmci_write(FILE *out, uint32_t format, composer_t *composer,
	       const void *subject);

/*
 * Composes a report, and adds it to the stream or file of @to.  From a file it
 * takes out the placeholders at @to->place and @to->others.  It may wait
 * PATIENCE_MS for a FIFO's reader or the file's lock.
 */
int pmci_write_output(struct destination *to, composer_t *composer,
		      const void *subject);

/*
 * Whether the output is a regular file, or will be created as one, so that a write
 * does not have to wait for a reader.
 */
bool pmci_output_is_regular(const struct destination *to);

/*
 * Composes the next placeholder and keeps it in @to, if the output is a JSON file.
 * After a failure there is simply no placeholder.
 */
void pmci_output_prepare_placeholder(struct destination *to,
				     composer_t *composer, const void *subject);

/*
 * Adds the prepared placeholder to the file if it can, and records where in
 * @to->place.  Allocates nothing, so it may run inside malloc().
 */
void pmci_output_add_placeholder(struct destination *to);

/*
 * Frees the file's name and the placeholder, as a forked child must, since it needs
 * its own of both.  The kept descriptor stays open.
 */
void pmci_output_reset(struct destination *to);

/* The same, and closes the kept descriptor. */
void pmci_output_close(struct destination *to);

struct collector_address;

/*
 * Fills in @collector from the variable that "pmcdev stat --regions" sets (see
 * support/totals.h).  Returns false if that is not set, or the command expects
 * another layout of the totals.  Does not call malloc().
 */
bool pmci_collector(struct collector_address *collector);

/* Whether the output of @ctl is the one that such a command set, not the user's. */
bool pmci_output_is_collected(const pmc_control_t *ctl);

#endif /* PMCDEV_REPORT_OUTPUT_H */
