/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Workloads whose counts are known in advance; docs/rig.md has the answers.
 * Their loops are in assembly, and touch no memory but what they are given.
 */
#ifndef RIG_KNOWN_H
#define RIG_KNOWN_H

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define KNOWN_LINE 64ul
#define KNOWN_PAGE 4096ul
#define KNOWN_FLOPS_PER_STEP 8
#define KNOWN_FMA_FLOPS_PER_STEP 24

/* Zeroed pages that will not fault, or NULL. */
static inline void *known_memory(size_t bytes, int protection)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE | protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Links a page apart take each line of a page in turn, to suit the caches. */
static inline size_t known_offset(size_t link, size_t stride)
{
	return link * stride + link * KNOWN_LINE % stride;
}

/* A leap that visits all of @count links, and is too long to prefetch. */
static inline size_t known_leap(size_t count)
{
	for (size_t leap = count * 5 / 8 + 1;; leap++) {
		size_t a = leap, b = count;

		while (b) {
			size_t rest = a % b;

			a = b;
			b = rest;
		}
		if (a == 1)
			return leap;
	}
}

/* @count pointers in a ring, KNOWN_LINE or KNOWN_PAGE apart; or NULL. */
static inline void *known_ring(size_t count, size_t stride)
{
	char *memory = known_memory(count * stride, 0);
	size_t leap = known_leap(count);

	/* In the order of the chase, which then starts as it goes on. */
	for (size_t i = 0, link = 0; memory && i < count; i++) {
		void **at = (void **)(memory + known_offset(link, stride));

		link = (link + leap) % count;
		*at = memory + known_offset(link, stride);
	}
	return memory;
}

/* A step is 3 instructions: 1 load and 1 branch. Returns where it got to. */
static inline void *known_chase(void *link, uint64_t steps)
{
	if (steps)
		__asm__ volatile("1: mov (%0), %0; dec %1; jnz 1b"
				 : "+r"(link), "+r"(steps)
				 :
				 : "memory");
	return link;
}

/* As known_ring(), but of pieces of code that each jump to the next. */
static inline void *known_code(size_t count, size_t stride)
{
	/* dec %rdi; jnz NEXT; ret */
	unsigned char piece[] = {
		0x48, 0xff, 0xcf, 0x0f, 0x85, 0, 0, 0, 0, 0xc3
	};
	char *memory = known_memory(count * stride, PROT_EXEC);

	for (size_t link = 0; memory && link < count; link++) {
		size_t at = known_offset(link, stride);
		int32_t jump = known_offset((link + 1) % count, stride) -
			       (at + sizeof(piece) - 1);

		memcpy(piece + 5, &jump, sizeof(jump));
		memcpy(memory + at, piece, sizeof(piece));
	}
	return memory;
}

/* A step is 2 instructions, 1 of them a branch, in the next piece. */
static inline void known_run(void *code, uint64_t steps)
{
	__asm__ volatile("" : : "r"(code) : "memory");
	if (steps)
		((void (*)(uint64_t))code)(steps);
}

/* A step is 2 branches, of which one goes either way at random. */
static inline void known_branch(uint64_t steps)
{
	uint64_t state = 1;

	if (steps)
		__asm__ volatile("1: imul %2, %0; inc %0; js 2f; nop\n"
				 "2: dec %1; jnz 1b"
				 : "+r"(state), "+r"(steps)
				 : "r"(6364136223846793005ull));
}

/* One load from each line; @bytes is a multiple of a line, and not 0. */
static inline void known_read(const void *memory, size_t bytes)
{
	__asm__ volatile("1: mov (%0), %%rax; add $64, %0; sub $64, %1; jnz 1b"
			 : "+r"(memory), "+r"(bytes)
			 :
			 : "rax", "memory");
}

/* One store to each line. */
static inline void known_write(void *memory, size_t bytes)
{
	__asm__ volatile("1: mov %1, (%0); add $64, %0; sub $64, %1; jnz 1b"
			 : "+r"(memory), "+r"(bytes)
			 :
			 : "memory");
}

/* A step is one instruction of each SSE2 shape: 1 + 1 + 2 + 4 operations. */
static inline void known_flops(uint64_t steps)
{
	if (steps)
		__asm__ volatile("pxor %%xmm0, %%xmm0\n"
				 "1: addsd %%xmm0, %%xmm0\n"
				 "mulss %%xmm0, %%xmm0\n"
				 "addpd %%xmm0, %%xmm0\n"
				 "mulps %%xmm0, %%xmm0\n"
				 "dec %0; jnz 1b"
				 : "+r"(steps)
				 :
				 : "xmm0");
}

/* A step is two 256-bit fused multiply-adds: 8 + 16 operations. */
static inline void known_fma(uint64_t steps)
{
	if (steps)
		__asm__ volatile("vxorps %%ymm0, %%ymm0, %%ymm0\n"
				 "1: vfmadd231pd %%ymm0, %%ymm0, %%ymm0\n"
				 "vfmadd231ps %%ymm0, %%ymm0, %%ymm0\n"
				 "dec %0; jnz 1b"
				 : "+r"(steps)
				 :
				 : "xmm0");
}

#endif /* RIG_KNOWN_H */
