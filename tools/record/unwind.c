// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a sample's stack, from the innermost frame outwards.  Each step follows the
 * binary's rule.  Where there is none, as in just-in-time code, it follows the frame
 * pointer, or finds that the code has no frame.  The stack is whatever the task had
 * in it, so nothing in it is trusted.  unwind.h describes the call.
 */
#include <string.h>

#include "record.h"
#include "unwind.h"

/* Where the registers that we need by name are, among DWARF's. */
struct numbering {
	unsigned int bp, sp, ip;
};

static const struct numbering wide = { 6, 7, 16 }, narrow = { 5, 4, 8 };

struct walk {
	struct machine machine; /* the frame that we have come to */
	struct numbering number;
	const struct space *space;
	struct chain *chain;
	/* The frame was interrupted, so its ip is not a return address. */
	bool is_exact;
	/* If the walk stops here, the frame pointer would lead on. */
	bool keeps_frame_pointer;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED,
};

#define BP(walk) ((walk)->machine.registers[(walk)->number.bp])
#define SP(walk) ((walk)->machine.registers[(walk)->number.sp])
#define IP(walk) ((walk)->machine.registers[(walk)->number.ip])

static void begin(struct walk *walk, const struct pmc_stack *stack)
{
	/* 32-bit code numbers them ax, cx, dx, bx, sp, bp, si, di, ip. */
	static const uint8_t sources[] = { 0, 2, 1, 3, 7, 6, 4, 5, 16 };
	struct machine *machine = &walk->machine;
	bool is_narrow = stack->flags & PMC_STACK_32_BIT;

	memcpy(machine->registers, stack->registers, sizeof(stack->registers));
	for (size_t i = 0; is_narrow && i < ARRAY_SIZE(sources); i++)
		machine->registers[i] = (uint32_t)stack->registers[sources[i]];
	walk->number = is_narrow ? narrow : wide;
	machine->word = is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
	machine->stack = stack;
	machine->base = SP(walk);
	walk->is_exact = true;
}

/* Returns false if the register's value is out of reach. */
static bool restore(const struct walk *walk, const struct saved_register *saved,
		    uint64_t cfa, uint64_t *value)
{
	uint64_t result;

	switch (evaluate(&saved->where, &walk->machine, cfa, &result)) {
	case OUTCOME_VALUE:
		*value = result;
		return true;
	case OUTCOME_ADDRESS:
		return machine_read(&walk->machine, result, value);
	default:
		return false;
	}
}

static bool uses_frame_pointer(const struct walk *walk, const struct rule *rule)
{
	return rule->cfa.count == 1 && rule->cfa.ops->number == walk->number.bp;
}

static enum step follow_rule(struct walk *walk, const struct rule *rule)
{
	uint64_t caller[PMC_NR_REGISTERS], cfa;
	bool has_return = false;

	if (rule->is_outermost)
		return STEP_OUTERMOST;
	walk->keeps_frame_pointer = uses_frame_pointer(walk, rule);
	if (!evaluate(&rule->cfa, &walk->machine, 0, &cfa))
		return STEP_FAILED;
	memcpy(caller, walk->machine.registers, sizeof(caller));
	caller[walk->number.sp] = cfa;
	/*
	 * In an epilogue the rule still has a register on the stack after it has
	 * been popped.  That is below the copy, and the register is right as it is.
	 */
	for (size_t i = 0; i < rule->nr_saved; i++) {
		unsigned int number = rule->saved[i].number;

		if (restore(walk, &rule->saved[i], cfa, &caller[number]))
			has_return |= number == walk->number.ip;
	}
	/* Only a frame that was interrupted can be empty, so the walk must end. */
	if (!has_return ||
	    (!rule->is_signal &&
	     caller[walk->number.sp] < SP(walk) + !walk->is_exact))
		return STEP_FAILED;
	memcpy(walk->machine.registers, caller, sizeof(caller));
	walk->is_exact = rule->is_signal;
	return STEP_TAKEN;
}

/* What a word of the stack would mean as a return address. */
struct candidate {
	enum call call;
	/* How far below the present frame's ip that call went; UINT64_MAX if it did not. */
	uint64_t gap;
};

static struct candidate read_slot(const struct walk *walk, uint64_t slot)
{
	struct candidate candidate = { CALL_NONE, UINT64_MAX };
	const struct mapping *mapping;
	uint64_t address, target;

	if (slot < SP(walk) || !machine_read(&walk->machine, slot, &address))
		return candidate;
	mapping = space_find(walk->space, address);
	if (!mapping)
		return candidate;
	candidate.call = call_before(mapping->image,
				     mapping_offset(mapping, address), &target);
	if (candidate.call != CALL_DIRECT)
		return candidate;
	target += mapping->start - mapping->offset;
	if (target <= IP(walk) && IP(walk) < mapping->end)
		candidate.gap = IP(walk) - target;
	return candidate;
}

static enum step return_through(struct walk *walk, uint64_t slot)
{
	machine_read(&walk->machine, slot, &IP(walk));
	SP(walk) = slot + walk->machine.word;
	walk->is_exact = false;
	return STEP_TAKEN;
}

/* Whether nothing can have called this frame, as with the loader's first code. */
static bool is_at_start(const struct walk *walk)
{
	const struct machine *machine = &walk->machine;
	uint64_t end = machine->base + machine->stack->size;

	if (!(machine->stack->flags & PMC_STACK_WHOLE) ||
	    SP(walk) < machine->base)
		return false;
	for (uint64_t slot = SP(walk); slot < end; slot += machine->word)
		if (read_slot(walk, slot).call)
			return false;
	return true;
}

/*
 * A function that keeps no frame pointer leaves its caller's in the register, and to
 * follow that would skip frames.  It shows if some call on the way there went to an
 * address nearer below our ip than that frame's call did: ours is then that function.
 */
static enum step follow_frame_pointer(struct walk *walk)
{
	uint64_t word = walk->machine.word, own = BP(walk) + word, best = own;
	struct candidate framed = read_slot(walk, own);

	for (uint64_t slot = SP(walk); framed.call == CALL_DIRECT && slot < own;
	     slot += word) {
		uint64_t gap = read_slot(walk, slot).gap;

		if (gap < framed.gap) {
			framed.gap = gap;
			best = slot;
		}
	}
	if (best == own)
		machine_read(&walk->machine, BP(walk), &BP(walk));
	return return_through(walk, best);
}

/*
 * For code with no rule.  It may have no frame at all, like Python's trampolines and
 * much assembly code.  Then its return address is in the first slot that the ABI's
 * alignment allows.  An old one can be lying there, though.  So the frame pointer
 * comes first, unless the call was indirect, as any call to just-in-time code is.
 */
static enum step improvise(struct walk *walk, const struct mapping *mapping)
{
	uint64_t word = walk->machine.word, frame = BP(walk);
	uint64_t nearest = word == sizeof(uint64_t) ? SP(walk) | word :
						      SP(walk);
	enum call call = read_slot(walk, nearest).call;

	walk->keeps_frame_pointer = true;
	if ((call != CALL_INDIRECT || nearest == frame + word) &&
	    frame >= SP(walk) && read_slot(walk, frame + word).call)
		return follow_frame_pointer(walk);
	if (call == CALL_DIRECT || call == CALL_INDIRECT)
		return return_through(walk, nearest);
	return mapping && is_at_start(walk) ? STEP_OUTERMOST : STEP_FAILED;
}

/* Nothing calls a signal's way back, and its rule need not cover the byte before it. */
static const struct rule *rule_for(const struct walk *walk,
				   const struct mapping *mapping,
				   uint64_t address)
{
	uint64_t offset = mapping_offset(mapping, address);
	const struct rule *rule = rule_at(mapping->image, offset);

	if (rule || walk->is_exact)
		return rule;
	rule = rule_at(mapping->image, offset + 1);
	return rule && rule->is_signal ? rule : NULL;
}

/* Adds the present frame to the chain, and goes on to its caller. */
static enum step step(struct walk *walk)
{
	struct chain *chain = walk->chain;
	/* A return address can lie just past the end of the function that called. */
	uint64_t address = IP(walk) - !walk->is_exact;
	const struct mapping *mapping = space_find(walk->space, address);
	const struct rule *rule = NULL;

	walk->keeps_frame_pointer = false;
	if ((!mapping && chain->count) || chain->count == MAX_USER_FRAMES)
		return STEP_FAILED;
	if (mapping)
		rule = rule_for(walk, mapping, address);
	/*
	 * Readers look at the byte before each address but the first.  That is wrong
	 * for the code that a signal interrupted, and for its way back there.
	 */
	chain->frames[chain->count] = IP(walk);
	if (chain->count && (walk->is_exact || (rule && rule->is_signal)))
		chain->frames[chain->count]++;
	chain->count++;
	return rule ? follow_rule(walk, rule) : improvise(walk, mapping);
}

/*
 * The module follows frame pointers too, and is not limited to the copy.  Returns
 * the index in its chain of the present frame's return address, or 0 if it did not
 * come by here.
 */
static size_t meet_frame_pointers(const struct walk *walk)
{
	uint64_t at = walk->machine.stack->registers[wide.bp];

	for (size_t index = 1;
	     walk->keeps_frame_pointer && index < PMC_MAX_FRAMES; index++) {
		if (at == BP(walk))
			return index;
		if (!machine_read(&walk->machine, at, &at))
			break;
	}
	return 0;
}

void unwind(const struct pmc_sample *sample, const struct space *space,
	    struct chain *chain)
{
	const __u64 *frames = sample_frames(sample) + sample->nr_kernel;
	struct walk walk = { .space = space, .chain = chain };
	enum step result;
	size_t next = 1;

	chain->count = 0;
	if (!sample->nr_user)
		return;
	if (sample->entry.flags & PMC_SAMPLE_STACK) {
		begin(&walk, (const void *)(frames + sample->nr_user));
		while ((result = step(&walk)) == STEP_TAKEN)
			;
		if (result == STEP_OUTERMOST)
			return;
		next = meet_frame_pointers(&walk);
	} else {
		chain->frames[chain->count++] = frames[0];
	}
	while (next && next < sample->nr_user &&
	       chain->count < MAX_USER_FRAMES &&
	       space_find(space, frames[next]))
		chain->frames[chain->count++] = frames[next++];
	chain->frames[chain->count++] = CHAIN_TRUNCATED;
}
