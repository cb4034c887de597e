/* SPDX-License-Identifier: GPL-2.0 */
/* Leases by bare ioctls, so that the library cannot mask a module's fault. */
#ifndef SELFTESTS_LEASE_H
#define SELFTESTS_LEASE_H

#include <linux/pmc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>

#include "common.h"

#define MAX_TEST_EVENTS 24

/* A request under construction. */
struct ask {
	struct pmc_lease_request req;
	struct pmc_event events[MAX_TEST_EVENTS];
	uint64_t cpus;
};

struct record {
	struct pmc_row row;
	struct pmc_value values[MAX_TEST_EVENTS];
};

static inline int open_device(void)
{
	int fd = open(PMC_DEVICE, O_RDWR | O_CLOEXEC);

	MUST(fd >= 0);
	return fd;
}

/* 0, or a negative errno. */
static inline int call(int fd, unsigned long command, void *arg)
{
	return ioctl(fd, command, arg) ? -errno : 0;
}

static inline struct pmc_info query(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	int fd = open_device();

	MUST(!call(fd, PMC_IOC_INFO, &info));
	close(fd);
	return info;
}

static inline bool is_intel(void)
{
	return query().out_vendor == PMC_VENDOR_INTEL;
}

/* The general counters that a lease can have. */
static inline uint64_t general_counters(void)
{
	struct pmc_core_type type = query().out_types[0];

	return type.counters & ~type.firmware & PMC_ALL_GENERAL;
}

/* The mask of the @n'th of them. */
static inline uint64_t general_counter(unsigned int n)
{
	uint64_t left = general_counters();

	while (n--)
		left &= left - 1;
	return left & -left;
}

static inline void ask_init(struct ask *ask, uint32_t target, pid_t pid,
			    uint32_t flags)
{
	memset(ask, 0, sizeof(*ask));
	ask->req.size = sizeof(ask->req);
	ask->req.target = target;
	ask->req.pid = (uint32_t)pid;
	ask->req.flags = flags;
	ask->req.events = (uintptr_t)ask->events;
	ask->req.event_size = sizeof(ask->events[0]);
}

static inline void ask_cpus(struct ask *ask, uint64_t cpus)
{
	ask->cpus = cpus;
	ask->req.cpus = (uintptr_t)&ask->cpus;
	ask->req.cpus_size = sizeof(ask->cpus);
}

static inline struct pmc_event *ask_event(struct ask *ask, const char *name,
					  uint64_t config, uint64_t counters)
{
	struct pmc_event *event = &ask->events[ask->req.nr_events++];

	snprintf(event->name, sizeof(event->name), "%s", name);
	event->flags = PMC_EVENT_USER;
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++) {
		event->encoding[t].config = config;
		event->encoding[t].counters = counters;
	}
	return event;
}

/* Both vendors call it 0xc0. */
static inline struct pmc_event *ask_instructions_on(struct ask *ask,
						    uint64_t counters)
{
	return ask_event(ask, "instructions:u", 0xc0, counters);
}

static inline struct pmc_event *ask_instructions(struct ask *ask)
{
	return ask_instructions_on(ask, PMC_ALL_GENERAL | PMC_FIXED(0));
}

static inline struct pmc_event *ask_branches(struct ask *ask)
{
	return ask_event(ask, "branches:u", is_intel() ? 0xc4 : 0xc2,
			 PMC_ALL_GENERAL);
}

/* The lease's descriptor, or a negative errno. */
static inline int ask_try(struct ask *ask)
{
	int fd = open_device(), err = call(fd, PMC_IOC_LEASE, &ask->req);

	if (err)
		close(fd);
	return err ? err : fd;
}

static inline int ask_grant(struct ask *ask)
{
	int fd = ask_try(ask);

	if (fd < 0)
		fprintf(stderr, "# refused: %s, reason %u\n", strerror(-fd),
			ask->req.out_reason);
	MUST(fd >= 0);
	return fd;
}

/* The commonest lease: user instructions, and nothing else. */
static inline int lease_instructions(uint32_t target, pid_t pid, uint32_t flags)
{
	struct ask ask;

	ask_init(&ask, target, pid, flags);
	ask.req.max_exited = 1024;
	ask_instructions(&ask);
	return ask_grant(&ask);
}

static inline int lease_self(void)
{
	return lease_instructions(PMC_TARGET_THREAD, 0, PMC_LEASE_START);
}

/* The id of the lease that was granted last; @fd is any file of the device. */
static inline uint64_t newest_lease(int fd)
{
	struct pmc_lease_info leases[16];
	struct pmc_list_request req = { .size = sizeof(req),
					.leases = (uintptr_t)leases,
					.capacity = LENGTH(leases) };

	MUST(!call(fd, PMC_IOC_LIST, &req));
	MUST(req.out_nr_leases && req.out_nr_leases <= req.capacity);
	return leases[req.out_nr_leases - 1].id;
}

static inline void ask_view(struct ask *ask, uint64_t id, uint32_t flags)
{
	ask->req = (struct pmc_lease_request){ .size = sizeof(ask->req),
					       .flags = flags,
					       .target = PMC_TARGET_VIEW,
					       .viewed = id,
					       .max_exited = 1024 };
}

/* A view of @fd, which is the newest lease. */
static inline int lease_view(int fd, uint32_t flags)
{
	struct ask ask;

	ask_view(&ask, newest_lease(fd), flags);
	return ask_grant(&ask);
}

static inline struct pmc_read_request read_request(uint32_t scope, void *buffer,
						   size_t size)
{
	return (struct pmc_read_request){
		.size = sizeof(struct pmc_read_request),
		.scope = scope,
		.row_size = sizeof(struct pmc_row),
		.value_size = sizeof(struct pmc_value),
		.buffer = (uintptr_t)buffer,
		.buffer_size = (uint32_t)size,
	};
}

static inline struct record read_record(int fd, uint32_t scope)
{
	struct record record = {};
	struct pmc_read_request req = read_request(scope, &record,
						   sizeof(record));

	MUST(!call(fd, PMC_IOC_READ, &req));
	return record;
}

/* The total of the first event. */
static inline uint64_t total(int fd)
{
	return read_record(fd, PMC_READ_TOTAL).values[0].count;
}

/* Counts a loop under the stopped lease @fd, by the same path every time. */
static __attribute__((noinline, unused)) uint64_t count_loop(int fd,
							     unsigned long n)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	spin(n);
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

/* Counts a child from its exec of @path, which follows a loop of @before. */
static inline struct record count_exec(const char *path, unsigned long before,
				       uint32_t flags)
{
	pid_t pid = spawn();
	struct record record;
	int fd;

	if (!pid) {
		/* Else the loader's path varies with the addresses. */
		personality(ADDR_NO_RANDOMIZE);
		raise(SIGSTOP);
		spin(before);
		execl(path, "true", NULL);
		_exit(127);
	}
	MUST(waitpid(pid, NULL, WUNTRACED) == pid);
	fd = lease_instructions(PMC_TARGET_PROCESS, pid,
				flags | PMC_LEASE_ON_EXEC);
	kill(pid, SIGCONT);
	MUST(!reap(pid));
	record = read_record(fd, PMC_READ_TOTAL);
	close(fd);
	return record;
}

static inline uint32_t status_of(int fd)
{
	return read_record(fd, PMC_READ_TOTAL).row.status;
}

/* The rows of a lease with one event; the first is the total. */
struct rows {
	struct one_event_row {
		struct pmc_row row;
		struct pmc_value value;
	} *at;
	unsigned int nr;
	uint64_t lost;
};

/* Valid until the next call. */
static inline struct rows read_rows(int fd)
{
	static struct one_event_row buffer[8192];
	struct pmc_read_request req = read_request(PMC_READ_ROWS, buffer,
						   sizeof(buffer));

	MUST(!call(fd, PMC_IOC_READ, &req));
	return (struct rows){ buffer, req.out_nr_records, req.out_lost };
}

static inline struct one_event_row *find_row(struct rows rows, pid_t tid)
{
	for (unsigned int i = 1; i < rows.nr; i++)
		if (rows.at[i].row.tid == (uint32_t)tid)
			return &rows.at[i];
	return NULL;
}

/* NULL with errno set. */
static inline const volatile struct pmc_page *map_page(int fd)
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

static inline __attribute__((always_inline)) uint64_t rdpmc(uint32_t index)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc"
			 : "=a"(low), "=d"(high)
			 : "c"(index)
			 : "memory");
	return (uint64_t)high << 32 | low;
}

static inline uint64_t page_count(const volatile struct pmc_page *page,
				  unsigned int event)
{
	const volatile struct pmc_slot *slot = &page->slots[event];
	uint32_t sequence;
	uint64_t count;

	do {
		sequence = page->sequence;
		count = (rdpmc(slot->index) - slot->start) & slot->mask;
		count += slot->offset;
	} while (page->sequence != sequence);
	return count;
}

/* A value in /proc/<pid>/pmc's @text, or -1 if it has no such line. */
static inline int64_t proc_value(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (; text && *text; text = strchr(text, '\n') + 1)
		if (!strncmp(text, name, length) && text[length] == ' ')
			return strtoll(text + length + 1, NULL, 10);
	return -1;
}

static inline const char *proc_pmc(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/pmc", pid);
	return read_text(path);
}

#define PARAMETER(name) "/sys/module/pmcdev/parameters/" name

#endif /* SELFTESTS_LEASE_H */
