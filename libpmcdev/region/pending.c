// SPDX-License-Identifier: MIT
/*
 * The list of processes whose reports are pending; pending.h describes each call.
 *
 * The processes share no lock, since any of them may die at any moment.  An entry
 * belongs to whichever process has atomically changed its pid.  Nothing that is
 * read from the list is trusted, as another process may have overwritten it.
 */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "region/pending.h"

#define MAX_PENDING 4096
/* In place of a pid: some process is filling the entry in, or emptying it. */
#define BUSY (-1)

struct pending_process {
	_Atomic pid_t pid; /* 0 if the entry is free */
	ino_t pid_namespace; /* 0 if it is not known */
	/* Where the process's placeholder is. */
	struct place_in_file place;
};

static struct list {
	/* How many entries, from the first, have ever been used. */
	_Atomic unsigned int nr_used;
	struct pending_process entries[MAX_PENDING];
} *pending;

/* The entry from our last pmci_pending_add(), or NULL. */
static struct pending_process *ours;

static ino_t pid_namespace(void)
{
	struct stat file;

	return stat("/proc/self/ns/pid", &file) ? 0 : file.st_ino;
}

/* Takes an entry for ourselves by changing its pid from @from to BUSY. */
static bool take(struct pending_process *entry, pid_t from)
{
	return entry->pid == from &&
	       atomic_compare_exchange_strong(&entry->pid, &from, BUSY);
}

void pmci_pending_init(void)
{
	void *list = pending ?:
			       mmap(NULL, sizeof(*pending),
				    PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (list != MAP_FAILED)
		pending = list;
}

void pmci_pending_add(const struct place_in_file *place)
{
	ours = NULL;
	for (unsigned int i = 0; pending && !ours && i < MAX_PENDING; i++) {
		unsigned int expected = i;

		atomic_compare_exchange_strong(&pending->nr_used, &expected,
					       i + 1);
		if (take(&pending->entries[i], 0))
			ours = &pending->entries[i];
	}
	if (!ours)
		return;
	ours->pid_namespace = pid_namespace();
	ours->place = *place;
	ours->pid = getpid();
}

void pmci_pending_remove(void)
{
	if (ours && take(ours, getpid()))
		ours->pid = 0;
	ours = NULL;
}

void pmci_pending_free(void)
{
	if (pending)
		munmap(pending, sizeof(*pending));
	pending = NULL;
	ours = NULL;
}

/*
 * Whether the process has ended, even if nobody has waited for it yet.  A pid from
 * another namespace means nothing here, so such a process counts as running.
 */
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

size_t pmci_pending_take_dead(const struct place_in_file *own,
			      struct place_in_file **places)
{
	pid_t self = getpid();
	size_t count = 0;

	*places = NULL;
	for (unsigned int i = 0;
	     pending && i < pending->nr_used && i < MAX_PENDING; i++) {
		struct pending_process *entry = &pending->entries[i];
		pid_t pid = entry->pid;

		if (pid <= 0 || pid == self ||
		    (entry->place.size && entry->place.inode != own->inode) ||
		    !has_ended(pid, entry->pid_namespace))
			continue;
		*places = *places ?: calloc(MAX_PENDING, sizeof(**places));
		/*
		 * The process may have reported and left the list while we were
		 * looking.
		 */
		if (*places && take(entry, pid)) {
			(*places)[count++] = entry->place;
			entry->pid = 0;
		}
	}
	return count;
}
