/* SPDX-License-Identifier: GPL-2.0 */
/* Finding out whether the calling thread has the right to rdpmc. */
#ifndef SELFTESTS_RDPMC_H
#define SELFTESTS_RDPMC_H

#include <setjmp.h>

#include "lease.h"

static __thread sigjmp_buf after_rdpmc;

static inline void rdpmc_refused(int signal)
{
	siglongjmp(after_rdpmc, 1);
}

static inline bool may_rdpmc(void)
{
	signal(SIGSEGV, rdpmc_refused);
	if (sigsetjmp(after_rdpmc, 1))
		return false;
	/* With a prefix, so that the module does not stand in for it. */
	__asm__ volatile("ds rdpmc" : : "c"(0) : "eax", "edx");
	signal(SIGSEGV, SIG_DFL);
	return true;
}

#endif /* SELFTESTS_RDPMC_H */
