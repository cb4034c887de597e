// SPDX-License-Identifier: MIT
/* A stream that writes to a growing string.  memory_stream.h says why. */
#include <stdlib.h>
#include <string.h>

#include "support/output/memory_stream.h"

struct string {
	char **bytes;
	size_t *size;
	size_t capacity;
};

/* Returning 0 sets the stream's error flag. */
static ssize_t append(void *cookie, const char *bytes, size_t size)
{
	struct string *string = cookie;
	size_t needed = *string->size + size + 1;

	if (needed > string->capacity) {
		char *more = realloc(*string->bytes, 2 * needed);

		if (!more)
			return 0;
		*string->bytes = more;
		string->capacity = 2 * needed;
	}
	*(char *)mempcpy(*string->bytes + *string->size, bytes, size) = '\0';
	*string->size += size;
	return (ssize_t)size;
}

static int release(void *cookie)
{
	free(cookie);
	return 0;
}

FILE *pmcs_open_memory(char **bytes, size_t *size)
{
	const cookie_io_functions_t functions = { .write = append,
						  .close = release };
	struct string *string = malloc(sizeof(*string));
	FILE *stream = NULL;

	*bytes = calloc(1, 1);
	*size = 0;
	if (string && *bytes) {
		*string = (struct string){ bytes, size, 1 };
		stream = fopencookie(string, "w", functions);
	}
	if (!stream)
		free(string);
	return stream;
}

bool pmcs_close_memory(FILE *stream)
{
	bool has_failed = ferror(stream);

	return !fclose(stream) && !has_failed;
}
