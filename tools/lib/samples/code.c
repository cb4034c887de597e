// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the frames of an address, once for each, from whatever names its image has.
 * samples.h describes the call.
 */
#include <string.h>

#include "code.h"

static struct code *code_of(struct image *image, enum detail detail)
{
	if (image->code)
		return image->code;
	image->code = must_calloc(1, sizeof(*image->code));
	image->code->frames.value_size = sizeof(struct frame);
	if (detail >= DETAIL_FUNCTION)
		find_names(image);
	return image->code;
}

static void name_jitted(struct frame *frame)
{
	const struct mapping *function = space_find(frame->image->code->jitted,
						    frame->offset);

	frame->address = frame->offset;
	if (!function)
		return;
	frame->function = function->name;
	frame->start = function->start;
	frame->end = function->end;
}

/* A function with no symbol goes by where it starts in its file, as in gzip+0x4a20. */
static const char *name_by_offset(const struct frame *frame, uint64_t start)
{
	return intern_format("%s+%#" PRIx64, basename(frame->library),
			     frame->offset - (frame->address - start));
}

static void name_by_symbol(struct frame *frame)
{
	const struct image *image = frame->image;
	const struct symbols *symbols = &image->code->symbols;
	struct symbol *symbol;

	if (!image_address(image, frame->offset, &frame->address))
		return;
	symbol = symbols_find(symbols, frame->address) ?:
			 symbols_find(&image->code->unnamed, frame->address);
	/*
	 * A stripped module may have no symbol at its start.  What we found is
	 * then the last function of whatever lies below it.
	 */
	if (!symbol ||
	    (frame->is_kernel && symbol->start < image->segments[0].address))
		return;
	if (!symbol->shown)
		symbol->shown = *symbol->name ?
					demangle(symbol->name) :
					name_by_offset(frame, symbol->start);
	frame->function = symbol->shown;
	frame->start = symbol->start;
	frame->end = symbol_end(symbols, symbol);
}

/* Puts the functions that are inlined at @frame, the outermost, in front of it. */
static void add_source(struct frame *frame)
{
	struct position positions[MAX_INLINED];
	size_t count = source_positions(frame->image, frame->address,
					positions);

	for (size_t i = 0; i < count; i++) {
		if (i && !reading.no_inline) {
			struct frame *host = must_calloc(1, sizeof(*host));

			*host = *frame;
			frame->host = host;
			frame->function = positions[i].function;
			frame->is_chosen |= is_chosen_frame(frame);
		}
		frame->file = positions[i].file;
		frame->line = positions[i].line;
	}
}

const struct frame *frame_at(const struct mapping *mapping, uint64_t offset,
			     enum detail detail)
{
	struct image *image = mapping->image;
	struct code *code = code_of(image, detail);
	struct frame *frame = table_get(&code->frames, &offset, sizeof(offset));

	if (frame->image)
		return frame;
	*frame = (struct frame){
		.function = intern(UNKNOWN),
		.library = mapping->name,
		.is_kernel = image->kind == IMAGE_KERNEL,
		.image = image,
		.offset = offset,
	};
	if (image->kind == IMAGE_JIT)
		name_jitted(frame);
	else
		name_by_symbol(frame);
	frame->is_chosen = is_chosen_frame(frame);
	if (detail == DETAIL_SOURCE && code->module && frame->address)
		add_source(frame);
	return frame;
}
