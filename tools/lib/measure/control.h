/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --control, by which another program, or the command itself, turns counting on and
 * off. It speaks as perf does: a command is a line, and each gets an answer.
 */
#ifndef TOOLS_LIB_MEASURE_CONTROL_H
#define TOOLS_LIB_MEASURE_CONTROL_H

#include "../options.h"

/* All zeros is none. */
struct control {
	bool is_open;
	int commands, answers; /* descriptors; the second may be -1 */
	char line[64]; /* what has come of the next command */
	size_t length;
};

/* clang-format off */
#define CONTROL_OPTION(to)						\
	{ 0, "control", "HOW",						\
	  "Take the commands `enable`, `disable`, `stop` and `ping` from `fifo:CTL[,ACK]` or `fd:CTL[,ACK]`, and answer each on ACK. With `-D -1`, begin disabled", \
	  OPT_CALL_WITH(control_open, &(to)) }
/* clang-format on */

/* Opens what the option's value names, or dies. */
void control_open(void *control, const char *how);
/* Parses the value of -D, where -1 is NEVER: only a command starts the counting. */
uint64_t parse_delay(const char *text);
/* Call it after the last option. It dies if nothing would ever start the counting. */
void control_check(const struct control *control, uint64_t delay);

enum order {
	ORDER_NONE, /* no whole command has come yet */
	ORDER_ENABLE,
	ORDER_DISABLE,
	ORDER_STOP,
	ORDER_PING,
};

/*
 * Reads a byte from @control->commands, which must be readable. If that ends a
 * command, the caller obeys it and calls control_answer(). When the other side has
 * gone, this clears @control->is_open.
 */
enum order control_read(struct control *control);
void control_answer(const struct control *control);

#endif /* TOOLS_LIB_MEASURE_CONTROL_H */
