/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel functions that are not exported, by name. */
#ifndef PMC_HOOKS_SYMBOLS_H
#define PMC_HOOKS_SYMBOLS_H

#include <linux/types.h>

bool pmc_symbol_begins(const void *address, const char *prefix);
void *pmc_symbol_find(const char *name);

#endif /* PMC_HOOKS_SYMBOLS_H */
