// SPDX-License-Identifier: GPL-2.0
/* Intel's events, and the counters that they work on. */
#include "model.h"

#define NO_UOPS (CMASK(1) | SEL_INVERT)
#define ISSUED (OF(RETIRING_SLOTS) | OF(WRONG_PATH_UOPS))
#define ANY_RESPONSE BIT(16)

/* Event 3C/01 is intel.c's, since its clock varies. */
static const struct event architectural[] = {
	EVENT(0x3c, 0x00, OF(CYCLES)),
	EVENT(0xc0, 0x00, OF(INSTRUCTIONS)),
	EVENT(0xc4, 0x00, BRANCHES),
	EVENT(0xc5, 0x00, BRANCH_MISSES),
	{},
};

static const struct event third_level[] = {
	EVENT(0x2e, 0x4f, ANY_REACHING(LLC)),
	EVENT(0x2e, 0x41, ANY_REACHING(DRAM)),
	{},
};

/* Its L2 is its last level, so it has the rig's L2 and LLC for one cache. */
#define CORE2_L2(code, access)                    \
	PART(code, 0x41, FOUND_IN(access, DRAM)), \
		PART(code, 0x44, FOUND_IN(access, L2) | FOUND_IN(access, LLC))

static const struct event core2_events[] = {
	PART(0x08, 0x01, WALKS(LOAD) | WALKS(STORE)),
	PART(0x08, 0x02, WALKS(LOAD)),
	PART(0x08, 0x08, WALKS(STORE)),
	EVENT(0x10, 0x00, ALL_FP),
	PART(0x24, 0x40, ANY_REACHING(DRAM)),
	CORE2_L2(0x28, FETCH),
	CORE2_L2(0x29, LOAD),
	CORE2_L2(0x2a, STORE),
	CORE2_L2(0x2e, FETCH),
	CORE2_L2(0x2e, LOAD),
	CORE2_L2(0x2e, STORE),
	PART(0x40, 0x01, REACHING(LOAD, L2)),
	PART(0x40, 0x04, FOUND_IN(LOAD, L1)),
	PART(0x41, 0x01, REACHING(STORE, L2)),
	PART(0x41, 0x08, FOUND_IN(STORE, L1)),
	EVENT(0x43, 0x01, DATA_REACHING(L1)),
	EVENT(0x43, 0x02, DATA_REACHING(L1)),
	EVENT(0x45, 0x0f, DATA_REACHING(L2)),
	EVENT(0x80, 0x00, REACHING(FETCH, L1)),
	EVENT(0x81, 0x00, REACHING(FETCH, L2)),
	PART(0x82, 0x02, WALKS(FETCH)),
	EVENT(0x86, 0x00, OF(FRONT_STALLS)),
	EVENT(0x88, 0x00, BRANCHES),
	EVENT(0x89, 0x00, BRANCH_MISSES),
	THRESHOLD(0xa0, 0x00, NO_UOPS, STALLS),
	PART(0xc0, 0x01, REACHING(LOAD, L1)),
	PART(0xc0, 0x02, REACHING(STORE, L1)),
	EVENT(0xc2, 0x0f, OF(RETIRING_SLOTS)),
	EVENT(0xc4, 0x0c, BRANCHES & ~OF(UNTAKEN)),
	EVENT(0xc8, 0x00, OF(INTERRUPTS)),
	EVENT(0xc9, 0x00, WALKS(FETCH)),
	PART(0xca, 0x01, FP(XMM_SINGLE)),
	PART(0xca, 0x02, FP(SCALAR_SINGLE)),
	PART(0xca, 0x04, FP(XMM_DOUBLE)),
	PART(0xca, 0x08, FP(SCALAR_DOUBLE)),
	PART(0xcb, 0x01, REACHING(LOAD, L2)),
	PART(0xcb, 0x02, REACHING(LOAD, L2)),
	PART(0xcb, 0x04, FOUND_IN(LOAD, DRAM)),
	PART(0xcb, 0x08, FOUND_IN(LOAD, DRAM)),
	PART(0xcb, 0x10, WALKS(LOAD)),
	PART(0xdc, 0x10, BACK_STALLS),
	{},
};

const struct microarchitecture core2 = {
	.events = { architectural, core2_events },
	.constraints =
		(const struct constraint[]){
			CODES(0x10, 0x10, 0x1),
			CODES(0x11, 0x13, 0x2),
			CODES(0x14, 0x14, 0x1),
			CODES(0x18, 0x18, 0x1),
			CODES(0x19, 0x19, 0x2),
			CODES(0xa1, 0xa1, 0x1),
			CODES(0xc9, 0xc9, 0x1),
			CODES(0xcb, 0xcb, 0x1),
			{},
		},
	.width = 4,
	.slow_reference = true,
};

static const struct event nehalem_events[] = {
	PART(0x08, 0x01, WALKS(LOAD)),
	PART(0x08, 0x02, WALKS(LOAD)),
	PART(0x0b, 0x01, REACHING(LOAD, L1)),
	PART(0x0b, 0x02, REACHING(STORE, L1)),
	BY_SIDE(0x0b, 0x10, SIDE_LATENCY),
	EVENT(0x0c, 0x01, WALKS(STORE)),
	THRESHOLD(0x0e, 0x01, NO_UOPS, OF(FRONT_STALLS)),
	PART(0x10, 0x04, ALL_FP),
	PART(0x10, 0x10, FP(XMM_DOUBLE) | FP(XMM_SINGLE)),
	PART(0x10, 0x20, FP(SCALAR_DOUBLE) | FP(SCALAR_SINGLE)),
	PART(0x10, 0x40, FP(SCALAR_SINGLE) | FP(XMM_SINGLE)),
	PART(0x10, 0x80, FP(SCALAR_DOUBLE) | FP(XMM_DOUBLE)),
	EVENT(0x1d, 0x01, OF(INTERRUPTS)),
	PART(0x24, 0x01, FOUND_IN(LOAD, L2)),
	PART(0x24, 0x02, REACHING(LOAD, LLC)),
	PART(0x24, 0x04, FOUND_IN(STORE, L2)),
	PART(0x24, 0x08, REACHING(STORE, LLC)),
	PART(0x24, 0x10, FOUND_IN(FETCH, L2)),
	PART(0x24, 0x20, REACHING(FETCH, LLC)),
	EVENT(0x27, 0x0f, REACHING(STORE, L2)),
	EVENT(0x40, 0x0f, REACHING(LOAD, L1)),
	EVENT(0x41, 0x0f, REACHING(STORE, L1)),
	EVENT(0x43, 0x01, DATA_REACHING(L1)),
	PART(0x49, 0x01, WALKS(LOAD) | WALKS(STORE)),
	PART(0x49, 0x02, WALKS(LOAD) | WALKS(STORE)),
	EVENT(0x51, 0x01, DATA_REACHING(L2)),
	EVENT(0x51, 0x02, REACHING(STORE, L2)),
	PART(0x80, 0x01, FOUND_IN(FETCH, L1)),
	PART(0x80, 0x02, REACHING(FETCH, L2)),
	PART(0x85, 0x01, WALKS(FETCH)),
	PART(0x85, 0x02, WALKS(FETCH)),
	EVENT(0x88, 0x7f, BRANCHES),
	EVENT(0x89, 0x7f, BRANCH_MISSES),
	EVENT(0xa2, 0x01, BACK_STALLS),
	THRESHOLD(0xb1, 0x3f, NO_UOPS, STALLS),
	BY_SIDE(0xb7, 0x01, SIDE_OFFCORE_0),
	EVENT(0xc0, 0x01, OF(INSTRUCTIONS)),
	EVENT(0xc4, 0x04, BRANCHES),
	EVENT(0xc8, 0x20, WALKS(FETCH)),
	PART(0xcb, 0x01, FOUND_IN(LOAD, L1)),
	PART(0xcb, 0x02, FOUND_IN(LOAD, L2)),
	PART(0xcb, 0x04, FOUND_IN(LOAD, LLC)),
	PART(0xcb, 0x10, FOUND_IN(LOAD, DRAM)),
	PART(0xcb, 0x80, WALKS(LOAD)),
	EVENT(0xe8, 0x03, BRANCH_MISSES),
	{},
};

const struct microarchitecture nehalem = {
	.events = { architectural, third_level, nehalem_events },
	.constraints =
		(const struct constraint[]){
			CODES(0x40, 0x43, 0x3),
			CODES(0x48, 0x48, 0x3),
			CODES(0x4e, 0x4e, 0x3),
			CODES(0x51, 0x51, 0x3),
			CODES(0x63, 0x63, 0x3),
			{},
		},
	.width = 4,
	.side_bits = { [SIDE_OFFCORE_0] = 0xffff, [SIDE_LATENCY] = 0xffff },
	.offcore_llc = BIT(8),
	.offcore_dram = BIT(14),
	.slow_reference = true,
};

/* What has kept its number on the big cores since Haswell. */
static const struct event big_core[] = {
	PART(0x24, 0x21, REACHING(LOAD, LLC)),
	PART(0x24, 0x22, REACHING(STORE, LLC)),
	PART(0x24, 0x24, REACHING(FETCH, LLC)),
	PART(0x24, 0x41, FOUND_IN(LOAD, L2)),
	PART(0x24, 0x42, FOUND_IN(STORE, L2)),
	PART(0x24, 0x44, FOUND_IN(FETCH, L2)),
	/* A miss is pending for one cycle. */
	EVENT(0x48, 0x01, REACHING(LOAD, L2)),
	THRESHOLD(0x48, 0x01, CMASK(1), REACHING(LOAD, L2)),
	PART(0x51, 0x01, DATA_REACHING(L2)),
	EVENT(0x9c, 0x01, OF(FRONT_SLOTS)),
	THRESHOLD(0xa3, 0x04, CMASK(4), STALLS),
	THRESHOLD(0xb1, 0x01, NO_UOPS, STALLS),
	EVENT(0xc2, 0x02, OF(RETIRING_SLOTS)),
	THRESHOLD(0xc2, 0x02, NO_UOPS, STALLS),
	PART(0xc4, 0x10, OF(UNTAKEN)),
	PART(0xc4, 0x20, BRANCHES & ~OF(UNTAKEN)),
	BY_SIDE(0xcd, 0x01, SIDE_LATENCY),
	PART(0xd0, 0x11, WALKS(LOAD)),
	PART(0xd0, 0x12, WALKS(STORE)),
	PART(0xd0, 0x81, REACHING(LOAD, L1)),
	PART(0xd0, 0x82, REACHING(STORE, L1)),
	PART(0xd1, 0x01, FOUND_IN(LOAD, L1)),
	PART(0xd1, 0x02, FOUND_IN(LOAD, L2)),
	PART(0xd1, 0x04, FOUND_IN(LOAD, LLC)),
	PART(0xd1, 0x08, REACHING(LOAD, L2)),
	PART(0xd1, 0x10, REACHING(LOAD, LLC)),
	PART(0xd1, 0x20, FOUND_IN(LOAD, DRAM)),
	{},
};

#define WALK_EVENT(code, access) \
	PART(code, 0x01, WALKS(access)), PART(code, 0x02, WALKS(access))

#define FP_ARITH                                     \
	PART(0xc7, 0x01, FP(SCALAR_DOUBLE)),         \
		PART(0xc7, 0x02, FP(SCALAR_SINGLE)), \
		PART(0xc7, 0x04, FP(XMM_DOUBLE)),    \
		PART(0xc7, 0x08, FP(XMM_SINGLE)),    \
		PART(0xc7, 0x10, FP(YMM_DOUBLE)),    \
		PART(0xc7, 0x20, FP(YMM_SINGLE))

static const struct event haswell_to_skylake[] = {
	WALK_EVENT(0x08, LOAD),
	EVENT(0x0e, 0x01, ISSUED),
	THRESHOLD(0x0e, 0x01, NO_UOPS, STALLS),
	EVENT(0x3c, 0x02, OF(LONE_BUS_CYCLES)),
	WALK_EVENT(0x49, STORE),
	WALK_EVENT(0x85, FETCH),
	THRESHOLD(0x9c, 0x01, CMASK(4), OF(FRONT_STALLS)),
	EVENT(0xa2, 0x01, BACK_STALLS),
	EVENT(0xb0, 0x01, REACHING(LOAD, LLC)),
	BY_SIDE(0xb7, 0x01, SIDE_OFFCORE_0),
	BY_SIDE(0xbb, 0x01, SIDE_OFFCORE_1),
	EVENT(0xc0, 0x01, OF(INSTRUCTIONS)),
	EVENT(0xc2, 0x01, OF(RETIRING_SLOTS)),
	THRESHOLD(0xc2, 0x01, NO_UOPS, STALLS),
	PART(0xc4, 0x01, CONDITIONAL),
	PART(0xc4, 0x04, BRANCHES),
	PART(0xc5, 0x01, OF(CONDITIONAL_MISSES)),
	PART(0xc5, 0x04, BRANCH_MISSES),
	EVENT(0xcb, 0x01, OF(INTERRUPTS)),
	PART(0xf1, 0x07, ANY_REACHING(LLC)),
	{},
};

static const struct event haswell_events[] = {
	THRESHOLD(0x0d, 0x03, CMASK(1), OF(RECOVERY_CYCLES)),
	PART(0x80, 0x01, FOUND_IN(FETCH, L1)),
	PART(0x80, 0x02, REACHING(FETCH, L2)),
	{},
};

const struct microarchitecture haswell = {
	.events = { architectural, third_level, big_core, haswell_to_skylake,
		    haswell_events },
	.constraints =
		(const struct constraint[]){
			ONLY(0x48, 0x01, 0x4),
			ONLY(0xa3, 0x08, 0x4),
			ONLY(0xa3, 0x0c, 0x4),
			CODES(0xa3, 0xa3, 0xf),
			ONLY(0xc0, 0x01, 0x2),
			CODES(0xcd, 0xcd, 0x8),
			CODES(0xd0, 0xd3, 0xf),
			{},
		},
	.width = 4,
	.side_bits = { 0, 0x3fffff8fff, 0x3fffff8fff, 0xffff },
	.offcore_llc = ANY_RESPONSE | 0x3c0000,
	.offcore_dram = ANY_RESPONSE | BIT(22),
	.slow_reference = true,
};

static const struct event skylake_events[] = {
	EVENT(0x0d, 0x01, OF(RECOVERY_CYCLES)),
	THRESHOLD(0x0d, 0x03, CMASK(1), OF(RECOVERY_CYCLES)),
	PART(0x83, 0x01, FOUND_IN(FETCH, L1)),
	PART(0x83, 0x02, REACHING(FETCH, L2)),
	THRESHOLD(0xa3, 0x05, CMASK(5), L2_MISS_STALLS),
	THRESHOLD(0xa3, 0x06, CMASK(6), OF(DRAM_STALLS)),
	THRESHOLD(0xa3, 0x0c, CMASK(12), LOAD_STALLS),
	THRESHOLD(0xa3, 0x14, CMASK(20), LOAD_STALLS),
	EVENT(0xa6, 0x02, OF(INSTRUCTIONS)),
	BY_SIDE(0xc6, 0x01, SIDE_FRONTEND),
	FP_ARITH,
	{},
};

const struct microarchitecture skylake = {
	.events = { architectural, third_level, big_core, haswell_to_skylake,
		    skylake_events },
	.constraints =
		(const struct constraint[]){
			ONLY(0xc0, 0x01, 0x2),
			CODES(0xc6, 0xc6, 0xf),
			CODES(0xcd, 0xcd, 0xf),
			CODES(0xd0, 0xd2, 0xf),
			{},
		},
	.width = 4,
	.side_bits = { 0, 0x3fffff8fff, 0x3fffff8fff, 0xffff, 0x7fff17 },
	.offcore_llc = ANY_RESPONSE | 0x1c0000,
	.offcore_dram = ANY_RESPONSE | BIT(26),
	.slow_reference = true,
};

static const struct event cove_events[] = {
	WALK_EVENT(0x11, FETCH),
	WALK_EVENT(0x12, LOAD),
	WALK_EVENT(0x13, STORE),
	EVENT(0x21, 0x01, REACHING(LOAD, LLC)),
	EVENT(0x25, 0x1f, ANY_REACHING(LLC)),
	BY_SIDE(0x2a, 0x01, SIDE_OFFCORE_0),
	BY_SIDE(0x2b, 0x01, SIDE_OFFCORE_1),
	EVENT(0xa4, 0x01, SLOTS),
	EVENT(0xa4, 0x02, OF(BACK_SLOTS)),
	EVENT(0xa4, 0x04, OF(BAD_SLOTS)),
	EVENT(0xa4, 0x08, OF(BAD_SLOTS)),
	EVENT(0xa4, 0x10, OF(MEMORY_SLOTS)),
	EVENT(0xa6, 0x02, OF(INSTRUCTIONS)),
	THRESHOLD(0xa6, 0x21, CMASK(5), LOAD_STALLS),
	EVENT(0xad, 0x01, OF(RECOVERY_CYCLES)),
	EVENT(0xae, 0x01, ISSUED),
	PART(0xc4, 0x01, OF(TAKEN)),
	EVENT(0xc5, 0x11, OF(CONDITIONAL_MISSES)),
	FP_ARITH,
	{},
};

static const struct event golden_cove_events[] = {
	THRESHOLD(0x47, 0x03, CMASK(3), LOAD_STALLS),
	THRESHOLD(0x47, 0x05, CMASK(5), L2_MISS_STALLS),
	THRESHOLD(0x47, 0x09, CMASK(9), OF(DRAM_STALLS)),
	THRESHOLD(0x9c, 0x01, CMASK(6), OF(FRONT_STALLS)),
	BY_SIDE(0xc6, 0x01, SIDE_FRONTEND),
	EVENT(0xcb, 0x01, OF(INTERRUPTS)),
	{},
};

const struct microarchitecture golden_cove = {
	.events = { architectural, third_level, big_core, cove_events,
		    golden_cove_events },
	.constraints =
		(const struct constraint[]){
			CODES(0x2e, 0x2e, 0xff),
			CODES(0x3c, 0x3c, 0xff),
			CODES(0x01, 0x8f, 0xf),
			ONLY(0xa3, 0x01, 0xf),
			ONLY(0xa3, 0x02, 0xf),
			ONLY(0xa3, 0x05, 0xf),
			ONLY(0xa3, 0x06, 0xf),
			ONLY(0xa3, 0x08, 0xf),
			ONLY(0xa3, 0x0c, 0xf),
			ONLY(0xa4, 0x04, 0x1),
			ONLY(0xa4, 0x08, 0x1),
			ONLY(0xcd, 0x01, 0xfe),
			ONLY(0xcd, 0x02, 0x1),
			CODES(0xce, 0xce, 0x1),
			CODES(0xd0, 0xdf, 0xf),
			{},
		},
	.width = 6,
	.side_bits = { 0, 0x3fffffffff, 0x3fffffffff, 0xffff, 0x7fff1f },
	.offcore_llc = ANY_RESPONSE | 0x3c0000,
	.offcore_dram = ANY_RESPONSE | BIT(26),
};

static const struct event lion_cove_events[] = {
	EVENT(0x46, 0x02, OF(L2_STALLS)),
	EVENT(0x46, 0x04, OF(LLC_STALLS)),
	EVENT(0x46, 0x08, OF(DRAM_STALLS)),
	EVENT(0x9c, 0x04, OF(FRONT_SLOTS)),
	THRESHOLD(0x9c, 0x01, CMASK(8), OF(FRONT_STALLS)),
	EVENT(0xc4, 0x111, CONDITIONAL),
	EVENT(0xc4, 0x101, OF(TAKEN)),
	EVENT(0xc5, 0x111, OF(CONDITIONAL_MISSES)),
	BY_SIDE(0xc6, 0x03, SIDE_FRONTEND),
	EVENT(0xd1, 0x101, FOUND_IN(LOAD, L1)),
	{},
};

const struct microarchitecture lion_cove = {
	.events = { architectural, third_level, big_core, cove_events,
		    lion_cove_events },
	.constraints =
		(const struct constraint[]){
			CODES(0x20, 0x20, 0xf),
			ONLY(0x48, 0x01, 0x4),
			ONLY(0x75, 0x01, 0x4),
			ONLY(0xa3, 0x08, 0x4),
			ONLY(0xa3, 0x0c, 0x4),
			ONLY(0xa4, 0x04, 0x1),
			ONLY(0xa4, 0x08, 0x1),
			ONLY(0xa4, 0x10, 0x8),
			ONLY(0xb1, 0x01, 0x8),
			ONLY(0xcd, 0x01, 0x3fc),
			ONLY(0xcd, 0x02, 0x3),
			ONLY(0xd0, 0x87, 0x3ff),
			CODES(0xd0, 0xdf, 0xf),
			{},
		},
	.width = 8,
	.side_bits = { 0, 0xfffffffffff, 0xfffffffffff, 0xffff, 0x7fff1f },
	.offcore_llc = ANY_RESPONSE | 0x3c0000,
	.offcore_dram = ANY_RESPONSE | BIT(32),
};

static const struct event small_core[] = {
	EVENT(0x05, 0xff, LOAD_STALLS),
	WALK_EVENT(0x08, LOAD),
	EVENT(0x0e, 0x00, ISSUED),
	PART(0x24, 0x01, ANY_REACHING(LLC)),
	PART(0x24, 0x02, DATA_FOUND_IN(L2) | FOUND_IN(FETCH, L2)),
	WALK_EVENT(0x49, STORE),
	EVENT(0x71, 0x00, OF(FRONT_SLOTS)),
	EVENT(0x71, 0x72, OF(FRONT_SLOTS)),
	EVENT(0x73, 0x00, OF(BAD_SLOTS)),
	EVENT(0x73, 0x04, OF(BAD_SLOTS)),
	EVENT(0x74, 0x00, OF(BACK_SLOTS)),
	EVENT(0x74, 0x01, OF(CORE_SLOTS)),
	EVENT(0x74, 0x40, OF(MEMORY_SLOTS)),
	PART(0x80, 0x01, FOUND_IN(FETCH, L1)),
	PART(0x80, 0x02, REACHING(FETCH, L2)),
	EVENT(0x81, 0x04, WALKS(FETCH)),
	WALK_EVENT(0x85, FETCH),
	BY_SIDE(0xb7, 0x01, SIDE_OFFCORE_0),
	BY_SIDE(0xb7, 0x02, SIDE_OFFCORE_1),
	EVENT(0xc2, 0x00, OF(RETIRING_SLOTS)),
	EVENT(0xc4, 0x7e, CONDITIONAL),
	EVENT(0xc4, 0xfe, OF(TAKEN)),
	EVENT(0xc5, 0x7e, OF(CONDITIONAL_MISSES)),
	BY_SIDE(0xd0, 0x05, SIDE_LATENCY),
	PART(0xd0, 0x11, WALKS(LOAD)),
	PART(0xd0, 0x12, WALKS(STORE)),
	PART(0xd0, 0x81, REACHING(LOAD, L1)),
	PART(0xd0, 0x82, REACHING(STORE, L1)),
	PART(0xd1, 0x01, FOUND_IN(LOAD, L1)),
	PART(0xd1, 0x02, FOUND_IN(LOAD, L2)),
	{},
};

static const struct event gracemont_events[] = {
	EVENT(0x24, 0x00, ANY_REACHING(L2)),
	PART(0xd1, 0x04, FOUND_IN(LOAD, LLC)),
	PART(0xd1, 0x08, REACHING(LOAD, L2)),
	PART(0xd1, 0x10, REACHING(LOAD, LLC)),
	PART(0xd1, 0x80, FOUND_IN(LOAD, DRAM)),
	{},
};

const struct microarchitecture gracemont = {
	.events = { architectural, third_level, small_core, gracemont_events },
	.width = 5,
	.side_bits = { 0, 0x8003f03fffffffff, 0x3f03fffffffff, 0xffff },
	.offcore_llc = ANY_RESPONSE | 0x3c0000,
	.offcore_dram = ANY_RESPONSE | BIT(26),
};

static const struct event skymont_events[] = {
	EVENT(0x72, 0x00, OF(RETIRING_SLOTS)),
	EVENT(0x9c, 0x01, OF(FRONT_SLOTS)),
	EVENT(0xa4, 0x02, OF(BACK_SLOTS)),
	EVENT(0xc2, 0x02, OF(RETIRING_SLOTS)),
	PART(0xc8, 0x01, OF(DOUBLE_FLOPS)),
	PART(0xc8, 0x02, OF(SINGLE_FLOPS)),
	PART(0xd1, 0x40, REACHING(LOAD, L2)),
	PART(0xd1, 0x80, REACHING(LOAD, LLC)),
	{},
};

const struct microarchitecture skymont = {
	.events = { architectural, third_level, small_core, skymont_events },
	.width = 8,
	.side_bits = { 0, 0x800ff3ffffffffff, 0xff3ffffffffff, 0xffff },
	.offcore_llc = ANY_RESPONSE | 0x3c0000,
	.offcore_dram = ANY_RESPONSE | BIT(26),
};
