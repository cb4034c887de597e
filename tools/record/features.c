// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the sections at the end of a perf.data file, which perf calls features:
 * the build ids, the host and the events.
 */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../lib/print.h"
#include "record.h"

/* A bit in the header of a build id, which says that its size is given. */
#define MISC_BUILD_ID_SIZE (1U << 15)

/* perf's numbers. The sections come in this order. */
enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_CPU_NAME = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENTS = 12,
};

static const enum feature features[] = {
	FEATURE_BUILD_ID, FEATURE_HOSTNAME,	FEATURE_OS_RELEASE,
	FEATURE_VERSION,  FEATURE_ARCH,		FEATURE_NR_CPUS,
	FEATURE_CPU_NAME, FEATURE_COMMAND_LINE, FEATURE_EVENTS,
};

static void put_number(FILE *out, uint32_t number)
{
	fwrite(&number, sizeof(number), 1, out);
}

static void put_padded(FILE *out, const char *text, size_t size)
{
	fputs(text, out);
	for (size_t i = strlen(text); i < size; i++)
		fputc('\0', out);
}

static void put_string(FILE *out, const char *text)
{
	size_t size = round_to_words(strlen(text) + 1);

	put_number(out, size);
	put_padded(out, text, size);
}

static void put_build_id(FILE *out, const struct binary *binary)
{
	const char *path = strcmp(binary->path, KERNEL_MAP) ? binary->path :
							      KERNEL_PATH;
	size_t size = round_to_words(strlen(path) + 1);
	struct {
		struct perf_event_header header;
		uint32_t pid;
		uint8_t bytes[BUILD_ID_SIZE];
		uint32_t size;
	} record = {
		.header.misc = binary->mode | MISC_BUILD_ID_SIZE,
		.header.size = sizeof(record) + size,
		.pid = KERNEL_PID, /* the host, not a guest */
		.size = binary->identity.build_id.size,
	};

	/* If the vDSO were listed, perf would look for it only in its own cache. */
	if (!binary->has_build_id || !strcmp(path, VDSO_PATH))
		return;
	memcpy(record.bytes, binary->identity.build_id.bytes, BUILD_ID_SIZE);
	fwrite(&record, sizeof(record), 1, out);
	put_padded(out, path, size);
}

static void put_command_line(FILE *out, char **argv)
{
	uint32_t count = 0;

	while (argv[count])
		count++;
	put_number(out, 1 + count);
	put_string(out, "pmcdev");
	while (*argv)
		put_string(out, *argv++);
}

static void put_events(FILE *out, const struct prologue *prologue)
{
	put_number(out, prologue->summary.nr_events);
	put_number(out, sizeof(prologue->attrs->attr));
	for (uint32_t i = 0; i < prologue->summary.nr_events; i++) {
		fwrite(prologue->attrs[i].attr, sizeof(prologue->attrs->attr),
		       1, out);
		put_number(out, 1);
		put_string(out, prologue->events[i].name);
		fwrite(&prologue->ids[i], sizeof(*prologue->ids), 1, out);
	}
}

static void put_feature(FILE *out, enum feature feature,
			const struct writer *writer, char **argv)
{
	char name[PMCS_CPU_NAME_SIZE];
	struct utsname host;

	uname(&host);
	switch (feature) {
	case FEATURE_BUILD_ID:
		for (size_t i = 0; i < writer->binaries.count; i++)
			put_build_id(out, writer->binaries.values[i]);
		break;
	case FEATURE_HOSTNAME:
		put_string(out, host.nodename);
		break;
	case FEATURE_OS_RELEASE:
		put_string(out, host.release);
		break;
	case FEATURE_VERSION:
		put_string(out, "pmcdev " PMCDEV_VERSION);
		break;
	case FEATURE_ARCH:
		put_string(out, host.machine);
		break;
	case FEATURE_NR_CPUS:
		put_number(out, sysconf(_SC_NPROCESSORS_CONF));
		put_number(out, sysconf(_SC_NPROCESSORS_ONLN));
		break;
	case FEATURE_CPU_NAME:
		put_string(out, pmcs_cpu_name(name));
		break;
	case FEATURE_COMMAND_LINE:
		put_command_line(out, argv);
		break;
	case FEATURE_EVENTS:
		put_events(out, &writer->prologue);
		break;
	}
}

static size_t size_so_far(FILE *out, const size_t *size)
{
	must_flush(out);
	return *size;
}

char *features_build(const struct writer *writer, char **argv, uint64_t *mask,
		     size_t *size)
{
	const struct section *data = &writer->prologue.header.data;
	struct section index[ARRAY_SIZE(features)] = { 0 };
	char *bytes;
	FILE *out = must_open_text(&bytes, size);

	*mask = 0;
	fwrite(index, sizeof(index), 1, out);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t start = size_so_far(out, size), end;

		put_feature(out, features[i], writer, argv);
		end = size_so_far(out, size);
		put_padded(out, "", round_to_words(end) - end);
		index[i].offset = data->offset + data->size + start;
		index[i].size = end - start;
		*mask |= 1ULL << features[i];
	}
	must_close_text(out);
	return memcpy(bytes, index, sizeof(index));
}
