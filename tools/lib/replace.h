/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces the file of an earlier result, so that a failure leaves it as it was. */
#ifndef TOOLS_LIB_REPLACE_H
#define TOOLS_LIB_REPLACE_H

#include <stdbool.h>
#include <stddef.h>

/* Makes @text the contents of @path, or returns false with errno set. */
bool replace_file(const char *path, const char *text, size_t size);
/*
 * Does the same through @fd, which has @path open for writing. Afterwards @fd is at
 * the end of the new text, and has the file_lock() of the file that holds it.
 */
bool replace_open_file(int fd, const char *path, const char *text, size_t size);

#endif /* TOOLS_LIB_REPLACE_H */
