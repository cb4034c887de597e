// SPDX-License-Identifier: MIT
/*
 * A view is one thread's access to one handle: a page of the library's,
 * followed by the module's page for that thread. read.S reaches both from one
 * thread-local pointer.
 *
 * The kernel zeroes the first page in a forked child, and gives it no second.
 * A zeroed view matches no handle and reads as closed, so the child takes the
 * slow path and never touches what is missing.
 */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "internal.h"
#include "layout.h"

#define PAGE_BYTES ((size_t)VIEW_PAGE)

/* Only its own thread frees a view. Any thread may close it, under the lock. */
struct view {
	uintptr_t key; /* ~handle while mapped, so that 0 is not NULL's key */
	const void *entry; /* into read.S, by the number of events */
	uint64_t origin; /* unique, so readings tell where they come from */
	uint64_t signature;
	pmc_t *_Atomic handle; /* NULL once closed */
	struct view *next; /* of this thread */
	LIST_ENTRY(view) link; /* of this handle */
};

#define CHECK(type, member, offset) \
	_Static_assert(offsetof(type, member) == (offset), "see layout.h")

CHECK(struct view, key, VIEW_KEY);
CHECK(struct view, entry, VIEW_ENTRY);
CHECK(struct view, origin, VIEW_ORIGIN);
CHECK(struct view, signature, VIEW_ORIGIN + 8);
CHECK(struct pmc_page, sequence, PAGE_SEQUENCE);
CHECK(struct pmc_page, status, PAGE_SEQUENCE + 4);
CHECK(struct pmc_page, slots, PAGE_SLOTS);
CHECK(struct pmc_page, slots[1], PAGE_SLOTS + SLOT_SIZE);
CHECK(struct pmc_slot, offset, SLOT_OFFSET);
CHECK(struct pmc_slot, start, SLOT_START);
CHECK(struct pmc_slot, mask, SLOT_MASK);
CHECK(struct pmc_slot, index, SLOT_INDEX);
CHECK(pmc_data_t, origin, DATA_ORIGIN);
CHECK(pmc_data_t, signature, DATA_ORIGIN + 8);
CHECK(pmc_data_t, sequence, DATA_SEQUENCE);
CHECK(pmc_data_t, status, DATA_SEQUENCE + 4);
CHECK(pmc_data_t, counts, DATA_COUNTS);
_Static_assert(MAX_SLOTS == PMC_SET_EVENTS, "see layout.h");

extern const void *const pmci_read_entries[MAX_SLOTS];

static const struct view no_view;
THREAD_LOCAL const struct view *pmci_current_view = &no_view;
static THREAD_LOCAL struct view *thread_views;

/* Under the lock. */
static uint64_t last_origin;
static pthread_key_t exit_key;
static bool have_exit_key;

static void *module_page(struct view *view)
{
	return (char *)view + PAGE_BYTES;
}

static void view_close(struct view *view)
{
	if (view->key)
		munmap(module_page(view), PAGE_BYTES);
	view->key = 0;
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

/* The caller holds the lock. */
void pmci_views_close(pmc_t *pmc)
{
	while (!LIST_EMPTY(&pmc->views))
		view_close(LIST_FIRST(&pmc->views));
	free_closed_views();
}

static void at_thread_exit(void *unused __attribute__((unused)))
{
	pmci_lock();
	for (struct view *view = thread_views; view; view = view->next)
		if (view->handle)
			view_close(view);
	free_closed_views();
	pmci_unlock();
}

static bool watch_thread_exit(void)
{
	if (!have_exit_key)
		have_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
	return have_exit_key && !pthread_setspecific(exit_key, &no_view);
}

/*
 * Not MAP_FIXED, whose failure may or may not leave a hole. Another thread can
 * take the address first, and then the caller tries elsewhere.
 */
static int view_map(struct view *view, const pmc_t *pmc)
{
	munmap(module_page(view), PAGE_BYTES);
	if (pmc->flags & PMC_CONTROL_IOCTL)
		return 0;
	if (mmap(module_page(view), PAGE_BYTES, PROT_READ,
		 MAP_SHARED | MAP_FIXED_NOREPLACE, pmc->fd, 0) == MAP_FAILED)
		return -errno;
	view->entry = pmci_read_entries[MAX_SLOTS - pmc->nr_events];
	view->key = ~(uintptr_t)pmc;
	return 0;
}

/* If the module refuses its page, the view is still good for the ioctl. */
static struct view *view_alloc(const pmc_t *pmc)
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

static struct view *view_create(pmc_t *pmc)
{
	struct view *view = watch_thread_exit() ? view_alloc(pmc) : NULL;

	if (!view)
		return NULL;
	view->origin = ++last_origin;
	view->signature = pmc->signature;
	view->handle = pmc;
	LIST_INSERT_HEAD(&pmc->views, view, link);
	view->next = thread_views;
	thread_views = view;
	return view;
}

static int view_get(pmc_t *pmc, struct view **found)
{
	int ret = pmci_check_handle(pmc), saved_errno = errno;
	struct view *view = thread_views;

	if (ret)
		return ret;
	while (view && view->handle != pmc)
		view = view->next;
	if (!view) {
		pmci_lock();
		free_closed_views();
		view = view_create(pmc);
		pmci_unlock();
		errno = saved_errno;
	}
	if (!view)
		return pmci_fail_literal(
			ENOMEM,
			"cannot set this thread up for reading; free some memory or mappings");
	*found = view;
	return 0;
}

int pmci_read_record(const pmc_t *pmc, uint32_t scope, struct record *record)
{
	struct pmc_read_request request = {
		.size = sizeof(request),
		.scope = scope,
		.row_size = sizeof(record->row),
		.value_size = sizeof(record->values[0]),
		.buffer = (uintptr_t)record,
		.buffer_size = sizeof(*record),
	};

	return pmc_lease_read(pmc->fd, &request);
}

static int read_by_ioctl(const struct view *view, const pmc_t *pmc,
			 pmc_data_t *data)
{
	struct record record;
	int ret = pmci_read_record(pmc, PMC_READ_THREAD, &record);

	if (ret)
		return ret;
	data->origin = view->origin;
	data->signature = view->signature;
	data->status = record.row.status;
	for (uint32_t i = 0; i < pmc->nr_events; i++)
		data->counts[i] = record.values[i].count;
	return 0;
}

/* Where pmc_read() goes unless the thread last used this handle, by rdpmc. */
int pmci_read_slow(pmc_t *pmc, pmc_data_t *data)
{
	struct view *view = NULL;
	int ret = view_get(pmc, &view);

	if (view && view->key) {
		pmci_current_view = view;
		return pmc_read(pmc, data);
	}
	if (view)
		ret = read_by_ioctl(view, pmc, data);
	if (ret) {
		memset(data, 0, sizeof(*data));
		data->status = PMC_STATUS_INCOMPLETE;
	}
	return ret;
}

int pmc_read_path(pmc_t *pmc)
{
	struct view *view = NULL;
	int ret = view_get(pmc, &view);

	if (!view)
		return ret;
	return view->key ? PMC_PATH_RDPMC : PMC_PATH_IOCTL;
}
