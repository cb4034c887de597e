// SPDX-License-Identifier: MIT
/*
 * Which file an instrumented function is in.  A plug-in can be unloaded and
 * another take its addresses, so each call looks again.  Files are told apart
 * by their name and their first bytes, which hold their layout and build id.
 *
 * The hooks call this, perhaps in a signal handler or inside malloc().
 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "region/region.h"

/* Constant once listed, and kept after the file is unloaded. */
struct object {
	struct object *next;
	struct symbols *symbols; /* or NULL */
	char head[OBJECT_HEAD_SIZE];
	char label[NAME_MAX + 16]; /* no other object of the process has it */
	char path[PATH_MAX]; /* as loaded; empty for the program itself */
};

/* Under the regions lock. */
static struct object *objects;

/* Where the loader has a file now. */
struct place {
	uintptr_t address; /* that was asked about */
	uintptr_t base; /* added to the file's addresses */
	const void *head;
	const char *path;
};

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* This takes no lock. */
static bool locate(struct place *place)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)place->address, &found))
		return false;
	place->base = found.dlfo_link_map->l_addr;
	place->head = found.dlfo_map_start;
	place->path = found.dlfo_link_map->l_name;
	return true;
}

#else /* Before glibc 2.35 */

static int look_in(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct place *place = argument;

	(void)size;
	place->base = object->dlpi_addr;
	place->head = NULL;
	place->path = object->dlpi_name;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uintptr_t start = place->base + segment->p_vaddr;

		if (segment->p_type != PT_LOAD)
			continue;
		place->head = place->head ?: (void *)(start & -VIEW_PAGE);
		if (place->address - start < segment->p_memsz)
			return 1;
	}
	return 0;
}

static bool locate(struct place *place)
{
	return dl_iterate_phdr(look_in, place);
}

#endif

static bool is_at(const struct object *object, const struct place *place)
{
	return !strcmp(object->path, place->path) &&
	       (!*place->path ||
		!memcmp(object->head, place->head, sizeof(object->head)));
}

static const char *short_name(const char *path)
{
	return *path ? basename(path) : program_invocation_short_name;
}

/* Its short name, and a number if other files have had that. */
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
static struct object *object_new(const struct place *place)
{
	struct object *object = pmci_map(sizeof(*object));

	if (!object)
		return NULL;
	snprintf(object->path, sizeof(object->path), "%s", place->path);
	memcpy(object->head,
	       *place->path ? place->head :
			      (void *)(getauxval(AT_PHDR) & -VIEW_PAGE),
	       sizeof(object->head));
	set_label(object);
	object->symbols = pmci_symbols_load(
		*place->path ? place->path : "/proc/self/exe", object->head);
	object->next = objects;
	objects = object;
	return object;
}

static const struct object *object_get(const struct place *place)
{
	uintptr_t outer = pmci_regions_enter();
	struct object *object = objects;
	int saved_errno = errno;

	while (object && !is_at(object, place))
		object = object->next;
	object = object ?: object_new(place);
	pmci_regions_leave(outer);
	errno = saved_errno;
	return object;
}

struct function pmci_function_at(struct thread *thread, void *address)
{
	struct place place = { .address = (uintptr_t)address };
	const struct object **hint;

	if (!locate(&place))
		return (struct function){ NULL, place.address };
	hint = &thread->objects[(place.base * 0x9e3779b97f4a7c15 >> 32) %
				NR_OBJECT_HINTS];
	if (!*hint || !is_at(*hint, &place))
		*hint = object_get(&place);
	return (struct function){ *hint,
				  place.address - (*hint ? place.base : 0) };
}

/* Mangled.  Without a symbol it is FILE+OFFSET, for addr2line. */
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

/* The caller holds the lock, and no thread has a ledger. */
void pmci_objects_free(void)
{
	for (struct object *next; objects; objects = next) {
		next = objects->next;
		pmci_symbols_free(objects->symbols);
		munmap(objects, sizeof(*objects));
	}
}
