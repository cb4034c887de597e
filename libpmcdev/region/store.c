// SPDX-License-Identifier: MIT
/*
 * A thread's regions by name, their totals, and the memory for both.  Begins look
 * regions up here, and reports read them.  store.h describes each call.
 */
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "handle/counter.h"
#include "region/setup.h"
#include "region/share.h"
#include "support/clock.h"

#define FIRST_BYTES 4096
#define FIRST_REGIONS 8

/* The header of a mapping from which allocate() hands out memory. */
struct block {
	struct block *next;
	size_t size, used;
};

/*
 * The first @capacity elements are a table's regions in the order of first use.
 * Twice as many follow as the buckets of a hash table with linear probing.  Other
 * threads search an index without a lock, so it is only ever added to, and a full
 * one is replaced but not freed.
 */
struct index {
	size_t capacity;
	struct region *_Atomic of[];
};

void *pmci_map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Returns zeroed memory, or NULL.  It is freed only with the whole list of @blocks. */
static void *allocate(struct block **blocks, size_t size)
{
	const size_t header = roundup(sizeof(struct block), 16);
	struct block *block = *blocks;

	size = roundup(size, 16);
	if (!block || block->size - block->used < size) {
		size_t bytes = MAX(block ? 2 * block->size : FIRST_BYTES,
				   header + size);

		block = pmci_map(bytes);
		if (!block)
			return NULL;
		*block = (struct block){ *blocks, bytes, header };
		*blocks = block;
	}
	block->used += size;
	return (char *)block + block->used - size;
}

struct store *pmci_store_new(void)
{
	struct block *blocks = NULL;
	struct store *store = allocate(&blocks, sizeof(*store));

	if (store)
		store->blocks = blocks;
	return store;
}

void pmci_store_list(struct store *store)
{
	store->next = NULL;
	*pmci_regions.tail = store;
	pmci_regions.tail = &store->next;
}

static void free_blocks(struct block *block)
{
	for (struct block *next; block; block = next) {
		next = block->next;
		munmap(block, block->size);
	}
}

void pmci_store_free(struct store *store)
{
	pmci_share_release(store);
	free_blocks(store->report_blocks);
	free_blocks(store->blocks);
}

void *pmci_stack_push(struct stack *stack, size_t size)
{
	if (stack->used / size >= PMC_REGION_DEPTH_MAX)
		return NULL;
	if (stack->size - stack->used < size) {
		size_t bytes = MAX(2 * stack->size, FIRST_BYTES);
		void *base = stack->base ? mremap(stack->base, stack->size,
						  bytes, MREMAP_MAYMOVE) :
					   pmci_map(bytes);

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
		hash = pmcs_hash_word(hash, word);
		hash ^= hash >> 32;
	}
	while (length--)
		hash = pmcs_hash_word(hash, (unsigned char)*name++);
	hash *= 0x9e3779b97f4a7c15;
	return hash >> 32;
}

size_t pmci_region_size(void)
{
	return sizeof(struct region) +
	       pmci_regions.scheme.width * sizeof(struct open_count);
}

static size_t totals_size(void)
{
	return pmcs_totals_size(pmci_regions.scheme.width);
}

static bool give_totals(struct store *store, enum kind kind,
			struct region *region)
{
	region->totals = pmci_share_head() ?
				 pmci_share_totals(store, kind, region) :
				 allocate(&store->blocks, totals_size());
	return region->totals;
}

bool pmci_store_replace_totals(struct store *store)
{
	store->shared_blocks = NULL;
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		for (struct region *region = store->tables[kind].first; region;
		     region = region->next)
			if (!give_totals(store, kind, region))
				return false;
	return true;
}

static void split_into_chunks(struct region *region, struct name_chunk *more)
{
	struct name_chunk *chunk = &region->first_chunk;
	const char *name = region->name;
	size_t left = region->length;

	for (; left >= sizeof(chunk->bytes); left -= sizeof(chunk->bytes)) {
		memcpy(chunk->bytes, name, sizeof(chunk->bytes));
		name += sizeof(chunk->bytes);
		chunk->ignored[0] = chunk->ignored[1] = ~0U
							<< sizeof(chunk->bytes);
		chunk->next = more;
		chunk = more++;
	}
	memcpy(chunk->bytes, name, left);
	chunk->ignored[0] = ~0U << (left + 1);
	chunk->ignored[1] = ~0U << left;
}

static struct region *region_new(struct store *store, const char *name,
				 size_t length)
{
	size_t size = roundup(pmci_region_size(), 16);
	size_t chunks = length / 16 * sizeof(struct name_chunk);
	char *memory = allocate(&store->blocks, size + chunks + length + 1);
	struct region *region = (struct region *)memory;

	if (!memory)
		return NULL;
	region->name = memcpy(memory + size + chunks, name, length);
	region->length = length;
	region->hash = hash_name(name, length);
	split_into_chunks(region, (struct name_chunk *)(memory + size));
	return region;
}

struct region *pmci_root_new(struct store *store)
{
	struct region *root = region_new(store, "", 0);

	if (!root)
		return NULL;
	/* These make fast.c refuse to end the root, and never match its name. */
	root->nr_outer_calls = 1;
	root->first_chunk.ignored[0] = root->first_chunk.ignored[1] = 0;
	root->totals = allocate(&store->blocks, totals_size());
	return root->totals ? root : NULL;
}

static struct region *_Atomic *bucket_of(struct index *index, uint64_t hash)
{
	return &index->of[index->capacity + (hash & (2 * index->capacity - 1))];
}

struct region *pmci_region_find(const struct table *table, const char *name,
				size_t length)
{
	struct index *index = table->index;
	uint64_t hash = hash_name(name, length);
	struct region *region;

	for (uint64_t at = hash; index && (region = *bucket_of(index, at));
	     at++)
		if (region->hash == hash && region->length == length &&
		    !memcmp(region->name, name, length))
			return region;
	return NULL;
}

struct region *pmci_region_at(const struct table *table, size_t number)
{
	return number < table->nr_regions ? table->index->of[number] : NULL;
}

static void index_add(struct index *index, size_t number, struct region *region)
{
	uint64_t at = region->hash;

	while (*bucket_of(index, at))
		at++;
	atomic_store_explicit(bucket_of(index, at), region,
			      memory_order_release);
	atomic_store_explicit(&index->of[number], region, memory_order_relaxed);
}

static bool make_room(struct store *store, struct table *table)
{
	size_t capacity = MAX(2 * table->nr_regions, FIRST_REGIONS);
	struct index *index = table->index;

	if (index && table->nr_regions < index->capacity)
		return true;
	index = allocate(&store->blocks,
			 sizeof(*index) + 3 * capacity * sizeof(void *));
	if (!index)
		return false;
	index->capacity = capacity;
	for (size_t i = 0; i < table->nr_regions; i++)
		index_add(index, i, pmci_region_at(table, i));
	table->index = index;
	return true;
}

struct region *pmci_region_get(struct store *store, enum kind kind,
			       const char *name, size_t length)
{
	struct table *table = &store->tables[kind];
	struct region *region = pmci_region_find(table, name, length);

	if (region || !make_room(store, table))
		return region;
	region = region_new(store, name, length);
	if (!region || !give_totals(store, kind, region))
		return NULL;
	index_add(table->index, table->nr_regions++, region);
	atomic_store_explicit(table->last ? &table->last->next : &table->first,
			      region, memory_order_release);
	table->last = region;
	return region;
}

bool pmci_region_alloc_reported(struct store *store, struct region *region)
{
	char *both;

	if (region->reported)
		return true;
	both = allocate(&store->report_blocks, 2 * totals_size());
	if (both) {
		region->reported = (struct totals *)both;
		region->reporting = (struct totals *)(both + totals_size());
	}
	return both;
}

void pmci_region_zero(struct region *region)
{
	memset(region->totals, 0, totals_size());
	if (region->reported)
		memset(region->reported, 0, totals_size());
	memset(region->open_counts, 0,
	       pmci_regions.scheme.width * sizeof(struct open_count));
}

static void totals_add(struct totals *to, const struct totals *from)
{
	if (!from->begun)
		return;
	pmcs_period_add(&to->period, pmcs_totals_period(from));
	to->threads++;
	to->begun += from->begun;
	to->calls += from->calls;
	to->unended += from->unended;
	to->status |= from->status;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++) {
		to->sums[i].inclusive += from->sums[i].inclusive;
		to->sums[i].nested += from->sums[i].nested;
		to->sums[i].max = MAX(to->sums[i].max, from->sums[i].max);
	}
}

/*
 * The first passes, one for each kind, only create the names in @to, which can
 * fail.  The later ones add the totals, which cannot.  A name that is left without
 * totals does no harm, since it is not reported.
 */
bool pmci_store_merge(struct store *to, const struct store *from)
{
	for (int pass = 0; pass < 2 * NR_KINDS; pass++) {
		enum kind kind = pass % NR_KINDS;

		for (const struct region *region = from->tables[kind].first;
		     region; region = region->next) {
			struct region *sum = pmci_region_get(
				to, kind, region->name, region->length);

			if (!sum || (region->reported &&
				     !pmci_region_alloc_reported(to, sum)))
				return false;
			if (pass < NR_KINDS)
				continue;
			totals_add(sum->totals, region->totals);
			if (region->reported)
				totals_add(sum->reported, region->reported);
		}
	}
	to->cpu_ns += from->cpu_ns;
	return true;
}

static void tally_add(struct pmc_tally *tally, uint64_t total, uint64_t max)
{
	tally->total += total;
	tally->max = MIN(MAX(tally->max, max), tally->total);
}

static uint64_t total_of(const struct sums *sums, bool exclusive)
{
	return pmcs_at_least_0(sums->inclusive -
			       (exclusive ? sums->nested : 0));
}

void pmci_totals_to_counter(const struct totals *totals, bool exclusive,
			    pmc_counter_t *counter)
{
	const struct sums *sums = totals->sums;

	counter->calls += totals->calls;
	counter->status |= totals->status;
	counter->unknown |= exclusive ? UNKNOWN_MAX : 0;
	pmci_counter_add_period(counter, pmcs_totals_period(totals));
	tally_add(&counter->time, pmcs_nanoseconds(total_of(sums, exclusive)),
		  pmcs_nanoseconds(sums->max));
	for (uint32_t i = 0; i < counter->nr_events; i++) {
		uint8_t at = pmci_regions.scheme.sums_of[i];

		if (at)
			tally_add(&counter->events[i],
				  total_of(&sums[at], exclusive), sums[at].max);
	}
}
