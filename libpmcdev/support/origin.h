/* SPDX-License-Identifier: MIT */
/*
 * Where a report comes from: the host, the process, its place in a parallel job,
 * and the CPU.  The library and the commands put these in reports, and in the
 * names of output files.
 */
#ifndef PMCDEV_SUPPORT_ORIGIN_H
#define PMCDEV_SUPPORT_ORIGIN_H

#include "support/output/writer.h"

/* The version of the library's reports and of those of pmcdev stat. */
#define REPORT_VERSION 1

/* Writes the host's name to @name and returns it; returns "unknown" if that fails. */
const char *pmcs_host(char *name, size_t size);

/*
 * The MPI rank and the batch job's id, from the environment.  Each is NULL if no
 * variable gives it, or if the program is set-user-ID.  A rank is all digits.
 */
const char *pmcs_rank(void);
const char *pmcs_job(void);

/* Writes the members that open a JSON report: version, type, host, pid, rank, job. */
void pmcs_put_origin(struct pmcs_writer *writer, const char *type);

/* Writes the JSON member "machine", which describes the CPU. */
void pmcs_put_machine(struct pmcs_writer *writer, const struct pmc_info *info);

#endif /* PMCDEV_SUPPORT_ORIGIN_H */
