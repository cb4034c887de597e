// SPDX-License-Identifier: GPL-2.0
/*
 * What pmcdev writes, and what it says to a bad command line.
 *
 * Everyday: skylake
 * Matrix: skylake zen2
 */
#include "lib/harness.h"
#include "lib/job.h"

#define IN_SCRATCH "set -e; cd $(mktemp -d); trap 'rm -r $PWD' EXIT; "

/* Python starts slowly, so one script reads everything. */
static const char make_files[] =
	"export LC_ALL=de_DE.UTF-8\n"
	"e='cpu/event=0xc0,umask=0/u,task-clock'\n"
	"name=$(printf 'a,\"b\";\\n\\\\\\377')\n"
	"pmcdev stat -e $e -o comma -x, --per-thread workload name \"$name\"\n"
	"pmcdev stat -e $e -o comma -x, --append -r 2 true\n"
	"pmcdev stat -e $e -o dot -x. -r 2 true\n"
	"pmcdev stat -e $e -o threads -j --per-thread workload name \"$name\" spawn 1000 join\n"
	"pmcdev stat -e $e -o - -j -I 0.05s -a --duration 0.2s >intervals\n"
	"pmcdev stat -e $e -o - -j -I 0.05s -a | head -n 3 >endless\n"
	"pmcdev stat -e $e -j --delay 1h true 2>never\n"
	"pmcdev stat -e $e -o /dev/null pmcdev info -j >info\n";

static const char check_files[] =
	"import csv, json\n"
	"def table(path, separator):\n"
	"    with open(path, newline='', encoding='utf-8') as file:\n"
	"        head, *rows = csv.reader(file, delimiter=separator, strict=True)\n"
	"    assert head[:5] == ['event', 'count', 'coverage', 'mode', 'status']\n"
	"    return [dict(zip(head, row, strict=True)) for row in rows]\n"
	"def lines(path):\n"
	"    return [json.loads(line) for line in open(path, encoding='utf-8')]\n"
	"raw, name = 'cpu/event=0xc0,umask=0/u', 'a,\"b\";\\n\\\\\\ufffd'\n"
	"rows = table('comma', ',')\n"
	"assert [row['event'] for row in rows] == [raw, 'task-clock'] * 2, rows\n"
	"assert rows[0]['comm'] == name.replace('\\n', r'\\x0a'), rows\n"
	"assert rows[2]['runs'] == '2', rows\n"
	"assert float(table('dot', '.')[1]['stddev']) > 0\n"
	"[report] = lines('threads')\n"
	"events = [e for e in report['events'] if e['event'] == raw]\n"
	"assert len(events) == 2 and events[0]['comm'] == name, report\n"
	"assert sum(e['count'] for e in events) == report['totals'][0]['count']\n"
	"for e in events:\n"
	"    assert type(e['count']) is int and e['coverage'] == 1, e\n"
	"    assert (e['mode'], e['status']) == ('user', 'exact'), e\n"
	"assert report['command'][:3] == ['workload', 'name', name], report\n"
	"reports = lines('intervals')\n"
	"assert len(reports) <= 4 and reports[-1]['time_ns'] >= 0.2e9, reports\n"
	/* A stall can make the last whole interval late, but no earlier one. */
	"assert all(r['time_ns'] < 0.2e9 for r in reports[:-2]), reports\n"
	"assert len(lines('endless')) == 3\n"
	"for some in reports, lines('endless'):\n"
	"    assert sum(r['elapsed_ns'] for r in some) == some[-1]['time_ns']\n"
	"for e in lines('never')[0]['events']:\n"
	"    assert (e['count'], e['coverage']) == (None, 0), e\n"
	"    assert e['status'] == 'not counted', e\n"
	"[info] = lines('info')\n"
	"[lease] = info['leases']\n"
	"assert info['owned'] and info['machine'] == report['machine'], info\n"
	"assert lease['comm'] == 'pmcdev' and lease['inherit'], lease\n"
	"assert len(lease['counters'][0]['general']) == 1, lease\n";

TEST(standard_readers_get_every_field_back_in_any_locale)
{
	struct job job;

	if (job_run(&job, "command -v python3"))
		SKIP(return, "python3 is not installed");
	ASSERT_RUNS(0, &job, IN_SCRATCH "%spython3 -IS <<'END'\n%sEND\n",
		    make_files, check_files);
}

TEST(the_table_has_ratios_and_ends_with_the_time)
{
	static const char *const parts[] = {
		"Counts for 'workload loop 5000000'",
		" ms  task-clock",
		"  context-switches\n",
		"  cpu-migrations\n",
		"  page-faults\n",
		"user+kernel",
		" GHz\n",
		"  ipc ",
		"  branch-miss-ratio ",
	};
	const char *end = " s  elapsed\n";
	struct job job;

	ASSERT_RUNS(0, &job, "pmcdev stat workload loop 5000000");
	EXPECT_STREQ("", job.out);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		EXPECT_HAS(job.err, parts[i]);
	}
	EXPECT_STREQ(end, job.err + strlen(job.err) - strlen(end));

	ASSERT_RUNS(
		0, &job,
		"pmcdev stat -r 2 -e instructions:u,cycles:u workload loop 5000000");
	EXPECT_HAS(job.err, " per cycle\n");
	EXPECT_HAS(job.err, "  5,");
	EXPECT_HAS(job.err, "+-  0.");
	ASSERT_RUNS(
		0, &job,
		"pmcdev stat --per-thread workload name \"$(printf 'a\\033b')\"");
	EXPECT_HAS(job.err, " (a?b)\n");
	EXPECT_HAS(job.err, "\nTotal\n");
}

TEST(bad_input_gets_one_line_and_runs_nothing)
{
	static const char *const cases[][3] = {
		{ "--rerun --no-multiplex", "two answers", "choose one" },
		{ "-e cycels", "unknown event 'cycels'", "cycles" },
		{ "-e cycles,,branches", "empty entry", "write it" },
		{ "-e cycles:q", "'cycles:q'", ":u" },
		{ "-e r5300c0", "0x530000", "leave them out" },
		{ "-C 3-1", "'3-1'", "1-3" },
		{ "-C 1,,2", "'1,,2'", "0-3,8" },
		{ "-C -1", "'-1'", "0-3,8" },
		{ "-C 0-99999999999", "'0-99999999999'", "online" },
		{ "-C 8191", "CPU 8191", "online" },
		{ "-p 0", "process id '0'", "from 1" },
		{ "-p 1 -a", "kind of target", "choose" },
		{ "-I 0", "interval '0'", "at least 100us" },
		{ "-I 99us", "interval '99us'", "at least 100us" },
		{ "--delay 0,5", "--delay '0,5'", "0.5s" },
		{ "--timeout 99999999999999999999", "--timeout", "0.5s" },
		{ "-r 2 -I 10", "-r reports once", "leave out" },
		{ "-r 2 --per-thread", "other tasks", "leave out" },
		{ "--per-cpu", "--per-cpu", "-a" },
		{ "-x, -j", "format", "choose" },
		{ "-x '\"'", "separator", "-x," },
		{ "--nonsense", "'--nonsense'", "--help" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_REFUSED(cases[i][1], cases[i][2],
			       "exec pmcdev stat %s echo ran", cases[i][0]);
	}
	EXPECT_REFUSED("nothing to count", "give a command", "pmcdev stat");
	EXPECT_REFUSED("'-e' needs a value", "--help", "pmcdev stat -e");
	EXPECT_REFUSED("subcommand 'stats'", "--help", "pmcdev stats");
	EXPECT_REFUSED("lease id 'x'", "number", "pmcdev revoke x");
}

TEST_HARNESS_MAIN
