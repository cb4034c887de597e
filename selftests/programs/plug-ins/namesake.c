// SPDX-License-Identifier: GPL-2.0
/* Linked with plug_in.c, it has a static function of the same name. */
#include "lib/common.h"

static __attribute__((noinline)) void heavy(void)
{
	spin(20000);
}

static __attribute__((constructor)) void start(void)
{
	heavy();
}
