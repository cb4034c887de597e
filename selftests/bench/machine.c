// SPDX-License-Identifier: GPL-2.0
/* The settings that the benchmark borrows, and gives back however it ends. */
#include "machine.h"
#include "lib/lease.h"

static struct setting {
	const char *path;
	const char *most;
	char saved[16];
} settings[] = {
	/* Debian's 3 shuts out PAPI, and every user but root. */
	{ .path = "/proc/sys/kernel/perf_event_paranoid", .most = "2" },
	/* After a few slow NMIs, perf would lower its sample rate for good. */
	{ .path = "/proc/sys/kernel/perf_cpu_time_max_percent", .most = "0" },
};

static pid_t owner;

void machine_restore(void)
{
	if (getpid() != owner)
		return;
	for (size_t i = 0; i < LENGTH(settings); i++)
		if (*settings[i].saved)
			write_text(settings[i].path, settings[i].saved);
}

static void restore_and_die(int number)
{
	machine_restore();
	raise(number);
}

void machine_prepare(void)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT,
				     SIGABRT, SIGPIPE, SIGTERM };
	struct sigaction action = { .sa_handler = restore_and_die,
				    .sa_flags = SA_RESETHAND };

	owner = getpid();
	for (size_t i = 0; i < LENGTH(fatal); i++)
		sigaction(fatal[i], &action, NULL);

	for (size_t i = 0; i < LENGTH(settings); i++) {
		struct setting *setting = &settings[i];
		const char *now = read_text(setting->path);

		if (!now ||
		    strtol(now, NULL, 10) <= strtol(setting->most, NULL, 10))
			continue;
		snprintf(setting->saved, sizeof(setting->saved), "%.15s", now);
		MUST(write_text(setting->path, setting->most));
	}
}

/*
 * perf unhooks from the scheduler a second after its last task event, and the
 * next contestant or the baseline must not pay for the hook.
 */
void machine_settle(void)
{
	usleep(1500000);
}

/* The module gives the PMU back a moment after its last tenant has left. */
void machine_await_idle_pmu(void)
{
	double deadline = seconds() + 30;

	while (query().out_state & PMC_INFO_OWNED) {
		MUST(seconds() < deadline);
		usleep(10000);
	}
}
