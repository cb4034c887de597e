// SPDX-License-Identifier: GPL-2.0
/* pmcdev revoke: ends other people's leases. */
#include <unistd.h>

#include "../commands.h"
#include "../lib/common.h"
#include "../lib/options.h"

static const char usage[] =
	"Usage: pmcdev revoke LEASE...\n"
	"\n"
	"Ends leases, by the ids that 'pmcdev info' shows. Their holders keep the\n"
	"counts so far, marked as revoked. Needs CAP_SYS_ADMIN.\n";

static uint64_t parse_id(const char *text)
{
	return parse_number("lease id", text, 1, UINT64_MAX);
}

int revoke_main(int argc, char **argv)
{
	static const struct option longs[] = {
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int fd, status = 0;

	if (next_option(argc, argv, "+:h", longs) == 'h')
		exit_with_usage(usage);
	if (optind == argc)
		die("no lease to revoke; give an id from 'pmcdev info'");
	/* A slip of the finger revokes nothing. */
	for (int i = optind; i < argc; i++)
		parse_id(argv[i]);

	fd = must_open_device();
	for (int i = optind; i < argc; i++)
		if (pmc_device_revoke(fd, parse_id(argv[i]))) {
			complain("%s", pmc_error());
			status = EXIT_PMCDEV;
		}
	close(fd);
	return status;
}
