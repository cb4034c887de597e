// SPDX-License-Identifier: GPL-2.0
/* Keeps a series for each CPU, and notices CPUs that come online. */
#include "export.h"

struct scope cpu_scope = { .name = "cpu", .subject = "on a CPU" };

void cpus_add_gains(struct records *gains)
{
	for (size_t i = 0; i < gains->count; i++) {
		const struct record *gain = records_at(gains, i);
		int cpu = gain->row.cpu;
		struct series *series = series_find(&cpu_scope, cpu, "");

		series = series ?: series_new(&cpu_scope, cpu, "");
		series_add(&cpu_scope, series, gains, gain);
		/*
		 * An offline CPU has no socket, and labels must not change, so it
		 * stays hidden until it has one.
		 */
		if (!series->labels && socket_of_cpu(SYSFS, cpu) >= 0)
			series_label(series, "cpu=\"%d\",socket=\"%d\"", cpu,
				     socket_of_cpu(SYSFS, cpu));
		series->hidden = !series->labels;
	}
}

bool cpus_came_online(void)
{
	static const char path[] = SYSFS "/devices/system/cpu/online";
	static struct cpu_list before;
	struct cpu_list now = { 0 };
	bool come = false;
	char list[4096];

	if (!pmcs_read_line(path, list, sizeof(list)))
		die("cannot read %s; mount sysfs", path);
	parse_cpus(path, list, &now);
	for (size_t i = 0; i < sizeof(now.bits); i++)
		come |= now.bits[i] & ~before.bits[i];
	before = now;
	return come;
}
