// SPDX-License-Identifier: GPL-2.0
/* A function's lines of source, and their text.  annotate.h describes each call. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "annotate.h"

#define MAX_SOURCE_MIB 256

struct text {
	bool is_read, is_stale;
	int error; /* why it could not be, or 0 */
	time_t modified;
	char **lines;
	size_t count;
};

static struct table texts = TABLE(struct text); /* by path */

static int by_place(const void *a, const void *b, void *own_file)
{
	const struct line *x = a, *y = b;

	return order(y->file == own_file, x->file == own_file) ?:
		       strcmp(x->file, y->file)		       ?:
		       order(x->number, y->number);
}

struct line *function_lines(const struct function *function, size_t *count)
{
	const struct table *instructions = &function->instructions;
	struct line *lines = must_calloc(instructions->count, sizeof(*lines));
	size_t all = 0;

	for (size_t i = 0; i < instructions->count; i++) {
		const struct instruction *instruction = instructions->values[i];
		const struct frame *frame = instruction->frame;

		if (frame->file)
			lines[all++] = (struct line){ frame->file, frame->line,
						      instruction->sum };
	}
	qsort_r(lines, all, sizeof(*lines), by_place,
		(void *)function->frame->file);
	*count = 0;
	for (size_t i = 0; i < all; i++) {
		if (*count && lines[*count - 1].file == lines[i].file &&
		    lines[*count - 1].number == lines[i].number) {
			lines[*count - 1].sum.samples += lines[i].sum.samples;
			lines[*count - 1].sum.weight += lines[i].sum.weight;
		} else {
			lines[(*count)++] = lines[i];
		}
	}
	return lines;
}

/* Returns false with errno set. */
static bool read_text(struct text *text, const char *path)
{
	struct stat file;
	int fd = binary_open(path, &file);
	char *bytes;

	if (fd < 0)
		return false;
	errno = EFBIG;
	bytes = file.st_size <= (off_t)MAX_SOURCE_MIB << 20 ?
			must_calloc(file.st_size + 1, 1) :
			NULL;
	if (bytes && read(fd, bytes, file.st_size) >= 0) {
		text->modified = file.st_mtime;
		for (char *rest = pmcs_lines_begin(bytes); *rest;) {
			text->lines = (char **)grow((void *)text->lines,
						    text->count,
						    sizeof(char *));
			text->lines[text->count++] = pmcs_lines_next(&rest);
		}
	}
	if (!text->count)
		free(bytes);
	close(fd);
	return text->modified;
}

/* Only a file that has samples is worth a note. */
static void read_source(const struct function *function,
			const struct line *line, bool force)
{
	struct text *text = table_get(&texts, line->file, strlen(line->file));

	if (!text->is_read &&
	    !(reading.symfs &&
	      read_text(text,
			intern_format("%s/%s", reading.symfs, line->file))) &&
	    !read_text(text, line->file))
		text->error = errno;
	text->is_read = true;
	text->is_stale |= !force && function->built &&
			  text->modified > function->built;
	if (line->sum.samples && text->error)
		remark("cannot read '%s' (%s), so its lines have no text",
		       line->file, strerror(text->error));
	else if (line->sum.samples && text->is_stale)
		remark("'%s' is newer than the binary that was recorded, so its lines have no text; --force shows it all the same",
		       short_path(line->file));
}

void read_sources(const struct function *function, bool force)
{
	size_t count;
	struct line *lines = function_lines(function, &count);

	for (size_t i = 0; i < count; i++)
		read_source(function, &lines[i], force);
	if (!count && function->frame->image->kind == IMAGE_FILE)
		remark("source lines are missing in '%s'; " NO_SOURCE_REMEDY,
		       function->frame->library);
	free(lines);
}

const char *source_line(const char *file, uint32_t number)
{
	const struct text *text = table_get(&texts, file, strlen(file));

	return number && number <= text->count && !text->is_stale ?
		       text->lines[number - 1] :
		       NULL;
}
