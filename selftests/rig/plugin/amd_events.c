// SPDX-License-Identifier: GPL-2.0
/* AMD's events, and the counters that they work on. */
#include "model.h"

static const struct event every_amd[] = {
	EVENT(0x040, 0x00, DATA_REACHING(L1)),
	EVENT(0x076, 0x00, OF(CYCLES)),
	EVENT(0x080, 0x00, REACHING(FETCH, L1)),
	EVENT(0x081, 0x00, REACHING(FETCH, L2)),
	EVENT(0x082, 0x00, FOUND_IN(FETCH, L2)),
	EVENT(0x083, 0x00, REACHING(FETCH, LLC)),
	PART(0x085, 0x01, WALKS(FETCH)),
	EVENT(0x0c0, 0x00, OF(INSTRUCTIONS)),
	EVENT(0x0c1, 0x00, OF(RETIRING_SLOTS)),
	EVENT(0x0c2, 0x00, BRANCHES),
	EVENT(0x0c3, 0x00, BRANCH_MISSES),
	EVENT(0x0c4, 0x00, BRANCHES & ~OF(UNTAKEN)),
	{},
};

static const struct event k10_events[] = {
	/* By kind, single then double; without bit 6 it counts micro-ops. */
	EVENT(0x003, 0x47, OF(SINGLE_FLOPS)),
	EVENT(0x003, 0x78, OF(DOUBLE_FLOPS)),
	EVENT(0x003, 0x7f, FLOPS),
	EVENT(0x003, 0x3f, ALL_FP),
	EVENT(0x041, 0x00, DATA_REACHING(L2)),
	EVENT(0x041, 0x01, DATA_REACHING(L2)),
	PART(0x046, 0x01, WALKS(LOAD) | WALKS(STORE)),
	PART(0x07d, 0x01, REACHING(FETCH, L2)),
	PART(0x07d, 0x02, DATA_REACHING(L2)),
	PART(0x07e, 0x01, REACHING(FETCH, LLC)),
	PART(0x07e, 0x02, DATA_REACHING(LLC)),
	PART(0x07f, 0x01, ANY_REACHING(LLC)),
	EVENT(0x0cf, 0x00, OF(INTERRUPTS)),
	EVENT(0x0d0, 0x00, OF(FRONT_STALLS)),
	EVENT(0x0d1, 0x00, BACK_STALLS),
	{},
};

const struct microarchitecture k10 = {
	.events = { every_amd, k10_events },
	.width = 3,
};

#define FILLS(code)                                   \
	PART(code, 0x01, DATA_FOUND_IN(L2)),          \
		PART(code, 0x02, DATA_FOUND_IN(LLC)), \
		PART(code, 0x08, DATA_FOUND_IN(DRAM))

static const struct event zen_events[] = {
	PART(0x003, 0x01, OF(ADDS)),
	PART(0x003, 0x02, OF(MULTIPLIES)),
	PART(0x003, 0x04, OF(DIVIDES)),
	PART(0x003, 0x08, OF(FUSED) | OF(FUSED_BEYOND_15)),
	PART(0x029, 0x01, REACHING(LOAD, L1)),
	PART(0x029, 0x02, REACHING(STORE, L1)),
	/* The lists give it no unit mask, and later manuals bit 0. */
	EVENT(0x02c, 0x00, OF(INTERRUPTS)),
	EVENT(0x02c, 0x01, OF(INTERRUPTS)),
	PART(0x041, 0x01, REACHING(LOAD, L2)),
	PART(0x041, 0x02, REACHING(STORE, L2)),
	FILLS(0x043),
	PART(0x045, 0x10, WALKS(LOAD) | WALKS(STORE)),
	PART(0x060, 0x10, REACHING(FETCH, L2)),
	PART(0x060, 0x40, REACHING(STORE, L2)),
	PART(0x060, 0x80, REACHING(LOAD, L2)),
	PART(0x064, 0x01, REACHING(FETCH, LLC)),
	PART(0x064, 0x02, FOUND_IN(FETCH, L2)),
	PART(0x064, 0x08, DATA_REACHING(LLC)),
	PART(0x064, 0x10, FOUND_IN(STORE, L2)),
	PART(0x064, 0x40, FOUND_IN(LOAD, L2)),
	EVENT(0x0a9, 0x00, OF(FRONT_STALLS)),
	EVENT(0x0d1, 0x00, CONDITIONAL),
	{},
};

/* FLOPs, and the Merge event beside them. */
static const struct constraint zen_constraints[] = {
	CODES(0x003, 0x003, 0x15),
	CODES(0xfff, 0xfff, 0x2a),
	{},
};

const struct microarchitecture zen2 = {
	.events = { every_amd, zen_events },
	.constraints = zen_constraints,
	.width = 6,
};

static const struct event zen4_events[] = {
	FILLS(0x044),
	PART(0x0aa, 0x01, OF(BAD_SLOTS)),
	PART(0x0aa, 0x02, OF(RETIRING_SLOTS)),
	EVENT(0x0d6, 0x02, OF(BACK_CYCLES)),
	EVENT(0x0d6, 0xa2, LOAD_STALLS),
	EVENT(0x120, 0x01, OF(REF_CYCLES)),
	PART(0x18e, 0x07, FOUND_IN(FETCH, L1)),
	PART(0x18e, 0x18, REACHING(FETCH, L2)),
	EVENT(0x1a0, 0x01, OF(FRONT_SLOTS)),
	THRESHOLD(0x1a0, 0x01, CMASK(6), OF(FRONT_STALLS)),
	EVENT(0x1a0, 0x1e, OF(BACK_SLOTS)),
	{},
};

const struct microarchitecture zen4 = {
	.events = { every_amd, zen_events, zen4_events },
	.constraints = zen_constraints,
	.width = 6,
};
