// SPDX-License-Identifier: GPL-2.0
/*
 * The presets of every CPU that libpfm4 knows, against its encoding of their
 * native events; and native names by way of it. Made-up CPUs serve for both.
 *
 * Everyday: skylake
 */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>

#include "lib/harness.h"
#include "lib/cpus.h"

/* Modes, interrupt and enable. */
#define CONTROL_BITS 0x530000ULL

static const struct cpu {
	const char *pmu;
	unsigned int family, model, id;
} cpus[] = {
	{ "core", 6, 0x17 },
	{ "nhm", 6, 0x1a },
	{ "wsm", 6, 0x25 },
	{ "snb", 6, 0x2a },
	{ "snb_ep", 6, 0x2d },
	{ "ivb", 6, 0x3a },
	{ "ivb_ep", 6, 0x3e },
	{ "hsw", 6, 0x3c },
	{ "hsw_ep", 6, 0x3f },
	{ "bdw", 6, 0x3d },
	{ "bdw_ep", 6, 0x4f },
	{ "skl", 6, 0x5e },
	{ "skx", 6, 0x55 },
	{ "clx", 6, 0x55 },
	{ "icl", 6, 0x7e },
	{ "icx", 6, 0x6a },
	{ "spr", 6, 0x8f },
	{ "emr", 6, 0xcf },
	{ "gnr", 6, 0xad },
	{ "adl_glc", 6, 0x97, P_CORE },
	{ "adl_grt", 6, 0x97, E_CORE },
	{ "atom", 6, 0x1c },
	{ "slm", 6, 0x37 },
	{ "glm", 6, 0x5c },
	{ "tmt", 6, 0x96 },
	{ "amd64_fam10h_barcelona", 0x10, 2 },
	{ "amd64_fam11h_turion", 0x11, 3 },
	{ "amd64_fam12h_llano", 0x12, 1 },
	{ "amd64_fam14h_bobcat", 0x14, 1 },
	{ "amd64_fam15h_interlagos", 0x15, 1 },
	{ "amd64_fam16h", 0x16, 0 },
	{ "amd64_fam17h_zen1", 0x17, 1 },
	{ "amd64_fam17h_zen1", 0x18, 0 },
	{ "amd64_fam17h_zen2", 0x17, 0x31 },
	{ "amd64_fam19h_zen3", 0x19, 0x01 },
	{ "amd64_fam19h_zen4", 0x19, 0x11 },
	{ "amd64_fam1ah_zen5", 0x1a, 0x02 },
};

static const char architectural[] =
	"we use the architectural event, as perf does";
static const char fixed_code[] = "libpfm4's code is not a general counter's";
static const char perfs_side[] = "we use perf's choice of responses";
static const char unnamed[] = "the vendor lists it, but libpfm4 does not";

#define LLC_MISSES "LLC-load-misses LLC-store-misses"

/* A config of 0 is a name that libpfm4 lacks. docs/events.md has these too. */
static const struct difference {
	const char *pmus, *presets;
	uint64_t config,
		side; /* libpfm4's; the side without its request bits */
	const char *reason;
} differences[] = {
	/* clang-format off */
	{ "snb snb_ep", "branches PAPI_BR_INS", 0x4c4, 0, architectural },
	{ "snb snb_ep", "branch-misses PAPI_BR_MSP", 0x4c5, 0, architectural },
	{ "glm", "bus-cycles", 0x100, 0, fixed_code },
	{ "icl icx spr emr gnr", "topdown-be-bound", 0x200, 0, fixed_code },
	{ "gnr", "topdown-bad-spec", 0x400, 0, fixed_code },
	{ "adl_glc", "topdown-be-bound", 0x8300, 0, fixed_code },
	{ "adl_glc", "topdown-bad-spec", 0x8100, 0, fixed_code },
	{ "spr emr gnr", "topdown-br-mispredict", 0x800, 0, fixed_code },
	{ "spr emr gnr", "topdown-mem-bound", 0x1000, 0, fixed_code },
	{ "adl_glc", "topdown-br-mispredict", 0x8500, 0, fixed_code },
	{ "adl_glc", "topdown-mem-bound", 0x8700, 0, fixed_code },
	{ "atom", "interrupts", 0x1c8, 0, "Intel's list has no unit mask" },
	{ "amd64_fam10h_barcelona amd64_fam11h_turion amd64_fam12h_llano amd64_fam14h_bobcat amd64_fam16h",
	  "L1-dcache-load-misses L1-dcache-missed-loads", 0x41, 0, "perf sets a unit mask bit that only family 15h defines" },

	{ "nhm wsm", "LLC-loads LLC-stores", 0x1b7, 0xff00, perfs_side },
	{ "nhm wsm", LLC_MISSES, 0x1b7, 0xf800, perfs_side },
	{ "hsw", LLC_MISSES, 0x1b7, 0x3f80400000, perfs_side },
	{ "bdw skl skx clx", LLC_MISSES, 0x1b7, 0x3f84000000, perfs_side },
	{ "bdw_ep", LLC_MISSES, 0x1b7, 0x3fbc000000, perfs_side },
	{ "skl skx clx", "LLC-loads LLC-stores", 0x1b7, 0x10000, perfs_side },
	{ "glm", LLC_MISSES " PAPI_L3_LDM", 0x1b7, 0x3600010000, perfs_side },

	{ "nhm", "branch-misses", 0, 0, architectural },
	{ "icl spr emr tmt adl_grt", "L2-accesses L2-misses PAPI_L2_TCA PAPI_L2_TCM", 0, 0, unnamed },
	{ "spr emr gnr tmt", "interrupts", 0, 0, unnamed },
	{ "adl_grt", "L1-dcache-load-misses L1-dcache-missed-loads PAPI_L1_DCM dTLB-missed-loads", 0, 0, unnamed },
	{ "tmt", "dTLB-load-misses dTLB-missed-loads dTLB-store-misses iTLB-load-misses PAPI_TLB_IM PAPI_BR_MSP", 0, 0, unnamed },
	{ "tmt", "topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound topdown-br-mispredict", 0, 0, unnamed },
	{ "amd64_fam17h_zen2 amd64_fam19h_zen3",
	  "L1-dcache-accesses L1-dcache-loads L1-icache-loads L1-icache-load-misses PAPI_L1_DCA PAPI_L1_DCR PAPI_L1_ICM", 0, 0, unnamed },
	/* clang-format on */
};

/* Which kinds of request an off-core event is about. */
#define REQUEST_BITS 0xfULL

static typeof(pfm_get_os_event_encoding) *pfm_encode;

static void start_libpfm(void)
{
	void *library = dlopen("libpfm.so.4", RTLD_NOW);
	typeof(pfm_initialize) *initialize;

	if (!library)
		errx(1, "%s", dlerror());
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	initialize = dlsym(library, "pfm_initialize");
	pfm_encode = dlsym(library, "pfm_get_os_event_encoding");
	MUST(!initialize());
}

static struct pmc_encoding by_libpfm(const char *pmu, const char *name)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t request = { codes, .size = sizeof(request),
					 .count = 4 };
	char text[256];

	if (!strncmp(pmu, "adl", 3) && !strncmp(name, "OCR:", 4))
		snprintf(text, sizeof(text), "%s::OCR0%s", pmu, name + 3);
	else
		snprintf(text, sizeof(text), "%s::%s", pmu, name);
	if (pfm_encode(text, PFM_PLM3, PFM_OS_NONE, &request))
		return (struct pmc_encoding){ 0 };
	return (struct pmc_encoding){ codes[0] & ~CONTROL_BITS, 0, codes[1] };
}

static struct pmc_info info_of(const struct cpu *cpu)
{
	struct pmc_info info = cpu->family == 6 ? intel(cpu->model) :
						  amd(cpu->family, cpu->model);

	info.out_types[0].id = cpu->id;
	return info;
}

static bool lists(const char *list, const char *word)
{
	char padded[512], wanted[128];

	snprintf(padded, sizeof(padded), " %s ", list);
	snprintf(wanted, sizeof(wanted), " %s ", word);
	return strstr(padded, wanted);
}

struct tally {
	const struct cpu *cpu;
	int agreed, listed, wrong, uses[ARRAY_SIZE(differences)];
};

static bool is_listed(struct tally *tally, const char *preset,
		      struct pmc_encoding ours, struct pmc_encoding theirs)
{
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		const struct difference *row = &differences[i];
		uint64_t side = row->side | (ours.side & REQUEST_BITS);

		if (lists(row->pmus, tally->cpu->pmu) &&
		    lists(row->presets, preset) &&
		    theirs.config == row->config &&
		    theirs.side == (row->config ? side : 0)) {
			tally->uses[i]++;
			return true;
		}
	}
	return false;
}

static int compare_preset(const struct pmc_name *name, void *context)
{
	struct tally *tally = context;
	struct pmc_encoding theirs,
		ours = parsed(info_of(tally->cpu), name->name).encoding[0];

	if (!ours.counters)
		return 0;
	theirs = by_libpfm(tally->cpu->pmu, name->native[0]);
	/* Its code for fixed counter 2, which ignores the selector. */
	if (theirs.config == 0x300 && ours.counters & PMC_FIXED(2))
		theirs.config = ours.config;
	if (theirs.config == ours.config && theirs.side == ours.side) {
		tally->agreed++;
	} else if (is_listed(tally, name->name, ours, theirs)) {
		tally->listed++;
	} else {
		printf("# %s %s %s: ours %llx %llx, libpfm4's %llx %llx\n",
		       tally->cpu->pmu, name->name, name->native[0],
		       ours.config, ours.side, theirs.config, theirs.side);
		tally->wrong++;
	}
	return 0;
}

TEST(every_preset_agrees_with_libpfm4)
{
	struct tally tally = { 0 };

	start_libpfm();
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct pmc_info info = info_of(&cpus[i]);
		int before = tally.agreed;

		tally.cpu = &cpus[i];
		ASSERT_EQ(0, pmc_names_walk(&info, PMC_KIND_PRESET,
					    compare_preset, &tally));
		EXPECT_GE(tally.agreed - before, 12);
	}
	TH_LOG("%d agree, and %d differ as listed", tally.agreed, tally.listed);
	EXPECT_EQ(0, tally.wrong);
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		EXPECT_GT(tally.uses[i], 0)
		TH_LOG("no longer differs: %s", differences[i].reason);
	}
}

/* What a sum makes of one instruction of this kind. */
static int64_t weight_of(struct pmc_info info, const char *sum, uint64_t kind)
{
	pmc_formula_t *formula;
	int64_t weight = 0;

	MUST(!pmc_formula_event(&info, sum, &formula));
	for (unsigned int i = 0; i < pmc_formula_events(formula); i++) {
		const char *name = pmc_formula_event_name(formula, i);
		uint64_t config = parsed(info, name).encoding[0].config;

		if ((config & kind) == kind && (uint8_t)config == (uint8_t)kind)
			weight += pmc_formula_weight(formula, i);
	}
	pmc_formula_free(formula);
	return weight;
}

TEST(flops_weigh_each_kind_of_instruction_by_its_lanes)
{
	static const char *const widths[] = { "SCALAR", "128B_PACKED",
					      "256B_PACKED", "512B_PACKED" };
	int checked = 0;

	start_libpfm();
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct pmc_info info = info_of(&cpus[i]);
		bool avx512 = lists("skx clx icl icx spr emr gnr", cpus[i].pmu);

		for (int n = 0; n < (avx512 ? 8 : 6); n++) {
			int single = n % 2, width = n / 2;
			int lanes = width ? 1 << (width + single) : 1;
			char name[128];
			uint64_t kind;

			snprintf(name, sizeof(name),
				 "FP_ARITH_INST_RETIRED:%s_%s", widths[width],
				 single ? "SINGLE" : "DOUBLE");
			kind = by_libpfm(cpus[i].pmu, name).config;
			if (!kind)
				continue;
			EXPECT_EQ(lanes, weight_of(info, "flops", kind));
			EXPECT_EQ(single * lanes,
				  weight_of(info, "flops-sp", kind));
			EXPECT_EQ(!single * lanes,
				  weight_of(info, "flops-dp", kind));
			checked++;
		}
	}
	EXPECT_EQ(4 * 6 + 7 * 8, checked);
}

TEST(flops_count_half_precision_on_eight_counters)
{
	static const int lanes[] = { 1, 2, 8, 16, 32 };
	struct pmc_info info = intel(0x8f);
	pmc_formula_t *flops;

	for (size_t bit = 0; bit < ARRAY_SIZE(lanes); bit++)
		EXPECT_EQ(lanes[bit],
			  weight_of(info, "flops", 0x100 << bit | 0xcf));
	ASSERT_EQ(0, pmc_formula_event(&info, "flops", &flops));
	EXPECT_LE(pmc_formula_events(flops), 8U);
	pmc_formula_free(flops);
}

TEST(the_other_parts_of_topdown_agree_too)
{
	static const char *const names[] = {
		"UOPS_ISSUED:ANY", "INT_MISC:RECOVERY_CYCLES",
		"ISSUE_SLOTS_NOT_CONSUMED:RECOVERY"
	};
	int checked = 0;

	start_libpfm();
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		for (size_t n = 0; n < ARRAY_SIZE(names); n++) {
			uint64_t theirs =
				by_libpfm(cpus[i].pmu, names[n]).config;
			struct pmc_event ours;

			if (!theirs)
				continue;
			ours = parsed(info_of(&cpus[i]), names[n]);
			EXPECT_EQ(theirs, ours.encoding[0].config)
			TH_LOG("%s %s", cpus[i].pmu, names[n]);
			checked++;
		}
	}
	EXPECT_GE(checked, 35);
	EXPECT_EQ(
		by_libpfm(
			"amd64_fam19h_zen4",
			"OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER")
			.config,
		parsed(amd(0x19, 0x11), "de_src_op_disp.all")
			.encoding[0]
			.config);
}

TEST(native_names_get_their_counters_and_side_values)
{
	/* clang-format off */
	const struct {
		struct pmc_info info;
		const char *name;
		struct pmc_encoding want[2];
	} cases[] = {
		{ intel(0x5e), "MEM_LOAD_RETIRED:L1_MISS", { { 0x08d1, 0xf } } },
		{ intel(0x5e), "mem_load_retired.l1_miss:u", { { 0x08d1, 0xf } } },
		{ intel(0x5e), "skl::Inst_Retired:Prec_Dist", { { 0x01c0, 0x2 } } },
		{ intel(0x5e), "inst_retired.any", { { 0xc0, 0x1000000ff } } },
		{ intel(0x5e), "cpu_clk_unhalted.ref_tsc", { { 0x013c, PMC_FIXED(2) } } },
		{ intel(0x5e), "UOPS_RETIRED:ALL:c=2:i=1", { { 0x28001c2, 0xff } } },
		{ intel(0x5e), "cpu/uops_retired.all,cmask=2,inv/", { { 0x28001c2, 0xff } } },
		{ intel(0x5e), "frontend_retired.dsb_miss", { { 0x01c6, 0xf, 0x11 } } },
		{ intel(0x3c), "OFFCORE_RESPONSE_1:DMND_RFO:ANY_RESPONSE", { { 0x01b7, 0xff, 0x10002 } } },
		{ intel(0x3c), "l1d_pend_miss.pending", { { 0x0148, 0x4 } } },
		{ intel(0x8f), "ocr.demand_code_rd.any_response", { { 0x012a, 0xf, 0x10004 } } },
		/* libpfm4 has other events of these names, which its colons keep. */
		{ intel(0x8f), "arith.idiv_active", { { 0x10008b0, 0xff } } },
		{ intel(0x8f), "ARITH:IDIV_ACTIVE", { { 0x08b0, 0xff } } },
		{ intel(0x8f), "uops_retired.ms", { { 0x04c2, 0xff, 0x8 } } },
		{ intel(0x5e), "uops_retired.stall_cycles", { { 0x18002c2, 0xff } } },
		/* libpfm4 gives these the codes of fixed counters. */
		{ intel(0x8f), "topdown.backend_bound_slots", { { 0x02a4, 0xff } } },
		{ intel(0x8f), "topdown.br_mispredict_slots", { { 0x08a4, 0x1 } } },
		{ intel(0xad), "gnr::TOPDOWN:BAD_SPEC_SLOTS", { { 0x04a4, 0x1 } } },
		{ hybrid(0x97), "l1d.replacement", { { 0x0151, 0xf } } },
		{ hybrid(0x97), "ld_head.l1_miss_at_ret", { { 0 }, { 0x8105, 0x3f } } },
		{ hybrid(0x97), "dtlb_load_misses.walk_completed", { { 0x0e12, 0xf }, { 0x0e08, 0x3f } } },
		{ hybrid(0x97), "cpu_core/dtlb_load_misses.walk_completed/", { { 0x0e12, 0xf } } },
		{ amd(0x19, 0x11), "RETIRED_UCODE_OPS", { { 0x1000000c2, 0x3f } } },
		{ amd(0x15, 1), "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE", { { 0x43, 0x7 } } },
	};
	/* clang-format on */

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmc_event event = parsed(cases[i].info, cases[i].name);

		EXPECT_EQ(0, memcmp(cases[i].want, event.encoding,
				    sizeof(cases[i].want)))
		TH_LOG("%s: %llx %llx; %s", cases[i].name,
		       event.encoding[0].config, event.encoding[1].config,
		       pmc_error());
	}
}

TEST(what_would_count_wrongly_is_refused)
{
	struct pmc_info skylake = intel(0x5e);

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	EXPECT_FAILS(ENOENT, parse_error(skylake, "mem_load_retired.l1_mis"),
		     "did you mean 'MEM_LOAD_RETIRED:L1_MISS'?");
	EXPECT_FAILS(EINVAL, parse_error(skylake, "MEM_LOAD_RETIRED"),
		     "needs a unit mask");
	EXPECT_FAILS(EINVAL, parse_error(skylake, "L1D:REPLACEMENT:k:u"),
		     "mode");
	EXPECT_FAILS(ENOENT, parse_error(skylake, "hsw::L1D:REPLACEMENT"),
		     "hsw");
	EXPECT_FAILS(EOPNOTSUPP, parse_error(skylake, "INST_RETIRED:ANY_P:t=1"),
		     "selector bits");
	EXPECT_FAILS(EOPNOTSUPP,
		     parse_error(skylake, "MEM_TRANS_RETIRED:LOAD_LATENCY"),
		     "PEBS");
	EXPECT_FAILS(EOPNOTSUPP, parse_error(intel(0x8f), "TOPDOWN_M:RETIRING"),
		     "PERF_METRICS");
	EXPECT_FAILS(EOPNOTSUPP,
		     parse_error(intel(0x8f), "uops_retired.ms:c=1"),
		     "another event of that name");
	EXPECT_FAILS(ENOENT, parse_error(hybrid(0xbd), "l1d.replacement"),
		     "pmcdev import");
	EXPECT_EQ(0, parse_error(hybrid(0xbd), "l2_rqsts.miss"));
}

TEST(a_forced_pmu_cannot_bring_another_cpus_encoding)
{
	setenv("LIBPFM_FORCE_PMU", "nhm", 1);
	EXPECT_FAILS(ENOENT,
		     parse_error(intel(0x5e), "MEM_LOAD_RETIRED:L2_HIT"),
		     "LIBPFM_");
	EXPECT_EQ(0x02cbULL, parsed(intel(0x1a), "MEM_LOAD_RETIRED:L2_HIT")
				     .encoding[0]
				     .config);
}

TEST(libpfm4_is_loaded_only_for_a_native_name)
{
	pmc_formula_t *formula;
	struct pmc_info info = intel(0x5e);

	EXPECT_EQ(0, parse_error(info, "LLC-load-misses"));
	EXPECT_EQ(0, parse_error(info, "r412e"));
	ASSERT_EQ(0, pmc_formula_metric(&info, "backend-bound", &formula));
	pmc_formula_free(formula);
	EXPECT_EQ(NULL, dlopen("libpfm.so.4", RTLD_NOW | RTLD_NOLOAD));
	parse_error(info, "l2_lines_in.all");
	EXPECT_NE(NULL, dlopen("libpfm.so.4", RTLD_NOW | RTLD_NOLOAD));
}

static void *parse_native(void *config)
{
	*(uint64_t *)config =
		parsed(intel(0x5e), "l2_lines_in.all").encoding[0].config;
	return NULL;
}

TEST(threads_may_race_to_load_it)
{
	pthread_t threads[8];
	uint64_t configs[ARRAY_SIZE(threads)];

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, parse_native,
					    &configs[i]));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], NULL);
		EXPECT_EQ(0x1ff1ULL, configs[i]);
	}
}

TEST_HARNESS_MAIN
