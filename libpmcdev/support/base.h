/* SPDX-License-Identifier: MIT */
/*
 * What every file of the library and of the commands starts from.
 *
 * support/ is compiled into both, and exported by neither.  Its names begin with
 * pmcs_, and it calls nothing but libc.
 */
#ifndef PMCDEV_SUPPORT_BASE_H
#define PMCDEV_SUPPORT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The library is built with hidden symbols, and exports only what <pmcdev.h>
 * declares.
 */
#pragma GCC visibility push(default)
#include <pmcdev.h>
#pragma GCC visibility pop

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* Has the compiler check a printf() format, which is argument number @format_at. */
#define PRINTF(format_at) \
	__attribute__((format(printf, format_at, (format_at) + 1)))

/* For sums of counts, which over a large parallel job can outgrow 64 bits. */
typedef unsigned __int128 sum_t;

/*
 * Clamps a difference of unsigned numbers that came out negative.  That happens
 * to times from CPUs whose clocks disagree, and to sums with a negative weight.
 */
static inline uint64_t pmcs_at_least_0(uint64_t difference)
{
	return (int64_t)difference < 0 ? 0 : difference;
}

/* The FNV-1a hash.  Begin with HASH_START, and pass each result to the next call. */
#define HASH_START 0xcbf29ce484222325ULL

static inline uint64_t pmcs_hash_word(uint64_t hash, uint64_t word)
{
	return (hash ^ word) * 0x100000001b3;
}

static inline uint64_t pmcs_hash_text(uint64_t hash, const char *text)
{
	do
		hash = pmcs_hash_word(hash, (unsigned char)*text);
	while (*text++);
	return hash;
}

#endif /* PMCDEV_SUPPORT_BASE_H */
