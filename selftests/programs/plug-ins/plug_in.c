// SPDX-License-Identifier: GPL-2.0
/* A plug-in for the program "host".  build.mk builds it in several ways. */
#include <pmcdev.h>

#include "lib/common.h"

void run(void);
void while_loading(void);
void while_unloading(void);

#if defined(CONSTRUCTOR)

static __attribute__((constructor)) void start(void)
{
	while_loading();
}

static __attribute__((destructor)) void stop(void)
{
	while_unloading();
}

#elif defined(FUNCTION)

/* So that each build has the same addresses. */
static volatile unsigned long length = INSTRUCTIONS;

static __attribute__((noinline)) void FUNCTION(void)
{
	spin(length);
}

void run(void)
{
	FUNCTION();
}

#else

void run(void)
{
	pmc_region_begin("plug-in");
	spin(100000);
	pmc_region_end("plug-in");
	/* This gives the thread a sentence to free. */
	pmc_region_reset("none");
}

#endif
