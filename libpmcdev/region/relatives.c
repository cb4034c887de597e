// SPDX-License-Identifier: MIT
/*
 * The processes of one program that owe a report.  The list is in memory that
 * forks pass on, so whichever reports next can tell of those that have died.
 *
 * One thread of a process calls at a time.  Between processes a place
 * belongs to whoever has changed its pid, and nothing read from one is trusted.
 */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "region/report.h"

#define MAX_RELATIVES 4096
/* As a pid: somebody is filling the place in, or out. */
#define BUSY (-1)

struct relative {
	_Atomic pid_t pid; /* 0 if the place is free */
	ino_t pid_namespace; /* 0 if it is not known */
	struct place_in_file place;
};

static struct list {
	_Atomic unsigned int
		nr_used; /* places that have ever been, from the first */
	struct relative places[MAX_RELATIVES];
} *relatives;

static struct relative *ours; /* since the last join */

static ino_t pid_namespace(void)
{
	struct stat file;

	return stat("/proc/self/ns/pid", &file) ? 0 : file.st_ino;
}

static bool take(struct relative *relative, pid_t from)
{
	return relative->pid == from &&
	       atomic_compare_exchange_strong(&relative->pid, &from, BUSY);
}

/* Only children that are forked after this are relatives. */
void pmci_relatives_prepare(void)
{
	void *list = relatives ?:
				 mmap(NULL, sizeof(*relatives),
				      PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (list != MAP_FAILED)
		relatives = list;
}

/* Past the limit, only its placeholder tells of a process. */
void pmci_relatives_join(const struct place_in_file *place)
{
	ours = NULL;
	for (unsigned int i = 0; relatives && !ours && i < MAX_RELATIVES; i++) {
		unsigned int expected = i;

		atomic_compare_exchange_strong(&relatives->nr_used, &expected,
					       i + 1);
		if (take(&relatives->places[i], 0))
			ours = &relatives->places[i];
	}
	if (!ours)
		return;
	ours->pid_namespace = pid_namespace();
	ours->place = *place;
	ours->pid = getpid();
}

void pmci_relatives_leave(void)
{
	if (ours && take(ours, getpid()))
		ours->pid = 0;
	ours = NULL;
}

void pmci_relatives_free(void)
{
	if (relatives)
		munmap(relatives, sizeof(*relatives));
	relatives = NULL;
	ours = NULL;
}

/* Even if nobody has waited for it yet.  Another namespace's pid tells us nothing. */
static bool has_ended(pid_t pid, ino_t its_namespace)
{
	ino_t our_namespace = pid_namespace();
	struct pollfd process = { .events = POLLIN };
	bool ended;

	if (its_namespace && our_namespace && its_namespace != our_namespace)
		return false;
	process.fd = (int)syscall(SYS_pidfd_open, pid, 0);
	ended = process.fd < 0 ? errno == ESRCH : poll(&process, 1, 0) > 0;
	if (process.fd >= 0)
		close(process.fd);
	return ended;
}

/*
 * Takes the dead off the list, but for those whose placeholder is in another file
 * than @own.  Returns how many, and their places in an array to free.
 */
size_t pmci_relatives_bury(const struct place_in_file *own,
			   struct place_in_file **places)
{
	pid_t self = getpid();
	size_t count = 0;

	*places = NULL;
	for (unsigned int i = 0;
	     relatives && i < relatives->nr_used && i < MAX_RELATIVES; i++) {
		struct relative *relative = &relatives->places[i];
		pid_t pid = relative->pid;

		if (pid <= 0 || pid == self ||
		    (relative->place.size &&
		     relative->place.inode != own->inode) ||
		    !has_ended(pid, relative->pid_namespace))
			continue;
		*places = *places ?: calloc(MAX_RELATIVES, sizeof(**places));
		/* It may have reported and gone while we looked. */
		if (*places && take(relative, pid)) {
			(*places)[count++] = relative->place;
			relative->pid = 0;
		}
	}
	return count;
}
