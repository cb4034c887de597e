// SPDX-License-Identifier: GPL-2.0
/* The options of perf stat that pmcdev stat does not have, and what to do instead. */
#include "stat.h"

#define USE_PERF "use 'perf stat', which works beside a lease"

const struct refusal stat_refusals[] = {
	{ "-T --transaction",
	  "it is a list of events; 'pmcdev list transaction' shows this CPU's, for -e and -M" },
	{ "--smi-cost",
	  "it changes how the counters treat SMIs; count the SMIs with -e msr/smi/" },
	{ "--iostat",
	  "it maps PCIe ports to uncore units; give -e the events of uncore_iio, or " USE_PERF },
	{ "--record-tpebs",
	  "retirement latencies need PEBS, which a lease excludes; use 'perf stat' while there is none" },
	{ "--cputype",
	  "each event chooses its cores; write cpu_core/EVENT/ or cpu_atom/EVENT/" },
	{ "--percore-show-thread",
	  "no event is summed by core unless all are; use --per-core, or -A" },
	{ "--no-scale",
	  "an estimate is always scaled; -x and -j give the unscaled count as 'raw', and --no-multiplex allows no estimate" },
	{ "--no-big-num",
	  "the table is for people; use -x or -j, which have plain digits" },
	{ "--quiet", "the report is all that is printed; add -o /dev/null" },
	{ "--no-csv-summary",
	  "a summary's rows have the same columns as the others, and a note says what they are; leave it out" },
	{ "-b --bpf-prog",
	  "a lease counts no BPF program by itself; " USE_PERF },
	{ "--bpf-counters --bpf-attr-map",
	  "no BPF is needed to count many cgroups cheaply, nor to share counts with 'pmcdev watch'; leave it out" },
	{ "-g --group",
	  "put the events in braces, as in -e '{cycles,branches}'" },
	{ 0 },
};
