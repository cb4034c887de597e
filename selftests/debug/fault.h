/* SPDX-License-Identifier: GPL-2.0 */
/* Failing the module's allocations and user copies, one after another. */
#ifndef SELFTESTS_FAULT_H
#define SELFTESTS_FAULT_H

#include "lib/common.h"

#define FAULT_DIRECTORY "/sys/kernel/debug/"

struct faults {
	int fd;
	unsigned int nth; /* the one that is to fail in this round */
	bool last; /* there were fewer, so nothing failed */
};

static inline void fault_set(const char *kind, const char *name,
			     const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), FAULT_DIRECTORY "%s/%s", kind, name);
	MUST(write_text(path, value));
}

/* Only what has a module on its stack is counted, and may fail. */
static inline void faults_configure(void)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc",
					     "fail_usercopy" };

	for (size_t i = 0; i < LENGTH(kinds); i++) {
		fault_set(kinds[i], "verbose", "0");
		fault_set(kinds[i], "require-start", "0xffffffffa0000000");
		fault_set(kinds[i], "require-end", "0xffffffffff000000");
	}
	fault_set("failslab", "ignore-gfp-wait", "N");
	fault_set("fail_page_alloc", "ignore-gfp-wait", "N");
	fault_set("fail_page_alloc", "ignore-gfp-highmem", "N");
	fault_set("fail_page_alloc", "min-order", "0");
}

static inline struct faults faults_open(void)
{
	struct faults faults = {
		.fd = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC),
	};

	MUST(faults.fd >= 0);
	return faults;
}

static inline bool faults_next(struct faults *faults)
{
	if (!faults->last)
		return ++faults->nth;
	printf("# %u places to fail\n", faults->nth - 1);
	fflush(stdout);
	/* With none, the test would have shown nothing. */
	MUST(faults->nth > 1);
	close(faults->fd);
	return false;
}

static inline void faults_arm(const struct faults *faults)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", faults->nth);

	MUST(write(faults->fd, text, (size_t)length) == length);
}

/* Returns a system call's @result, or its negative errno. */
static inline long faults_disarm(struct faults *faults, long result)
{
	char left[16] = "";

	result = result == -1 ? -errno : result;
	MUST(pread(faults->fd, left, sizeof(left) - 1, 0) > 0);
	MUST(write(faults->fd, "0", 1) == 1);
	faults->last = left[0] != '0';
	return result;
}

/* The body makes one call through FAULTY(); the last round's is left alone. */
#define FOR_EACH_FAULT(faults) \
	for (struct faults(faults) = faults_open(); faults_next(&(faults));)

#define FAULTY(faults, call) \
	(faults_arm(&(faults)), faults_disarm(&(faults), (long)(call)))

/* For harness.h: success, or the error that the fault stands for. */
#define ASSERT_CLEAR(faults, result)                                \
	ASSERT_TRUE((result) >= 0 ||                                \
		    (!(faults).last &&                              \
		     ((result) == -ENOMEM || (result) == -EFAULT))) \
	TH_LOG("fault %u gave: %s", (faults).nth, strerror((int)-(result)))

#endif /* SELFTESTS_FAULT_H */
