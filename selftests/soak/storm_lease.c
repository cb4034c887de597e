// SPDX-License-Identifier: GPL-2.0
/* Taking and reading leases in a storm, and actors that do little else. */
#include "storm.h"

/* Nobody is named if perf had the PMU before the module could take it. */
static void note_perf_in_the_way(const struct pmc_lease_request *req)
{
	const struct pmc_lease_info *holder = &req->out_holder;

	CHECK(!holder->id && !holder->pid == !holder->counters[0] &&
		      (!holder->pid || req->out_index < req->nr_events),
	      "perf is in the way of event %u as lease %llu, pid %u, counters %#llx",
	      req->out_index, holder->id, holder->pid, holder->counters[0]);
	tally(holder->pid ? REFUSED_SERVED : REFUSED_PERF);
}

int storm_lease(struct ask *ask)
{
	int fd = ask_try(ask);
	uint32_t reason = ask->req.out_reason;

	if (fd >= 0)
		tally(GRANTS);
	else if (fd == -EBUSY && reason == PMC_REASON_LEASED)
		tally(REFUSED_LEASED);
	else if (fd == -EBUSY && reason == PMC_REASON_PERF)
		note_perf_in_the_way(&ask->req);
	else
		CHECK((fd == -ENODEV && reason == PMC_REASON_CPU &&
		       ask->cpus) ||
			      (fd == -ESRCH && reason == PMC_REASON_NO_TASK &&
			       ask->req.pid) ||
			      (fd == -ENOSPC && reason == PMC_REASON_ROOM &&
			       (ask->req.flags & PMC_LEASE_LEAVE_ROOM)),
		      "a lease was refused: %s, reason %u", strerror(-fd),
		      reason);
	if (fd >= 0)
		return fd;
	nap(30);
	return -1;
}

struct record storm_read(int fd, uint32_t scope)
{
	struct record record = read_record(fd, scope);

	CHECK(!(record.row.status & PMC_STATUS_INEXACT),
	      "a count has status %#x", record.row.status);
	return record;
}

uint64_t jump_size(void)
{
	return 1ULL << (soak.info.out_types[0].general_width - 2);
}

unsigned long jump_pause(void)
{
	static unsigned long pause;

	if (!pause)
		pause = 2000 +
			(strtoul(getenv("RIG_NMI_DELAY") ?: "0", NULL, 10) &
			 ~1UL);
	return pause;
}

static void ask_to_meddle(struct ask *ask, pid_t tid)
{
	struct pmc_event *event;

	ask_init(ask, one_in(2) ? PMC_TARGET_THREAD : PMC_TARGET_PROCESS, tid,
		 PMC_LEASE_START | (one_in(2) ? PMC_LEASE_INHERIT : 0));
	ask->req.flags |= one_in(3) ? PMC_LEASE_LEAVE_ROOM : 0;
	ask->req.max_exited = below(3);
	event = one_in(2) ? ask_instructions(ask) : ask_branches(ask);
	event->flags |= PMC_EVENT_KERNEL;
	/* So that NMIs land in the scheduler, the module and KVM. */
	if (one_in(2)) {
		event->period = 20000 + below(100000);
		event->flags |= PMC_EVENT_JITTER;
	}
}

/* A second lease on a task must leave the first one's count alone. */
void act_meddler(void)
{
	struct pmc_revoke_request revoke = { .size = sizeof(revoke) };
	pid_t tid = PICK(board->exposed);
	uint64_t before, after;
	struct ask ask;
	int fd;

	nap(5);
	if (!tid)
		return;
	ask_to_meddle(&ask, tid);
	fd = storm_lease(&ask);
	if (fd < 0)
		return;
	before = storm_read(fd, PMC_READ_TOTAL).values[0].count;
	nap(60);
	after = storm_read(fd, PMC_READ_TOTAL).values[0].count;
	CHECK((int64_t)(after - before) >= 0,
	      "a count fell from %" PRIu64 " to %" PRIu64, before, after);
	tally(MEDDLINGS);

	if (one_in(2)) {
		revoke.id = ask.req.out_holder.id;
		CHECK(!call(fd, PMC_IOC_REVOKE, &revoke), "cannot revoke: %m");
		CHECK(status_of(fd) & PMC_STATUS_REVOKED,
		      "a revoked lease does not say so");
		tally(REVOCATIONS);
	}
	close(fd);
}

/* Takes the PMU for a moment, also while the module comes and goes. */
void act_latecomer(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	struct ask ask;
	int fd, err;

	nap(100);
	fd = open(PMC_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0) {
		CHECK(phase == RELOAD, "cannot open the device: %m");
		return;
	}
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	/* Which leaves the watchdog no counter. */
	ask.req.flags |= one_in(2) ? PMC_LEASE_WHOLE_PMU : 0;
	ask_instructions(&ask);
	err = call(fd, PMC_IOC_LEASE, &ask.req);
	CHECK(!err || err == -EBUSY, "a lease was refused: %m");
	if (!err) {
		tally(GRANTS);
		MUST(!call(fd, PMC_IOC_INFO, &info));
		if (info.out_state & PMC_INFO_PAUSED_WATCHDOG)
			tally(WATCHDOG_PAUSES);
		/* Leaves a wrap behind, whose NMI may outlive the lease. */
		rig_add_user_instructions(2 * jump_size() - below(2000));
		CHECK(total(fd) > jump_size(), "a new lease does not count");
		/* The watchdog's switch may or may not have been written yet. */
		if (one_in(2))
			nap(40);
	} else if (ask.req.out_reason == PMC_REASON_PERF) {
		note_perf_in_the_way(&ask.req);
	}
	close(fd);
}
