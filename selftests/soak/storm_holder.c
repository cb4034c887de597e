// SPDX-License-Identifier: GPL-2.0
/* A process that counts itself by the mapped page, until it is killed. */
#include "storm.h"

#define MEASUREMENTS 30 /* before it may be killed */
#define MOST_OVERHEAD 100

/* One try at the page's protocol, with no branch. */
static inline __attribute__((always_inline)) uint64_t
glance(const volatile struct pmc_page *page, uint32_t *torn)
{
	const volatile struct pmc_slot *slot = &page->slots[0];
	uint32_t sequence = page->sequence;
	uint64_t count = (rdpmc(slot->index) - slot->start) & slot->mask;

	count += slot->offset;
	*torn |= page->sequence ^ sequence;
	return count;
}

/* What a loop counts beyond its known length. */
static __attribute__((noinline)) uint64_t
overhead(const volatile struct pmc_page *page, unsigned long loop,
	 uint64_t jump, uint32_t *torn)
{
	uint32_t changed = 0;
	uint64_t before = glance(page, &changed), after;

	rig_add_user_instructions(jump);
	spin(loop);
	after = glance(page, &changed);
	*torn = changed;
	return after - before - loop - jump;
}

static void measure(const volatile struct pmc_page *page)
{
	static uint64_t usual;
	uint64_t jump = phase == GALE ? jump_size() - below(1000) : 0;
	uint32_t torn;
	uint64_t extra = overhead(page, jump_pause() + 2 * below(30000), jump,
				  &torn);

	if (torn)
		return;
	CHECK(extra < MOST_OVERHEAD && (!usual || extra == usual),
	      "a loop counted %" PRId64 " more than its length, not %" PRIu64,
	      extra, usual);
	CHECK(!(page->status & PMC_STATUS_INEXACT), "a page has status %#x",
	      page->status);
	if (usual)
		tally(EXACT_PAGE);
	usual = extra;
}

static __attribute__((noreturn)) void hold(int ready)
{
	const volatile struct pmc_page *page;
	struct ask ask;
	int fd;

	expose(getpid());
	ask_init(&ask, one_in(2) ? PMC_TARGET_THREAD : PMC_TARGET_PROCESS, 0,
		 PMC_LEASE_START);
	ask_instructions(&ask);
	fd = storm_lease(&ask);
	if (fd < 0)
		_exit(0);
	page = map_page(fd);
	CHECK(page, "cannot map the page: %m");
	/* The mapping alone keeps the lease. */
	if (one_in(2))
		close(fd);
	for (unsigned int i = 0;; i++) {
		measure(page);
		if (i == MEASUREMENTS)
			close(ready);
		if (one_in(8))
			nap(2);
	}
}

void act_holder(void)
{
	uint64_t stream = draw();
	int ready[2], status;
	char byte;
	pid_t pid;

	MUST(!pipe(ready));
	pid = spawn();
	if (!pid) {
		soak_enter("the holder", stream);
		hold(ready[1]);
	}
	close(ready[1]);
	MUST(!read(ready[0], &byte, 1));
	close(ready[0]);
	nap(10);
	kill(pid, SIGKILL);
	status = reap(pid);
	expose(0);
	CHECK(!status || status == 128 + SIGKILL, "it ended with status %d",
	      status);
	if (status)
		tally(HOLDERS_KILLED);
	nap(50);
}
