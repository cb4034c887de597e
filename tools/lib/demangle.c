// SPDX-License-Identifier: GPL-2.0
/*
 * Makes C++ symbols readable, as the library does for regions. It loads libstdc++
 * only when it meets one, since a machine that runs C++ programs has that library.
 */
#include <dlfcn.h>
#include <string.h>

#include "common.h"

char *demangled(const char *name)
{
	static char *(*cxa_demangle)(const char *, char *, size_t *, int *);
	static bool searched;
	int status;

	if (strncmp(name, "_Z", 2))
		return NULL;
	if (!searched) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		if (library)
			cxa_demangle = dlsym(library, "__cxa_demangle");
		searched = true;
	}
	return cxa_demangle ? cxa_demangle(name, NULL, NULL, &status) : NULL;
}
