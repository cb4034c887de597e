/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_BASE_H
#define RIG_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define BIT(n) (1ull << (n))
#define LOW_BITS(n) (BIT(n) - 1)
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define NEVER UINT64_MAX

#define MAX_CPUS 16 /* up to here, QEMU never moves a scoreboard */
#define PAGE_SIZE 4096
#define LINE_SIZE 64

enum ring {
	RING_KERNEL,
	RING_USER,
	NR_RINGS
};

static inline bool within(u32 number, u32 base, unsigned int count)
{
	return number - base < count;
}

static inline unsigned int lowest_bit(u64 bits)
{
	return __builtin_ctzll(bits);
}

#endif /* RIG_BASE_H */
