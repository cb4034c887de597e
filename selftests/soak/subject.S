/* SPDX-License-Identifier: GPL-2.0 */
/* See subject.h.  %rbx is the page. */
#include <asm/unistd.h>

#include "subject.h"

#define SIGSTOP		19
#define AT_EMPTY_PATH	0x1000
/* VM, FS, FILES, SIGHAND, THREAD and CHILD_CLEARTID */
#define CLONE_FLAGS	0x210f00

/* Enters a block of @n instructions in the ledger, and itself. */
.macro bill n
	lock addq $\n + 1, LEDGER(%rbx)
.endm

/* Two instructions. */
.macro sys number
	mov	$\number, %eax
	syscall
.endm

	.globl	_start
_start:
	xor	%edi, %edi
	mov	$4096, %esi
	mov	$3, %edx		/* to read and write */
	mov	$1, %r10d		/* shared */
	mov	$SUBJECT_PAGE_FD, %r8d
	xor	%r9d, %r9d
	sys	__NR_mmap
	mov	%rax, %rbx
	bill	9

park:
	bill	6
	sys	__NR_getpid
	mov	%eax, %edi
	mov	$SIGSTOP, %esi
	sys	__NR_kill

	bill	2
	mov	ORDER(%rbx), %rax
	jmp	*orders(, %rax, 8)

work:
	bill	1
	xor	%r12d, %r12d
1:	bill	9
	mov	JUMP_INDEX(%rbx), %rcx
	mov	JUMP(%rbx), %rsi
	rdpmc
	mov	SPIN(%rbx), %rax
	add	%rax, %rsi
	lock add %rsi, LEDGER(%rbx)
2:	sub	$2, %rax
	jnz	2b
	inc	%r12
	cmp	STEPS(%rbx), %r12
	jb	1b
	bill	1
	ret

order_work:
	bill	2
	call	work
	jmp	park

order_exec:
	bill	7
	mov	$SUBJECT_PROGRAM_FD, %edi
	mov	$empty, %esi
	mov	$arguments, %edx
	xor	%r10d, %r10d
	mov	$AT_EMPTY_PATH, %r8d
	sys	__NR_execveat
	ud2

order_thread:
	bill	6
	movl	$1, alive
	mov	$CLONE_FLAGS, %edi
	mov	$stack_end, %esi
	mov	$alive, %r10d
	sys	__NR_clone
	bill	2			/* in both tasks */
	test	%eax, %eax
	jz	order_exit

	bill	8
	call	work
	mov	$alive, %edi
	xor	%esi, %esi		/* FUTEX_WAIT */
	mov	$1, %edx
	xor	%r10d, %r10d
	sys	__NR_futex
	jmp	park

order_fork:
	bill	2
	sys	__NR_fork
	bill	2			/* in both tasks */
	test	%eax, %eax
	jz	order_exit

	bill	8
	call	work
	mov	$-1, %edi
	xor	%esi, %esi
	xor	%edx, %edx
	xor	%r10d, %r10d
	sys	__NR_wait4
	jmp	park

order_exit:
	bill	4
	call	work
	xor	%edi, %edi
	sys	__NR_exit

	.section .rodata
orders:	.quad	order_work, order_exec, order_thread, order_fork, order_exit
arguments:
	.quad	empty
empty:	.quad	0

	.bss
alive:	.quad	0
	.skip	64
stack_end:

	.section .note.GNU-stack, "", @progbits
