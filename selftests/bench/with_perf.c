// SPDX-License-Identifier: GPL-2.0
/* perf_events at its cheapest: one group, no library, no times, no scaling. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "bench.h"
#include "lib/watch.h"

static const uint64_t configs[NR_EVENTS] = {
	PERF_COUNT_HW_CPU_CYCLES,
	PERF_COUNT_HW_INSTRUCTIONS,
	PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	PERF_COUNT_HW_BRANCH_MISSES,
};

static int group[NR_EVENTS];
static const volatile struct perf_event_mmap_page *pages[NR_EVENTS];
static struct {
	uint64_t nr;
	uint64_t counts[NR_EVENTS];
} reading;

/* The leader holds the others back, so the PMU is programmed only once. */
static void open_group(int fds[NR_EVENTS], bool inherit)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.type = PERF_TYPE_HARDWARE,
			.config = configs[i],
			.read_format = PERF_FORMAT_GROUP,
			.disabled = !i,
			.inherit = inherit,
			.exclude_kernel = 1,
			.exclude_hv = 1,
		};

		fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1,
				      i ? fds[0] : -1, 0);
		MUST(fds[i] >= 0);
	}
	MUST(!ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void start(enum mode mode)
{
	open_group(group, mode == THREADS || mode == INHERITED);
	for (int i = 0; mode == MAPPED && i < NR_EVENTS; i++) {
		void *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, group[i],
				  0);

		MUST(page != MAP_FAILED);
		pages[i] = page;
		MUST(pages[i]->cap_user_rdpmc);
	}
}

static inline __attribute__((always_inline)) uint64_t
read_page(const volatile struct perf_event_mmap_page *page)
{
	uint32_t sequence, index;
	uint64_t count;

	do {
		sequence = page->lock;
		index = page->index;
		count = page->offset;
		if (__builtin_expect(index, 1)) {
			unsigned int spare = -page->pmc_width & 63;

			count += (int64_t)(rdpmc(index - 1) << spare) >> spare;
		}
	} while (__builtin_expect(page->lock != sequence, 0));
	return count;
}

/* Inlined and unrolled, which a library's function could not be. */
static inline __attribute__((always_inline)) void read_pages(void)
{
#pragma GCC unroll 4
	for (int i = 0; i < NR_EVENTS; i++)
		reading.counts[i] = read_page(pages[i]);
}

static inline void read_group(void)
{
	MUST(read(group[0], &reading, sizeof(reading)) == sizeof(reading));
}

static void get_counts(uint64_t counts[NR_EVENTS])
{
	if (pages[0])
		read_pages();
	else
		read_group();
	memcpy(counts, reading.counts, sizeof(reading.counts));
}

static struct cost measure_read(void)
{
	if (pages[0])
		return MEASURE(read_pages());
	return MEASURE(read_group());
}

static struct cost cheaper(struct cost a, struct cost b)
{
	return a.of[WORK] < b.of[WORK] ? a : b;
}

static struct cost toggle(unsigned long flags)
{
	return MEASURE(MUST(!ioctl(group[0], PERF_EVENT_IOC_DISABLE, flags) &&
			    !ioctl(group[0], PERF_EVENT_IOC_ENABLE, flags)));
}

/* A group also stops when its leader alone does. */
static struct cost measure_stop_and_start(void)
{
	return cheaper(toggle(PERF_IOC_FLAG_GROUP), toggle(0));
}

static void reopen(bool leader_first)
{
	for (int i = 0; i < NR_EVENTS; i++)
		close(group[leader_first ? i : NR_EVENTS - 1 - i]);
	open_group(group, false);
}

static struct cost measure_reopen(void)
{
	struct cost leader_first = MEASURE(reopen(true));

	return cheaper(leader_first, MEASURE(reopen(false)));
}

void perf_hold(void)
{
	int own[NR_EVENTS];

	open_group(own, false);
}

const struct contestant perf_contestant = {
	.name = "perf_events",
	.start = start,
	.counts = get_counts,
	.read = measure_read,
	.stop_and_start = measure_stop_and_start,
	.reopen = measure_reopen,
	.hold = perf_hold,
	.tool = &perf_tool,
};

static void start_served(enum mode mode)
{
	start(mode);
	MUST(number_after(read_text("/proc/pmc"), "perf_lease events=") >=
	     NR_EVENTS);
}

const struct contestant served_contestant = {
	.name = "perf, served",
	.served = true,
	.start = start_served,
	.counts = get_counts,
};
