// SPDX-License-Identifier: GPL-2.0
/*
 * The fuzzer's processes and threads.  The seed fixes each thread's numbers but
 * not how the threads interleave, so a fault may need several runs to recur.
 */
#include "fuzz.h"
#include "lib/perf.h"

#define NR_FILES 4
#define DOOMED \
	(NR_PROCESSES - 1) /* the process that is killed again and again */

/* The switches. */
#define SLOW_EVENTS \
	1 /* side registers and pairs, which slow the rig for good */
#define NO_RELOAD 2

/* A run goes on until it has reached all of these. */
static const struct item depths[NR_DEPTHS] = {
	[CALLS] = { "moves", 1 },
	[SPOILED] = { "requests spoiled", 1 },
	[BAD_ADDRESSES] = { "bad addresses", 1 },
	[GRANTS] = { "leases granted", 1 },
	[GRANTS_TO_USERS] = { "  without privilege", 1 },
	[GRANTS_ON_OTHERS] = { "  on another task", 1 },
	[GRANTS_WIDE] = { "  machine-wide", 1 },
	[GRANTS_ROTATING] = { "  rotating", 1 },
	[DRY_RUNS] = { "dry runs that fit", 1 },
	[REFUSED_WRONG] = { "leases refused as wrong", 1 },
	[REFUSED_FORBIDDEN] = { "  as forbidden", 1 },
	[REFUSED_BUSY] = { "  for want of counters or a target", 1 },
	[REFUSED_ROOM] = { "    to leave room for perf", 1 },
	[CONTROLS] = { "starts, stops and selections", 1 },
	[CONTROLS_TOO_LATE] = { "  of an ended lease", 1 },
	[REVOCATIONS] = { "revocations", 1 },
	[READS] = { "reads checked", 1 },
	[READS_ADVANCED] = { "  whose count had risen", 1 },
	[EXITED_ROWS] = { "rows of exited tasks", 1 },
	[LISTS] = { "lists of leases", 1 },
	[EVENT_LISTS] = { "lists of events", 1 },
	[PAGES] = { "pages mapped", 1 },
	[PAGE_READS] = { "reads by rdpmc", 1 },
	[RINGS] = { "rings mapped", 1 },
	[SAMPLES] = { "samples", 1 },
	[TRACKED] = { "entries about tasks and mappings", 1 },
	[THRESHOLDS] = { "thresholds read", 1 },
	[ODD_MAPPINGS] = { "mappings mauled", 1 },
	[PROC_READS] = { "files read in /proc", 1 },
	[PROC_DENIALS] = { "  and denied", 1 },
	[CHILDREN] = { "forks, execs and threads", 1 },
	[KILLS] = { "processes killed at work", 1 },
};

/* Two processes of one user, which may count each other. */
static const uid_t users[NR_PROCESSES] = { 0, 61020, 61021, 61020 };

static struct {
	_Atomic pid_t tids[NR_PROCESSES][NR_THREADS];
	atomic_bool over;
	struct revokes revokes;
} *shared;

struct revokes *revokes;
bool privileged, slow_events;

static struct file files[NR_FILES];
static unsigned int process, generation;

struct target some_target(void)
{
	unsigned int which = one_in(2) ? process : below(NR_PROCESSES);
	pid_t tid = shared->tids[which][below(NR_THREADS)];

	return (struct target){ tid, tid && !privileged &&
					     users[which] != users[process] };
}

static void fuzz_work(struct file *unused)
{
	if (one_in(6))
		move(0, below(soak.nr_cpus));
	if (one_in(3))
		prctl(PR_SET_NAME, one_in(2) ? "a b\\\n" : "fuzz");
	spin(2 + 2 * below(30000));
}

static void *visit(void *file)
{
	const volatile struct pmc_page *page =
		map_page(((struct file *)file)->fd);

	if (page)
		page_count(page, 0);
	return (void *)page;
}

/* Its page outlives it. */
static void fuzz_thread(struct file *file)
{
	pthread_t thread;
	void *page;

	MUST(!pthread_create(&thread, NULL, visit, file) &&
	     !pthread_join(thread, &page));
	if (page)
		munmap(page, 4096);
	tally(CHILDREN);
}

/* The child has the lease's file too, and may be counted by it. */
static void fuzz_fork(struct file *file)
{
	bool execs = one_in(6);
	pid_t pid = spawn();
	int status;

	if (!pid) {
		visit(file);
		_exit(execs ? execl("/bin/true", "true", NULL) : 0);
	}
	while (waitpid(pid, &status, 0) < 0)
		MUST(errno == EINTR);
	CHECK(!status, "a child ended with status %#x", status);
	tally(CHILDREN);
}

static void fuzz_parameter(struct file *unused)
{
	bool usual = !one_in(5);

	if (!privileged)
		return;
	MUST(one_in(2) ?
		     write_text(PARAMETER("user_rdpmc"), usual ? "Y" : "N") :
		     write_text(PARAMETER("privileged_counters"),
				usual ? "0" : "2"));
}

static const struct {
	void (*make)(struct file *file);
	unsigned int weight;
} moves[] = {
	{ fuzz_lease, 8 },    { fuzz_control, 16 }, { fuzz_select, 10 },
	{ fuzz_revoke, 6 },   { fuzz_info, 2 },	    { fuzz_list, 6 },
	{ fuzz_events, 6 },   { fuzz_nonsense, 1 }, { fuzz_read, 36 },
	{ fuzz_wait, 20 },    { fuzz_page, 14 },    { fuzz_rings, 20 },
	{ fuzz_mapping, 10 }, { fuzz_proc, 8 },	    { fuzz_work, 20 },
	{ fuzz_thread, 3 },   { fuzz_fork, 1 },	    { fuzz_parameter, 1 },
};

static void make_move(struct file *file)
{
	unsigned int total = 0, i, at;

	for (i = 0; i < LENGTH(moves); i++)
		total += moves[i].weight;
	for (i = 0, at = below(total); at >= moves[i].weight; i++)
		at -= moves[i].weight;
	moves[i].make(file);
}

static void renew(struct file *file)
{
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (file->rings[cpu])
			munmap(file->rings[cpu], 4096 + file->ring_sizes[cpu]);
	close(file->fd);
	file->fd = open_device();
	file->asked = file->granted = file->ended = false;
	file->time = 0;
	memset(file->counts, 0, sizeof(file->counts));
	memset(file->rings, 0, sizeof(file->rings));
}

static void *work(void *number)
{
	unsigned int self = (uintptr_t)number;

	soak_enter(privileged ? "root's thread" : "a user's thread",
		   1 + (generation * NR_PROCESSES + process) * NR_THREADS +
			   self);
	shared->tids[process][self] = gettid();
	while (!shared->over) {
		struct file *file = &PICK(files);

		if (one_in(file->ended ? 6 : 40) &&
		    !pthread_rwlock_trywrlock(&file->use)) {
			renew(file);
			pthread_rwlock_unlock(&file->use);
		}
		pthread_rwlock_rdlock(&file->use);
		if (!file->granted && one_in(2)) {
			fuzz_lease(file);
			fuzz_rings(file);
		} else {
			make_move(file);
		}
		pthread_rwlock_unlock(&file->use);
		tally(CALLS);
	}
	return NULL;
}

static void interrupted(int signal)
{
}

/* It exits with its files open and mapped. */
static __attribute__((noreturn)) void run_process(void)
{
	struct sigaction action = { .sa_handler = interrupted };
	pthread_t threads[NR_THREADS];

	privileged = !users[process];
	if (!privileged)
		become(users[process]);
	sigaction(SIGUSR1, &action, NULL);
	for (unsigned int i = 0; i < NR_FILES; i++) {
		pthread_rwlock_init(&files[i].use, NULL);
		pthread_mutex_init(&files[i].lock, NULL);
		files[i].fd = open_device();
	}
	for (uintptr_t i = 0; i < NR_THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, work, (void *)i));

	for (unsigned int done = 0; done < NR_THREADS;) {
		usleep(200000);
		for (unsigned int i = done; i < NR_THREADS; i++)
			pthread_kill(threads[i], SIGUSR1);
		while (done < NR_THREADS &&
		       !pthread_tryjoin_np(threads[done], NULL))
			done++;
	}
	_exit(0);
}

static pid_t start_process(unsigned int which)
{
	pid_t pid = spawn();

	if (!pid) {
		process = which;
		run_process();
	}
	return pid;
}

static void give_up(const char *what, const char *why)
{
	tally_print(depths, NR_DEPTHS);
	fault("%s: %s", what, why);
}

static void supervise(pid_t *pids)
{
	static const uint64_t nothing[MAX_ITEMS];
	double deadline = seconds() + soak.seconds;
	const char *missing;

	while ((missing = tally_missing(depths, NR_DEPTHS, 1, nothing)) ||
	       seconds() < deadline) {
		if (missing && seconds() > deadline + PATIENCE)
			give_up(missing, "never reached");
		nap(1500);
		if (faulted() || waitpid(-1, NULL, WNOHANG))
			give_up("a process", "has failed");

		kill(pids[DOOMED], SIGKILL);
		if (reap(pids[DOOMED]) != 128 + SIGKILL)
			give_up("a process", "has failed");
		tally(KILLS);
		generation++;
		pids[DOOMED] = start_process(DOOMED);
	}
}

int main(int argc, char **argv)
{
	static const char *const switches[] = { "--slow-events", "--no-reload",
						NULL };
	unsigned int given = soak_start(argc, argv, switches);
	bool watchdog = watchdog_reads_on();
	pid_t pids[NR_PROCESSES];

	slow_events = given & SLOW_EVENTS;
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(shared != MAP_FAILED && soak.nr_cpus <= MAX_CPUS);
	revokes = &shared->revokes;

	for (unsigned int i = 0; i < NR_PROCESSES; i++)
		pids[i] = start_process(i);
	supervise(pids);
	shared->over = true;
	for (unsigned int i = 0; i < NR_PROCESSES; i++)
		if (reap(pids[i]))
			give_up("a process", "has failed");

	module_expect_idle();
	CHECK(watchdog_reads_on() == watchdog, "the watchdog is not as it was");
	MUST(write_text(PARAMETER("user_rdpmc"), "Y") &&
	     write_text(PARAMETER("privileged_counters"), "0"));
	if (!(given & NO_RELOAD))
		module_reload();
	CHECK(perf_works(), "perf no longer counts");
	tally_print(depths, NR_DEPTHS);
	CHECK(!faulted(), "see above");
	printf("# no fault\n");
	return 0;
}
