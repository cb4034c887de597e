// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev list: searches the names of events and metrics, and finds out what each
 * means on this CPU and whether it can be counted.  print.c writes the matches.
 */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "list.h"
#include "../lib/diagnosis/diagnosis.h"
#include "../lib/measure/outside.h"
#include "../lib/options.h"
#include "../lib/programs.h"

#define EVERY_KIND                                                      \
	(PMC_KIND_PRESET | ANY_METRIC | KIND_SOCKET | PMC_KIND_NATIVE | \
	 KERNEL_KINDS)
/* The kinds that come from the vendor's table, of which there are hundreds. */
#define VENDORS_KINDS (PMC_KIND_VENDOR_METRIC | PMC_KIND_NATIVE)

struct search {
	int fd;
	struct pmc_info info;
	uint32_t kinds; /* those to look through */
	struct format format;
	bool names_only;
	const char *output; /* or NULL */
	const char **words; /* a name must match all of these */
	int nr_words;

	/* These are only asked whether they could count an outside event. */
	struct selection selection;
	struct outside outside;
	struct pmcs_writer writer; /* only for JSON */
	size_t found; /* how many names have been shown */
	uint32_t last_kind; /* of the latest of those */
};

/*
 * Maps a character to the form in which it is compared.  Case is ignored.  perf
 * and libpfm4 use different separators in names, so all of those match each
 * other.
 */
static int fold(char c)
{
	return c && strchr("_.: ", c) ? '-' : pmcs_lower(c);
}

/* Whether @word occurs in @text, when both are folded. */
static bool contains(const char *text, const char *word)
{
	do {
		size_t i = 0;

		while (word[i] && fold(text[i]) == fold(word[i]))
			i++;
		if (!word[i])
			return true;
	} while (*text++);
	return false;
}

static bool matches(const struct search *search, const struct pmc_name *name)
{
	for (int i = 0; i < search->nr_words; i++) {
		const char *word = search->words[i];
		bool found = contains(name->name, word) ||
			     !fnmatch(word, name->name, FNM_CASEFOLD) ||
			     contains(name->aliases, word) ||
			     contains(name->groups, word) ||
			     contains(name->description, word);

		for (unsigned int type = 0; type < PMC_MAX_CORE_TYPES; type++)
			found = found || contains(name->native[type], word);
		if (!found)
			return false;
	}
	return true;
}

static void show(struct search *search, const struct listing *listing)
{
	if (search->format.kind == PMC_FORMAT_JSON) {
		list_put_json(&search->writer, listing);
	} else if (search->names_only) {
		pmcs_plain_text(stdout, listing->name->name);
		putchar('\n');
	} else {
		if (listing->name->kind != search->last_kind) {
			fputs(search->found ? "\n" : "", stdout);
			list_print_heading(listing->name->kind);
		}
		list_print_text(listing);
	}
	search->last_kind = listing->name->kind;
	search->found++;
}

/*
 * Whether the module would refuse this event even if all the counters were free.
 * If so, pmc_error() says why.
 */
static bool is_refused(int fd, const struct pmc_event *event)
{
	struct pmc_lease_request request = {
		.size = sizeof(request),
		.flags = PMC_LEASE_DRY_RUN,
		.events = (uintptr_t)event,
		.nr_events = 1,
		.event_size = sizeof(*event),
	};

	if (!pmc_lease_take(fd, &request))
		return false;
	switch (request.out_reason) {
	case PMC_REASON_ENCODING:
	case PMC_REASON_SIDE:
	case PMC_REASON_HT_LEAK:
	case PMC_REASON_SHARED:
	case PMC_REASON_NO_FIT:
		return true;
	default:
		return false;
	}
}

/*
 * Fills in the listing's events, and its reason if the module refuses one.  They
 * are tried one at a time, since events that do not fit together can take turns.
 */
static void try_events(int fd, struct listing *listing)
{
	for (unsigned int i = 0; i < pmc_formula_events(listing->formula);
	     i++) {
		struct pmc_event *event = &listing->events[i];

		if (pmc_formula_is_outside(listing->formula, i))
			continue;
		must(pmc_event_parse(
			listing->info,
			pmc_formula_event_name(listing->formula, i), event,
			sizeof(*event)));
		event->flags = PMC_EVENT_USER;
		event->period = 0;
		if (!*listing->why && is_refused(fd, event))
			snprintf(listing->why, sizeof(listing->why), "%s",
				 pmc_error());
	}
}

/*
 * Returns the formula of a metric, or NULL.  It takes a @plan, as in pmcdev stat, since
 * the metric may have more events than a set, or outside ones.
 */
static const pmc_formula_t *plan_metric(struct search *search, pmc_plan_t *plan,
					const char *name)
{
	outside_offer(&search->outside, &search->selection, plan);
	if (pmc_plan_add_metrics(plan, name, 0))
		return NULL;
	return pmc_plan_formula(plan, 0);
}

/* Shows @name if it matches.  pmc_names_walk() calls this for each name. */
static int visit(const struct pmc_name *name, void *context)
{
	struct search *search = context;
	struct listing listing = { &search->info, name, .unit = "" };
	pmc_formula_t *formula = NULL;
	pmc_plan_t *plan = NULL;

	if (!matches(search, name))
		return 0;
	if (name->kind & ANY_METRIC)
		plan = pmc_plan_new(&search->info);
	else
		pmc_formula_event(&search->info, name->name, &formula);
	listing.formula = plan ? plan_metric(search, plan, name->name) :
				 formula;
	if (listing.formula) {
		listing.unit = pmc_formula_unit(listing.formula);
		try_events(search->fd, &listing);
	} else {
		snprintf(listing.why, sizeof(listing.why), "%s", pmc_error());
	}
	show(search, &listing);
	pmc_formula_free(formula);
	pmc_plan_free(plan);
	return 0;
}

/* Makes a struct pmc_name for a name that is not one of the library's. */
static struct pmc_name plain_name(uint32_t kind, const char *text,
				  const char *description)
{
	struct pmc_name name = { .size = sizeof(name),
				 .kind = kind,
				 .name = text,
				 .description = description,
				 .aliases = "",
				 .groups = "" };

	for (unsigned int type = 0; type < PMC_MAX_CORE_TYPES; type++)
		name.native[type] = name.note[type] = "";
	return name;
}

static void visit_sockets(struct search *search)
{
	for (int i = 0; i < NR_SOCKET_EVENTS; i++) {
		const struct socket_event_info *event = &socket_events[i];
		struct pmc_name name = plain_name(KIND_SOCKET, event->name,
						  event->description);
		struct listing listing = { &search->info, &name,
					   .unit = event->unit };
		struct sockets *sockets;

		if (!matches(search, &name))
			continue;
		sockets = sockets_open(SYSFS, SOCKET_BIT(i));
		snprintf(listing.why, sizeof(listing.why), "%s",
			 sockets_why(sockets, i) ?: "");
		listing.caveat = sockets_caveat(sockets, i);
		sockets_close(sockets);
		show(search, &listing);
	}
}

static void visit_kernels(void *context, const struct kernel_name *found)
{
	struct search *search = context;
	struct pmc_name name = plain_name(found->kind, found->name,
					  found->description ?: "");

	name.aliases = found->alias ?: "";
	if (matches(search, &name))
		show(search, &(struct listing){ &search->info, &name,
						.unit = found->unit ?: "" });
}

static void visit_all(struct search *search)
{
	int ret;

	must(pmc_names_walk(&search->info,
			    search->kinds & (PMC_KIND_PRESET | ANY_METRIC),
			    visit, search));
	if (search->kinds & KIND_SOCKET)
		visit_sockets(search);
	ret = pmc_names_walk(&search->info, search->kinds & PMC_KIND_NATIVE,
			     visit, search);
	if (ret == -ELIBACC || (!must(ret) && search->kinds & VENDORS_KINDS &&
				pmc_table_check(&search->info)))
		complain("%s", pmc_error());
	list_walk_kernel(&(struct kernel_walk){ search->kinds & KERNEL_KINDS,
						visit_kernels, search });
}

/*
 * Says that nothing matches.  But a single word may itself be an event, which is
 * then shown; and if it is a misspelt one, the library's message helps.
 */
static void explain_no_match(struct search *search)
{
	pmc_formula_t *formula = NULL;

	if (search->nr_words != 1 || search->kinds != EVERY_KIND) {
		complain("nothing matches; try fewer or shorter words");
	} else if (pmc_formula_event(&search->info, search->words[0],
				     &formula)) {
		complain("nothing matches: %s", pmc_error());
	} else {
		struct pmc_name name = plain_name(KIND_SPELLING,
						  search->words[0], "");

		visit(&name, search);
	}
	pmc_formula_free(formula);
}

/* What the command line asks for. */
static struct search asked;

static void add_kinds(const char *list)
{
	for (char *rest = strdupa(list); rest;) {
		const char *word = strsep(&rest, ",");
		uint32_t kind = strcasecmp(word, "all") ? 0 : EVERY_KIND;

		for (unsigned int bit = 0; bit < 32; bit++)
			if (EVERY_KIND & 1U << bit &&
			    !strcasecmp(word, list_kind_name(1U << bit)))
				kind |= 1U << bit;
		if (!kind)
			die("unknown kind '%s'; use preset, metric, socket, native, software, pmu, tracepoint or all",
			    word);
		asked.kinds |= kind;
	}
}

static void add_word(const char *word)
{
	/* perf's names for kinds, but for those that are as good as search words. */
	static const char *const kinds[][2] = {
		{ "hw", "preset" },
		{ "hardware", "preset" },
		{ "sw", "software" },
		{ "software", "software" },
		{ "tracepoint", "tracepoint" },
		{ "pmu", "native,pmu" },
		{ "metric", "metric" },
		{ "metrics", "metric" },
		{ "metricgroup", "metric" },
		{ "metricgroups", "metric" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(word, kinds[i][0])) {
			add_kinds(kinds[i][1]);
			return;
		}
	asked.words[asked.nr_words++] = word;
}

/* clang-format off */
static const struct option_spec table[] = {
	{ 'k', "kind", "KINDS",
	  "Only some of `preset,metric,socket,native,software,pmu,tracepoint`; or `all`",
	  OPT_CALL(add_kinds),
	  .complete = COMPLETE_LIST("preset,metric,socket,native,software,pmu,tracepoint,all") },
	{ 0, "no-desc", NULL, "Only the names, one on each line",
	  OPT_FLAG(asked.names_only) },
	JSON_OPTION(asked.format, "Write one JSON object"),
	{ 'o', "output", "FILE", "Write there, not to standard output",
	  OPT_TEXT(asked.output), .complete = COMPLETE_FILE },

	/* perf's other names for those, and its options for what we do anyway. */
	{ 0, "raw-dump", ALIAS_OF("no-desc") },
	{ 'd', "desc", OPT_IGNORED },
	{ 'v', "long-desc", OPT_IGNORED },
	{ 0, "details", OPT_IGNORED },
};
/* clang-format on */

static const struct refusal refusals[] = {
	{ "--unit --cputype",
	  "each event shows its kinds of core; search for another PMU's as in 'pmcdev list msr/'" },
	{ "--deprecated",
	  "no name is hidden for that; search with 'pmcdev list deprecated'" },
	{ "--debug",
	  "for why a name is absent, search for it; -j gives every field" },
	{ 0 },
};

static const struct command_line command_line = {
	.name = "pmcdev list",
	.usage = "[OPTION...] [WORD...]",
	.about =
		"Shows the events and metrics that have every WORD in their names or descriptions, with what each means on this CPU or why it is absent. A WORD may be a pattern, such as `sched:*`, or one of perf's kinds, such as `sw`. With no WORD it shows only the presets, our own metrics and the sockets' events.",
	OPTIONS(table),
	.refusals = refusals,
	.operands = COMPLETE_NOTHING,
	.take_operand = add_word,
};

static void open_device_or_die(struct search *search)
{
	search->info.size = sizeof(search->info);
	search->fd = pmc_device_open();
	if (search->fd < 0 || pmc_device_info(search->fd, &search->info) ||
	    pmc_check_pmu(&search->info))
		die("%s; the list depends on the counters, and 'pmcdev doctor' says more",
		    search->fd < 0 ? why_no_device(search->fd) : pmc_error());
}

static int run(struct search *search)
{
	bool overview = !search->kinds && !search->nr_words;
	bool is_json = search->format.kind == PMC_FORMAT_JSON;
	struct pmcs_writer *writer = &search->writer;

	if (!search->kinds)
		search->kinds = EVERY_KIND &
				~(overview ? VENDORS_KINDS | KERNEL_KINDS : 0);
	open_device_or_die(search);
	import_on_demand();
	if (search->output && !freopen(search->output, "w", stdout))
		die("cannot write to '%s': %s; give -o another file",
		    search->output, strerror(errno));
	if (is_json) {
		*writer = writer_for(stdout, search->format);
		pmcs_begin_object(writer, NULL);
		pmcs_put_machine(writer, &search->info);
		pmcs_begin_array(writer, "names");
	}
	visit_all(search);
	if (!search->found)
		explain_no_match(search);
	if (is_json) {
		pmcs_end_array(writer);
		pmcs_end_object(writer);
		pmcs_finish(writer);
	} else if (overview && !search->names_only) {
		puts("\n'pmcdev list WORD' searches the vendor's names and the kernel's too, and '-k all' shows them all.");
	}
	close(search->fd);
	return !search->found;
}

int list_main(int argc, char **argv)
{
	int status;

	asked.words = must_calloc(argc, sizeof(*asked.words));
	command_line_parse(&command_line, argc, argv);
	status = run(&asked);
	free(asked.words);
	return status;
}
