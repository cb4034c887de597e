/* SPDX-License-Identifier: GPL-2.0 */
/* Sending NMIs that nobody should claim, and seeing that nobody did. */
#ifndef SELFTESTS_FOREIGN_NMI_H
#define SELFTESTS_FOREIGN_NMI_H

#include <sys/klog.h>
#include <sys/mman.h>

#include "common.h"

#define SYSLOG_READ_ALL 3

static int unknown_nmis(void)
{
	static char log[1 << 18];
	int size, found = 0;

	/* The kernel prints from an NMI only afterwards. */
	usleep(100000);
	size = klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1);
	MUST(size > 0);
	log[size] = '\0';
	for (char *at = log; (at = strstr(at, "for unknown reason")); at++)
		found++;
	return found;
}

/* The NMI interrupts a loop of one block, which is at address 0. */
static inline void foreign_nmi_at_zero(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	/* Volatile, or the compiler would take a null pointer for a mistake. */
	void *volatile zero =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	void (*run)(unsigned long rounds) = zero;

	MUST(zero != MAP_FAILED);
	memcpy(zero, loop, sizeof(loop));
	rig_late_foreign_nmi(1000);
	run(10000);
	munmap(zero, 4096);
}

#endif /* SELFTESTS_FOREIGN_NMI_H */
