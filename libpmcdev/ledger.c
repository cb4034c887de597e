// SPDX-License-Identifier: MIT
/* A thread's regions by name, and the memory for them. */
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "regions.h"

#define FIRST_BYTES 4096
#define FIRST_BUCKETS 16

struct block {
	struct block *next;
	size_t size, used;
};

struct buckets {
	size_t mask;
	struct region *of[];
};

static void *map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Zeroed, and freed only with all the rest. */
static void *allocate(struct block **blocks, size_t size)
{
	const size_t header = roundup(sizeof(struct block), 16);
	struct block *block = *blocks;

	size = roundup(size, 16);
	if (!block || block->size - block->used < size) {
		size_t bytes = MAX(block ? 2 * block->size : FIRST_BYTES,
				   header + size);

		block = map(bytes);
		if (!block)
			return NULL;
		*block = (struct block){ *blocks, bytes, header };
		*blocks = block;
	}
	block->used += size;
	return (char *)block + block->used - size;
}

struct ledger *pmci_ledger_new(void)
{
	struct block *blocks = NULL;
	struct ledger *ledger = allocate(&blocks, sizeof(*ledger));

	if (ledger)
		ledger->blocks = blocks;
	return ledger;
}

void pmci_ledger_free(struct ledger *ledger)
{
	for (struct block *block = ledger->blocks, *next; block; block = next) {
		next = block->next;
		munmap(block, block->size);
	}
}

void *pmci_stack_push(struct stack *stack, size_t size)
{
	if (stack->used / size >= PMC_REGION_DEPTH_MAX)
		return NULL;
	if (stack->size - stack->used < size) {
		size_t bytes = MAX(2 * stack->size, FIRST_BYTES);
		void *base = stack->base ? mremap(stack->base, stack->size,
						  bytes, MREMAP_MAYMOVE) :
					   map(bytes);

		if (!base || base == MAP_FAILED)
			return NULL;
		stack->base = base;
		stack->size = bytes;
	}
	stack->used += size;
	return stack->base + stack->used - size;
}

void pmci_stack_free(struct stack *stack)
{
	if (stack->base)
		munmap(stack->base, stack->size);
}

static uint64_t hash_name(const char *name, size_t length)
{
	uint64_t hash = HASH_START, word;

	for (; length >= sizeof(word); length -= sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		name += sizeof(word);
		hash = pmci_hash_word(hash, word);
		hash ^= hash >> 32;
	}
	while (length--)
		hash = pmci_hash_word(hash, (unsigned char)*name++);
	hash *= 0x9e3779b97f4a7c15;
	return hash >> 32;
}

size_t pmci_region_size(void)
{
	return sizeof(struct region) + pmci_regions.width * sizeof(struct cell);
}

static void cut_into_pieces(struct region *region, struct piece *more)
{
	struct piece *piece = &region->head;
	const char *name = region->name;
	size_t left = region->length;

	for (; left >= sizeof(piece->bytes); left -= sizeof(piece->bytes)) {
		memcpy(piece->bytes, name, sizeof(piece->bytes));
		name += sizeof(piece->bytes);
		piece->past[0] = piece->past[1] = ~0U << sizeof(piece->bytes);
		piece->next = more;
		piece = more++;
	}
	memcpy(piece->bytes, name, left);
	piece->past[0] = ~0U << (left + 1);
	piece->past[1] = ~0U << left;
}

/* One that is in no table. */
struct region *pmci_region_new(struct ledger *ledger, const char *name,
			       size_t length)
{
	size_t size = roundup(pmci_region_size(), 16);
	size_t pieces = length / 16 * sizeof(struct piece);
	char *memory = allocate(&ledger->blocks, size + pieces + length + 1);
	struct region *region = (struct region *)memory;

	if (!memory)
		return NULL;
	region->name = memcpy(memory + size + pieces, name, length);
	region->length = length;
	region->hash = hash_name(name, length);
	cut_into_pieces(region, (struct piece *)(memory + size));
	return region;
}

struct region *pmci_region_find(const struct table *table, const char *name,
				size_t length)
{
	const struct buckets *buckets = table->buckets;
	uint64_t hash = hash_name(name, length);
	struct region *region = buckets ? buckets->of[hash & buckets->mask] :
					  NULL;

	while (region && (region->hash != hash || region->length != length ||
			  memcmp(region->name, name, length) != 0))
		region = region->chain;
	return region;
}

static void link_region(struct buckets *buckets, struct region *region)
{
	region->chain = buckets->of[region->hash & buckets->mask];
	buckets->of[region->hash & buckets->mask] = region;
}

static bool make_room(struct ledger *ledger, struct table *table)
{
	size_t count = MAX(2 * table->nr_regions, FIRST_BUCKETS);
	struct buckets *buckets = table->buckets;

	if (buckets && table->nr_regions <= buckets->mask)
		return true;
	buckets = allocate(&ledger->blocks,
			   sizeof(*buckets) + count * sizeof(void *));
	if (!buckets)
		return false;
	buckets->mask = count - 1;
	for (struct region *region = table->first; region;
	     region = region->next)
		link_region(buckets, region);
	table->buckets = buckets;
	return true;
}

struct region *pmci_region_get(struct ledger *ledger, enum kind kind,
			       const char *name, size_t length)
{
	struct table *table = &ledger->tables[kind];
	struct region *region = pmci_region_find(table, name, length);

	if (region || !make_room(ledger, table))
		return region;
	region = pmci_region_new(ledger, name, length);
	if (!region)
		return NULL;
	link_region(table->buckets, region);
	table->nr_regions++;
	atomic_store_explicit(table->last ? &table->last->next : &table->first,
			      region, memory_order_release);
	table->last = region;
	return region;
}

void pmci_region_zero(struct region *region)
{
	region->calls = region->unended = 0;
	region->status = 0;
	memset(region->cells, 0, pmci_regions.width * sizeof(struct cell));
}

static void region_add(struct region *to, const struct region *from)
{
	to->calls += from->calls;
	to->unended += from->unended;
	to->status |= from->status;
	for (uint32_t i = 0; i < pmci_regions.width; i++) {
		to->cells[i].inclusive += from->cells[i].inclusive;
		to->cells[i].settled += from->cells[i].settled;
		to->cells[i].max = MAX(to->cells[i].max, from->cells[i].max);
	}
}

/* All or nothing: the names come first, and an unused name is not reported. */
bool pmci_ledger_add(struct ledger *to, const struct ledger *from)
{
	for (int pass = 0; pass < 2 * NR_KINDS; pass++) {
		enum kind kind = pass % NR_KINDS;

		for (const struct region *region = from->tables[kind].first;
		     region; region = region->next) {
			struct region *sum = pmci_region_get(
				to, kind, region->name, region->length);

			if (!sum)
				return false;
			if (pass >= NR_KINDS)
				region_add(sum, region);
		}
	}
	return true;
}

/* Adds its finished calls to a copy of the blank counter. */
void pmci_region_tally(const struct region *region, bool exclusive,
		       pmc_counter_t *counter)
{
	counter->calls += region->calls;
	counter->status |= region->status;
	counter->unknown |= exclusive ? UNKNOWN_MAX : 0;
	for (uint32_t i = 0; i < pmci_regions.width; i++) {
		struct pmc_tally *tally = i ? &counter->events[i - 1] :
					      &counter->time;
		struct cell cell = region->cells[i];
		uint64_t total = pmci_at_least_0(
			cell.inclusive - (exclusive ? cell.settled : 0));
		uint64_t max = cell.max;

		tally->total += i ? total : pmci_nanoseconds(total);
		max = i ? max : pmci_nanoseconds(max);
		tally->max = MIN(MAX(tally->max, max), tally->total);
	}
}
