// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the page of metrics, in Prometheus's text format 0.0.4.
 * docs/commands/export.md lists them.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "export.h"

#define WORD_SIZE (PMC_NAME_SIZE + sizeof("_kernel"))

static const char *const socket_metrics[NR_SOCKET_EVENTS] = {
	[SOCKET_MEMORY_READS] = "memory_read_bytes_total",
	[SOCKET_MEMORY_WRITES] = "memory_written_bytes_total",
	[SOCKET_MEMORY_TRAFFIC] = "memory_traffic_bytes_total",
	[SOCKET_ENERGY_PKG] = "package_joules_total",
	[SOCKET_ENERGY_CORES] = "cores_joules_total",
	[SOCKET_ENERGY_RAM] = "ram_joules_total",
};

static const char *const fault_metrics[NR_FAULTS][2] = {
	[FAULT_DISTURBED] = { "disturbances_total",
			      "Times that counts were dropped because something else wrote to the registers" },
	[FAULT_INCOMPLETE] = { "incomplete_total",
			       "Times that the module could not follow every task, or that a new CPU went uncounted" },
	[FAULT_REVOKED] = { "revocations_total",
			    "Leases that an administrator ended" },
	[FAULT_REFUSED] = { "refusals_total",
			    "Times that the counters were not to be had" },
};

char *label_value(const char *text)
{
	char *value;
	size_t size;
	FILE *out = must_open_text(&value, &size);

	while (*text) {
		int length = (int)strcspn(text, "\\\"\n");
		char *run = must_format("%.*s", length, text);

		pmcs_plain_text(out, run);
		free(run);
		text += length;
		if (*text) {
			fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
			text++;
		}
	}
	must_close_text(out);
	return value;
}

/*
 * Writes an item's part of a metric's name, such as "dtlb_load_misses_user".
 * Returns @word.
 */
static char *item_word(const pmc_plan_t *plan, unsigned int item,
		       char word[WORD_SIZE])
{
	const char *name = pmc_plan_name(plan, item), *mode = "";
	size_t length = strlen(name);
	char *end = word;

	if (length > 2 && strchr(":/", name[length - 2]) &&
	    strchr("uUkK", name[length - 1]))
		mode = tolower(name[--length]) == 'u' ? "user" : "kernel";
	for (size_t i = 0; i < length; i++)
		if (isalnum((unsigned char)name[i]))
			*end++ = (char)tolower(name[i]);
		else if (end > word && end[-1] != '_')
			*end++ = '_';
	if (!*mode && end > word && end[-1] == '_')
		end--;
	memcpy(end, mode, strlen(mode) + 1);
	return word;
}

void metrics_check_names(const pmc_plan_t *plan)
{
	char a[WORD_SIZE], b[WORD_SIZE];

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++)
		for (unsigned int j = 0; j < i; j++)
			if (!strcmp(item_word(plan, i, a),
				    item_word(plan, j, b)))
				die("'%s' and '%s' would both be pmcdev_cpu_%s_total; give one of them",
				    pmc_plan_name(plan, j),
				    pmc_plan_name(plan, i), a);
}

/* A metric, whose samples differ in their labels. Its name is pmcdev_GROUP_NAME. */
struct family {
	FILE *out;
	const char *group, *name, *help;
	bool begun;
};

/*
 * Prints one sample, whose @labels are a format. The family's HELP and TYPE come
 * with its first, so a family without samples does not appear.
 */
static PRINTF(3) void print_sample(struct family *family, long double value,
				   const char *labels, ...)
{
	const char *group = family->group, *name = family->name;
	const char *last = strrchr(name, '_');
	va_list args;

	if (!family->begun)
		fprintf(family->out,
			"# HELP pmcdev_%s_%s %s.\n# TYPE pmcdev_%s_%s %s\n",
			group, name, family->help, group, name,
			last && !strcmp(last, "_total") ? "counter" : "gauge");
	family->begun = true;
	fprintf(family->out, "pmcdev_%s_%s{", group, name);
	va_start(args, labels);
	vfprintf(family->out, labels, args);
	va_end(args);
	if (value == (uint64_t)value)
		fprintf(family->out, "} %" PRIu64 "\n", (uint64_t)value);
	else
		fprintf(family->out, "} %.6Lf\n", value);
}

/* Keeps a coverage that is nearly whole from being printed as 1. */
static double ratio(struct pmc_result result)
{
	return result.coverage < 1 && result.coverage > 0.999999 ?
		       0.999999 :
		       result.coverage;
}

static void print_item(FILE *out, const struct scope *scope, unsigned int item)
{
	const pmc_plan_t *plan = scope->lease->selection->plan;
	char word[WORD_SIZE];
	char *name = must_format("%s_total", item_word(plan, item, word));
	char *help = must_format(
		"The event %s %s; an estimate unless pmcdev_%s_coverage_ratio is 1",
		word, scope->subject, scope->name);
	struct family family = { out, scope->name, name, help, false };

	for (size_t i = 0; i < scope->count; i++) {
		struct series *series = scope->series[i];
		struct pmc_result result = series_result(scope, series, item);

		if (!series->hidden && (result.flags & PMC_RESULT_VALUE))
			print_sample(&family, result.value, "%s",
				     series->labels);
	}
	free(name);
	free(help);
}

static void print_scope(FILE *out, const struct scope *scope)
{
	const pmc_plan_t *plan = scope->lease->selection->plan;
	struct family coverage = {
		out, scope->name, "coverage_ratio",
		"The part of the time, since the series began, that an event was on a counter",
		false
	};

	for (unsigned int item = 0; item < pmc_plan_items(plan); item++)
		print_item(out, scope, item);
	for (unsigned int item = 0; item < pmc_plan_items(plan); item++) {
		char *event = label_value(pmc_plan_name(plan, item));

		for (size_t i = 0; i < scope->count; i++) {
			struct series *series = scope->series[i];

			if (series->hidden || !pmc_plan_formula(plan, item))
				continue;
			print_sample(&coverage,
				     ratio(series_result(scope, series, item)),
				     "%s,event=\"%s\"", series->labels, event);
		}
		free(event);
	}
}

static void print_socket_totals(FILE *out, const struct sockets *sockets,
				int event)
{
	struct family family = { out, "socket", socket_metrics[event],
				 socket_events[event].description, false };

	for (int i = 0; i < sockets_count(sockets); i++) {
		struct pmc_result result = sockets_total(sockets, event, i);

		if (result.flags & PMC_RESULT_VALUE)
			print_sample(&family, result.value, "socket=\"%d\"",
				     sockets_id(sockets, i));
	}
}

/* Prints the coverage of each event on each socket, or else its gaps. */
static void print_socket_flaws(struct family *family,
			       const struct sockets *sockets, bool gaps)
{
	for (int event = 0; event < NR_SOCKET_EVENTS; event++) {
		if (sockets_why(sockets, event))
			continue;
		for (int i = 0; i < sockets_count(sockets); i++)
			print_sample(
				family,
				gaps ? (double)sockets_gaps(sockets, event, i) :
				       ratio(sockets_total(sockets, event, i)),
				"socket=\"%d\",event=\"%s\"",
				sockets_id(sockets, i),
				socket_events[event].name);
	}
}

static void print_sockets(FILE *out, const struct sockets *sockets)
{
	struct family coverage = {
		out, "socket", "coverage_ratio",
		"The part of the time that perf had an event on its counters",
		false
	};
	struct family gaps = {
		out, "socket", "gaps_total",
		"Times that a die or channel was missing from an event", false
	};

	for (int event = 0; event < NR_SOCKET_EVENTS; event++)
		print_socket_totals(out, sockets, event);
	print_socket_flaws(&coverage, sockets, false);
	print_socket_flaws(&gaps, sockets, true);
}

static void print_lease_events(struct family *family, const struct lease *lease)
{
	const pmc_plan_t *plan = lease->selection->plan;

	for (unsigned int i = 0; i < pmc_plan_items(plan); i++) {
		char *event = label_value(pmc_plan_name(plan, i));
		bool has = !pmc_plan_why(plan, i);

		print_sample(family, has,
			     "target=\"%s\",event=\"%s\",mode=\"%s\"",
			     lease->name, event,
			     has ? pmcs_mode_name(pmc_plan_mode(plan, i)) : "");
		free(event);
	}
}

static void print_events(FILE *out, const struct exporter *exporter)
{
	const struct selection *selection = &exporter->selection;
	struct family family = {
		out, "event", "available",
		"Whether an event that was asked for can be counted here", false
	};

	for (int i = 0; i < exporter->nr_leases; i++)
		print_lease_events(&family, &exporter->leases[i]);
	for (int i = 0; i < NR_SOCKET_EVENTS; i++)
		if (selection->socket_mask & SOCKET_BIT(i))
			print_sample(&family,
				     !sockets_why(selection->sockets, i),
				     "target=\"sockets\",event=\"%s\"",
				     socket_events[i].name);
}

static void print_by_lease(FILE *out, const struct exporter *exporter,
			   const char *name, const char *help,
			   const long double values[2])
{
	struct family family = { out, "lease", name, help, false };

	for (int i = 0; i < exporter->nr_leases; i++)
		print_sample(&family, values[i], "target=\"%s\"",
			     exporter->leases[i].name);
}

static void print_leases(FILE *out, const struct exporter *exporter)
{
	const struct lease *a = &exporter->leases[0], *b = &exporter->leases[1];
	long double duty = options.period ? (long double)options.window /
						    options.period :
					    1;

	print_by_lease(out, exporter, "held", "Whether the lease is held",
		       (long double[]){ a->held.count, b->held.count });
	print_by_lease(out, exporter, "counted_seconds_total",
		       "Time under a sound lease",
		       (long double[]){ a->counted / 1e9L, b->counted / 1e9L });
	print_by_lease(
		out, exporter, "duty_ratio",
		"The part of the time that the lease is meant to be held",
		(long double[]){ duty, duty });
	for (int i = 0; i < NR_FAULTS; i++)
		print_by_lease(out, exporter, fault_metrics[i][0],
			       fault_metrics[i][1],
			       (long double[]){ a->faults[i], b->faults[i] });
	print_by_lease(
		out, exporter, "lost_tasks_total",
		"Exits and changes of cgroup that were lost, as too many came at once",
		(long double[]){ a->lost, b->lost });
}

char *metrics_render(struct exporter *exporter, size_t *size)
{
	char *text;
	FILE *out = must_open_text(&text, size);
	struct family build = { out, "build", "info", "The exporter's version",
				false };

	for (int i = 0; i < exporter->nr_leases; i++)
		lease_sample(&exporter->leases[i]);
	if (exporter->selection.sockets)
		sockets_read(exporter->selection.sockets);

	print_sample(&build, 1, "version=\"%s\"", pmc_version());
	print_events(out, exporter);
	print_leases(out, exporter);
	if (exporter->selection.sockets)
		print_sockets(out, exporter->selection.sockets);
	for (int i = 0; i < exporter->nr_scopes; i++)
		print_scope(out, exporter->scopes[i]);
	must_close_text(out);
	return text;
}
