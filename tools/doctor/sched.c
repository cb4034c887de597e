// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor that a count follows its thread: it must leave out
 * another process that shares the CPU, and carry on when the thread moves to
 * another CPU.
 */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"

/* How many times in a run the CPU passes to the other process, the "competitor". */
#define TURNS 50
#define SWITCH_RUNS 3
/*
 * The instructions that a real CPU may add in a turn, for entering and leaving
 * the kernel.
 */
#define TURN_SLACK 4
/*
 * The competitor does this many times our work.  So if even one of its turns
 * were added to our count, that would be is_far_too_high().
 */
#define COMPETITOR_FACTOR 2

#define MIN_MOVES 8
#define MOVE_TRIES 4
/*
 * How long we go on visiting CPUs.  A move has to wait if the CPU is busy, and
 * there can be hundreds of CPUs.
 */
#define MOVES_NS (3 * NS_PER_S)

/*
 * The competitor counts its own instructions in every other turn, because the
 * module switches differently to a task that is counted and to one that is not.
 */
static _Noreturn void be_competitor(int in, int out)
{
	struct meter own;
	bool leased = !meter_try(&own, INSTRUCTIONS, ANY_COUNTER, 0, 0);
	uint64_t rounds;

	for (int turn = 0; read(in, &rounds, sizeof(rounds)) > 0; turn++) {
		if (leased)
			(turn % 2 ? pmc_lease_stop : pmc_lease_start)(own.fd);
		spin(COMPETITOR_FACTOR * rounds);
		if (write(out, &rounds, sizeof(rounds)) < 0)
			break;
	}
	_exit(0);
}

/*
 * An empty run writes to its own pipe, and so causes no switches.  If it did, an
 * error at each switch would be subtracted along with the cost of measuring.
 */
static void take_turns(const struct work *work, uint64_t rounds)
{
	const int *peer = rounds ? work->competitor : work->echo;

	rounds /= TURNS;
	for (int turn = 0; turn < TURNS; turn++) {
		spin(rounds);
		if (write(peer[1], &rounds, sizeof(rounds)) < 0 ||
		    read(peer[0], &rounds, sizeof(rounds)) <= 0)
			die("the second process of a check has gone");
	}
}

/* The competitor inherits our one CPU, so each turn is a task switch. */
static pid_t start_competitor(struct work *work)
{
	int there[2], back[2];
	pid_t competitor = pipe(there) || pipe(back) || pipe(work->echo) ?
				   -1 :
				   fork();

	if (competitor < 0) {
		row_finding(
			NOT_CHECKED, "no-resources",
			"cannot start a process (%s); raise the limit, and run it again",
			strerror(errno));
		end_check();
	}
	close(competitor ? there[0] : there[1]);
	close(competitor ? back[1] : back[0]);
	if (!competitor)
		be_competitor(there[0], back[1]);
	work->competitor[0] = back[0];
	work->competitor[1] = there[1];
	return competitor;
}

void check_switches(void)
{
	struct work work = { .run = take_turns };
	struct meter meter;
	struct runs runs;
	int64_t wrong;
	pid_t competitor = start_competitor(&work);

	meter_open(&meter, INSTRUCTIONS, ANY_COUNTER, 0, PMC_LEASE_START);
	measure_runs(&meter, &work, SWITCH_RUNS, &runs);
	close(work.competitor[1]);
	waitpid(competitor, NULL, 0);

	if (runs_are_right(&runs, ANSWER, TURNS * TURN_SLACK, &wrong))
		row_pass(
			"%s instructions counted as %s, in %d turns with another process",
			GROUPED(ANSWER), GROUPED(runs.of[0]), TURNS);
	else
		row_finding(
			FAIL, "switch-miscount",
			"%s instructions counted as %s when they shared the CPU; do not trust the counts of tasks, and " REPORT_IT,
			GROUPED(ANSWER), GROUPED(wrong));
	row_figure("answer", ANSWER);
	row_figure("least", runs.of[0]);
	row_figure("most", runs.of[runs.count - 1]);
	row_figure("switches", (int64_t)meter.row.switches);
}

static void must_move(int cpu)
{
	if (move_to(cpu))
		return;
	row_finding(NOT_CHECKED, "cpu-out-of-reach",
		    "cannot move to CPU %d (%s); run it again", cpu,
		    strerror(errno));
	end_check();
}

static void move_midway(const struct work *work, uint64_t rounds)
{
	spin(rounds / 2);
	must_move(work->cpu);
	spin(rounds / 2);
}

/*
 * Counts the loop across a move.  A count that is a little too high may be due
 * to an interrupt, and is tried again.  On failure, *@count is the wrong count.
 */
static bool move_is_right(struct meter *meter, int from, int to,
			  int64_t overhead, int64_t *count)
{
	const struct work work = { move_midway, .cpu = to };

	for (int try = 0; try < MOVE_TRIES; try++) {
		struct runs run = { .count = 1 };

		must_move(from);
		measure_once(meter, &work, ROUNDS, run.of);
		run.of[0] -= overhead;
		if (runs_are_right(&run, ANSWER, 0, count))
			return true;
		if (*count < ANSWER || is_far_too_high(*count, ANSWER))
			break;
	}
	return false;
}

/*
 * Adds the finding for a wrong count.  The fault may lie in the CPU @to and not
 * in the move, since the other checks did not run there, so we count again
 * without moving.
 */
static void blame_move(struct meter *meter, int from, int to, int64_t overhead,
		       int64_t count)
{
	int64_t still;

	if (!move_is_right(meter, to, to, overhead, &still))
		row_finding(
			FAIL, "miscount",
			"a loop of %s instructions counted as %s on CPU %d; do not trust that CPU's counts, and " REPORT_IT,
			GROUPED(ANSWER), GROUPED(still), to);
	else
		row_finding(
			FAIL, "migration-miscount",
			"%s instructions counted as %s across a move from CPU %d to %d; pin what you measure with taskset, and " REPORT_IT,
			GROUPED(ANSWER), GROUPED(count), from, to);
}

static void report_moves(unsigned int moves)
{
	unsigned int nr_cpus = doctor->nr_cpus;
	unsigned int visited = moves < nr_cpus ? moves + 1 : nr_cpus;

	row_pass("the count was right across each of %u moves, over %u CPUs",
		 moves, visited);
	row_figure("moves", moves);
	row_figure("cpus", visited);
	if (visited < nr_cpus)
		row_finding(
			NOT_CHECKED, "cpu-busy",
			"time ran out before %u of the CPUs were reached; run it when the machine is quieter, or on fewer CPUs with taskset",
			nr_cpus - visited);
}

void check_migration(void)
{
	const struct work stay = { move_midway, .cpu = doctor->cpus[0] };
	unsigned int nr_cpus = doctor->nr_cpus, moves;
	uint64_t deadline = now_ns() + MOVES_NS;
	struct meter meter;
	struct runs empty;

	if (nr_cpus < 2 && any_cpu_is_occupied()) {
		row_finding(
			NOT_CHECKED, "cpu-busy",
			"real-time threads leave this process only one CPU; run it when they are stopped");
		return;
	}
	if (nr_cpus < 2) {
		row_finding(
			NOT_CHECKED, "one-cpu",
			"this process may run on only one CPU; if the machine has more, run it outside this cpuset or affinity mask");
		return;
	}
	must_move(stay.cpu);
	meter_open(&meter, INSTRUCTIONS, ANY_COUNTER, 0, PMC_LEASE_START);
	measure_runs(&meter, &stay, 0, &empty);
	for (moves = 0;
	     moves < MIN_MOVES || (moves < nr_cpus && now_ns() < deadline);
	     moves++) {
		int from = doctor->cpus[moves % nr_cpus];
		int to = doctor->cpus[(moves + 1) % nr_cpus];
		int64_t count;

		if (!move_is_right(&meter, from, to, empty.overhead, &count)) {
			blame_move(&meter, from, to, empty.overhead, count);
			return;
		}
	}
	report_moves(moves);
}
