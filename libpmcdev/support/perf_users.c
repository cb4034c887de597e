// SPDX-License-Identifier: MIT
/* Reads from /proc/pmc who is using perf.  perf_users.h describes each call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/perf_users.h"
#include "support/words.h"

#define MAX_NAMED 6

/* What follows @start in @line; NULL if it begins otherwise. */
static char *after(char *line, const char *start)
{
	return strncmp(line, start, strlen(start)) ? NULL :
						     line + strlen(start);
}

/* Decodes octal escapes such as \040 in place, and cuts off the newline. */
static char *unescape(char *word)
{
	char *to = word;

	for (const char *from = word; *from && *from != '\n'; from++) {
		if (*from != '\\' || strspn(from + 1, "01234567") < 3) {
			*to++ = *from;
			continue;
		}
		*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
			       (from[3] - '0'));
		from += 3;
	}
	*to = '\0';
	return word;
}

unsigned int pmcs_perf_users(char *text, size_t size)
{
	FILE *file = fopen("/proc/pmc", "re");
	unsigned int users = 0, named = 0;
	char line[256], *rest, *comm;

	*text = '\0';
	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		if ((rest = after(line, "perf_users ")))
			users = strtoul(rest, NULL, 10);
		rest = after(line, "perf pid=");
		comm = rest ? strstr(rest, " comm=") : NULL;
		if (comm && named < MAX_NAMED)
			pmcs_append(text, size, "%spid %lu (%s)",
				    named++ ? ", " : "",
				    strtoul(rest, NULL, 10),
				    unescape(after(comm, " comm=")));
	}
	fclose(file);
	if (named && users > named)
		pmcs_append(text, size, " and %u more", users - named);
	else if (users > named)
		pmcs_append(text, size,
			    "%u process%s that this user cannot see", users,
			    users == 1 ? "" : "es");
	return users;
}

/* Reads the masks that follow @key in @line, as in " counters=0x8,0x0". */
static void read_masks(char *line, const char *key, __u64 *masks)
{
	char *at = strstr(line, key);

	if (!at)
		return;
	at += strlen(key);
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		masks[type] = strtoull(at, &at, 16);
		if (*at++ != ',')
			break;
	}
}

bool pmcs_perf_lease(struct pmcs_perf_lease *lease)
{
	FILE *file = fopen("/proc/pmc", "re");
	char line[256], *rest = NULL;

	*lease = (struct pmcs_perf_lease){ 0 };
	if (!file)
		return false;
	while (!rest && fgets(line, sizeof(line), file))
		rest = after(line, "perf_lease events=");
	fclose(file);
	if (!rest)
		return false;
	lease->nr_events = strtoul(rest, NULL, 10);
	read_masks(rest, " counters=", lease->counters);
	read_masks(rest, " watchdog=", lease->watchdog);
	return true;
}
