// SPDX-License-Identifier: GPL-2.0
/*
 * Looks an event up in the vendor's table, through the library alone:
 *
 *   flipped EVENT        prints its selector
 *   flipped TABLE EVENT  changes each byte of a copy of TABLE in turn, and prints how
 *                        often the encoding was the same, was refused, and was another
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmcdev.h>

enum outcome {
	SAME,
	REFUSED,
	OTHER,
	NR_OUTCOMES
};

static struct pmc_info info = { .size = sizeof(info) };
/* Shared with the children: the library maps a table once for each process. */
static struct pmc_event *event;

static enum outcome look_up(const char *name, const struct pmc_event *sound)
{
	int status = -1;

	if (!fork())
		_exit(!!pmc_event_parse(&info, name, event, sizeof(*event)));
	wait(&status);
	if (WIFEXITED(status) && WEXITSTATUS(status))
		return REFUSED;
	return status || memcmp(event->encoding, sound->encoding,
				sizeof(sound->encoding)) ?
		       OTHER :
		       SAME;
}

static void flip_each(const char *table, const char *name)
{
	static char bytes[1 << 16];
	int copy = memfd_create("table", 0), outcomes[NR_OUTCOMES] = { 0 };
	ssize_t size = read(open(table, O_RDONLY), bytes, sizeof(bytes));
	struct pmc_event sound = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	setenv("PMC_TABLE", path, 1);
	if (size <= 0 || write(copy, bytes, size) != size ||
	    look_up(name, &sound) == REFUSED)
		errx(1, "cannot use %s", table);
	sound = *event;
	for (ssize_t at = 0; at < size; at++) {
		bytes[at] ^= 1 << at % 7;
		if (pwrite(copy, bytes, size, 0) != size)
			err(1, "pwrite");
		outcomes[look_up(name, &sound)]++;
		bytes[at] ^= 1 << at % 7;
	}
	printf("%d %d %d\n", outcomes[SAME], outcomes[REFUSED],
	       outcomes[OTHER]);
}

int main(int argc, char **argv)
{
	event = mmap(NULL, sizeof(*event), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc < 2 || pmc_device_info(pmc_device_open(), &info))
		errx(2, "usage: flipped [TABLE] EVENT, with the module loaded");
	if (argc > 2)
		flip_each(argv[1], argv[2]);
	else if (pmc_event_parse(&info, argv[1], event, sizeof(*event)))
		errx(1, "%s", pmc_error());
	else
		printf("%llx\n", event->encoding[0].config);
	return 0;
}
