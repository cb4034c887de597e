// SPDX-License-Identifier: GPL-2.0
/* libpmcdev's names and options, on made-up CPUs: these need no module. */
#include <errno.h>

#include "lib/harness.h"
#include "lib/job.h"

#define BOTH (PMC_EVENT_USER | PMC_EVENT_KERNEL)

static const struct pmc_info intel = {
	.out_vendor = PMC_VENDOR_INTEL,
	.out_state = PMC_INFO_PRIVILEGED,
	.out_nr_types = 2,
	.out_types = {
		{ .counters = 0x7000000ff, .config_mask = 0xff84ffff, .arch_events = 0x7f },
		/* No fixed counters, and no branch misses. */
		{ .counters = 0x3f, .config_mask = 0xff84ffff, .arch_events = 0x3f },
	},
};

static const struct pmc_info amd = {
	.out_vendor = PMC_VENDOR_AMD,
	.out_family = 0x17,
	.out_nr_types = 1,
	.out_types = { { .counters = 0x3f, .config_mask = 0xfff84ffff } },
};

TEST(names_become_encodings)
{
	static const struct {
		const struct pmc_info *info;
		const char *name;
		uint32_t modes;
		uint64_t config, counters[2];
	} cases[] = {
		{ &intel, "cycles", BOTH, 0x3c, { 0x2000000ff, 0x3f } },
		{ &intel,
		  "Instructions:U",
		  PMC_EVENT_USER,
		  0xc0,
		  { 0x1000000ff, 0x3f } },
		{ &intel,
		  "branch-instructions:k",
		  PMC_EVENT_KERNEL,
		  0xc4,
		  { 0xff, 0x3f } },
		{ &intel, "branch-misses", BOTH, 0xc5, { 0xff, 0 } },
		{ &intel, "r412E:ku", BOTH, 0x412e, { 0xff, 0x3f } },
		{ &intel,
		  "cpu/event=0xc0,umask=2,cmask=16,inv,edge=1/u",
		  PMC_EVENT_USER,
		  0x108402c0,
		  { 0xff, 0x3f } },
		{ &amd, "cpu-cycles", PMC_EVENT_USER, 0x76, { 0x3f } },
		{ &amd, "branches:uk", BOTH, 0xc2, { 0x3f } },
		{ &amd,
		  "cpu/event=0x1C7/",
		  PMC_EVENT_USER,
		  0x1000000c7,
		  { 0x3f } },
		{ &amd, "r1000000c7", PMC_EVENT_USER, 0x1000000c7, { 0x3f } },
	};
	struct pmc_event event;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, pmc_event_parse(cases[i].info, cases[i].name,
					     &event, sizeof(event)))
		TH_LOG("%s", pmc_error());
		EXPECT_STREQ(cases[i].name, event.name);
		EXPECT_EQ(cases[i].modes, event.flags);
		EXPECT_EQ(cases[i].config, event.encoding[0].config);
		EXPECT_EQ(cases[i].counters[0], event.encoding[0].counters);
		EXPECT_EQ(cases[i].counters[1], event.encoding[1].counters);
	}
}

TEST(bad_names_are_refused_by_name)
{
	static const struct {
		const char *name;
		int error;
	} cases[] = {
		{ "cycle", ENOENT },
		{ "r", ENOENT },
		{ "r10000000000000000", ENOENT },
		{ "cycles:", EINVAL },
		{ "cycles:uu", EINVAL },
		{ "r0300", EINVAL },
		{ "r1000000c7", EINVAL },
		{ "cpu/event=0x1c7/", EINVAL },
		{ "cpu/event=0xc0", EINVAL },
		{ "cpu/event/", EINVAL },
		{ "cpu/event=-1/", EINVAL },
		{ "cpu/event=1,event=2/", EINVAL },
		{ "cpu/event=1,inv=2/", EINVAL },
		{ "cpu/event=1,any/", EINVAL },
		{ "cpu/umask=1/", EINVAL },
		{ "cpu//", EINVAL },
	};
	struct pmc_event event;
	char long_name[300] = "";

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-cases[i].error,
			  pmc_event_parse(&intel, cases[i].name, &event,
					  sizeof(event)));
		EXPECT_HAS(pmc_error(), cases[i].name);
	}
	EXPECT_EQ(-ENOENT,
		  pmc_event_parse(&intel, "a\nb", &event, sizeof(event)));
	EXPECT_HAS(pmc_error(), "'a?b'");
	memset(long_name, 'r', sizeof(long_name) - 1);
	EXPECT_EQ(-E2BIG,
		  pmc_event_parse(&intel, long_name, &event, sizeof(event)));
}

TEST(options_beat_variables_and_leave_the_rest)
{
	char *argv[] = {
		"program", "-v", "--pmc-events",   "cpu/event=1,inv/ , cycles",
		"",	   "--", "--pmc-events=x", NULL
	};
	int argc = ARRAY_SIZE(argv) - 1;
	pmc_counter_t counter;
	pmc_control_t ctl;

	setenv("PMC_EVENTS", "branches", 1);
	setenv("PMC_STRICT", "1", 1);
	ASSERT_EQ(0, pmc_getargs(&ctl, &argc, argv));
	ASSERT_EQ(5, argc);
	EXPECT_STREQ("-v", argv[1]);
	EXPECT_STREQ("", argv[2]);
	EXPECT_STREQ("--pmc-events=x", argv[4]);
	EXPECT_EQ(NULL, argv[5]);
	EXPECT_EQ(PMC_CONTROL_STRICT, pmc_control_flags(&ctl));
	ASSERT_EQ(0, pmc_counter_init(&counter, &ctl, 0));
	EXPECT_EQ(2U, pmc_counter_events(&counter));
	EXPECT_STREQ("cpu/event=1,inv/", pmc_counter_name(&counter, 0));
	EXPECT_STREQ("cycles", pmc_counter_name(&counter, 1));
	EXPECT_EQ(NULL, pmc_counter_name(&counter, 2));
	EXPECT_EQ(-ENOENT, pmc_counter_init(&counter, &ctl, 1));

	ASSERT_EQ(0, pmc_getargs(&ctl, NULL, NULL));
	ASSERT_EQ(0, pmc_counter_init(&counter, &ctl, 0));
	EXPECT_STREQ("branches", pmc_counter_name(&counter, 0));
}

TEST(a_bad_setting_fails_the_open_too)
{
	static char *const options[] = { "--pmc-event=cycles", "--pmc-events",
					 "--pmc-events=",
					 "--pmc-events=cycles," };
	pmc_control_t ctl;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		char *argv[] = { "program", options[i], NULL };
		int argc = 2;

		EXPECT_EQ(-EINVAL, pmc_getargs(&ctl, &argc, argv));
		EXPECT_EQ(1, argc);
		EXPECT_EQ(NULL, pmc_open(&ctl));
		EXPECT_EQ(EINVAL, errno);
	}
	setenv("PMC_STRICT", "yes", 1);
	EXPECT_EQ(-EINVAL, pmc_getargs(&ctl, NULL, NULL));
	EXPECT_EQ(NULL, pmc_open(&ctl));
	EXPECT_HAS(pmc_error(), "PMC_STRICT is 'yes'");
}

TEST(counters_are_written_as_ranges)
{
	char text[64];

	EXPECT_STREQ("none", pmc_format_counters(0, text, sizeof(text)));
	EXPECT_STREQ(
		"general 0-1,3,31 and fixed 0-15 and side 0,2",
		pmc_format_counters(0x0500ffff8000000b, text, sizeof(text)));
	EXPECT_STREQ("fixed", pmc_format_counters(PMC_FIXED(1), text, 6));
}

TEST_HARNESS_MAIN
