// SPDX-License-Identifier: GPL-2.0
/* /proc/pmc and the tasks' files, read whole, in pieces and much later. */
#include <dirent.h>

#include "fuzz.h"

/* Kept from an earlier move; its task and leases may be gone by now. */
static __thread int kept = -1;

static void judge_task_file(const char *text)
{
	CHECK(!strncmp(text, "leases ", 7), "a task's file begins '%.40s'",
	      text);
	for (const char *line = text, *at; *line; line = at + 1) {
		size_t digits;

		at = line + strcspn(line, " \n");
		digits = *at == ' ' ? strspn(at + 1, "0123456789") : 0;
		CHECK(at != line && digits && at[1 + digits] == '\n',
		      "a task's file has the line '%.200s'", line);
		at += 1 + digits;
	}
	CHECK(!strstr(text, "@disturbed"), "a lease was disturbed:\n%.300s",
	      text);
}

static void judge_top_file(const char *text)
{
	char own[32];

	CHECK(!strncmp(text, "abi ", 4), "/proc/pmc begins '%.40s'", text);
	snprintf(own, sizeof(own), " uid=%u ", geteuid());
	for (const char *line = text;
	     !privileged && (line = strstr(line, "\nlease ")); line++) {
		const char *target = strstr(line, " target=") + 8;

		CHECK(!strncmp(strstr(line, " uid="), own, strlen(own)) ||
			      !strncmp(target, "cpus", 4) ||
			      !strncmp(target, "all-tasks", 9),
		      "a user sees another's lease:%.200s", line);
	}
}

/* The text, or NULL if the task has gone. */
static const char *read_whole(int fd, bool may_deny)
{
	size_t piece = one_in(4) ? 1 + below(200) : ROOM, used = 0;
	char *text = room(FOR_ARRAY, ROOM);
	ssize_t got;

	while ((got = read(fd, text + used,
			   piece < ROOM - 1 - used ? piece : ROOM - 1 - used)) >
	       0)
		used += got;
	if (got)
		EXPECT("reading in /proc", -errno, ESRCH, IF(may_deny, EACCES));
	text[used] = '\0';
	return got ? NULL : text;
}

static void prod(int fd)
{
	size_t size = below(300);
	void *to = one_in(6) ? (void *)(uintptr_t)bad_address() :
			       room(FOR_ARRAY, size);
	off_t at = one_in(2) ? below(200) : odd_word();

	if ((one_in(2) ? pread(fd, to, size, at) : lseek(fd, at, below(3))) < 0)
		EXPECT("seeking in /proc", -errno, ESRCH, EFAULT, EINVAL,
		       IF(!privileged, EACCES));
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED,
	      "mapped a /proc file");
}

static void expect_listed_once(pid_t tid)
{
	unsigned int found = 0;
	struct dirent *entry;
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d", tid);
	MUST(dir = opendir(path));
	while ((entry = readdir(dir)))
		found += !strcmp(entry->d_name, "pmc");
	closedir(dir);
	CHECK(found == 1, "%s lists pmc %u times", path, found);
}

void fuzz_proc(struct file *unused)
{
	struct target target = one_in(4) ? (struct target){} : some_target();
	char path[64] = "/proc/pmc";
	const char *text;
	int fd;

	if (kept >= 0 && one_in(2))
		prod(kept);
	if (one_in(20))
		expect_listed_once(gettid());
	if (target.tid)
		snprintf(path, sizeof(path),
			 one_in(2) ? "/proc/%d/pmc" : "/proc/%d/task/%d/pmc",
			 target.tid, target.tid);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		/* A task that is exiting has no owner that a user could match. */
		EXPECT(path, -errno, IF(target.tid, ENOENT),
		       IF(target.tid, ESRCH),
		       IF(target.tid && !privileged, EACCES));
		if (errno == EACCES)
			tally(PROC_DENIALS);
		return;
	}
	CHECK(!target.forbidden, "a user has opened %s", path);
	text = read_whole(fd, target.tid && !privileged);
	if (text) {
		(target.tid ? judge_task_file : judge_top_file)(text);
		tally(PROC_READS);
	}
	close(kept);
	kept = fd;
}
