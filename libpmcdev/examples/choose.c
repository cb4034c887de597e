// SPDX-License-Identifier: MIT
/*
 * choose [rows|columns]: a program that acts on its own counts.
 *
 * It sums a matrix many times, and does not know how the matrix is laid out; the
 * argument decides that. So it tries both orders of the loops, and goes on with
 * the one that missed the cache less.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pmcdev.h>

#define SIDE ((size_t)512)
#define ROUNDS 4

struct matrix {
	int *cells;
	size_t row_step, column_step;
};

static long sum(const int *cells, size_t outer_step, size_t inner_step)
{
	long total = 0;

	for (size_t outer = 0; outer < SIDE; outer++)
		for (size_t inner = 0; inner < SIDE; inner++)
			total += cells[outer * outer_step + inner * inner_step];
	return total;
}

static long by_rows(const struct matrix *m)
{
	return sum(m->cells, m->row_step, m->column_step);
}

static long by_columns(const struct matrix *m)
{
	return sum(m->cells, m->column_step, m->row_step);
}

static const struct algorithm {
	const char *name;
	long (*run)(const struct matrix *m);
} algorithms[] = { { "by rows", by_rows }, { "by columns", by_columns } };

static long run(const struct algorithm *algorithm, const struct matrix *m)
{
	long total;

	pmc_region_begin(algorithm->name);
	total = algorithm->run(m);
	pmc_region_end(algorithm->name);
	return total;
}

/* The first event, or the time on a machine that cannot count it. */
static uint64_t cost(const struct algorithm *algorithm)
{
	unsigned int event = pmc_region_status() ? PMC_TIME : 0;
	pmc_counter_t counter;

	pmc_region_read(algorithm->name, 0, &counter);
	printf("%s: %" PRIu64 " %s\n", algorithm->name,
	       pmc_count(&counter, event),
	       event ? "ns" : pmc_counter_name(&counter, 0));
	return pmc_count(&counter, event);
}

int main(int argc, char **argv)
{
	struct matrix m = { .row_step = SIDE, .column_step = 1 };
	const struct algorithm *best;
	pmc_control_t ctl;
	uint64_t first;
	long total;

	if (pmc_getargs(&ctl, &argc, argv) == PMC_HELP_SHOWN)
		return 0;
	if (pmc_control_is_default(&ctl))
		pmc_control_set_events(&ctl, "L1-dcache-load-misses:u");
	if (pmc_region_init(&ctl))
		fprintf(stderr, "choosing by time: %s\n", pmc_error());

	if (argc > 1 && !strcmp(argv[1], "columns"))
		m = (struct matrix){ .row_step = 1, .column_step = SIDE };
	m.cells = malloc(SIDE * SIDE * sizeof(*m.cells));
	if (!m.cells)
		return 1;
	for (size_t i = 0; i < SIDE * SIDE; i++)
		m.cells[i] = 1;

	total = run(&algorithms[0], &m) + run(&algorithms[1], &m);
	first = cost(&algorithms[0]);
	best = &algorithms[cost(&algorithms[1]) < first];
	for (int round = 2; round < ROUNDS; round++)
		total += run(best, &m);
	printf("chose %s; the total is %ld\n", best->name, total);
	free(m.cells);
	return 0;
}
