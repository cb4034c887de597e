// SPDX-License-Identifier: MIT
/*
 * Creating and freeing each thread's readers, and the reads that read.S does not
 * make by itself: a thread's first, the first after a change of handle or set,
 * serialised reads, and reads by ioctl.  reader.h describes each call.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "core/cleanup.h"
#include "core/error.h"
#include "handle/counter.h"
#include "handle/reader.h"

#define PAGE_BYTES ((size_t)READER_PAGE)

#define CHECK(type, member, offset) \
	_Static_assert(offsetof(type, member) == (offset), "see layout.h")

CHECK(struct reader, key, READER_KEY);
CHECK(struct reader, entry, READER_ENTRY);
CHECK(struct reader, key_four, READER_KEY_FOUR);
CHECK(struct reader, slots, READER_SLOTS);
CHECK(struct reader, signature, READER_HEADER);
CHECK(struct reader, origin, READER_HEADER + 8);
CHECK(struct reader, no_status, READER_HEADER + DATA_STATUS);
CHECK(struct pmc_page, sequence, PAGE_SEQUENCE);
CHECK(struct pmc_page, status, PAGE_SEQUENCE + 4);
CHECK(struct pmc_page, slots, PAGE_SLOTS);
CHECK(struct pmc_page, slots[1], PAGE_SLOTS + SLOT_SIZE);
CHECK(struct pmc_slot, offset, SLOT_OFFSET);
CHECK(struct pmc_slot, start, SLOT_START);
CHECK(struct pmc_slot, mask, SLOT_MASK);
CHECK(struct pmc_slot, index, SLOT_INDEX);
CHECK(pmc_data_t, signature, DATA_HEADER);
CHECK(pmc_data_t, origin, DATA_HEADER + 8);
CHECK(pmc_data_t, status, DATA_STATUS);
CHECK(pmc_data_t, ticks, DATA_TICKS);
CHECK(pmc_data_t, counts, DATA_COUNTS);
_Static_assert(PMC_STATUS_NO_RDPMC >> STATUS_NO_RDPMC_BIT == 1, "see layout.h");
_Static_assert(MAX_SLOTS == PMC_SET_EVENTS, "see layout.h");

extern const void *const pmci_read_entries[MAX_SLOTS];

/*
 * pmc_read() looks only at the thread's current reader.  That is never NULL:
 * no_reader stands in, and its keys match no handle.
 */
static const struct reader no_reader;
THREAD_LOCAL const struct reader *pmci_current_reader = &no_reader;
static THREAD_LOCAL struct reader *thread_readers;

/* The origin that was last given to a reader.  Under the handles lock. */
static uint32_t last_origin;

/*
 * Detaches @reader from its handle, and unmaps the module's page.  The first page
 * stays, since its thread may still point to it.  Under the handles lock.
 */
static void reader_close(struct reader *reader)
{
	reader->key = reader->key_four = 0;
	if (reader->mapped)
		munmap(reader_page(reader), PAGE_BYTES);
	reader->mapped = reader->by_rdpmc = false;
	LIST_REMOVE(reader, link);
	reader->handle = NULL;
}

static void free_closed_readers(void)
{
	struct reader **at = &thread_readers, *reader;

	pmci_current_reader = &no_reader;
	while ((reader = *at)) {
		if (reader->handle) {
			at = &reader->next;
		} else {
			*at = reader->next;
			munmap(reader, PAGE_BYTES);
		}
	}
}

void pmci_readers_close(pmc_t *pmc)
{
	while (!LIST_EMPTY(&pmc->readers))
		reader_close(LIST_FIRST(&pmc->readers));
	free_closed_readers();
}

void pmci_readers_invalidate(pmc_t *pmc)
{
	for (struct reader *reader = LIST_FIRST(&pmc->readers); reader;
	     reader = LIST_NEXT(reader, link))
		reader->key = reader->key_four = 0;
}

static void at_thread_exit(void)
{
	if (!thread_readers)
		return;
	pmci_handles_lock();
	for (struct reader *reader = thread_readers; reader;
	     reader = reader->next)
		if (reader->handle)
			reader_close(reader);
	free_closed_readers();
	pmci_handles_unlock();
}

/*
 * Replaces the second page of @reader with the module's page, unless the handle
 * reads by ioctl.  Returns 0 or a negative errno.
 *
 * MAP_FIXED would do that in one step, but if it fails we cannot tell whether the
 * old page is still ours to unmap.  So we unmap first.  Another thread may then
 * take the address, which gives -EEXIST, and the caller tries elsewhere.
 */
static int reader_map(struct reader *reader, pmc_t *pmc)
{
	int fd = pmc && !pmc->by_ioctl ? pmci_descriptor(pmc) : -1;

	munmap(reader_page(reader), PAGE_BYTES);
	if (fd < 0)
		return 0;
	if (mmap(reader_page(reader), PAGE_BYTES, PROT_READ,
		 MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) != MAP_FAILED) {
		reader->mapped = reader->by_rdpmc = true;
		return 0;
	}
	/* Spare the other threads from each waiting as long, and in vain. */
	if (errno == ETIMEDOUT)
		pmc->by_ioctl = pmc->map_timed_out = true;
	return -errno;
}

/* If the module refuses to map its page, the reader still works, by ioctl. */
static struct reader *reader_alloc(pmc_t *pmc)
{
	for (;;) {
		struct reader *reader =
			mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (reader == MAP_FAILED)
			return NULL;
		if (madvise(reader, PAGE_BYTES, MADV_WIPEONFORK)) {
			munmap(reader, 2 * PAGE_BYTES);
			return NULL;
		}
		if (reader_map(reader, pmc) != -EEXIST)
			return reader;
		munmap(reader, PAGE_BYTES);
	}
}

/*
 * Makes @reader read event set @set, under a new origin, and sets its keys if the
 * fast path may be used.  Under the handles lock.
 */
static void reader_use_set(struct reader *reader, uint32_t set)
{
	const pmc_t *pmc = reader->handle;

	reader->origin = ++last_origin ?: ++last_origin;
	reader->signature = pmci_signature(&pmc->ctl, set);
	reader->selections = pmc->selections;
	reader->terms = pmci_set_terms(&pmc->ctl, set);
	reader->slots = &reader_page(reader)->slots[reader->terms.first];
	reader->entry = pmci_read_entries[MAX_SLOTS - reader->terms.count];
	if (!reader->by_rdpmc || (pmc->ctl.flags & PMC_CONTROL_SERIALIZE))
		return;
	reader->key = ~(uintptr_t)pmc;
	if (!reader->terms.first && reader->terms.count == 4)
		reader->key_four = reader->key;
}

struct reader *pmci_reader_open(pmc_t *pmc)
{
	struct reader *reader = reader_alloc(pmc);

	if (reader && pmc) {
		reader->handle = pmc;
		LIST_INSERT_HEAD(&pmc->readers, reader, link);
		reader_use_set(reader, 0);
	} else if (reader) {
		reader->key = reader->origin = 1;
	}
	return reader;
}

void pmci_reader_free(struct reader *reader)
{
	if (reader->handle)
		reader_close(reader);
	munmap(reader, PAGE_BYTES);
}

static struct reader *reader_create(pmc_t *pmc)
{
	struct reader *reader;

	free_closed_readers();
	reader = pmci_on_thread_exit(CLEANUP_THREAD_READERS, at_thread_exit) ?
			 pmci_reader_open(pmc) :
			 NULL;
	if (reader) {
		reader->next = thread_readers;
		thread_readers = reader;
	}
	return reader;
}

/*
 * Makes the thread's reader of @pmc its current one, creating it if need be, and
 * points it at the selected set.  Keeps errno.
 */
static int make_reader_current(pmc_t *pmc)
{
	int ret = pmci_check_handle(pmc), saved_errno = errno;
	struct reader *reader = thread_readers;

	if (ret)
		return ret;
	while (reader && reader->handle != pmc)
		reader = reader->next;
	if (!reader || reader->selections != pmc->selections) {
		pmci_handles_lock();
		reader = reader ?: reader_create(pmc);
		if (reader) {
			reader->key = reader->key_four = 0;
			reader_use_set(reader, pmc->set);
		}
		pmci_handles_unlock();
		errno = saved_errno;
	}
	if (!reader)
		return pmci_fail_literal(
			ENOMEM,
			"cannot set this thread up for reading; free some memory or mappings");
	pmci_current_reader = reader;
	return 0;
}

int pmci_read_record(const pmc_t *pmc, uint32_t scope,
		     struct lease_record *record)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = scope,
		.row_size = sizeof(record->row),
		.value_size = sizeof(record->values[0]),
		.buffer = (uintptr_t)record,
		.buffer_size = sizeof(*record),
	};
	int fd = pmci_descriptor(pmc);

	return fd < 0 ? fd : pmc_lease_read(fd, &request);
}

static int read_by_ioctl(const struct reader *reader, pmc_data_t *data)
{
	struct lease_record record;
	const struct pmc_value *values = &record.values[reader->terms.first];
	int ret = pmci_read_record(reader->handle, PMC_READ_THREAD, &record);

	data->ticks = __builtin_ia32_rdtsc();
	if (ret) {
		data->origin = 0;
		data->status = PMC_STATUS_INCOMPLETE;
		return ret;
	}
	data->signature = reader->signature;
	data->origin = reader->origin;
	data->status = record.row.status | DATA_HAS_MISSED;
	data->missed = 0;
	for (uint32_t i = 0; i < reader->terms.count; i++) {
		data->counts[i] = values[i].count;
		data->missed += record.row.time_enabled -
				values[i].time_running;
	}
	return 0;
}

int pmci_read_denied(struct reader *reader, pmc_data_t *data)
{
	reader->by_rdpmc = false;
	reader->key = reader->key_four = 0;
	return read_by_ioctl(reader, data);
}

int pmci_reader_read(const struct reader *reader, pmc_data_t *data)
{
	bool fence;
	int ret;

	if (!reader->handle) {
		data->status = 0;
		data->ticks = __builtin_ia32_rdtsc();
		return 0;
	}
	fence = reader->handle->ctl.flags & PMC_CONTROL_SERIALIZE;
	if (fence)
		__builtin_ia32_lfence();
	ret = reader->by_rdpmc ? pmci_read_page(reader, data) :
				 read_by_ioctl(reader, data);
	if (fence)
		__builtin_ia32_lfence();
	return ret;
}

int pmci_read_slow(pmc_t *pmc, pmc_data_t *data)
{
	const struct reader *reader = pmci_current_reader;
	int ret;

	if (pmc && reader->handle == pmc &&
	    reader->selections == pmc->selections) {
		ret = pmci_reader_read(reader, data);
	} else {
		/*
		 * Start the read again, so that it returns by the usual path, which
		 * is the one whose cost was calibrated.
		 */
		ret = make_reader_current(pmc);
		if (!ret)
			return pmc_read(pmc, data);
	}
	if (ret) {
		memset(data, 0, sizeof(*data));
		data->status = PMC_STATUS_INCOMPLETE;
	}
	return ret;
}

int pmc_read_path(pmc_t *pmc)
{
	int ret = make_reader_current(pmc);

	if (ret)
		return ret;
	return pmci_current_reader->by_rdpmc ? PMC_PATH_RDPMC : PMC_PATH_IOCTL;
}
