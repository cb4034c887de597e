// SPDX-License-Identifier: GPL-2.0
/*
 * Moving tasks, and taking CPUs away.
 *
 * On PREEMPT_RT, with or without the module, a task that is sent to a CPU just
 * as that comes or goes stays outside its mask, and affine_move_task() warns.
 * So there the two take turns, by a lock that ends with a killed holder.
 */
#include <sys/file.h>

#include "soak.h"

/* Fails for a CPU that can never be offline. */
static int open_switch(unsigned int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online",
		 cpu);
	return open(path, (geteuid() ? O_RDONLY : O_RDWR) | O_CLOEXEC);
}

/* A child may have the descriptor too, and would keep the lock. */
static void close_switch(int fd)
{
	if (fd < 0)
		return;
	flock(fd, LOCK_UN);
	close(fd);
}

bool move(pid_t tid, unsigned int cpu)
{
	int fd = soak.realtime ? open_switch(cpu) : -1;
	cpu_set_t set;
	bool moved;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	moved = (fd < 0 || !flock(fd, LOCK_SH | LOCK_NB)) &&
		!sched_setaffinity(tid, sizeof(set), &set);
	close_switch(fd);
	return moved;
}

void set_online(unsigned int cpu, bool online)
{
	int fd = open_switch(cpu);

	MUST(fd >= 0 && !flock(fd, LOCK_EX));
	CHECK(write(fd, online ? "1" : "0", 1) == 1,
	      "cannot take CPU %u %s: %m", cpu, online ? "online" : "offline");
	close_switch(fd);
}
