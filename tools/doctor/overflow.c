// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev doctor: an overflow raises its NMI, time after time.
 *
 * No counter can be filled in seconds, so this asks for samples, which the
 * same NMI takes. A switch of tasks also delivers one that is due. So a trial
 * proves an NMI only if the thread kept its CPU throughout.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "doctor.h"

#define PAGE 4096UL
#define PERIOD 250000
/* The second shows that the first left the NMI able to come again. */
#define NMIS_A_TRIAL 3
#define MIN_TRIALS 12
#define TRIES 20
#define SETTLE_US 10000
#define POLL_ROUNDS 25
/*
 * The module may double a period that costs too much. The rest is for skid:
 * 400 us at 5 GHz, where the longest that CPUs are known to take is 50.
 */
#define PATIENCE (2 * PERIOD + 2000000)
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

/* The events that the samples stand for. */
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

static enum outcome run_trial(uint64_t counter, int try, int64_t *skid)
{
	const struct pmc_ring *ring;
	uint64_t count, switches, sampled;
	struct meter meter;
	bool came = true;

	meter_open(&meter, INSTRUCTIONS, counter, PERIOD, 0);
	ring = map_ring(&meter);
	/* The last lease left the kernel work to do, perhaps on this CPU. */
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
	/* A counter that hardly counts has not overflowed. */
	if (!came)
		return count >= PATIENCE / 2 ? LOST : UNCLEAR;
	return meter.row.switches == switches ? CAME : UNCLEAR;
}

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
