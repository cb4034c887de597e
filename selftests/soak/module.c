// SPDX-License-Identifier: GPL-2.0
/* Seeing that the module has let go of everything, and reloading it. */
#include <sys/syscall.h>

#include "soak.h"

static bool is_referenced(void)
{
	const char *count = read_text("/sys/module/pmcdev/refcnt");

	MUST(count);
	return strcmp(count, "0\n");
}

void module_expect_idle(void)
{
	double deadline = seconds() + PATIENCE;
	struct pmc_info info;

	/* The last reference to a dead task's memory may be a worker's. */
	while (is_referenced()) {
		CHECK(seconds() < deadline, "the module is still in use:\n%s",
		      read_text("/proc/pmc"));
		usleep(10000);
	}
	info = query();
	CHECK(!info.out_nr_leases, "%u leases are left", info.out_nr_leases);
	CHECK(!(info.out_state & (PMC_INFO_OWNED | PMC_INFO_PAUSED_WATCHDOG)),
	      "the PMU was not given back: state %#x", info.out_state);
}

void module_reload(void)
{
	int fd = open(getenv("RIG_MODULE") ?: "", O_RDONLY | O_CLOEXEC);
	double deadline = seconds() + PATIENCE;
	struct stat device;

	MUST(fd >= 0 && !stat(PMC_DEVICE, &device));
	while (syscall(SYS_delete_module, "pmcdev", O_NONBLOCK)) {
		CHECK(errno == EWOULDBLOCK && seconds() < deadline,
		      "the module does not unload: %m");
		usleep(5000);
	}
	CHECK(!syscall(SYS_finit_module, fd, "", 0),
	      "the module does not load again: %m");
	MUST(!chown(PMC_DEVICE, 0, device.st_gid));
	close(fd);
}
