// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's lease against the oracle.  Both count every task in the storm, so the
 * gap between them never changes, even while the CPU goes offline and returns.
 */
#include <sys/syscall.h>

#include "storm.h"

#define SIGHTINGS 8 /* for each lease */
#define TRIES 40

/* Instructions between the two readings in sight_alone(), with the second. */
#define BRACKET 12

struct sighting {
	uint64_t instructions, branches; /* the lease's, less the oracle's */
	uint64_t nmis;
	unsigned int first_guest, last_guest; /* board->user_guests around it */
};

/* Reads both, and tells whether no other task ran in user mode meanwhile. */
static bool sight_alone(int fd, struct sighting *sighting)
{
	struct record record;
	struct pmc_read_request req = read_request(PMC_READ_TOTAL, &record,
						   sizeof(record));
	uint32_t halves[6];
	long result;

	__asm__ volatile(
		"mov %[instructions], %%ecx; rdpmc\n"
		"mov %%eax, 0(%[to]); mov %%edx, 4(%[to])\n"
		"mov %[branches], %%ecx; rdpmc\n"
		"mov %%eax, 8(%[to]); mov %%edx, 12(%[to])\n"
		"mov %[req], %%rdx; mov %[ioctl], %%eax; syscall\n"
		"mov %%rax, %[result]\n"
		"mov %[instructions], %%ecx; rdpmc\n"
		"mov %%eax, 16(%[to]); mov %%edx, 20(%[to])"
		: [result] "=&r"(result), "=m"(halves), "=m"(record)
		: [instructions] "i"(RIG_USER_INSTRUCTIONS),
		  [branches] "i"(RIG_USER_BRANCHES), [ioctl] "i"(SYS_ioctl),
		  [to] "r"(halves), [req] "r"(&req), "D"(fd), "S"(PMC_IOC_READ)
		: "rax", "rcx", "rdx", "r11", "memory");

	CHECK(!result, "cannot read: %s", strerror(-result));
	CHECK(!(record.row.status & PMC_STATUS_INEXACT), "a CPU has status %#x",
	      record.row.status);
	sighting->instructions = record.values[0].count -
				 ((uint64_t)halves[1] << 32 | halves[0]);
	sighting->branches = record.values[1].count -
			     ((uint64_t)halves[3] << 32 | halves[2]);
	sighting->nmis = rig_nmis_delivered();
	return halves[4] - halves[0] == BRACKET;
}

/* Goes to @cpu, where only a change of board->hotplugs from @era can move us. */
static bool settle(unsigned int cpu, unsigned int *era)
{
	*era = board->hotplugs;
	return !(*era % 2) && move(0, cpu);
}

static bool sight(int fd, unsigned int cpu, struct sighting *sighting)
{
	unsigned int era;

	sighting->first_guest = board->user_guests;
	for (unsigned int i = 0; i < TRIES; i++) {
		if (!settle(cpu, &era)) {
			usleep(20000);
		} else if (sight_alone(fd, sighting) &&
			   board->hotplugs == era) {
			sighting->last_guest = board->user_guests;
			return true;
		}
	}
	return false;
}

/* Makes the counter wrap.  False if that may have been another CPU's. */
static bool jump(unsigned int cpu, uint64_t *added)
{
	unsigned int era;

	if (phase != SWELL || !settle(cpu, &era))
		return true;
	for (int i = 0; i < 3; i++) {
		rig_add_user_instructions(jump_size());
		spin(jump_pause());
		*added += jump_size();
	}
	return board->hotplugs == era;
}

static void compare(const struct sighting *before, const struct sighting *after,
		    uint64_t added, bool knows_jumps)
{
	int64_t branches = after->branches - before->branches;
	int64_t instructions = after->instructions - before->instructions -
			       added;

	/* The oracle counts a guest's user mode, and a lease must not. */
	if (before->first_guest % 2 || after->last_guest != before->first_guest)
		return;
	CHECK(!branches, "a CPU's branches are off by %" PRId64, branches);
	tally(EXACT_ORACLE_BRANCHES);
	if (!knows_jumps)
		return;
	CHECK(!instructions, "a CPU's instructions are off by %" PRId64,
	      instructions);
	tally(EXACT_ORACLE_INSTRUCTIONS);
	/* Without a jump, the NMI is likely to be the watchdog's or perf's. */
	if (added && after->nmis != before->nmis)
		tally(OVERFLOW_NMIS);
}

void act_oracle(void)
{
	unsigned int cpu = below(soak.nr_cpus);
	struct sighting before, after;
	struct ask ask;
	bool sighted;
	int fd;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1ULL << cpu);
	ask_instructions(&ask);
	ask_branches(&ask);
	fd = storm_lease(&ask);
	if (fd < 0)
		return;

	sighted = sight(fd, cpu, &before);
	for (unsigned int i = 0; i < SIGHTINGS && sighted; i++) {
		uint64_t added = 0;
		bool knows_jumps = jump(cpu, &added) && phase == SWELL;

		nap(40);
		sighted = sight(fd, cpu, &after);
		if (!sighted)
			break;
		compare(&before, &after, added, knows_jumps);
		before = after;
	}
	close(fd);
	nap(200);
}
