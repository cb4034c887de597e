// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded, this makes the module look as $IMPOSTOR says: of another ABI
 * level, or with a fault that no hardware, and so no option of the rig, gives.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <linux/pmc.h>

static const char *role = "";
static __u64 period; /* of the latest lease */

__attribute__((constructor)) static void learn_role(void)
{
	role = getenv("IMPOSTOR") ?: "";
}

static bool plays(const char *name)
{
	return !strcmp(role, name);
}

static void falsify_info(struct pmc_info *info)
{
	if (plays("older") || plays("too-old"))
		info->out_abi_level--;
	if (plays("newer"))
		info->out_abi_level++;
	if (plays("fails-to-serve"))
		info->out_state &= ~PMC_INFO_SERVES_PERF;
}

static bool has_perf_event(int lease)
{
	__u64 id;

	/* doctor opens the event just after the lease. */
	return !syscall(SYS_ioctl, lease + 1, PERF_EVENT_IOC_ID, &id);
}

static void falsify_record(int fd, struct pmc_row *row)
{
	struct pmc_value *value = (struct pmc_value *)(row + 1);

	if (plays("leaks-at-switches"))
		value->count += 20 * row->switches;
	if (plays("loses-at-moves"))
		value->count -= 1000 * row->migrations;
	if (plays("loses-at-overflows") && period)
		value->count -= value->count / period * 1000;
	if (plays("overcounts") ||
	    (plays("overcounts-beside-perf") && has_perf_event(fd)))
		value->count += value->count / 100;
	if (plays("disturbed"))
		row->status |= PMC_STATUS_DISTURBED;
}

int ioctl(int fd, unsigned long command, ...)
{
	struct pmc_lease_request *lease;
	const struct pmc_read_request *request;
	va_list args;
	void *arg;

	va_start(args, command);
	arg = va_arg(args, void *);
	va_end(args);
	lease = arg;
	request = arg;

	/* What a module says to a field that it does not know. */
	if (command == PMC_IOC_LEASE && plays("too-old")) {
		errno = E2BIG;
		return -1;
	}
	if (command == PMC_IOC_LEASE && plays("yields-to-a-guest")) {
		lease->out_reason = PMC_REASON_GUEST;
		errno = EBUSY;
		return -1;
	}
	if (syscall(SYS_ioctl, fd, command, arg) < 0)
		return -1;
	if (command == PMC_IOC_INFO)
		falsify_info(arg);
	else if (command == PMC_IOC_LEASE)
		period = ((const struct pmc_event *)lease->events)->period;
	else if (command == PMC_IOC_READ)
		falsify_record(fd, (struct pmc_row *)request->buffer);
	return 0;
}

/* A page that comes without the right to rdpmc. */
void *mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
	if (plays("denies-rdpmc") && access == PROT_READ && flags & MAP_SHARED)
		flags |= MAP_ANONYMOUS;
	return (void *)syscall(SYS_mmap, at, size, access, flags, fd, offset);
}
