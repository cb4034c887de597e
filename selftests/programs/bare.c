// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for a byte on standard input, or its end, and then runs a loop of
 * 1,000,000 instructions. It has no C library and so no start-up: its counts of
 * user instructions, branches and cycles are the same in every run.
 */
__asm__(".text\n"
	".globl _start\n"
	".type _start, @function\n"
	"_start:\n"
	"	xor %eax, %eax\n" /* read */
	"	xor %edi, %edi\n"
	"	mov %rsp, %rsi\n"
	"	mov $1, %edx\n"
	"	syscall\n"
	"	mov $1000000, %ecx\n"
	"1:	sub $2, %ecx\n"
	"	jnz 1b\n"
	"	mov $60, %eax\n" /* exit */
	"	syscall\n"
	".size _start, . - _start\n");
