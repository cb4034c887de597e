// SPDX-License-Identifier: MIT
/*
 * Implements <pmcdev/ring.h>, which pmcdev record uses: maps a lease's ring of
 * samples for each CPU, and hands out the entries where they lie.
 *
 * A ring is read in spans.  The ring's tail, which tells the module what it may
 * overwrite, moves only when a span is finished, so most calls just advance a
 * pointer.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"

#define RING_PAGE 4096UL
#define DEFAULT_PAGES 128
/* By default, all the rings together take at most a quarter of a user's limit. */
#define DEFAULT_BYTES (PMC_MAX_USER_BYTES / 4)
/* A ring has at least this many spans, so the module gets room back early. */
#define SPANS 8

struct pmc_rings {
	/*
	 * The span being read, or NULL between passes over the CPUs.  It has the
	 * entries that begin before @end; the last may reach beyond it.
	 */
	const char *begin, *next, *end;
	/* The head of that ring when this pass came to it.  Later entries wait. */
	uint64_t head;
	uint32_t cpu; /* whose ring is being read */
	uint32_t nr_cpus;
	size_t size; /* of each ring in bytes, without its first page */
	struct pmc_ring **per_cpu;
};

static uint32_t default_pages(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	uint32_t pages = DEFAULT_PAGES;

	while (pages > 1 && cpus > (long)(DEFAULT_BYTES / RING_PAGE / pages))
		pages /= 2;
	return pages;
}

static const char *remedy(int error)
{
	switch (error) {
	case EDQUOT:
	case ENOMEM:
		return "that is more memory than is allowed or free; use smaller rings";
	case ENOENT:
		return "the descriptor is not a lease; take one first";
	case EBUSY:
	case EEXIST:
		return "the lease has its rings already; map them only once";
	case EINVAL:
		return "the module refuses; give an event of the lease a period";
	default:
		return strerror(error);
	}
}

/* Returns 0 or a positive errno. */
static int map_next_cpu(pmc_rings_t *rings, int fd)
{
	struct pmc_ring **per_cpu, *ring;

	per_cpu = reallocarray(rings->per_cpu, rings->nr_cpus + 1,
			       sizeof(struct pmc_ring *));
	if (!per_cpu)
		return ENOMEM;
	rings->per_cpu = per_cpu;
	ring = mmap64(NULL, RING_PAGE + rings->size, PROT_READ | PROT_WRITE,
		      MAP_SHARED, fd, PMC_RING_OFFSET(rings->nr_cpus));
	if (ring == MAP_FAILED)
		return errno;
	per_cpu[rings->nr_cpus++] = ring;
	return 0;
}

int pmc_rings_open(int fd, uint32_t pages, pmc_rings_t **result)
{
	pmc_rings_t *rings;
	int error;

	*result = NULL;
	if (pages > PMC_MAX_RING_PAGES || (pages & (pages - 1)))
		return pmci_fail(
			EINVAL,
			"a ring cannot have %u pages; give a power of 2 up to %u",
			pages, PMC_MAX_RING_PAGES);
	if (!pages)
		pages = default_pages();
	rings = calloc(1, sizeof(*rings));
	if (!rings)
		return pmci_fail_no_memory();
	rings->size = pages * RING_PAGE;

	do
		error = map_next_cpu(rings, fd);
	while (!error);
	/* ENODEV is how the module says that we are past the last possible CPU. */
	if (error == ENODEV && rings->nr_cpus) {
		*result = rings;
		return 0;
	}
	pmc_rings_close(rings);
	return pmci_fail(error,
			 "cannot map a ring of %u pages for each CPU: %s",
			 pages, remedy(error));
}

void pmc_rings_close(pmc_rings_t *rings)
{
	if (!rings)
		return;
	for (uint32_t cpu = 0; cpu < rings->nr_cpus; cpu++)
		munmap(rings->per_cpu[cpu], RING_PAGE + rings->size);
	free(rings->per_cpu);
	free(rings);
}

/* Begins a span at the tail of the current ring.  Returns false if it is empty. */
static bool open_span(pmc_rings_t *rings)
{
	const struct pmc_ring *ring = rings->per_cpu[rings->cpu];
	uint64_t length = rings->head - ring->tail;
	size_t offset = ring->tail & (rings->size - 1);

	if (!length)
		return false;
	if (length > rings->size / SPANS)
		length = rings->size / SPANS;
	if (length > rings->size - offset)
		length = rings->size - offset;
	rings->begin = rings->next = (const char *)ring + RING_PAGE + offset;
	rings->end = rings->begin + length;
	return true;
}

/*
 * Gives the finished span back to the module, and begins the next, in this ring
 * or a later CPU's.  Returns false at the end of a pass.
 */
static __attribute__((noinline)) bool next_span(pmc_rings_t *rings)
{
	struct pmc_ring *ring = rings->per_cpu[rings->cpu];

	if (rings->begin) {
		__atomic_store_n(&ring->tail,
				 ring->tail + (rings->next - rings->begin),
				 __ATOMIC_RELEASE);
		if (open_span(rings))
			return true;
		rings->cpu++;
	}
	for (; rings->cpu < rings->nr_cpus; rings->cpu++) {
		ring = rings->per_cpu[rings->cpu];
		rings->head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
		if (open_span(rings))
			return true;
	}
	rings->begin = rings->next = rings->end = NULL;
	rings->cpu = 0;
	return false;
}

const struct pmc_entry *pmc_rings_next(pmc_rings_t *rings)
{
	while (rings->next < rings->end || next_span(rings)) {
		const struct pmc_entry *entry = (const void *)rings->next;

		rings->next += entry->size;
		if (entry->type != PMC_ENTRY_PAD)
			return entry;
	}
	return NULL;
}

uint32_t pmc_rings_cpu(const pmc_rings_t *rings)
{
	return rings->cpu;
}

uint64_t pmc_rings_lost_samples(const pmc_rings_t *rings)
{
	uint64_t lost = 0;

	for (uint32_t cpu = 0; cpu < rings->nr_cpus; cpu++)
		lost += __atomic_load_n(&rings->per_cpu[cpu]->lost_samples,
					__ATOMIC_RELAXED);
	return lost;
}

uint64_t pmc_rings_lost_others(const pmc_rings_t *rings)
{
	uint64_t lost = 0;

	for (uint32_t cpu = 0; cpu < rings->nr_cpus; cpu++)
		lost += __atomic_load_n(&rings->per_cpu[cpu]->lost_others,
					__ATOMIC_RELAXED);
	return lost;
}
