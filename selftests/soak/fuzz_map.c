// SPDX-License-Identifier: GPL-2.0
/* The mapped page, the rings, and what else can be done to a mapping. */
#include "fuzz.h"
#include "lib/ring.h"

#define PAGE 4096

/* The thread keeps it, also after its file has been closed. */
static __thread struct {
	const volatile struct pmc_page *page;
	uint64_t counts[PMC_MAX_EVENTS];
} own;

static uint64_t read_page(unsigned int event)
{
	uint64_t count = page_count(own.page, event);

	CHECK(count >= own.counts[event],
	      "a page fell from %" PRIu64 " to %" PRIu64, own.counts[event],
	      count);
	tally(PAGE_READS);
	return own.counts[event] = count;
}

static void compare_with_ioctl(const struct file *file)
{
	unsigned int event = below(own.page->nr_events);
	size_t size = sizeof(struct pmc_row) +
		      PMC_MAX_EVENTS * sizeof(struct pmc_value);
	struct pmc_row *row = room(FOR_ARRAY, size);
	const struct pmc_value *value = (struct pmc_value *)(row + 1) + event;
	struct pmc_read_request req = read_request(PMC_READ_THREAD, row, size);
	uint64_t before = read_page(event), after;
	int result = call(file->fd, PMC_IOC_READ, &req);

	after = read_page(event);
	EXPECT("reading a thread that has a page", result, 0);
	CHECK(before <= value->count && value->count <= after,
	      "the ioctl gives %llu, the page %" PRIu64 " to %" PRIu64,
	      value->count, before, after);
}

static void move_page(void)
{
	void *to = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			0);

	own.page = mremap((void *)own.page, PAGE, PAGE,
			  MREMAP_MAYMOVE | MREMAP_FIXED, to);
	CHECK(own.page == to, "cannot move the page: %m");
}

void fuzz_page(struct file *file)
{
	const volatile struct pmc_page *page;

	if (own.page && !one_in(3)) {
		if (one_in(10))
			move_page();
		read_page(below(own.page->nr_events));
		return;
	}
	if (own.page && one_in(2)) {
		munmap((void *)own.page, PAGE);
		own.page = NULL;
	}
	page = map_page(file->fd);
	if (!page) {
		EXPECT("mapping the page", -errno, ENOENT,
		       IF(!privileged, EPERM),
		       IF(soak.info.out_nr_types > 1, EOPNOTSUPP));
		return;
	}
	if (own.page)
		munmap((void *)own.page, PAGE);
	memset(&own, 0, sizeof(own));
	own.page = page;
	CHECK(!file->granted || page->nr_events == file->info.nr_events,
	      "a page has %u events", page->nr_events);
	compare_with_ioctl(file);
	tally(PAGES);
}

static void judge_sample(const struct file *file, unsigned int cpu,
			 const struct pmc_sample *sample)
{
	const struct pmc_entry *entry = &sample->entry;
	const uint64_t *frames = (void *)entry + entry->tail;
	unsigned int nr = sample->nr_kernel + sample->nr_user;

	CHECK(sample->cpu == cpu && sample->event < file->info.nr_events &&
		      sample->period && nr <= PMC_MAX_FRAMES &&
		      entry->tail + 8 * nr <= entry->size,
	      "a sample of event %u on CPU %u, with %u frames in %u bytes",
	      sample->event, sample->cpu, nr, entry->size);
	CHECK(privileged || (!(sample->ip >> 63) && !sample->nr_kernel &&
			     !(nr && frames[0] >> 63)),
	      "a user's sample shows the kernel at %#llx", sample->ip);
	tally(SAMPLES);
}

static void drain(const struct file *file, unsigned int cpu)
{
	struct pmc_ring *ring = file->rings[cpu];
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE),
		 tail = ring->tail;
	size_t size = file->ring_sizes[cpu];

	CHECK(head - tail <= size, "a ring of %zu bytes holds %" PRIu64, size,
	      head - tail);
	while (tail != head) {
		const struct pmc_entry *entry = (void *)ring + PAGE +
						tail % size;

		CHECK(entry->type <= PMC_ENTRY_EXIT && entry->size &&
			      !(entry->size % 8) &&
			      tail % size + entry->size <= size &&
			      entry->size <= head - tail,
		      "an entry of type %u and %u bytes", entry->type,
		      entry->size);
		if (entry->type == PMC_ENTRY_SAMPLE)
			judge_sample(file, cpu, (const void *)entry);
		else if (entry->type != PMC_ENTRY_PAD)
			tally(TRACKED);
		tail += entry->size;
	}
	__atomic_store_n(&ring->tail, tail, __ATOMIC_RELEASE);
}

/* The module may trust nothing in a ring.  We no longer can, so let it go. */
static void scribble(struct file *file, unsigned int cpu)
{
	struct pmc_ring *ring = file->rings[cpu];

	memset((char *)ring + PAGE, draw(), PAGE);
	ring->head = odd_number();
	ring->tail = one_in(2) ? odd_number() :
				 ring->tail + below(2 * PAGE) - PAGE;
	munmap(ring, PAGE + file->ring_sizes[cpu]);
	file->rings[cpu] = NULL;
}

void fuzz_rings(struct file *file)
{
	if (!file->granted)
		return;
	pthread_mutex_lock(&file->lock);
	for (unsigned int cpu = 0; cpu < soak.nr_cpus; cpu++) {
		size_t pages = 1 << below(4);

		if (file->rings[cpu] && one_in(15)) {
			scribble(file, cpu);
		} else if (file->rings[cpu]) {
			drain(file, cpu);
		} else if ((file->rings[cpu] = map_ring(file->fd, cpu,
							pages))) {
			file->ring_sizes[cpu] = pages * PAGE;
			tally(RINGS);
		} else {
			EXPECT("mapping a ring", -errno, EEXIST, EINVAL);
		}
	}
	pthread_mutex_unlock(&file->lock);
}

/* Nothing here touches the memory, which may have been taken away. */
static void maul(char *at, size_t size, bool is_page)
{
	static const int advice[] = {
		MADV_DONTNEED, MADV_WILLNEED,	   MADV_DODUMP,	    MADV_REMOVE,
		MADV_PAGEOUT,  MADV_POPULATE_READ, MADV_WIPEONFORK,
	};

	CHECK(mremap(at, size, size + PAGE, MREMAP_MAYMOVE) == MAP_FAILED,
	      "a mapping has grown");
	CHECK(madvise(at, size, MADV_DOFORK), "a mapping can be inherited");
	CHECK(mprotect(at, PAGE, PROT_READ | PROT_WRITE) || !is_page,
	      "the page has become writable");
	mprotect(at, PAGE, draw() & (PROT_READ | PROT_EXEC));
	madvise(at, size, PICK(advice));
	if (size > PAGE && one_in(2)) {
		munmap(at, PAGE);
		at += PAGE;
		size -= PAGE;
	}
	munmap(at, size);
}

void fuzz_mapping(struct file *file)
{
	static const size_t sizes[] = { 1, 1, 2,
					2, 3, 4,
					5, 9, 1 + 2 * PMC_MAX_RING_PAGES };
	size_t pages = one_in(3) ? 1 : PICK(sizes);
	unsigned int cpu = one_in(4) ? below(5000) : below(soak.nr_cpus + 1);
	uint64_t offset = one_in(2) ?
				  0 :
				  PMC_RING_OFFSET(cpu) + (one_in(8) ? PAGE : 0);
	int protection = one_in(2) ? PROT_READ :
				     draw() & (PROT_READ | PROT_WRITE);
	int flags = (one_in(4) ? MAP_PRIVATE : MAP_SHARED) |
		    (one_in(4) ? MAP_POPULATE : 0);
	bool sound = offset ? offset == PMC_RING_OFFSET(cpu) &&
				      cpu < soak.nr_cpus &&
				      (flags & MAP_SHARED) &&
				      ONE_OF(pages, 2, 3, 5, 9) :
			      pages == 1 && !(protection & PROT_WRITE);
	char *at = mmap(NULL, pages * PAGE, protection, flags, file->fd,
			offset);

	if (at == MAP_FAILED) {
		EXPECT("an odd mapping", -errno, ENOENT, EINVAL,
		       IF(!offset, EPERM), IF(!offset, EOPNOTSUPP),
		       IF(offset, EEXIST), IF(cpu >= soak.nr_cpus, ENODEV));
		return;
	}
	CHECK(sound, "mapped %zu pages at %#" PRIx64 ", protection %d", pages,
	      offset, protection);
	maul(at, pages * PAGE, !offset);
	tally(ODD_MAPPINGS);
}
