// SPDX-License-Identifier: GPL-2.0
/* Sets the stage for one figure, takes it, and proves that counting was on. */
#include <linux/pmc.h>
#include <sys/mman.h>

#include "bench.h"

#define SOMEBODY 65533

/* Shared by all the processes of a scenario. */
static struct result *result;

static void fork_and_exit(uint64_t instructions)
{
	pid_t pid = fork();

	if (!pid) {
		if (instructions)
			spin(instructions);
		_exit(0);
	}
	MUST(pid > 0 && !reap(pid));
}

static struct cost measure_fork(const struct contestant *who)
{
	uint64_t counts[NR_EVENTS];

	if (!who)
		return MEASURE(fork_and_exit(0));
	return MEASURE(fork_and_exit(0), who->counts(counts));
}

static void play(const struct scenario *scenario, enum mode mode,
		 const struct contestant *who)
{
	uint64_t before[NR_EVENTS];

	if (scenario->under) {
		*result = command_measure_switch(who->tool, scenario->under,
						 scenario->kernel_too);
		return;
	}

	if (scenario->partner != ALONE || scenario->action == FORK)
		go_real_time(0);
	if (scenario->unprivileged)
		become(NOBODY);
	if (scenario->uncounted) {
		result->cost = scenario->action == FORK ?
				       measure_fork(NULL) :
				       round_trip_with(scenario->partner);
		return;
	}

	if (scenario->action == COMMAND) {
		result->cost = command_measure_whole(who->tool);
		return;
	}

	if (scenario->action == REGION) {
		result->cost = who->region();
		return;
	}

	who->start(mode);
	if (scenario->action == READ)
		result->cost = who->read();
	else if (scenario->action == STOP_AND_START)
		result->cost = who->stop_and_start();
	else if (scenario->action == REOPEN)
		result->cost = who->reopen();
	else if (scenario->action == FORK)
		result->cost = measure_fork(who);

	who->counts(before);
	if (scenario->action == FORK)
		fork_and_exit(PROOF_INSTRUCTIONS);
	if (scenario->action == SWITCH)
		result->cost = round_trip_with(scenario->partner);
	prove_counting(who, before,
		       scenario->partner == SIBLING ||
			       scenario->partner == CHILD ||
			       scenario->action == FORK);
}

static void become_rival(enum mode mode, const struct contestant *who)
{
	uint64_t before[NR_EVENTS];

	become(SOMEBODY);
	who->start(mode);
	who->counts(before);
	prove_counting(who, before, 0);
}

/* The stranger is not the player's child, so it inherits nothing from it. */
static bool perform(const struct scenario *scenario, enum mode mode,
		    const struct contestant *who)
{
	pid_t stranger = 0, player;
	int status;

	round_trip_init();
	if (scenario->partner == STRANGER) {
		stranger = spawn();
		if (!stranger) {
			if (scenario->rival)
				become_rival(mode, who);
			round_trip_answer(1);
			_exit(0);
		}
		/* Left to itself, it might not run before the player does. */
		go_real_time(stranger);
	}
	player = spawn();
	if (!player) {
		/* It would wait for ever for a partner that has died. */
		alarm(300);
		play(scenario, mode, who);
		_exit(0);
	}
	status = reap(player);
	if (stranger)
		dismiss(stranger);
	return !status;
}

static bool group_may_open_device(void)
{
	struct stat device;

	return !stat(PMC_DEVICE, &device) && (device.st_mode & S_IWGRP);
}

struct result scenario_run(const struct scenario *scenario,
			   const struct contestant *who)
{
	struct result taken = { NOT_APPLICABLE };
	enum mode mode = scenario->mode;
	pid_t director;
	int status;

	if ((scenario->action == REGION && !who->region) ||
	    (scenario->action == COMMAND && !who->tool))
		return taken;
	/* The mode is the very subject of a read or a switch, but of no other. */
	if (!scenario->uncounted && who->lacks[mode]) {
		if (scenario->action == READ || scenario->action == SWITCH)
			return taken;
		mode = MAPPED;
	}
	if (scenario->unprivileged && !group_may_open_device())
		return taken;

	result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(result != MAP_FAILED);
	/* If the company cannot be had, only this figure is lost. */
	director = spawn();
	if (!director) {
		company_gather(scenario, who);
		if (!perform(scenario, mode, who))
			_exit(1);
		company_dismiss();
		_exit(0);
	}
	status = reap(director);
	taken = *result;
	taken.outcome = status ? FAILED : MEASURED;
	munmap(result, sizeof(*result));
	return taken;
}
