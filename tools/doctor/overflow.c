// SPDX-License-Identifier: GPL-2.0
/*
 * The check of pmcdev doctor that a counter's overflow raises its NMI, every
 * time.
 *
 * Filling a counter would take far too long, so we ask for samples, which the
 * same NMI takes.  But a task switch also delivers a sample that is due.  So a
 * trial proves that an NMI came only if the thread kept its CPU throughout.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "doctor.h"

#define PAGE 4096UL
#define PERIOD 250000
/* We wait for several, to show that handling one leaves the next able to come. */
#define NMIS_A_TRIAL 3
#define MIN_TRIALS 12
/* How often a trial with an unclear outcome is repeated. */
#define TRIES 20
#define SETTLE_US 10000
#define POLL_ROUNDS 25
/*
 * How many instructions we wait for a sample.  The module may double a period
 * that costs too much.  The rest is for skid, the delay between an overflow and
 * its NMI: it allows 400 us at 5 GHz, where no CPU is known to take more than
 * 50.
 */
#define PATIENCE (2 * PERIOD + 2000000)
/* The instructions that the NMIs may add to a count on a real CPU. */
#define NMI_SLACK 100

enum outcome {
	CAME,
	LOST,
	UNCLEAR
};

static const struct pmc_ring *map_ring(const struct meter *meter)
{
	const struct pmc_ring *ring =
		mmap64(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
		       meter->fd, PMC_RING_OFFSET(doctor->core->cpu));

	if (ring != MAP_FAILED)
		return ring;
	row_finding(NOT_CHECKED, "no-resources",
		    "cannot map a ring for samples (%s); free some memory",
		    strerror(errno));
	end_check();
}

static uint64_t head_of(const struct pmc_ring *ring)
{
	return __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
}

/* Runs the loop until a sample arrives.  Returns false if none comes in time. */
static bool await_sample(const struct pmc_ring *ring)
{
	uint64_t head = head_of(ring);

	for (int spent = 0; spent < PATIENCE;
	     spent += POLL_ROUNDS * ROUND_INSTRUCTIONS) {
		spin(POLL_ROUNDS - 1);
		if (head_of(ring) != head)
			return true;
	}
	return false;
}

/* Returns the number of events that the samples in the ring stand for. */
static uint64_t sum_periods(const struct pmc_ring *ring)
{
	uint64_t sum = 0;

	for (uint64_t at = 0; at < head_of(ring);) {
		const struct pmc_sample *sample =
			(const void *)((const char *)ring + PAGE + at);

		if (sample->entry.type == PMC_ENTRY_SAMPLE)
			sum += sample->period;
		at += sample->entry.size;
	}
	return sum;
}

/*
 * Samples on one @counter.  *@skid is how much was counted after the last
 * overflow.
 */
static enum outcome run_trial(uint64_t counter, int try, int64_t *skid)
{
	const struct pmc_ring *ring;
	uint64_t count, switches, sampled;
	struct meter meter;
	bool came = true;

	meter_open(&meter, INSTRUCTIONS, counter, PERIOD, 0);
	ring = map_ring(&meter);
	/*
	 * Ending the last lease left the kernel some work, which may have taken
	 * this CPU from us.  So wait for that, and longer at each try.
	 */
	if (try)
		usleep(try * SETTLE_US);
	must(pmc_lease_start(meter.fd));
	meter.read(&meter, &count);
	switches = meter.row.switches;
	for (int i = 0; i < NMIS_A_TRIAL && came; i++)
		came = await_sample(ring);
	sampled = sum_periods(ring);
	meter.read(&meter, &count);
	pmc_lease_release(meter.fd);
	munmap((void *)ring, 2 * PAGE);
	close(meter.fd);

	*skid = (int64_t)(count - sampled);
	/*
	 * If the counter hardly counted, it never overflowed, and no NMI was
	 * due.
	 */
	if (!came)
		return count >= PATIENCE / 2 ? LOST : UNCLEAR;
	return meter.row.switches == switches ? CAME : UNCLEAR;
}

/* Returns the skid of a trial whose NMIs came.  Failing that, it ends the check. */
static int64_t prove_counter(uint64_t counter)
{
	enum outcome outcome = UNCLEAR;
	int64_t skid = 0;

	for (int try = 0; try < TRIES && outcome == UNCLEAR; try++)
		outcome = run_trial(counter, try, &skid);
	if (outcome == CAME)
		return skid;
	if (outcome == LOST)
		row_finding(
			FAIL, "nmi-lost",
			"counter %s overflowed and no NMI came, so samples will be missing and long counts can be wrong; update the %s, boot without nolapic, and if that does not help, " REPORT_IT,
			COUNTERS(counter),
			hypervisor_id() ? "hypervisor" : "firmware");
	else if (doctor->core->miscounts)
		row_blocked("even a plain loop is miscounted");
	else
		row_finding(
			NOT_CHECKED, "cpu-busy",
			"other tasks took the CPU in every trial; run it on a quieter one, with taskset");
	end_check();
}

/* Ends the check, with a finding, unless the count stays right across overflows. */
static void prove_count(void)
{
	struct meter meter;
	struct runs runs;
	int64_t wrong;

	meter_open(&meter, INSTRUCTIONS, ANY_COUNTER, PERIOD, 0);
	map_ring(&meter);
	must(pmc_lease_start(meter.fd));
	measure_runs(&meter, &plain_loop, RUNS, &runs);
	if (runs_are_right(&runs, ANSWER, NMI_SLACK, &wrong))
		return;
	row_finding(
		FAIL, "overflow-miscount",
		"%s instructions counted as %s across overflows; do not trust long or sampled counts, and " REPORT_IT,
		GROUPED(ANSWER), GROUPED(wrong));
	end_check();
}

void check_overflow(void)
{
	uint64_t counters = free_counters(INSTRUCTIONS);
	int64_t most_skid = 0;
	int trials = 0;

	while (trials < MIN_TRIALS)
		for (uint64_t rest = counters; rest; rest &= rest - 1) {
			int64_t skid = prove_counter(rest & -rest);

			most_skid = skid > most_skid ? skid : most_skid;
			trials++;
		}
	if (!doctor->core->miscounts)
		prove_count();
	row_pass(
		"all %d NMIs came, on counters %s, with a skid of at most %s instructions",
		trials * NMIS_A_TRIAL, COUNTERS(counters), GROUPED(most_skid));
	row_figure("nmis", trials * NMIS_A_TRIAL);
	row_figure("skid", most_skid);
}
