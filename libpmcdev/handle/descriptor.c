// SPDX-License-Identifier: MIT
/*
 * Guarding a handle's descriptor, which the host program may close at any time, as
 * a daemon does with all of them.  The number then soon stands for one of the
 * program's own files.  So the library marks its open file, and looks for the mark
 * before each use of the number.  Whatever uses a handle's descriptor gets it here.
 *
 * The mark is the signal number set with F_SETSIG.  The kernel keeps that with the
 * open file, the module never sends it, and asking for it reaches no driver or file
 * system.  We choose among signals that no program could want for its I/O.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "core/device.h"
#include "core/error.h"
#include "handle/handle.h"

/* The first two cannot be caught, and libc keeps the others for itself. */
static const int marks[] = { SIGKILL, SIGSTOP, __SIGRTMIN, __SIGRTMIN + 1 };

/*
 * The mark depends on the lease's id, so that consecutive leases get different
 * marks even if different copies of the library take them.
 */
int pmci_descriptor_mark(pmc_t *pmc, uint64_t lease_id)
{
	pmc->mark = marks[lease_id % ARRAY_SIZE(marks)];
	/*
	 * Several threads may wait for one threshold.  poll() wakes them all, and
	 * those that then find nothing to read must not block.
	 */
	if (fcntl(pmc->fd, F_SETSIG, pmc->mark) ||
	    fcntl(pmc->fd, F_SETFL, O_NONBLOCK))
		return pmci_fail(errno, "cannot set up the descriptor: %m");
	return 0;
}

/*
 * Returns 0 if the descriptor still has its mark, or a negative errno.  Safe in a
 * signal handler, and keeps errno.
 */
static int check(const pmc_t *pmc)
{
	int saved_errno = errno, mark = fcntl(pmc->fd, F_GETSIG);
	int error = mark < 0 ? errno : EBADF;

	errno = saved_errno;
	return mark == pmc->mark ? 0 : -error;
}

int pmci_descriptor(const pmc_t *pmc)
{
	int ret = check(pmc);

	if (ret == -EBADF)
		return pmci_fail_literal(
			EBADF,
			"the program has closed libpmcdev's descriptor of " PMC_DEVICE
			"; close descriptors before the first region or pmc_open()");
	if (ret)
		return pmci_fail_literal(
			-ret,
			"a policy such as seccomp forbids fcntl(), which libpmcdev needs; allow it");
	return pmc->fd;
}

void pmci_descriptor_release(const pmc_t *pmc)
{
	if (!check(pmc))
		pmci_ioctl(pmc->fd, PMC_IOC_RELEASE, NULL);
}

void pmci_descriptor_close(pmc_t *pmc)
{
	if (!check(pmc))
		close(pmc->fd);
	pmc->fd = -1;
}
