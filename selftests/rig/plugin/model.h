/* SPDX-License-Identifier: GPL-2.0 */
/* The description of a CPU: its counters, its events and its errata. */
#ifndef RIG_MODEL_H
#define RIG_MODEL_H

#include "tally.h"

/* Selector fields. */
#define SEL_UMASK (0xffull << 8)
#define SEL_USR BIT(16)
#define SEL_OS BIT(17)
#define SEL_EDGE BIT(18)
#define SEL_INT BIT(20)
#define SEL_ANY_THREAD BIT(21)
#define SEL_EN BIT(22)
#define SEL_INVERT BIT(23)
#define SEL_CMASK (0xffull << 24)
#define SEL_AMD_CODE (0xfull << 32)
#define SEL_EQUAL BIT(36)
#define SEL_UMASK2 (0xffull << 40)

#define CODE(code) (((code) & 0xff) | (u64)((code) >> 8) << 32)
#define UMASK(umask) (((umask) & 0xff) << 8 | (u64)((umask) >> 8) << 40)
#define CMASK(n) ((u64)(n) << 24)

/* Intel's side registers. */
enum side {
	SIDE_NONE,
	SIDE_OFFCORE_0,
	SIDE_OFFCORE_1,
	SIDE_LATENCY,
	SIDE_FRONTEND,
	NR_SIDES
};

/* A selector counts the sources of all the rows that it matches. */
struct event {
	u64 selector;
	u64 source;
	bool part; /* matches whatever else the unit mask holds */
	enum side side; /* if any, its value decides the source */
};

#define EVENT(code, umask, what) \
	{ .selector = CODE(code) | UMASK(umask), .source = (what) }
#define PART(code, bits, what) \
	{ .selector = CODE(code) | UMASK(bits), .source = (what), .part = true }
#define THRESHOLD(code, umask, flags, what) \
	{ .selector = CODE(code) | UMASK(umask) | (flags), .source = (what) }
#define BY_SIDE(code, umask, which) \
	{ .selector = CODE(code) | UMASK(umask), .side = (which) }

/* The first row that matches says which general counters an event works on. */
struct constraint {
	u16 first, last; /* event codes */
	int umask; /* -1 for any */
	u32 counters;
};

#define CODES(first, last, counters) { first, last, -1, counters }
#define ONLY(code, umask, counters) { code, code, umask, counters }

#define MAX_EVENT_TABLES 5

/* Each table ends with an empty row. */
struct microarchitecture {
	const struct event *events[MAX_EVENT_TABLES];
	const struct constraint *constraints;
	unsigned int width; /* issue slots a cycle */
	u64 side_bits[NR_SIDES]; /* 0: there is no such register */
	/* Off-core response bits that ask for lines from there. */
	u64 offcore_llc, offcore_dram;
	bool slow_reference; /* event 3C/01 ticks with the bus */
};

struct core {
	const struct microarchitecture *uarch;
	unsigned int nr_general;
	u32 fixed; /* a bit for each fixed counter */
	bool has_metrics;
	bool has_reload; /* version 6's automatic reload */
	u32 missing_events; /* architectural ones, numbered as by CPUID */
	u32 hybrid_id; /* CPUID leaf 0x1A */
};

enum feature {
	FULL_WIDTH_WRITES = 1 << 0,
	LEAF_0X23 = 1 << 1,
	MERGE = 1 << 2,
	ENERGY = 1 << 3,
	MEMORY_CONTROLLERS = 1 << 4,
	NEHALEM_ERRATUM = 1 << 5,
	SIBLING_LEAK = 1 << 6,
	TSX_FORCE_ABORT = 1 << 7,
	TRACERS = 1 << 8,
};

struct model {
	const char *name;
	const struct vendor *vendor; /* NULL: there is no PMU */
	unsigned int version; /* AMD's is 2 with PerfMonV2 */
	unsigned int general_width, fixed_width;
	unsigned int nr_arch_events;
	unsigned int features;
	u64 selector_bits; /* those that are not reserved */
	/* Of even and odd CPUs, if it is a hybrid; else there is just one. */
	struct core cores[2];
};

static inline bool model_is_hybrid(const struct model *model)
{
	return model->cores[1].uarch;
}

/* models.c */
const struct model *model_find(const char *name);

/* event.c */
struct event event_find(const struct microarchitecture *uarch, u64 what);
bool event_fits(const struct microarchitecture *uarch, u64 what,
		unsigned int counter);

/* intel_events.c, amd_events.c */
extern const struct microarchitecture core2, nehalem, haswell, skylake,
	golden_cove, gracemont, lion_cove, skymont, k10, zen2, zen4;

#endif /* RIG_MODEL_H */
