/* SPDX-License-Identifier: MIT */
/*
 * pmc_read(), as far as it reads by rdpmc.  For anything else it jumps to reader.c.
 * It is in assembly because its instructions land in the caller's counts, and must
 * not vary with the compiler or its flags.  A read takes 19 instructions, and 8 for
 * each event.  Four events, as in the default list, have a path of their own that
 * needs no indirect jump, and take 47.
 *
 * It follows the protocol of struct pmc_page in <linux/pmc.h>: note the page's
 * sequence number, read each counter, and start again if the number has changed.
 */
#include <cet.h>

#include "handle/layout.h"

#define SEQUENCE READER_PAGE + PAGE_SEQUENCE(%r8)

/*
 * Throughout, %r8 points to the struct reader and %rsi to the pmc_data_t, and %r9
 * holds the sequence number at the start of the read.
 */
.macro	read_start
	mov	SEQUENCE, %r9d
	rdtsc
	mov	%eax, DATA_TICKS(%rsi)
	mov	%edx, DATA_TICKS + 4(%rsi)
.endm

.macro	read_event event, base, slots
	.set	.Lslot, \slots + \event * SLOT_SIZE
	mov	.Lslot + SLOT_INDEX(\base), %ecx
	rdpmc
	shl	$32, %rdx
	or	%rdx, %rax
	sub	.Lslot + SLOT_START(\base), %rax
	and	.Lslot + SLOT_MASK(\base), %rax
	add	.Lslot + SLOT_OFFSET(\base), %rax
	mov	%rax, DATA_COUNTS + \event * 8(%rsi)
.endm

/* Copies the signature, the origin and a status of 0, and sets the result to 0. */
.macro	copy_header
	movups	READER_HEADER(%r8), %xmm0
	movups	%xmm0, DATA_HEADER(%rsi)
	xor	%eax, %eax
.endm

/*
 * The page's status follows its sequence number, and the upper half of %r9 is 0.
 * So one 64-bit comparison checks both that the number is unchanged and that the
 * status is 0.  Only if it fails do we look at which it was.
 */
.macro	read_finish retry
	cmp	SEQUENCE, %r9
	jne	2f
	copy_header
	ret
2:	mov	SEQUENCE, %rdx
	cmp	%edx, %r9d
	jne	\retry
	shr	$32, %rdx
	bt	$(STATUS_NO_RDPMC_BIT), %edx
	jc	.Ldenied
	copy_header
	mov	%edx, DATA_STATUS(%rsi)
	ret
.endm

.macro	function name
	.balign	16
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
.endm

.macro	end name
	.cfi_endproc
	.size	\name, . - \name
.endm

/*
 * A table of where to enter the unrolled code in order to read MAX_SLOTS events,
 * one fewer, and so on down to 1.  Each use of the macro "entry" adds an address.
 */
	.section .data.rel.ro, "aw"
	.balign	8
	.globl	pmci_read_entries
	.hidden	pmci_read_entries
pmci_read_entries:

.macro	entry
1:	.pushsection .data.rel.ro
	.quad	1b
	.popsection
.endm

	.text

/* int pmc_read(pmc_t *pmc, pmc_data_t *data) */
function pmc_read
	mov	pmci_current_reader@gottpoff(%rip), %rax
	mov	%fs:(%rax), %r8
	not	%rdi
	cmp	READER_KEY_FOUR(%r8), %rdi
	jne	.Lnot_four
.Lfour:
	read_start
	.irp	event, 3, 2, 1, 0
	read_event \event, %r8, (READER_PAGE + PAGE_SLOTS)
	.endr
	read_finish .Lfour

.Lslow:
	not	%rdi
	jmp	pmci_read_slow

.Ldenied:
	mov	%r8, %rdi
	jmp	pmci_read_denied

.Lnot_four:
	cmp	READER_KEY(%r8), %rdi
	jne	.Lslow
.Lany:
	mov	READER_SLOTS(%r8), %r10
	read_start
	notrack jmp *READER_ENTRY(%r8)
	.set	.Levent, MAX_SLOTS
	.rept	MAX_SLOTS
	.set	.Levent, .Levent - 1
	entry
	read_event .Levent, %r10, 0
	.endr
	read_finish .Lany
end pmc_read

/* int pmci_read_page(const struct reader *reader, pmc_data_t *data) */
	.hidden	pmci_read_page
function pmci_read_page
	mov	%rdi, %r8
	jmp	.Lany
end pmci_read_page

.macro	save register
	push	\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
.endm

.macro	restore register
	pop	\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
.endm

/* Two calls in a row, as an optimising compiler would make them; see handle.h. */
.macro	call_twice name, arguments
	.hidden	\name
function \name
	save	%rbx
	save	%r12
	save	%r13
	mov	%rdi, %rax
	mov	%rsi, %rbx
	mov	%rdx, %r12
	mov	%r8, %r13
	mov	%rdx, %rdi
	mov	%rcx, %rsi
	call	*%rax
	mov	%r12, %rdi
	.if	\arguments == 2
	mov	%r13, %rsi
	.endif
	call	*%rbx
	restore	%r13
	restore	%r12
	restore	%rbx
	ret
end \name
.endm

call_twice pmci_call_twice, 1
call_twice pmci_call_twice_2, 2

	.section .note.GNU-stack, "", @progbits
