// SPDX-License-Identifier: MIT
/*
 * pmc_getargs(), which fills in a control from the environment and the command
 * line.  Programs call it, and regions call it for the environment alone.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "core/error.h"
#include "handle/control.h"

#define PREFIX "--pmc-"

struct options {
	const char *values[NR_KEYS];
	bool help;
};

const char *pmc_help(void)
{
	return "Performance counters:\n"
	       "  --pmc-events=LIST   what to count, such as instructions:u,cycles; ';' begins\n"
	       "                      another set. 'pmcdev list' shows the names\n"
	       "  --pmc-metrics=LIST  metrics, such as ipc; their events are added\n"
	       "  --pmc-output=FILE   add the report to FILE, stdout or stderr; %h is the\n"
	       "                      host, %p the process, %r the rank and %j the job\n"
	       "  --pmc-format=NAME   text, csv or json; by default as the file's name ends\n"
	       "  --pmc-subtract      leave the cost of measuring out of the counts\n"
	       "  --pmc-serialize     let earlier instructions finish before each read\n"
	       "  --pmc-strict        treat a count that is not exact as a failure\n"
	       "  --pmc-file=FILE     read settings from lines such as 'events = cycles'\n"
	       "  --pmc-help          show this\n"
	       "Each is also a variable, as in PMC_EVENTS=LIST or PMC_STRICT=1. Options beat\n"
	       "variables, and each of the two beats the file that it names.\n";
}

/*
 * Parses the option at @args, where @left arguments remain.  Returns how many of
 * them it takes up, or a negative errno.
 */
static int take_option(struct options *options, char **args, int left)
{
	const char *name = args[0] + strlen(PREFIX);
	size_t length = strcspn(name, "=");
	int key = pmci_find_key(name, length);

	if (!strcmp(name, "help")) {
		options->help = true;
		return 1;
	}
	if (key < 0)
		return pmci_fail(
			EINVAL, "unknown option '%.64s'; --pmc-help lists them",
			args[0]);
	if (name[length] || pmci_settings[key].flag) {
		options->values[key] = name[length] ? name + length + 1 : "1";
		return 1;
	}
	if (left < 2 || (args[1][0] == '-' && args[1][1]))
		return pmci_fail(EINVAL, "%s has no value; write %s=VALUE",
				 args[0], args[0]);
	options->values[key] = args[1];
	return 2;
}

/*
 * Moves our options from @argv to @options.  Wrong ones are removed too, so that a
 * program that ignores the failure never sees them.
 */
static int take_options(struct options *options, int *argc, char **argv)
{
	int from = 1, to = 1, ret = 0;

	while (from < *argc && strcmp(argv[from], "--") != 0) {
		int taken;

		if (strncmp(argv[from], PREFIX, strlen(PREFIX)) != 0) {
			argv[to++] = argv[from++];
			continue;
		}
		taken = take_option(options, argv + from, *argc - from);
		if (taken < 0)
			ret = taken;
		from += taken < 0 ? 1 : taken;
	}
	while (from < *argc)
		argv[to++] = argv[from++];
	if (to < *argc) {
		argv[to] = NULL;
		*argc = to;
	}
	return ret;
}

/* A setuid or otherwise privileged program ignores its caller's environment. */
static int apply_variable(pmc_control_t *ctl, enum key key)
{
	const char *name = pmci_settings[key].variable;
	const char *value = secure_getenv(name);
	int ret = value && *value ? pmci_apply(ctl, key, value, name) : 0;

	/*
	 * The report is what tells the user of a wrong setting, so it needs
	 * somewhere to go even if that setting was to name the output.
	 */
	if (ret && (key == KEY_FILE || key == KEY_OUTPUT) && !*ctl->output)
		pmci_apply(ctl, KEY_OUTPUT, "stderr", name);
	return ret;
}

/* A privileged program must not open files that its caller names. */
static int apply_option(pmc_control_t *ctl, enum key key, const char *value)
{
	char option[32];

	snprintf(option, sizeof(option), PREFIX "%.16s",
		 pmci_settings[key].name);
	if ((key == KEY_FILE || key == KEY_OUTPUT) && getauxval(AT_SECURE))
		return pmci_fail(
			EPERM,
			"%s is refused in a setuid or otherwise privileged program; leave it out",
			option);
	return pmci_apply(ctl, key, value, option);
}

int pmc_getargs(pmc_control_t *ctl, int *argc, char **argv)
{
	struct options options = { 0 };
	int ret = argc && argv ? take_options(&options, argc, argv) : 0;

	/*
	 * Apply the other settings even after a failure, since they may name the
	 * output in which it is to be reported.
	 */
	pmc_control_init(ctl);
	pmci_control_keep_error(ctl, ret);
	for (int key = 0; key < NR_KEYS; key++)
		pmci_control_keep_error(ctl, apply_variable(ctl, key));
	for (int key = 0; key < NR_KEYS; key++)
		if (options.values[key])
			pmci_control_keep_error(
				ctl,
				apply_option(ctl, key, options.values[key]));
	if (!options.help)
		return pmci_control_check(ctl);
	fputs(pmc_help(), stdout);
	fflush(stdout);
	pmci_fail_literal(0, "--pmc-help was given, and the help is shown");
	return PMC_HELP_SHOWN;
}
