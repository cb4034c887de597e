// SPDX-License-Identifier: GPL-2.0
/* The shape of the ABI, and each way to get it wrong. Built for 32 bits too. */
#include <poll.h>

#include "lib/harness.h"
#include <stddef.h>

#include "lib/lease.h"

FIXTURE(abi)
{
	int fd;
	struct ask ask;
};

FIXTURE_SETUP(abi)
{
	self->fd = open_device();
	ask_init(&self->ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&self->ask);
}

FIXTURE_TEARDOWN(abi)
{
	close(self->fd);
}

#define LEASE() call(self->fd, PMC_IOC_LEASE, &self->ask.req)

/* Asks with @field changed to @value, and then puts it back. */
#define EXPECT_REFUSAL(field, value, err, reason)                              \
	do {                                                                   \
		__typeof__(self->ask.field) was = self->ask.field;             \
                                                                               \
		self->ask.field = (value);                                     \
		EXPECT_EQ(-(err), LEASE());                                    \
		EXPECT_EQ(PMC_REASON_##reason, (int)self->ask.req.out_reason); \
		self->ask.field = was;                                         \
	} while (0)

TEST(layout_is_the_same_at_32_and_64_bits)
{
	EXPECT_EQ(296U, sizeof(struct pmc_info));
	EXPECT_EQ(240U, sizeof(struct pmc_event));
	EXPECT_EQ(208U, sizeof(struct pmc_lease_request));
	EXPECT_EQ(128U, sizeof(struct pmc_lease_info));
	EXPECT_EQ(80U, sizeof(struct pmc_row));
	EXPECT_EQ(48U, sizeof(struct pmc_read_request));
	EXPECT_EQ(64U, sizeof(struct pmc_page));
	EXPECT_EQ(0xbc01U, PMC_IOC_LEASE);
}

TEST(info_describes_the_pmu)
{
	struct pmc_info info = query();

	EXPECT_EQ(2U, info.out_abi_level);
	EXPECT_EQ(0U, info.out_nr_leases);
	EXPECT_FALSE(info.out_state & PMC_INFO_OWNED);
	EXPECT_TRUE(info.out_state & PMC_INFO_PRIVILEGED);
	ASSERT_LE(1U, info.out_nr_types);
	if (!rig_present())
		return;

	EXPECT_EQ(1U, info.out_nr_types);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN),
		  (long)info.out_types[0].nr_cpus);
	EXPECT_EQ(atoi(getenv("RIG_WIDTH") ?: ""),
		  info.out_types[0].general_width);
	EXPECT_EQ(is_intel() ? 0x70000000fULL : 0x3fULL,
		  info.out_types[0].counters);
}

TEST_F(abi, unknown_commands_and_missing_leases)
{
	struct pollfd watch = { .fd = self->fd };

	EXPECT_EQ(-ENOTTY, call(self->fd, _IO(PMC_IOC_TYPE, 0x7f), NULL));
	EXPECT_EQ(-ENOTTY, call(self->fd, _IOR(PMC_IOC_TYPE, 0, int), NULL));
	EXPECT_EQ(-ENOENT, call(self->fd, PMC_IOC_START, NULL));
	EXPECT_EQ(-ENOENT, call(self->fd, PMC_IOC_READ, NULL));
	EXPECT_EQ(-ENOENT, call(self->fd, PMC_IOC_RELEASE, NULL));
	EXPECT_EQ(-EFAULT, call(self->fd, PMC_IOC_INFO, NULL));
	EXPECT_TRUE(!map_page(self->fd) && errno == ENOENT);
	EXPECT_TRUE(poll(&watch, 1, 0) == 1 && watch.revents == POLLERR);
}

TEST_F(abi, every_request_may_grow)
{
	struct record record;
	struct pmc_info info = { .size = sizeof(info) };
	struct pmc_select_request select = { .size = sizeof(select) };
	struct pmc_list_request list = { .size = sizeof(list) };
	struct pmc_revoke_request revoke = { .size = sizeof(revoke) };
	struct pmc_events_request events = {
		.size = sizeof(events), .event_size = sizeof(struct pmc_event)
	};
	struct pmc_read_request read = read_request(PMC_READ_TOTAL, &record,
						    sizeof(record));
	const struct {
		unsigned long command;
		const uint32_t *request;
		int result;
	} cases[] = {
		{ PMC_IOC_INFO, &info.size, 0 },
		{ PMC_IOC_LEASE, &self->ask.req.size, 0 },
		{ PMC_IOC_SELECT, &select.size, 0 },
		{ PMC_IOC_READ, &read.size, 0 },
		{ PMC_IOC_LIST, &list.size, 0 },
		{ PMC_IOC_REVOKE, &revoke.size, -ENOENT },
		{ PMC_IOC_EVENTS, &events.size, -ENOENT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t buffer[2048] = {}, size = *cases[i].request;

		memcpy(buffer, cases[i].request, size);
		buffer[0] = size - 1;
		/* This one has grown: the least is its first size. */
		if (cases[i].command == PMC_IOC_LEASE)
			buffer[0] =
				offsetof(struct pmc_lease_request, cgroups) - 1;
		EXPECT_EQ(-EINVAL, call(self->fd, cases[i].command, buffer));
		buffer[0] = 4097;
		EXPECT_EQ(-E2BIG, call(self->fd, cases[i].command, buffer));
		buffer[0] = size + 8;
		buffer[size / 4 + 1] = 1;
		EXPECT_EQ(-E2BIG, call(self->fd, cases[i].command, buffer));

		buffer[size / 4 + 1] = 0;
		buffer[size / 4 + 2] = 0x600d;
		EXPECT_EQ(cases[i].result,
			  call(self->fd, cases[i].command, buffer));
		EXPECT_EQ(0x600dU, buffer[size / 4 + 2]);

		/* Flags, or the scope, follow the size in each. */
		buffer[1] = 1U << 31;
		EXPECT_EQ(-EOPNOTSUPP,
			  call(self->fd, cases[i].command, buffer));
	}
}

TEST_F(abi, bad_requests_are_refused_with_a_reason)
{
	EXPECT_REFUSAL(req.target, 5, EOPNOTSUPP, REQUEST);
	EXPECT_REFUSAL(req.nr_events, 0, EINVAL, REQUEST);
	EXPECT_REFUSAL(req.event_size, 8, EINVAL, REQUEST);
	EXPECT_REFUSAL(req.cpus_size, 8, EINVAL, REQUEST);
	EXPECT_REFUSAL(req.nr_events, PMC_MAX_EVENTS + 1, E2BIG, LIMIT);
	EXPECT_REFUSAL(req.max_exited, PMC_MAX_EXITED_ROWS + 1, E2BIG, LIMIT);
	EXPECT_REFUSAL(req.events, 8, EFAULT, NONE);
	EXPECT_REFUSAL(req.pid, 0x7ffffff0, ESRCH, NO_TASK);
	EXPECT_REFUSAL(req.pid, 0xffffffff, ESRCH, NO_TASK);

	self->ask.req.flags = PMC_LEASE_INHERIT;
	EXPECT_REFUSAL(req.target, PMC_TARGET_CPUS, EINVAL, REQUEST);
	self->ask.req.flags = PMC_LEASE_BOUND;
	EXPECT_REFUSAL(req.target, PMC_TARGET_THREAD, EINVAL, REQUEST);
	self->ask.req.target = PMC_TARGET_PROCESS;
	EXPECT_REFUSAL(req.pid, 1, EINVAL, REQUEST);
	EXPECT_REFUSAL(req.flags, PMC_LEASE_BOUND | PMC_LEASE_INHERIT, EINVAL,
		       REQUEST);

	/* None of that has used the file up, or kept the PMU. */
	EXPECT_FALSE(query().out_state & PMC_INFO_OWNED);
	EXPECT_EQ(0, LEASE());
	EXPECT_EQ(-EEXIST, LEASE());
}

TEST_F(abi, bad_events_are_refused_by_index)
{
	ask_instructions(&self->ask);
	EXPECT_REFUSAL(events[1].flags, 0, EINVAL, EVENT);
	EXPECT_EQ(1U, self->ask.req.out_index);
	EXPECT_REFUSAL(events[1].flags, 1U << 31, EOPNOTSUPP, EVENT);
	EXPECT_REFUSAL(events[1].set, 2, EINVAL, EVENT);
	EXPECT_REFUSAL(events[0].set, 1, EINVAL, EVENT);
	EXPECT_REFUSAL(events[0].set, PMC_SET_EVERY - 1, EINVAL, EVENT);
	EXPECT_REFUSAL(events[1].encoding[0].side, 1, EOPNOTSUPP, SIDE);
	EXPECT_REFUSAL(events[1].encoding[0].counters, PMC_GENERAL(31), ENOSPC,
		       NO_FIT);

	EXPECT_REFUSAL(events[1].name[0], '\0', EINVAL, NAME);
	for (const char *bad = " @\n\x7f\x80"; *bad; bad++)
		EXPECT_REFUSAL(events[1].name[3], *bad, EINVAL, NAME);
	memset(self->ask.events[1].name, 'x', PMC_NAME_SIZE);
	EXPECT_EQ(-EINVAL, LEASE());
}

TEST_F(abi, no_selector_bit_goes_unchecked)
{
	uint64_t allowed = is_intel() ? 0xff84ffffULL : 0xfff84ffffULL;

	EXPECT_EQ(allowed, query().out_types[0].config_mask);
	for (int bit = 0; bit < 64; bit++)
		if (!(allowed >> bit & 1))
			EXPECT_REFUSAL(events[0].encoding[0].config,
				       0xc0 | 1ULL << bit, EINVAL, ENCODING);

	/* A fixed counter has no counter mask. */
	self->ask.events[0].encoding[0].counters = PMC_FIXED(0);
	EXPECT_REFUSAL(events[0].encoding[0].config, 0x10000c0, EINVAL,
		       ENCODING);
}

TEST_F(abi, records_fit_a_newer_program)
{
	uint64_t buffer[10 + 2 + 2 + 1];
	struct pmc_read_request req = read_request(PMC_READ_TOTAL, buffer,
						   sizeof(buffer));

	self->ask.req.flags = PMC_LEASE_START;
	ASSERT_EQ(0, LEASE());
	ASSERT_EQ(0, call(self->fd, PMC_IOC_STOP, NULL));

	memset(buffer, 0xff, sizeof(buffer));
	req.row_size += 16;
	req.value_size += 8;
	ASSERT_EQ(0, call(self->fd, PMC_IOC_READ, &req));
	EXPECT_EQ(0ULL, buffer[10] | buffer[11] | buffer[14]);
	EXPECT_EQ(total(self->fd), buffer[12]);

	req.buffer_size--;
	EXPECT_EQ(-ENOSPC, call(self->fd, PMC_IOC_READ, &req));
	req.row_size = 8;
	EXPECT_EQ(-EINVAL, call(self->fd, PMC_IOC_READ, &req));
}

TEST_F(abi, a_released_lease_keeps_its_counts)
{
	struct pmc_select_request select = { .size = sizeof(select), .set = 1 };
	struct pollfd watch = { .fd = self->fd };
	uint64_t count;

	ASSERT_EQ(0, LEASE());
	EXPECT_EQ(-EINVAL, call(self->fd, PMC_IOC_START, &select));
	EXPECT_EQ(-ENOENT, call(self->fd, PMC_IOC_SELECT, &select));
	EXPECT_EQ(0ULL, total(self->fd));
	ASSERT_EQ(0, call(self->fd, PMC_IOC_START, NULL));
	spin(100000);
	EXPECT_EQ(0, poll(&watch, 1, 0));
	ASSERT_EQ(0, call(self->fd, PMC_IOC_RELEASE, NULL));

	count = total(self->fd);
	EXPECT_LT(100000ULL, count);
	EXPECT_EQ(count,
		  read_record(self->fd, PMC_READ_THREAD).values[0].count);
	EXPECT_EQ(PMC_STATUS_ENDED, status_of(self->fd));
	EXPECT_TRUE(poll(&watch, 1, 0) == 1 && watch.revents == POLLHUP);
	EXPECT_EQ(-ESHUTDOWN, call(self->fd, PMC_IOC_START, NULL));
	EXPECT_EQ(0, call(self->fd, PMC_IOC_RELEASE, NULL));
	EXPECT_FALSE(query().out_state & PMC_INFO_OWNED);
}

TEST_F(abi, the_page_is_one_page_and_read_only)
{
	void *page;

	ASSERT_EQ(0, LEASE());
	page = mmap(NULL, 8192, PROT_READ, MAP_SHARED, self->fd, 0);
	EXPECT_TRUE(page == MAP_FAILED && errno == EINVAL);
	page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, self->fd, 4096);
	EXPECT_TRUE(page == MAP_FAILED && errno == EINVAL);
	page = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, self->fd, 0);
	EXPECT_TRUE(page == MAP_FAILED && errno == EPERM);

	page = (void *)map_page(self->fd);
	ASSERT_NE(NULL, page);
	EXPECT_EQ(1U, ((struct pmc_page *)page)->nr_events);
	EXPECT_EQ(0ULL, page_count(page, 0));
	EXPECT_EQ(-1, mprotect(page, 4096, PROT_READ | PROT_WRITE));
	EXPECT_EQ(-1, madvise(page, 4096, MADV_DOFORK));
	munmap(page, 4096);
}

TEST_HARNESS_MAIN
