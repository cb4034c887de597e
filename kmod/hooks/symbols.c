// SPDX-License-Identifier: GPL-2.0
/*
 * Finding kernel functions that are not exported, for tenant/native.c.  To
 * register a kprobe is a module's only way to turn a name into an address.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>

#include "hooks/ftrace.h"
#include "hooks/symbols.h"

/* The size of the instruction that begins a function for indirect branch tracking. */
#define PMC_ENDBR_SIZE	4

/* Whether the kernel's name for @address, as in "function+0x4/0x80", begins with @prefix. */
bool __init pmc_symbol_begins(const void *address, const char *prefix)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol(name, (unsigned long)address);
	return str_has_prefix(name, prefix);
}

/**
 * pmc_symbol_find() - look up a function of the kernel's
 * @name: its name
 *
 * Call the result only through a static call.  The kernel may have sealed the
 * function against indirect ones.
 *
 * Context: Module load.  Waits for a grace period.
 * Return: The function.  NULL if there is none, if there are no kprobes, or with
 * full LTO, which may have changed the function's arguments.
 */
void * __init pmc_symbol_find(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
	char entry[64];
	void *address;

	if (PMC_HOOKS_MAY_MISS || register_kprobe(&probe))
		return NULL;
	address = probe.addr;
	unregister_kprobe(&probe);

	/* A probe is set behind the ENDBR, if the function has one. */
	snprintf(entry, sizeof(entry), "%s+0x0/", name);
	if (!pmc_symbol_begins(address, entry))
		address -= PMC_ENDBR_SIZE;
	return pmc_symbol_begins(address, entry) ? address : NULL;
}
