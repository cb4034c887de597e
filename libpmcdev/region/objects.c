// SPDX-License-Identifier: MIT
/*
 * Finding which file an instrumented function is in; objects.h describes each call.
 * A plug-in can be unloaded and another loaded at its addresses, so each call asks
 * the loader again.  Files are told apart by their name and their first bytes,
 * which hold their layout and build id.
 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "region/objects.h"
#include "region/setup.h"
#include "region/thread.h"

/*
 * A file with instrumented functions.  It is constant once it is on the list, and
 * is kept after the file is unloaded, since the report still needs its names.
 */
struct object {
	struct object *next;
	struct symbols *symbols; /* or NULL */
	char head[OBJECT_HEAD_SIZE];
	char label[NAME_MAX + 16]; /* its name in reports, which is unique */
	char path[PATH_MAX]; /* as loaded; empty for the program itself */
};

/* Under the regions lock. */
static struct object *objects;

/* Where the loader has a file now. */
struct location {
	uintptr_t address; /* the address to look for */
	uintptr_t base; /* what the loader added to the file's addresses */
	const void *head;
	const char *path;
};

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/*
 * Fills in @location from its address.  Returns false if no file is loaded there.
 * _dl_find_object() takes no lock.
 */
static bool locate(struct location *location)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)location->address, &found))
		return false;
	location->base = found.dlfo_link_map->l_addr;
	location->head = found.dlfo_map_start;
	location->path = found.dlfo_link_map->l_name;
	return true;
}

#else /* Before glibc 2.35 */

static int look_in(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct location *location = argument;

	(void)size;
	location->base = object->dlpi_addr;
	location->head = NULL;
	location->path = object->dlpi_name;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uintptr_t start = location->base + segment->p_vaddr;

		if (segment->p_type != PT_LOAD)
			continue;
		location->head = location->head ?:
						  (void *)(start & -READER_PAGE);
		if (location->address - start < segment->p_memsz)
			return 1;
	}
	return 0;
}

static bool locate(struct location *location)
{
	return dl_iterate_phdr(look_in, location);
}

#endif

static bool is_at(const struct object *object, const struct location *location)
{
	return !strcmp(object->path, location->path) &&
	       (!*location->path ||
		!memcmp(object->head, location->head, sizeof(object->head)));
}

static const char *short_name(const char *path)
{
	return *path ? basename(path) : program_invocation_short_name;
}

/* The label is the file's short name, with a number if earlier files had that too. */
static void set_label(struct object *object)
{
	const char *name = short_name(object->path);
	unsigned int nth = 1;

	for (const struct object *other = objects; other; other = other->next)
		nth += !strcmp(short_name(other->path), name);
	snprintf(object->label, sizeof(object->label),
		 nth > 1 ? "%.255s#%u" : "%.255s", name, nth);
}

/* The symbols are read now, since the file may be gone by the report. */
static struct object *object_new(const struct location *location)
{
	struct object *object = pmci_map(sizeof(*object));

	if (!object)
		return NULL;
	snprintf(object->path, sizeof(object->path), "%s", location->path);
	memcpy(object->head,
	       *location->path ? location->head :
				 (void *)(getauxval(AT_PHDR) & -READER_PAGE),
	       sizeof(object->head));
	set_label(object);
	object->symbols = pmci_symbols_load(*location->path ? location->path :
							      "/proc/self/exe",
					    object->head);
	object->next = objects;
	objects = object;
	return object;
}

static const struct object *object_get(const struct location *location)
{
	uintptr_t outer = pmci_regions_enter();
	struct object *object = objects;
	int saved_errno = errno;

	while (object && !is_at(object, location))
		object = object->next;
	object = object ?: object_new(location);
	pmci_regions_leave(outer);
	errno = saved_errno;
	return object;
}

struct function pmci_function_at(struct thread *thread, void *address)
{
	struct location location = { .address = (uintptr_t)address };
	const struct object **hint;

	if (!locate(&location))
		return (struct function){ NULL, location.address };
	hint = &thread->objects[(location.base * 0x9e3779b97f4a7c15 >> 32) %
				NR_OBJECT_HINTS];
	if (!*hint || !is_at(*hint, &location))
		*hint = object_get(&location);
	return (struct function){ *hint, location.address -
						 (*hint ? location.base : 0) };
}

const char *pmci_function_name(const struct function *function,
			       char name[FUNCTION_NAME_SIZE])
{
	const struct object *object = function->object;
	const char *symbol = object ? pmci_symbol_at(object->symbols,
						     function->address) :
				      NULL;

	if (symbol)
		return symbol;
	snprintf(name, FUNCTION_NAME_SIZE, "%s%s%#" PRIxPTR,
		 pmci_function_file(function), object ? "+" : "",
		 function->address);
	return name;
}

const char *pmci_function_file(const struct function *function)
{
	return function->object ? function->object->label : "";
}

void pmci_objects_free(void)
{
	for (struct object *next; objects; objects = next) {
		next = objects->next;
		pmci_symbols_free(objects->symbols);
		munmap(objects, sizeof(*objects));
	}
}
