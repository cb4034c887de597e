/* SPDX-License-Identifier: MIT */
/*
 * The rdpmc path of pmc_read(). It is in assembly because its instructions
 * land in the caller's counts, and must not vary with the compiler or its
 * flags: 14, and 8 for each event.
 */
#include <cet.h>

#include "layout.h"

/* Where to enter the unrolled code for MAX_SLOTS events, one fewer, ... 1. */
	.section .data.rel.ro, "aw"
	.balign	8
	.globl	pmci_read_entries
	.hidden	pmci_read_entries
pmci_read_entries:

/* int pmc_read(pmc_t *pmc (%rdi), pmc_data_t *data (%rsi)) */
	.text
	.balign	16
	.globl	pmc_read
	.type	pmc_read, @function
pmc_read:
	.cfi_startproc
	_CET_ENDBR
	mov	pmci_current_view@gottpoff(%rip), %rax
	mov	%fs:(%rax), %r8
	not	%rdi
	cmp	VIEW_KEY(%r8), %rdi
	jne	.Lslow
.Lretry:
	mov	VIEW_PAGE + PAGE_SEQUENCE(%r8), %r9
	notrack jmp *VIEW_ENTRY(%r8)

	.set	.Levent, MAX_SLOTS
	.rept	MAX_SLOTS
	.set	.Levent, .Levent - 1
	.set	.Lslot, VIEW_PAGE + PAGE_SLOTS + .Levent * SLOT_SIZE
1:	mov	.Lslot + SLOT_INDEX(%r8), %ecx
	rdpmc
	shl	$32, %rdx
	or	%rdx, %rax
	sub	.Lslot + SLOT_START(%r8), %rax
	and	.Lslot + SLOT_MASK(%r8), %rax
	add	.Lslot + SLOT_OFFSET(%r8), %rax
	mov	%rax, DATA_COUNTS + .Levent * 8(%rsi)
	.pushsection .data.rel.ro
	.quad	1b
	.popsection
	.endr

	cmp	VIEW_PAGE + PAGE_SEQUENCE(%r8), %r9
	jne	.Lretry
	mov	%r9, DATA_SEQUENCE(%rsi)
	movups	VIEW_ORIGIN(%r8), %xmm0
	movups	%xmm0, DATA_ORIGIN(%rsi)
	xor	%eax, %eax
	ret

.Lslow:
	not	%rdi
	jmp	pmci_read_slow
	.cfi_endproc
	.size	pmc_read, . - pmc_read

	.section .note.GNU-stack, "", @progbits
