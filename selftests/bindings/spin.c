// SPDX-License-Identifier: GPL-2.0
/* spin(), for the languages that have no inline assembly. */
#include "spin.h"

void call_spin(unsigned long instructions)
{
	spin(instructions);
}
