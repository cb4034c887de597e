// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the addresses of the running kernel, its modules and their functions,
 * from /proc and /sys.  profile.h describes each call.
 */
#include <stdlib.h>
#include <string.h>

#include "profile.h"

/* On x86-64, the kernel's image ends below this address, and below every module. */
#define IMAGE_LIMIT 0xffffffffc0000000ULL
#define MODULE_NAME_SIZE 64

static struct kernel_part *parts;
static size_t nr_parts;

void kernel_symbols(bool (*take)(void *context,
				 const struct kernel_symbol *symbol),
		    void *context)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], *rest;

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		struct kernel_symbol symbol = { .address = strtoull(line, &rest,
								    16) };
		const char *type = strsep(&rest, "\t\n") + 1;

		if (strlen(type - 1) <= 3 || !strchr("tTwW", *type))
			continue;
		symbol.type = *type;
		symbol.name = type + 2;
		symbol.part = rest && *rest ? strsep(&rest, "\n") : KERNEL_MAP;
		if (!take(context, &symbol))
			break;
	}
	fclose(file);
}

/* Stores the address of _text, where the kernel's image begins, in *@start. */
static bool find_text(void *start, const struct kernel_symbol *symbol)
{
	if (strcmp(symbol->name, "_text"))
		return true;
	*(uint64_t *)start = symbol->address;
	return false;
}

static void add_part(const char *name, uint64_t start, uint64_t length,
		     const char *notes)
{
	parts = grow(parts, nr_parts, sizeof(*parts));
	parts[nr_parts++] = (struct kernel_part){ start, length, intern(name),
						  build_id_of_notes(notes) };
}

/* @line is from /proc/modules: "NAME SIZE USES USERS STATE 0xADDRESS". */
static void add_module(const char *line)
{
	char name[MODULE_NAME_SIZE + 2], notes[2 * MODULE_NAME_SIZE];
	const char *address = strstr(line, " 0x");
	uint64_t start = address ? strtoull(address, NULL, 16) : 0;
	int length = strcspn(line, " ");

	if (!start || length >= MODULE_NAME_SIZE)
		return;
	snprintf(name, sizeof(name), "[%.*s]", length, line);
	snprintf(notes, sizeof(notes),
		 "/sys/module/%.*s/notes/.note.gnu.build-id", length, line);
	add_part(name, start, strtoull(line + length, NULL, 10), notes);
}

static void add_modules(void)
{
	FILE *file = fopen("/proc/modules", "re");
	char *line = NULL;
	size_t size;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		add_module(line);
	free(line);
	fclose(file);
}

static int by_start(const void *a, const void *b)
{
	const struct kernel_part *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

static void find_parts(void)
{
	uint64_t text = 0;

	kernel_symbols(find_text, &text);
	if (!text)
		return;
	add_part(KERNEL_MAP, text, IMAGE_LIMIT - text, "/sys/kernel/notes");
	add_modules();
	qsort(parts, nr_parts, sizeof(*parts), by_start);
	/*
	 * A module's size includes its data, which may lie elsewhere.  So cut
	 * each part off where the next begins.
	 */
	for (size_t i = 0; i + 1 < nr_parts; i++)
		if (parts[i].length > parts[i + 1].start - parts[i].start)
			parts[i].length = parts[i + 1].start - parts[i].start;
}

const struct kernel_part *kernel_parts(size_t *count)
{
	static bool searched;

	if (!searched)
		find_parts();
	searched = true;
	*count = nr_parts;
	return parts;
}
