// SPDX-License-Identifier: GPL-2.0
/*
 * libpmcdev's settings: option files, and what beats what.
 *
 * Everyday: skylake
 */
#include <errno.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/job.h"

/* The name of a file that holds @text, until the test ends. */
static char *file_of(const char *text)
{
	int fd = memfd_create("options", 0);
	char *path;

	MUST(write(fd, text, strlen(text)) >= 0);
	MUST(asprintf(&path, "/dev/fd/%d", fd) > 0);
	return path;
}

static const char *events_of(const pmc_control_t *ctl)
{
	static char list[1024];
	pmc_counter_t counter;
	char *to = list;

	if (pmc_counter_init(&counter, ctl, 0))
		return pmc_error();
	for (unsigned int set = 0; !pmc_counter_init(&counter, ctl, set); set++)
		for (unsigned int i = 0; i < pmc_counter_events(&counter); i++)
			to += sprintf(to, "%s%s",
				      i	  ? "," :
				      set ? ";" :
					    "",
				      pmc_counter_name(&counter, i));
	return list;
}

static const char *events_in(const char *text)
{
	pmc_control_t ctl;

	pmc_control_init(&ctl);
	pmc_control_set(&ctl, "file", file_of(text));
	return events_of(&ctl);
}

TEST(files_are_read_as_people_type_them)
{
	static const char *const texts[] = {
		"a:u\ncpu/x=1,y/\nc",
		"\xef\xbb\xbf# mine\r\n\r\na:u\r\n  cpu/x=1,y/  # raw\r\nc\r\n\r\n",
		"a:u\rcpu/x=1,y/\rc#last\r",
		"a:u, cpu/x=1,y/,\nc,\n",
		"a:u\tcpu/x=1,y/\xc2\xa0 c // all\n",
		"; old style\n[PMC]\nEVENTS = a:u,cpu/x=1,y/,c\nStrict: Yes\n",
		"metrics = ipc\nevents:\n  - a:u\n  - cpu/x=1,y/\n  - 'c'\n",
		"[metrics]\nipc\ncpi\n[Events]\na:u\ncpu/x=1,y/\nc\n",
		"export PMC_EVENTS=\"a:u,cpu/x=1,y/,c\"\n",
		"--pmc-strict\n--pmc-events a:u \\\n cpu/x=1,y/,c\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		EXPECT_STREQ("a:u,cpu/x=1,y/,c", events_in(texts[i]));
	EXPECT_STREQ("a:u,b:u", events_in("{a, b}:u"));
	EXPECT_STREQ("a,b;c", events_in("[set 1]\na\nb\n[SET two]\nevents=c"));
	EXPECT_STREQ("a;b", events_in("a\n[set]\nb\n"));
}

TEST(an_output_is_named_as_it_was_meant)
{
	static const char *const cases[][2] = {
		{ "PMC_EVENTS=a \\\nPMC_OUTPUT=a.json \\\nPMC_STRICT=1 \\\n",
		  "a.json" },
		{ "output = bob's.json  # results\n", "bob's.json" },
		{ "output = R&D (2)/my run.json\n", "R&D (2)/my run.json" },
		{ "PMC_OUTPUT='$a; #b.json'\n", "$a; #b.json" },
	};
	static pmc_control_t ctl;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pmc_control_init(&ctl);
		EXPECT_EQ(0,
			  pmc_control_set(&ctl, "file", file_of(cases[i][0])));
		EXPECT_STREQ(cases[i][1], ctl.output);
	}
}

TEST(what_is_ambiguous_names_its_line)
{
	static const char *const cases[][2] = {
		{ "a\r\n\r\nb; c\r\n", ":3: a ';' could mean" },
		{ "events = a\nevents = b\n", ":2: 'events' is set a second" },
		{ "metrics = ipc\ncycles\n", ":2: 'cycles' could be an event" },
		{ "a\nevnts = b\n", ":2: unknown setting 'evnts'" },
		{ "a\nstrict = maybe\n", ":2: strict is 'maybe'" },
		{ "a\nformat = xml\n", ":2: format is 'xml'" },
		{ "output = a%z\n", ":1: output has '%z'" },
		{ "output = a ; here\n", ":1: a ';' could begin a comment" },
		{ "PMC_OUTPUT=a PMC_EVENTS=b\n", ":1: this could be two" },
		{ "--pmc-output a --pmc-strict\n", ":1: this could be two" },
		{ "output = \"a\n", ":1: the value does not end" },
		{ "export PMC_OUTPUT=a.json;\n", ":1: the value has ';'" },
		{ "PMC_OUTPUT=a-$RANK.json\n", ":1: the value has '$'" },
		{ "output = \"a-${J}.json\"\n", ":1: the value has '$'" },
		{ "output = `date`.json\n", ":1: the value has '`'" },
		{ "output = \u201ca.json\u201d\n",
		  ":1: the value has '\u201c'" },
		{ "output = ~/a.json\n", ":1: the value has '~'" },
		{ "output = a.json,\n", ":1: the value has ','" },
		{ "output = a.json# mine\n", ":1: the value has '# '" },
		{ "PMC_OUTPUT=a.json ./solver\n", ":1: the value has ' '" },
		{ "PMC_OUTPUT=a-'b'.json\n", ":1: the value has '''" },
		{ "[set]\n[set]\na\n", ":2: a [set] ends here without" },
		{ "[cache]\na\n", ":1: unknown section [cache]" },
		{ "a\ncpu/x=1,\ny/\n",
		  ":2: 'cpu/x=1,' lacks its second slash" },
		{ "branch\xe2\x80\x93misses\n",
		  ":1: 'branch\xe2\x80\x93misses' is not" },
		{ "file = other\n", ":1: an option file cannot name another" },
		{ "# nothing\n", " has no settings" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *sentence = events_in(cases[i][0]);

		EXPECT_EQ(sentence, strstr(sentence, "/dev/fd/"));
		EXPECT_HAS(sentence, cases[i][1]);
	}
}

TEST(an_unknown_event_names_its_line_at_the_open)
{
	pmc_control_t ctl;

	setenv("PMC_FILE", file_of("cycles\n\nbranchs\n"), 1);
	ASSERT_EQ(0, pmc_getargs(&ctl, NULL, NULL));
	EXPECT_EQ(NULL, pmc_open(&ctl));
	EXPECT_HAS(pmc_error(), ":3: ");
	EXPECT_HAS(pmc_error(), "'branchs'");
	setenv("PMC_FILE", "/missing", 1);
	EXPECT_EQ(-ENOENT, pmc_getargs(&ctl, NULL, NULL));
}

TEST(options_beat_their_file_which_beats_variables_and_theirs)
{
	static const char *const winners[] = { "option", "second", "variable",
					       "first" };

	setenv("PMC_FILE", file_of("first\nsubtract = on\nstrict = on"), 1);
	setenv("PMC_STRICT", "0", 1);
	for (int i = 0; i < 4; i++) {
		char *all[] = { "--pmc-events=option", "--pmc-file",
				file_of("second") };
		char *argv[5] = { "program" };
		pmc_control_t ctl;
		int argc = 1;

		for (int from = i; i < 2 && from < 3; from++)
			argv[argc++] = all[from];
		setenv("PMC_EVENTS", i < 3 ? "variable" : "", 1);
		ASSERT_EQ(0, pmc_getargs(&ctl, &argc, argv));
		EXPECT_EQ(1, argc);
		EXPECT_STREQ(winners[i], events_of(&ctl));
		EXPECT_EQ(PMC_CONTROL_SUBTRACT, pmc_control_flags(&ctl));
	}
}

TEST(lists_are_read_for_other_tools)
{
	char events[64], metrics[64];

	ASSERT_EQ(0,
		  pmc_events_from_file(
			  file_of("metrics=ipc,\ncpi\n[set]\na\nb\n[set]\nc"),
			  events, sizeof(events), metrics, sizeof(metrics)));
	EXPECT_STREQ("{a,b},{c}", events);
	EXPECT_STREQ("ipc,cpi", metrics);
	EXPECT_EQ(-EINVAL,
		  pmc_events_from_file(file_of("a\nmetrics=ipc"), events,
				       sizeof(events), NULL, 0));
	EXPECT_HAS(pmc_error(), ":2: 'metrics' does not apply");
	EXPECT_EQ(-E2BIG,
		  pmc_events_from_file(file_of("abc"), events, 3, NULL, 0));
}

TEST(help_is_printed_on_request)
{
	struct job job;

	ASSERT_RUNS(
		0, &job,
		"$(dirname $(command -v selfcount))/../../libpmcdev/examples/hello --pmc-help");
	EXPECT_STREQ(pmc_help(), job.out);
}

TEST_HARNESS_MAIN
