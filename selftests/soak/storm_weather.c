// SPDX-License-Identifier: GPL-2.0
/* The actors that take no lease: what else goes on in a machine. */
#include "lib/perf.h"
#include "storm.h"

#define MOST_OVERHEAD 100

static __attribute__((noinline)) uint64_t perf_overhead(int fd,
							unsigned long loop)
{
	uint64_t count;

	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(loop);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	MUST(read(fd, &count, sizeof(count)) == sizeof(count));
	return count - loop;
}

/* Never both at once; and perf finds the registers fit for use. */
void act_perf(void)
{
	static uint64_t usual;
	unsigned int era = board->hotplugs;
	int fd = perf_instructions();
	const char *state;
	uint64_t extra;

	if (fd < 0) {
		CHECK(fd == -EBUSY, "perf was refused: %s", strerror(-fd));
		tally(PERF_REFUSED);
		nap(phase == BREEZE ? 30 : 200);
		return;
	}
	extra = perf_overhead(fd, 2 + 2 * below(200000));
	/* perf itself does not count on a CPU that is coming or going. */
	if (!(era % 2) && board->hotplugs == era) {
		CHECK(extra < MOST_OVERHEAD && (!usual || extra == usual),
		      "perf counted %" PRId64 " more than a loop, not %" PRIu64,
		      extra, usual);
		usual = extra;
		tally(EXACT_PERF);
	}
	nap(60);
	state = read_text("/proc/pmc");
	CHECK(!state || !strstr(state, "owned 1"),
	      "perf and the module both have the PMU");
	close(fd);
	nap(200);
}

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
