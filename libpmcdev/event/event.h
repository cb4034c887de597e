/* SPDX-License-Identifier: MIT */
/*
 * The library's own calls for events, behind <pmcdev/event.h>.  formula/, plan/
 * and handle/ use them too.  A name becomes an encoding in three steps:
 *
 *	spelling.c           takes apart what the user typed
 *	presets.c, native.c  look the name up, for each type of core; the second
 *			     asks the vendor's table (vendor.h), then libpfm4
 *	counters.c           finds the counters that can count it there
 *
 * event.c drives those steps.  A @type is an index of &pmc_info.out_types; only a
 * hybrid CPU has more than one.  Any thread may make these calls.
 *
 * Unless it says otherwise, a call that returns int gives 0 or a negative errno.
 * One that has an argument @why does not set pmc_error(), because the event may
 * yet be found on another type of core.  It points *@why at a constant string
 * with the reason instead.
 */
#ifndef PMCDEV_EVENT_EVENT_H
#define PMCDEV_EVENT_EVENT_H

#include "event/tables.h"

/* Fields of a selector, the register that says what a general counter counts. */
#define SELECT_EVENT 0xffULL
#define SELECT_CODE 0xffffULL /* the event number and the unit mask */

/*
 * The cores that an event is for: all, the performance cores or the efficient
 * ones.  Users choose with cpu/, cpu_core/ or cpu_atom/.  The last two divide the
 * efficient cores, on the few CPUs whose low-power ones have another design.
 */
enum cores {
	CORES_ALL,
	CORES_BIG,
	CORES_ATOM,
	CORES_MIDPOWER,
	CORES_LOWPOWER,
	NR_CORES
};

/* Their prefixes, without the slash. */
extern const char *const pmci_cores_prefix[NR_CORES];

/* Loops over the types of core whose bits are set in the mask @types. */
/* NOLINTBEGIN(bugprone-macro-parentheses): @type is declared here. */
#define for_each_type(type, types)                                     \
	for (unsigned int type = 0; type < PMC_MAX_CORE_TYPES; type++) \
		if ((types) & 1U << (type))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * An event as it was typed, taken apart.  Its "terms" are the settings between
 * slashes, as in cpu/event=0x3c,cmask=1/u.
 */
struct spelling {
	char text[PMC_NAME_SIZE]; /* all of it */
	char label[PMC_NAME_SIZE]; /* the same, unless name= gives another */
	/* The preset or native name, in lower case.  Empty for a raw event. */
	char base[PMC_NAME_SIZE];
	enum cores cores;
	bool has_terms; /* it has a term such as cmask= or period= */
	uint32_t flags; /* PMC_EVENT_*, with a mode only if it has a suffix */
	/*
	 * The selector bits that were typed, and a mask of the fields that they
	 * are for.  Those fields replace the ones of @base.
	 */
	uint64_t config, given;
	uint64_t offcore, frontend, period; /* from those terms, or 0 */
};

#define ANY_METRIC (PMC_KIND_METRIC | PMC_KIND_VENDOR_METRIC)

/* The callback of pmc_names_walk(). */
typedef int (*name_visitor)(const struct pmc_name *name, void *context);

/* event.c */

/*
 * Fails with -ENODEV if @info has no PMU, and with -EINVAL if it has too many
 * types of core.  Public calls check this first, and the functions below rely on
 * it.
 */
int pmci_check_info(const struct pmc_info *info);

/* The PMC_EVENT_* modes of an event without a suffix: both if the caller may. */
uint32_t pmci_default_modes(const struct pmc_info *info);

/* Does the work of pmc_event_parse(), for a name that is already taken apart. */
int pmci_encode(const struct pmc_info *info, const struct spelling *spelling,
		struct pmc_event *event);

/*
 * Whether two names, as typed, have the same encodings and modes.  It may change
 * pmc_error(), if one of them is not valid.
 */
bool pmci_same_event(const struct pmc_info *info, const char *a, const char *b);

/*
 * Takes two events as they were typed.  Fails with -EINVAL if they are different
 * events with one label, which a report's reader could not tell apart.
 */
int pmci_check_labels(const struct pmc_info *info, const char *first,
		      const char *second);

/* cores.c */

/* Returns a mask of the types of core that @cores means here.  It may be empty. */
unsigned int pmci_types(const struct pmc_info *info, enum cores cores);

/* counters.c */

/*
 * Sets @encoding->counters to those that can count its selector on this @type of
 * core.  If the selector is perf's code for a fixed counter, it becomes the real
 * event.  A @raw event gets only general counters.  Returns NULL, or why the core
 * cannot count it.
 */
const char *pmci_choose_counters(const struct pmc_info *info, unsigned int type,
				 bool raw, struct pmc_encoding *encoding);

/*
 * Checks that the event has a value for a side register if it needs one, and not
 * otherwise, and that the core has that register.  A value in @spelling replaces
 * the one in @encoding.  Returns NULL, or why the core cannot count the event.
 */
const char *pmci_check_side(const struct pmc_info *info, unsigned int type,
			    const struct spelling *spelling,
			    struct pmc_encoding *encoding);

/*
 * Whether no counter of this Intel core can count @config, as when CPUID says
 * that an architectural event is missing.  Always false on AMD.
 */
bool pmci_ruled_out(const struct pmc_info *info, unsigned int type,
		    uint64_t config);

/* native.c */

/*
 * Sets the selector and the side value in @encoding for the native event @name,
 * which is in lower case.  Fails as pmci_pfm_encode() does, or with -EOPNOTSUPP
 * if the encoding that was found cannot be used.
 */
int pmci_native_encode(const struct pmc_info *info, unsigned int type,
		       const char *name, struct pmc_encoding *encoding,
		       const char **why);

/* Does the part of pmc_names_walk() for PMC_KIND_NATIVE. */
int pmci_native_walk(const struct pmc_info *info, name_visitor visit,
		     void *context);

/* dotted.c */

/*
 * If @name is one of perf's that libpfm4 encodes differently, replaces @encoding
 * with perf's, or fails with -EOPNOTSUPP where that is not possible.  Any other
 * name's encoding stays as it is.
 */
int pmci_correct_dotted(const struct pmc_info *info, unsigned int type,
			const char *name, struct pmc_encoding *encoding,
			const char **why);

/* pfm.c, or pfm_absent.c in a build without libpfm4 */

/*
 * Has libpfm4 encode @name, and loads libpfm4 first if need be.  Fails with
 * -EINVAL for bad unit masks or modifiers, and with -ENOENT if the name is not
 * found.  *@why is then NULL, unless libpfm4 has no list for this core at all.
 */
int pmci_pfm_encode(const struct pmc_info *info, unsigned int type,
		    const char *name, struct pmc_encoding *encoding,
		    const char **why);

/*
 * Visits libpfm4's events for this @type of core.  Returns 0, or the first other
 * result of @visit.  If libpfm4 has no list for the core, sets *@why and returns
 * 0.
 */
int pmci_pfm_walk(const struct pmc_info *info, unsigned int type,
		  name_visitor visit, void *context, const char **why);

/* spelling.c */

/*
 * Takes @name apart into @spelling, without checking that such an event exists.
 * Fails with -EINVAL if it is written wrongly, and -E2BIG if it is too long.
 */
int pmci_spelling_parse(const struct pmc_info *info, const char *name,
			struct spelling *spelling);

/*
 * Returns the offset of the mode suffix in @name: that of ":u" in "cycles:u", or
 * of "u" in "cpu/event=0x3c/u".  Without a suffix, returns the length of @name.
 */
size_t pmci_suffix_start(const char *name);

/* Whether @name begins with cpu/, or with the prefix of some kind of core. */
bool pmci_has_cores_prefix(const char *name);

/* Whether @name has a mode suffix, such as :u. */
bool pmci_event_names_mode(const char *name);

/* The PMC_EVENT_* modes of such a suffix, with or without its colon; else 0. */
uint32_t pmci_modes_of(const char *letters);

/* names.c */

/*
 * Makes an entry for a visitor, with no aliases, groups or native events yet.  It
 * points to the caller's strings.  @description may be NULL.
 */
struct pmc_name pmci_name(uint32_t kind, const char *name,
			  const char *description);

/* unknown.c */

/* Whether @name is a software event, such as page-faults, or a socket's. */
bool pmci_counted_by_kernel(const char *name);
bool pmci_counted_by_socket(const char *name);

/*
 * Sets pmc_error() for a name that was not found among @kinds (PMC_KIND_*), with
 * a suggestion if it looks mistyped.  @typed is all that the user wrote, and
 * @name the part that was looked up.  @remark is NULL, or says why the vendor's
 * names may be missing.  Returns -ENOENT, or -EOPNOTSUPP for an event of perf's that
 * has no preset here.
 */
int pmci_fail_unknown(const struct pmc_info *info, uint32_t kinds,
		      const char *typed, const char *name, const char *remark);

#endif /* PMCDEV_EVENT_EVENT_H */
