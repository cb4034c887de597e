// SPDX-License-Identifier: MIT
/*
 * Finds and maps the table of the vendor's events and metrics for a CPU, which
 * support/vendor_table.h describes.  vendor.c searches it.  The library never writes
 * one, but a program may have it call for an import: see pmc_table_on_missing().
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "event/vendor.h"

#define REMEDY "; run 'pmcdev import'"

static const char missing[] =
	"the vendor's names have not been imported; install perf 6.2 or later and run 'pmcdev import', or give it a directory of the lists";
static const char empty[] =
	"the installed perf has no names for this CPU; run 'pmcdev import' with a newer one, or with a directory of the vendor's lists";
static const char damaged[] =
	"the table of the vendor's names is damaged" REMEDY;
static const char foreign[] =
	"the table of the vendor's names is for another CPU" REMEDY;
static const char stale[] =
	"the table of the vendor's names is from another version of perf or pmcdev" REMEDY;

/*
 * The tables that were found sound, newest first.  Any thread may add one, and none
 * is ever removed or unmapped, so they need no lock and their strings last.
 */
static struct mapped {
	const struct vendor_table *table;
	struct mapped *next;
} *_Atomic mapped;

/* From pmc_table_on_missing().  Whoever calls it takes it, so it runs only once. */
static void (*_Atomic importer)(void);

/* Where a table is: in /var/cache, in the user's cache, or where PMC_TABLE says. */
enum place {
	PLACE_MACHINE,
	PLACE_HOME,
	PLACE_NAMED
};

/* The outcome of looking at one file. */
struct candidate {
	const struct vendor_table *table; /* NULL if it is of no use */
	const char *why; /* and then the reason */
	struct timespec imported;
};

static bool is_for(const struct vendor_table *table,
		   const struct vendor_cpu *cpu)
{
	return table->cpu.vendor == cpu->vendor &&
	       table->cpu.family == cpu->family &&
	       table->cpu.model == cpu->model;
}

/* Returns NULL, or why the @size bytes at @table cannot be used for @cpu. */
static const char *judge(const struct vendor_table *table, size_t size,
			 const struct vendor_cpu *cpu)
{
	uint64_t entries = (uint64_t)table->nr_events + table->nr_metrics, now;
	struct vendor_cpu here = pmcs_vendor_this_cpu();

	if (memcmp(table->magic, VENDOR_TABLE_MAGIC, sizeof(table->magic)) != 0)
		return memcmp(table->magic, VENDOR_TABLE_MAGIC,
			      strcspn(VENDOR_TABLE_MAGIC, "0123456789")) ?
			       damaged :
			       stale;
	if (table->check != pmcs_vendor_table_check(table) ||
	    table->size != size || ((const char *)table)[size - 1] ||
	    sizeof(*table) + entries * sizeof(struct vendor_entry) > size)
		return damaged;
	/* Only of the CPU that we run on do we know the stepping. */
	if (!is_for(table, cpu) ||
	    (is_for(table, &here) && table->cpu.stepping != here.stepping))
		return foreign;
	/* A table outlives a perf that was removed, or that a container lacks. */
	now = table->stamp ? pmcs_vendor_stamp(
				     pmcs_vendor_string(table, table->source)) :
			     0;
	if (now && now != table->stamp)
		return stale;
	/* An empty one records that this perf was asked in vain. */
	if (!table->nr_events)
		return now ? empty : missing;
	return NULL;
}

/*
 * Only the machine's table is mapped as it is.  Any other may be overwritten, or be
 * on NFS and replaced from another host, and a mapping would then raise SIGBUS.
 */
static void *load(int fd, size_t size, enum place place)
{
	void *bytes;

	if (place == PLACE_MACHINE)
		return mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (bytes == MAP_FAILED || read(fd, bytes, size) == (ssize_t)size)
		return bytes;
	munmap(bytes, size);
	return MAP_FAILED;
}

/* In a home, another user's file counts as missing: that user chose its events. */
static struct candidate map_file(const char *path, const struct vendor_cpu *cpu,
				 enum place place)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct candidate found = { .why = missing };
	void *bytes = MAP_FAILED;
	struct stat file;

	if (fd < 0)
		return found;
	if (!fstat(fd, &file) &&
	    (place != PLACE_HOME || file.st_uid == geteuid())) {
		found.why = damaged;
		found.imported = file.st_mtim;
		if (S_ISREG(file.st_mode) &&
		    file.st_size > (off_t)sizeof(*found.table) &&
		    file.st_size <= VENDOR_TABLE_MAX_SIZE)
			bytes = load(fd, file.st_size, place);
	}
	close(fd);
	if (bytes == MAP_FAILED)
		return found;
	found.why = judge(bytes, file.st_size, cpu);
	if (found.why)
		munmap(bytes, file.st_size);
	else
		found.table = bytes;
	return found;
}

static void unmap(const struct vendor_table *table)
{
	if (table)
		munmap((void *)table, table->size);
}

/* A sound table is better than none, a later import than an earlier one. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (!a->table || !b->table)
		return a->table || b->why == missing ||
		       (!b->table && a->why == empty);
	if (a->imported.tv_sec != b->imported.tv_sec)
		return a->imported.tv_sec > b->imported.tv_sec;
	return a->imported.tv_nsec >= b->imported.tv_nsec;
}

/* Chooses between the machine's table and the user's. */
static struct candidate find_imported(const struct vendor_cpu *cpu)
{
	struct candidate best = { .why = missing };
	char path[PATH_MAX];

	for (enum place place = PLACE_MACHINE; place <= PLACE_HOME; place++) {
		struct candidate other;

		if (!pmcs_vendor_table_path(cpu, place == PLACE_HOME, path))
			continue;
		other = map_file(path, cpu, place);
		if (is_better(&other, &best)) {
			unmap(best.table);
			best = other;
		} else {
			unmap(other.table);
		}
	}
	return best;
}

static struct candidate find(struct vendor_cpu cpu)
{
	const char *named = secure_getenv(VENDOR_TABLE_VARIABLE);
	struct vendor_cpu here = pmcs_vendor_this_cpu();
	struct candidate found;
	void (*import)(void);

	cpu.stepping = here.stepping;
	if (named && *named) {
		found = map_file(named, &cpu, PLACE_NAMED);
		if (found.why)
			found.why =
				found.why == foreign ?
					"the table in " VENDOR_TABLE_VARIABLE
					" is for another CPU; unset that" :
					"the table in " VENDOR_TABLE_VARIABLE
					" is missing, damaged or out of date; unset that, or run 'pmcdev import -o FILE'";
		return found;
	}
	found = find_imported(&cpu);
	if (found.table || found.why == empty ||
	    memcmp(&cpu, &here, sizeof(cpu)) != 0)
		return found;
	import = atomic_exchange(&importer, NULL);
	if (!import)
		return found;
	import();
	return find_imported(&cpu);
}

const struct vendor_table *pmci_vendor_table(const struct pmc_info *info,
					     const char **why)
{
	const struct vendor_cpu cpu = { info->out_vendor, info->out_family,
					info->out_model, 0 };
	struct candidate found;
	struct mapped *new;

	*why = NULL;
	for (const struct mapped *old = mapped; old; old = old->next)
		if (is_for(old->table, &cpu))
			return old->table;
	found = find(cpu);
	new = found.table ? malloc(sizeof(*new)) : NULL;
	if (!new) {
		unmap(found.table);
		*why = found.why ?: "out of memory";
		return NULL;
	}
	new->table = found.table;
	new->next = mapped;
	while (!atomic_compare_exchange_weak(&mapped, &new->next, new))
		;
	return found.table;
}

const char *pmci_vendor_damage(const struct vendor_table *table,
			       const struct vendor_entry *entry)
{
	return entry->check == pmcs_vendor_entry_check(table, entry) &&
			       entry->role < NR_ROLES &&
			       entry->need < NR_NEEDS ?
		       NULL :
		       damaged;
}

int pmc_table_check(const struct pmc_info *info)
{
	const char *why;

	return pmci_vendor_table(info, &why) ? 0 :
					       pmci_fail_literal(ENOENT, why);
}

void pmc_table_on_missing(void (*import)(void))
{
	importer = import;
}
