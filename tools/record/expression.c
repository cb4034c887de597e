// SPDX-License-Identifier: GPL-2.0
/*
 * Works out the DWARF expressions of call-frame information, which libdw decodes but
 * does not evaluate for its callers.  Only the operations that compilers, linkers and
 * C libraries use there are known; any other fails.  unwind.h describes each call.
 */
#include <dwarf.h>
#include <string.h>

#include "unwind.h"

#define MAX_OPERANDS 16

bool machine_read(const struct machine *machine, uint64_t address,
		  uint64_t *value)
{
	uint64_t at = address - machine->base;
	uint32_t narrow;

	if (at >= machine->stack->size ||
	    machine->stack->size - at < machine->word)
		return false;
	if (machine->word == sizeof(*value)) {
		memcpy(value, machine->stack->bytes + at, sizeof(*value));
	} else {
		memcpy(&narrow, machine->stack->bytes + at, sizeof(narrow));
		*value = narrow;
	}
	return true;
}

static bool from_register(const struct machine *machine, uint64_t number,
			  uint64_t offset, uint64_t *value)
{
	if (number >= PMC_NR_REGISTERS)
		return false;
	*value = machine->registers[number] + offset;
	return true;
}

/* For the operations that take nothing from the stack of operands. */
static bool produce(const Dwarf_Op *op, const struct machine *machine,
		    uint64_t cfa, uint64_t *value)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = cfa;
		return true;
	case DW_OP_bregx:
		return from_register(machine, op->number, op->number2, value);
	case DW_OP_breg0 ... DW_OP_breg31:
		return from_register(machine, op->atom - DW_OP_breg0,
				     op->number, value);
	case DW_OP_regx:
		return from_register(machine, op->number, 0, value);
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	default:
		return false;
	}
}

/* For those that change the last operand. */
static bool change(const Dwarf_Op *op, const struct machine *machine,
		   uint64_t *value)
{
	if (op->atom == DW_OP_plus_uconst) {
		*value += op->number;
		return true;
	}
	return op->atom == DW_OP_stack_value ||
	       (op->atom == DW_OP_deref &&
		machine_read(machine, *value, value));
}

/* For those that make the last two into one. */
static bool combine(const Dwarf_Op *op, uint64_t *left, uint64_t right)
{
	switch (op->atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_drop:
		return true;
	default:
		return false;
	}
}

enum outcome evaluate(const struct expression *expression,
		      const struct machine *machine, uint64_t cfa,
		      uint64_t *result)
{
	uint64_t operands[MAX_OPERANDS];
	size_t count = 0;
	uint8_t last = 0;

	for (size_t i = 0; i < expression->count; i++) {
		const Dwarf_Op *op = &expression->ops[i];

		if (count < MAX_OPERANDS &&
		    produce(op, machine, cfa, &operands[count]))
			count++;
		else if (count >= 2 &&
			 combine(op, &operands[count - 2], operands[count - 1]))
			count--;
		else if (!count || !change(op, machine, &operands[count - 1]))
			return OUTCOME_FAILED;
		last = op->atom;
	}
	if (!count)
		return OUTCOME_FAILED;
	*result = operands[count - 1];
	return last == DW_OP_stack_value || last == DW_OP_regx ?
		       OUTCOME_VALUE :
		       OUTCOME_ADDRESS;
}
