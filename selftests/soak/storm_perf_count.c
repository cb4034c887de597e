// SPDX-License-Identifier: GPL-2.0
/*
 * Counting a known loop with perf. Whoever has the PMU, the counts must be
 * those that the kernel's own driver gave before the storm.
 */
#include "storm_perf.h"

#define RING_PAGES 8
#define RING_SIZE (RING_PAGES * 4096)
#define MOST_OVERHEAD 100

/* What a run counts beyond its loops: by whether it forks, and is of branches. */
static uint64_t overheads[2][2];

struct perf_event_attr perf_describe(bool branches)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.config = branches ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS :
				     PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
	};
}

/* @era is what @counter, which is odd during an outage, read earlier. */
static bool outage_since(const atomic_uint *counter, unsigned int era)
{
	return era % 2 || *counter != era;
}

bool perf_add(struct perf_set *set, struct perf_event_attr attr)
{
	unsigned int era = board->hotplugs;
	bool member = set->grouped && set->nr;
	int fd, err;

	attr.disabled = !member;
	attr.inherit = set->inherited;
	fd = syscall(SYS_perf_event_open, &attr, set->cpu < 0 ? 0 : -1,
		     set->cpu, member ? set->at[0].fd : -1, 0);
	err = errno;
	if (fd >= 0) {
		set->at[set->nr++] = (struct perf_event){
			.fd = fd,
			.branches = attr.config != PERF_COUNT_HW_INSTRUCTIONS,
			.pinned = attr.pinned,
		};
		return true;
	}
	if (err == EBUSY)
		tally(PERF_REFUSED);
	else
		CHECK((err == EINVAL && member) ||
			      (err == ENODEV && set->cpu >= 0 &&
			       outage_since(&board->hotplugs, era)),
		      "perf was refused: %s", strerror(err));
	return false;
}

static sigset_t sample_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	return signals;
}

/* The signal stays blocked, since a handler's instructions would count. */
void perf_map_ring(struct perf_set *set)
{
	sigset_t signals = sample_signal();
	int fd = set->at[0].fd;

	set->ring = mmap(NULL, 4096 + RING_SIZE, PROT_READ | PROT_WRITE,
			 MAP_SHARED, fd, 0);
	CHECK(set->ring != MAP_FAILED, "cannot map perf's ring: %m");
	MUST(!sigprocmask(SIG_BLOCK, &signals, NULL));
	sigtimedwait(&signals, NULL, &(struct timespec){});
	MUST(!fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETFL, O_ASYNC));
}

/* The first goes first, so that a group loses its leader. */
void perf_close(struct perf_set *set)
{
	for (unsigned int i = 0; i < set->nr; i++)
		close(set->at[i].fd);
	if (set->ring)
		munmap(set->ring, 4096 + RING_SIZE);
}

/*
 * Starts the events, runs the loop and stops them, with no instruction of the
 * compiler's in between. If they are inherited, a child runs the loop too.
 */
static void run_loop(const struct perf_set *set, unsigned long length)
{
	bool one_switch = set->grouped || set->nr == 1;
	long number = one_switch ? SYS_ioctl : SYS_prctl;
	long first = one_switch ? set->at[0].fd : PR_TASK_PERF_EVENTS_ENABLE;
	long last = one_switch ? set->at[0].fd : PR_TASK_PERF_EVENTS_DISABLE;
	long forks = set->inherited, child = 1;

	__asm__ volatile(
		"mov %[number], %%rax; mov %[first], %%rdi\n"
		"mov %[enable], %%esi; xor %%edx, %%edx; syscall\n"
		"test %[forks], %[forks]; jz 1f\n"
		"mov %[fork], %%eax; syscall; mov %%rax, %[child]\n"
		"1: sub $2, %[length]; jnz 1b\n"
		"test %[forks], %[forks]; jz 3f\n"
		"mov %[child], %%rdi; test %%rdi, %%rdi; jnz 2f\n"
		"mov %[exit], %%eax; syscall\n"
		"2: xor %%esi, %%esi; xor %%r10d, %%r10d\n"
		"mov %[wait], %%eax; syscall\n"
		"3: mov %[number], %%rax; mov %[last], %%rdi\n"
		"mov %[disable], %%esi; syscall"
		: [length] "+&r"(length), [child] "+&r"(child)
		: [number] "r"(number), [first] "r"(first), [last] "r"(last),
		  [forks] "r"(forks), [enable] "i"(PERF_EVENT_IOC_ENABLE),
		  [disable] "i"(PERF_EVENT_IOC_DISABLE), [fork] "i"(SYS_fork),
		  [exit] "i"(SYS_exit), [wait] "i"(SYS_wait4)
		: "rax", "rcx", "rdx", "rsi", "rdi", "r10", "r11", "cc",
		  "memory");
	CHECK(child > 0, "cannot fork: %s", strerror(-child));
}

/* What @event has gained. False if it is pinned and found no counter. */
static bool read_gain(struct perf_event *event, struct perf_reading *gain)
{
	struct perf_reading now;
	ssize_t got = read(event->fd, &now, sizeof(now));

	if (!got && event->pinned)
		return false;
	CHECK(got == sizeof(now), "a read of perf's event gave %zd: %m", got);
	*gain = (struct perf_reading){ now.count - event->last.count,
				       now.enabled - event->last.enabled,
				       now.running - event->last.running };
	event->last = now;
	return true;
}

static uint64_t in_loops(const struct perf_set *set, bool branches,
			 unsigned long length)
{
	return (set->inherited ? 2 : 1) * (branches ? length / 2 : length);
}

void perf_prepare(void)
{
	for (unsigned int i = 0; i < 4; i++) {
		struct perf_set set = { .cpu = -1, .inherited = i / 2 };
		uint64_t *overhead = &overheads[i / 2][i % 2];
		struct perf_reading gain;

		MUST(perf_add(&set, perf_describe(i % 2)));
		run_loop(&set, 1000);
		MUST(read_gain(&set.at[0], &gain));
		*overhead = gain.count - in_loops(&set, i % 2, 1000);
		CHECK(*overhead < MOST_OVERHEAD,
		      "perf miscounts with no lease, by %" PRId64, *overhead);
		perf_close(&set);
	}
}

/* A record of the ring, as far as it is checked. */
struct perf_sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	struct perf_reading reading;
};

/* True if there are new ones. An act has too few for the ring to wrap. */
static bool check_samples(struct perf_set *set)
{
	uint64_t head = __atomic_load_n(&set->ring->data_head,
					__ATOMIC_ACQUIRE);
	uint64_t before = set->nr_samples, count = set->at[0].last.count;
	sigset_t signals = sample_signal();
	const struct perf_sample *sample;

	MUST(head < RING_SIZE);
	for (uint64_t at = set->ring->data_tail; at < head;
	     at += sample->header.size) {
		sample = (void *)((char *)set->ring + 4096 + at);
		if (sample->header.type != PERF_RECORD_SAMPLE) {
			CHECK(sample->header.type == PERF_RECORD_THROTTLE ||
				      sample->header.type ==
					      PERF_RECORD_UNTHROTTLE,
			      "perf's ring has a record of type %u",
			      sample->header.type);
			set->throttled = true;
			continue;
		}
		set->nr_samples++;
		CHECK(sample->pid == (uint32_t)getpid(),
		      "perf has a sample of process %u", sample->pid);
		CHECK(sample->reading.count >= set->nr_samples * set->period &&
			      sample->reading.count <= count,
		      "perf's sample %" PRIu64 " came at %" PRIu64
		      " of %" PRIu64 " events, for a period of %" PRIu64,
		      set->nr_samples, sample->reading.count, count,
		      set->period);
	}
	set->ring->data_tail = head;
	if (set->nr_samples == before)
		return false;
	while (sigtimedwait(&signals, NULL,
			    &(struct timespec){ .tv_sec = PATIENCE }) < 0)
		CHECK(errno == EINTR, "perf's samples raised no signal");
	return true;
}

/* The circumstances of a run, which say how much its counts can be held to. */
struct run {
	unsigned long length;
	uint64_t all_branches; /* of every task on the CPU, by the oracle */
	bool may_lose; /* though perf's times do not show it */
};

static void check_gain(const struct perf_set *set, unsigned int i,
		       const struct perf_reading *gain, const struct run *run,
		       struct perf_outcome *outcome)
{
	bool branches = set->at[i].branches;
	bool whole = gain->running == gain->enabled && !run->may_lose;
	uint64_t want = in_loops(set, branches, run->length) +
			overheads[set->inherited][branches];
	uint64_t most = set->cpu < 0 ? want : run->all_branches;

	CHECK(gain->count <= most && (!whole || gain->count >= want) &&
		      gain->running <= gain->enabled,
	      "perf counted %" PRIu64 " %s, not %" PRIu64 " to %" PRIu64
	      ", in %" PRIu64 " of %" PRIu64 " ns (event %u of %u, CPU %d"
	      ", group %d, inherited %d, pinned %d, period %" PRIu64 "):\n%s",
	      gain->count, branches ? "branches" : "instructions", want, most,
	      gain->running, gain->enabled, i, set->nr, set->cpu, set->grouped,
	      set->inherited, set->at[i].pinned, set->period,
	      strstr(read_text("/proc/pmc") ?: "owned ?", "owned"));
	outcome->exact |= whole;
	outcome->rotated |= gain->count && gain->running < gain->enabled;
}

struct perf_outcome perf_count(struct perf_set *set, unsigned long length)
{
	unsigned int hotplugs = board->hotplugs, suspends = board->suspends;
	struct perf_reading gains[MAX_PERF_EVENTS] = {};
	struct run run = { .length = length };
	struct perf_outcome outcome = {};
	bool readable = true, stayed = sched_getcpu() == set->cpu;

	run.all_branches = rig_user_branches();
	run_loop(set, length);
	run.all_branches = rig_user_branches() - run.all_branches;
	stayed &= sched_getcpu() == set->cpu;
	/* perf itself does not count on a CPU that is coming or going. */
	run.may_lose = outage_since(&board->hotplugs, hotplugs);

	for (unsigned int i = 0; i < set->nr; i++)
		readable &= read_gain(&set->at[i], &gains[i]);
	set->spent = !readable;
	if (!readable)
		return outcome;
	if (set->ring)
		outcome.sampled = check_samples(set);
	run.may_lose |= set->throttled;

	/* A suspend makes the fork or the wait restart, which counts again. */
	if (set->inherited && outage_since(&board->suspends, suspends))
		return outcome;
	/* A CPU's events end when it goes offline. */
	if (set->cpu >= 0 &&
	    (!stayed || outage_since(&board->hotplugs, set->hotplugs) ||
	     outage_since(&board->suspends, set->suspends)))
		return outcome;
	for (unsigned int i = 0; i < set->nr; i++)
		check_gain(set, i, &gains[i], &run, &outcome);
	return outcome;
}
