// SPDX-License-Identifier: GPL-2.0
/* pmcdev revoke: lets an administrator end leases, whoever holds them. */
#include <unistd.h>

#include "../lib/options.h"

static const struct command_line command_line = {
	.name = "pmcdev revoke",
	.usage = "LEASE...",
	.about =
		"Ends leases, by the ids that `pmcdev info` shows. The holders run on, and keep their counts so far, marked as revoked. It needs `CAP_SYS_ADMIN`.",
	.operands = COMPLETE_LEASE,
};

static uint64_t parse_id(const char *text)
{
	return parse_number("lease id", text, 1, UINT64_MAX);
}

int revoke_main(int argc, char **argv)
{
	char **ids = command_line_parse(&command_line, argc, argv);
	int fd, status = 0;

	if (!ids)
		die("no lease to revoke; give an id from 'pmcdev info'");
	/* Check every id first, so that a typing mistake revokes nothing. */
	for (char **id = ids; *id; id++)
		parse_id(*id);

	fd = must_open_device();
	for (char **id = ids; *id; id++)
		if (pmc_device_revoke(fd, parse_id(*id))) {
			complain("%s", pmc_error());
			status = EXIT_PMCDEV;
		}
	close(fd);
	return status;
}
