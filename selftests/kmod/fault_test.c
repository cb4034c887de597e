// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation and each user copy fails in turn.  A call must then give a
 * clear error and change nothing, or else do its whole job.  Leaks are found
 * by the scan that ends the boot.  The kernel cannot inject faults into
 * get_user() and its like, so the ordinary tests give those bad addresses.
 *
 * Debug: skylake
 */
#include <pthread.h>

#include "debug/fault.h"
#include "debug/netlink.h"
#include "lib/harness.h"
#include "lib/perf.h"
#include "lib/rdpmc.h"
#include "lib/ring.h"

#define SECONDS 900
#define USER 1000

FIXTURE(fault){};
FIXTURE_SETUP(fault)
{
	faults_configure();
}
FIXTURE_TEARDOWN(fault)
{
	EXPECT_EQ(0U, query().out_nr_leases);
}

static void *idle(void *unused)
{
	while (pause())
		;
	return NULL;
}

static void add_thread(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, idle, NULL));
}

/* The lease @fd counts this thread, is stopped, and counts it right. */
static bool counts_exactly(int fd)
{
	uint64_t counts[2];

	for (unsigned int i = 0; i < 2; i++) {
		counts[i] = -read_record(fd, PMC_READ_THREAD).values[0].count;
		ioctl(fd, PMC_IOC_START, 0);
		spin(1000 + i * 5000UL);
		ioctl(fd, PMC_IOC_STOP, 0);
		counts[i] += read_record(fd, PMC_READ_THREAD).values[0].count;
	}
	return counts[1] - counts[0] == 5000;
}

FIXTURE(lease){};

FIXTURE_VARIANT(lease)
{
	uint32_t target, flags;
	bool unprivileged, of_another;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(lease, thread) { PMC_TARGET_THREAD, 0, true };
FIXTURE_VARIANT_ADD(lease, process) { PMC_TARGET_PROCESS, PMC_LEASE_INHERIT, true };
FIXTURE_VARIANT_ADD(lease, another) { PMC_TARGET_PROCESS, 0, true, true };
FIXTURE_VARIANT_ADD(lease, rotating) { PMC_TARGET_THREAD, PMC_LEASE_ROTATE };
FIXTURE_VARIANT_ADD(lease, tracking) { PMC_TARGET_THREAD, PMC_LEASE_TRACK };
FIXTURE_VARIANT_ADD(lease, dry_run) { PMC_TARGET_PROCESS, PMC_LEASE_DRY_RUN };
FIXTURE_VARIANT_ADD(lease, all_tasks) { PMC_TARGET_ALL_TASKS };
FIXTURE_VARIANT_ADD(lease, cpus) { PMC_TARGET_CPUS };
/* clang-format on */

FIXTURE_SETUP(lease)
{
	faults_configure();
}

FIXTURE_TEARDOWN(lease)
{
	EXPECT_TRUE(perf_works());
}

static void ask_variant(struct ask *ask, const FIXTURE_VARIANT(lease) * variant,
			pid_t pid)
{
	ask_init(ask, variant->target, pid, variant->flags);
	ask_instructions(ask)->set = PMC_SET_EVERY;
	ask_branches(ask)->period = variant->flags & PMC_LEASE_TRACK ? 1 << 20 :
								       0;
	if (variant->flags & PMC_LEASE_ROTATE)
		ask_branches(ask)->set = 1;
	if (variant->target == PMC_TARGET_CPUS)
		ask_cpus(ask, 3);
}

TEST_F_TIMEOUT(lease, is_granted_whole_or_not_at_all, SECONDS)
{
	bool dry = variant->flags & PMC_LEASE_DRY_RUN;
	pid_t other = 0;
	struct ask ask;

	if (variant->unprivileged)
		become(USER);
	if (variant->of_another)
		other = spawn_stranger(1);
	pin(0, 0);
	add_thread();

	FOR_EACH_FAULT(faults) {
		int fd = open_device();
		long result;

		ask_variant(&ask, variant, other);
		result = FAULTY(faults, ioctl(fd, PMC_IOC_LEASE, &ask.req));
		ASSERT_CLEAR(faults, result);
		if (result || dry) {
			ASSERT_EQ(0U, query().out_nr_leases);
			ASSERT_FALSE(query().out_state & PMC_INFO_OWNED);
			ASSERT_GT(0, call(fd, PMC_IOC_START, 0));
		} else if (variant->target == PMC_TARGET_CPUS || other) {
			ASSERT_EQ(0, call(fd, PMC_IOC_START, 0));
			while (!total(fd))
				spin(1000);
			ASSERT_EQ(0U, status_of(fd));
		} else {
			ASSERT_TRUE(counts_exactly(fd));
			ASSERT_EQ(0U, status_of(fd));
		}
		close(fd);
	}
	if (other)
		dismiss(other);
}

TEST_F_TIMEOUT(fault, info_list_and_events, SECONDS)
{
	int fd = lease_self();
	struct pmc_lease_info held;
	struct pmc_event event;
	long result;

	FOR_EACH_FAULT(faults) {
		struct pmc_info info = { .size = sizeof(info) };

		result = FAULTY(faults, ioctl(fd, PMC_IOC_INFO, &info));
		ASSERT_CLEAR(faults, result);
		ASSERT_TRUE(result || info.out_nr_leases == 1);
	}
	FOR_EACH_FAULT(faults) {
		struct pmc_list_request req = { .size = sizeof(req),
						.leases = (uintptr_t)&held,
						.capacity = 1 };

		held.pid = 0;
		result = FAULTY(faults, ioctl(fd, PMC_IOC_LIST, &req));
		ASSERT_CLEAR(faults, result);
		ASSERT_TRUE(result || held.pid == (uint32_t)getpid());
	}
	FOR_EACH_FAULT(faults) {
		struct pmc_events_request req = { .size = sizeof(req),
						  .id = held.id,
						  .events = (uintptr_t)&event,
						  .capacity = 1,
						  .event_size = sizeof(event) };

		event.name[0] = '\0';
		result = FAULTY(faults, ioctl(fd, PMC_IOC_EVENTS, &req));
		ASSERT_CLEAR(faults, result);
		ASSERT_TRUE(result || !strcmp(event.name, "instructions:u"));
	}
	close(fd);
}

TEST_F_TIMEOUT(fault, select_and_revoke_act_only_if_they_succeed, SECONDS)
{
	struct ask ask;
	long result;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	ask_branches(&ask)->set = 1;
	fd = ask_grant(&ask);
	FOR_EACH_FAULT(faults) {
		struct pmc_select_request req = { .size = sizeof(req),
						  .flags = PMC_SELECT_START,
						  .set = 1 };

		result = FAULTY(faults, ioctl(fd, PMC_IOC_SELECT, &req));
		ASSERT_CLEAR(faults, result);
		ASSERT_EQ(!result,
			  !!read_record(fd, PMC_READ_TOTAL).values[1].count);
	}
	close(fd);

	FOR_EACH_FAULT(faults) {
		struct pmc_revoke_request req = { .size = sizeof(req) };

		fd = ask_grant(&ask);
		req.id = ask.req.out_holder.id;
		result = FAULTY(faults, ioctl(fd, PMC_IOC_REVOKE, &req));
		ASSERT_CLEAR(faults, result);
		ASSERT_EQ(!result, !!(status_of(fd) & PMC_STATUS_REVOKED));
		ASSERT_EQ(!!result, query().out_nr_leases);
		close(fd);
	}
}

static int start_stop_and_release(int fd)
{
	return ioctl(fd, PMC_IOC_START, 0) || ioctl(fd, PMC_IOC_STOP, 0) ||
	       ioctl(fd, PMC_IOC_RELEASE, 0);
}

/* The listener gives the release something to allocate. */
TEST_F_TIMEOUT(fault, start_stop_and_release_cannot_fail, SECONDS)
{
	int listener = netlink_open();

	ASSERT_LT(0, netlink_subscribe(listener));
	FOR_EACH_FAULT(faults) {
		int fd = lease_instructions(PMC_TARGET_PROCESS, 0, 0);

		ASSERT_EQ(0, FAULTY(faults, start_stop_and_release(fd)));
		ASSERT_EQ(PMC_STATUS_ENDED, status_of(fd));
		ASSERT_LT(0U, total(fd));
		ASSERT_FALSE(query().out_state & PMC_INFO_OWNED);
		close(fd);
	}
	close(listener);
}

TEST_F_TIMEOUT(fault, a_subscription, SECONDS)
{
	FOR_EACH_FAULT(faults) {
		int listener = netlink_open();
		long result;

		ASSERT_LT(0, FAULTY(faults, netlink_subscribe(listener)));
		result = netlink_answer(listener);
		/* That is how netlink tells of a reply that it could not send. */
		ASSERT_CLEAR(faults, result == -ENOBUFS ? -ENOMEM : result);
		close(listener);
	}
}

/* More events than fit the module's stack, in elements of a later release. */
TEST_F_TIMEOUT(fault, a_read_gives_the_whole_record, SECONDS)
{
	struct {
		struct pmc_row row;
		uint64_t more;
		struct pmc_value values[10];
		struct pmc_spread spreads[10];
	} record;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	for (unsigned int set = 0; set < 10; set++)
		ask_instructions(&ask)->set = set;
	fd = ask_grant(&ask);
	count_loop(fd, 1000);

	for (uint32_t scope = 0; scope <= PMC_READ_THREAD; scope++)
		FOR_EACH_FAULT(faults) {
			struct pmc_read_request req =
				read_request(scope, &record, sizeof(record));
			long result;

			req.row_size += sizeof(record.more);
			req.spread_size = sizeof(struct pmc_spread);
			memset(&record, 0xff, sizeof(record));
			result = FAULTY(faults, ioctl(fd, PMC_IOC_READ, &req));
			ASSERT_CLEAR(faults, result);
			if (result)
				continue;
			ASSERT_EQ(total(fd), record.values[0].count);
			ASSERT_EQ(0U, record.more | record.values[9].count |
					      record.spreads[9].slices);
		}
	close(fd);
}

static pid_t run_child(unsigned long instructions)
{
	pid_t pid = spawn();

	if (!pid) {
		spin(instructions);
		_exit(0);
	}
	MUST(!reap(pid));
	return pid;
}

TEST_F_TIMEOUT(fault, an_exited_row_is_handed_over_once, SECONDS)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0,
				    PMC_LEASE_INHERIT | PMC_LEASE_START);

	FOR_EACH_FAULT(faults) {
		struct one_event_row buffer[4];
		struct pmc_read_request req =
			read_request(PMC_READ_ROWS, buffer, sizeof(buffer));
		pid_t pid = run_child(1000);
		long result = FAULTY(faults, ioctl(fd, PMC_IOC_READ, &req));
		struct rows got = { buffer, result ? 0 : req.out_nr_records,
				    0 };

		ASSERT_CLEAR(faults, result);
		ASSERT_EQ(!result, !!find_row(got, pid));
		ASSERT_EQ(!!result, !!find_row(read_rows(fd), pid));
	}
	close(fd);
}

TEST_F_TIMEOUT(fault, rdpmc_comes_only_with_the_page, SECONDS)
{
	become(USER);
	add_thread();
	FOR_EACH_FAULT(faults) {
		int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
		long result = FAULTY(faults, (long)map_page(fd) ?: -1);
		const volatile struct pmc_page *page;

		ASSERT_CLEAR(faults, result);
		ASSERT_EQ(result > 0, may_rdpmc());
		/* NOLINTNEXTLINE(*int-to-ptr) */
		page = result > 0 ? (void *)result : map_page(fd);
		ASSERT_NE(NULL, page);
		ASSERT_TRUE(counts_exactly(fd));
		ASSERT_EQ(total(fd), page_count(page, 0));
		munmap((void *)page, 4096);
		close(fd);
	}
}

static int lease_tracking(void)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_TRACK);
	ask_instructions(&ask);
	return ask_grant(&ask);
}

TEST_F_TIMEOUT(fault, a_ring_can_be_asked_for_again, SECONDS)
{
	pin(0, 0);
	FOR_EACH_FAULT(faults) {
		int fd = lease_tracking();
		long result = FAULTY(faults, (long)map_ring(fd, 0, 2) ?: -1);
		struct pmc_ring *ring;

		ASSERT_CLEAR(faults, result);
		/* NOLINTNEXTLINE(*int-to-ptr) */
		ring = result > 0 ? (void *)result : map_ring(fd, 0, 2);
		ASSERT_NE(NULL, ring);
		ASSERT_EQ(0, map_code());
		ASSERT_LT(0U, ring->head);
		munmap(ring, 3 * 4096UL);
		close(fd);
	}
}

TEST_F_TIMEOUT(fault, a_mapping_is_told_or_counted_as_lost, SECONDS)
{
	int fd = lease_tracking();
	struct pmc_ring *ring = map_ring(fd, 0, 2);

	ASSERT_NE(NULL, ring);
	pin(0, 0);
	FOR_EACH_FAULT(faults) {
		struct pmc_ring before = *ring;

		ASSERT_EQ(0, FAULTY(faults, map_code()));
		ASSERT_EQ(1U, (ring->head != before.head) + ring->lost_others -
				      before.lost_others);
	}
	munmap(ring, 3 * 4096UL);
	close(fd);
}

TEST_F_TIMEOUT(fault, proc_files_are_whole_or_refused, SECONDS)
{
	char other[32], *whole;
	const char *paths[] = { "/proc/self/pmc", "/proc/thread-self/pmc",
				other };
	int fds[2];
	pid_t pid;

	become(USER);
	pid = spawn();
	if (!pid)
		idle(NULL);
	snprintf(other, sizeof(other), "/proc/%d/pmc", pid);
	fds[0] = lease_instructions(PMC_TARGET_PROCESS, pid, 0);
	fds[1] = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	count_loop(fds[1], 1000);

	for (size_t i = 0; i <= ARRAY_SIZE(paths); i++) {
		const char *path = i ? paths[i - 1] : "/proc/pmc", *text;

		whole = strdupa(read_text(path));
		FOR_EACH_FAULT(faults) {
			long result = FAULTY(faults,
					     (text = read_text(path)) ? 0 : -1);

			ASSERT_CLEAR(faults, result);
			ASSERT_STREQ(whole, text ?: whole);
		}
	}
	dismiss(pid);
	close(fds[0]);
	close(fds[1]);
}

TEST_F_TIMEOUT(fault, a_child_is_counted_or_said_to_be_missed, SECONDS)
{
	unsigned int missed = 0;

	become(USER);
	FOR_EACH_FAULT(faults) {
		int fd = lease_instructions(PMC_TARGET_THREAD, 0,
					    PMC_LEASE_INHERIT |
						    PMC_LEASE_START);
		pid_t pid = (pid_t)FAULTY(faults, run_child(5000000));
		struct one_event_row *row = find_row(read_rows(fd), pid);

		ASSERT_EQ(row ? 0 : PMC_STATUS_INCOMPLETE, status_of(fd));
		ASSERT_TRUE(!row || row->value.count > 5000000);
		missed += !row;
		close(fd);
	}
	EXPECT_LT(0U, missed);
}

static void *try_rdpmc(void *unused)
{
	return may_rdpmc() ? "allowed" : NULL;
}

/* Unguarded, it could read what others count. */
TEST_F_TIMEOUT(fault, a_thread_that_cannot_be_guarded_ends_rdpmc, SECONDS)
{
	unsigned int ended = 0;

	become(USER);
	FOR_EACH_FAULT(faults) {
		int fd = lease_self();
		void *page = (void *)map_page(fd), *allowed;
		pthread_t thread;

		ASSERT_NE(NULL, page);
		ASSERT_EQ(0, FAULTY(faults, pthread_create(&thread, NULL,
							   try_rdpmc, NULL)));
		pthread_join(thread, &allowed);
		ASSERT_TRUE(allowed || !faults.last);
		ended += !allowed;
		munmap(page, 4096);
		close(fd);
	}
	EXPECT_LT(0U, ended);
}

TEST_HARNESS_MAIN
