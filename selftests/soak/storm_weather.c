// SPDX-License-Identifier: GPL-2.0
/* The actors that take no lease: what else goes on in a machine. */
#include "lib/perf.h"
#include "storm.h"

/*
 * With or without the module, perf on Intel disowns an NMI that is on its way
 * when its last event goes. Narrow counters make that likely for the watchdog,
 * so there another event outlasts it.
 */
static void stop_watchdog(void)
{
	bool narrow = soak.info.out_types[0].general_width < 32;
	int fd = narrow ? perf_instructions() : -1;

	CHECK(write_text(WATCHDOG, "0"), "cannot switch it off: %m");
	if (fd < 0)
		return;
	usleep(1000);
	close(fd);
}

void act_watchdog(void)
{
	nap(400);
	stop_watchdog();
	nap(50);
	CHECK(write_text(WATCHDOG, "1"), "cannot switch it on: %m");
	tally(WATCHDOG_TOGGLES);
}

void act_hotplug(void)
{
	static double next;
	unsigned int cpu;

	/* Most of the time all CPUs should be there, to race with each other. */
	if (seconds() < next) {
		usleep(200000);
		return;
	}
	cpu = 1 + below(soak.nr_cpus - 1);
	next = seconds();
	board->hotplugs++;
	set_online(cpu, false);
	nap(100);
	set_online(cpu, true);
	board->hotplugs++;
	tally(HOTPLUGS);
	next = seconds() + (seconds() - next) * (2 + below(4));
}

void act_migrator(void)
{
	for (unsigned int i = 0; i < MAX_ACTORS; i++) {
		pid_t tid = board->exposed[i];

		if (tid && one_in(2))
			move(tid, below(soak.nr_cpus));
	}
	nap(40);
}

void act_reader(void)
{
	pid_t tid = PICK(board->exposed);
	const char *text = tid ? proc_pmc(tid) : read_text("/proc/pmc");

	if (text) {
		CHECK(strstr(text, "leases ") && !strstr(text, "@disturbed"),
		      "a file in /proc reads:\n%s", text);
		tally(PROC_READS);
	} else {
		CHECK((tid && (errno == ENOENT || errno == ESRCH)) ||
			      (phase == RELOAD &&
			       (errno == ENOENT || errno == EIO)),
		      "cannot read the file of %d in /proc: %m", tid);
	}
	nap(60);
}

void act_stranger(void)
{
	if (board->foreign_nmis) {
		move(0, below(soak.nr_cpus));
		tally(FOREIGN_NMIS);
		rig_foreign_nmi();
	}
	nap(200);
}
