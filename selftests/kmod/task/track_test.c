// SPDX-License-Identifier: GPL-2.0
/* What the rings say of tasks and their mappings, and to whom. */
#include "lib/harness.h"
#include "lib/ring.h"
#include "lib/stepper.h"

#define MAX_NOTES 64

/* One process's entries, as lines in the order of their times. */
struct note {
	uint64_t time;
	char text[96];
};

static int compare_notes(const void *a, const void *b)
{
	const struct note *x = a, *y = b;

	return (x->time > y->time) - (x->time < y->time);
}

static void describe(const struct pmc_entry *entry, struct note *note)
{
	static const char *const verbs[] = {
		[PMC_ENTRY_FORK] = "fork",
		[PMC_ENTRY_EXEC] = "exec",
		[PMC_ENTRY_RENAME] = "rename",
		[PMC_ENTRY_EXIT] = "exit",
	};
	const struct pmc_task_entry *task = (const void *)entry;

	note->time = entry->time;
	if (entry->type == PMC_ENTRY_MAP)
		snprintf(note->text, sizeof(note->text), "map %.64s\n",
			 basename((const char *)entry + entry->tail));
	else
		snprintf(note->text, sizeof(note->text), "%.8s %.16s\n",
			 verbs[entry->type], task->comm);
	MUST(entry->type != PMC_ENTRY_FORK ||
	     task->parent_tid == (uint32_t)gettid());
}

static const char *story(struct rings *rings, pid_t pid)
{
	static char text[MAX_NOTES * sizeof(struct note)];
	struct note notes[MAX_NOTES];
	const struct pmc_entry *entry;
	char *end = text;
	size_t nr = 0;

	while ((entry = next_entry(rings)))
		if (entry->pid == (uint32_t)pid && nr < MAX_NOTES)
			describe(entry, &notes[nr++]);
	qsort(notes, nr, sizeof(*notes), compare_notes);
	*end = '\0';
	for (size_t i = 0; i < nr; i++)
		end = stpcpy(end, notes[i].text);
	return text;
}

static void track(struct rings *rings, uint32_t target, uint32_t flags)
{
	struct ask ask;

	ask_init(&ask, target, 0, PMC_LEASE_TRACK | flags);
	if (target == PMC_TARGET_CPUS)
		ask_cpus(&ask, 2);
	ask_instructions(&ask);
	map_rings(rings, ask_grant(&ask), 4);
}

static pid_t run(const char *path)
{
	pid_t pid = spawn();

	if (!pid) {
		prctl(PR_SET_NAME, "child");
		execl(path, path, NULL);
		_exit(127);
	}
	MUST(!reap(pid));
	return pid;
}

#define BEFORE_EXEC "fork track_test\nrename child\n"
#define FROM_EXEC                                                     \
	"exec true\nmap true\nmap ld-linux-x86-64.so.2\nmap [vdso]\n" \
	"map libc.so.6\nexit true\n"

TEST(a_child_from_fork_to_exit)
{
	struct rings rings;

	track(&rings, PMC_TARGET_THREAD, PMC_LEASE_INHERIT);
	EXPECT_STREQ(BEFORE_EXEC FROM_EXEC, story(&rings, run("/bin/true")));
}

TEST(from_the_exec_on)
{
	struct rings rings;

	track(&rings, PMC_TARGET_THREAD, PMC_LEASE_INHERIT | PMC_LEASE_ON_EXEC);
	EXPECT_STREQ(FROM_EXEC, story(&rings, run("/bin/true")));
}

TEST(nothing_of_a_task_outside_the_target)
{
	struct rings rings;

	track(&rings, PMC_TARGET_THREAD, 0);
	EXPECT_STREQ("", story(&rings, run("/bin/true")));
}

TEST(a_cpu_lease_hears_of_other_cpus)
{
	struct rings rings;

	pin(0, 0);
	track(&rings, PMC_TARGET_CPUS, 0);
	EXPECT_STREQ(BEFORE_EXEC FROM_EXEC, story(&rings, run("/bin/true")));
}

#define SUID_DUMPABLE "/proc/sys/fs/suid_dumpable"

FIXTURE(setuid){};

/* With 1 it stays dumpable, as after a security module's transition. */
FIXTURE_VARIANT(setuid)
{
	const char *dumpable;
};

FIXTURE_VARIANT_ADD(setuid, plain){ "0" };
FIXTURE_VARIANT_ADD(setuid, dumpable){ "1" };

FIXTURE_SETUP(setuid)
{
	MUST(write_text(SUID_DUMPABLE, variant->dumpable));
}

FIXTURE_TEARDOWN_PARENT(setuid)
{
	write_text(SUID_DUMPABLE, "0");
}

TEST_F(setuid, a_privileged_program_keeps_its_addresses)
{
	struct rings rings;
	const char *text;

	ASSERT_EQ(0, system("install -m 4755 /bin/true /tmp/tracked"));
	become(1000);
	track(&rings, PMC_TARGET_THREAD, PMC_LEASE_INHERIT);
	text = story(&rings, run("/tmp/tracked"));
	EXPECT_EQ(text, strstr(text, BEFORE_EXEC));
	EXPECT_EQ(NULL, strstr(text, "map"));
	EXPECT_EQ(NULL, strstr(text, "exit"));
	EXPECT_STREQ(BEFORE_EXEC FROM_EXEC, story(&rings, run("/bin/true")));
}

/* Other readers keep the module's worker from ending the lease in time. */
TEST_F_TIMEOUT(setuid, even_from_a_bound_lease_that_is_yet_to_end, 300)
{
	pid_t readers[12], crowd;
	struct rings rings;

	ASSERT_EQ(0, system("install -m 4755 /usr/bin/setpriv /tmp/to-root"));
	lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	become(1000);
	crowd = spawn_crowd(1500);
	for (size_t i = 0; i < LENGTH(readers); i++) {
		readers[i] = spawn();
		while (!readers[i])
			proc_pmc(crowd);
	}
	for (int run = 0; run < 3; run++) {
		int fd = open_device();
		pid_t pid = spawn();
		struct ask ask;

		if (!pid) {
			ask_init(&ask, PMC_TARGET_PROCESS, 0,
				 PMC_LEASE_TRACK | PMC_LEASE_BOUND |
					 PMC_LEASE_START);
			ask_instructions(&ask);
			MUST(!call(fd, PMC_IOC_LEASE, &ask.req));
			raise(SIGSTOP);
			execl("/tmp/to-root", "to-root", "--reuid=0",
			      "/bin/true", NULL);
			_exit(127);
		}
		MUST(waitpid(pid, NULL, WUNTRACED) == pid);
		map_rings(&rings, fd, 4);
		kill(pid, SIGCONT);
		EXPECT_EQ(0, reap(pid));
		EXPECT_EQ(NULL, strstr(story(&rings, pid), "map"));
		EXPECT_EQ(0U, status_of(fd) & PMC_STATUS_INCOMPLETE);
	}
	for (size_t i = 0; i < LENGTH(readers); i++)
		dismiss(readers[i]);
	dismiss(crowd);
}

TEST(a_mapping_is_told_when_it_becomes_code)
{
	int fd = open("/bin/true", O_RDONLY);
	const struct pmc_map_entry *map;
	struct rings rings;
	struct stat file;
	void *at;

	MUST(fd >= 0 && !fstat(fd, &file));
	track(&rings, PMC_TARGET_THREAD, 0);
	at = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, fd, 4096);
	EXPECT_EQ(NULL, next_entry(&rings));
	ASSERT_EQ(0, mprotect(at, 8192, PROT_READ | PROT_EXEC));
	map = next_entry(&rings);
	ASSERT_NE(NULL, map);
	EXPECT_EQ((uintptr_t)at, map->start);
	EXPECT_EQ(8192U, map->length);
	EXPECT_EQ(4096U, map->offset);
	EXPECT_EQ(file.st_ino, map->inode);
	EXPECT_STREQ("/usr/bin/true", (const char *)map + map->entry.tail);

	ASSERT_NE(MAP_FAILED, mmap(NULL, 4096, PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	EXPECT_STREQ("map anon\n", story(&rings, getpid()));
}

TEST(a_full_ring_counts_what_it_drops)
{
	struct rings rings;
	unsigned int kept = 0;

	pin(0, 0);
	track(&rings, PMC_TARGET_THREAD, 0);
	for (int i = 0; i < 500; i++)
		prctl(PR_SET_NAME, "again");
	while (next_entry(&rings))
		kept++;
	EXPECT_GT(500U, kept);
	EXPECT_EQ(500U, kept + rings.at[0]->lost_others);
}

TEST_HARNESS_MAIN
