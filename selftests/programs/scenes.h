/* SPDX-License-Identifier: GPL-2.0 */
/* For programs that use the library in one of several ways, chosen by name. */
#ifndef SELFTESTS_SCENES_H
#define SELFTESTS_SCENES_H

#include <err.h>
#include <pthread.h>

#include <pmcdev.h>

#include "lib/common.h"

#define CHECK(condition)                                                 \
	do {                                                             \
		if (!(condition))                                        \
			errx(1, "line %d: %s: %s", __LINE__, #condition, \
			     pmc_error());                               \
	} while (0)

static __attribute__((noinline, used)) void work(const char *name,
						 unsigned long instructions)
{
	pmc_region_begin(name);
	spin(instructions);
	CHECK(!pmc_region_end(name));
}

static inline void *worker(void *instructions)
{
	work("work", (uintptr_t)instructions);
	return NULL;
}

static inline void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, function, argument));
	pthread_join(thread, NULL);
}

struct scene {
	const char *name;
	void (*run)(void);
};

#define SCENE(function) { #function, function }

static inline int play(const struct scene *scenes, size_t count,
		       const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (!strcmp(name, scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	errx(2, "name a scene");
}

#endif /* SELFTESTS_SCENES_H */
