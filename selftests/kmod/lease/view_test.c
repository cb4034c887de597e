// SPDX-License-Identifier: GPL-2.0
/* Views: reading the rows of another's every-task lease. */
#include <poll.h>
#include <sys/mount.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/stepper.h"

#define STEP 100000UL
#define ALICE 1000
#define BOB 1001

static int lease_all(void)
{
	return lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
}

/* From a fork to its exit. */
static pid_t run_briefly(const char *path)
{
	pid_t pid = spawn();

	if (!pid) {
		spin(STEP);
		if (path)
			execl(path, "true", NULL);
		_exit(!!path);
	}
	MUST(!reap(pid));
	return pid;
}

TEST(each_reader_gets_an_exit_once)
{
	pid_t pid = spawn_stepper("viewed", 0, STEP);
	int fd = lease_all();
	const int readers[] = { lease_view(fd, 0), fd, lease_view(fd, 0) };

	EXPECT_EQ(1U, query().out_nr_leases);
	step(pid);
	EXPECT_COUNT(STEP, find_row(read_rows(readers[0]), pid)->value.count);
	step(pid);
	dismiss(pid);
	for (size_t i = 0; i < LENGTH(readers); i++) {
		const struct one_event_row *row =
			find_row(read_rows(readers[i]), pid);

		ASSERT_NE(NULL, row);
		EXPECT_COUNT(2 * STEP, row->value.count);
		EXPECT_EQ(PMC_STATUS_EXITED, row->row.status);
		EXPECT_STREQ("viewed", row->row.comm);
		EXPECT_EQ(NULL, find_row(read_rows(readers[i]), pid));
	}
}

TEST(its_total_tells_the_newborn_from_the_old)
{
	int view = lease_view(lease_all(), 0);
	struct rows rows = read_rows(view);
	uint64_t highest = rows.at[0].row.id;
	pid_t pid;

	EXPECT_EQ(0U, rows.at[0].value.count);
	EXPECT_GE(highest, find_row(rows, getpid())->row.id);
	pid = run_briefly(NULL);
	EXPECT_LT(highest, find_row(read_rows(view), pid)->row.id);
}

TEST(it_ends_with_the_lease_and_not_the_other_way)
{
	int fd = lease_all(), other = lease_view(fd, 0);
	struct pollfd ended = { .fd = lease_view(fd, 0) };
	struct pmc_revoke_request revoke = { .size = sizeof(revoke),
					     .id = newest_lease(fd) };
	struct rows rows;
	pid_t pid;

	ASSERT_EQ(0, call(other, PMC_IOC_RELEASE, NULL));
	EXPECT_EQ(1U, read_rows(other).nr);
	close(other);
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_EQ(0, poll(&ended, 1, 0));

	pid = run_briefly(NULL);
	ASSERT_EQ(0, call(fd, PMC_IOC_REVOKE, &revoke));
	close(fd);
	EXPECT_TRUE(poll(&ended, 1, 0) == 1 && ended.revents == POLLHUP);
	EXPECT_FALSE(query().out_state & PMC_INFO_OWNED);
	rows = read_rows(ended.fd);
	EXPECT_EQ(PMC_STATUS_ENDED | PMC_STATUS_REVOKED, rows.at[0].row.status);
	EXPECT_NE(NULL, find_row(rows, pid));
	EXPECT_EQ(NULL, find_row(rows, getpid()));
}

TEST(it_can_only_be_read)
{
	int fd = lease_all(), view = lease_view(fd, 0);
	struct record record;
	struct pmc_read_request req = read_request(PMC_READ_TOTAL, &record,
						   sizeof(record));
	struct ask ask;

	EXPECT_EQ(-EINVAL, call(view, PMC_IOC_READ, &req));
	req.scope = PMC_READ_THREAD;
	EXPECT_EQ(-EINVAL, call(view, PMC_IOC_READ, &req));
	EXPECT_EQ(-ESHUTDOWN, call(view, PMC_IOC_STOP, NULL));
	EXPECT_EQ(-ESHUTDOWN, call(view, PMC_IOC_START, NULL));
	EXPECT_TRUE(!map_page(view) && errno == ENOENT);

	ask_view(&ask, newest_lease(fd), PMC_LEASE_START);
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask.req.flags = 0;
	ask.req.max_exited = PMC_MAX_EXITED_ROWS + 1;
	EXPECT_EQ(-E2BIG, ask_try(&ask));
	ask_view(&ask, newest_lease(fd) + 1, 0);
	EXPECT_EQ(-ENOENT, ask_try(&ask));
	ask_view(&ask, newest_lease(lease_self()), 0);
	EXPECT_EQ(-ENOENT, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_NO_LEASE, (int)ask.req.out_reason);
}

TEST(a_user_sees_their_own_processes_to_the_end)
{
	pid_t own = spawn_stepper("own", ALICE, STEP), brief;
	pid_t other = spawn_stepper("other", BOB, STEP), user;
	int fd = lease_all(), view;
	struct rows rows;

	step(own);
	step(other);
	user = spawn();
	if (user) {
		/* It has read the view once. */
		await_stop(user);
		step(own);
		dismiss(own);
		dismiss(other);
		kill(user, SIGCONT);
		EXPECT_EQ(0, reap(user));
		return;
	}
	become(ALICE);
	view = lease_view(fd, 0);
	rows = read_rows(view);
	MUST(rows.nr == 3 && find_row(rows, own) && find_row(rows, getpid()));
	raise(SIGSTOP);
	brief = run_briefly(NULL);
	rows = read_rows(view);
	MUST(rows.nr == 4 && find_row(rows, brief)->value.count > STEP);
	MUST(find_row(rows, own)->value.count >= 2 * STEP);
	_exit(0);
}

TEST(nor_what_they_may_no_longer_inspect)
{
	static const char *const paths[] = { "/tmp/setuid", "/tmp/unreadable" };
	int fd = lease_all(), view;
	pid_t pid;

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("none", "/tmp", "tmpfs", 0, NULL));
	ASSERT_EQ(0, system("cd /tmp && install -m 4755 /bin/true setuid && "
			    "install -m 711 /bin/true unreadable"));
	become(ALICE);
	view = lease_view(fd, 0);
	read_rows(view);
	pid = run_briefly("/bin/true");
	EXPECT_NE(NULL, find_row(read_rows(view), pid));
	for (size_t i = 0; i < LENGTH(paths); i++) {
		pid = run_briefly(paths[i]);
		EXPECT_EQ(NULL, find_row(read_rows(view), pid));
	}

	pid = spawn();
	if (!pid) {
		raise(SIGSTOP);
		prctl(PR_SET_DUMPABLE, 0);
		raise(SIGSTOP);
	}
	await_stop(pid);
	EXPECT_NE(NULL, find_row(read_rows(view), pid));
	step(pid);
	EXPECT_EQ(NULL, find_row(read_rows(view), pid));
	dismiss(pid);
	EXPECT_EQ(NULL, find_row(read_rows(view), pid));
}

TEST(nor_what_the_view_before_theirs_saw)
{
	pid_t other = spawn_stepper("other", BOB, STEP), pid;
	int fd = lease_all(), view;

	pid = spawn();
	if (!pid) {
		become(BOB);
		_exit(!find_row(read_rows(lease_view(fd, 0)), other));
	}
	ASSERT_EQ(0, reap(pid));
	pid = spawn();
	if (!pid) {
		become(ALICE);
		view = lease_view(fd, 0);
		raise(SIGSTOP);
		_exit(!!find_row(read_rows(view), other));
	}
	await_stop(pid);
	dismiss(other);
	kill(pid, SIGCONT);
	EXPECT_EQ(0, reap(pid));
}

/* The events that a user's view has, and the last one's count for a stepper. */
static void expect_events(struct __test_metadata *_metadata, uint32_t flags,
			  uint32_t nr_events)
{
	pid_t pid = spawn_stepper("own", ALICE, STEP);
	struct {
		struct pmc_row row;
		struct pmc_value values[];
	} *rec;
	size_t size = sizeof(*rec) + nr_events * sizeof(struct pmc_value);
	static uint64_t buffer[1 << 14];
	struct pmc_read_request req = read_request(PMC_READ_ROWS, buffer,
						   sizeof(buffer));
	struct ask ask;

	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START | flags);
	ask_branches(&ask)->flags = PMC_EVENT_KERNEL;
	ask_instructions(&ask);
	ask_view(&ask, newest_lease(ask_grant(&ask)), 0);
	step(pid);
	become(ALICE);
	ASSERT_EQ(0, call(ask_grant(&ask), PMC_IOC_READ, &req));
	EXPECT_EQ(nr_events, ask.req.out_holder.nr_events);
	ASSERT_EQ(3U, req.out_nr_records);
	rec = (void *)((char *)buffer + size);
	if (rec->row.pid != (uint32_t)pid)
		rec = (void *)((char *)buffer + 2 * size);
	EXPECT_COUNT(STEP, rec->values[nr_events - 1].count);
	dismiss(pid);
}

TEST(nor_kernel_mode)
{
	expect_events(_metadata, 0, 1);
}

TEST(unless_it_is_published)
{
	expect_events(_metadata, PMC_LEASE_PUBLISH, 2);
}

TEST(a_user_has_only_so_many)
{
	int fd = lease_all(), last = -1;
	struct ask ask;

	become(ALICE);
	for (int i = 0; i < PMC_MAX_USER_VIEWS; i++)
		last = lease_view(fd, 0);
	ask_view(&ask, newest_lease(fd), 0);
	EXPECT_EQ(-EDQUOT, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_VIEWS, (int)ask.req.out_reason);
	close(last);
	EXPECT_LE(0, ask_try(&ask));
}

TEST_HARNESS_MAIN
