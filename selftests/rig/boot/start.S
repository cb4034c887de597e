/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for a bzImage's decompressor, which would take seconds to emulate:
 * the kernel already lies unpacked at its own address, so enter long mode and
 * jump to ENTRY. Linux's set-up code comes here with its parameters in ESI.
 */
#define CR0_PG 0x80000000
#define CR4_PAE 0x20
#define MSR_EFER 0xc0000080
#define EFER_LME 0x100
#define PRESENT_WRITABLE 3
#define HUGE 0x80
#define BOOT_CS 0x10

	.text
	.code32
	.globl _start
_start:
	lgdt	gdt_pointer
	movl	$CR4_PAE, %eax
	movl	%eax, %cr4
	movl	$pml4, %eax
	movl	%eax, %cr3
	movl	$MSR_EFER, %ecx
	rdmsr
	orl	$EFER_LME, %eax
	wrmsr
	movl	%cr0, %eax
	orl	$CR0_PG, %eax
	movl	%eax, %cr0
	ljmp	$BOOT_CS, $ENTRY

	.balign	8
gdt:	.quad	0, 0
	.quad	0x00af9b000000ffff	/* 64-bit code */
	.quad	0x00cf93000000ffff	/* data */
gdt_pointer:
	.word	gdt_pointer - gdt - 1
	.long	gdt

	/* The first gigabyte, mapped to itself. */
	.balign	4096
pml4:	.quad	pdpt + PRESENT_WRITABLE
	.balign	4096, 0
pdpt:	.quad	pd + PRESENT_WRITABLE
	.balign	4096, 0
pd:
	.rept	512
	.quad	((. - pd) / 8 << 21) + HUGE + PRESENT_WRITABLE
	.endr
