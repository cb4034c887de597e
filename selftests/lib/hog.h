/* SPDX-License-Identifier: GPL-2.0 */
/* A real-time thread that occupies CPU 1, and the kernel's limit on such threads. */
#ifndef SELFTESTS_HOG_H
#define SELFTESTS_HOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "common.h"

#define HOG_CPU 1
/* It ends by itself, so that whatever waits for it fails rather than hangs. */
#define HOG_SECONDS 18

#define RT_RUNTIME "/proc/sys/kernel/sched_rt_runtime_us"
#define FAIR_SERVER "/sys/kernel/debug/sched/fair_server/cpu1/runtime"

struct hog {
	pthread_t thread;
	pid_t process; /* 0 if it is a thread of ours */
	int priority;
	atomic_bool running, dismissed;
};

/*
 * Whether ordinary tasks get a share of each second on a CPU that is occupied.
 * They do by default; machines that are tuned for real time turn that off.
 * From Linux 6.12 on, call this in a fresh boot: after some changes of CPUs the
 * kernel has miscounted that share, and refuses to change it.
 */
static inline void throttle_hogs(bool on)
{
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	if (access(FAIR_SERVER, F_OK))
		MUST(write_text(RT_RUNTIME, on ? "950000" : "-1"));
	else
		MUST(write_text(FAIR_SERVER, on ? "50000000" : "0"));
}

static inline void make_real_time(pid_t tid, int priority)
{
	struct sched_param param = { .sched_priority = priority };

	MUST(!sched_setscheduler(tid, SCHED_FIFO, &param));
}

static inline void *hog_main(void *arg)
{
	double end = seconds() + HOG_SECONDS;
	struct hog *hog = arg;

	pin(0, HOG_CPU);
	make_real_time(0, hog->priority);
	hog->running = true;
	while (!hog->dismissed && seconds() < end)
		spin(100000);
	hog->running = false;
	return NULL;
}

enum hog_kind {
	/* It sleeps at a fault whenever we fork, and so lets others have its CPU. */
	HOG_THREAD,
	HOG_PROCESS,
};

/* The caller moves to CPU 0. */
static inline struct hog *hog_start(enum hog_kind kind, int priority)
{
	struct hog *hog = mmap(NULL, sizeof(*hog), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t process = 0;

	MUST(hog != MAP_FAILED);
	pin(0, 0);
	hog->priority = priority;
	if (kind == HOG_THREAD)
		MUST(!pthread_create(&hog->thread, NULL, hog_main, hog));
	else if (!(process = spawn()))
		_exit(hog_main(hog) != NULL);
	hog->process = process;
	while (!hog->running)
		usleep(1000);
	return hog;
}

/* Returns whether it had gone on until now. */
static inline bool hog_stop(struct hog *hog)
{
	bool was_running = hog->running;

	hog->dismissed = true;
	MUST(hog->process ? !reap(hog->process) :
			    !pthread_join(hog->thread, NULL));
	return was_running;
}

#endif /* SELFTESTS_HOG_H */
