/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the file that pmcdev record and perf record both write. */
#ifndef BENCH_RECORDING_H
#define BENCH_RECORDING_H

#include <linux/perf_event.h>

#include "../lib/common.h"

/* In the header of perf.data: where its records are, and their bytes. */
#define DATA_SECTION_AT 40

/* A lost sample would have cost less than a whole one, so allow none. */
static inline uint64_t count_samples(const char *path)
{
	FILE *file = fopen(path, "r");
	struct perf_event_header header;
	uint64_t data[2], samples = 0;

	MUST(file && !fseek(file, DATA_SECTION_AT, SEEK_SET) &&
	     fread(data, sizeof(data), 1, file) == 1);
	for (uint64_t at = 0; at < data[1]; at += header.size) {
		MUST(!fseek(file, data[0] + at, SEEK_SET) &&
		     fread(&header, sizeof(header), 1, file) == 1);
		MUST(header.size && header.type != PERF_RECORD_LOST);
		samples += header.type == PERF_RECORD_SAMPLE;
	}
	fclose(file);
	return samples;
}

#endif /* BENCH_RECORDING_H */
