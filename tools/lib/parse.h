/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses the values of options. Each call dies of a bad value, and its message
 * calls the value @what, such as "--delay".
 */
#ifndef TOOLS_LIB_PARSE_H
#define TOOLS_LIB_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* Parses a whole decimal number from @min to @max. */
uint64_t parse_number(const char *what, const char *text, uint64_t min,
		      uint64_t max);
/* Parses milliseconds, or a number with us, ms, s, m or h. Returns nanoseconds. */
uint64_t parse_duration(const char *what, const char *text);
/* Parses a number with B, K, M or G, above zero. Returns bytes. */
uint64_t parse_size(const char *what, const char *text);
/* Parses the separator of -x. */
char parse_separator(const char *text);

#define MAX_CPUS 8192

/* A bit for each CPU, as &pmc_lease_request.cpus wants it. */
struct cpu_list {
	uint8_t bits[MAX_CPUS / 8];
};

static inline bool has_cpu(const struct cpu_list *cpus, long cpu)
{
	return cpus->bits[cpu / 8] >> cpu % 8 & 1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @cpu is declared here. */
#define for_each_cpu(cpu, cpus)                  \
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) \
		if (has_cpu(cpus, cpu))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds a list such as "0-3,8" to @cpus. The module checks that they are online. */
void parse_cpus(const char *what, const char *text, struct cpu_list *cpus);

#endif /* TOOLS_LIB_PARSE_H */
