/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands that are programs of their own, pmcdev-NAME. */
#ifndef TOOLS_LIB_PROGRAMS_H
#define TOOLS_LIB_PROGRAMS_H

/* Returns where that program would be, to free; or NULL, with errno, without /proc. */
char *program_path(const char *subcommand);

/*
 * From now on, the first name that needs the vendor's table has it imported, if it is
 * missing or out of date.
 */
void import_on_demand(void);

#endif /* TOOLS_LIB_PROGRAMS_H */
