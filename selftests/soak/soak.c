// SPDX-License-Identifier: GPL-2.0
/* The command line, chance, the tally and faults. */
#include <err.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "soak.h"

struct soak soak = { .seconds = 10 };

static struct {
	atomic_bool faulted;
	_Alignas(8) atomic_ullong counts[MAX_ITEMS];
} *shared;

static __thread const char *who;
static __thread uint64_t state;

static __attribute__((noreturn)) void usage(const char *const *switches)
{
	fprintf(stderr, "usage: %s [--seed N] [--seconds N]",
		program_invocation_short_name);
	for (; *switches; switches++)
		fprintf(stderr, " [%s]", *switches);
	fputc('\n', stderr);
	exit(2);
}

static uint64_t number(const char *text, const char *const *switches)
{
	if (!text || !*text || text[strspn(text, "0123456789")])
		usage(switches);
	return strtoull(text, NULL, 10);
}

static unsigned int parse(int argc, char **argv, const char *const *switches)
{
	unsigned int given = 0, n;

	for (int i = 1; i < argc; i++) {
		for (n = 0; switches[n] && strcmp(argv[i], switches[n]); n++)
			;
		if (switches[n])
			given |= 1U << n;
		else if (!strcmp(argv[i], "--seed"))
			soak.seed = number(argv[++i], switches);
		else if (!strcmp(argv[i], "--seconds"))
			soak.seconds = number(argv[++i], switches);
		else
			usage(switches);
	}
	return given;
}

unsigned int soak_start(int argc, char **argv, const char *const *switches)
{
	unsigned int given;

	soak.seed = time(NULL);
	given = parse(argc, argv, switches);
	/* Both reload the module and do worse, so never on a real machine. */
	if (!rig_present() || geteuid())
		errx(2, "run this as root under selftests/rig/run");

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(shared != MAP_FAILED);
	soak.nr_cpus = sysconf(_SC_NPROCESSORS_CONF);
	soak.realtime = kernel_is("PREEMPT_RT");
	soak.info = query();
	soak_enter(program_invocation_short_name, 0);

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("# %s: seed %" PRIu64 ", %u s, %s on %s\n", who, soak.seed,
	       soak.seconds, getenv("RIG_KERNEL"), getenv("RIG_CPU"));
	return given;
}

void soak_enter(const char *name, uint64_t stream)
{
	who = name;
	state = soak.seed;
	state = draw() + stream;
	state = draw();
}

/* SplitMix64. */
uint64_t draw(void)
{
	uint64_t x = state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

unsigned int below(unsigned int limit)
{
	return (draw() >> 32) * limit >> 32;
}

void nap(unsigned int most_ms)
{
	usleep(below(most_ms * 1000));
}

void tally(unsigned int item)
{
	shared->counts[item]++;
}

void tally_copy(uint64_t *counts)
{
	for (unsigned int i = 0; i < MAX_ITEMS; i++)
		counts[i] = shared->counts[i];
}

void tally_print(const struct item *items, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		printf("# %10llu  %s\n", shared->counts[i], items[i].name);
}

const char *tally_missing(const struct item *items, unsigned int nr,
			  unsigned int when, const uint64_t *before)
{
	for (unsigned int i = 0; i < nr; i++)
		if ((items[i].when & when) && shared->counts[i] == before[i])
			return items[i].name;
	return NULL;
}

void fault(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "# FAULT in %s, seed %" PRIu64 ": %s\n", who,
		soak.seed, text);
	shared->faulted = true;
	_exit(1);
}

bool faulted(void)
{
	return shared->faulted;
}
