/* SPDX-License-Identifier: GPL-2.0 */
/* The name by which pmcdev monitor includes wait.h. */
#ifndef TOOLS_LIB_WATCH_H
#define TOOLS_LIB_WATCH_H

#include "wait.h"

#endif /* TOOLS_LIB_WATCH_H */
