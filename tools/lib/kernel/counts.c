// SPDX-License-Identifier: GPL-2.0
/*
 * Opens one of perf's events for each task, CPU or pair of a cgroup and a CPU, and
 * adds them up. counts.h describes each call.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "../measure/records.h"
#include "../wait.h"
#include "counts.h"
#include "names.h"
#include "perf_event.h"

#define BOTH_MODES (PMC_EVENT_USER | PMC_EVENT_KERNEL)

struct file {
	int fd;
	size_t row; /* TOTAL_ROW if it has none of its own */
	bool in_total; /* false if another file has the same events too */
	bool is_cpus; /* it counts a CPU all the time, whatever runs there */
};

struct sum {
	uint64_t count, before; /* at the last read, and at the one before */
	bool has_gap; /* a CPU went offline, which stops its events for good */
};

struct kernel_files {
	struct perf_event_attr attr;
	/* The rest is of one run. */
	struct file *at;
	size_t count;
	const char *why; /* some file could not be opened or read */
	struct sum *rows;
	size_t nr_rows;
	struct stopwatch enabled;
};

static bool is_denial(int error)
{
	return error == EACCES || error == EPERM;
}

static const char *why_refused(int error, bool of_cgroup)
{
	if (is_denial(error))
		return "perf_event_open needs more privilege for it; run as root or with CAP_PERFMON, or lower kernel.perf_event_paranoid";
	if (error == ENOENT && of_cgroup)
		return "the cgroup lacks the perf_event controller; unmount that from cgroup v1, and enable any controller in the root's cgroup.subtree_control, as systemd does";
	if (error == EMFILE)
		return "each thread or CPU takes a file descriptor, and there are too few; raise 'ulimit -n'";
	return "perf_event_open refuses it; see dmesg, or try a newer kernel";
}

/* Returns the errno of counting our own process in @mode, or 0. */
static int try_mode(struct kernel_count *count, uint32_t mode)
{
	struct perf_event_attr *attr = &count->files->attr;
	int fd;

	count->mode = mode;
	attr->exclude_user = !(mode & PMC_EVENT_USER);
	attr->exclude_kernel = !(mode & PMC_EVENT_KERNEL);
	/* To close a tracepoint takes a grace period, so those are not tried. */
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return 0;
	fd = open_perf_event(attr, 0, -1, -1);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static const char *prepare(struct kernel_count *count, uint32_t mode)
{
	struct pmu_event event;
	const char *why = kernel_event_encode(count->name, &event,
					      &count->unit);
	int error;

	if (why)
		return why;
	count->files->attr = (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event.type,
		.config = event.config[0],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = 1,
	};
	error = try_mode(count, count->mode);
	if (is_denial(error) && !mode && event.type == PERF_TYPE_SOFTWARE)
		error = try_mode(count, PMC_EVENT_USER);
	return error ? why_refused(error, false) : NULL;
}

size_t kernel_counts_add(struct kernel_counts *counts, const char *name,
			 uint32_t mode, const char *filter)
{
	struct kernel_count *count;

	counts->at = must_realloc(counts->at, counts->count + 1,
				  sizeof(*count));
	count = &counts->at[counts->count];
	*count = (struct kernel_count){
		.mode = mode ?: BOTH_MODES,
		.filter = filter,
		.files = must_calloc(1, sizeof(*count->files)),
	};
	pmcs_append(count->name, sizeof(count->name), "%s", name);
	count->why = prepare(count, mode);
	return counts->count++;
}

void kernel_counts_free(struct kernel_counts *counts)
{
	kernel_counts_close(counts);
	for (size_t i = 0; i < counts->count; i++)
		free(counts->at[i].files);
	free(counts->at);
	*counts = (struct kernel_counts){ 0 };
}

/*
 * Adds @file, whose descriptor is what perf_event_open() returned. A thread that has
 * exited, or a CPU that is offline, has nothing to count.
 */
static void add_file(struct kernel_count *count, struct file file)
{
	struct kernel_files *files = count->files;

	if (file.fd < 0) {
		if (errno != ESRCH && errno != ENODEV)
			files->why = why_refused(errno,
						 file.row && !file.is_cpus);
		return;
	}
	if (count->filter &&
	    ioctl(file.fd, PERF_EVENT_IOC_SET_FILTER, count->filter))
		die("the kernel refuses the filter '%s' for %s; use the fields in that tracepoint's file 'format', as in 'fd == 1'",
		    count->filter, count->name);
	files->at = must_realloc(files->at, files->count + 1, sizeof(file));
	files->at[files->count++] = file;
	files->nr_rows = MAX(files->nr_rows, file.row + 1);
}

static void open_task(struct kernel_count *count, pid_t task)
{
	add_file(count, (struct file){ open_perf_event(&count->files->attr,
						       task, -1, -1),
				       .in_total = true });
}

/* The threads are listed first, as one that starts later inherits the event. */
static void open_threads(struct kernel_count *count, uint32_t pid)
{
	char *path = must_format("/proc/%u/task", pid);
	struct dirent **threads = NULL;
	int nr_threads = scandir(path, &threads, NULL, NULL);

	if (nr_threads < 0)
		count->files->why = "its threads cannot be listed; mount /proc";
	for (int i = 0; i < nr_threads; i++) {
		if (pmcs_is_digit(threads[i]->d_name[0]))
			open_task(count,
				  (pid_t)strtol(threads[i]->d_name, NULL, 10));
		free(threads[i]);
	}
	free((void *)threads);
	free(path);
}

static void open_tasks(struct kernel_count *count,
		       const struct kernel_target *where)
{
	const struct target *target = where->target;

	if (target->kind == PMC_TARGET_PROCESS && target->no_inherit) {
		count->files->why =
			"perf_event_open follows a process's children with its threads; leave out --no-inherit";
		return;
	}
	count->files->attr.inherit = !target->no_inherit;
	if (!target->nr_pids)
		open_task(count, where->child);
	for (size_t i = 0; i < target->nr_pids; i++)
		if (target->kind == PMC_TARGET_PROCESS)
			open_threads(count, target->pids[i]);
		else
			open_task(count, (pid_t)target->pids[i]);
}

static void open_cpus(struct kernel_count *count,
		      const struct kernel_target *where,
		      const struct cpu_list *cpus)
{
	for_each_cpu(cpu, cpus) {
		struct file file = { .in_total = true, .is_cpus = true };

		if (where->row_of_cpu)
			file.row = where->row_of_cpu(where->context, cpu);
		file.fd = open_perf_event(&count->files->attr, -1, cpu, -1);
		add_file(count, file);
	}
}

/* perf counts the cgroups below one too, so only the outermost make up the total. */
static void open_cgroup(struct kernel_count *count,
			const struct cgroup_choice *cgroups, size_t index,
			const struct cpu_list *cpus)
{
	int directory = cgroup_open(cgroups->at[index].path);

	if (directory < 0) {
		count->files->why = "a cgroup has gone; name those that remain";
		return;
	}
	for_each_cpu(cpu, cpus)
		add_file(count,
			 (struct file){ open_cgroup_event(&count->files->attr,
							  directory, cpu),
					.row = index + 1,
					.in_total = cgroups->at[index].parent ==
						    NO_CGROUP });
	close(directory);
}

static void open_count(struct kernel_count *count,
		       const struct kernel_target *where)
{
	const struct cgroup_choice *cgroups = &where->target->cgroups;
	struct kernel_files *files = count->files;
	struct cpu_list cpus;

	if (target_is_machine_wide(where->target)) {
		target_list_cpus(where->target, &cpus);
		if (!cgroups->count)
			open_cpus(count, where, &cpus);
		for (size_t i = 0; !files->why && i < cgroups->count; i++)
			open_cgroup(count, cgroups, i, &cpus);
	} else {
		open_tasks(count, where);
	}
	files->nr_rows = MAX(files->nr_rows, 1);
	files->rows = must_calloc(files->nr_rows, sizeof(*files->rows));
}

void kernel_counts_open(struct kernel_counts *counts,
			const struct kernel_target *where)
{
	counts->awaits_exec = target_is_command(where->target) &&
			      !where->is_delayed;
	for (size_t i = 0; i < counts->count; i++) {
		counts->at[i].files->attr.enable_on_exec = counts->awaits_exec;
		if (!counts->at[i].why)
			open_count(&counts->at[i], where);
	}
}

static void enable_files(struct kernel_files *files, bool on)
{
	stopwatch_set(&files->enabled, false);
	for (size_t i = 0; i < files->count; i++)
		ioctl(files->at[i].fd,
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	stopwatch_set(&files->enabled, on);
}

void kernel_counts_enable(struct kernel_counts *counts, bool on)
{
	for (size_t i = 0; !(on && counts->awaits_exec) && i < counts->count;
	     i++)
		enable_files(counts->at[i].files, on);
	counts->awaits_exec = false;
}

static void add_to_sum(struct sum *sum, uint64_t count, bool has_gap)
{
	sum->count += count;
	sum->has_gap |= has_gap;
}

static void read_files(struct kernel_files *files)
{
	uint64_t expected = stopwatch_time(&files->enabled);

	for (size_t i = 0; i < files->nr_rows; i++)
		files->rows[i] = (struct sum){ .before = files->rows[i].count };
	for (size_t i = 0; i < files->count; i++) {
		const struct file *file = &files->at[i];
		struct {
			uint64_t count, enabled;
		} now;
		bool has_gap;

		if (read(file->fd, &now, sizeof(now)) != sizeof(now)) {
			files->why = "perf_event_open gave no count for it";
			return;
		}
		has_gap = file->is_cpus &&
			  perf_clock_stood_still(now.enabled, expected);
		if (file->in_total)
			add_to_sum(&files->rows[TOTAL_ROW], now.count, has_gap);
		if (file->row != TOTAL_ROW)
			add_to_sum(&files->rows[file->row], now.count, has_gap);
	}
}

void kernel_counts_read(struct kernel_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++)
		read_files(counts->at[i].files);
}

void kernel_counts_close(struct kernel_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++) {
		struct kernel_files *files = counts->at[i].files;

		for (size_t at = 0; at < files->count; at++)
			close(files->at[at].fd);
		free(files->at);
		free(files->rows);
		*files = (struct kernel_files){ .attr = files->attr };
	}
}

struct pmc_result kernel_counts_result(const struct kernel_counts *counts,
				       size_t index, size_t row, bool is_whole)
{
	const struct kernel_count *count = &counts->at[index];
	const struct kernel_files *files = count->files;
	const char *why = count->why ?: files->why;
	const struct sum *sum;

	if (!why && row == TASK_ROW)
		why = "perf_event_open gives it only for the total";
	else if (!why && row >= files->nr_rows)
		why = "the CPU was offline; measure again";
	if (why)
		return result_not_counted(why);
	sum = &files->rows[row];
	return result_of_count(sum->count - (is_whole ? 0 : sum->before),
			       sum->has_gap ? PMC_STATUS_INCOMPLETE : 0);
}
