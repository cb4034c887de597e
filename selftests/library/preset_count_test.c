// SPDX-License-Identifier: GPL-2.0
/*
 * Programs whose counts are known, measured through the presets on each kind
 * of core. On a hybrid model CPU 0 is a performance core, and CPU 1 is not.
 *
 * Everyday: skylake alderlake zen4
 * Matrix: all nehalem
 */
#include "lib/harness.h"
#include "lib/preset.h"
#include "rig/known.h"

#define STEPS 32768

/* The calls that start and stop a lease are counted too. */
#define MARGIN 150

enum workload {
	CHASE,
	WALK_PAGES,
	RUN_LINES,
	RUN_PAGES,
	READ,
	WRITE,
	BRANCH,
	FLOPS
};

#define ALL_LOADS "loads L1-dcache-loads L1-dcache-accesses dTLB-loads "
#define ALL_STORES "stores L1-dcache-stores L1-dcache-accesses dTLB-stores "
#define PAST_L1 \
	"L1-dcache-load-misses L1-dcache-missed-loads PAPI_L1_DCM L2-accesses "
#define PAST_L2 "L2-misses PAPI_L2_TCM LLC-accesses LLC-loads PAPI_L3_DCR "
#define PAST_LLC "LLC-misses LLC-load-misses PAPI_L3_LDM "

/* clang-format off */
static const struct answer {
	enum workload workload;
	size_t size;
	const char *presets;
	double per_step;
	const char *except; /* Core 2's L2 is as large as the others' LLC */
} answers[] = {
	{ CHASE, RIG_L1_BYTES / 2, ALL_LOADS "branches", 1 },
	{ CHASE, RIG_L1_BYTES / 2, "instructions instructions-minus-irqs", 3 },
	{ CHASE, RIG_L1_BYTES / 2, "cycles", 4 },
	{ CHASE, RIG_L1_BYTES / 2, "ref-cycles", 3 },
	{ CHASE, RIG_L1_BYTES / 2, "stores branch-misses dTLB-load-misses flops " PAST_L1, 0 },
	{ CHASE, RIG_L1_BYTES * 2, PAST_L1, 1 },
	{ CHASE, RIG_L1_BYTES * 2, PAST_L2, 0, "core2" },
	{ CHASE, RIG_L2_BYTES * 2, PAST_L2, 1, "core2" },
	{ CHASE, RIG_L2_BYTES * 2, PAST_LLC, 0 },
	{ CHASE, RIG_LLC_BYTES * 2, PAST_L1 PAST_L2 PAST_LLC "cache-references cache-misses", 1 },
	{ WALK_PAGES, RIG_TLB_PAGES * 2, "dTLB-load-misses dTLB-missed-loads dTLB-misses PAPI_TLB_DM", 1 },
	{ WALK_PAGES, RIG_TLB_PAGES * 2, "dTLB-store-misses iTLB-load-misses", 0 },
	{ RUN_LINES, RIG_L1_BYTES / 2, "L1-icache-load-misses", 0 },
	{ RUN_LINES, RIG_L1_BYTES * 2, "L1-icache-load-misses L1-icache-loads", 1 },
	{ RUN_PAGES, RIG_TLB_PAGES * 2, "iTLB-load-misses PAPI_TLB_IM", 1 },
	{ READ, STEPS * KNOWN_LINE, "loads " PAST_L1 PAST_LLC, 1 },
	{ READ, STEPS * KNOWN_LINE, "LLC-stores LLC-store-misses", 0 },
	{ WRITE, STEPS * KNOWN_LINE, ALL_STORES "L1-dcache-store-misses LLC-stores LLC-store-misses LLC-misses", 1 },
	{ WRITE, STEPS * KNOWN_LINE, "dTLB-store-misses dTLB-misses", 1.0 / 64 },
	{ BRANCH, 0, "branches", 2 },
	{ BRANCH, 0, "branch-misses PAPI_BR_MSP", 0.5 },
	{ FLOPS, 0, "flops", KNOWN_FLOPS_PER_STEP },
	{ FLOPS, 0, "flops-sp", 5 },
	{ FLOPS, 0, "flops-dp", 3 },
};

/* So that no preset can go missing unseen: how many answers each core gives. */
static const struct {
	const char *model;
	int answers[2];
} coverage[] = {
	{ "core2", { 71 } },
	{ "nehalem", { 66 } }, /* the ten of LLC loads and stores need a side register */
	{ "haswell", { 78 } },
	{ "skylake", { 84 } },
	{ "sapphirerapids", { 83 } },
	{ "alderlake", { 82, 79 } },
	{ "lunarlake", { 82, 79 } },
	{ "k10", { 52 } },
	{ "zen2", { 74 } },
	{ "zen4", { 75 } },
};
/* clang-format on */

static void *prepare(const struct answer *answer)
{
	switch (answer->workload) {
	case CHASE:
		return known_ring(answer->size / KNOWN_LINE, KNOWN_LINE);
	case WALK_PAGES:
		return known_ring(answer->size, KNOWN_PAGE);
	case RUN_LINES:
		return known_code(answer->size / KNOWN_LINE, KNOWN_LINE);
	case RUN_PAGES:
		return known_code(answer->size, KNOWN_PAGE);
	default:
		return known_memory(answer->size ?: 1, 0);
	}
}

static void run(enum workload workload, void *memory)
{
	if (workload == CHASE || workload == WALK_PAGES)
		known_chase(memory, STEPS);
	else if (workload == RUN_LINES || workload == RUN_PAGES)
		known_run(memory, STEPS);
	else if (workload == READ)
		known_read(memory, STEPS * KNOWN_LINE);
	else if (workload == WRITE)
		known_write(memory, STEPS * KNOWN_LINE);
	else if (workload == BRANCH)
		known_branch(STEPS);
	else
		known_flops(STEPS);
}

/* A first run warms the caches. */
static void measure(const struct named *named, enum workload workload,
		    void *memory)
{
	run(workload, memory);
	MUST(!pmc_lease_start(named->fd));
	run(workload, memory);
	MUST(!pmc_lease_stop(named->fd));
}

/* Returns how many of its presets this core has. */
static int check(struct __test_metadata *_metadata, const struct answer *answer,
		 int cpu)
{
	char *list = strdupa(answer->presets), *preset, name[PMC_NAME_SIZE];
	long long expected = (long long)(answer->per_step * STEPS);
	void *memory = prepare(answer);
	int checked = 0;

	MUST(memory);
	while ((preset = strsep(&list, " ")) && *preset) {
		struct pmc_result result;
		struct named named;

		snprintf(name, sizeof(name), "%s:u", preset);
		if (!named_open(&named, 0, name, false))
			continue;
		measure(&named, answer->workload, memory);
		result = named_result(&named, 0);
		named_close(&named);
		/* The other kind of core has it. */
		if (result.status & PMC_RESULT_NOT_COUNTED)
			continue;
		EXPECT_TRUE(!result.status &&
			    llabs((long long)result.raw - expected) <=
				    MARGIN + expected / 100)
		TH_LOG("CPU %d, answer %td: %s is %llu (%s), not %lld", cpu,
		       answer - answers, preset, (unsigned long long)result.raw,
		       pmc_result_status_name(result.status), expected);
		checked++;
	}
	return checked;
}

FIXTURE(rig)
{
	int nr_types;
};

FIXTURE_SETUP(rig)
{
	if (!rig_present())
		SKIP(return, "the answers are those of the rig's caches");
	self->nr_types = (int)this_machine().out_nr_types;
	keep_pmu();
	allow_ht_leak(true);
	/* The rig keeps its caches from the first time that they are wanted. */
	rig_user_events(RIG_LOADS);
}

FIXTURE_TEARDOWN(rig)
{
	allow_ht_leak(false);
}

TEST_F(rig, known_programs_give_their_counts)
{
	size_t row = 0;

	while (!is_model(coverage[row].model))
		ASSERT_LT(++row, ARRAY_SIZE(coverage));
	for (int cpu = 0; cpu < self->nr_types; cpu++) {
		int checked = 0;

		pin(0, cpu);
		for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
			if (!is_model(answers[i].except ?: ""))
				checked += check(_metadata, &answers[i], cpu);
		EXPECT_EQ(coverage[row].answers[cpu], checked);
	}
}

TEST_F(rig, topdown_fits_one_set_and_adds_up)
{
	for (int cpu = 0; cpu < self->nr_types; cpu++) {
		double parts[4], sum = 0;
		struct named named;

		pin(0, cpu);
		if (!named_open(&named, 0, "topdown:u", true)) {
			EXPECT_TRUE(is_model("core2 nehalem k10 zen2"));
			return;
		}
		measure(&named, BRANCH, NULL);
		for (unsigned int i = 0; i < ARRAY_SIZE(parts); i++) {
			struct pmc_result result = named_result(&named, i);

			EXPECT_EQ(0U, result.status);
			EXPECT_BETWEEN(1, result.value, 70);
			sum += parts[i] = result.value;
		}
		TH_LOG("CPU %d: %.1f + %.1f + %.1f + %.1f", cpu, parts[0],
		       parts[1], parts[2], parts[3]);
		EXPECT_BETWEEN(995, 10 * sum, 1005);
		named_close(&named);
	}
}

TEST_F(rig, stores_that_miss_do_not_count_against_loads)
{
	void *memory = known_memory(STEPS * KNOWN_LINE, 0);

	for (int cpu = 0; cpu < self->nr_types; cpu++) {
		struct named named;

		pin(0, cpu);
		if (!named_open(&named, 0, "l1d-miss-ratio:u", true)) {
			EXPECT_TRUE(is_model("nehalem"));
			return;
		}
		measure(&named, WRITE, memory);
		EXPECT_BETWEEN(0, named_result(&named, 0).value, 100);
		named_close(&named);
	}
}

TEST_F(rig, a_task_that_changes_cores_is_counted_on_both)
{
	const char *list = "instructions:u,cpu/instructions/u";
	struct pmc_result both, one;
	struct named named;

	if (self->nr_types > 1)
		list = "instructions:u,cpu_core/instructions/u";
	ASSERT_TRUE(named_open(&named, 0, list, false));
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		ASSERT_EQ(0, pmc_lease_start(named.fd));
		spin(1000000);
		ASSERT_EQ(0, pmc_lease_stop(named.fd));
	}
	both = named_result(&named, 0);
	one = named_result(&named, 1);
	EXPECT_STREQ("exact", pmc_result_status_name(both.status));
	EXPECT_BETWEEN(2000000, both.estimate, 2000000 + 2 * MARGIN);
	if (self->nr_types > 1) {
		EXPECT_STREQ("partly covered",
			     pmc_result_status_name(one.status));
		EXPECT_BETWEEN(1000000, one.estimate, 1000000 + MARGIN);
		EXPECT_TRUE(one.coverage > 0 && one.coverage < 1);
	} else {
		EXPECT_EQ(both.estimate, one.estimate);
	}
	named_close(&named);
}

TEST_HARNESS_MAIN
