// SPDX-License-Identifier: GPL-2.0
/*
 * The storm's conductor.  Each phase lasts until all of its ingredients have
 * happened, so that a slow host makes a run longer and not weaker.
 */
#include <limits.h>
#include <linux/futex.h>

#include "lib/perf.h"
#include "storm.h"

#define WINDY (GALE | SWELL)
#define ALWAYS (WINDY | BREEZE | RELOAD)

/* Ingredients that need a switch, and a boot to match. */
#define WITH_KVM (1 << 5)
#define WITH_FOREIGN_NMIS (1 << 6)
#define WITH_SUSPEND (1 << 7)

/* Ingredients that may happen in any phase up to the end of the breeze. */
#define EACH_ROUND (1 << 8)

#define ROUNDS_PER_SUSPEND 4
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

#define LONGEST_PHASE 10.0 /* seconds */

static const struct item ingredients[NR_INGREDIENTS] = {
	[EXACT_LEDGER] = { "exact: a subject's count is its ledger",
			   ALWAYS & ~RELOAD },
	[EXACT_PROC] = { "exact: so is its file in /proc", GALE },
	[EXACT_PAGE] = { "exact: a loop, by the mapped page", GALE },
	[EXACT_ORACLE_BRANCHES] = { "exact: a CPU's branches are the oracle's",
				    GALE },
	[EXACT_ORACLE_INSTRUCTIONS] = { "exact: and its instructions", SWELL },
	[EXACT_KVM] = { "exact: a loop in a KVM guest", WITH_KVM },
	[EXACT_PERF] = { "exact: a loop, by perf between leases", BREEZE },
	[EXACT_SERVED] = { "exact: and by perf that the module serves", GALE },
	[EXACT_SERVED_GROUP] = { "exact:   as a group", EACH_ROUND },
	[EXACT_SERVED_FORK] = { "exact:   with a child", EACH_ROUND },
	[EXACT_SERVED_PINNED] = { "exact:   pinned", EACH_ROUND },
	[BOUNDED] = { "counts of a running subject, right to a step", GALE },
	[GRANTS] = { "leases granted", GALE },
	[REFUSED_LEASED] = { "leases refused for another lease", GALE },
	[REFUSED_PERF] = { "leases refused for perf", BREEZE },
	[REFUSED_SERVED] = { "leases refused for perf's counters", EACH_ROUND },
	[PERF_REFUSED] = { "perf refused for a lease", EACH_ROUND },
	[PERF_SHUT_OUT] = { "perf shut out by serve_perf=N", EACH_ROUND },
	[PERF_OUTLIVED] = { "perf's events outliving the last lease", BREEZE },
	[PERF_USERS_KILLED] = { "users of perf killed", EACH_ROUND },
	[SERVED_CPUS] = { "served: a CPU's event, within the oracle's",
			  EACH_ROUND },
	[SERVED_ROTATIONS] = { "served: events that perf rotates", EACH_ROUND },
	[SERVED_SAMPLES] = { "served: samples, with their signal", EACH_ROUND },
	[ATTACHES_RUNNING] = { "attaches to a running subject", GALE },
	[ATTACHES_ALL_TASKS] = { "attaches to every task", GALE },
	[MEDDLINGS] = { "second leases on another actor's task", GALE },
	[REVOCATIONS] = { "revocations", GALE },
	[STOPS] = { "stops and starts", GALE },
	[FORKS] = { "forks", GALE },
	[THREADS] = { "new threads", GALE },
	[EXECS] = { "execs", GALE },
	[EXITS] = { "exits", GALE },
	[SUBJECTS_KILLED] = { "subjects killed", GALE },
	[HOLDERS_KILLED] = { "holders killed", GALE },
	[MIGRATIONS] = { "subjects seen to migrate", GALE },
	[ROTATIONS] = { "leases seen to rotate", GALE },
	[SELECTIONS] = { "sets selected", GALE },
	[SAMPLES] = { "samples", GALE },
	[WRAPS] = { "exact counts of more than a counter holds", GALE },
	[OVERFLOW_NMIS] = { "exact CPU counts across an overflow NMI", SWELL },
	[FOREIGN_NMIS] = { "foreign NMIs", WITH_FOREIGN_NMIS },
	[HOTPLUGS] = { "CPUs taken offline and back", GALE },
	[SUSPENDS] = { "suspends under a served event", SLEEP },
	[WATCHDOG_TOGGLES] = { "watchdog switched off and on", GALE },
	[WATCHDOG_PAUSES] = { "watchdog seen paused for a lease", BREEZE },
	[PROC_READS] = { "files read in /proc", GALE },
	[KVM_RUNS] = { "KVM guests run", WITH_KVM },
	[RELOADS] = { "module reloads", RELOAD },
};

static struct actor {
	const char *name;
	void (*act)(void);
	unsigned int phases;
	unsigned int needs;
	unsigned int rests; /* this many times as long as it works */
	uid_t uid;
	pid_t pid;
} actors[] = {
	{ .name = "root's errand", act_errand, WINDY },
	{ .name = "a user's errand", act_errand, WINDY | BREEZE, .uid = 61010 },
	{ .name = "the holder",
	  act_holder,
	  WINDY | SLEEP,
	  .rests = 2,
	  .uid = 61011 },
	{ .name = "the oracle", act_oracle, WINDY, .rests = 2 },
	{ .name = "KVM", act_kvm, ALWAYS, WITH_KVM, .rests = 3 },
	{ .name = "the meddler", act_meddler, WINDY, .rests = 4 },
	{ .name = "the latecomer",
	  act_latecomer,
	  BREEZE | RELOAD | SLEEP,
	  .rests = 4 },
	{ .name = "perf", act_perf, ALWAYS | SLEEP, .rests = 4 },
	{ .name = "a second perf", act_perf, ALWAYS | SLEEP, .rests = 4 },
	{ .name = "a third perf", act_perf, WINDY, .rests = 4 },
	/* Not in a gale, whose leases may keep the PMU from start to end. */
	{ .name = "the landlord", act_landlord, ALWAYS & ~GALE, .rests = 8 },
	{ .name = "the sleeper", act_sleeper, SLEEP, WITH_SUSPEND },
	{ .name = "the watchdog", act_watchdog, ALWAYS | SLEEP, .rests = 16 },
	{ .name = "hotplug", act_hotplug, ALWAYS },
	{ .name = "the migrator", act_migrator, ALWAYS, .rests = 16 },
	{ .name = "the reader", act_reader, ALWAYS, .rests = 16 },
	{ .name = "the stranger",
	  act_stranger,
	  ALWAYS,
	  WITH_FOREIGN_NMIS,
	  .rests = 16 },
};

_Static_assert(LENGTH(actors) <= MAX_ACTORS && NR_INGREDIENTS <= MAX_ITEMS,
	       "the board or the tally is too small");

struct board *board;
enum phase phase;

static unsigned int self, extras;
static double spent[5]; /* seconds, by phase */
static uint64_t before_round[MAX_ITEMS];

void expose(pid_t tid)
{
	board->exposed[self] = tid;
}

/* By its own running time, so that on a slow host it crowds nobody out. */
static void act_and_rest(const struct actor *actor)
{
	clock_t began = clock();
	struct timespec rest;
	uint64_t us;

	actor->act();
	board->busy[self] = false;
	us = (uint64_t)(clock() - began) * actor->rests;
	rest = (struct timespec){ us / 1000000, us % 1000000 * 1000 };
	syscall(SYS_futex, &board->phase, FUTEX_WAIT, phase, &rest);
}

static __attribute__((noreturn)) void perform(const struct actor *actor)
{
	soak_enter(actor->name, 1 + self);
	if (actor->uid)
		become(actor->uid);
	for (;;) {
		/* The conductor sees us busy, or we see the phase end. */
		board->busy[self] = true;
		phase = board->phase;
		if (phase & actor->phases) {
			act_and_rest(actor);
			continue;
		}
		board->busy[self] = false;
		syscall(SYS_futex, &board->phase, FUTEX_WAIT, phase, NULL);
	}
}

static void hire_actors(void)
{
	for (self = 0; self < LENGTH(actors); self++) {
		if (actors[self].needs & ~extras)
			continue;
		actors[self].pid = spawn();
		if (!actors[self].pid)
			perform(&actors[self]);
	}
}

static void give_up(const char *what, const char *why)
{
	tally_print(ingredients, NR_INGREDIENTS);
	fault("%s: %s", what, why);
}

static void wait_a_little(void)
{
	int status;
	pid_t pid;

	usleep(100000);
	pid = waitpid(-1, &status, WNOHANG);
	for (unsigned int i = 0; pid && i < LENGTH(actors); i++)
		if (actors[i].pid == pid)
			give_up(actors[i].name,
				WIFSIGNALED(status) ?
					strsignal(WTERMSIG(status)) :
					"has failed");
}

static void begin_phase(enum phase next)
{
	board->phase = next;
	syscall(SYS_futex, &board->phase, FUTEX_WAKE, INT_MAX);
}

static void end_phase(void)
{
	double deadline = seconds() + PATIENCE;

	board->phase = 0;
	for (unsigned int i = 0; i < LENGTH(actors); i++) {
		while (board->busy[i]) {
			if (seconds() > deadline)
				give_up(actors[i].name, "is stuck");
			wait_a_little();
		}
	}
	module_expect_idle();
	/* Its actor has left it on, whatever the module did meanwhile. */
	while (!watchdog_reads_on()) {
		if (seconds() > deadline)
			give_up("the watchdog", "stays off");
		wait_a_little();
	}
}

static const char *still_missing(unsigned int due, const uint64_t *before)
{
	const char *missing = tally_missing(ingredients, NR_INGREDIENTS, due,
					    before);

	if (missing || !(due & BREEZE))
		return missing;
	return tally_missing(ingredients, NR_INGREDIENTS, EACH_ROUND,
			     before_round);
}

static void run_phase(enum phase which, double length)
{
	unsigned int due = which;
	double began = seconds();
	uint64_t before[MAX_ITEMS];
	const char *missing;

	if (which == GALE)
		due |= extras & (board->foreign_nmis ? ~0 : ~WITH_FOREIGN_NMIS);
	tally_copy(before);
	begin_phase(which);
	if (which == RELOAD) {
		nap(100);
		module_reload();
		tally(RELOADS);
	}
	while ((missing = still_missing(due, before)) ||
	       seconds() < began + length) {
		if (missing && seconds() > began + length + PATIENCE)
			give_up(missing, "never happened");
		wait_a_little();
	}
	end_phase();
	spent[__builtin_ctz(which)] += seconds() - began;
}

static char last_unclaimed[160]; /* the kernel's line, with its time and CPU */

/* How many NMIs nobody has claimed since the last call. */
static unsigned int unclaimed_nmis(void)
{
	static int log = -1;
	unsigned int found = 0;
	char line[2048];
	ssize_t got;

	if (log < 0) {
		log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		MUST(log >= 0 && lseek(log, 0, SEEK_END) >= 0);
	}
	while ((got = read(log, line, sizeof(line) - 1)) > 0 ||
	       errno == EPIPE) {
		line[got > 0 ? got : 0] = '\0';
		if (!strstr(line, "for unknown reason"))
			continue;
		found++;
		snprintf(last_unclaimed, sizeof(last_unclaimed), "%.*s",
			 (int)strcspn(line, "\n"), line);
	}
	return found;
}

/* The launcher is told to expect them, and amid wraps all may pass for ours. */
static void provoke_unclaimed_nmi(void)
{
	double deadline = seconds() + PATIENCE;

	while (!unclaimed_nmis()) {
		CHECK(seconds() < deadline, "foreign NMIs are swallowed");
		rig_foreign_nmi();
		usleep(200000);
	}
}

/* Every other round has no foreign NMIs, to hide none of ours among them. */
static void run_round(unsigned int round, double length)
{
	uint64_t after[MAX_ITEMS], foreign;
	unsigned int unclaimed;

	tally_copy(before_round);
	board->foreign_nmis = !(round % 2);
	run_phase(GALE, length);
	run_phase(SWELL, length / 2);
	run_phase(BREEZE, length / 2);
	run_phase(RELOAD, 0);
	board->suspend_due = (extras & WITH_SUSPEND) &&
			     !(round % ROUNDS_PER_SUSPEND);
	if (board->suspend_due)
		run_phase(SLEEP, 0);
	tally_copy(after);

	usleep(100000);
	unclaimed = unclaimed_nmis();
	foreign = after[FOREIGN_NMIS] - before_round[FOREIGN_NMIS];
	CHECK(unclaimed <= foreign,
	      "%u unclaimed NMIs, but %" PRIu64 " foreign ones; the last: %s",
	      unclaimed, foreign, last_unclaimed);
}

int main(int argc, char **argv)
{
	static const char *const switches[] = { "--kvm", "--foreign-nmis",
						"--suspend", NULL };
	unsigned int rounds = 0;
	double began, length;
	char sample_rate[16];
	bool watchdog;

	extras = soak_start(argc, argv, switches) * WITH_KVM;
	CHECK(soak.nr_cpus > 1 && soak.info.out_nr_types == 1,
	      "this needs two CPUs or more, all of one kind");
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(board != MAP_FAILED);
	watchdog = watchdog_reads_on();
	MUST(write_text(WATCHDOG, "1"));
	snprintf(sample_rate, sizeof(sample_rate), "%s",
		 read_text(SAMPLE_RATE));
	errand_prepare();
	perf_prepare();
	if (extras & WITH_KVM)
		kvm_prepare();
	unclaimed_nmis();
	if (extras & WITH_FOREIGN_NMIS)
		provoke_unclaimed_nmi();
	hire_actors();

	length = soak.seconds / 2.0 < LONGEST_PHASE ? soak.seconds / 2.0 :
						      LONGEST_PHASE;
	began = seconds();
	do
		run_round(rounds++, length);
	while (seconds() < began + soak.seconds);

	for (unsigned int i = 0; i < LENGTH(actors); i++)
		if (actors[i].pid)
			dismiss(actors[i].pid);
	MUST(write_text(WATCHDOG, "0") &&
	     write_text(WATCHDOG, watchdog ? "1" : "0"));
	/* perf lowers it when samples are slow, as they are under emulation. */
	MUST(write_text(SAMPLE_RATE, sample_rate));
	CHECK(perf_works(), "perf no longer counts");
	tally_print(ingredients, NR_INGREDIENTS);
	printf("# %u rounds: %.0f s of gale, %.0f of swell, %.0f of breeze, %.0f of reloading\n",
	       rounds, spent[0], spent[1], spent[2], spent[3]);
	CHECK(!faulted(), "see above");
	printf("# no fault\n");
	return 0;
}
