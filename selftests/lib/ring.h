/* SPDX-License-Identifier: GPL-2.0 */
/* A lease's rings, by bare system calls. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include "lease.h"

#define MAX_RINGS 1024

struct rings {
	int fd;
	unsigned int nr;
	uint64_t size;
	struct pmc_ring *at[MAX_RINGS];
};

/* NULL with errno set. */
static inline struct pmc_ring *map_ring(int fd, unsigned int cpu, size_t pages)
{
	void *ring = mmap(NULL, (1 + pages) * 4096, PROT_READ | PROT_WRITE,
			  MAP_SHARED, fd, (off_t)PMC_RING_OFFSET(cpu));

	return ring == MAP_FAILED ? NULL : ring;
}

static inline void map_rings(struct rings *rings, int fd, size_t pages)
{
	rings->fd = fd;
	rings->size = pages * 4096;
	rings->nr = 0;
	while ((rings->at[rings->nr] = map_ring(fd, rings->nr, pages)))
		MUST(++rings->nr < MAX_RINGS);
	MUST(errno == ENODEV && rings->nr);
}

/* Consumes an entry of any ring, and returns a copy; or NULL. */
static inline const void *next_entry(struct rings *rings)
{
	static uint64_t copy[8192];

	for (unsigned int cpu = 0; cpu < rings->nr; cpu++) {
		struct pmc_ring *ring = rings->at[cpu];

		while (ring->tail !=
		       __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE)) {
			uint64_t at = ring->tail % rings->size;
			const struct pmc_entry *entry = (void *)ring + 4096 +
							at;
			uint16_t type = entry->type, size = entry->size;

			MUST(size && !(size % 8) && at + size <= rings->size);
			memcpy(copy, entry, size);
			__atomic_store_n(&ring->tail, ring->tail + size,
					 __ATOMIC_RELEASE);
			if (type != PMC_ENTRY_PAD)
				return copy;
		}
	}
	return NULL;
}

/* Gives a tracking lease one mapping to tell of. */
static inline long map_code(void)
{
	int file = open("/proc/self/exe", O_RDONLY);
	void *code = mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE, file, 0);

	close(file);
	return munmap(code, 4096);
}

static inline uint64_t lost_samples(const struct rings *rings)
{
	uint64_t lost = 0;

	for (unsigned int cpu = 0; cpu < rings->nr; cpu++)
		lost += rings->at[cpu]->lost_samples;
	return lost;
}

#endif /* SELFTESTS_RING_H */
