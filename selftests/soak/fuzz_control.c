// SPDX-License-Identifier: GPL-2.0
/* The ioctls that steer a lease, and those that need none. */
#include "fuzz.h"

#define MOST_LISTED 64

/* Of any process: the last that the thread has seen listed. */
static __thread struct pmc_lease_info known;

/* Other threads change a file's state, so only what held before is certain. */
struct state {
	bool granted, ended;
};

static struct state state_of(const struct file *file)
{
	return (struct state){ file->granted, file->ended };
}

static void judge_control(struct file *file, struct state before, int result)
{
	CHECK(result || file->asked, "a file that is no lease was controlled");
	CHECK(result || !before.ended, "an ended lease was controlled");
	if (result == -ESHUTDOWN) {
		file->ended = true;
		tally(CONTROLS_TOO_LATE);
	} else if (!result) {
		tally(CONTROLS);
	}
}

void fuzz_control(struct file *file)
{
	unsigned int command = one_in(8) ? PMC_IOC_RELEASE :
			       one_in(3) ? PMC_IOC_STOP :
					   PMC_IOC_START;
	struct state before = state_of(file);
	uintptr_t argument = one_in(20) ? odd_word() : 0;
	int result = call(file->fd, command, (void *)argument);

	EXPECT("start, stop or release", result, argument ? EINVAL : 0,
	       IF(!before.granted, ENOENT),
	       IF(command != PMC_IOC_RELEASE, ESHUTDOWN));
	if (command != PMC_IOC_RELEASE)
		judge_control(file, before, result);
	else if (!result)
		file->ended = true;
}

void fuzz_select(struct file *file)
{
	struct state before = state_of(file);
	unsigned int nr_sets = before.granted ? file->nr_sets : 0;
	struct pmc_select_request req = {
		.flags = one_in(15) ? odd_word() : below(2),
		.set = one_in(8) ? odd_word() : below(nr_sets ?: 2),
		.reserved = one_in(30) ? odd_word() : 0,
	};
	bool unknown = req.flags & ~PMC_SELECT_START;
	bool rotates = before.granted && (file->info.flags & PMC_LEASE_ROTATE);
	bool wrong = unknown || req.reserved || rotates ||
		     (nr_sets && req.set >= nr_sets);
	int result = submit(file->fd, PMC_IOC_SELECT, &req, sizeof(req));

	if (result == BOUNCED)
		return;
	EXPECT("select", result, IF(!wrong, 0), IF(!wrong, ESHUTDOWN),
	       IF(unknown, EOPNOTSUPP),
	       IF(req.reserved || rotates || !before.granted, EINVAL),
	       IF(req.set >= nr_sets, ENOENT));
	judge_control(file, before, result);
}

void fuzz_revoke(struct file *file)
{
	bool own = file->granted && one_in(2);
	struct pmc_revoke_request req = {
		.flags = one_in(15) ? odd_word() : 0,
		.id = own	? file->info.id :
		      one_in(4) ? odd_number() :
				  known.id,
	};
	bool may = privileged && !req.flags;
	int result;

	revokes->begun += may;
	result = submit(file->fd, PMC_IOC_REVOKE, &req, sizeof(req));
	revokes->ended += may;
	if (result == BOUNCED)
		return;
	EXPECT("revoke", result, IF(may, 0), IF(may, ENOENT),
	       IF(!privileged, EPERM), IF(req.flags, EOPNOTSUPP));
	if (result)
		return;
	if (own)
		file->ended = true;
	tally(REVOCATIONS);
}

void fuzz_info(struct file *file)
{
	struct pmc_info info = { .flags = one_in(10) ? odd_word() : 0,
				 .out_state = odd_word() };
	int result = submit(file->fd, PMC_IOC_INFO, &info, sizeof(info));

	if (result == BOUNCED)
		return;
	EXPECT("info", result, info.flags ? EOPNOTSUPP : 0);
	CHECK(result ||
		      (info.out_abi_level == PMC_ABI_LEVEL &&
		       !(info.out_state & PMC_INFO_PRIVILEGED) == !privileged &&
		       info.out_types[0].counters ==
			       soak.info.out_types[0].counters),
	      "the module's description has changed");
}

/* Whatever else they count, both count the thread that they name. */
static bool overlap(const struct pmc_lease_info *a,
		    const struct pmc_lease_info *b)
{
	return a->target == PMC_TARGET_THREAD &&
	       b->target == PMC_TARGET_THREAD &&
	       a->target_pid == b->target_pid &&
	       (a->counters[0] & b->counters[0]);
}

static void judge_list(const struct pmc_lease_info *leases, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		CHECK(leases[i].id > (i ? leases[i - 1].id : 0),
		      "leases are out of order");
		CHECK(!(leases[i].status &
			(PMC_STATUS_ENDED | PMC_STATUS_DISTURBED)),
		      "a listed lease has status %#x", leases[i].status);
		for (unsigned int j = 0; j < i; j++)
			CHECK(!overlap(&leases[i], &leases[j]),
			      "leases %llu and %llu share a counter",
			      leases[i].id, leases[j].id);
	}
	if (nr)
		known = leases[below(nr)];
	tally(LISTS);
}

void fuzz_list(struct file *file)
{
	unsigned int capacity = one_in(4) ? below(4) : MOST_LISTED;
	struct pmc_lease_info *leases = room(FOR_ARRAY,
					     capacity * sizeof(*leases));
	bool astray = one_in(12);
	struct pmc_list_request req = {
		.flags = one_in(15) ? odd_word() : 0,
		.leases = astray ? bad_address() : (uintptr_t)leases,
		.capacity = astray ? odd_word() : capacity,
	};
	int result = submit(file->fd, PMC_IOC_LIST, &req, sizeof(req));

	if (result == BOUNCED)
		return;
	EXPECT("list", result, req.flags ? EOPNOTSUPP : 0, IF(astray, EFAULT));
	if (!result && !astray)
		judge_list(leases, req.out_nr_leases < capacity ?
					   req.out_nr_leases :
					   capacity);
}

static void list_events(const struct file *file)
{
	uint32_t size = some_size(sizeof(struct pmc_event));
	uint32_t capacity = known.nr_events - (known.nr_events && one_in(8));
	char *events = room(FOR_ARRAY, capacity * size);
	bool may = privileged || known.target >= PMC_TARGET_ALL_TASKS,
	     spoiled = one_in(6);
	struct pmc_events_request req = {
		.id = known.id,
		.events = (uintptr_t)events,
		.capacity = capacity,
		.event_size = size,
	};
	int result;

	if (spoiled && one_in(3))
		req.events = bad_address();
	else if (spoiled)
		*(one_in(2) ? &req.event_size :
		  one_in(2) ? &req.capacity :
			      &req.flags) = odd_word();
	result = submit(file->fd, PMC_IOC_EVENTS, &req, sizeof(req));
	if (result == BOUNCED)
		return;
	EXPECT("events", result, ENOENT,
	       IF(may && req.capacity >= known.nr_events, 0), IF(!may, EPERM),
	       IF(req.capacity < known.nr_events, ENOSPC),
	       IF(req.flags, EOPNOTSUPP), IF(spoiled, EFAULT),
	       IF(spoiled, EINVAL), IF(spoiled, E2BIG));
	if (result || spoiled)
		return;
	for (unsigned int i = 0; i < capacity; i++)
		CHECK(*(events + i * size) &&
			      memchr(events + i * size, '\0', PMC_NAME_SIZE),
		      "event %u has no name", i);
	tally(EVENT_LISTS);
}

void fuzz_events(struct file *file)
{
	if (file->granted && one_in(2))
		known = file->info;
	list_events(file);
}

/* Commands that do not exist, and what the device is not for. */
void fuzz_nonsense(struct file *file)
{
	unsigned int first = _IOC_NR(PMC_IOC_EVENTS) + 1;
	unsigned int command =
		one_in(2) ? _IO(PMC_IOC_TYPE, first + below(256 - first)) :
			    _IOWR(PMC_IOC_TYPE, below(first), uint64_t);
	int result = call(file->fd, command, room(FOR_REQUEST, 4096));

	EXPECT("an unknown command", result, ENOTTY);
	CHECK(write(file->fd, "x", 1) < 0 && errno == EINVAL, "write: %m");
	CHECK(lseek(file->fd, 1, SEEK_SET) < 0 && errno == ESPIPE, "lseek: %m");
}
