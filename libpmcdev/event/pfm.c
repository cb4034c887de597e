// SPDX-License-Identifier: MIT
/*
 * Asks libpfm4 about the native events that are not built in, for native.c.
 * libpfm4 is loaded when a name first needs it, so programs run without it.
 *
 * We always tell it which PMU is meant, so its LIBPFM_ variables cannot bring in
 * another CPU's encodings.  Once it is initialised it is only read, and needs no
 * lock.
 */
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <perfmon/pfmlib.h>

#include "core/cleanup.h"
#include "event/event.h"
#include "support/words.h"

/* Before version 2.34, glibc has dlsym() only for programs that link libdl. */
#pragma weak dlsym

/* Room for all the core PMUs that libpfm4 knows; we ignore its other kinds. */
#define MAX_CORE_PMUS 128
/* The library that is installed may know more PMUs than the header does. */
#define MAX_PMU_ID 2048

/* Selector bits that libpfm4 sets, and that are the module's to set. */
#define SELECT_MODES (3ULL << 16)
#define SELECT_CONTROL (SELECT_MODES | 1ULL << 20 | 1ULL << 22)

/* The loaded libpfm4, and the functions of it that we call. */
struct library {
	const char *failure; /* why it cannot be used, or NULL */
	/* The "C" locale.  libpfm4 compares names by the calling thread's. */
	locale_t locale;
	size_t nr_pmus; /* in core_pmus[] */
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_get_pmu_info) *pmu;
	__typeof__(pfm_get_event_next) *next;
	__typeof__(pfm_get_event_info) *event;
	__typeof__(pfm_get_event_attr_info) *attribute;
	__typeof__(pfm_get_os_event_encoding) *encode;
};

/* These do not change once @is_loaded is set. */
static struct library pfm;
static pfm_pmu_info_t core_pmus[MAX_CORE_PMUS];
static _Atomic bool is_loaded;

/* The argument of load_once(), which pthread_once() has no way to pass. */
static THREAD_LOCAL const struct library *bound;

/* Whether a privileged program's caller has set a variable that libpfm4 obeys. */
static bool has_unsafe_environment(void)
{
	for (char **entry = environ; getauxval(AT_SECURE) && entry && *entry;
	     entry++)
		if (!strncmp(*entry, "LIBPFM_", 7))
			return true;
	return false;
}

/* Opens libpfm4 and looks up its functions.  Returns NULL, or why it cannot. */
static const char *bind_symbols(struct library *to)
{
	void *(*open_library)(const char *file, int flags) = NULL;
	void *library;

	/* Naming dlopen() would give every static program a linker warning. */
	if (dlsym)
		open_library = dlsym(RTLD_DEFAULT, "dlopen");
	if (!open_library)
		return "a static program cannot load libpfm4";
	if (has_unsafe_environment())
		return "a set-user-ID program does not load libpfm4 while a LIBPFM_ variable is set";
	library = open_library("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return "libpfm4 is not installed";
	to->initialize = dlsym(library, "pfm_initialize");
	to->pmu = dlsym(library, "pfm_get_pmu_info");
	to->next = dlsym(library, "pfm_get_event_next");
	to->event = dlsym(library, "pfm_get_event_info");
	to->attribute = dlsym(library, "pfm_get_event_attr_info");
	to->encode = dlsym(library, "pfm_get_os_event_encoding");
	return NULL;
}

/* Publishes the calling thread's symbols, starts libpfm4 and lists its core PMUs. */
static void load_once(void)
{
	pfm = *bound;
	pfm.locale = newlocale(LC_ALL_MASK, "C", NULL);
	if (!pfm.failure &&
	    (!pfm.initialize || !pfm.pmu || !pfm.next || !pfm.event ||
	     !pfm.attribute || !pfm.encode || !pfm.locale || pfm.initialize()))
		pfm.failure = "libpfm4 would not start";
	for (int id = 0; !pfm.failure && id < MAX_PMU_ID; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (!pfm.pmu(id, &pmu) && pmu.type == PFM_PMU_TYPE_CORE &&
		    pfm.nr_pmus < MAX_CORE_PMUS)
			core_pmus[pfm.nr_pmus++] = pmu;
	}
	is_loaded = true;
}

/*
 * Each thread that finds libpfm4 not yet loaded opens it for itself, outside
 * pthread_once().  Opening it inside could deadlock: dlopen() needs the dynamic
 * loader's lock, and a thread that waits in pthread_once() may be in a
 * constructor, and hold that lock.
 */
static void load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct library own = { 0 };

	if (is_loaded)
		return;
	own.failure = bind_symbols(&own);
	bound = &own;
	pthread_once(&once, load_once);
	bound = NULL;
}

/*
 * For a core that models.h has no libpfm4 name for: whether libpfm4 has itself
 * detected @pmu on this CPU, and can be believed.
 */
static bool is_detected(const struct pmc_info *info, const pfm_pmu_info_t *pmu)
{
	return pmu->is_present && info->out_nr_types == 1 &&
	       !getenv("LIBPFM_FORCE_PMU") && strcmp(pmu->name, "ix86arch") &&
	       !strncmp(pmu->name, "amd64", 5) ==
		       (info->out_vendor == PMC_VENDOR_AMD);
}

/* Finds libpfm4's PMU for this @type of core.  Returns NULL, or why there is none. */
static const char *find_pmu(const struct pmc_info *info, unsigned int type,
			    pfm_pmu_info_t *found)
{
	const char *names = pmci_core(info, type)->pfm;

	load();
	if (pfm.failure)
		return pfm.failure;
	/*
	 * This does nothing, unless the program uses libpfm4 too and has shut it
	 * down.
	 */
	pfm.initialize();
	found->name = NULL;
	for (size_t i = 0; i < pfm.nr_pmus; i++) {
		const pfm_pmu_info_t *pmu = &core_pmus[i];

		if (!(*names ? pmcs_has_word(names, pmu->name) :
			       is_detected(info, pmu)))
			continue;
		if (!found->name || pmu->is_present)
			*found = *pmu;
		if (pmu->is_present)
			return NULL;
	}
	if (found->name && getenv("LIBPFM_ENCODE_INACTIVE"))
		return NULL;
	if (getenv("LIBPFM_FORCE_PMU") || getenv("LIBPFM_DISABLED_PMUS"))
		return "a LIBPFM_ variable hides this CPU from libpfm4";
	return "the installed libpfm4 does not know this CPU";
}

/*
 * Has libpfm4 encode @name for @pmu, and returns libpfm4's status.  A name that
 * begins with another PMU's, as in skl::NAME, is not found.
 */
static int call_encode(const char *pmu, const char *name, uint64_t codes[4])
{
	pfm_pmu_encode_arg_t request = { .codes = codes,
					 .size = sizeof(request),
					 .count = 4 };
	char text[2 * PMC_NAME_SIZE];
	const char *own = strstr(name, "::");
	locale_t caller;
	int ret;

	if (own && (strncmp(name, pmu, own - name) || pmu[own - name]))
		return PFM_ERR_NOTFOUND;
	snprintf(text, sizeof(text), "%s::%s", pmu, own ? own + 2 : name);
	caller = uselocale(pfm.locale);
	ret = pfm.encode(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request);
	uselocale(caller);
	return ret;
}

int pmci_pfm_encode(const struct pmc_info *info, unsigned int type,
		    const char *name, struct pmc_encoding *encoding,
		    const char **why)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_info_t pmu;
	int ret;

	*why = find_pmu(info, type, &pmu);
	if (*why || strpbrk(name, ", "))
		return -ENOENT;
	ret = call_encode(pmu.name, name, codes);
	if (ret == PFM_ERR_NOTFOUND || ret == PFM_ERR_ATTR)
		return -ENOENT;
	if (ret == PFM_ERR_UMASK)
		*why = "it needs a unit mask; 'pmcdev list' shows them";
	else if (ret)
		*why = "libpfm4 does not allow these unit masks and modifiers together";
	else if ((codes[0] & SELECT_MODES) != SELECT_MODES)
		*why = "give its mode once and last, as :u, :k or :uk";
	if (*why)
		return -EINVAL;
	encoding->config = codes[0] & ~SELECT_CONTROL;
	encoding->side = codes[1];
	return 0;
}

/* Visits EVENT:MASK for each unit mask of an event, or just EVENT if it has none. */
static int walk_event(int index, name_visitor visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	struct pmc_name name;
	bool has_masks = false;
	int ret = 0;

	if (pfm.event(index, PFM_OS_NONE, &event))
		return 0;
	for (int i = 0; i < event.nattrs && !ret; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char text[2 * PMC_NAME_SIZE], about[2048];

		if (pfm.attribute(index, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		snprintf(text, sizeof(text), "%s:%s", event.name, mask.name);
		snprintf(about, sizeof(about), "%s: %s", event.desc, mask.desc);
		name = pmci_name(PMC_KIND_NATIVE, text, about);
		ret = visit(&name, context);
	}
	if (has_masks)
		return ret;
	name = pmci_name(PMC_KIND_NATIVE, event.name, event.desc);
	return visit(&name, context);
}

int pmci_pfm_walk(const struct pmc_info *info, unsigned int type,
		  name_visitor visit, void *context, const char **why)
{
	pfm_pmu_info_t pmu;
	const char *failure = find_pmu(info, type, &pmu);
	int ret = 0;

	if (failure) {
		*why = failure;
		return 0;
	}
	for (int i = pmu.first_event; i >= 0 && !ret; i = pfm.next(i))
		ret = walk_event(i, visit, context);
	return ret;
}
