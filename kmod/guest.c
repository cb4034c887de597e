// SPDX-License-Identifier: GPL-2.0
/* Sharing the machine with KVM's guests. */
#include "guest.h"

int __init pmc_guest_init(void)
{
	return 0;
}

void pmc_guest_exit(void)
{
}

int pmc_guest_take(void)
{
	return 0;
}

void pmc_guest_return(void)
{
}
