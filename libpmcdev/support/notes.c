// SPDX-License-Identifier: MIT
/* A report's notes.  notes.h describes each call. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "support/notes.h"
#include "support/output/text.h"

#define BETWEEN ". "

bool pmcs_notes_add(struct pmcs_notes *notes, const char *format, ...)
{
	va_list args;
	char *note, **more;
	size_t i = 0;
	int ret;

	va_start(args, format);
	ret = vasprintf(&note, format, args);
	va_end(args);
	if (ret < 0)
		return false;
	while (i < notes->count && strcmp(notes->at[i], note) != 0)
		i++;
	more = i < notes->count ? NULL :
				  reallocarray(notes->at, i + 1, sizeof(*more));
	if (!more) {
		free(note);
		return i < notes->count;
	}
	notes->at = more;
	notes->at[notes->count++] = note;
	free(notes->joined);
	notes->joined = NULL;
	return true;
}

void pmcs_notes_print(FILE *out, const struct pmcs_notes *notes, size_t first)
{
	for (size_t i = first; i < notes->count; i++) {
		fputs("Note: ", out);
		pmcs_plain_text(out, notes->at[i]);
		fputc('\n', out);
	}
}

const char *pmcs_notes_joined(struct pmcs_notes *notes)
{
	size_t size = 1;
	char *end;

	if (notes->joined)
		return notes->joined;
	for (size_t i = 0; i < notes->count; i++)
		size += strlen(notes->at[i]) + strlen(BETWEEN);
	end = notes->joined = calloc(size, 1);
	for (size_t i = 0; end && i < notes->count; i++)
		end = stpcpy(stpcpy(end, i ? BETWEEN : ""), notes->at[i]);
	return notes->joined;
}

void pmcs_notes_free(struct pmcs_notes *notes)
{
	while (notes->count)
		free(notes->at[--notes->count]);
	free(notes->at);
	free(notes->joined);
	*notes = (struct pmcs_notes){ 0 };
}
