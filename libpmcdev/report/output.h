/* SPDX-License-Identifier: MIT */
/*
 * Where a report goes: a stream, or the file that the settings name.  A program
 * that only reads counts links nothing of this folder.
 */
#ifndef PMCDEV_REPORT_OUTPUT_H
#define PMCDEV_REPORT_OUTPUT_H

#include "support/report_file.h"
#include "support/writer.h"

/*
 * Puts a report on @subject, in the writer's format and in the C locale.  CSV
 * begins with its header if @with_header.  Returns the result of pmcs_finish().
 */
typedef bool composer_t(struct pmcs_writer *writer, bool with_header,
			const void *subject);

/* Where some reports go.  All but the first two start as zeros. */
struct destination {
	const pmc_control_t *ctl;
	/* Where a relative name starts from; may be empty. */
	const char *directory;
	char *path; /* the placeholder's file, and so the reports' */
	struct text placeholder; /* ready to be added */
	struct place_in_file place; /* of the one that has been */
	/* Of other processes, for the next report to take out. */
	const struct place_in_file *others;
	size_t nr_others;
	struct kept_file {
		uint64_t path_hash; /* 0 if there is none */
		int fd;
		dev_t device;
		ino_t inode;
	} kept;
};

uint32_t pmci_output_format(const pmc_control_t *ctl);
int pmci_compose(struct text *text, uint32_t format, composer_t *composer,
		 const void *subject);
int pmci_write(FILE *out, uint32_t format, composer_t *composer,
	       const void *subject);
int pmci_write_output(struct destination *to, composer_t *composer,
		      const void *subject);
bool pmci_output_is_regular(const struct destination *to);
void pmci_output_draft(struct destination *to, composer_t *composer,
		       const void *subject);
void pmci_output_hold_place(struct destination *to);
void pmci_output_forget(struct destination *to);
void pmci_output_let_go(struct destination *to);

struct collector_address;

/* False unless a 'pmcdev stat --regions' that has our layout is listening. */
bool pmci_collector(struct collector_address *collector);
/* Whether @ctl has the output that such a command set. */
bool pmci_output_is_collected(const pmc_control_t *ctl);

#endif /* PMCDEV_REPORT_OUTPUT_H */
