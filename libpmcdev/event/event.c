// SPDX-License-Identifier: MIT
/*
 * Turns an event's name into its encoding on each type of core, for
 * pmc_event_parse() and formula/.  It also splits lists of events, and compares
 * two events.  event.h has an outline of the steps.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "event/event.h"
#include "support/words.h"

/*
 * Why one type of core lacks an event, to report if all do.  The first cause is
 * kept, except that any other cause says more than an unknown name, and replaces
 * it.
 */
struct failure {
	int error;
	unsigned int type;
	const char *why;
};

int pmci_check_info(const struct pmc_info *info)
{
	if (info->out_nr_types > PMC_MAX_CORE_TYPES)
		return pmci_fail_literal(
			EINVAL,
			"the CPU has too many kinds of core; pass the result of pmc_device_info()");
	return pmc_check_pmu(info);
}

uint32_t pmci_default_modes(const struct pmc_info *info)
{
	if (info->out_state & PMC_INFO_ALL_KERNEL)
		return PMC_EVENT_KERNEL;
	if (info->out_state & PMC_INFO_ALL_USER)
		return PMC_EVENT_USER;
	if (info->out_state & PMC_INFO_PRIVILEGED)
		return PMC_EVENT_USER | PMC_EVENT_KERNEL;
	return PMC_EVENT_USER;
}

/* Sets the selector and the side value for a preset or a native @name. */
static int look_up(const struct pmc_info *info, unsigned int type,
		   const char *name, struct pmc_encoding *encoding,
		   const char **why)
{
	const struct preset *preset = pmci_preset_find(name);
	const struct meaning *meaning;

	if (!preset)
		return pmci_native_encode(info, type, name, encoding, why);
	meaning = pmci_preset_meaning(info, type, preset);
	encoding->config = meaning->config;
	encoding->side = meaning->side;
	if (meaning->config)
		return 0;
	*why = meaning->note;
	if (pmci_is_sum(meaning))
		*why = "it is a sum of events there, where a single one is needed; 'pmcdev list' shows its parts";
	return -EOPNOTSUPP;
}

/* Encodes the event for one @type of core: its name first, then its terms on top. */
static int encode_type(const struct pmc_info *info, unsigned int type,
		       const struct spelling *spelling,
		       struct pmc_encoding *encoding, const char **why)
{
	if (spelling->base[0]) {
		int ret = look_up(info, type, spelling->base, encoding, why);

		if (ret)
			return ret;
	}
	encoding->config &= ~spelling->given;
	encoding->config |= spelling->config;
	*why = pmci_check_side(info, type, spelling, encoding);
	if (!*why)
		*why = pmci_choose_counters(info, type, !spelling->base[0],
					    encoding);
	return *why ? -EOPNOTSUPP : 0;
}

/* Refuses selector bits that the user typed, if none of the @types can use them. */
static int check_typed_bits(const struct pmc_info *info, unsigned int types,
			    const struct spelling *spelling)
{
	uint64_t allowed = 0;

	/*
	 * perf uses event 0 to name fixed counters.  But a raw event goes on a
	 * general counter, where it would always read 0.
	 */
	if (info->out_vendor == PMC_VENDOR_INTEL && !spelling->base[0] &&
	    !(spelling->config & SELECT_EVENT))
		return pmci_fail(
			EINVAL,
			"event '%s' has event number 0, which counts nothing on Intel; give one from the CPU's manual, or a name such as ref-cycles or slots",
			spelling->text);
	for_each_type(type, types) {
		allowed |= info->out_types[type].config_mask;
	}
	if (spelling->config & ~allowed)
		return pmci_fail(
			EINVAL,
			"event '%s' sets selector bits %#llx, which are not allowed on this CPU; leave them out, and choose modes with :u or :k",
			spelling->text,
			(unsigned long long)(spelling->config & ~allowed));
	return 0;
}

static int explain(const struct pmc_info *info, const struct spelling *spelling,
		   const struct failure *failure)
{
	const char *remedy = "; 'pmcdev list' shows what can";

	if (failure->error == -ENOENT)
		return pmci_fail_unknown(
			info, PMC_KIND_PRESET | PMC_KIND_NATIVE, spelling->text,
			spelling->base, failure->why);
	if (failure->error == -EINVAL)
		return pmci_fail(EINVAL, "event '%s' is not valid: %s",
				 spelling->text, failure->why);
	/* A reason with a semicolon brings its own remedy. */
	if (failure->why && strchr(failure->why, ';'))
		remedy = "";
	return pmci_fail(-failure->error,
			 "event '%s' cannot be counted on %s: %s%s",
			 spelling->text, pmc_core_name(info, failure->type),
			 failure->why, remedy);
}

/* Succeeds if any of the @types has the event.  The others' encodings stay zero. */
static int encode_types(const struct pmc_info *info, unsigned int types,
			const struct spelling *spelling,
			struct pmc_event *event)
{
	struct failure failure = { 0 };
	bool anywhere = false;

	for_each_type(type, types) {
		struct pmc_encoding encoding = { 0 };
		const char *why = NULL;
		int ret = encode_type(info, type, spelling, &encoding, &why);

		if (!ret) {
			event->encoding[type] = encoding;
			anywhere = true;
		} else if (!failure.error || failure.error == -ENOENT) {
			failure = (struct failure){ ret, type, why };
		}
	}
	return anywhere ? 0 : explain(info, spelling, &failure);
}

int pmci_encode(const struct pmc_info *info, const struct spelling *spelling,
		struct pmc_event *event)
{
	unsigned int types = pmci_types(info, spelling->cores);
	int ret;

	if (!types)
		return pmci_fail(
			EOPNOTSUPP,
			"event '%s' is for a kind of core that this CPU does not have; use cpu/",
			spelling->text);
	ret = check_typed_bits(info, types, spelling);
	if (ret)
		return ret;
	memset(event, 0, sizeof(*event));
	memcpy(event->name, spelling->label, strlen(spelling->label));
	event->period = spelling->period;
	event->flags = spelling->flags;
	if (!(event->flags & (PMC_EVENT_USER | PMC_EVENT_KERNEL)))
		event->flags |= pmci_default_modes(info);
	return encode_types(info, types, spelling, event);
}

int pmc_event_parse(const struct pmc_info *info, const char *name,
		    struct pmc_event *event, size_t event_size)
{
	struct spelling spelling;
	int ret;

	if (event_size < sizeof(*event))
		return pmci_fail_literal(
			EINVAL,
			"bad arguments to pmc_event_parse(); pass sizeof(struct pmc_event)");
	ret = pmci_check_info(info);
	if (!ret)
		ret = pmci_spelling_parse(info, name, &spelling);
	if (ret)
		return ret;
	memset(event, 0, event_size);
	return pmci_encode(info, &spelling, event);
}

bool pmci_same_event(const struct pmc_info *info, const char *a, const char *b)
{
	struct pmc_event x, y;

	if (!strcmp(a, b))
		return true;
	return !pmc_event_parse(info, a, &x, sizeof(x)) &&
	       !pmc_event_parse(info, b, &y, sizeof(y)) && x.flags == y.flags &&
	       !memcmp(x.encoding, y.encoding, sizeof(x.encoding));
}

int pmci_check_labels(const struct pmc_info *info, const char *first,
		      const char *second)
{
	struct spelling a, b;

	/* Without name=, an event is labelled as it is spelt. */
	if (!strchr(first, '=') && !strchr(second, '='))
		return 0;
	if (pmci_spelling_parse(info, first, &a) ||
	    pmci_spelling_parse(info, second, &b) ||
	    strcmp(a.label, b.label) != 0 ||
	    pmci_same_event(info, first, second))
		return 0;
	return pmci_fail(
		EINVAL,
		"events '%s' and '%s' are both labelled '%s'; give each a name= of its own",
		first, second, a.label);
}

int pmc_event_next(const char **list, char *name, size_t name_size)
{
	const char *start = *list + strspn(*list, BLANKS), *end;
	bool in_terms = false;
	size_t length;

	for (end = start; *end && (in_terms || *end != ','); end++)
		if (*end == '/')
			in_terms = !in_terms;
	length = pmcs_trimmed(start, (size_t)(end - start));
	if (!length)
		return pmci_fail_literal(
			EINVAL,
			"the event list has an empty entry; write it as cycles,instructions:u");
	if (length >= name_size)
		return pmci_fail_too_long(start, name_size);
	memcpy(name, start, length);
	name[length] = '\0';
	*list = *end ? end + 1 : NULL;
	return 0;
}
