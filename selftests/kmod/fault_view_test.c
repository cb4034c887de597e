// SPDX-License-Identifier: GPL-2.0
/*
 * As fault_test.c, for views and for changes of cgroup.
 *
 * Debug: skylake
 */
#include "lib/cgroups.h"
#include "debug/fault.h"
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/stepper.h"

#define SECONDS 900
#define USER 1000

static struct one_event_row buffer[1024];

FIXTURE(fault){};
FIXTURE_SETUP(fault)
{
	faults_configure();
}
FIXTURE_TEARDOWN(fault)
{
	remove_cgroups();
}

TEST_F_TIMEOUT(fault, a_view_is_granted_or_refused, SECONDS)
{
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	struct ask ask;

	become(USER);
	FOR_EACH_FAULT(faults) {
		int view = open_device();
		long ret;

		ask_view(&ask, newest_lease(fd), 0);
		ret = FAULTY(faults, ioctl(view, PMC_IOC_LEASE, &ask.req));
		ASSERT_CLEAR(faults, ret);
		if (!ret)
			EXPECT_NE(NULL, find_row(read_rows(view), getpid()));
		close(view);
	}
}

TEST_F_TIMEOUT(fault, an_exit_is_delivered_once_or_counted_as_lost, SECONDS)
{
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	uint64_t lost = 0;
	int view;

	become(USER);
	view = lease_view(fd, 0);
	read_rows(view);
	FOR_EACH_FAULT(faults) {
		struct pmc_read_request req =
			read_request(PMC_READ_ROWS, buffer, sizeof(buffer));
		pid_t pid = spawn();
		struct rows rows;
		bool found;
		long ret;

		if (!pid)
			_exit(0);
		reap(pid);
		ret = FAULTY(faults, ioctl(view, PMC_IOC_READ, &req));
		ASSERT_CLEAR(faults, ret);
		rows = (struct rows){ buffer, req.out_nr_records, 0 };
		found = !ret && find_row(rows, pid);
		rows = read_rows(view);
		EXPECT_EQ(1U, found + !!find_row(rows, pid) + rows.lost - lost);
		lost = rows.lost;
	}
}

TEST_F_TIMEOUT(fault, a_move_has_its_row_or_is_counted_as_lost, SECONDS)
{
	pid_t pid = spawn_stepper("mover", 0, 1000);
	int to[] = { open_cgroup(ONE), open_cgroup(TWO) };
	bool marked, ever_marked = false;
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	FOR_EACH_FAULT(faults) {
		int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0,
					    PMC_LEASE_START | PMC_LEASE_MOVES);
		struct rows rows;

		ASSERT_LT(0, FAULTY(faults, write(to[faults.nth % 2], text,
						  strlen(text))));
		rows = read_rows(fd);
		marked = rows.lost;
		EXPECT_EQ(0U, rows.at[0].row.status);
		EXPECT_EQ(marked ? 0 : PMC_STATUS_MOVED,
			  find_row(rows, pid)->row.status);
		EXPECT_FALSE(marked && faults.last);
		ever_marked |= marked;
		close(fd);
	}
	EXPECT_TRUE(ever_marked);
	dismiss(pid);
}

TEST_HARNESS_MAIN
