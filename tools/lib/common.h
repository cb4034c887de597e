/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every command starts from: failing and allocating, the values of options,
 * and opening the device.
 *
 * No command calls setlocale(), which is what keeps options and output the same in
 * every locale.
 */
#ifndef TOOLS_LIB_COMMON_H
#define TOOLS_LIB_COMMON_H

#include "device.h"
#include "parse.h"
#include "util.h"

/* How a report is to be written, as -x and -j choose. Zeros are a table. */
struct format {
	uint32_t kind; /* PMC_FORMAT_TEXT, _CSV or _JSON */
	char separator; /* of CSV */
};

/*
 * Returns the readable form of a C++ symbol, to free. Returns NULL for any other
 * @name, or if libstdc++ is not installed.
 */
char *demangled(const char *name);

#endif /* TOOLS_LIB_COMMON_H */
