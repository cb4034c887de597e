// SPDX-License-Identifier: GPL-2.0
/* Unloading and reloading the module, under tasks that it has followed. */
#include "lib/harness.h"
#include "lib/module.h"
#include "lib/perf.h"

FIXTURE(module)
{
	gid_t group;
};

FIXTURE_SETUP(module)
{
	struct stat device;

	if (!getenv("RIG_MODULE"))
		SKIP(return, "set RIG_MODULE to the path of pmcdev.ko");
	ASSERT_EQ(0, stat(PMC_DEVICE, &device));
	self->group = device.st_gid;
}

FIXTURE_TEARDOWN(module)
{
	if (access(PMC_DEVICE, F_OK))
		EXPECT_TRUE(load("", self->group));
}

TEST_F(module, stays_under_a_lease_and_leaves_cleanly_after)
{
	pid_t busy[] = { spawn_stranger(0), spawn_stranger(1),
			 spawn_stranger(1) };
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	int own = open("/proc/self/pmc", O_RDONLY),
	    top = open("/proc/pmc", O_RDONLY);
	void *page = (void *)map_page(fd);
	char text[64];

	EXPECT_EQ(-EWOULDBLOCK, unload());
	close(fd);
	EXPECT_EQ(-EWOULDBLOCK, unload());
	munmap(page, 4096);

	ASSERT_LT(0, read(own, text, 4));
	ASSERT_EQ(0, unload());
	EXPECT_TRUE(read(own, text, sizeof(text)) < 0 && errno == EIO);
	EXPECT_TRUE(read(top, text, sizeof(text)) < 0 && errno == EIO);
	EXPECT_TRUE(!proc_pmc(getpid()) && errno == ENOENT);
	close(own);
	close(top);

	/* Their notifiers are gone, or these switches would crash. */
	for (size_t i = 0; i < ARRAY_SIZE(busy); i++)
		dismiss(busy[i]);
	EXPECT_TRUE(perf_works());
}

TEST_F(module, works_without_the_per_task_file)
{
	int fd;

	ASSERT_EQ(0, unload());
	ASSERT_TRUE(load("proc_pid=0", self->group));
	EXPECT_FALSE(query().out_state & PMC_INFO_PROC_PID);
	EXPECT_TRUE(!proc_pmc(getpid()) && errno == ENOENT);
	EXPECT_NE(NULL, read_text("/proc/pmc"));

	fd = lease_self();
	spin(100000);
	EXPECT_LT(100000U, total(fd));
	close(fd);
	ASSERT_EQ(0, unload());
}

TEST_HARNESS_MAIN
