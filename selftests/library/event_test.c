// SPDX-License-Identifier: GPL-2.0
/*
 * Presets, raw spellings and their counters, on made-up CPUs.
 *
 * Everyday: skylake
 */
#include <pmcdev/plan.h>

#include "lib/harness.h"
#include "lib/cpus.h"

#define USER PMC_EVENT_USER

struct expectation {
	struct pmc_info info;
	const char *name;
	struct pmc_encoding want[3];
};

#define EXPECT_ENCODINGS(cases)                                             \
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {                    \
		struct pmc_event got = parsed((cases)[i].info,              \
					      (cases)[i].name);             \
                                                                            \
		EXPECT_EQ(0, memcmp((cases)[i].want, got.encoding,          \
				    sizeof((cases)[i].want)))               \
		TH_LOG("row %zu, %s: %llx on %llx; %s", i, (cases)[i].name, \
		       got.encoding[0].config, got.encoding[0].counters,    \
		       pmc_error());                                        \
	}

static struct pmc_info arrow_lake_h(void)
{
	struct pmc_info info = hybrid(0xc5);

	info.out_nr_types = 3;
	info.out_types[2] = info.out_types[1];
	info.out_types[1].id = 0x20000003;
	info.out_types[1].counters = 0x77000000ff;
	info.out_types[2].id = 0x20000002;
	return info;
}

TEST(presets_follow_the_core)
{
	/* clang-format off */
	const struct expectation cases[] = {
		{ intel(0x5e), "papi_tot_ins", { { 0xc0, PMC_FIXED(0) | 0xff } } },
		{ intel(0x5e), "l1-DCACHE-load-misses", { { 0x0151, 0xff } } },
		{ intel(0x5e), "LLC-load-misses", { { 0x01b7, 0xff, 0x3ffc020001 } } },
		/* Event 3C/01 ticks with the TSC only from Golden Cove and Tremont on. */
		{ intel(0x7e), "ref-cycles", { { 0x013c, PMC_FIXED(2) } } },
		{ intel(0x7e), "bus-cycles", { { 0x013c, 0xff } } },
		{ intel(0x8f), "ref-cycles", { { 0x013c, PMC_FIXED(2) | 0xff } } },
		{ intel(0x8f), "slots", { { 0x01a4, PMC_FIXED(3) | 0xff } } },
		{ hybrid(0x97), "dTLB-load-misses", { { 0x0e12, 0xf }, { 0x0e08, 0x3f } } },
		{ hybrid(0x97), "stalled-cycles", { { 0x40004a3, 0xff } } },
		{ hybrid(0x97), "L1-icache-loads", { { 0 }, { 0x0380, 0x3f } } },
		/* With its efficient cores turned off it is no hybrid. */
		{ intel(0x97), "dTLB-load-misses", { { 0x0e12, 0xf } } },
		{ arrow_lake_h(), "topdown-retiring",
		  { { 0x02c2, 0xff }, { 0x02c2, PMC_FIXED(6) | 0xff }, { 0x0072, 0x3f } } },
		{ amd(0x15, 2), "cycles", { { 0x76, 0x07 } } },
		{ amd(0x15, 2), "flops", { { 0xff03, 0x08 } } },
		{ amd(0x18, 0), "stalled-cycles-backend", { { 0x0187, 0x3f } } },
		{ amd(0x19, 0x21), "flops", { { 0x0f03, 0x3f } } },
		{ amd(0x19, 0x61), "flops", { { 0x1f03, 0x3f } } },
		{ amd(0x1a, 0x44), "ref-cycles", { { 0x100000120, 0x3f } } },
		{ amd(0x17, 0x31), "L2-accesses", { { 0xff64, 0x3f } } },
		{ amd(0x1a, 0xd7), "L1-icache-load-misses", { { 0x10000188e, 0x3f } } },
		{ amd(0x1a, 0xd8), "L1-icache-load-misses", { { 0x1060, 0x3f } } },
		{ amd(0x1a, 0xef), "LLC-misses", { { 0x10000dc65, 0x3f } } },
		{ intel(0x66), "L1-icache-load-misses", { { 0x0283, 0xff } } },
		{ intel(0x9d), "L2-misses", { { 0x2724, 0xf } } },
		{ intel(0xd7), "dTLB-load-misses", { { 0x0e12, 0xf } } },
		{ hybrid(0x8a), "topdown-fe-bound", { { 0x019c, 0xff }, { 0x0071, 0x3f } } },
		{ intel(0x8f), "PAPI_L1_DCM", { { 0x0151, 0xf } } },
		{ intel(0x5e), "PAPI_L2_TCM", { { 0x4f2e, 0xff } } },
		{ intel(0x5e), "PAPI_L3_LDM", { { 0x20d1, 0xf } } },
		{ intel(0x5e), "PAPI_BR_MSP", { { 0x01c5, 0xff } } },
		{ intel(0x5e), "PAPI_TLB_IM", { { 0x0185, 0xff } } },
	};
	/* clang-format on */

	EXPECT_ENCODINGS(cases);
}

TEST(raw_events_get_only_counters_that_can_count_them)
{
	/* clang-format off */
	const struct expectation cases[] = {
		{ intel(0x17), "r01cb", { { 0x01cb, 0x1 } } },
		{ intel(0x17), "r12", { { 0x12, 0x2 } } },
		{ intel(0x1a), "r0151", { { 0x0151, 0x3 } } },
		{ intel(0x2a), "r0248", { { 0x0248, 0x4 } } },
		{ intel(0x3c), "r0248", { { 0x0248, 0xff } } },
		{ intel(0x3c), "cpu/event=0xa3,umask=0xc,cmask=12/", { { 0xc000ca3, 0x4 } } },
		{ intel(0x5e), "r01c0", { { 0x01c0, 0x2 } } },
		{ intel(0x7e), "r04a3", { { 0x04a3, 0xff } } },
		{ intel(0x7e), "r05a3", { { 0x05a3, 0xf } } },
		{ intel(0x8f), "r412e", { { 0x412e, 0xff } } },
		{ hybrid(0x97), "r04a4", { { 0x04a4, 0x1 }, { 0x04a4, 0x3f } } },
		{ hybrid(0xbd), "cpu_core/r01b1/", { { 0x01b1, 0x8 } } },
		{ hybrid(0xbd), "CPU_ATOM/Event=0XB1,umask=1/", { { 0 }, { 0x01b1, 0x3f } } },
		{ amd(0x15, 2), "r0300", { { 0x0300, 0x38 } } },
		{ amd(0x15, 2), "r1100", { { 0x1100, 0x08 } } },
		{ amd(0x15, 2), "cpu/event=0x187/", { { 0x100000087, 0x01 } } },
		{ amd(0x17, 0x31), "cpu/event=0x1C7/", { { 0x1000000c7, 0x3f } } },
		{ intel(0x5e), "cpu/config=0x412e/", { { 0x412e, 0xff } } },
		{ intel(0x5e), "cpu/cmask=1,r00c4,inv/", { { 0x18000c4, 0xff } } },
		/* A filter keeps an event off its fixed counter. */
		{ intel(0x5e), "instructions/cmask=1/", { { 0x10000c0, 0xff } } },
		/* Either off-core event becomes the first, and the module chooses. */
		{ intel(0x5e), "cpu/event=0xbb,umask=1,offcore_rsp=0x10001/", { { 0x01b7, 0xff, 0x10001 } } },
		{ hybrid(0x97), "cpu/event=0x2b,umask=1,offcore_rsp=1/", { { 0x012a, 0xf, 1 } } },
		{ intel(0x5e), "cpu/event=0xc6,umask=1,frontend=0x11/", { { 0x01c6, 0xf, 0x11 } } },
	};
	/* clang-format on */

	EXPECT_ENCODINGS(cases);
}

TEST(terms_give_a_period_and_a_label)
{
	struct pmc_event event = parsed(intel(0x5e), "cycles/period=1000/u");

	EXPECT_EQ(1000ULL, event.period);
	EXPECT_EQ(USER, event.flags);
	EXPECT_EQ(PMC_FIXED(1) | 0xff, event.encoding[0].counters);
	event = parsed(intel(0x5e),
		       "cpu/event=0xc4,freq=0x100,name='My-Name'/k");
	EXPECT_EQ(256ULL, event.period);
	EXPECT_EQ(PMC_EVENT_KERNEL | PMC_EVENT_FREQUENCY, event.flags);
	EXPECT_STREQ("My-Name", event.name);
	EXPECT_EQ(USER | PMC_EVENT_FREQUENCY,
		  parsed(intel(0x5e), "r00c4/freq=99/").flags);
}

TEST(what_cannot_count_says_why)
{
	struct pmc_info virtual = intel(0x5e);

	virtual.out_types[0].sides = 0;
	virtual.out_types[0].arch_events = 0x6f;
	virtual.out_types[0].counters = 0xf;

	/* clang-format off */
	const struct {
		struct pmc_info info;
		const char *name;
		int error;
		const char *says;
	} cases[] = {
		{ intel(0x5e), "page-faults", ENOENT, "only 'pmcdev stat'" },
		{ intel(0x5e), "0x412e", ENOENT, "r412e" },
		{ intel(0x5e), "event=0x2e", ENOENT, "cpu/event=" },
		{ intel(0x5e), "cycels", ENOENT, "did you mean 'cycles'?" },
		{ intel(0x5e), "l1_dcache_load_miss:u", ENOENT, "did you mean 'L1-dcache-load-misses'?" },
		{ intel(0x5e), "PAPI_TOT_IN", ENOENT, "did you mean 'PAPI_TOT_INS'?" },
		{ intel(0x5e), "ipc", ENOENT, "a metric" },
		{ intel(0x5e), "node-loads", EOPNOTSUPP, "perf" },
		{ intel(0x3c), "flops", EOPNOTSUPP, "on Haswell: no documented event" },
		{ intel(0x5e), "flops", EOPNOTSUPP, "a sum" },
		{ amd(0x17, 0x31), "ref-cycles", EOPNOTSUPP, "on Zen 2" },
		{ amd(0x10, 2), "LLC-misses", EOPNOTSUPP, "try L2-misses" },
		{ virtual, "LLC-loads", EOPNOTSUPP, "side register is missing" },
		{ virtual, "LLC-misses", EOPNOTSUPP, "CPUID says" },
		{ virtual, "ref-cycles", EOPNOTSUPP, "CPUID says" },
		{ intel(0x5e), "ref-cycles/cmask=1/", EOPNOTSUPP, "fixed counter" },
		{ intel(0x5e), "r01b7", EOPNOTSUPP, "without offcore_rsp=" },
		{ intel(0x5e), "r01c6", EOPNOTSUPP, "without frontend=" },
		{ intel(0x5e), "cpu/event=0xc0,offcore_rsp=1/", EOPNOTSUPP, "only with" },
		{ intel(0x5e), "cpu_atom/cycles/", EOPNOTSUPP, "kind of core" },
		{ intel(0x5e), "cpu/event=0x1c7/", EINVAL, "on Intel" },
		{ intel(0x5e), "r1000000c7", EINVAL, "0x100000000" },
		{ intel(0x5e), "cpu/event=0xc0,umask=0x100/", EINVAL, "not allowed" },
		{ intel(0x5e), "cycles:p", EINVAL, "modifier" },
		{ intel(0x5e), "r00c0:pp", EINVAL, "modifier" },
		{ intel(0x5e), "cycles/period=0/", EINVAL, "'period'" },
		{ intel(0x5e), "cycles/period=1,freq=1/", EINVAL, "give one" },
		{ intel(0x5e), "cycles/precise=1/", EINVAL, "unknown term" },
		{ intel(0x5e), "cpu/event=1,name=a@b/", EINVAL, "'name'" },
		{ intel(0x5e), "cpu/event=1,config=2/", EINVAL, "twice" },
		{ intel(0x5e), "cstate_core/event=4/", EINVAL, "unknown PMU" },
		{ intel(0x5e), ":u", EINVAL, "no name" },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_FAILS(cases[i].error,
			     parse_error(cases[i].info, cases[i].name),
			     cases[i].says);
		EXPECT_HAS(pmc_error(), cases[i].name);
	}
}

TEST(only_a_slip_of_the_finger_gets_a_suggestion)
{
	static const char *const slips[][2] = {
		{ "instuctions", "instructions" },
		{ "instrucrions", "instructions" },
		{ "branchmisses", "branch-misses" },
		{ "cache-miss", "cache-misses" },
		{ "LLC_misses", "LLC-misses" },
		{ "PAPI_L3_TMC", "PAPI_L3_TCM" },
	};
	static const char *const others[] = {
		"topdown-core-bound", "topdown-light-ops", "L1-icache-stores",
		"iTLB-stores",	      "L4-misses",	   "L2-load-misses",
		"L2i-misses",	      "flops-hp",
	};

	for (size_t i = 0; i < ARRAY_SIZE(slips); i++) {
		char question[PMC_NAME_SIZE];

		sprintf(question, "did you mean '%s'?", slips[i][1]);
		EXPECT_FAILS(ENOENT, parse_error(intel(0x8f), slips[i][0]),
			     question);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		EXPECT_EQ(ENOENT, parse_error(intel(0x8f), others[i]));
		EXPECT_EQ(NULL, strstr(pmc_error(), "did you mean"))
		TH_LOG("%s", pmc_error());
	}
	EXPECT_FAILS(EINVAL, parse_error(intel(0x8f), "ld_blocks.no_sr:upp"),
		     "precise sampling");
	EXPECT_FAILS(EINVAL, parse_error(intel(0x8f), "power/energy-pkg/"),
		     "list -k socket");
	EXPECT_FAILS(ENOENT, parse_error(intel(0x8f), "unc_m_cas_count.rd"),
		     "list -k socket");
	EXPECT_FAILS(ENOENT, parse_error(intel(0x8f), "PAPI_MEM_SCY"),
		     "PAPI has no such preset");
}

static int add_to_plan(const char *first, const char *second)
{
	struct pmc_info info = intel(0x5e);
	pmc_plan_t *plan = pmc_plan_new(&info);
	int ret;

	MUST(plan && !pmc_plan_add_events(plan, first, 0));
	ret = pmc_plan_add_events(plan, second, 0);
	MUST(pmc_plan_items(plan) == (ret ? 1 : 2));
	pmc_plan_free(plan);
	return -ret;
}

TEST(a_label_stands_for_one_event)
{
	EXPECT_FAILS(EINVAL, add_to_plan("r00c4/name=x/", "r00c0/name=x/"),
		     "both labelled 'x'");
	EXPECT_EQ(EINVAL, add_to_plan("cycles/name=x/u", "cycles/name=x/k"));
	EXPECT_EQ(EINVAL, add_to_plan("flops", "cycles/name=flops/"));
	EXPECT_EQ(0, add_to_plan("flops", "flops"));
	EXPECT_EQ(0, add_to_plan("r00c4/name=x/", "cpu/event=0xc4,name=x/"));
	EXPECT_EQ(0, add_to_plan("cycles", "cpu-cycles/name=cycles/"));
}

struct census {
	struct pmc_info info;
	char present[4096];
	int faults;
};

/* A name is either there, with parts that parse, or absent with a reason. */
static int take_census(const struct pmc_name *name, void *context)
{
	struct census *census = context;
	pmc_formula_t *formula;
	int ret = (name->kind == PMC_KIND_METRIC ? pmc_formula_metric :
						   pmc_formula_event)(
		&census->info, name->name, &formula);

	for (unsigned int i = 0; formula && i < pmc_formula_events(formula);
	     i++)
		census->faults += !!parse_error(
			census->info, pmc_formula_event_name(formula, i));
	if (ret && (ret != -EOPNOTSUPP || strstr(pmc_error(), "unknown") ||
		    strstr(pmc_error(), "(null)"))) {
		printf("# model %x: %s\n", census->info.out_model, pmc_error());
		census->faults++;
	}
	if (!ret && name->kind == PMC_KIND_PRESET)
		sprintf(strchr(census->present, 0), "%s ", name->name);
	pmc_formula_free(formula);
	return 0;
}

static const char *present_on(struct pmc_info info, uint32_t kinds)
{
	static struct census census;

	census = (struct census){ info };
	MUST(!pmc_names_walk(&info, kinds, take_census, &census));
	return census.faults ? "" : census.present;
}

TEST(every_design_answers_for_every_preset)
{
	static const unsigned int amds[][2] = {
		{ 0x10 }, { 0x11 }, { 0x12 },	    { 0x14 },
		{ 0x15 }, { 0x16 }, { 0x17 },	    { 0x17, 0x31 },
		{ 0x19 }, { 0x1a }, { 0x19, 0x11 }, { 0x1a, 0x50 },
	};
	static const unsigned char intels[] = { 0x17, 0x1a, 0x25, 0x2a, 0x2d,
						0x3a, 0x3e, 0x3c, 0x3d, 0x5e,
						0x55, 0x7e, 0x6a, 0x8f, 0x1c,
						0x37, 0x5c, 0x7a, 0x96, 0xbe,
						0xaf, 0xdd };
	static const unsigned char hybrids[] = { 0x97, 0xaa, 0xbd, 0xcc };
	const char *tlb = "dTLB-load-misses";

	for (size_t i = 0; i < ARRAY_SIZE(amds); i++) {
		EXPECT_HAS(present_on(amd(amds[i][0], amds[i][1]),
				      PMC_KIND_PRESET),
			   tlb);
	}
	for (size_t i = 0; i < ARRAY_SIZE(intels); i++) {
		EXPECT_HAS(present_on(intel(intels[i]), PMC_KIND_PRESET), tlb);
	}
	for (size_t i = 0; i < ARRAY_SIZE(hybrids); i++) {
		EXPECT_HAS(present_on(hybrid(hybrids[i]), PMC_KIND_PRESET),
			   tlb);
	}
	EXPECT_HAS(
		present_on(arrow_lake_h(), PMC_KIND_PRESET | PMC_KIND_METRIC),
		tlb);
	EXPECT_HAS(present_on(amd(0x10, 2), PMC_KIND_PRESET | PMC_KIND_METRIC),
		   tlb);
}

TEST(an_unlisted_cpu_gets_what_cpuid_promises)
{
	struct pmc_info future = intel(0xfe);

	future.out_types[0].counters = 0x7000000ff;
	EXPECT_STREQ(
		"cycles ref-cycles bus-cycles instructions branches branch-misses cache-references cache-misses LLC-accesses LLC-misses PAPI_BR_INS PAPI_BR_MSP ",
		present_on(future, PMC_KIND_PRESET));
	EXPECT_FAILS(EOPNOTSUPP, parse_error(future, "L2-misses"),
		     "architectural");
	future.out_types[0].arch_events = 0xfff;
	EXPECT_HAS(
		present_on(future, PMC_KIND_PRESET),
		"slots topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound");
	EXPECT_STREQ(
		"cycles instructions branches branch-misses PAPI_BR_INS PAPI_BR_MSP ",
		present_on(amd(0x1c, 0), PMC_KIND_PRESET));
}

TEST(nehalem_has_another_event_when_cpuid_denies_branch_misses)
{
	struct pmc_info nehalem = intel(0x1a);
	pmc_formula_t *ratio;

	EXPECT_EQ(0xc5ULL, parsed(nehalem, "branch-misses").encoding[0].config);
	nehalem.out_types[0].arch_events = 0x3f;
	EXPECT_EQ(0x7f89ULL,
		  parsed(nehalem, "branch-misses").encoding[0].config);
	ASSERT_EQ(0, pmc_formula_metric(&nehalem, "branch-miss-ratio", &ratio));
	EXPECT_EQ(0x7f88ULL, parsed(nehalem, pmc_formula_event_name(ratio, 1))
				     .encoding[0]
				     .config);
	pmc_formula_free(ratio);
}

static const char *terms_of(struct pmc_info info, const char *name)
{
	static char text[512];
	pmc_formula_t *formula;
	char *end = text;

	if (pmc_formula_event(&info, name, &formula))
		return pmc_error();
	for (unsigned int i = 0; i < pmc_formula_events(formula); i++)
		end += sprintf(end, "%+lld %s ",
			       (long long)pmc_formula_weight(formula, i),
			       pmc_formula_event_name(formula, i));
	pmc_formula_free(formula);
	return text;
}

TEST(sums_have_weights_and_pass_on_their_mode)
{
	EXPECT_STREQ("+1 Cycles:U ", terms_of(intel(0x5e), "Cycles:U"));
	EXPECT_STREQ("+1 flops ", terms_of(amd(0x17, 0x31), "flops"));
	EXPECT_STREQ("+1 r01c7:k +2 r04c7:k +4 r10c7:k ",
		     terms_of(intel(0x5e), "PAPI_DP_OPS:k"));
	EXPECT_STREQ("+6 cycles:uk ", terms_of(amd(0x19, 0x11), "slots:ku"));
	EXPECT_STREQ("+1 instructions:u -1 interrupts:u ",
		     terms_of(intel(0x5e), "instructions-minus-irqs"));
	EXPECT_HAS(terms_of(intel(0x5e), "instructions-minus-irqs:k"),
		   "user mode only");
	EXPECT_HAS(terms_of(intel(0x5e), "flops/period=9/"), "a sum");
	EXPECT_STREQ("+1 dTLB-load-misses +1 dTLB-store-misses ",
		     terms_of(hybrid(0x97), "dTLB-misses"));
	/* Event C7 is something else on an efficient core. */
	EXPECT_STREQ(
		"+1 cpu_core/r01c7/u +2 cpu_core/r04c7/u +4 cpu_core/r10c7/u ",
		terms_of(hybrid(0xbd), "flops-dp:u"));
	EXPECT_STREQ("+1 cpu_atom/flops/ ",
		     terms_of(hybrid(0xbd), "cpu_atom/flops/"));
}

TEST_HARNESS_MAIN
