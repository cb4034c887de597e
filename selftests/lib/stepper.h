/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that run an exact number of instructions each time they are told. */
#ifndef SELFTESTS_STEPPER_H
#define SELFTESTS_STEPPER_H

#include <pthread.h>
#include <sys/syscall.h>

#include "common.h"

/* From one stop to the next, it runs exactly @instructions, an even number. */
static inline _Noreturn void step_for_ever(unsigned long instructions)
{
	__asm__ volatile("2: mov %0, %%eax; syscall; mov %1, %%rdx\n"
			 "1: sub $2, %%rdx; jnz 1b; jmp 2b"
			 :
			 : "i"(SYS_kill), "b"(instructions - 4), "D"(getpid()),
			   "S"(SIGSTOP)
			 : "rax", "rcx", "rdx", "r11", "cc", "memory");
	__builtin_unreachable();
}

/* @pid need not be our child. */
static inline void await_stop(pid_t pid)
{
	const char *text;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	for (;; usleep(20000)) {
		text = read_text(path);
		MUST(text && !strstr(text, ") Z "));
		if (strstr(text, ") T "))
			return;
	}
}

static inline void step(pid_t pid)
{
	MUST(!kill(pid, SIGCONT));
	await_stop(pid);
}

/* A child at its first stop. @uid 0 leaves it root. */
static inline pid_t spawn_stepper(const char *name, uid_t uid,
				  unsigned long instructions)
{
	pid_t pid = spawn();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	if (uid)
		become(uid);
	prctl(PR_SET_NAME, name);
	step_for_ever(instructions);
}

static inline void *sleep_for_ever(void *unused)
{
	while (pause())
		;
	return unused;
}

/* A stopped process of so many threads, made no faster than PREEMPT_RT can follow. */
static inline pid_t spawn_crowd(int nr_threads)
{
	pid_t pid = spawn();
	pthread_attr_t small;
	pthread_t thread;

	if (pid) {
		await_stop(pid);
		return pid;
	}
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32768);
	while (--nr_threads) {
		MUST(!pthread_create(&thread, &small, sleep_for_ever, NULL));
		usleep(500);
	}
	raise(SIGSTOP);
	_exit(0);
}

#endif /* SELFTESTS_STEPPER_H */
