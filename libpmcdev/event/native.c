// SPDX-License-Identifier: MIT
/*
 * Looks up native events, which are those with the vendor's names, for event.c,
 * and lists them for names.c.  The events behind the presets are built in, so
 * they need nothing else.  The rest come from the vendor's table, which has perf's
 * spellings, and from libpfm4, which has its own with colons.  Each of those two
 * stands in for the other.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "event/vendor.h"
#include "support/words.h"

/*
 * Turns perf's spelling into libpfm4's.  The first dot becomes a colon, and any
 * others become @later_dots.  With '_', ocr.demand_data_rd.l3_miss gives
 * ocr:demand_data_rd_l3_miss.
 */
static void replace_dots(char *to, const char *from, char later_dots)
{
	char dot = ':';

	for (; *from; from++) {
		*to++ = (char)(*from == '.' ? dot : *from);
		if (*from == '.')
			dot = later_dots;
	}
	*to = '\0';
}

/* Returns the row of the vendor's table that has the native event @name, or NULL. */
static const struct meaning *find_built_in(const struct pmc_info *info,
					   unsigned int type, const char *name)
{
	uint64_t design = pmci_core(info, type)->design;

	for (const struct meaning *row = pmci_meanings(info); row->designs;
	     row++) {
		if (!row->config || !(row->designs & design) ||
		    !pmcs_same_name(name, row->native))
			continue;
		/*
		 * A row for many designs may be overridden on this one by an
		 * earlier row.  Its name is valid only if some preset really uses
		 * it here.
		 */
		for (const struct preset *p = pmci_presets; p->name; p++)
			if (row->presets & p->id &&
			    pmci_preset_meaning(info, type, p) == row)
				return row;
		if (!row->presets)
			return row;
	}
	return NULL;
}

/* Tries each way in which libpfm4 may spell @name. */
static int ask_pfm(const struct pmc_info *info, unsigned int type,
		   const char *name, struct pmc_encoding *encoding,
		   const char **why)
{
	char text[PMC_NAME_SIZE + 32];
	int ret;

	replace_dots(text, name, ':');
	ret = pmci_pfm_encode(info, type, text, encoding, why);
	if (ret != -ENOENT)
		return ret;
	replace_dots(text, name, '_');
	ret = pmci_pfm_encode(info, type, text, encoding, why);
	if (ret != -ENOENT || strncmp(text, "ocr:", 4))
		return ret;
	/* On some cores, libpfm4 calls this event ocr0. */
	memmove(text + 4, text + 3, strlen(text + 3) + 1);
	text[3] = '0';
	return pmci_pfm_encode(info, type, text, encoding, why);
}

/*
 * Refuses an encoding from libpfm4 that has event number 0.  libpfm4 gives
 * several events the code of a fixed counter that counts something else.  The
 * true names of the fixed counters are built in, so they do not depend on this.
 */
static int check_fixed(const struct pmc_info *info, const char *name,
		       const struct pmc_encoding *encoding, const char **why)
{
	if (info->out_vendor != PMC_VENDOR_INTEL ||
	    encoding->config & SELECT_EVENT ||
	    (encoding->config == 0x0100 && strstr(name, "inst_retired")))
		return 0;
	*why = "libpfm4 has only a code for a fixed counter or PERF_METRICS; try a preset, or the topdown metrics";
	return -EOPNOTSUPP;
}

/* Turns libpfm4's spelling into perf's, as far as that can be done. */
static void replace_colons(char to[PMC_NAME_SIZE], const char *from)
{
	snprintf(to, PMC_NAME_SIZE, "%s", from);
	for (char *colon = strchr(to, ':'); colon; colon = strchr(colon, ':'))
		*colon = '.';
}

static int ask_pfm_checked(const struct pmc_info *info, unsigned int type,
			   const char *name, struct pmc_encoding *encoding,
			   const char **why)
{
	int ret = ask_pfm(info, type, name, encoding, why);

	ret = ret ?: check_fixed(info, name, encoding, why);
	return ret ?: pmci_correct_dotted(info, type, name, encoding, why);
}

/* Asks the table and libpfm4, and first the one whose spelling @name has. */
static int ask_lists(const struct pmc_info *info, unsigned int type,
		     const char *name, struct pmc_encoding *encoding,
		     const char **why)
{
	const char *other_why = NULL;
	char dotted[PMC_NAME_SIZE];
	int ret;

	if (!strchr(name, ':')) {
		ret = pmci_vendor_encode(info, type, name, encoding, why);
		if (ret != -ENOENT)
			return ret;
		ret = ask_pfm_checked(info, type, name, encoding, &other_why);
	} else {
		ret = ask_pfm_checked(info, type, name, encoding, why);
		if (ret != -ENOENT)
			return ret;
		replace_colons(dotted, name);
		ret = pmci_vendor_encode(info, type, dotted, encoding,
					 &other_why);
	}
	if (ret != -ENOENT)
		*why = other_why;
	return ret;
}

int pmci_native_encode(const struct pmc_info *info, unsigned int type,
		       const char *name, struct pmc_encoding *encoding,
		       const char **why)
{
	const char *pmu_end = strstr(name, "::");
	const struct meaning *row;
	char text[PMC_NAME_SIZE];
	int ret;

	replace_dots(text, pmu_end ? pmu_end + 2 : name, '_');
	row = find_built_in(info, type, text);
	if (!row)
		return ask_lists(info, type, name, encoding, why);
	/*
	 * A built-in event wins, with two exceptions.  A name with a PMU, as in
	 * skl::NAME, fails unless libpfm4 accepts it.  And a side value is perf's
	 * choice for the preset, so a list's is preferred when there is one.
	 */
	if (pmu_end) {
		ret = ask_pfm(info, type, name, encoding, why);
		if (ret || row->side)
			return ret;
	} else if (row->side && !ask_lists(info, type, name, encoding, why)) {
		return 0;
	}
	encoding->config = row->config;
	encoding->side = row->side;
	if (!pmci_correct_dotted(info, type, name, encoding, why))
		return 0;
	/* The name is perf's for another event, which only the table can give. */
	return pmci_vendor_encode(info, type, name, encoding,
				  &(const char *){ NULL }) ?
		       -EOPNOTSUPP :
		       0;
}

/* The state of pmci_native_walk().  @type is the type of core being listed. */
struct walk {
	const struct pmc_info *info;
	unsigned int type;
	name_visitor visit;
	void *context;
	bool has_table;
};

/* Whether libpfm4 knows @name on any of the @types of core. */
static bool in_pfm(const struct pmc_info *info, unsigned int types,
		   const char *name)
{
	struct pmc_encoding encoding;
	const char *why;

	for_each_type(type, types) {
		if (pmci_pfm_encode(info, type, name, &encoding, &why) !=
		    -ENOENT)
			return true;
	}
	return false;
}

/* Whether the table has libpfm4's @name, under perf's spelling. */
static bool in_table(const struct pmc_info *info, const char *name)
{
	char dotted[PMC_NAME_SIZE];

	replace_colons(dotted, name);
	return pmci_vendor_has_event(info, dotted);
}

/* Skips a name that was visited as the table's, or for an earlier type of core. */
static int visit_once(const struct pmc_name *name, void *context)
{
	const struct walk *walk = context;

	if ((walk->has_table && in_table(walk->info, name->name)) ||
	    in_pfm(walk->info, (1U << walk->type) - 1, name->name))
		return 0;
	return walk->visit(name, walk->context);
}

/*
 * Whether @row is what its name means on the first type of core that has that
 * name.  This picks one row for each name.
 */
static bool first_built_in(const struct pmc_info *info,
			   const struct meaning *row)
{
	for_each_type(type, pmci_types(info, CORES_ALL)) {
		const struct meaning *found = find_built_in(info, type,
							    row->native);

		if (found)
			return found == row;
	}
	return false;
}

/* Visits the built-in events that neither the table nor libpfm4 lists. */
static int walk_built_in(const struct walk *walk)
{
	const struct pmc_info *info = walk->info;
	int ret = 0;

	for (const struct meaning *row = pmci_meanings(info);
	     row->designs && !ret; row++) {
		const struct preset *preset = pmci_presets;
		struct pmc_name name;

		if (!row->config || !first_built_in(info, row) ||
		    (walk->has_table && in_table(info, row->native)) ||
		    in_pfm(info, pmci_types(info, CORES_ALL), row->native))
			continue;
		while (preset->name && !(preset->id & row->presets))
			preset++;
		name = pmci_name(PMC_KIND_NATIVE, row->native,
				 preset->description);
		ret = walk->visit(&name, walk->context);
	}
	return ret;
}

int pmci_native_walk(const struct pmc_info *info, name_visitor visit,
		     void *context)
{
	const char *no_table, *no_pfm = NULL;
	struct walk walk = { info, 0, visit, context,
			     pmci_vendor_table(info, &no_table) };
	int ret = pmci_vendor_walk_events(info, visit, context) ?:
			  walk_built_in(&walk);

	for (; walk.type < info->out_nr_types && !ret; walk.type++)
		ret = pmci_pfm_walk(info, walk.type, visit_once, &walk,
				    &no_pfm);
	if (ret || !no_pfm || !no_table)
		return ret;
	return pmci_fail(ELIBACC, "most native events are missing: %s, and %s",
			 no_pfm, no_table);
}
