/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the registers and the copy of a stack that a sample carries into a call
 * chain.  rules.c reads from a binary how to get from each address to its caller,
 * expression.c works such a rule out, and unwind.c goes from frame to frame.
 */
#ifndef TOOLS_RECORD_UNWIND_H
#define TOOLS_RECORD_UNWIND_H

#include <elfutils/libdw.h>

#include "../lib/profile/tasks.h"

/* rules.c */

/* A DWARF expression. */
struct expression {
	Dwarf_Op *ops;
	size_t count;
};

/* How to find the caller of the code at one address. */
struct rule {
	bool is_outermost; /* it has none: a thread began here */
	bool is_signal; /* its "caller" was interrupted, and made no call */
	/* The canonical frame address: the stack pointer before the call. */
	struct expression cfa;
	/* The registers that have changed since, and where each one's value is. */
	size_t nr_saved;
	struct saved_register {
		unsigned int number;
		struct expression where;
	} saved[];
};

/* The instruction that ends just before an address. */
enum call {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
	CALL_UNSEEN, /* we have no file to look in */
};

/* Both read @image->held at the first use of an offset, and remember the answer. */

/* Returns the rule, or NULL if the binary has none that can be read. */
const struct rule *rule_at(struct image *image, uint64_t offset);
/* For a direct call, *@target gets the offset that it goes to. */
enum call call_before(struct image *image, uint64_t offset, uint64_t *target);

/* expression.c */

/* One frame: its registers, by their numbers in DWARF, and the task's stack. */
struct machine {
	uint64_t registers[PMC_NR_REGISTERS];
	unsigned int word; /* bytes in an address: 4 or 8 */
	const struct pmc_stack *stack;
	uint64_t base; /* the address of the first byte of that */
};

/* Reads a word of the stack.  Returns false if the copy does not have it. */
bool machine_read(const struct machine *machine, uint64_t address,
		  uint64_t *value);

enum outcome {
	OUTCOME_FAILED,
	OUTCOME_ADDRESS, /* the result is where the value is */
	OUTCOME_VALUE,
};

enum outcome evaluate(const struct expression *expression,
		      const struct machine *machine, uint64_t cfa,
		      uint64_t *result);

/* unwind.c */

/* A record's size has 16 bits, and this leaves room for the kernel's frames. */
#define MAX_USER_FRAMES 8000

/* Addresses in user mode, innermost first.  All but the first are return addresses. */
struct chain {
	size_t count;
	__u64 frames[MAX_USER_FRAMES + 1];
};

/*
 * Fills in the user frames of @sample, whose process has @space.  If they do not
 * reach the start of the thread, the last is CHAIN_TRUNCATED.
 */
void unwind(const struct pmc_sample *sample, const struct space *space,
	    struct chain *chain);

/* The kernel's frames and then the user's, as the module found them. */
static inline const __u64 *sample_frames(const struct pmc_sample *sample)
{
	return (const void *)sample + sample->entry.tail;
}

#endif /* TOOLS_RECORD_UNWIND_H */
