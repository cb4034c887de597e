// SPDX-License-Identifier: GPL-2.0
/* The library that shares.c loads late. */
#include "shares.h"

void ten(unsigned long instructions)
{
	spin_in_frame(instructions);
}
