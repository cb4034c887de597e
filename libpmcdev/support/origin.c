// SPDX-License-Identifier: MIT
/* Where a report comes from.  origin.h describes each call. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cpu.h"
#include "support/origin.h"

/*
 * The value of the first of these environment variables that is not empty, or
 * NULL.
 */
static const char *first_variable(const char *const *names)
{
	for (; *names; names++) {
		const char *value = secure_getenv(*names);

		if (value && *value)
			return value;
	}
	return NULL;
}

/*
 * MPI's variables come before Slurm's, because mpirun under Slurm starts many
 * ranks from one task, and they all have the same SLURM_PROCID.
 */
const char *pmcs_rank(void)
{
	static const char *const names[] = {
		"OMPI_COMM_WORLD_RANK",
		"PMIX_RANK",
		"PMI_RANK",
		"MV2_COMM_WORLD_RANK",
		"PALS_RANKID",
		"SLURM_PROCID",
		NULL,
	};
	const char *rank = first_variable(names);

	if (!rank || rank[strspn(rank, "0123456789")] || strlen(rank) > 9)
		return NULL;
	while (rank[0] == '0' && rank[1])
		rank++;
	return rank;
}

const char *pmcs_job(void)
{
	static const char *const names[] = {
		"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
		"FLUX_JOB_ID",	"JOB_ID",    NULL,
	};

	return first_variable(names);
}

const char *pmcs_host(char *name, size_t size)
{
	return gethostname(name, size) ? "unknown" : name;
}

void pmcs_put_origin(struct pmcs_writer *writer, const char *type)
{
	const char *rank = pmcs_rank();
	char host[HOST_NAME_MAX + 1];

	pmcs_put_count(writer, "version", true, REPORT_VERSION);
	pmcs_put_text(writer, "type", type);
	pmcs_put_text(writer, "host", pmcs_host(host, sizeof(host)));
	pmcs_put_count(writer, "pid", true, getpid());
	pmcs_put_number(writer, "rank", pmcs_or_null(rank), "%s", rank ?: "");
	pmcs_put_text_or_null(writer, "job", pmcs_job());
}

void pmcs_put_machine(struct pmcs_writer *writer, const struct pmc_info *info)
{
	char name[PMCS_CPU_NAME_SIZE];

	pmcs_begin_object(writer, "machine");
	pmcs_put_text(writer, "name", pmcs_cpu_name(name));
	pmcs_put_text(writer, "vendor", pmcs_vendor_name(info->out_vendor));
	pmcs_put_count(writer, "family", true, info->out_family);
	pmcs_put_count(writer, "model", true, info->out_model);
	pmcs_put_bool(writer, "virtual", true,
		      info->out_state & PMC_INFO_HYPERVISOR);
	/* This member is either true or left out. */
	pmcs_put_bool(writer, "smt", (info->out_state & PMC_INFO_SMT) != 0,
		      true);
	pmcs_end_object(writer);
}
