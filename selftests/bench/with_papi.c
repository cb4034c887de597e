// SPDX-License-Identifier: GPL-2.0
/* PAPI, by its low-level interface, and its high-level one for regions. */
#include <ftw.h>
#include <papi.h>

#include "bench.h"

/* Not presets: on Skylake, PAPI_BR_MSP is another event than the peers'. */
static const char *const names[NR_EVENTS] = {
	"perf::CYCLES",
	"perf::INSTRUCTIONS",
	"perf::BRANCHES",
	"perf::BRANCH-MISSES",
};

static int codes[NR_EVENTS];
static int set = PAPI_NULL;
static long long values[NR_EVENTS];

static void check(int status)
{
	if (status != PAPI_OK) {
		fprintf(stderr, "bench: PAPI: %s\n",
			status < 0 ? PAPI_strerror(status) :
				     "only some of the events fit");
		_exit(1);
	}
}

static void open_set(bool inherit)
{
	check(PAPI_create_eventset(&set));
	if (inherit) {
		PAPI_option_t option = { .inherit = { set, PAPI_INHERIT_ALL } };

		check(PAPI_assign_eventset_component(set, 0));
		check(PAPI_set_opt(PAPI_INHERIT, &option));
	}
	check(PAPI_add_events(set, codes, NR_EVENTS));
	check(PAPI_start(set));
}

static void start(enum mode mode)
{
	MUST(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
	check(PAPI_set_domain(PAPI_DOM_USER));
	for (int i = 0; i < NR_EVENTS; i++)
		check(PAPI_event_name_to_code(names[i], &codes[i]));
	open_set(mode == THREADS || mode == INHERITED);
}

static void get_counts(uint64_t counts[NR_EVENTS])
{
	check(PAPI_read(set, values));
	for (int i = 0; i < NR_EVENTS; i++)
		counts[i] = (uint64_t)values[i];
}

static struct cost measure_read(void)
{
	return MEASURE(PAPI_read(set, values));
}

static struct cost measure_stop_and_start(void)
{
	return MEASURE(check(PAPI_stop(set, NULL) ?: PAPI_start(set)));
}

static void reopen(void)
{
	check(PAPI_stop(set, NULL));
	check(PAPI_cleanup_eventset(set));
	check(PAPI_destroy_eventset(&set));
	open_set(false);
}

static struct cost measure_reopen(void)
{
	return MEASURE(reopen());
}

/* Regions' counts can be had only from the report. */
static int read_report(const char *path, const struct stat *status, int type,
		       struct FTW *place __attribute__((unused)))
{
	const char *text = type == FTW_F && status->st_size ? read_text(path) :
							      NULL;

	text = text ? strstr(text, "\"" PROOF_NAME "\"") : NULL;
	text = text ? strstr(text, names[INSTRUCTIONS]) : NULL;
	if (text)
		values[INSTRUCTIONS] = strtoll(strpbrk(text, "0123456789"),
					       NULL, 10);
	return remove(path);
}

static struct cost measure_region(void)
{
	char directory[] = "/tmp/bench-XXXXXX", list[256];
	struct cost cost;

	snprintf(list, sizeof(list), "%s,%s,%s,%s", names[0], names[1],
		 names[2], names[3]);
	MUST(mkdtemp(directory));
	setenv("PAPI_EVENTS", list, 1);
	setenv("PAPI_OUTPUT_DIRECTORY", directory, 1);
	cost = MEASURE(PAPI_hl_region_begin(REGION_NAME),
		       PAPI_hl_region_end(REGION_NAME));

	check(PAPI_hl_region_begin(PROOF_NAME));
	spin(PROOF_INSTRUCTIONS);
	check(PAPI_hl_region_end(PROOF_NAME));
	/* It writes at exit. */
	if (!fork())
		exit(0);
	wait(NULL);
	MUST(!nftw(directory, read_report, 8, FTW_DEPTH | FTW_PHYS));
	prove_loops(values[INSTRUCTIONS], 1);
	return cost;
}

const struct contestant papi_contestant = {
	.name = "PAPI",
	/* It maps its events whenever the kernel allows rdpmc. */
	.lacks = { [UNMAPPED] = true },
	.start = start,
	.counts = get_counts,
	.read = measure_read,
	.stop_and_start = measure_stop_and_start,
	.reopen = measure_reopen,
	.region = measure_region,
	/* To the kernel, a sleeping user of PAPI is one of these. */
	.hold = perf_hold,
};
