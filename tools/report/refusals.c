// SPDX-License-Identifier: GPL-2.0
/* The options of perf report that pmcdev report does not have, and what to do instead. */
#include "report.h"

#define USE_PERF "use 'perf report', which reads our recordings"

const struct refusal report_refusals[] = {
	{ "--tui --gtk --samples",
	  "there is no browser; use -g, --flamegraph or 'pmcdev annotate', or " USE_PERF },
	{ "-H --hierarchy", "give --sort several keys, or " USE_PERF },
	{ "-F --fields -w --column-widths --pretty",
	  "the table's columns follow from --sort; -x and -j give every field" },
	{ "-T --threads", "use --sort thread" },
	{ "-p --parent --exclude-other --ignore-callees",
	  "to see who calls a function, use -g callee -S FUNCTION" },
	{ "-b --branch-stack --branch-history --stitch-lbr --total-cycles --mem-mode --itrace",
	  "our recordings have no branch records, data addresses or traces; use 'perf record' and 'perf report'" },
	{ "--raw-trace --switch-on --switch-off --show-on-off-events",
	  "our recordings have no tracepoints; choose a span with --time, or record with --control" },
	{ "-D --dump-raw-trace --disable-order --stats --tasks --mmaps",
	  "'pmcdev script' prints the samples; for other records, " USE_PERF },
	{ "--header --header-only -I --show-info",
	  "each report begins with its events and their counts; for the machine and the command line, " USE_PERF },
	{ "-k --vmlinux --kallsyms -m --modules",
	  "the kernel's names are those that record kept in ~/.debug; copy that from the recording's machine, or " USE_PERF },
	{ "-M --disassembler-style --asm-raw --source --objdump --prefix --prefix-strip --percent-type",
	  "it is for showing code; see 'pmcdev annotate --help'" },
	{ "--addr2line", "lines are read without that program; leave it out" },
	{ "--ns --time-quantum",
	  "rows have no times; choose a span with --time, or see 'pmcdev script'" },
	{ "--socket-filter", "give -C that socket's CPUs, from 'lscpu'" },
	{ "--show-cpu-utilization",
	  "use --sort library, where the kernel has a row of its own" },
	{ "--group-sort-idx --show-ref-call-graph",
	  "rows go by the first event; choose another with -e" },
	{ 0 },
};
