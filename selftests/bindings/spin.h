/* SPDX-License-Identifier: GPL-2.0 */
/* The known answer, with none of the other tests' headers. */
#ifndef SELFTESTS_BINDINGS_SPIN_H
#define SELFTESTS_BINDINGS_SPIN_H

/* Retires exactly @instructions, an even number above 0. */
static inline __attribute__((always_inline)) void
spin(unsigned long instructions)
{
	__asm__ volatile("1: sub $2, %0; jnz 1b" : "+r"(instructions) : : "cc");
}

#endif /* SELFTESTS_BINDINGS_SPIN_H */
