// SPDX-License-Identifier: MIT
/*
 * Opens /dev/pmc and wraps its ioctls, for <pmcdev/device.h>.  The commands call
 * these, and so do the layers above.  Each wrapper turns a failure into a message
 * for pmc_error(); refusal.c and unavailable.c write the harder ones.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/device.h"
#include "core/error.h"
#include "support/cpu.h"

int pmci_ioctl(int fd, unsigned long command, void *argument)
{
	while (ioctl(fd, command, argument) < 0)
		if (errno != EINTR)
			return -errno;
	return 0;
}

static const char *remedy(int error)
{
	switch (error) {
	case ESHUTDOWN:
		return "the lease has ended; take a new one";
	case ENOENT:
		return "no such lease, set or thread in it; take a lease that has it";
	case ENOSPC:
		return "the buffer is too small; make room for every record or event";
	case EPERM:
	case EACCES:
	case ENOSYS:
		return "a policy such as seccomp or SELinux forbids the call; allow ioctl() on " PMC_DEVICE;
	case ETIMEDOUT:
		return "a task that is using the lease is kept from running; try again, or run 'pmcdev doctor'";
	case EBADF:
	case ENOTTY:
		return "the descriptor is not " PMC_DEVICE
		       "'s; use one from pmc_device_open(), and keep it open";
	case EINVAL:
	case E2BIG:
	case EOPNOTSUPP:
		return "the module does not take this request; check its sizes and flags against <linux/pmc.h>";
	default:
		return strerror(error);
	}
}

/* Makes an ioctl.  If it fails, the message begins "cannot @verb". */
static int call(int fd, unsigned long command, void *argument, const char *verb)
{
	int ret = pmci_ioctl(fd, command, argument);

	if (!ret || pmci_explain_old_module(fd, -ret))
		return ret;
	return pmci_fail(-ret, "cannot %s: %s", verb, remedy(-ret));
}

int pmc_device_open(void)
{
	int fd = open(PMC_DEVICE, O_RDWR | O_CLOEXEC);

	/*
	 * Keep off descriptors 0 to 2.  A program that has closed a standard
	 * stream will open it again, and expects to get that number.
	 */
	if (fd >= 0 && fd <= STDERR_FILENO) {
		int low = fd;

		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		close(low);
	}
	return fd < 0 ? pmci_explain_open(errno) : fd;
}

int pmc_device_info(int fd, struct pmc_info *info)
{
	int ret = call(fd, PMC_IOC_INFO, info, "query the module");

	if (!ret && pmcs_has_smt(info))
		info->out_state |= PMC_INFO_SMT;
	return ret;
}

int pmc_check_pmu(const struct pmc_info *info)
{
	return info->out_nr_types ? 0 : pmci_explain_no_pmu();
}

int pmci_query_pmu(struct pmc_info *info)
{
	int fd = pmc_device_open(), ret;

	*info = (struct pmc_info){ .size = sizeof(*info) };
	if (fd < 0)
		return fd;
	ret = pmc_device_info(fd, info);
	close(fd);
	return ret ?: pmc_check_pmu(info);
}

int pmc_device_list(int fd, struct pmc_lease_info *leases, uint32_t capacity)
{
	struct pmc_list_request request = {
		.size = sizeof(request),
		.leases = (uintptr_t)leases,
		.capacity = capacity,
	};
	int ret = call(fd, PMC_IOC_LIST, &request, "list the leases");

	return ret ? ret : (int)request.out_nr_leases;
}

int pmc_device_events(int fd, struct pmc_events_request *request)
{
	int ret = call(fd, PMC_IOC_EVENTS, request, "list the lease's events");

	if (ret != -EPERM)
		return ret;
	return pmci_fail_literal(
		EPERM,
		"cannot list the lease's events: that needs CAP_PERFMON; run as root");
}

int pmc_device_revoke(int fd, uint64_t id)
{
	struct pmc_revoke_request request = {
		.size = sizeof(request),
		.id = id,
	};
	int ret = pmci_ioctl(fd, PMC_IOC_REVOKE, &request);
	const char *why;

	if (!ret)
		return 0;
	if (ret == -EPERM)
		why = "that needs CAP_SYS_ADMIN; run as root";
	else if (ret == -ENOENT)
		why = "it is not in force; 'pmcdev info' lists those that are";
	else
		why = remedy(-ret);
	return pmci_fail(-ret, "cannot revoke lease %" PRIu64 ": %s", id, why);
}

struct pmc_event *pmci_request_event(const struct pmc_lease_request *request,
				     uint32_t index)
{
	uintptr_t at = request->events + (size_t)index * request->event_size;

	return (struct pmc_event *)at;
}

int pmc_lease_take(int fd, struct pmc_lease_request *request)
{
	int ret;

	request->out_reason = PMC_REASON_NONE;
	ret = pmci_ioctl(fd, PMC_IOC_LEASE, request);
	return ret ? pmci_explain_refusal(fd, request, -ret) : 0;
}

int pmc_lease_start(int fd)
{
	return call(fd, PMC_IOC_START, NULL, "start counting");
}

int pmc_lease_stop(int fd)
{
	return call(fd, PMC_IOC_STOP, NULL, "stop counting");
}

int pmc_lease_select(int fd, uint32_t set, uint32_t flags)
{
	struct pmc_select_request request = {
		.size = sizeof(request),
		.flags = flags,
		.set = set,
	};

	return call(fd, PMC_IOC_SELECT, &request, "select the event set");
}

int pmc_lease_read(int fd, struct pmc_read_request *request)
{
	return call(fd, PMC_IOC_READ, request, "read the counts");
}

int pmc_lease_release(int fd)
{
	return call(fd, PMC_IOC_RELEASE, NULL, "release the lease");
}
