// SPDX-License-Identifier: GPL-2.0
/*
 * Metrics and their files, on made-up CPUs.
 *
 * Everyday: skylake
 */
#include <locale.h>
#include <pthread.h>

#include "lib/harness.h"
#include "lib/cpus.h"

/* The counts come as "event=count event=count"; two seconds have passed. */
static double value_on(struct pmc_info info, const char *name,
		       const char *given)
{
	double counts[PMC_SET_EVENTS], value = -1, again = -2;
	pmc_formula_t *formula;
	unsigned int n = 0;

	if (pmc_formula_metric(&info, name, &formula))
		errx(1, "%s", pmc_error());
	for (; n < pmc_formula_events(formula); n++) {
		char key[PMC_NAME_SIZE + 1];
		const char *at;

		sprintf(key, "%s=", pmc_formula_event_name(formula, n));
		at = strstr(given, key);
		if (!at)
			errx(1, "%s needs %s", name, key);
		counts[n] = (double)strtol(at + strlen(key), NULL, 10);
	}
	MUST(!pmc_formula_value(formula, counts, 2, &value));
	MUST(!pmc_formula_compute(pmc_formula_text(formula), counts, n, 2,
				  &again));
	MUST(value == again);
	pmc_formula_free(formula);
	return value;
}

#define EXPECT_VALUE(expected, ...)                      \
	EXPECT_TRUE(value_on(__VA_ARGS__) == (expected)) \
	TH_LOG("it is %g", value_on(__VA_ARGS__))

static int metric_error(struct pmc_info info, const char *name)
{
	pmc_formula_t *formula;
	int ret = pmc_formula_metric(&info, name, &formula);

	MUST(!ret == !!formula);
	pmc_formula_free(formula);
	return -ret;
}

static const char *members(struct pmc_info info, const char *name)
{
	static char list[512];

	return pmc_metric_members(&info, name, list, sizeof(list)) ?
		       pmc_error() :
		       list;
}

TEST(ratios_and_rates)
{
	EXPECT_VALUE(1.5, intel(0x5e), "IPC:u", "instructions:u=3 cycles:u=2");
	EXPECT_VALUE(75, amd(0x17, 0x31), "l2-hit-ratio",
		     "L2-misses=1 L2-accesses=4");
	EXPECT_VALUE(
		2.5, intel(0x5e), "dtlb-mpki",
		"dTLB-load-misses=4 dTLB-store-misses=1 instructions=2000");
	EXPECT_VALUE(4210.5, intel(0x5e), "flops",
		     "r03c7=1 r04c7=10 r18c7=100 r20c7=1000");
	EXPECT_VALUE(3, amd(0x19, 0x11), "gflops", "flops=6000000000");
}

TEST(topdown_shares_out_the_slots)
{
	static const char *const names[] = { "retiring", "bad-speculation",
					     "frontend-bound",
					     "backend-bound" };
	/* clang-format off */
	const struct {
		struct pmc_info info;
		const char *counts;
	} cases[] = {
		{ intel(0x5e), "cycles=300 topdown-retiring=120 uops_issued.any=320 int_misc.recovery_cycles=10 topdown-fe-bound=360" },
		/* The other thread ran for half of the time. */
		{ with_smt(intel(0x55)), "cycles=400 cpu_clk_unhalted.one_thread_active=2 bus-cycles=4 topdown-retiring=120 uops_issued.any=320 int_misc.recovery_cycles=10 topdown-fe-bound=360" },
		{ intel(0x7e), "slots=1200 topdown-retiring=120 topdown-fe-bound=400 topdown-dropped=40 topdown-be-bound=430 int_misc.clears_count=10" },
		{ intel(0x8f), "slots=1200 topdown-retiring=120 topdown-bad-spec=7 topdown-fe-bound=400 topdown-dropped=40 topdown-be-bound=480" },
		{ intel(0xbe), "cycles=240 topdown-retiring=120 topdown-bad-spec=7 topdown-fe-bound=360 topdown-be-bound=480" },
		{ intel(0xbd), "slots=7 topdown-retiring=120 topdown-bad-spec=240 topdown-fe-bound=360 topdown-be-bound=480" },
		{ hybrid(0x97), "topdown-retiring=120 topdown-bad-spec=200 topdown-fe-bound=400 topdown-dropped=40 topdown-be-bound=480" },
		{ hybrid(0xbd), "topdown-retiring=120 topdown-bad-spec=240 topdown-fe-bound=360 topdown-be-bound=480" },
		{ amd(0x19, 0x11), "cycles=200 topdown-retiring=120 de_src_op_disp.all=360 topdown-fe-bound=360 topdown-be-bound=480" },
		{ amd(0x1a, 0x02), "cycles=150 topdown-retiring=120 de_src_op_disp.all=360 topdown-fe-bound=360 topdown-be-bound=480" },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int n = 0; n < 4; n++) {
			EXPECT_VALUE(10 * (n + 1), cases[i].info, names[n],
				     cases[i].counts);
		}
	}
}

TEST(level_2_divides_each_part_in_two)
{
	static const char *const names[] = {
		"heavy-operations", "light-operations", "branch-mispredicts",
		"machine-clears",   "fetch-latency",	"fetch-bandwidth",
		"memory-bound",	    "core-bound"
	};
	static const double shares[] = { 1, 9, 15, 5, 20, 10, 35, 5 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_VALUE(
			shares[i], intel(0xbd), names[i],
			"topdown-retiring=120 topdown-bad-spec=240 topdown-fe-bound=360 topdown-be-bound=480 topdown-heavy-ops=12 topdown-br-mispredict=180 topdown-fetch-lat=240 topdown-mem-bound=420");
	}
}

static void *plan_deepest_metric(void *outcome)
{
	static struct pmc_info info;
	pmc_plan_t *plan;

	info = with_smt(intel(0x5e));
	plan = pmc_plan_new(&info);
	*(int *)outcome = pmc_plan_add_metrics(plan, "core-bound", 0);
	pmc_plan_free(plan);
	return NULL;
}

TEST(a_thread_with_32_kib_of_stack_can_build_a_metric)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int outcome = -1;

	pthread_attr_init(&attributes);
	ASSERT_EQ(0, pthread_attr_setstacksize(&attributes, 32 << 10));
	ASSERT_EQ(0, pthread_create(&thread, &attributes, plan_deepest_metric,
				    &outcome));
	pthread_join(thread, NULL);
	EXPECT_EQ(0, outcome);
}

TEST(a_ratio_divides_like_by_like)
{
	EXPECT_VALUE(75, intel(0x8f), "l1d-hit-ratio",
		     "L1-dcache-missed-loads=1 L1-dcache-loads=4");
	EXPECT_VALUE(25, amd(0x19, 0x11), "l1d-miss-ratio",
		     "L1-dcache-missed-loads=1 L1-dcache-accesses=4");
	EXPECT_VALUE(25, amd(0x19, 0x11), "cache-miss-ratio",
		     "cache-misses=1 L2-accesses=4");
	/* L2's prefetches are most of what reaches L3. */
	EXPECT_VALUE(80, amd(0x19, 0x11), "llc-miss-ratio",
		     "rdc44=1 rde44=2 rff71=1 rff72=7");
	EXPECT_FAILS(EOPNOTSUPP, metric_error(intel(0x2a), "l1d-hit-ratio"),
		     "try l1d-mpki");
}

TEST(on_a_hybrid_every_event_covers_the_same_cores)
{
	EXPECT_VALUE(
		3, hybrid(0x97), "flops-per-cycle:u",
		"cpu_core/r03c7/u=1 cpu_core/r04c7/u=1 cpu_core/r18c7/u=1 cpu_core/r20c7/u=1 cpu_core/cycles/u=5");
}

TEST(a_ratio_over_zero_is_absent)
{
	const double counts[] = { 5, 0 };
	struct pmc_info info = intel(0x5e);
	pmc_formula_t *formula;
	double value = 7;

	ASSERT_EQ(0, pmc_formula_metric(&info, "l2-hit-ratio", &formula));
	EXPECT_STREQ("%", pmc_formula_unit(formula));
	EXPECT_EQ(0, pmc_formula_weight(formula, 0));
	EXPECT_EQ(-EDOM, pmc_formula_value(formula, counts, 1, &value));
	EXPECT_EQ(-EDOM,
		  pmc_formula_compute("{0}/seconds", counts, 2, 0, &value));
	EXPECT_EQ(-EINVAL, pmc_formula_compute("{2}", counts, 2, 1, &value));
	EXPECT_EQ(-EINVAL, pmc_formula_compute("cycles", counts, 2, 1, &value));
	EXPECT_TRUE(value == 7);
	pmc_formula_free(formula);
}

TEST(an_overflow_is_no_ratio_over_zero)
{
	const double count = 5;
	double value;

	EXPECT_FAILS(-ERANGE,
		     pmc_formula_compute("{0}*1e308", &count, 1, 1, &value),
		     "overflows");
}

TEST(groups_hold_what_the_cpu_has)
{
	struct pmc_info info = intel(0x5e);
	char small[16];

	EXPECT_STREQ(
		"retiring:u,bad-speculation:u,frontend-bound:u,backend-bound:u",
		members(info, "TopDown:u"));
	EXPECT_HAS(members(amd(0x19, 0x11), "topdown"), ",smt-contention");
	EXPECT_HAS(members(amd(0x17, 0x31), "topdown"), "from Zen 4 on");
	EXPECT_STREQ("l1d-hit-ratio,l2-hit-ratio",
		     members(amd(0x10, 2), "cache"));
	EXPECT_STREQ("IPC:k", members(info, "IPC:k"));
	EXPECT_EQ(-E2BIG,
		  pmc_metric_members(&info, "topdown", small, sizeof(small)));
	EXPECT_FAILS(EINVAL, metric_error(info, "topdown"), "a group");
	EXPECT_FAILS(EOPNOTSUPP, metric_error(amd(0x10, 2), "topdown"),
		     "Zen 4");
	EXPECT_FAILS(ENOENT, metric_error(info, "topdwon"),
		     "did you mean 'topdown'?");
	EXPECT_FAILS(ENOENT, metric_error(info, "cycles"), "an event");
	EXPECT_FAILS(EOPNOTSUPP, metric_error(intel(0x3c), "gflops"),
		     "on Haswell");
}

FIXTURE(files)
{
	char directory[32];
};

FIXTURE_SETUP(files)
{
	strcpy(self->directory, "/tmp/metrics.XXXXXX");
	ASSERT_TRUE(mkdtemp(self->directory) && !chdir(self->directory));
	setenv("XDG_CONFIG_HOME", self->directory, 1);
	setenv("PMC_METRICS_FILE", "mine", 1);
}

FIXTURE_TEARDOWN(files)
{
	remove("mine");
	remove("pmcdev/a.metrics");
	remove("pmcdev/b.metrics");
	remove("pmcdev/c.metrics~");
	remove("pmcdev");
	remove(self->directory);
}

static void put(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	MUST(file && fputs(text, file) >= 0 && !fclose(file));
}

TEST_F(files, users_add_metrics_however_they_type_them)
{
	put("mine",
	    "\xef\xbb\xbf# Saved by Windows\r\n"
	    "Version\xc2\xa0=1\r\n\r\n"
	    " [ Mine ]  # a remark\r\n"
	    "\tFormula = no_such.event / cycles\r\n"
	    "formula=1.5e1*-min(cpu/event=0xc4,umask=0/k, 4)/cycles - 2 - ipc\r\n"
	    "groups = ours, topdown");
	/* There the decimal point is a comma. */
	ASSERT_TRUE(setlocale(LC_ALL, "de_DE.UTF-8") || !getenv("RIG_CPU"));
	EXPECT_VALUE(-35, intel(0x5e), "mine:u",
		     "cpu/event=0xc4,umask=0/k=9 cycles:u=2 instructions:u=6");
	EXPECT_STREQ("Mine", members(intel(0x5e), "ours"));
	EXPECT_STREQ("Mine", members(amd(0x17, 0x31), "topdown"));
}

TEST_F(files, values_may_be_quoted_or_pasted)
{
	struct pmc_info info = intel(0x5e);
	pmc_formula_t *formula;

	put("mine", "version = \"1\"\n[x]\nunit = \"per\xc2\xa0tick\"\n"
		    "formula = \"2 * cycles\"");
	ASSERT_EQ(0, pmc_formula_metric(&info, "x", &formula));
	EXPECT_STREQ("per tick", pmc_formula_unit(formula));
	EXPECT_STREQ("2*{0}", pmc_formula_text(formula));
	pmc_formula_free(formula);
}

TEST_F(files, the_stored_text_keeps_a_minus_after_seconds)
{
	put("mine",
	    "[x]\nformula = cycles / (seconds - 1) + seconds - min(1, 2)");
	EXPECT_VALUE(8, intel(0x5e), "x", "cycles=7");
}

TEST_F(files, perfs_operators_work_and_are_stored)
{
	static const struct {
		const char *formula;
		double value;
	} cases[] = {
		{ "d_ratio(cycles, 2) + d_ratio(cycles, 0)", 3 },
		{ "1 + cycles if cycles > 5 else 2", 7 },
		{ "1 if cycles < 5 else 2 if cycles < 6 else 3", 3 },
		{ "cycles / 0 if cycles < 1 else 4", 4 },
		{ "(cycles > 1 & cycles < 2) + 2 * (cycles < 2 | cycles > 1)",
		  2 },
		{ "cycles if has_event(cycles) else no_such.event", 6 },
		{ "no_such.event if has_event(no_such.event) else -cycles",
		  -6 },
		{ "cycles * (2 if (#smt_on) else 1) * source_count(cycles)",
		  6 },
	};
	char text[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		sprintf(text, "[x]\nformula = %s", cases[i].formula);
		put("mine", text);
		EXPECT_VALUE(cases[i].value, intel(0x5e), "x", "cycles=6");
	}
	EXPECT_VALUE(12, with_smt(intel(0x5e)), "x", "cycles=6");
	put("mine", "[x]\nformula = memory-reads / cycles");
	EXPECT_FAILS(EOPNOTSUPP, metric_error(intel(0x5e), "x"),
		     "which no lease counts");
}

/* @context has the values of x and y. A negative one is unknown. */
static int find_value(const char *metric, double *value, void *context)
{
	*value = ((const double *)context)[*metric == 'y'];
	return *value < 0;
}

TEST_F(files, a_threshold_is_judged_on_the_values_that_there_are)
{
	struct pmc_info info = intel(0x5e);
	struct {
		double values[2];
		int outcome;
	} cases[] = {
		{ { 3, 6 }, PMC_THRESHOLD_PAST },
		{ { 3, 5 }, PMC_THRESHOLD_WITHIN },
		{ { 2, -1 }, PMC_THRESHOLD_WITHIN },
		{ { 3, -1 }, PMC_THRESHOLD_PAST_SO_FAR },
		{ { -1, -1 }, PMC_THRESHOLD_NONE },
	};
	pmc_formula_t *formula;

	put("mine", "[x]\nformula = cycles\nthreshold = x > 2 & y > 5\n"
		    "[y]\nformula = branches\nthreshold = x > 2 | y > 5");
	ASSERT_EQ(0, pmc_formula_metric(&info, "x", &formula));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(cases[i].outcome,
			  pmc_formula_judge(formula, find_value,
					    cases[i].values));
	pmc_formula_free(formula);

	/* One half of an OR can only say yes. */
	ASSERT_EQ(0, pmc_formula_metric(&info, "y", &formula));
	EXPECT_EQ(PMC_THRESHOLD_NONE,
		  pmc_formula_judge(formula, find_value, cases[2].values));
	EXPECT_EQ(PMC_THRESHOLD_PAST_SO_FAR,
		  pmc_formula_judge(formula, find_value, cases[3].values));
	pmc_formula_free(formula);
}

TEST_F(files, later_files_replace_a_metric)
{
	ASSERT_EQ(0, mkdir("pmcdev", 0700));
	put("pmcdev/b.metrics", "[ipc]\nformula = 3 * cycles\n");
	put("pmcdev/a.metrics", "[ipc]\nformula = 2 * cycles\n");
	put("pmcdev/c.metrics~", "an editor's backup");
	put("mine", "");
	EXPECT_VALUE(3, intel(0x5e), "ipc", "cycles=1");
	put("mine", "[IPC]\nformula = 4 * cycles\n");
	EXPECT_VALUE(4, intel(0x5e), "ipc", "cycles=1");
	/* On a core that has its own formula for the built-in one, too. */
	put("mine", "[frontend-bound]\nformula = 5 * cycles\n");
	EXPECT_VALUE(5, intel(0x8f), "frontend-bound", "cycles=1");
}

TEST_F(files, mistakes_come_with_file_and_line)
{
	static const char *const cases[][2] = {
		{ "version = 2", "mine:1: this pmcdev reads version 1" },
		{ "version = 1.0", "write version = 1" },
		{ "formula = cycles",
		  "mine:1: 'formula' belongs to no metric" },
		{ "\n[x\n", "mine:2: the line does not end with ']'" },
		{ "[x y]", "mine:1: bad name" },
		{ "[x]\nunit = %\n[y]\nformula = cycles",
		  "mine:1: metric 'x' has no formula" },
		{ "[x]\nformula = cycles\n[X]",
		  "mine:3: metric 'X' is defined on line 1" },
		{ "[x]\nunit = a\nunit = b", "mine:3: 'unit' is given twice" },
		{ "[x]\r\nformla = cycles", "mine:2: unknown key 'formla'" },
		{ "[x]\ncycles / 2", "mine:2: 'cycles / 2' is neither" },
		{ "[x]\nformula =", "mine:2: the formula ends" },
		{ "[x]\nformula = (cycles", "needs ')'" },
		{ "[x]\nformula = 1,5 * cycles", "at ',5 * cycles'" },
		{ "[x]\nformula = 2 cycles", "at 'cycles'" },
		{ "[x]\nformula = sqrt(cycles)", "unknown function 'sqrt'" },
		{ "[x]\nformula = cpu/event=1", "a second '/'" },
		{ "[x]\nformula = 1 + 1", "mine:1: metric 'x' has no event" },
		{ "[x]\n\nformula = cycels",
		  "mine:3: unknown event 'cycels'; did you mean 'cycles'?" },
		{ "[x]\nformula = cycles-branches",
		  "unknown event 'cycles-branches'" },
		{ "[x]\nformula = cycles if 1", "needs 'else'" },
		{ "[x]\nformula = cycles\nthreshold = x > 1 & ipcc > 1",
		  "mine:1: 'ipcc' in the threshold is not a metric" },
		{ "[x]\nformula = d_ratio(cycles)", "mine:2: " },
		{ "[x]\nformula = cycles\nthreshold = x >", "mine:3: " },
		{ "[x]\nformula = page-faults / cycles",
		  "mine:2: a formula cannot use 'page-faults', which the kernel" },
		{ "[x]\nformula = topdown", "mine:2: 'topdown' is a group" },
		{ "[x]\nformula = y\n[y]\nformula = x", "by way of itself" },
	};
	char deep[400] = "[x]\nformula = ";

	EXPECT_FAILS(EINVAL, metric_error(intel(0x5e), "x"),
		     "'mine': No such file");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		put("mine", cases[i][0]);
		EXPECT_FAILS(EINVAL, metric_error(intel(0x5e), "x"),
			     cases[i][1]);
	}
	memset(strchr(deep, 0), '(', 300);
	put("mine", deep);
	EXPECT_FAILS(EINVAL, metric_error(intel(0x5e), "x"), "too deeply");
	ASSERT_EQ(0, truncate("mine", 1000));
	EXPECT_FAILS(EINVAL, metric_error(intel(0x5e), "x"),
		     "save it as UTF-8");
	ASSERT_TRUE(!unlink("mine") && !mkfifo("mine", 0600));
	EXPECT_FAILS(EINVAL, metric_error(intel(0x5e), "x"),
		     "not a regular file");
}

TEST_HARNESS_MAIN
