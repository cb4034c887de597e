// SPDX-License-Identifier: GPL-2.0
/*
 * A table of functions that is searched by address.  code.h describes each
 * call.
 */
#include <stdlib.h>
#include <string.h>

#include <demangle.h>
/* libiberty has one too. */
#undef ARRAY_SIZE

#include "code.h"

void symbols_add(struct symbols *symbols, struct symbol symbol)
{
	/* Leave out a symbol's version, as in memcpy@@GLIBC_2.14. */
	symbol.name = strndup(symbol.name, strcspn(symbol.name, "@"));
	if (!symbol.name)
		die("out of memory");
	symbols->all = grow(symbols->all, symbols->count, sizeof(symbol));
	symbols->all[symbols->count++] = symbol;
}

/*
 * Of several symbols at one address, the first is kept.  So the largest comes
 * first, and then the name that a programmer is likeliest to know.
 */
static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;
	int underscores;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	if (x->end != y->end)
		return x->end > y->end ? -1 : 1;
	if (!strcmp(x->name, UNKNOWN) != !strcmp(y->name, UNKNOWN))
		return strcmp(x->name, UNKNOWN) ? -1 : 1;
	underscores = (int)strspn(x->name, "_") - (int)strspn(y->name, "_");
	if (underscores)
		return underscores;
	if (x->is_global != y->is_global)
		return x->is_global ? -1 : 1;
	/* As free is to cfree. */
	return order(strlen(x->name), strlen(y->name)) ?:
							 strcmp(x->name, y->name);
}

void symbols_sort(struct symbols *symbols)
{
	struct symbol *all = symbols->all;
	size_t kept = 1;

	if (!symbols->count)
		return;
	qsort(all, symbols->count, sizeof(*all), by_address);
	for (size_t i = 1; i < symbols->count; i++) {
		const struct symbol *last = &all[kept - 1];

		/* Drop an alias of the last function, or a label inside it. */
		if (all[i].start == last->start || all[i].end < last->end)
			free((char *)all[i].name);
		else
			all[kept++] = all[i];
	}
	symbols->count = kept;
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	struct symbol *symbol = last_not_above(symbols->all, symbols->count,
					       sizeof(*symbol), address);

	if (!symbol)
		return NULL;
	if (symbol->end == symbol->start)
		return address < symbol->limit ? symbol : NULL;
	return address < symbol->end ? symbol : NULL;
}

uint64_t symbol_end(const struct symbols *symbols, const struct symbol *symbol)
{
	if (symbol->end > symbol->start)
		return symbol->end;
	if (symbol + 1 < symbols->all + symbols->count &&
	    symbol[1].start < symbol->limit)
		return symbol[1].start;
	return symbol->limit;
}

const char *demangle(const char *name)
{
	/* This knows C++ and both of Rust's manglings, and drops Rust's hashes. */
	char *plain = reading.no_demangle ?
			      NULL :
			      cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS |
							   DMGL_ANSI);

	name = intern(plain ?: name);
	free(plain);
	return name;
}
