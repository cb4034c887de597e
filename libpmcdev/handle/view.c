// SPDX-License-Identifier: MIT
/* Each thread's views, and the reads that read.S does not make by itself. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "core/cleanup.h"
#include "core/error.h"
#include "handle/counter.h"
#include "handle/view.h"

#define PAGE_BYTES ((size_t)VIEW_PAGE)

#define CHECK(type, member, offset) \
	_Static_assert(offsetof(type, member) == (offset), "see layout.h")

CHECK(struct view, key, VIEW_KEY);
CHECK(struct view, entry, VIEW_ENTRY);
CHECK(struct view, key_four, VIEW_KEY_FOUR);
CHECK(struct view, slots, VIEW_SLOTS);
CHECK(struct view, signature, VIEW_LABEL);
CHECK(struct view, origin, VIEW_LABEL + 8);
CHECK(struct view, no_status, VIEW_LABEL + DATA_STATUS);
CHECK(struct pmc_page, sequence, PAGE_SEQUENCE);
CHECK(struct pmc_page, status, PAGE_SEQUENCE + 4);
CHECK(struct pmc_page, slots, PAGE_SLOTS);
CHECK(struct pmc_page, slots[1], PAGE_SLOTS + SLOT_SIZE);
CHECK(struct pmc_slot, offset, SLOT_OFFSET);
CHECK(struct pmc_slot, start, SLOT_START);
CHECK(struct pmc_slot, mask, SLOT_MASK);
CHECK(struct pmc_slot, index, SLOT_INDEX);
CHECK(pmc_data_t, signature, DATA_LABEL);
CHECK(pmc_data_t, origin, DATA_LABEL + 8);
CHECK(pmc_data_t, status, DATA_STATUS);
CHECK(pmc_data_t, ticks, DATA_TICKS);
CHECK(pmc_data_t, counts, DATA_COUNTS);
_Static_assert(PMC_STATUS_NO_RDPMC >> STATUS_NO_RDPMC_BIT == 1, "see layout.h");
_Static_assert(MAX_SLOTS == PMC_SET_EVENTS, "see layout.h");

extern const void *const pmci_read_entries[MAX_SLOTS];

static const struct view no_view;
THREAD_LOCAL const struct view *pmci_current_view = &no_view;
static THREAD_LOCAL struct view *thread_views;

/* Under the lock. */
static uint32_t last_origin;

static void view_close(struct view *view)
{
	view->key = view->key_four = 0;
	if (view->mapped)
		munmap(view_page(view), PAGE_BYTES);
	view->mapped = view->by_rdpmc = false;
	LIST_REMOVE(view, link);
	view->handle = NULL;
}

static void free_closed_views(void)
{
	struct view **at = &thread_views, *view;

	pmci_current_view = &no_view;
	while ((view = *at)) {
		if (view->handle) {
			at = &view->next;
		} else {
			*at = view->next;
			munmap(view, PAGE_BYTES);
		}
	}
}

void pmci_views_close(pmc_t *pmc)
{
	while (!LIST_EMPTY(&pmc->views))
		view_close(LIST_FIRST(&pmc->views));
	free_closed_views();
}

/* Sends each thread's next read down the slow path. */
void pmci_views_interrupt(pmc_t *pmc)
{
	for (struct view *view = LIST_FIRST(&pmc->views); view;
	     view = LIST_NEXT(view, link))
		view->key = view->key_four = 0;
}

static void at_thread_exit(void)
{
	if (!thread_views)
		return;
	pmci_lock();
	for (struct view *view = thread_views; view; view = view->next)
		if (view->handle)
			view_close(view);
	free_closed_views();
	pmci_unlock();
}

/*
 * Not MAP_FIXED, whose failure may or may not leave a hole. Another thread can
 * take the address first, and then the caller tries elsewhere.
 */
static int view_map(struct view *view, pmc_t *pmc)
{
	int fd = pmc && !pmc->by_ioctl ? pmci_descriptor(pmc) : -1;

	munmap(view_page(view), PAGE_BYTES);
	if (fd < 0)
		return 0;
	if (mmap(view_page(view), PAGE_BYTES, PROT_READ,
		 MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) != MAP_FAILED) {
		view->mapped = view->by_rdpmc = true;
		return 0;
	}
	/* The other threads would each wait as long, and for nothing. */
	if (errno == ETIMEDOUT)
		pmc->by_ioctl = pmc->is_slowed = true;
	return -errno;
}

/* If the module refuses its page, the view is still good for the ioctl. */
static struct view *view_alloc(pmc_t *pmc)
{
	for (;;) {
		struct view *view = mmap(NULL, 2 * PAGE_BYTES,
					 PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (view == MAP_FAILED)
			return NULL;
		if (madvise(view, PAGE_BYTES, MADV_WIPEONFORK)) {
			munmap(view, 2 * PAGE_BYTES);
			return NULL;
		}
		if (view_map(view, pmc) != -EEXIST)
			return view;
		munmap(view, PAGE_BYTES);
	}
}

static void view_aim(struct view *view, uint32_t set)
{
	const pmc_t *pmc = view->handle;

	view->origin = ++last_origin ?: ++last_origin;
	view->signature = pmci_signature(&pmc->ctl, set);
	view->selections = pmc->selections;
	view->terms = pmci_set_terms(&pmc->ctl, set);
	view->slots = &view_page(view)->slots[view->terms.first];
	view->entry = pmci_read_entries[MAX_SLOTS - view->terms.count];
	if (!view->by_rdpmc || (pmc->ctl.flags & PMC_CONTROL_SERIALIZE))
		return;
	view->key = ~(uintptr_t)pmc;
	if (!view->terms.first && view->terms.count == 4)
		view->key_four = view->key;
}

struct view *pmci_view_open(pmc_t *pmc)
{
	struct view *view = view_alloc(pmc);

	if (view && pmc) {
		view->handle = pmc;
		LIST_INSERT_HEAD(&pmc->views, view, link);
		view_aim(view, 0);
	} else if (view) {
		view->key = view->origin = 1;
	}
	return view;
}

void pmci_view_free(struct view *view)
{
	if (view->handle)
		view_close(view);
	munmap(view, PAGE_BYTES);
}

static struct view *view_create(pmc_t *pmc)
{
	struct view *view;

	free_closed_views();
	view = pmci_on_thread_exit(CLEANUP_THREAD_VIEWS, at_thread_exit) ?
		       pmci_view_open(pmc) :
		       NULL;
	if (view) {
		view->next = thread_views;
		thread_views = view;
	}
	return view;
}

/* Makes the thread's view of @pmc its current one, aimed at the selected set. */
static int view_turn(pmc_t *pmc)
{
	int ret = pmci_check_handle(pmc), saved_errno = errno;
	struct view *view = thread_views;

	if (ret)
		return ret;
	while (view && view->handle != pmc)
		view = view->next;
	if (!view || view->selections != pmc->selections) {
		pmci_lock();
		view = view ?: view_create(pmc);
		if (view) {
			view->key = view->key_four = 0;
			view_aim(view, pmc->set);
		}
		pmci_unlock();
		errno = saved_errno;
	}
	if (!view)
		return pmci_fail_literal(
			ENOMEM,
			"cannot set this thread up for reading; free some memory or mappings");
	pmci_current_view = view;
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

static int read_by_ioctl(const struct view *view, pmc_data_t *data)
{
	struct lease_record record;
	const struct pmc_value *values = &record.values[view->terms.first];
	int ret = pmci_read_record(view->handle, PMC_READ_THREAD, &record);

	data->ticks = __builtin_ia32_rdtsc();
	if (ret) {
		data->origin = 0;
		data->status = PMC_STATUS_INCOMPLETE;
		return ret;
	}
	data->signature = view->signature;
	data->origin = view->origin;
	data->status = record.row.status | DATA_HAS_MISSED;
	data->missed = 0;
	for (uint32_t i = 0; i < view->terms.count; i++) {
		data->counts[i] = values[i].count;
		data->missed += record.row.time_enabled -
				values[i].time_running;
	}
	return 0;
}

/* read.S comes here once the page has PMC_STATUS_NO_RDPMC. */
int pmci_read_denied(struct view *view, pmc_data_t *data)
{
	view->by_rdpmc = false;
	view->key = view->key_four = 0;
	return read_by_ioctl(view, data);
}

int pmci_view_read(const struct view *view, pmc_data_t *data)
{
	bool fence;
	int ret;

	if (!view->handle) {
		data->status = 0;
		data->ticks = __builtin_ia32_rdtsc();
		return 0;
	}
	fence = view->handle->ctl.flags & PMC_CONTROL_SERIALIZE;
	if (fence)
		__builtin_ia32_lfence();
	ret = view->by_rdpmc ? pmci_read_page(view, data) :
			       read_by_ioctl(view, data);
	if (fence)
		__builtin_ia32_lfence();
	return ret;
}

/* Where pmc_read() goes unless the current view's key lets it pass. */
int pmci_read_slow(pmc_t *pmc, pmc_data_t *data)
{
	const struct view *view = pmci_current_view;
	int ret;

	if (pmc && view->handle == pmc && view->selections == pmc->selections) {
		ret = pmci_view_read(view, data);
	} else {
		/* Start over, so as to leave by the path that was calibrated. */
		ret = view_turn(pmc);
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
	int ret = view_turn(pmc);

	if (ret)
		return ret;
	return pmci_current_view->by_rdpmc ? PMC_PATH_RDPMC : PMC_PATH_IOCTL;
}
