// SPDX-License-Identifier: GPL-2.0
/*
 * For each of perf's generic events, what we put in the registers against what
 * the stock kernel's perf puts there.
 *
 * Everyday: skylake alderlake zen4
 * Matrix: all nehalem lunarlake@latest
 */
#include <inttypes.h>

#include "lib/harness.h"
#include "lib/perf.h"
#include "lib/preset.h"

#define SELECT_USER (1ULL << 16)
#define SELECT_KERNEL (1ULL << 17)
#define SELECT_ENABLE (1ULL << 22)
/* Those, the interrupt, and AMD's guest and host bits, which perf may set. */
#define SELECT_CONTROL 0x530000ULL
#define AMD_GUEST_HOST (3ULL << 40)

#define MSR_FIXED_CONTROL 0x38d
#define MSR_INTEL_GATE 0x38f
#define MSR_AMD_GATE 0xc0000301
#define MSR_OFFCORE 0x1a6

/* How we write down fixed counter @i. */
#define FIXED(i) (((i) + 1) << 8)

#define HARDWARE(name, id) { name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define CACHE(name, cache, op, result)                                     \
	{ name, PERF_TYPE_HW_CACHE,                                        \
	  PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
		  PERF_COUNT_HW_CACHE_RESULT_##result << 16 }

static const struct generic {
	const char *name;
	uint32_t type;
	uint64_t config;
} generics[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	CACHE("branch-loads", BPU, READ, ACCESS),
	CACHE("branch-load-misses", BPU, READ, MISS),
	CACHE("L1-dcache-loads", L1D, READ, ACCESS),
	CACHE("L1-dcache-load-misses", L1D, READ, MISS),
	CACHE("L1-dcache-stores", L1D, WRITE, ACCESS),
	CACHE("L1-dcache-store-misses", L1D, WRITE, MISS),
	CACHE("L1-icache-loads", L1I, READ, ACCESS),
	CACHE("L1-icache-load-misses", L1I, READ, MISS),
	CACHE("LLC-loads", LL, READ, ACCESS),
	CACHE("LLC-load-misses", LL, READ, MISS),
	CACHE("LLC-stores", LL, WRITE, ACCESS),
	CACHE("LLC-store-misses", LL, WRITE, MISS),
	CACHE("dTLB-loads", DTLB, READ, ACCESS),
	CACHE("dTLB-load-misses", DTLB, READ, MISS),
	CACHE("dTLB-stores", DTLB, WRITE, ACCESS),
	CACHE("dTLB-store-misses", DTLB, WRITE, MISS),
	CACHE("iTLB-load-misses", ITLB, READ, MISS),
};

/* All zeros where the event is absent. */
struct registers {
	uint64_t selector, side;
};

static const char same_as_branches[] = "the name is an alias of perf's other";
static const char retired[] = "the same as the L1's loads and stores";
static const char newer[] = "Intel's value, as in Linux 7.3";
static const char not_l3[] = "perf counts L2, which is not the last level";
static const char shared[] = "two threads share the side register";
static const char dropped[] = "AMD no longer lists perf's event";

#define COVES "sapphirerapids/0 alderlake/0 lunarlake/0"

/* docs/events.md has these too. A core is MODEL/CPU. */
static const struct difference {
	const char *cores, *event;
	struct registers ours, perfs;
	const char *reason;
} differences[] = {
	/* clang-format off */
	{ COVES, "branch-loads", { 0xc4 }, { 0x4c4 }, same_as_branches },
	{ COVES, "branch-load-misses", { 0xc5 }, { 0x4c5 }, same_as_branches },
	{ "nehalem/0", "branch-load-misses", { 0xc5 }, { 0x3e8 }, same_as_branches },
	{ "nehalem/0", "dTLB-loads", { 0x10b }, { 0xf40 }, retired },
	{ "nehalem/0", "dTLB-stores", { 0x20b }, { 0xf41 }, retired },
	{ "nehalem/0", "LLC-loads", { 0 }, { 0x1b7, 0xf701 }, shared },
	{ "nehalem/0", "LLC-load-misses", { 0 }, { 0x1b7, 0xf001 }, shared },
	{ "nehalem/0", "LLC-stores", { 0 }, { 0x1b7, 0xf70a }, shared },
	{ "nehalem/0", "LLC-store-misses", { 0 }, { 0x1b7, 0xf00a }, shared },
	{ "alderlake/0 lunarlake/0", "LLC-stores", { 0x12a, 0x10002 }, { 0x12a, 0x3f3ffc0002 }, newer },
	{ "alderlake/0", "LLC-store-misses", { 0x12a, 0x3fbfc00002 }, { 0x12a, 0x3f3fc00002 }, newer },
	{ "alderlake/1", "LLC-load-misses", { 0x1b7, 0x3f84400001 }, { 0x1b7, 0x3f04000001 }, newer },
	{ "alderlake/1", "LLC-store-misses", { 0x1b7, 0x3f84400002 }, { 0x1b7, 0x3f04000002 }, newer },
	{ "lunarlake/0", "LLC-load-misses", { 0x12a, 0x9e7fa000001 }, { 0x12a, 0x3fbfc00001 }, newer },
	{ "lunarlake/0", "LLC-store-misses", { 0x12a, 0x9e7fa000002 }, { 0x12a, 0x3f3fc00002 }, newer },
	{ "lunarlake/1", "LLC-load-misses", { 0x1b7, 0x13fbfc00001 }, { 0x1b7, 0x3f04000001 }, newer },
	{ "lunarlake/1", "LLC-store-misses", { 0x1b7, 0x13fbfc00002 }, { 0x1b7, 0x3f04000002 }, newer },
	{ "alderlake/1 lunarlake/1", "iTLB-load-misses", { 0xe85 }, { 0x481 }, "walks, as for data; perf counts fills" },
	{ "k10/0", "LLC-loads", { 0 }, { 0x37d }, not_l3 },
	{ "k10/0", "LLC-load-misses", { 0 }, { 0x37e }, not_l3 },
	{ "k10/0", "LLC-stores", { 0 }, { 0x17f }, not_l3 },
	{ "zen2/0 zen4/0", "dTLB-loads", { 0x729 }, { 0xff45 }, "perf counts only misses of the first level" },
	{ "zen4/0", "L1-dcache-loads", { 0x529 }, { 0x40 }, dropped },
	{ "zen4/0", "L1-icache-loads", { 0x100001f8e }, { 0x80 }, dropped },
	{ "zen4/0", "L1-icache-load-misses", { 0x10000188e }, { 0x81 }, dropped },
	/* clang-format on */
};

static uint32_t selector_msr(const struct pmc_info *info, unsigned int i)
{
	if (info->out_vendor == PMC_VENDOR_INTEL)
		return info->out_version >= 6 ? 0x1901 + 4 * i : 0x186 + i;
	return info->out_family == 0x10 ? 0xc0010000 + i : 0xc0010200 + 2 * i;
}

/* The two off-core events are the same but for their register. */
static void add_side(struct registers *found)
{
	static const uint64_t pairs[][2] = { { 0x1b7, 0x1bb },
					     { 0x1b7, 0x2b7 },
					     { 0x12a, 0x12b } };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		bool second = found->selector == pairs[i][1];

		if (second || found->selector == pairs[i][0]) {
			found->selector = pairs[i][0];
			found->side = rig_peek_msr(MSR_OFFCORE + second);
			return;
		}
	}
}

/* The one counter of this CPU that counts user mode only. */
static struct registers observe(const struct pmc_info *info)
{
	bool intel = info->out_vendor == PMC_VENDOR_INTEL;
	uint64_t fixed = intel ? rig_peek_msr(MSR_FIXED_CONTROL) : 0, any = 0;
	uint64_t gate = info->out_version < 2 ?
				UINT64_MAX :
				rig_peek_msr(intel ? MSR_INTEL_GATE :
						     MSR_AMD_GATE);
	struct registers found = { 0 };
	int count = 0;

	for (unsigned int i = 0; i < info->out_nr_types; i++)
		any |= info->out_types[i].counters;
	for (unsigned int i = 0; any & PMC_GENERAL(i); i++) {
		uint64_t selector = rig_peek_msr(selector_msr(info, i));

		if (!(gate & PMC_GENERAL(i)) ||
		    (selector &
		     (SELECT_ENABLE | SELECT_USER | SELECT_KERNEL)) !=
			    (SELECT_ENABLE | SELECT_USER))
			continue;
		found.selector = selector & ~SELECT_CONTROL &
				 ~(intel ? 0 : AMD_GUEST_HOST);
		count++;
	}
	for (int i = 0; i < 8; i++) {
		if (gate & PMC_FIXED(i) && (fixed >> 4 * i & 3) == 2) {
			found.selector = FIXED(i);
			count++;
		}
	}
	MUST(count <= 1);
	if (intel)
		add_side(&found);
	return found;
}

static struct registers by_perf(const struct pmc_info *info, int cpu,
				const struct generic *generic)
{
	const char *pmu = read_text(cpu ? "/sys/devices/cpu_atom/type" :
					  "/sys/devices/cpu_core/type");
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = generic->type,
		.config = generic->config | strtoull(pmu ?: "0", NULL, 10)
						    << PERF_PMU_TYPE_SHIFT,
		.exclude_kernel = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct registers found = { 0 };

	if (fd < 0) {
		MUST(errno == ENOENT || errno == EINVAL);
		return found;
	}
	found = observe(info);
	MUST(found.selector);
	close(fd);
	return found;
}

static struct registers by_us(const struct pmc_info *info, const char *event)
{
	struct registers found = { 0 };
	char name[PMC_NAME_SIZE];
	struct named named;

	snprintf(name, sizeof(name), "%s:u", event);
	if (!named_open(&named, 0, name, false))
		return found;
	MUST(!pmc_lease_start(named.fd));
	found = observe(info);
	named_close(&named);
	return found;
}

static bool same(struct registers a, struct registers b)
{
	return a.selector == b.selector && a.side == b.side;
}

static const char *reason_for(int cpu, const char *event, struct registers ours,
			      struct registers perfs)
{
	char core[64];

	if (!perfs.selector)
		return "perf has no such event here";
	snprintf(core, sizeof(core), "%s/%d", getenv("RIG_CPU"), cpu);
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		const struct difference *row = &differences[i];

		if (row->reason == newer &&
		    !strcmp(getenv("RIG_KERNEL") ?: "", "latest"))
			continue;
		if (strstr(row->cores, core) && !strcmp(row->event, event) &&
		    same(row->ours, ours) && same(row->perfs, perfs))
			return row->reason;
	}
	return NULL;
}

FIXTURE(rig)
{
	struct pmc_info info;
};

FIXTURE_SETUP(rig)
{
	if (!rig_present())
		SKIP(return, "only the rig shows its registers");
	self->info = this_machine();
	pin(0, 0);
	allow_ht_leak(true);
}

FIXTURE_TEARDOWN(rig)
{
	allow_ht_leak(false);
}

TEST_F(rig, we_program_what_perf_does)
{
	struct registers perfs[2][ARRAY_SIZE(generics)];
	int nr_cpus = (int)self->info.out_nr_types, agreed = 0;
	bool watchdog = watchdog_reads_on();

	/* It would keep perf, and us, off one of the fixed counters. */
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		pin(0, cpu);
		for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
			perfs[cpu][i] = by_perf(&self->info, cpu, &generics[i]);
	}
	keep_pmu();
	for (size_t n = 0; n < nr_cpus * ARRAY_SIZE(generics); n++) {
		int cpu = (int)(n / ARRAY_SIZE(generics));
		size_t i = n % ARRAY_SIZE(generics);
		struct registers ours, theirs = perfs[cpu][i];
		const char *name = generics[i].name, *reason;

		pin(0, cpu);
		ours = by_us(&self->info, name);
		if (same(ours, theirs)) {
			agreed += ours.selector != 0;
			continue;
		}
		reason = reason_for(cpu, name, ours, theirs);
		EXPECT_NE(NULL, reason);
		printf("# CPU %d %s: ours %" PRIx64 " %" PRIx64
		       ", perf's %" PRIx64 " %" PRIx64 ": %s\n",
		       cpu, name, ours.selector, ours.side, theirs.selector,
		       theirs.side, reason ?: "NOT LISTED");
	}
	ASSERT_TRUE(write_text(WATCHDOG, watchdog ? "1" : "0"));
	printf("# %d are the same\n", agreed);
	EXPECT_GE(agreed, 12 * nr_cpus);
}

TEST_F(rig, an_event_number_above_0xff_is_amds_alone)
{
	if (self->info.out_vendor == PMC_VENDOR_AMD) {
		EXPECT_EQ(0x1000000c7U,
			  by_us(&self->info, "cpu/event=0x1C7/").selector);
	} else {
		EXPECT_FAILS(EINVAL,
			     parse_error(self->info, "cpu/event=0x1C7/"),
			     "on Intel give a number from 0 to 0xff");
	}
}

TEST_HARNESS_MAIN
