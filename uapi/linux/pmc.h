/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/pmc.
 *
 * An open file becomes a lease through PMC_IOC_LEASE, once.  The lease owns
 * particular counters on a target until PMC_IOC_RELEASE, PMC_IOC_REVOKE, or
 * the end of the file's last descriptor and mapping.
 *
 * Every request opens with its size.  Structs only grow at the end, and zero
 * in a new field means the earlier behaviour.  Arrays carry the size of their
 * elements for the same reason.  Fields are inputs unless they are named out_
 * or belong to a struct that the module fills.  Reserved fields and unknown
 * flags must be zero.  The layout is the same for 32-bit callers.  Process ids
 * are those of the holder's pid namespace, and 0 for a task outside it.
 *
 * Errors:
 *   ENOTTY      no such command
 *   EINVAL      understood but wrong: too short, reserved field set, bad value
 *   E2BIG       nonzero bytes past the known struct, or a limit passed
 *   EOPNOTSUPP  a flag or value that this module or this CPU does not have
 *   ENODEV      no usable PMU, or no such CPU online
 *   EPERM       a capability is missing, or policy forbids it
 *   EACCES      the caller may not inspect the target
 *   ESRCH       no such task
 *   EBUSY       another lease, perf or the NMI watchdog has the counters
 *   ENOSPC      the events would not fit a free PMU; or a buffer is too small
 *   EDQUOT      a per-user limit is reached
 *   EEXIST      the file is a lease already
 *   ENOENT      the file is not a lease; or no such lease, set or row
 *   ESHUTDOWN   the lease has ended
 *   EAGAIN      the target kept changing; or read() would wait
 *   ETIMEDOUT   a CPU or a task that we needed was kept from running
 *   EFAULT, EINTR, ENOMEM  as for any system call
 */
#ifndef _UAPI_LINUX_PMC_H
#define _UAPI_LINUX_PMC_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMC_DEVICE		"/dev/pmc"

/* Rises with each release that adds to this file.  What is unmarked is level 1. */
#define PMC_ABI_LEVEL		2

#define PMC_MAX_CORE_TYPES	4
#define PMC_MAX_EVENTS		120	/* in a lease, over all its sets */
#define PMC_MAX_SETS		64
#define PMC_MAX_EXITED_ROWS	65536
#define PMC_MIN_SLICE_US	250
#define PMC_MAX_SLICE_US	10000000
#define PMC_MAX_RING_PAGES	16384
#define PMC_MAX_PERIOD		(1ULL << 56)
#define PMC_MAX_FREQUENCY	100000	/* also of all a CPU's samples */
#define PMC_MAX_FRAMES		127	/* in a call chain */
#define PMC_MAX_STACK_SIZE	64000	/* level 2: bytes of stack in a sample */
#define PMC_MAX_CGROUPS		65536	/* level 2: that one lease tells apart */
#define PMC_NAME_SIZE		128	/* an event's name, with its NUL */
#define PMC_COMM_SIZE		16

/* Per user; leases taken with CAP_PERFMON are not limited. */
#define PMC_MAX_USER_LEASES	16384
#define PMC_MAX_USER_BYTES	(256 << 20)	/* records, rows and pages */
#define PMC_MAX_USER_LISTENERS	64
#define PMC_MAX_USER_VIEWS	16	/* of one lease */
#define PMC_MAX_VIEWS		128	/* of one lease, by all such users */

/* Masks of counters: general from bit 0, fixed from 32, side registers from 56. */
#define PMC_FIXED_BASE		32
#define PMC_SIDE_BASE		56
#define PMC_GENERAL(i)		(1ULL << (i))
#define PMC_FIXED(i)		(1ULL << (PMC_FIXED_BASE + (i)))
#define PMC_SIDE(i)		(1ULL << (PMC_SIDE_BASE + (i)))
#define PMC_ALL_GENERAL		0xffffffffULL
#define PMC_ALL_FIXED		(0xffffULL << PMC_FIXED_BASE)

#define PMC_IOC_TYPE		0xbc

/**
 * struct pmc_core_type - the PMU of one kind of core
 * @id: CPUID leaf 0x1A's EAX on a hybrid CPU, else 0
 * @nr_cpus: CPUs of this kind that have been online
 * @counters: the counters that exist and are sound
 * @firmware: those that firmware held when the module last took the PMU
 * @privileged: those kept for CAP_PERFMON
 * @config_mask: the bits allowed in &pmc_encoding.config
 * @arch_events: Intel's architectural events; a set bit means present, in
 *	the order of CPUID leaf 0xA's EBX
 * @general_width: bits in a general-purpose counter
 * @fixed_width: bits in a fixed counter
 * @sides: the side registers that exist: PMC_SIDE() 0 and 1 serve off-core
 *	events, and 2 front-end ones
 */
struct pmc_core_type {
	__u32 id;
	__u32 nr_cpus;
	__aligned_u64 counters;
	__aligned_u64 firmware;
	__aligned_u64 privileged;
	__aligned_u64 config_mask;
	__u32 arch_events;
	__u16 general_width;
	__u16 fixed_width;
	__aligned_u64 sides;
	__aligned_u64 reserved;
};

#define PMC_VENDOR_NONE		0
#define PMC_VENDOR_INTEL	1
#define PMC_VENDOR_AMD		2

#define PMC_INFO_OWNED		(1U << 0)	/* the module has the PMU now */
#define PMC_INFO_PAUSED_WATCHDOG (1U << 1)	/* and paused the watchdog */
#define PMC_INFO_PROC_PID	(1U << 2)	/* /proc/<pid>/pmc exists */
#define PMC_INFO_RDPMC		(1U << 3)	/* the caller may map a page */
#define PMC_INFO_PRIVILEGED	(1U << 4)	/* the caller has CAP_PERFMON */
#define PMC_INFO_HYPERVISOR	(1U << 5)	/* this is a virtual machine */
#define PMC_INFO_SERVES_PERF	(1U << 6)	/* perf works beside leases; level 2 */

/**
 * struct pmc_info - PMC_IOC_INFO: the module and the hardware; needs no lease
 * @size: sizeof(struct pmc_info)
 * @flags: none yet
 * @out_abi_level: the module's PMC_ABI_LEVEL
 * @out_state: PMC_INFO_*
 * @out_vendor: PMC_VENDOR_*
 * @out_family: the CPU's family
 * @out_model: the CPU's model
 * @out_version: Intel's architectural version; on AMD 2 with PerfMonV2, else 1
 * @out_nr_leases: leases in force
 * @out_nr_types: valid entries of @out_types; 0 means that there is no PMU
 * @out_types: fixed while the module is loaded; indexes &pmc_event.encoding
 */
struct pmc_info {
	__u32 size;
	__u32 flags;
	__u32 out_abi_level;
	__u32 out_state;
	__u32 out_vendor;
	__u32 out_family;
	__u32 out_model;
	__u32 out_version;
	__u32 out_nr_leases;
	__u32 out_nr_types;
	struct pmc_core_type out_types[PMC_MAX_CORE_TYPES];
};

#define PMC_IOC_INFO		_IO(PMC_IOC_TYPE, 0x00)

/**
 * struct pmc_encoding - an event on one kind of core
 * @config: the selector's event, unit mask, edge, invert and counter mask
 *	bits.  A fixed counter ignores the first two and allows no others
 * @counters: the counters that can count it; 0 if this kind of core cannot
 * @side: for an off-core or front-end event, the value of its side register;
 *	otherwise 0.  The module chooses between the off-core registers, and
 *	changes the event number to match
 *
 * An event that needs a pair of counters, as FLOPs on AMD's Zen do, gets an
 * even one of @counters and owns the next as well.
 */
struct pmc_encoding {
	__aligned_u64 config;
	__aligned_u64 counters;
	__aligned_u64 side;
};

#define PMC_EVENT_USER		(1U << 0)	/* count in user mode */
#define PMC_EVENT_KERNEL	(1U << 1)	/* in kernel mode: CAP_PERFMON */
/* These need a period. */
#define PMC_EVENT_FREQUENCY	(1U << 2)	/* it is in samples a second */
#define PMC_EVENT_JITTER	(1U << 3)	/* vary it by up to an eighth */
#define PMC_EVENT_CALLCHAIN	(1U << 4)	/* follow frame pointers */
#define PMC_EVENT_THRESHOLD	(1U << 5)	/* no samples: see read() below */

/* As &pmc_event.set: the event counts whichever set does. */
#define PMC_SET_EVERY		0xffffffffU

/**
 * struct pmc_event - one thing to count
 * @name: its label in /proc: printable ASCII without space or '@', not empty
 * @flags: PMC_EVENT_*; at least one mode
 * @set: its event set.  Sets are numbered from 0 without gaps, and events
 *	come in the order of their sets.  One set counts at a time.  Events
 *	with PMC_SET_EVERY can stand anywhere
 * @encoding: by core type; entries past the last type are ignored
 * @period: if not 0, each task or CPU is sampled every so many events.  The
 *	count stays exact
 */
struct pmc_event {
	char name[PMC_NAME_SIZE];
	__u32 flags;
	__u32 set;
	struct pmc_encoding encoding[PMC_MAX_CORE_TYPES];
	__aligned_u64 period;
};

#define PMC_TARGET_THREAD	0	/* one thread, wherever it runs */
#define PMC_TARGET_PROCESS	1	/* its threads, present and future */
#define PMC_TARGET_ALL_TASKS	2	/* each task apart: CAP_PERFMON */
#define PMC_TARGET_CPUS		3	/* each CPU apart: CAP_PERFMON */
#define PMC_TARGET_VIEW		4	/* level 2: see struct pmc_lease_request */

/* Begin started, on set 0.  Otherwise the lease waits for PMC_IOC_START. */
#define PMC_LEASE_START		(1U << 0)
/* A thread's or process's future descendants are counted too. */
#define PMC_LEASE_INHERIT	(1U << 1)
/* A task counts, while the lease is started, only from its next exec on. */
#define PMC_LEASE_ON_EXEC	(1U << 2)
/* Own every counter on the target, used or not. */
#define PMC_LEASE_WHOLE_PMU	(1U << 3)
/* /proc/<pid>/pmc shows kernel-mode counts without CAP_PERFMON. */
#define PMC_LEASE_PUBLISH	(1U << 4)
/* Each task or CPU takes the sets in turn, by its own running time. */
#define PMC_LEASE_ROTATE	(1U << 5)
/* The rings also get the target's forks, exits, names and mappings of code. */
#define PMC_LEASE_TRACK		(1U << 6)
/*
 * Only tell whether the events would fit now, and in out_holder.counters
 * where.  The file does not become a lease, and the PMU is not taken.
 */
#define PMC_LEASE_DRY_RUN	(1U << 7)
/*
 * Level 2.  The lease is released when the process exits or execs, whoever has
 * the file.  For PMC_TARGET_PROCESS with pid 0, without INHERIT and ON_EXEC.
 */
#define PMC_LEASE_BOUND		(1U << 8)
/* Level 2.  Every-task leases and views: a row at each change of cgroup. */
#define PMC_LEASE_MOVES		(1U << 9)
/*
 * Level 2.  The grant and a mapping of the page wait for other CPUs and callers for
 * less than a second between them, not 30 seconds, before they fail with ETIMEDOUT.
 * The first use of PMC_LEASE_TRACK, and the target's exec, can still take longer.
 */
#define PMC_LEASE_PROMPT	(1U << 10)
/*
 * Level 2.  Leave the NMI watchdog its counter, and perf a general counter on each
 * kind of core that has four or more.  For a caller that can make do with fewer
 * events at a time.  It has no effect without PMC_INFO_SERVES_PERF, or with
 * PMC_LEASE_WHOLE_PMU.
 */
#define PMC_LEASE_LEAVE_ROOM	(1U << 11)
/*
 * Level 2.  A sample with a call chain also gets a struct pmc_stack.  That shows
 * the task's memory, so it needs CAP_PERFMON or the right to attach to the target
 * with ptrace.  A child that the caller has forked, and in which neither has run
 * another program since, needs no more than counting does.
 */
#define PMC_LEASE_STACKS	(1U << 12)
/*
 * Level 2.  With PMC_LEASE_TRACK, poll() gives POLLIN as soon as code is mapped,
 * so that the holder can open its file before that or the process is gone.
 */
#define PMC_LEASE_WAKE_ON_MAP	(1U << 13)

/* Why a lease was refused.  [n] marks those that set out_index. */
#define PMC_REASON_NONE		0	/* errno says it all */
#define PMC_REASON_NO_PMU	1	/* ENODEV */
#define PMC_REASON_REQUEST	2	/* EINVAL, EOPNOTSUPP: target or flags */
#define PMC_REASON_LIMIT	3	/* E2BIG: events, sets, rows or cgroups */
#define PMC_REASON_EVENT	4	/* EINVAL, EOPNOTSUPP: flags, set [event] */
#define PMC_REASON_NAME		5	/* EINVAL [event] */
#define PMC_REASON_ENCODING	6	/* EINVAL, EOPNOTSUPP [event] */
#define PMC_REASON_CPU		7	/* ENODEV: absent or offline [CPU] */
#define PMC_REASON_NO_TASK	8	/* ESRCH */
#define PMC_REASON_PTRACE	9	/* EACCES */
#define PMC_REASON_KERNEL_MODE	10	/* EPERM: needs CAP_PERFMON [event] */
#define PMC_REASON_MACHINE_WIDE	11	/* EPERM: needs CAP_PERFMON */
#define PMC_REASON_LOCKDOWN	12	/* EPERM: kernel lockdown [event] */
#define PMC_REASON_PRIVILEGED	13	/* EPERM: counters kept back [event] */
#define PMC_REASON_NO_FIT	14	/* ENOSPC: not on a free PMU [event] */
#define PMC_REASON_FIRMWARE	15	/* ENOSPC: but for firmware [event] */
#define PMC_REASON_LEASED	16	/* EBUSY: see out_holder [event] */
#define PMC_REASON_PERF		17	/* EBUSY: perf or KVM; see out_holder */
#define PMC_REASON_WATCHDOG	18	/* EBUSY: it may not be paused */
#define PMC_REASON_USER_LEASES	19	/* EDQUOT */
#define PMC_REASON_USER_BYTES	20	/* EDQUOT */
#define PMC_REASON_SIDE		21	/* EINVAL, EOPNOTSUPP: side value [event] */
#define PMC_REASON_HT_LEAK	22	/* EPERM: corrupts the sibling's [event] */
#define PMC_REASON_SHARED	23	/* EOPNOTSUPP: not a core's own [event] */
#define PMC_REASON_PERIOD	24	/* EINVAL [event] */
#define PMC_REASON_FTRACE	25	/* EOPNOTSUPP: tracking needs ftrace */
#define PMC_REASON_NO_LEASE	26	/* ENOENT: none to view; level 2 */
#define PMC_REASON_VIEWS	27	/* EDQUOT: too many of it; level 2 */
#define PMC_REASON_GUEST	28	/* EBUSY: a KVM guest has the PMU; level 2 */
#define PMC_REASON_PAUSE_FAILED	29	/* the watchdog's own errno; level 2 */
#define PMC_REASON_PAUSE_SLOW	30	/* ETIMEDOUT: the watchdog; level 2 */
#define PMC_REASON_STALLED	31	/* ETIMEDOUT: anything else; level 2 */
#define PMC_REASON_ROOM		32	/* ENOSPC: but for LEAVE_ROOM [event]; level 2 */
#define PMC_REASON_STACKS	33	/* EACCES: no right to attach; level 2 */

/* A number is exact while none of PMC_STATUS_INEXACT is set. */
#define PMC_STATUS_INCOMPLETE	(1U << 0)	/* a task was not followed */
#define PMC_STATUS_DISTURBED	(1U << 1)	/* by a foreign write, or a guest */
#define PMC_STATUS_REVOKED	(1U << 2)	/* an administrator ended it */
#define PMC_STATUS_PARTIAL	(1U << 3)	/* ran on a CPU left out */
#define PMC_STATUS_INEXACT	0xffffU
#define PMC_STATUS_ENDED	(1U << 16)	/* released or revoked */
#define PMC_STATUS_EXITED	(1U << 17)	/* this row's task is gone */
#define PMC_STATUS_THROTTLED	(1U << 18)	/* a period had to be lengthened */
#define PMC_STATUS_NO_RDPMC	(1U << 19)	/* level 2: see struct pmc_page */
#define PMC_STATUS_MOVED	(1U << 20)	/* level 2: its task left this cgroup */

/**
 * struct pmc_lease_info - a lease as others see it; the module fills it
 * @id: unique while the module is loaded, from 1
 * @counters: what it owns, by core type
 * @target: PMC_TARGET_*
 * @flags: PMC_LEASE_*
 * @status: PMC_STATUS_*
 * @target_pid: the thread or process, in the asker's namespace
 * @pid: the process that took the lease, in the asker's namespace
 * @uid: its effective user, in the asker's namespace
 * @nr_events: events in all its sets
 * @nr_members: the live tasks, or the CPUs, that it counts
 * @comm: the holder's command name
 */
struct pmc_lease_info {
	__aligned_u64 id;
	__aligned_u64 counters[PMC_MAX_CORE_TYPES];
	__u32 target;
	__u32 flags;
	__u32 status;
	__u32 target_pid;
	__u32 pid;
	__u32 uid;
	__u32 nr_events;
	__u32 nr_members;
	char comm[PMC_COMM_SIZE];
	__aligned_u64 reserved[5];
};

/**
 * struct pmc_lease_request - PMC_IOC_LEASE: take counters, all or none
 * @size: sizeof(struct pmc_lease_request)
 * @flags: PMC_LEASE_*
 * @target: PMC_TARGET_*
 * @pid: the thread, or any thread of the process; 0 is the caller.  Must be
 *	0 for the machine-wide targets
 * @events: address of an array of &struct pmc_event
 * @nr_events: its length, at least 1
 * @event_size: sizeof(struct pmc_event)
 * @cpus: machine-wide targets only: address of a bitmap, CPU n being bit
 *	n % 8 of byte n / 8.  0 means every CPU but the nohz_full ones.  A CPU
 *	lease has those that are online; if another comes, its total has
 *	PMC_STATUS_PARTIAL
 * @viewed: for a view, in place of @cpus: the id of an every-task lease
 * @cpus_size: the bytes of @cpus
 * @max_exited: rows of exited or moved tasks to keep until they are read.  Their
 *	counts enter the total whether or not there is room for the row
 * @out_reason: PMC_REASON_*, also on failure
 * @out_index: the event or CPU that the reason is about
 * @out_holder: on success this lease; with PMC_REASON_LEASED one in the way.
 *	With PMC_REASON_PERF it is zero if perf had the PMU first.  Otherwise its
 *	id is 0, its counters are all that perf holds, and its pid, uid and comm
 *	are those of a process whose event is in the way; @out_index is then set
 * @slice_us: with PMC_LEASE_ROTATE, the mean length of a set's turn; 0 is 2 ms
 * @stack_size: with PMC_LEASE_STACKS, the most bytes of stack in a sample: a
 *	multiple of 8, up to PMC_MAX_STACK_SIZE.  Otherwise 0
 * @reserved: level 1's name for @stack_size
 * @cgroups: level 2, with PMC_LEASE_MOVES: address of an array of 64-bit ids of
 *	cgroups in the unified hierarchy, in rising order; or 0
 * @nr_cgroups: its length
 *
 * Two leases may not own the same counter if their targets can be on one CPU
 * at one time.  What is granted is never evicted or time-shared.  A refused
 * file can ask again.
 *
 * With @cgroups, a task belongs to the nearest of them that it is in or below, and
 * that is the cgroup in its rows.  A task that is in none gives no samples, and no
 * row but the one that ends that stay, whose cgroup is 0.  The total is still that
 * of every task.  Such a lease cannot be viewed.
 *
 * With PMC_TARGET_VIEW the file takes no counters, but reads the rows of another
 * lease, and has its own queue of them.  It needs no capability.  The only
 * inputs are @viewed, @max_exited and PMC_LEASE_MOVES.  Without CAP_PERFMON, it
 * lacks the events of kernel mode unless they are published, and has only the
 * processes that the reader may inspect; for a task that has exited, that is the
 * answer of the last read about it or its ancestor.  @out_holder is the viewed
 * lease, with the view's number of events.  A view is not listed, cannot be
 * started, stopped or mapped, and ends with the viewed lease.
 */
__extension__ struct pmc_lease_request {
	__u32 size;
	__u32 flags;
	__u32 target;
	__u32 pid;
	__aligned_u64 events;
	__u32 nr_events;
	__u32 event_size;
	union {
		__aligned_u64 cpus;
		__aligned_u64 viewed;
	};
	__u32 cpus_size;
	__u32 max_exited;
	__u32 out_reason;
	__u32 out_index;
	struct pmc_lease_info out_holder;
	__u32 slice_us;
	union {
		__u32 stack_size;
		__u32 reserved;
	};
	__aligned_u64 cgroups;
	__aligned_u64 nr_cgroups;
};

#define PMC_IOC_LEASE		_IO(PMC_IOC_TYPE, 0x01)

/*
 * These three take 0 as their argument, and have taken effect on every CPU
 * when they return.  A released lease can still be read.
 */
#define PMC_IOC_RELEASE		_IO(PMC_IOC_TYPE, 0x02)
#define PMC_IOC_START		_IO(PMC_IOC_TYPE, 0x03)
#define PMC_IOC_STOP		_IO(PMC_IOC_TYPE, 0x04)

#define PMC_SELECT_START	(1U << 0)	/* and start, if stopped */

/**
 * struct pmc_select_request - PMC_IOC_SELECT: choose the set that counts
 * @size: sizeof(struct pmc_select_request)
 * @flags: PMC_SELECT_*
 * @set: the set, for the whole target.  The others keep their counts.  A lease
 *	that rotates refuses with EINVAL
 * @reserved: 0
 */
struct pmc_select_request {
	__u32 size;
	__u32 flags;
	__u32 set;
	__u32 reserved;
};

#define PMC_IOC_SELECT		_IO(PMC_IOC_TYPE, 0x05)

/**
 * struct pmc_row - a task, a CPU or a total; the module fills it
 * @id: tells the rows of a lease apart when thread ids recur; 0 for the total
 * @status: PMC_STATUS_*.  A task's row is not incomplete for another's sake
 * @cpu: the CPU, or where the task last counted; -1 if none
 * @pid: the task's process; 0 for a CPU or the total
 * @tid: the task
 * @cgroup: the id of its cgroup in the unified hierarchy
 * @comm: its command name
 * @time_enabled: nanoseconds that it ran while the lease was started
 * @switches: times that it left a CPU meanwhile.  Tasks only, as are the next
 * @migrations: times that it resumed on another CPU
 * @faults: its page faults, minor and major
 */
struct pmc_row {
	__aligned_u64 id;
	__u32 status;
	__s32 cpu;
	__u32 pid;
	__u32 tid;
	__aligned_u64 cgroup;
	char comm[PMC_COMM_SIZE];
	__aligned_u64 time_enabled;
	__aligned_u64 switches;
	__aligned_u64 migrations;
	__aligned_u64 faults;
};

/**
 * struct pmc_value - one event of a row; the module fills it
 * @count: events counted, never scaled
 * @time_running: the part of &pmc_row.time_enabled that it was on a counter
 */
struct pmc_value {
	__aligned_u64 count;
	__aligned_u64 time_running;
};

/**
 * struct pmc_spread - how an event varied between its turns; the module fills it
 * @time_eligible: the part of &pmc_row.time_enabled spent on cores that have
 *	the event.  Scale a count to this, and no further
 * @slices: its turns that have ended; 0 unless it rotates
 * @cc: over those, the sum of count * count: the low word, then the high
 * @ct: of count * nanoseconds
 * @tt: of nanoseconds * nanoseconds
 *
 * Every field can be added over rows, and subtracted between two reads.  So that
 * this holds where tasks share a turn, it counts as a slice of only one, and each
 * task's part is in the three sums as often as it would fit into the turn.
 */
struct pmc_spread {
	__aligned_u64 time_eligible;
	__aligned_u64 slices;
	__aligned_u64 cc[2];
	__aligned_u64 ct[2];
	__aligned_u64 tt[2];
};

#define PMC_READ_TOTAL		0	/* one record: the whole target */
#define PMC_READ_THREAD		1	/* one record: the calling thread */
#define PMC_READ_ROWS		2	/* the total, then each task or CPU */

/**
 * struct pmc_read_request - PMC_IOC_READ: the counts, as of now
 * @size: sizeof(struct pmc_read_request)
 * @scope: PMC_READ_*
 * @row_size: sizeof(struct pmc_row)
 * @value_size: sizeof(struct pmc_value)
 * @buffer: address for the records.  Each is a row followed by one value for
 *	each event of the lease, and then one spread for each
 * @buffer_size: its bytes
 * @out_nr_records: records written; with ENOSPC, records needed
 * @out_lost: rows that found the queue full or no memory, since the grant
 * @spread_size: sizeof(struct pmc_spread), or 0 for no spreads
 * @reserved: 0
 *
 * PMC_READ_ROWS hands over the row of an exited task once, with
 * PMC_STATUS_EXITED, and consumes nothing when it fails.
 *
 * With PMC_LEASE_MOVES it also hands over a row for each move to another cgroup,
 * with PMC_STATUS_MOVED, the task's id, the cgroup that it left and its counts up
 * to then.  A task's rows come in the order of time, and its counts run on: what
 * a row has gained over the one before belongs to that row's cgroup.
 *
 * A view takes only PMC_READ_ROWS.  Its total has no counts, but the status; and
 * as its id the highest so far, so that a newborn task can be told from an older
 * one that the reader has only now been allowed to see.
 *
 * poll() gives POLLPRI while the queue of those rows is at least half full,
 * and POLLHUP once the lease has ended or its last task has exited.
 */
struct pmc_read_request {
	__u32 size;
	__u32 scope;
	__u32 row_size;
	__u32 value_size;
	__aligned_u64 buffer;
	__u32 buffer_size;
	__u32 out_nr_records;
	__aligned_u64 out_lost;
	__u32 spread_size;
	__u32 reserved;
};

#define PMC_IOC_READ		_IO(PMC_IOC_TYPE, 0x06)

/**
 * struct pmc_list_request - PMC_IOC_LIST: the leases in force; needs no lease
 * @size: sizeof(struct pmc_list_request)
 * @flags: none yet
 * @leases: address of an array of &struct pmc_lease_info, filled by rising id
 * @capacity: its length
 * @out_nr_leases: leases in force.  If there are more than @capacity, the
 *	call still succeeds, with the oldest
 */
struct pmc_list_request {
	__u32 size;
	__u32 flags;
	__aligned_u64 leases;
	__u32 capacity;
	__u32 out_nr_leases;
};

#define PMC_IOC_LIST		_IO(PMC_IOC_TYPE, 0x07)

/**
 * struct pmc_revoke_request - PMC_IOC_REVOKE: end any lease; CAP_SYS_ADMIN
 * @size: sizeof(struct pmc_revoke_request)
 * @flags: none yet
 * @id: the lease.  Its holder keeps the counts, with PMC_STATUS_REVOKED.  If it
 *	is still being granted, its PMC_IOC_LEASE fails with ESHUTDOWN instead
 */
struct pmc_revoke_request {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
};

#define PMC_IOC_REVOKE		_IO(PMC_IOC_TYPE, 0x08)

/**
 * struct pmc_events_request - PMC_IOC_EVENTS: what a lease counts; needs none
 * @size: sizeof(struct pmc_events_request)
 * @flags: none yet
 * @id: a lease in force.  Without CAP_PERFMON, a machine-wide one
 * @events: address of an array of &struct pmc_event, to be filled
 * @capacity: its length; ENOSPC if less than &pmc_lease_info.nr_events
 * @event_size: sizeof(struct pmc_event)
 */
struct pmc_events_request {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 events;
	__u32 capacity;
	__u32 event_size;
};

#define PMC_IOC_EVENTS		_IO(PMC_IOC_TYPE, 0x09)

/**
 * struct pmc_slot - one event of a mapped page
 * @offset: the count when the counter read @start
 * @start: see @offset
 * @mask: the counter's width, as a mask; 0 while the event is not counting
 * @index: for rdpmc; always one that does not fault
 * @reserved: ignore it
 */
struct pmc_slot {
	__aligned_u64 offset;
	__aligned_u64 start;
	__aligned_u64 mask;
	__u32 index;
	__u32 reserved;
};

/**
 * struct pmc_page - a thread's own counts, without a system call
 * @sequence: changes whenever a read that is under way has to start again
 * @status: the lease's PMC_STATUS_*
 * @nr_events: entries in @slots
 * @reserved: ignore it
 * @slots: in the order of the lease's events
 *
 * mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) maps the page of the calling
 * thread, and only that thread may use it:
 *
 *	do {
 *		seq = page->sequence;
 *		count = s->offset + ((rdpmc(s->index) - s->start) & s->mask);
 *	} while (page->sequence != seq);
 *
 * Only the compiler needs barriers, since the page changes on the thread's
 * own CPU.  The process may use rdpmc for as long as it has a mapping, even
 * after the lease has ended.  A forked child gets neither.
 *
 * If the administrator takes rdpmc away meanwhile, the module stands in for
 * the instruction, slowly, and sets PMC_STATUS_NO_RDPMC in @status.  The thread
 * should then go on with PMC_READ_THREAD.
 *
 * mmap() gives ENOENT if the lease does not count the calling thread, EPERM
 * if rdpmc is forbidden, EOPNOTSUPP if the lease has a counter that some kind
 * of core lacks, ETIMEDOUT if a real-time thread keeps the module off a CPU,
 * and EDQUOT at the memory limit.  PMC_READ_THREAD returns the same numbers.
 */
__extension__ struct pmc_page {
	__u32 sequence;
	__u32 status;
	__u32 nr_events;
	__u32 reserved[13];
	struct pmc_slot slots[];
};

/**
 * struct pmc_ring - the first page of one CPU's samples
 * @head: bytes ever written.  Load it with acquire ordering
 * @lost_samples: samples that found this ring full
 * @lost_others: other entries that did
 * @reserved: ignore it
 * @tail: bytes ever consumed.  The reader stores it with release ordering
 *
 * mmap(NULL, (1 + n) * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
 * PMC_RING_OFFSET(cpu)) makes the ring, once for each CPU; n is a power of 2.
 * An entry is at 4096 + tail % (n * 4096), and never wraps.  Map every possible
 * CPU's before starting: a CPU without a ring adds its losses to another's.
 * mmap() gives ENODEV past the last possible CPU, and EEXIST the second time.
 *
 * poll() gives POLLIN while a ring is at least a quarter full, or thresholds
 * have been passed.  read() of 8 bytes waits for the latter, unless O_NONBLOCK,
 * and returns how many since the last; it returns 0 once the lease has ended.
 */
struct pmc_ring {
	__aligned_u64 head;
	__aligned_u64 lost_samples;
	__aligned_u64 lost_others;
	__aligned_u64 reserved[5];
	__aligned_u64 tail;
};

#define PMC_RING_OFFSET(cpu)	(((__u64)(cpu) + 1) << 28)

#define PMC_ENTRY_PAD		0	/* only type and size are valid */
#define PMC_ENTRY_SAMPLE	1	/* struct pmc_sample */
#define PMC_ENTRY_MAP		2	/* struct pmc_map_entry */
#define PMC_ENTRY_FORK		3	/* struct pmc_task_entry, as are the rest */
#define PMC_ENTRY_EXEC		4	/* comes before the new mappings */
#define PMC_ENTRY_RENAME	5
#define PMC_ENTRY_EXIT		6

/**
 * struct pmc_entry - how each entry of a ring begins.  Skip unknown types
 * @type: PMC_ENTRY_*
 * @size: its bytes, a multiple of 8
 * @tail: where its frames or path begin, in bytes from its start
 * @flags: PMC_SAMPLE_*
 * @pid: the process that it is about
 * @tid: the task
 * @time: CLOCK_MONOTONIC, in nanoseconds
 */
struct pmc_entry {
	__u16 type;
	__u16 size;
	__u16 tail;
	__u16 flags;
	__u32 pid;
	__u32 tid;
	__aligned_u64 time;
};

#define PMC_SAMPLE_KERNEL	(1U << 0)	/* @ip is the kernel's */
#define PMC_SAMPLE_THROTTLED	(1U << 1)	/* @period is longer than asked */
#define PMC_SAMPLE_STACK	(1U << 2)	/* level 2: see struct pmc_stack */

/**
 * struct pmc_sample - where a task was when a period ended
 * @entry: its frames are 64-bit addresses, innermost first, and begin with @ip
 * @ip: never the kernel's for an event that counts only in user mode
 * @period: the events that it stands for.  Those after the period's end belong
 *	to the next sample
 * @cpu: the CPU
 * @event: the event's index in the lease
 * @nr_kernel: the kernel's frames, which come first
 * @nr_user: the task's own
 */
struct pmc_sample {
	struct pmc_entry entry;
	__aligned_u64 ip;
	__aligned_u64 period;
	__u32 cpu;
	__u16 event;
	__u8 nr_kernel;
	__u8 nr_user;
};

/* In the order of DWARF: ax, dx, cx, bx, si, di, bp, sp, r8 to r15, and ip. */
#define PMC_NR_REGISTERS	17

#define PMC_STACK_32_BIT	(1U << 0)	/* the task was running 32-bit code */
#define PMC_STACK_WHOLE		(1U << 1)	/* @bytes end where the stack begins */

/**
 * struct pmc_stack - level 2: a task's state in user mode, for an unwinder
 * @registers: as they were at the sample, or when the task entered the kernel
 * @flags: PMC_STACK_*
 * @size: of @bytes, a multiple of 8
 * @bytes: the memory from the stack pointer up.  With PMC_STACK_WHOLE, a page that
 *	was not present reads as zeros; otherwise the first such page is the end
 *
 * It follows the frames of a sample that has PMC_SAMPLE_STACK.  A task that is
 * starting a program or exiting has no stack, and no frames of its own either.  A
 * sample keeps its frames but goes without the stack if that would take the last
 * eighth of the ring, if the task is just entering or leaving the kernel, or if it is
 * not dumpable and the lease was taken without CAP_PERFMON.
 */
struct pmc_stack {
	__aligned_u64 registers[PMC_NR_REGISTERS];
	__u32 flags;
	__u32 size;
	__u8 bytes[];
};

/**
 * struct pmc_map_entry - a mapping has been made, or made executable
 * @entry: its path ends with a NUL; it is "[vdso]" or "//anon" without a file
 * @start: the first address
 * @length: in bytes
 * @offset: in the file
 * @inode: the file's
 * @major: its device
 * @minor: see @major
 */
struct pmc_map_entry {
	struct pmc_entry entry;
	__aligned_u64 start;
	__aligned_u64 length;
	__aligned_u64 offset;
	__aligned_u64 inode;
	__u32 major;
	__u32 minor;
};

/**
 * struct pmc_task_entry - a task has begun, ended or changed its name
 * @entry: for a fork, about the child
 * @parent_pid: for a fork, the process that made it; otherwise 0
 * @parent_tid: and the task
 * @comm: its command name now
 */
struct pmc_task_entry {
	struct pmc_entry entry;
	__u32 parent_pid;
	__u32 parent_tid;
	char comm[PMC_COMM_SIZE];
};

/*
 * Notifications, by generic netlink.
 *
 * A socket sends PMC_CMD_SUBSCRIBE and from then on receives the other
 * commands as unicasts.  With CAP_PERFMON it hears of every lease; without,
 * of those taken by a dumpable process without capabilities, of its own user,
 * group and user namespace.  Ids are in the subscriber's namespaces.  A message
 * that finds the socket full is dropped, with ENOBUFS, and counted in
 * PMC_ATTR_LOST; subscribing again changes the topics and fetches that count.
 */
#define PMC_GENL_NAME		"pmc"
#define PMC_GENL_VERSION	1

#define PMC_TOPIC_LEASES	(1U << 0)	/* granted, released, disturbed */
#define PMC_TOPIC_EXITS		(1U << 1)

enum {
	PMC_CMD_UNSPEC,
	PMC_CMD_SUBSCRIBE,	/* TOPICS, 0 to leave; the reply has LOST */
	PMC_CMD_GRANTED,	/* LOST, LEASE */
	PMC_CMD_RELEASED,	/* LOST, LEASE; its status tells if revoked */
	PMC_CMD_DISTURBED,	/* LOST, LEASE */
	PMC_CMD_EXIT,		/* LOST, LEASE, ROW; NAME, FLAGS, VALUE by event */
};

enum {
	PMC_ATTR_UNSPEC,
	PMC_ATTR_PAD,
	PMC_ATTR_TOPICS,	/* u32: PMC_TOPIC_* */
	PMC_ATTR_LOST,		/* u64: messages dropped since subscribing */
	PMC_ATTR_LEASE,		/* struct pmc_lease_info */
	PMC_ATTR_ROW,		/* struct pmc_row */
	PMC_ATTR_NAME,		/* string */
	PMC_ATTR_VALUE,		/* struct pmc_value */
	PMC_ATTR_FLAGS,		/* u32: PMC_EVENT_* */
	__PMC_ATTR_END,
};

#define PMC_ATTR_MAX		(__PMC_ATTR_END - 1)

#endif /* _UAPI_LINUX_PMC_H */
