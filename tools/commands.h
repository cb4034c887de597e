/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands that are part of the program pmcdev. argv[0] is their name. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

int compare_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int info_main(int argc, char **argv);
int list_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int monitor_main(int argc, char **argv);
int revoke_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int top_main(int argc, char **argv);
int watch_main(int argc, char **argv);

#endif /* TOOLS_COMMANDS_H */
