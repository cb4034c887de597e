// SPDX-License-Identifier: GPL-2.0
/*
 * The actors that use perf. Their events are the kernel's if they came before
 * the first lease, and otherwise the module serves them.
 */
#include "lib/module.h"
#include "lib/suspend.h"
#include "storm_perf.h"

enum style {
	PLAIN,
	GROUPED,
	INHERITED,
	PINNED,
	PER_CPU,
	ROTATED,
	SAMPLED,
	KILLED,
	NR_STYLES
};

/* What /proc/pmc says to a process that has a perf event open. */
struct sight {
	bool served;
	bool leased;
};

static struct sight look(void)
{
	const char *text = read_text("/proc/pmc");

	if (!text || proc_value(text, "owned") != 1)
		return (struct sight){};
	CHECK(proc_value(text, "serves_perf") == 1,
	      "perf and the module both have the PMU");
	return (struct sight){ .served = true,
			       .leased = proc_value(text, "leases") > 0 };
}

static void add_several(struct perf_set *set, unsigned int nr)
{
	while (nr-- && perf_add(set, perf_describe(one_in(2))))
		;
}

static void add_sampler(struct perf_set *set)
{
	struct perf_event_attr attr = perf_describe(one_in(2));

	attr.sample_period = set->period = 10000 + below(50000);
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ |
			   (one_in(2) ? PERF_SAMPLE_CALLCHAIN : 0);
	attr.sample_max_stack = 4;
	attr.wakeup_events = 1;
	if (perf_add(set, attr))
		perf_map_ring(set);
}

static void open_events(struct perf_set *set, enum style style)
{
	struct perf_event_attr attr = perf_describe(one_in(2));

	*set = perf_empty_set();
	set->grouped = style == GROUPED || (style == INHERITED && one_in(3));
	set->inherited = style == INHERITED;
	if (set->grouped) {
		add_several(set, 2 + below(2));
	} else if (style == ROTATED) {
		add_several(set, MAX_PERF_EVENTS);
	} else if (style == SAMPLED) {
		add_sampler(set);
	} else if (style == PER_CPU) {
		set->cpu = below(soak.nr_cpus);
		move(0, set->cpu);
		/* Others make a CPU's instructions jump, but not its branches. */
		attr = perf_describe(true);
		attr.pinned = one_in(3);
		perf_add(set, attr);
	} else {
		attr.pinned = style == PINNED;
		perf_add(set, attr);
	}
}

static void note_served(const struct perf_set *set, enum style style,
			struct perf_outcome outcome)
{
	if (outcome.rotated && style == ROTATED)
		tally(SERVED_ROTATIONS);
	if (outcome.sampled)
		tally(SERVED_SAMPLES);
	if (!outcome.exact)
		return;
	if (style == PER_CPU) {
		tally(SERVED_CPUS);
		return;
	}
	tally(EXACT_SERVED);
	if (set->grouped && set->nr > 1)
		tally(EXACT_SERVED_GROUP);
	if (style == INHERITED)
		tally(EXACT_SERVED_FORK);
	if (style == PINNED)
		tally(EXACT_SERVED_PINNED);
}

/* An event that is served keeps its counter, and keeps the module loaded. */
static void expect_held(void)
{
	struct ask ask;

	CHECK(unload() == -EWOULDBLOCK, "unloading under perf's event: %m");
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_WHOLE_PMU);
	ask_instructions(&ask);
	CHECK(storm_lease(&ask) < 0, "perf's counter was leased");
}

static unsigned long some_length(enum style style)
{
	/* perf rotates its events every few milliseconds. */
	return 2 + 2 * below(style == ROTATED ? 2000000 : 200000);
}

static void count_once(struct perf_set *set, enum style style)
{
	struct sight before = look(), after;
	struct perf_outcome outcome = perf_count(set, some_length(style));

	after = look();
	CHECK(after.served || !before.served,
	      "the PMU went back under perf's event");
	if (!after.served && outcome.exact && style != PER_CPU)
		tally(EXACT_PERF);
	if (!before.served)
		return;
	note_served(set, style, outcome);
	if (!before.leased && !after.leased && outcome.exact) {
		tally(PERF_OUTLIVED);
		expect_held();
	}
}

/* A process that dies while its events count and sample. */
static void kill_a_user(void)
{
	uint64_t stream = draw();
	struct perf_set set;
	int ready[2], status;
	char byte;
	pid_t pid;

	MUST(!pipe(ready));
	pid = spawn();
	if (!pid) {
		soak_enter("perf's victim", stream);
		open_events(&set, one_in(2) ? SAMPLED : ROTATED);
		if (!set.nr)
			_exit(0);
		prctl(PR_TASK_PERF_EVENTS_ENABLE);
		close(ready[1]);
		for (;;)
			spin(1000000);
	}
	close(ready[1]);
	MUST(!read(ready[0], &byte, 1));
	close(ready[0]);
	nap(10);
	kill(pid, SIGKILL);
	status = reap(pid);
	CHECK(!status || status == 128 + SIGKILL, "it ended with status %d",
	      status);
	if (status)
		tally(PERF_USERS_KILLED);
}

/* A lease on the caller, or -1. */
static int lease_own(void)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	return storm_lease(&ask);
}

static void end_lease(int *fd)
{
	if (*fd < 0)
		return;
	storm_read(*fd, PMC_READ_TOTAL);
	close(*fd);
	*fd = -1;
}

/* Half of the time it has a lease too, which its events then outlive. */
void act_perf(void)
{
	/* In turn, so that a short run has every kind. */
	static unsigned int turn;
	int lease = phase != RELOAD && one_in(2) ? lease_own() : -1;
	struct perf_set set = {};
	enum style style;

	turn = turn ? turn + 1 : 1 + below(NR_STYLES);
	style = turn % NR_STYLES;
	expose(style == PER_CPU ? 0 : getpid());
	if (style == KILLED)
		kill_a_user();
	else
		open_events(&set, style);
	for (int i = 0; i < 2 && set.nr && !set.spent; i++) {
		count_once(&set, style);
		end_lease(&lease);
		nap(10);
	}
	end_lease(&lease);
	perf_close(&set);
	expose(0);
	/* Long enough that the PMU is often free of all of perf's events. */
	nap(400);
}

static void set_serving(bool on)
{
	CHECK(write_text(PARAMETER("serve_perf"), on ? "Y" : "N") ||
		      phase == RELOAD,
	      "cannot set serve_perf: %m");
}

/* The parameter counts only as the module takes the PMU. */
void act_landlord(void)
{
	int lease, fd;

	nap(400);
	set_serving(false);
	lease = phase == RELOAD ? -1 : lease_own();
	nap(20);
	set_serving(true);
	if (lease >= 0 && !(query().out_state & PMC_INFO_SERVES_PERF)) {
		fd = perf_instructions();
		CHECK(fd == -EBUSY, "perf was not shut out, but got %d", fd);
		tally(PERF_SHUT_OUT);
	}
	end_lease(&lease);
}

/* Its event is on the CPU as the registers are wiped. */
static void suspend_under(struct perf_set *set)
{
	struct perf_event *event = &set->at[0];

	MUST(!ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0));
	board->suspends++;
	CHECK(suspend_until("+12"), "cannot suspend: %m");
	board->suspends++;
	MUST(!ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
	MUST(read(event->fd, &event->last, sizeof(event->last)) > 0);
	CHECK(event->last.count < 100000,
	      "perf counted %" PRIu64 " in a suspend", event->last.count);
	count_once(set, PLAIN);
}

/* Once in its phase, with a served event, and with or without its lease. */
void act_sleeper(void)
{
	int lease = board->suspend_due ? lease_own() : -1;
	struct perf_set set = {};

	if (lease >= 0)
		open_events(&set, PLAIN);
	if (set.nr) {
		if (one_in(2))
			end_lease(&lease);
		suspend_under(&set);
		board->suspend_due = false;
		tally(SUSPENDS);
	}
	end_lease(&lease);
	perf_close(&set);
	nap(100);
}
