/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands' command lines have in common. Bad input is fatal. */
#ifndef TOOLS_LIB_OPTIONS_H
#define TOOLS_LIB_OPTIONS_H

#include "common.h"

/* For --help. */
_Noreturn void exit_with_usage(const char *usage);
/* Call it after the last next_option(). */
void refuse_operands(int argc, char **argv);
/* parse_duration(), refusing zero. */
uint64_t parse_nonzero_duration(const char *what, const char *text);
/* The same for how often something is done, as with -I: at least 100us. */
uint64_t parse_interval(const char *what, const char *text);

#endif /* TOOLS_LIB_OPTIONS_H */
