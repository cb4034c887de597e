// SPDX-License-Identifier: GPL-2.0
/* Asking for leases, and judging the answers by the header. */
#include "fuzz.h"

#define EDGE (1ULL << 18)
#define INVERT (1ULL << 23)
#define COUNTER_MASK(n) ((uint64_t)(n) << 24)

struct wish {
	struct pmc_lease_request req;
	struct pmc_event events[PMC_MAX_EVENTS];
	unsigned int nr_events, nr_sets;
	bool forbidden; /* its target, to this user */
	bool spoiled;
	bool doomed; /* so spoiled that it must fail */
	bool met_revoke; /* root was revoking some lease while we asked */
};

/*
 * The module knows no events, and the rig objects to one on a counter that
 * lacks it.  So what may be granted comes from here.
 */
static struct pmc_encoding some_encoding(void)
{
	static const uint64_t intel[] = { 0xc0, 0xc4, 0xc5, 0x3c };
	static const uint64_t amd[] = { 0xc0, 0xc2, 0xc3, 0x76 };
	bool is_amd = soak.info.out_vendor == PMC_VENDOR_AMD;
	struct pmc_encoding encoding = { is_amd ? PICK(amd) : PICK(intel),
					 PMC_ALL_GENERAL, 0 };

	if (slow_events && one_in(5)) {
		if (is_amd && soak.info.out_family >= 0x17)
			encoding.config = 0x0f03;
		else if (soak.info.out_version <= 4 &&
			 soak.info.out_types[0].sides)
			encoding = (struct pmc_encoding){
				0x01b7, 0xf, 0x10000 | 1 << below(3)
			};
	} else if (one_in(12)) {
		encoding.config |= COUNTER_MASK(1 + below(3)) |
				   (draw() & (EDGE | INVERT));
	} else if (one_in(8)) {
		encoding.counters = 1 + below(15);
	} else if (one_in(2)) {
		encoding.counters |= PMC_ALL_FIXED;
	}
	return encoding;
}

static void add_period(struct pmc_event *event)
{
	static const uint64_t periods[] = { 1,	   100,	   5000,	  20000,
					    20000, 100000, PMC_MAX_PERIOD };

	event->period = PICK(periods);
	if (one_in(2)) {
		event->flags |= PMC_EVENT_THRESHOLD;
		return;
	}
	event->flags |= draw() & (PMC_EVENT_JITTER | PMC_EVENT_CALLCHAIN);
	if (one_in(4)) {
		event->flags |= PMC_EVENT_FREQUENCY;
		event->period = one_in(4) ? PMC_MAX_FREQUENCY : 1 + below(2000);
	}
}

static void add_event(struct wish *wish, uint32_t set, bool samples)
{
	static const char *const names[] = { "a", "b", "leases",
					     "instructions:u", "%s\\" };
	struct pmc_event *event = &wish->events[wish->nr_events++];
	struct pmc_encoding encoding = some_encoding();

	*event = (struct pmc_event){ .set = set, .flags = PMC_EVENT_USER };
	if (one_in(20))
		memset(event->name, '~', PMC_NAME_SIZE - 1);
	else
		strcpy(event->name, PICK(names));
	if (one_in(privileged ? 2 : 25))
		event->flags = PMC_EVENT_KERNEL | (draw() & PMC_EVENT_USER);
	for (unsigned int t = 0; t < PMC_MAX_CORE_TYPES; t++)
		if (!t || !one_in(8))
			event->encoding[t] = encoding;
	if (samples && !one_in(3))
		add_period(event);
}

static void add_events(struct wish *wish)
{
	bool samples = one_in(2);

	/* More would seldom find counters that no other lease has. */
	if (wish->req.target >= PMC_TARGET_ALL_TASKS && one_in(2)) {
		wish->nr_sets = 1;
		add_event(wish, 0, samples);
		return;
	}
	wish->nr_sets = one_in(2)  ? 1 :
			one_in(12) ? PMC_MAX_SETS :
				     2 + below(3);
	for (unsigned int set = 0; set < wish->nr_sets; set++) {
		unsigned int nr = wish->nr_sets == PMC_MAX_SETS || !one_in(4) ?
					  1 :
				  one_in(6) ? 1 + below(12) :
					      2;

		if (one_in(4 * wish->nr_sets) &&
		    wish->nr_events < PMC_MAX_SETS / 2)
			add_event(wish, PMC_SET_EVERY, samples);
		while (nr--)
			add_event(wish, set, samples);
	}
}

static uint32_t flag(uint32_t which, unsigned int odds)
{
	return one_in(odds) ? which : 0;
}

static void choose_cpus(struct pmc_lease_request *req)
{
	uint32_t size = 1 + below(16);
	uint8_t *bits = memset(room(FOR_CPUS, size), 0, size);
	unsigned int cpu = one_in(8) ? below(8 * size) :
				       below(soak.nr_cpus) % (8 * size);

	bits[cpu / 8] = 1 << cpu % 8;
	req->cpus = (uintptr_t)bits;
	req->cpus_size = size;
}

static void choose_target(struct wish *wish)
{
	struct pmc_lease_request *req = &wish->req;
	struct target target = {};

	if (one_in(privileged ? 3 : 30)) {
		req->target = one_in(3) ? PMC_TARGET_ALL_TASKS :
					  PMC_TARGET_CPUS;
		if (one_in(2))
			choose_cpus(req);
		return;
	}
	if (one_in(3))
		target = some_target();
	/* The guest's kernel threads, and tasks that are just coming or going. */
	else if (one_in(10))
		target.tid = one_in(2) ? below(100) :
					 some_target().tid + below(50);
	req->target = one_in(2) ? PMC_TARGET_THREAD : PMC_TARGET_PROCESS;
	req->pid = target.tid;
	req->flags |= flag(PMC_LEASE_INHERIT, 2) | flag(PMC_LEASE_ON_EXEC, 12);
	wish->forbidden = target.forbidden;
}

static void make_wish(struct wish *wish)
{
	struct pmc_lease_request *req = &wish->req;

	*req = (struct pmc_lease_request){
		.flags = (PMC_LEASE_START ^ flag(PMC_LEASE_START, 5)) |
			 flag(PMC_LEASE_WHOLE_PMU, 30) |
			 flag(PMC_LEASE_PUBLISH, 4) | flag(PMC_LEASE_TRACK, 3) |
			 flag(PMC_LEASE_DRY_RUN, 12) |
			 flag(PMC_LEASE_LEAVE_ROOM, 4),
		.event_size = some_size(sizeof(struct pmc_event)),
		.max_exited = one_in(4) ? PMC_MAX_EXITED_ROWS : below(4),
	};
	wish->nr_events = 0;
	wish->forbidden = wish->spoiled = wish->doomed = false;
	if (one_in(4)) {
		req->flags |= PMC_LEASE_STACKS;
		req->stack_size = 8 + 8 * below(PMC_MAX_STACK_SIZE / 8);
	}
	if (req->flags & PMC_LEASE_TRACK)
		req->flags |= flag(PMC_LEASE_WAKE_ON_MAP, 2);
	choose_target(wish);
	add_events(wish);
	req->nr_events = wish->nr_events;
	if (one_in(wish->nr_sets > 1 ? 2 : 10)) {
		req->flags |= PMC_LEASE_ROTATE;
		req->slice_us = one_in(4) ? 0 : PMC_MIN_SLICE_US + below(4000);
	}
}

static void spoil_event(struct wish *wish)
{
	static const char bad[] = { ' ', '@', '\n', '\177', '\377' };
	struct pmc_event *event = &wish->events[below(wish->nr_events)];
	struct pmc_encoding *encoding = &event->encoding[0];

	switch (below(8)) {
	case 0:
		event->name[0] = one_in(4) ? '\0' : PICK(bad);
		wish->doomed = true;
		break;
	case 1:
		memset(event->name, 'x', PMC_NAME_SIZE);
		wish->doomed = true;
		break;
	case 2:
		event->flags ^= 1U << below(one_in(4) ? 32 : 6);
		break;
	case 3:
		event->set = one_in(2) ? odd_word() : event->set + 1;
		break;
	case 4:
		event->period = odd_number();
		break;
	case 5:
		encoding->config |= 1ULL << below(64);
		wish->doomed = encoding->config &
			       ~soak.info.out_types[0].config_mask;
		wish->req.flags |= wish->doomed ? 0 : PMC_LEASE_DRY_RUN;
		break;
	case 6:
		encoding->config = draw() & soak.info.out_types[0].config_mask;
		wish->req.flags |= PMC_LEASE_DRY_RUN;
		break;
	default:
		*(one_in(2) ? &encoding->counters :
			      &encoding->side) = odd_number();
		wish->req.flags |= encoding->side ? PMC_LEASE_DRY_RUN : 0;
	}
}

static void spoil_request(struct wish *wish)
{
	struct pmc_lease_request *req = &wish->req;
	uint32_t *const words[] = {
		&req->flags,	  &req->target,	    &req->pid,
		&req->nr_events,  &req->event_size, &req->cpus_size,
		&req->max_exited, &req->slice_us,   &req->stack_size,
		&req->out_reason, &req->out_index,
	};

	wish->forbidden = false;
	if (one_in(5)) {
		*(one_in(2) ? &req->events : &req->cpus) = bad_address();
		req->cpus_size = req->cpus ? 8 : 0;
		wish->doomed = true;
		return;
	}
	*PICK(words) = odd_word();
	wish->doomed = req->stack_size % 8 ||
		       req->stack_size > PMC_MAX_STACK_SIZE ||
		       !req->stack_size != !(req->flags & PMC_LEASE_STACKS) ||
		       req->target > PMC_TARGET_CPUS ||
		       req->nr_events > PMC_MAX_EVENTS ||
		       req->max_exited > PMC_MAX_EXITED_ROWS;
}

static void lay_out_events(struct wish *wish)
{
	size_t size = wish->req.event_size;
	char *to = room(FOR_ARRAY, wish->nr_events * size);

	wish->req.events = (uintptr_t)memset(to, 0, wish->nr_events * size);
	for (unsigned int i = 0; i < wish->nr_events; i++)
		memcpy(to + i * size, &wish->events[i],
		       sizeof(wish->events[i]));
}

/* The errors that go with each reason.  Those left out cannot happen here. */
static const struct {
	int errors[2];
	enum depth kind;
	bool names_event;
} reasons[] = {
	[PMC_REASON_REQUEST] = { { EINVAL, EOPNOTSUPP }, REFUSED_WRONG, false },
	[PMC_REASON_LIMIT] = { { E2BIG }, REFUSED_WRONG, false },
	[PMC_REASON_EVENT] = { { EINVAL, EOPNOTSUPP }, REFUSED_WRONG, true },
	[PMC_REASON_NAME] = { { EINVAL }, REFUSED_WRONG, true },
	[PMC_REASON_ENCODING] = { { EINVAL, EOPNOTSUPP }, REFUSED_WRONG, true },
	[PMC_REASON_CPU] = { { ENODEV }, REFUSED_BUSY, false },
	[PMC_REASON_NO_TASK] = { { ESRCH }, REFUSED_BUSY, false },
	[PMC_REASON_PTRACE] = { { EACCES }, REFUSED_FORBIDDEN, false },
	[PMC_REASON_KERNEL_MODE] = { { EPERM }, REFUSED_FORBIDDEN, true },
	[PMC_REASON_MACHINE_WIDE] = { { EPERM }, REFUSED_FORBIDDEN, false },
	[PMC_REASON_PRIVILEGED] = { { EPERM }, REFUSED_FORBIDDEN, true },
	[PMC_REASON_NO_FIT] = { { ENOSPC }, REFUSED_BUSY, true },
	[PMC_REASON_FIRMWARE] = { { ENOSPC }, REFUSED_BUSY, true },
	[PMC_REASON_LEASED] = { { EBUSY }, REFUSED_BUSY, true },
	[PMC_REASON_WATCHDOG] = { { EBUSY }, REFUSED_BUSY, false },
	[PMC_REASON_SIDE] = { { EINVAL, EOPNOTSUPP }, REFUSED_WRONG, true },
	[PMC_REASON_HT_LEAK] = { { EPERM }, REFUSED_WRONG, true },
	[PMC_REASON_SHARED] = { { EOPNOTSUPP }, REFUSED_WRONG, true },
	[PMC_REASON_PERIOD] = { { EINVAL }, REFUSED_WRONG, true },
	[PMC_REASON_STACKS] = { { EACCES }, REFUSED_FORBIDDEN, false },
	[PMC_REASON_ROOM] = { { ENOSPC }, REFUSED_BUSY, true },
};

static void judge_refusal(const struct wish *wish, int result)
{
	const struct pmc_lease_request *req = &wish->req;
	uint32_t reason = req->out_reason;

	if (reason == PMC_REASON_NONE) {
		EXPECT("a lease, with no reason", result, EEXIST,
		       IF(req->pid || req->target != PMC_TARGET_THREAD, EAGAIN),
		       IF(wish->met_revoke, ESHUTDOWN),
		       IF(wish->spoiled, EFAULT), IF(wish->spoiled, E2BIG));
		return;
	}
	CHECK(reason < LENGTH(reasons) &&
		      ONE_OF(-result, reasons[reason].errors[0],
			     reasons[reason].errors[1]),
	      "a lease was refused for reason %u: %s", reason,
	      strerror(-result));
	CHECK(wish->spoiled || reasons[reason].kind != REFUSED_WRONG,
	      "a sound request was refused for reason %u", reason);
	CHECK(!privileged || reasons[reason].kind != REFUSED_FORBIDDEN,
	      "root was refused for reason %u", reason);
	CHECK(!reasons[reason].names_event || req->out_index < req->nr_events,
	      "reason %u is about event %u of %u", reason, req->out_index,
	      req->nr_events);
	CHECK(reason != PMC_REASON_LEASED || req->out_holder.id,
	      "the lease in the way is not named");
	CHECK(reason != PMC_REASON_ROOM ||
		      (req->flags &
		       (PMC_LEASE_LEAVE_ROOM | PMC_LEASE_WHOLE_PMU)) ==
			      PMC_LEASE_LEAVE_ROOM,
	      "a lease with flags %#x was refused to leave room", req->flags);
	if (reason == PMC_REASON_ROOM)
		tally(REFUSED_ROOM);
	tally(reasons[reason].kind);
}

static void judge_grant(const struct wish *wish)
{
	const struct pmc_lease_request *req = &wish->req;
	const struct pmc_lease_info *lease = &req->out_holder;

	CHECK(!wish->doomed, "a wrong request was granted");
	CHECK(!req->out_reason && lease->nr_events == req->nr_events &&
		      lease->target == req->target &&
		      lease->flags == req->flags &&
		      lease->pid == (uint32_t)getpid() &&
		      lease->uid == geteuid(),
	      "the lease is not the one asked for");
	for (unsigned int t = 0; t < soak.info.out_nr_types; t++) {
		const struct pmc_core_type *type = &soak.info.out_types[t];

		CHECK(!(lease->counters[t] & ~(type->counters | type->sides)),
		      "granted counters %#llx", lease->counters[t]);
	}
	if (privileged)
		return;
	CHECK(!wish->forbidden && req->target < PMC_TARGET_ALL_TASKS,
	      "a user was granted target %u, pid %u", req->target, req->pid);
	for (unsigned int i = 0; i < req->nr_events && i < wish->nr_events; i++)
		CHECK(!(wish->events[i].flags & PMC_EVENT_KERNEL),
		      "a user was granted kernel mode");
}

static void note_grant(struct file *file, const struct wish *wish)
{
	const struct pmc_lease_request *req = &wish->req;

	CHECK(!file->granted && req->out_holder.id,
	      "a file became a lease twice");
	file->info = req->out_holder;
	file->nr_sets = wish->spoiled ? 0 : wish->nr_sets;
	file->granted = true;

	tally(GRANTS);
	if (!privileged)
		tally(GRANTS_TO_USERS);
	if (req->target >= PMC_TARGET_ALL_TASKS)
		tally(GRANTS_WIDE);
	else if (req->pid && req->pid != (uint32_t)gettid())
		tally(GRANTS_ON_OTHERS);
	if ((req->flags & PMC_LEASE_ROTATE) && wish->nr_sets > 1)
		tally(GRANTS_ROTATING);
}

/* Every lease is in a machine-wide one's way, so root revokes some for it. */
static int insist(const struct file *file, struct wish *wish)
{
	struct pmc_lease_request *req = &wish->req;
	struct pmc_revoke_request revoke = { .size = sizeof(revoke) };
	bool wide = req->target >= PMC_TARGET_ALL_TASKS;

	for (unsigned int tries = privileged && wide ? below(16) : 0;;
	     tries--) {
		unsigned int ended = revokes->ended;
		int result = submit(file->fd, PMC_IOC_LEASE, req, sizeof(*req));

		wish->met_revoke = revokes->begun != ended;
		if (!tries || result != -EBUSY || !req->out_holder.id)
			return result;
		revoke.id = req->out_holder.id;
		revokes->begun++;
		result = call(file->fd, PMC_IOC_REVOKE, &revoke);
		revokes->ended++;
		EXPECT("revoking the lease in the way", result, 0, ENOENT);
	}
}

void fuzz_lease(struct file *file)
{
	static __thread struct wish wish;
	unsigned int spoil = below(8);
	int result;

	make_wish(&wish);
	wish.spoiled = spoil < 2;
	if (spoil == 0)
		spoil_event(&wish);
	lay_out_events(&wish);
	if (spoil == 1)
		spoil_request(&wish);
	if (wish.spoiled)
		tally(SPOILED);

	file->asked = true;
	result = insist(file, &wish);
	if (result == BOUNCED)
		return;
	if (result) {
		judge_refusal(&wish, result);
		return;
	}
	judge_grant(&wish);
	if (wish.req.flags & PMC_LEASE_DRY_RUN)
		tally(DRY_RUNS);
	else
		note_grant(file, &wish);
}
