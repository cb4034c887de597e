/* SPDX-License-Identifier: MIT */
/* Where a report comes from: the process, its place in a parallel job, the CPU. */
#ifndef PMCDEV_SUPPORT_ORIGIN_H
#define PMCDEV_SUPPORT_ORIGIN_H

#include "support/writer.h"

/* The version of the library's reports and of those of pmcdev stat. */
#define REPORT_VERSION 1

/* Returns @name, or "unknown". */
const char *pmcs_host(char *name, size_t size);
/* These two are NULL outside MPI or a batch job.  A rank is all digits. */
const char *pmcs_rank(void);
const char *pmcs_job(void);

/* The members that open a report in JSON: version, type, host, pid, rank and job. */
void pmcs_put_origin(struct pmcs_writer *writer, const char *type);
/* The member "machine". */
void pmcs_put_machine(struct pmcs_writer *writer, const struct pmc_info *info);

#endif /* PMCDEV_SUPPORT_ORIGIN_H */
