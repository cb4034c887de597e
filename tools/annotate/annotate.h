/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev annotate share.  main.c adds up the samples of each
 * function by address, disassemble.c lists its instructions, and text.c or data.c
 * writes them.
 */
#ifndef TOOLS_ANNOTATE_H
#define TOOLS_ANNOTATE_H

#include "../lib/samples/samples.h"

struct instruction {
	const struct frame *frame; /* the innermost at its address */
	const char *text; /* NULL if it could not be disassembled */
	struct sum sum;
};

/* One stretch of code with one symbol. */
struct function {
	const struct frame *frame; /* the outermost at some address in it */
	struct sum sum;
	/*
	 * Of struct instruction, by address.  At first it has those that were
	 * sampled.  disassemble() adds the rest, and sorts them.
	 */
	struct table instructions;
	time_t built; /* when its binary was written; 0 if unknown */
};

struct annotation {
	struct format format;
	bool no_source, no_instructions, force;
	struct recording recording;
	uint32_t event;
	struct function **functions; /* those to show, the heaviest first */
	size_t count;
};

/* disassemble.c */

/* Returns the instruction of @function that has @frame. */
struct instruction *instruction_for(struct function *function,
				    const struct frame *frame);
/* Adds all the instructions of @function, or notes why it cannot. */
void disassemble(struct function *function);

/* source.c */

/* One line of source that has code in a function. */
struct line {
	const char *file;
	uint32_t number;
	struct sum sum;
};

/* Returns them by file, the function's own first, and by number, in an array to free. */
struct line *function_lines(const struct function *function, size_t *count);
/*
 * Reads the files of its lines, and notes those that are missing.  Without @force, so
 * is one that is newer than its binary, since the lines may have moved.
 */
void read_sources(const struct function *function, bool force);
/* Returns the text of a line of those, or NULL. */
const char *source_line(const char *file, uint32_t number);

/* text.c and data.c */

void print_annotation_text(FILE *out, const struct annotation *annotation);
void print_annotation_data(FILE *out, const struct annotation *annotation);

#endif /* TOOLS_ANNOTATE_H */
