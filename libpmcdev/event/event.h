/* SPDX-License-Identifier: MIT */
/* What the files behind <pmcdev/event.h> share. */
#ifndef PMCDEV_EVENT_INTERNAL_H
#define PMCDEV_EVENT_INTERNAL_H

#include "event/tables.h"

/* A selector's fields. */
#define SELECT_EVENT 0xffULL
#define SELECT_CODE 0xffffULL /* with the unit mask */

/* Which cores a spelling is for: cpu/, cpu_core/ or cpu_atom/. */
enum cores {
	CORES_ALL,
	CORES_BIG,
	CORES_ATOM,
	NR_CORES
};

extern const char *const pmci_cores_prefix[NR_CORES];

/* NOLINTBEGIN(bugprone-macro-parentheses): @type is declared here. */
#define for_each_type(type, types)                                     \
	for (unsigned int type = 0; type < PMC_MAX_CORE_TYPES; type++) \
		if ((types) & 1U << (type))
/* NOLINTEND(bugprone-macro-parentheses) */

/* An event as it was typed, taken apart. */
struct spelling {
	char text[PMC_NAME_SIZE]; /* all of it */
	char label[PMC_NAME_SIZE]; /* the same, unless name= gives another */
	char base[PMC_NAME_SIZE]; /* a preset or native name, in lower case */
	enum cores cores;
	bool has_terms; /* other than the base */
	uint32_t flags; /* PMC_EVENT_*; no mode without a suffix */
	uint64_t config, given; /* selector bits, and which of them count */
	uint64_t offcore, frontend, period;
};

typedef int (*name_visitor)(const struct pmc_name *name, void *context);

/* event.c */
int pmci_check_info(const struct pmc_info *info);
/* The modes of an event that names none. */
uint32_t pmci_default_modes(const struct pmc_info *info);
int pmci_encode(const struct pmc_info *info, const struct spelling *spelling,
		struct pmc_event *event);
/* Whether two names, as typed, have the same encodings and modes. */
bool pmci_same_event(const struct pmc_info *info, const char *a, const char *b);
/*
 * Takes two events as they were typed. Fails with -EINVAL if they are different
 * events with one label, which a report's reader could not tell apart.
 */
int pmci_check_labels(const struct pmc_info *info, const char *first,
		      const char *second);

/* event_cores.c: a mask of indexes of &pmc_info.out_types. */
unsigned int pmci_types(const struct pmc_info *info, enum cores cores);

/* event_counters.c: these return NULL, or why the core cannot count it. */
const char *pmci_choose_counters(const struct pmc_info *info, unsigned int type,
				 bool raw, struct pmc_encoding *encoding);
const char *pmci_check_side(const struct pmc_info *info, unsigned int type,
			    const struct spelling *spelling,
			    struct pmc_encoding *encoding);
/* Whether CPUID says that no counter has this architectural event. */
bool pmci_ruled_out(const struct pmc_info *info, unsigned int type,
		    uint64_t config);

/* event_native.c */
int pmci_native_encode(const struct pmc_info *info, unsigned int type,
		       const char *name, struct pmc_encoding *encoding,
		       const char **why);
int pmci_native_walk(const struct pmc_info *info, name_visitor visit,
		     void *context);

/* event_dotted.c: makes libpfm4's @encoding of @name perf's, or refuses it. */
int pmci_correct_dotted(const struct pmc_info *info, unsigned int type,
			const char *name, struct pmc_encoding *encoding,
			const char **why);

/* event_pfm.c: libpfm4. On failure these point @why at the reason. */
int pmci_pfm_encode(const struct pmc_info *info, unsigned int type,
		    const char *name, struct pmc_encoding *encoding,
		    const char **why);
int pmci_pfm_walk(const struct pmc_info *info, unsigned int type,
		  name_visitor visit, void *context, const char **why);

/* event_spelling.c */
int pmci_spelling_parse(const struct pmc_info *info, const char *name,
			struct spelling *spelling);
/* Where the modes begin, with their colon if any; else the end. */
size_t pmci_suffix_start(const char *name);
/* Whether @name has a suffix such as :u. */
bool pmci_event_names_mode(const char *name);
/* PMC_EVENT_* for such a suffix; 0 if it is none. */
uint32_t pmci_modes_of(const char *letters);

/* names.c: a name with no aliases, groups or native events yet. */
struct pmc_name pmci_name(uint32_t kind, const char *name,
			  const char *description);

/* event_unknown.c */
/* "the kernel" or "a socket" for an event that no core counts; else NULL. */
const char *pmci_counted_by(const char *name);
/* -ENOENT, with a @remark or NULL, and the name of @kinds if it is mistyped. */
int pmci_fail_unknown(const struct pmc_info *info, uint32_t kinds,
		      const char *typed, const char *name, const char *remark);

#endif /* PMCDEV_EVENT_INTERNAL_H */
