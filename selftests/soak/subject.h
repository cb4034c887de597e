/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subject: a program that keeps a ledger of every instruction that it and
 * its children retire.  It stops itself, and takes an order when continued.
 */
#ifndef SOAK_SUBJECT_H
#define SOAK_SUBJECT_H

/* It is born with these: its page, and its own file. */
#define SUBJECT_PAGE_FD 100
#define SUBJECT_PROGRAM_FD 101

#define ORDER_WORK 0
#define ORDER_EXEC 1
#define ORDER_THREAD 2 /* works beside a new thread */
#define ORDER_FORK 3 /* or beside a child */
#define ORDER_EXIT 4

#ifdef __ASSEMBLER__

#define LEDGER 0
#define ORDER 8
#define STEPS 16
#define SPIN 24
#define JUMP 32
#define JUMP_INDEX 40

#else

#include <stdint.h>

struct subject_page {
	/* Right while it is stopped; else within a step for each task. */
	uint64_t ledger;
	uint64_t order;
	uint64_t steps; /* of work; it looks after each */
	uint64_t spin; /* a step is a loop of this many instructions, */
	uint64_t jump; /* and this many that the rig adds */
	uint64_t jump_index; /* RIG_ADD_USER_INSTRUCTIONS */
};

/* More than a step has besides, or any other block. */
#define SUBJECT_BLOCK 32

#endif

#endif /* SOAK_SUBJECT_H */
