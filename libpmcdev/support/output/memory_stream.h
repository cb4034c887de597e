/* SPDX-License-Identifier: MIT */
/* A stream that writes to a growing string. */
#ifndef PMCDEV_SUPPORT_OUTPUT_MEMORY_STREAM_H
#define PMCDEV_SUPPORT_OUTPUT_MEMORY_STREAM_H

#include <stdbool.h>
#include <stdio.h>

/*
 * As open_memstream(), but it cannot seek.  Use this instead: when memory is short,
 * glibc's drops bytes, and neither ferror() nor fclose() says so.
 *
 * Returns NULL if memory is short.  After each fflush() and after fclose(), *@bytes
 * is a string of *@size bytes.  The caller frees it, after a failure too.
 */
FILE *pmcs_open_memory(char **bytes, size_t *size);
/* Closes the stream.  Returns false if anything that was written to it is lost. */
bool pmcs_close_memory(FILE *stream);

#endif /* PMCDEV_SUPPORT_OUTPUT_MEMORY_STREAM_H */
