// SPDX-License-Identifier: MIT
/*
 * What the writer and the reader of a vendor's table must agree on.  vendor_table.h
 * describes each call.
 */
#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cpu.h"
#include "support/vendor_table.h"
#include "support/words.h"

int pmcs_vendor_order(const char *a, const char *b)
{
	while (*a && pmcs_lower(*a) == pmcs_lower(*b))
		a++, b++;
	return (unsigned char)pmcs_lower(*a) - (unsigned char)pmcs_lower(*b);
}

static uint64_t hash_bytes(const void *bytes, size_t size)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < size; i++)
		hash = pmcs_hash_word(hash, ((const unsigned char *)bytes)[i]);
	return hash;
}

uint64_t pmcs_vendor_table_check(const struct vendor_table *table)
{
	return hash_bytes(table, offsetof(struct vendor_table, check));
}

/* A description is long, and no result depends on it. */
uint64_t pmcs_vendor_entry_check(const struct vendor_table *table,
				 const struct vendor_entry *entry)
{
	uint64_t hash = hash_bytes(entry, offsetof(struct vendor_entry, check));

	for (int i = 0; i < NR_TEXTS; i++)
		if (i != TEXT_DESCRIPTION)
			hash = pmcs_hash_text(
				hash,
				pmcs_vendor_string(table, entry->texts[i]));
	return hash;
}

uint64_t pmcs_vendor_stamp(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return 0;
	return pmcs_hash_word(pmcs_hash_word(HASH_START, file.st_size),
			      file.st_mtime);
}

struct vendor_cpu pmcs_vendor_this_cpu(void)
{
	unsigned int signature, ebx, ecx, edx;
	struct pmc_info info = { 0 };

	pmcs_identify_cpu(&info);
	__cpuid(1, signature, ebx, ecx, edx);
	/* Only AMD's counters are found on the CPUs of other makers, such as Hygon. */
	return (struct vendor_cpu){ info.out_vendor ?: PMC_VENDOR_AMD,
				    info.out_family, info.out_model,
				    signature & 0xf };
}

/* The name has the CPU, since the nodes of a cluster may share a home. */
bool pmcs_vendor_table_path(const struct vendor_cpu *cpu, bool is_users,
			    char path[PATH_MAX])
{
	const char *parent = "/var/cache", *rest = "";

	if (is_users) {
		parent = secure_getenv("XDG_CACHE_HOME");
		if (!parent || *parent != '/') {
			parent = secure_getenv("HOME");
			rest = "/.cache";
		}
		if (!parent || *parent != '/' || !geteuid())
			return false;
	}
	return snprintf(path, PATH_MAX, "%s%s/pmcdev/%s-%u-%X-%X.table", parent,
			rest, pmcs_vendor_name(cpu->vendor), cpu->family,
			cpu->model, cpu->stepping) < PATH_MAX;
}
