// SPDX-License-Identifier: GPL-2.0
/* An errand: a lease on a subject, checked against its ledger to the end. */
#include <libgen.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "lib/ring.h"
#include "storm.h"
#include "subject.h"

#define RING_PAGES 8
#define NAME "errand"

enum style {
	PLAIN,
	ROTATING,
	SELECTING,
	SAMPLING,
	NR_STYLES
};

struct errand {
	volatile struct subject_page *page;
	pid_t pid;
	int fd;
	uint32_t target;
	enum style style;
	uint64_t unseen; /* of the ledger, while the lease did not count */
	bool forked;

	struct rings rings;
	uint64_t period, sampled;
};

/* In memory, since any user must be able to exec it, and quickly. */
void errand_prepare(void)
{
	char self[PATH_MAX] = "", path[PATH_MAX];
	int from, to = memfd_create("subject", 0);

	MUST(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	snprintf(path, sizeof(path), "%s/subject", dirname(self));
	from = open(path, O_RDONLY);
	MUST(from >= 0 && to >= 0 && sendfile(to, from, NULL, 1 << 20) > 0);
	MUST(dup2(to, SUBJECT_PROGRAM_FD) >= 0);
	close(from);
	close(to);
}

static volatile struct subject_page *subject_page(void)
{
	static struct subject_page *page;
	int fd;

	if (page)
		return page;
	fd = memfd_create("page", MFD_CLOEXEC);
	MUST(fd >= 0 && !ftruncate(fd, 4096) && dup2(fd, SUBJECT_PAGE_FD) >= 0);
	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(page != MAP_FAILED);
	return page;
}

static void await_stop(const struct errand *errand)
{
	int status;

	MUST(waitpid(errand->pid, &status, WUNTRACED) == errand->pid);
	CHECK(WIFSTOPPED(status), "the subject ended with status %#x", status);
}

static void summon(struct errand *errand)
{
	char *const arguments[] = { "subject", NULL };

	errand->page = subject_page();
	*errand->page = (struct subject_page){
		.spin = jump_pause(),
		.jump = phase == GALE && !one_in(3) ?
				jump_size() - below(1000) :
				0,
		.jump_index = RIG_ADD_USER_INSTRUCTIONS,
	};
	errand->pid = spawn();
	if (!errand->pid)
		_exit(syscall(SYS_execveat, SUBJECT_PROGRAM_FD, "", arguments,
			      NULL, AT_EMPTY_PATH));
	expose(errand->pid);
	await_stop(errand);
}

static void order(const struct errand *errand, unsigned int what,
		  uint64_t steps)
{
	errand->page->order = what;
	errand->page->steps = steps;
	MUST(!kill(errand->pid, SIGCONT));
}

/* Returns once it is at work, which lasts until @steps is lowered. */
static void set_to_work(const struct errand *errand)
{
	uint64_t before = errand->page->ledger;

	order(errand, ORDER_WORK, UINT64_MAX);
	while (errand->page->ledger == before)
		usleep(500);
}

static struct record read_subject(const struct errand *errand)
{
	struct one_event_row *row;

	if (errand->target != PMC_TARGET_ALL_TASKS)
		return storm_read(errand->fd, PMC_READ_TOTAL);
	row = find_row(read_rows(errand->fd), errand->pid);
	CHECK(row, "a lease on every task has no row for the subject");
	CHECK(!(row->row.status & PMC_STATUS_INEXACT), "a row has status %#x",
	      row->row.status);
	return (struct record){ row->row, { row->value } };
}

static void wrong_count(const struct errand *errand, const char *when,
			uint64_t count, uint64_t want)
{
	fault("%s the count is %" PRIu64 ", off by %" PRId64
	      " (target %u, style %u, order %" PRIu64 ", jump %" PRIu64 ")",
	      when, count, count - want, errand->target, errand->style,
	      errand->page->order, errand->page->jump);
}

/* @count is from @low to @high, give or take a step of each of @tasks. */
static void expect_between(const struct errand *errand, const char *when,
			   uint64_t count, uint64_t low, uint64_t high,
			   unsigned int tasks)
{
	uint64_t slack = tasks * (errand->page->jump + errand->page->spin +
				  SUBJECT_BLOCK);

	if (count - (low - slack) > high - low + 2 * slack)
		wrong_count(errand, when, count, low);
	tally(BOUNDED);
}

static uint64_t due(const struct errand *errand)
{
	return errand->page->ledger - errand->unseen;
}

static void check_running(const struct errand *errand, unsigned int tasks)
{
	uint64_t low = due(errand),
		 count = read_subject(errand).values[0].count;

	expect_between(errand, "at work", count, low, due(errand), tasks);
}

/* The samples stand for no more than was counted. */
static void check_samples(struct errand *errand, uint64_t count)
{
	const struct pmc_sample *sample;

	while ((sample = next_entry(&errand->rings))) {
		if (sample->entry.type != PMC_ENTRY_SAMPLE)
			continue;
		CHECK(sample->period && !(sample->period % errand->period),
		      "a sample of %llu for a period of %" PRIu64,
		      sample->period, errand->period);
		CHECK(errand->forked ||
			      sample->entry.pid == (uint32_t)errand->pid,
		      "a sample of process %u, not %d", sample->entry.pid,
		      errand->pid);
		errand->sampled += sample->period;
		tally(SAMPLES);
	}
	CHECK(errand->sampled <= count,
	      "samples for %" PRIu64 " of %" PRIu64 " events", errand->sampled,
	      count);
}

/* The subject is stopped, or gone. */
static struct record check_still(struct errand *errand, const char *when)
{
	struct record record = read_subject(errand);
	const struct pmc_value *values = record.values;

	if (values[0].count != due(errand))
		wrong_count(errand, when, values[0].count, due(errand));
	CHECK(values[0].time_running == record.row.time_enabled,
	      "an event ran for %llu of %llu ns", values[0].time_running,
	      record.row.time_enabled);
	/* The sets change in the kernel, so they miss nothing between them. */
	if ((errand->style == ROTATING || errand->style == SELECTING) &&
	    values[1].count + values[2].count != due(errand))
		wrong_count(errand, "over the sets",
			    values[1].count + values[2].count, due(errand));
	if (errand->style == SAMPLING)
		check_samples(errand, values[0].count);
	tally(EXACT_LEDGER);
	return record;
}

/* A child's count is in the child's own file. */
static void check_proc(const struct errand *errand)
{
	int64_t count;

	if (errand->forked || errand->target == PMC_TARGET_ALL_TASKS)
		return;
	count = proc_value(proc_pmc(errand->pid), NAME);
	if ((uint64_t)count != due(errand) && due(errand) <= INT64_MAX)
		wrong_count(errand, "in /proc", count, due(errand));
	tally(EXACT_PROC);
}

static void ask_for_errand(struct errand *errand, struct ask *ask)
{
	bool wide = errand->target == PMC_TARGET_ALL_TASKS;
	struct pmc_event *event;

	ask_init(ask, errand->target, wide ? 0 : errand->pid, PMC_LEASE_START);
	if (errand->target == PMC_TARGET_PROCESS)
		ask->req.flags |= PMC_LEASE_INHERIT;
	ask->req.max_exited = below(3);
	event = one_in(2) ? ask_instructions(ask) :
			    ask_instructions_on(ask, PMC_ALL_GENERAL);
	if (!wide)
		strcpy(event->name, NAME);

	if (errand->style == SAMPLING) {
		event->period = errand->period = 10000 + below(50000);
		event->flags |= one_in(2) ? PMC_EVENT_CALLCHAIN : 0;
		ask->req.flags |= one_in(2) ? PMC_LEASE_TRACK : 0;
		ask->req.stack_size = one_in(2) ? 0 : 8 + 8 * below(1000);
		ask->req.flags |= ask->req.stack_size ? PMC_LEASE_STACKS : 0;
	} else if (errand->style != PLAIN) {
		event->set = PMC_SET_EVERY;
		ask_instructions(ask)->set = 0;
		ask_instructions_on(ask, PMC_ALL_GENERAL)->set = 1;
	}
	if (errand->style == ROTATING) {
		ask->req.flags |= PMC_LEASE_ROTATE;
		ask->req.slice_us = PMC_MIN_SLICE_US + below(2000);
	}
}

/* When a running subject began to count is known only within limits. */
static bool attach(struct errand *errand)
{
	bool running = one_in(2);
	uint64_t before, after, count;
	struct ask ask;

	ask_for_errand(errand, &ask);
	if (running)
		set_to_work(errand);
	before = errand->page->ledger;
	errand->fd = storm_lease(&ask);
	after = errand->unseen = errand->page->ledger;
	if (errand->fd < 0)
		return false;
	if (errand->style == SAMPLING)
		map_rings(&errand->rings, errand->fd, RING_PAGES);
	if (errand->target == PMC_TARGET_ALL_TASKS)
		tally(ATTACHES_ALL_TASKS);
	if (!running)
		return true;

	nap(5);
	errand->page->steps = 0;
	await_stop(errand);
	count = read_subject(errand).values[0].count;
	expect_between(errand, "after an attach", count,
		       errand->page->ledger - after,
		       errand->page->ledger - before, 1);
	errand->unseen = errand->page->ledger - count;
	tally(ATTACHES_RUNNING);
	return true;
}

static void pester(const struct errand *errand, unsigned int tasks)
{
	struct pmc_select_request select = { .size = sizeof(select),
					     .set = below(2) };

	if (one_in(2))
		move(errand->pid, below(soak.nr_cpus));
	if (errand->style == SELECTING) {
		CHECK(!call(errand->fd, PMC_IOC_SELECT, &select),
		      "cannot select: %m");
		tally(SELECTIONS);
	}
	check_running(errand, tasks);
}

static void run_order(struct errand *errand)
{
	static const enum ingredient ingredient[] = {
		[ORDER_EXEC] = EXECS,
		[ORDER_THREAD] = THREADS,
		[ORDER_FORK] = FORKS,
	};
	unsigned int what = below(errand->target == PMC_TARGET_PROCESS ?
					  ORDER_FORK + 1 :
					  ORDER_EXEC + 1);

	errand->forked |= what == ORDER_FORK;
	order(errand, what, 8 + below(100));
	for (unsigned int i = below(4); i; i--)
		pester(errand, what >= ORDER_THREAD ? 2 : 1);
	await_stop(errand);
	check_still(errand, "after an order");
	if (what != ORDER_WORK)
		tally(ingredient[what]);
}

static void work_unseen(struct errand *errand)
{
	uint64_t before = errand->page->ledger;

	CHECK(!call(errand->fd, PMC_IOC_STOP, NULL), "cannot stop: %m");
	order(errand, ORDER_WORK, 8);
	await_stop(errand);
	errand->unseen += errand->page->ledger - before;
	CHECK(!call(errand->fd, PMC_IOC_START, NULL), "cannot start: %m");
	check_still(errand, "after a stop");
	tally(STOPS);
}

/* The subject's counters are the errand's, so nobody can have them all. */
static void expect_exclusive(const struct errand *errand)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, errand->pid, PMC_LEASE_WHOLE_PMU);
	ask_instructions(&ask);
	CHECK(storm_lease(&ask) < 0, "a counter was leased twice");
}

static void note_what_happened(const struct errand *errand,
			       const struct record *record)
{
	if (record->row.migrations)
		tally(MIGRATIONS);
	if (record->values[0].count > 4 * jump_size())
		tally(WRAPS);
	if (errand->style == ROTATING && record->values[1].count &&
	    record->values[2].count)
		tally(ROTATIONS);
}

static void see_it_end(struct errand *errand)
{
	if (one_in(2)) {
		order(errand, ORDER_EXIT, below(20));
		CHECK(!reap(errand->pid), "the subject did not exit");
		check_still(errand, "after an exit");
		tally(EXITS);
	} else {
		set_to_work(errand);
		dismiss(errand->pid);
		check_running(errand, 1);
		tally(SUBJECTS_KILLED);
	}
	errand->pid = 0;
}

static void run_errand(struct errand *errand)
{
	struct record record;

	for (unsigned int i = 1 + below(4); i; i--)
		run_order(errand);
	if (one_in(2))
		work_unseen(errand);
	check_proc(errand);
	expect_exclusive(errand);
	record = check_still(errand, "at the end");
	note_what_happened(errand, &record);

	if (errand->target != PMC_TARGET_ALL_TASKS && !one_in(4)) {
		see_it_end(errand);
	} else {
		CHECK(!call(errand->fd, PMC_IOC_RELEASE, NULL),
		      "cannot release: %m");
		check_still(errand, "after a release");
	}
	for (unsigned int i = 0; i < errand->rings.nr; i++)
		munmap(errand->rings.at[i], (1 + RING_PAGES) * 4096);
	close(errand->fd);
}

void act_errand(void)
{
	/* In turn, so that a short run has every kind. */
	static unsigned int turn;
	struct errand errand = {
		.style = turn % NR_STYLES,
		.target = one_in(3) ? PMC_TARGET_THREAD : PMC_TARGET_PROCESS,
	};

	if (errand.style == PLAIN && !geteuid() && !(turn / NR_STYLES % 2))
		errand.target = PMC_TARGET_ALL_TASKS;
	summon(&errand);
	if (attach(&errand)) {
		run_errand(&errand);
		turn++;
	}
	expose(0);
	if (errand.pid)
		dismiss(errand.pid);
	if (phase == BREEZE)
		nap(300);
}
