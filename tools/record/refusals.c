// SPDX-License-Identifier: GPL-2.0
/* The options of perf record that pmcdev record does not have, and what to do instead. */
#include "record.h"

#define USE_PERF "use 'perf record', which works beside a lease"
#define USE_PERF_ALONE \
	"which a lease excludes; use 'perf record' while there is none"

const struct refusal record_refusals[] = {
	{ "-b --branch-any -j --branch-filter",
	  "it needs branch records, " USE_PERF_ALONE },
	{ "-d --data -W --weight --phys-data --data-page-size --transaction",
	  "it needs precise sampling, " USE_PERF_ALONE },
	{ "-S --snapshot --aux-sample",
	  "it is for hardware tracing; " USE_PERF },
	{ "-R --raw-samples --filter --exclude-perf --off-cpu --setup-filter",
	  "it is for tracepoints and BPF; 'pmcdev stat' counts tracepoints, and to sample them " USE_PERF },
	{ "-I --intr-regs --user-regs --code-page-size",
	  "a sample has only its place and, with -g, its callers; " USE_PERF },
	{ "--switch-events --namespaces",
	  "a recording has only samples, tasks and mappings; " USE_PERF },
	{ "--all-cgroups",
	  "a sample does not name its cgroup; record one with -G, or rank them with 'pmcdev top --per-cgroup'" },
	{ "--kernel-callchains --user-callchains",
	  "a chain has the modes of its event; give that :u or :k" },
	{ "-n --no-samples -s --stat --running-time",
	  "for counts by thread, use 'pmcdev stat --per-thread'; for samples by thread, 'pmcdev report -s thread'" },
	{ "-u --uid",
	  "give -G the user's slice, as in user-1000.slice, or -p $(pgrep -d, -u USER)" },
	{ "--per-thread",
	  "rings are always by CPU; use -t, with -i if need be" },
	{ "--overwrite --tail-synthesize --switch-output --switch-output-event --switch-max-files",
	  "a run is one file; record in a loop with --duration and --timestamp-filename" },
	{ "-z --compression-level",
	  "a recording holds no stack memory, and so is small; compress it afterwards, and give 'pmcdev report -i -' the output of zcat" },
	{ "--aio --affinity --threads --mmap-flush --no-buffering",
	  "one thread empties the rings, four times a second at least; if samples are lost, give a larger -m" },
	{ "--synth --num-thread-synthesize --proc-map-timeout",
	  "running tasks are always described in full; leave it out, and narrow the target with -p or -G" },
	{ "--kcore --vmlinux",
	  "the kernel's names come from /proc/kallsyms, and are kept in ~/.debug; leave it out" },
	{ "--debuginfod",
	  "nothing is fetched; get debug files with debuginfod-find, and give 'pmcdev report' --debug-dir" },
	{ "--buildid-all",
	  "every mapping has its build id, but only sampled binaries are copied; copy others with 'perf buildid-cache -a'" },
	{ "--timestamp-boundary",
	  "'pmcdev script' shows the times of the first and last samples; leave it out" },
	{ 0 },
};
