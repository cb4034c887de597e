// SPDX-License-Identifier: GPL-2.0
/*
 * Names an inlined function from its DWARF.  Most have a linker's name, which says
 * everything.  One of C++ that is private to its file, such as a lambda, has only its
 * last part, and the rest is in the entries around it.  code.h describes the call.
 */
#include <dwarf.h>

#include "code.h"

#define MAX_HOPS 16

/* Follows an inlined call to where its function was first declared. */
static void find_declaration(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	for (int hops = 0; hops < MAX_HOPS; hops++)
		if (!dwarf_formref_die(
			    dwarf_attr(die, DW_AT_abstract_origin, &attribute) ?:
				    dwarf_attr(die, DW_AT_specification,
					       &attribute),
			    die))
			return;
}

/*
 * Goes from @outer to its child that holds @inner, and returns false once that is
 * @inner itself.  An entry comes before all that it holds, so siblings are enough.
 */
static bool step_towards(Dwarf_Die *outer, Dwarf_Die *inner)
{
	Dwarf_Off goal = dwarf_dieoffset(inner);
	Dwarf_Die next;

	if (dwarf_child(outer, outer))
		return false;
	while (!dwarf_siblingof(outer, &next) && dwarf_dieoffset(&next) <= goal)
		*outer = next;
	return dwarf_dieoffset(outer) < goal;
}

/* Returns what @scope adds to the names in it, or NULL. */
static const char *name_of_scope(Dwarf_Die *scope)
{
	int tag = dwarf_tag(scope), line = 0;

	if (tag == DW_TAG_lexical_block)
		return NULL;
	if (dwarf_diename(scope))
		return dwarf_diename(scope);
	if (tag == DW_TAG_namespace)
		return "(anonymous namespace)";
	dwarf_decl_line(scope, &line);
	return line ? intern_format("{lambda at %d}", line) : "{lambda}";
}

const char *name_of_inlined(Dwarf_Die call)
{
	const char *prefix = "", *name, *part;
	Dwarf_Attribute attribute;
	Dwarf_Die scope;

	name = dwarf_formstring(
		dwarf_attr_integrate(&call, DW_AT_linkage_name, &attribute) ?:
			dwarf_attr_integrate(&call, DW_AT_MIPS_linkage_name,
					     &attribute));
	if (name)
		return demangle(name);
	name = dwarf_diename(&call) ?: UNKNOWN;
	find_declaration(&call);
	if (!dwarf_diecu(&call, &scope, NULL, NULL))
		return intern(name);
	for (int hops = 0; hops < MAX_HOPS && step_towards(&scope, &call);
	     hops++)
		if ((part = name_of_scope(&scope)))
			prefix = intern_format("%s%s::", prefix, part);
	return intern_format("%s%s", prefix, name);
}
