// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a binary's call-frame information with libdw.  That takes thousands of
 * instructions for an address, and a profile meets the same ones again and again, so
 * each answer is kept.  unwind.h describes each call.
 */
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record.h"
#include "unwind.h"

#define LONGEST_CALL 7 /* bytes, without a prefix */

struct rules {
	/* From .eh_frame, and from .debug_frame; either can be NULL. */
	Dwarf_CFI *tables[2];
	struct table known; /* of struct answer, by offset */
};

struct answer {
	bool has_rule, has_call; /* whether each has been looked for */
	enum call call;
	int32_t distance; /* that a direct one goes */
	const struct rule *rule;
};

/* The file is read and not mapped, since its owner could truncate it meanwhile. */
static struct rules *open_rules(struct image *image)
{
	struct rules *rules = must_calloc(1, sizeof(*rules));
	Elf *elf = elf_begin(image->held->fd, ELF_C_READ, NULL);
	GElf_Shdr header;

	rules->known.value_size = sizeof(struct answer);
	if (elf_kind(elf) != ELF_K_ELF)
		return rules;
	image_read_segments(image, elf);
	rules->tables[0] = dwarf_getcfi_elf(elf);
	/* This reads all the debug information, so only where it can help. */
	if (find_section(elf, ".debug_frame", &header))
		rules->tables[1] =
			dwarf_getcfi(dwarf_begin_elf(elf, DWARF_C_READ, NULL));
	return rules;
}

/* Returns NULL if we have no file for @image. */
static struct answer *answer_for(struct image *image, uint64_t offset)
{
	struct held_file *held = image->held;

	if (image->kind == IMAGE_JIT || !held || held->fd < 0)
		return NULL;
	if (!held->rules)
		held->rules = open_rules(image);
	return table_get(&held->rules->known, &offset, sizeof(offset));
}

static struct expression copy_of(const Dwarf_Op *ops, size_t count)
{
	return (struct expression){ memcpy(must_calloc(count, sizeof(*ops)),
					   ops, count * sizeof(*ops)),
				    count };
}

static const struct rule *rule_of(Dwarf_Frame *frame)
{
	struct saved_register saved[PMC_NR_REGISTERS];
	struct rule head = { 0 }, *rule;
	int last = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
	Dwarf_Op room[3], *ops;
	size_t count;

	/* The return address is the last register, in code of either width. */
	if (last < 0 || last >= PMC_NR_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	head.cfa = copy_of(ops, count);
	for (int number = 0; number <= last; number++) {
		if (dwarf_frame_register(frame, number, room, &ops, &count))
			continue;
		if (count)
			saved[head.nr_saved++] = (struct saved_register){
				number, copy_of(ops, count)
			};
		/* That is how libdw says "undefined". */
		else if (number == last && ops)
			head.is_outermost = true;
	}
	rule = must_calloc(1, sizeof(*rule) + head.nr_saved * sizeof(*saved));
	*rule = head;
	memcpy(rule->saved, saved, head.nr_saved * sizeof(*saved));
	return rule;
}

static const struct rule *read_rule(const struct image *image, uint64_t offset)
{
	const struct rules *rules = image->held->rules;
	const struct rule *rule = NULL;
	Dwarf_Frame *frame;
	uint64_t address;

	if (!image_address(image, offset, &address))
		return NULL;
	for (size_t i = 0; !rule && i < ARRAY_SIZE(rules->tables); i++) {
		if (dwarf_cfi_addrframe(rules->tables[i], address, &frame))
			continue;
		rule = rule_of(frame);
		free(frame);
	}
	return rule;
}

const struct rule *rule_at(struct image *image, uint64_t offset)
{
	struct answer *answer = answer_for(image, offset);

	if (!answer)
		return NULL;
	if (!answer->has_rule)
		answer->rule = read_rule(image, offset);
	answer->has_rule = true;
	return answer->rule;
}

/* A direct call is E8 and four bytes.  An indirect one is FF /2, in many lengths. */
static enum call read_call(int fd, uint64_t offset, int32_t *distance)
{
	uint8_t code[LONGEST_CALL];
	const uint8_t *end = code + sizeof(code);

	if (pread(fd, code, sizeof(code), offset - sizeof(code)) !=
	    sizeof(code))
		return CALL_NONE;
	memcpy(distance, end - sizeof(*distance), sizeof(*distance));
	if (end[-5] == 0xe8)
		return CALL_DIRECT;
	for (int length = 2; length <= LONGEST_CALL; length++)
		if (end[-length] == 0xff && (end[1 - length] >> 3 & 7) == 2)
			return CALL_INDIRECT;
	return CALL_NONE;
}

enum call call_before(struct image *image, uint64_t offset, uint64_t *target)
{
	struct answer *answer = answer_for(image, offset);

	if (!answer)
		return CALL_UNSEEN;
	if (!answer->has_call)
		answer->call = read_call(image->held->fd, offset,
					 &answer->distance);
	answer->has_call = true;
	*target = offset + answer->distance;
	return answer->call;
}
