// SPDX-License-Identifier: GPL-2.0
/*
 * shares INSTRUCTIONS [STEP...]: spends 60 and 30% of them in sixty() and
 * thirty(), and then 10% in ten(), which it loads only then. The steps are:
 *
 *   work     do so; the default
 *   thread   the same in a new thread, named "worker"
 *   fork     the same in a child that does not exec
 *   mangled  spend them all in a function with a C++ name
 *   vdso     spend about as many in the vDSO
 *   wait     print the pid, and read a line
 */
#include <dlfcn.h>
#include <pthread.h>

#include "shares.h"

static unsigned long tenth;

static NOINLINE void sixty(unsigned long instructions)
{
	spin_in_frame(instructions);
}

NOINLINE void thirty(unsigned long instructions)
{
	spin_in_frame(instructions);
}

NOINLINE void _ZN6solver4stepEm(unsigned long instructions)
{
	spin_in_frame(instructions);
}

static NOINLINE void work(void)
{
	void (*ten)(unsigned long instructions);
	void *library;

	sixty(6 * tenth);
	thirty(3 * tenth);
	library = dlopen("liblate.so", RTLD_NOW);
	MUST(library && (ten = dlsym(library, "ten")));
	ten(tenth);
}

static void *worker(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	work();
	return NULL;
}

static NOINLINE void step(const char *name)
{
	pthread_t thread;
	pid_t child;

	if (!strcmp(name, "work")) {
		work();
	} else if (!strcmp(name, "thread")) {
		MUST(!pthread_create(&thread, NULL, worker, NULL));
		MUST(!pthread_join(thread, NULL));
	} else if (!strcmp(name, "fork")) {
		if (!(child = spawn())) {
			work();
			_exit(0);
		}
		MUST(!reap(child));
	} else if (!strcmp(name, "mangled")) {
		_ZN6solver4stepEm(10 * tenth);
	} else if (!strcmp(name, "vdso")) {
		for (unsigned long i = 0; i < tenth / 2; i++)
			time(NULL);
	} else {
		MUST(!strcmp(name, "wait"));
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		getchar();
	}
}

int main(int argc, char **argv)
{
	MUST(argc > 1);
	tenth = strtoul(argv[1], NULL, 10) / 20 * 2;
	if (argc == 2)
		step("work");
	for (int i = 2; i < argc; i++)
		step(argv[i]);
	return 0;
}
