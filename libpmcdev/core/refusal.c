// SPDX-License-Identifier: MIT
/*
 * Turns the module's reason for refusing a lease into a message with the cause
 * and the remedy.  pmc_lease_take() calls this after each failure.
 * pmc_format_counters() is here because those messages name counters.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/device.h"
#include "core/error.h"
#include "support/perf_users.h"
#include "support/words.h"

/* For when perf had the PMU before the module, so that no lease can be had. */
static int explain_perf(int error)
{
	char users[PMC_MESSAGE_SIZE / 2];

	if (!pmcs_perf_users(users, sizeof(users)))
		return pmci_fail_literal(
			error,
			"perf or a KVM guest is using the PMU, from no process that can be found; wait for it, or ask root to stop it");
	return pmci_fail(
		error,
		"perf is using the PMU, for %s; stop it, or wait for it to end",
		users);
}

/* Appends the bits of @mask as ranges after the word @kind, as in "general 0-1,3". */
static void append_ranges(char *text, size_t size, const char *kind,
			  uint64_t mask)
{
	const char *separator = " ";

	if (mask)
		pmcs_append(text, size, "%s%s", *text ? " and " : "", kind);
	while (mask) {
		int first = __builtin_ctzll(mask);
		int end = first + __builtin_ctzll(~(mask >> first));

		pmcs_append(text, size, "%s%d", separator, first);
		if (end > first + 1)
			pmcs_append(text, size, "-%d", end - 1);
		mask = mask >> end << end;
		separator = ",";
	}
}

char *pmc_format_counters(uint64_t counters, char *text, size_t size)
{
	if (!size)
		return text;
	snprintf(text, size, "%s", counters ? "" : "none");
	append_ranges(text, size, "general", counters & PMC_ALL_GENERAL);
	append_ranges(text, size, "fixed",
		      (counters & PMC_ALL_FIXED) >> PMC_FIXED_BASE);
	append_ranges(text, size, "side", counters >> PMC_SIDE_BASE);
	return text;
}

uint64_t pmci_held_counters(const struct pmc_lease_info *holder)
{
	uint64_t counters = 0;

	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
		counters |= holder->counters[type];
	return counters;
}

/* Names the process that has the counters, under a lease or through perf. */
static int explain_holder(const struct pmc_lease_request *request,
			  const char *event, int error)
{
	const struct pmc_lease_info *holder = &request->out_holder;
	char wanted[PMC_NAME_SIZE + 32] = "the whole PMU is not free";
	char who[48] = "a process in another pid namespace";
	char held[128];

	pmc_format_counters(pmci_held_counters(holder), held, sizeof(held));
	if (!(request->flags & PMC_LEASE_WHOLE_PMU))
		snprintf(wanted, sizeof(wanted), "no free counter for '%s'",
			 event);
	if (holder->pid)
		snprintf(who, sizeof(who), "pid %u", holder->pid);
	if (request->out_reason == PMC_REASON_PERF)
		return pmci_fail(
			error,
			"%s: perf holds counters %s, for %s (%.*s); ask for less, stop that process, or wait for it to end",
			wanted, held, who, PMC_COMM_SIZE, holder->comm);
	return pmci_fail(
		error,
		"%s: %s (%.*s) holds counters %s under lease %llu; ask for less, wait for it, or have root run 'pmcdev revoke %llu'",
		wanted, who, PMC_COMM_SIZE, holder->comm, held, holder->id,
		holder->id);
}

static int explain_no_fit(int fd, const char *event, int error)
{
	struct pmc_info info = { .size = sizeof(info) };
	char counters[128] = "too few";

	if (!pmci_ioctl(fd, PMC_IOC_INFO, &info))
		pmc_format_counters(info.out_types[0].counters, counters,
				    sizeof(counters));
	return pmci_fail(
		error,
		"no counter is left for '%s' even on a free PMU, whose counters are %s; count fewer events at a time",
		event, counters);
}

struct plain_reason {
	bool about_event; /* @text follows the words "event 'NAME'" */
	const char *text;
};

/* The reasons that need no more than an event's name. */
/* clang-format off */
static const struct plain_reason reasons[] = {
	[PMC_REASON_REQUEST] = { false,
		"the module does not take this target with these flags; check the request against <linux/pmc.h>" },
	[PMC_REASON_LIMIT] = { false,
		"the lease has more events, sets, rows or cgroups than the module allows; ask for fewer" },
	[PMC_REASON_EVENT] = { true,
		"has no mode, an unknown flag or a set out of order; check it against <linux/pmc.h>" },
	[PMC_REASON_NAME] = { true,
		"is not a valid name; use printable ASCII without spaces or '@'" },
	[PMC_REASON_ENCODING] = { true,
		"has an encoding that this CPU does not allow; check it against the CPU's manual" },
	[PMC_REASON_KERNEL_MODE] = { true,
		"counts kernel mode, which needs CAP_PERFMON; count user mode with :u, or run as root" },
	[PMC_REASON_MACHINE_WIDE] = { false,
		"counting CPUs, cgroups or every task needs CAP_PERFMON; count a command or a process of your own, or run as root" },
	[PMC_REASON_LOCKDOWN] = { true,
		"counts kernel mode, which kernel lockdown forbids; count user mode with :u" },
	[PMC_REASON_PRIVILEGED] = { true,
		"needs a counter that is kept for CAP_PERFMON; count fewer events, or run as root" },
	[PMC_REASON_FIRMWARE] = { true,
		"needs a counter that firmware holds; count fewer events, or turn off the firmware's monitoring in its setup" },
	[PMC_REASON_WATCHDOG] = { false,
		"the NMI watchdog has the PMU or a counter that is needed, and the module may not pause it; run 'sudo sysctl kernel.nmi_watchdog=0'" },
	[PMC_REASON_USER_LEASES] = { false,
		"this user has as many leases as one may; end some of those that 'pmcdev info' lists" },
	[PMC_REASON_USER_BYTES] = { false,
		"this user's leases take as much memory as they may; end some, or keep fewer rows of exited tasks" },
	[PMC_REASON_SIDE] = { true,
		"needs a side register, or a value in one, that this CPU does not offer; check it against the CPU's manual (virtual machines seldom have them)" },
	[PMC_REASON_HT_LEAK] = { true,
		"corrupts the counters of the sibling hardware thread on this CPU (errata BJ122, BV98, HSD29); disable Hyper-Threading in the firmware, or accept that with the module parameter allow_ht_leak=1" },
	[PMC_REASON_SHARED] = { true,
		"is not one core's own, so nobody can lease it; count the memory traffic of a socket with memory-traffic" },
	[PMC_REASON_FTRACE] = { false,
		"the module follows mappings by ftrace, which this kernel lacks, has turned off, or makes unreliable by full LTO; run 'sudo sysctl kernel.ftrace_enabled=1'" },
	[PMC_REASON_NO_LEASE] = { false,
		"the lease to view has ended, or does not count every task; choose one that 'pmcdev info' lists with all tasks" },
	[PMC_REASON_VIEWS] = { false,
		"the lease has as many views as it may, from this user or from all; stop a 'pmcdev top', or run as root" },
	[PMC_REASON_GUEST] = { false,
		"a KVM guest with a mediated PMU has the counters; stop that guest, or load KVM with enable_mediated_pmu=0" },
	[PMC_REASON_PAUSE_SLOW] = { false,
		"pausing the NMI watchdog takes too long, as it does while a real-time thread occupies a CPU; run 'sudo sysctl kernel.nmi_watchdog=0' before such threads start" },
	[PMC_REASON_STALLED] = { false,
		"the module gave up waiting for a CPU or a task that is kept from running; try again, or run 'pmcdev doctor' to look for a real-time thread in the way" },
	[PMC_REASON_ROOM] = { true,
		"needs a counter that was to be left to perf or the NMI watchdog; count fewer events, or ask without PMC_LEASE_LEAVE_ROOM" },
	[PMC_REASON_STACKS] = { false,
		"copying a task's stack needs the right to attach to it with ptrace, which kernel.yama.ptrace_scope may withhold; run as root, or ask without PMC_LEASE_STACKS" },
	[PMC_REASON_PERIOD] = { true,
		"has a period or a frequency that is out of range, or sampling flags without one; check it against <linux/pmc.h>" },
};
/* clang-format on */

/* Explains a reason from the table above or, failing that, the errno. */
static int explain_plain(uint32_t reason, const char *event, int error)
{
	if (reason < ARRAY_SIZE(reasons) && reasons[reason].text) {
		if (!reasons[reason].about_event)
			return pmci_fail_literal(error, reasons[reason].text);
		return pmci_fail(error, "event '%s' %s", event,
				 reasons[reason].text);
	}
	if (error == EEXIST)
		return pmci_fail_literal(
			error,
			"this descriptor is a lease already; open the device again for another");
	if (error == ESHUTDOWN)
		return pmci_fail_literal(
			error,
			"an administrator revoked the lease while it was being granted; ask again");
	if (error == EAGAIN)
		return pmci_fail_literal(
			error,
			"the target's threads come and go faster than they can be reached; try again, or stop it with SIGSTOP while you attach");
	if (reason != PMC_REASON_NONE)
		return pmci_fail(
			error,
			"cannot take a lease: %s (reason %u); a newer libpmcdev can say more",
			strerror(error), reason);
	return pmci_fail(error, "cannot take a lease: %s", strerror(error));
}

int pmci_explain_refusal(int fd, const struct pmc_lease_request *request,
			 int error)
{
	uint32_t reason = request->out_reason, index = request->out_index;
	char event[PMC_NAME_SIZE] = "";

	/*
	 * With a reason up to PMC_REASON_LIMIT the module has not read the array
	 * of events, so its address may be invalid.
	 */
	if (reason > PMC_REASON_LIMIT && request->events &&
	    index < request->nr_events)
		memcpy(event, pmci_request_event(request, index)->name,
		       sizeof(event) - 1);

	if ((reason == PMC_REASON_NONE || reason == PMC_REASON_REQUEST ||
	     reason == PMC_REASON_EVENT) &&
	    pmci_explain_old_module(fd, error))
		return -error;

	switch (reason) {
	case PMC_REASON_NO_PMU:
		return pmci_explain_no_pmu();
	case PMC_REASON_CPU:
		return pmci_fail(
			error,
			"CPU %u is offline or absent; choose from /sys/devices/system/cpu/online",
			index);
	case PMC_REASON_NO_TASK:
		return pmci_fail(
			error,
			"no process or thread %u is running; check the id with 'ps -eL'",
			request->pid);
	case PMC_REASON_PTRACE:
		return pmci_fail(
			error,
			"no permission to inspect task %u; count a task that you could ptrace, or run as root",
			request->pid);
	case PMC_REASON_NO_FIT:
		return explain_no_fit(fd, event, error);
	case PMC_REASON_LEASED:
		return explain_holder(request, event, error);
	case PMC_REASON_PERF:
		if (pmci_held_counters(&request->out_holder))
			return explain_holder(request, event, error);
		return explain_perf(error);
	case PMC_REASON_PAUSE_FAILED:
		return pmci_fail(
			error,
			"cannot pause the NMI watchdog: %s; run 'sudo sysctl kernel.nmi_watchdog=0'",
			strerror(error));
	default:
		return explain_plain(reason, event, error);
	}
}
