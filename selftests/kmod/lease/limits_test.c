// SPDX-License-Identifier: GPL-2.0
/*
 * What is just within a limit is taken, and one more is refused in plain words.
 * These are the limits that the tests of each feature do not come near.
 *
 * Matrix: skylake
 */
#include <linux/genetlink.h>
#include <sys/socket.h>

#include "lib/harness.h"
#include "lib/cpus.h"
#include "lib/lease.h"

#define USER 61007
#define MIB (1 << 20)

/* @count times @format, which may use the index and the next. */
static const char *times(int count, const char *format)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int i = 0; i < count; i++)
		fprintf(out, format, i, i + 1);
	MUST(!fclose(out));
	return text;
}

static JOB_PRINTF(1) const char *text_of(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	MUST(vasprintf(&text, format, args) >= 0);
	va_end(args);
	return text;
}

static const char *file_of(const char *text)
{
	int fd = memfd_create("input", 0);

	MUST(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	return text_of("/proc/self/fd/%d", fd);
}

/* @call, which uses n and gives an errno, takes @most and no more. */
#define EXPECT_LIMIT(most, call, error, words)    \
	do {                                      \
		int n = (most);                   \
                                                  \
		EXPECT_EQ(0, call)                \
		TH_LOG("%s", pmc_error());        \
		n++;                              \
		EXPECT_FAILS(error, call, words); \
	} while (0)

/* For its time-out: the harness's own is too short on a loaded host. */
FIXTURE(limits){};

FIXTURE_SETUP(limits)
{
}

FIXTURE_TEARDOWN(limits)
{
}

TEST_F(limits, a_lease_has_64_sets)
{
	static struct pmc_event events[PMC_MAX_SETS + 1];
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	for (int i = 0; i <= PMC_MAX_SETS; i++) {
		events[i] = ask.events[0];
		events[i].set = i;
	}
	ask.req.events = (uintptr_t)events;
	ask.req.nr_events = PMC_MAX_SETS + 1;
	EXPECT_EQ(-E2BIG, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_LIMIT, (int)ask.req.out_reason);
	ask.req.nr_events = PMC_MAX_SETS;
	ask.req.max_exited = PMC_MAX_EXITED_ROWS;
	close(ask_grant(&ask));
}

/* Sends a command with one attribute. Returns an errno, or 0 with the @reply. */
static int converse(int fd, uint16_t family, uint8_t command, uint16_t type,
		    const void *value, struct nlmsghdr *reply, size_t size)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr generic;
		struct nlattr attribute;
		char value[4];
	} message = { { sizeof(message), family, NLM_F_REQUEST },
		      { command, 1 },
		      { NLA_HDRLEN + sizeof(message.value), type } };

	memcpy(message.value, value, sizeof(message.value));
	MUST(send(fd, &message, sizeof(message), 0) > 0 &&
	     recv(fd, reply, size, 0) > 0);
	return reply->nlmsg_type == NLMSG_ERROR ? -*(int *)NLMSG_DATA(reply) :
						  0;
}

static int subscribe(int fd, uint32_t topics)
{
	struct nlmsghdr reply[256];
	const struct nlattr *attribute = NLMSG_DATA(reply) + GENL_HDRLEN;
	uint16_t family;

	MUST(!converse(fd, GENL_ID_CTRL, CTRL_CMD_GETFAMILY,
		       CTRL_ATTR_FAMILY_NAME, PMC_GENL_NAME, reply,
		       sizeof(reply)));
	while (attribute->nla_type != CTRL_ATTR_FAMILY_ID)
		attribute = (const void *)attribute +
			    NLA_ALIGN(attribute->nla_len);
	memcpy(&family, attribute + 1, sizeof(family));
	return converse(fd, family, PMC_CMD_SUBSCRIBE, PMC_ATTR_TOPICS, &topics,
			reply, sizeof(reply));
}

static int new_socket(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	MUST(fd >= 0);
	return fd;
}

TEST_F(limits, a_user_has_64_listeners)
{
	int last = -1;

	/* Root has no limit, and uses up nobody's. */
	for (int i = 0; i <= PMC_MAX_USER_LISTENERS; i++)
		ASSERT_EQ(0, subscribe(new_socket(), PMC_TOPIC_EXITS));
	become(USER);
	for (int i = 0; i < PMC_MAX_USER_LISTENERS; i++)
		ASSERT_EQ(0, subscribe(last = new_socket(), PMC_TOPIC_EXITS));
	EXPECT_EQ(EDQUOT, subscribe(new_socket(), PMC_TOPIC_EXITS));
	EXPECT_REFUSED("64 listeners", "stop one",
		       "exec pmcdev monitor --timeout 1");
	ASSERT_EQ(0, subscribe(last, 0));
	EXPECT_EQ(0, subscribe(new_socket(), PMC_TOPIC_EXITS));
}

static int setting_error(const char *name, const char *value)
{
	static pmc_control_t ctl;

	pmc_control_init(&ctl);
	return -pmc_control_set(&ctl, name, value);
}

TEST_F(limits, settings_have_limits)
{
	EXPECT_LIMIT(PMC_SET_EVENTS,
		     setting_error("events", times(n, ",a") + 1), E2BIG,
		     "more than 32 events in a set");
	EXPECT_LIMIT(PMC_MAX_SETS, setting_error("events", times(n, ";a") + 1),
		     E2BIG, "64 sets");
	EXPECT_LIMIT(
		PMC_MAX_EVENTS,
		setting_error("events", text_of("%s%s", times(39, ";a,a,a") + 1,
						times(n - 117, ",a"))),
		E2BIG, "120 events in all");
	EXPECT_LIMIT(PMC_NAME_SIZE - 1, setting_error("events", times(n, "a")),
		     E2BIG, "longer than 127");
	EXPECT_LIMIT(255, setting_error("metrics", times(n, "a")), E2BIG,
		     "under 256 bytes");
	EXPECT_LIMIT(2047, setting_error("output", times(n, "a")), E2BIG,
		     "under 2048 bytes");
}

TEST_F(limits, option_files_have_limits)
{
	const char *sets = times(39, "[set]\na,a,a\n");

	EXPECT_LIMIT(
		PMC_MAX_EVENTS,
		setting_error("file", file_of(text_of("%s%s", sets,
						      times(n - 117, "a\n")))),
		E2BIG, ":82: the list is too long; keep it to 120");
	EXPECT_LIMIT(PMC_NAME_SIZE - 1,
		     setting_error("file", file_of(times(n, "a"))), E2BIG,
		     "under 128 bytes");
	EXPECT_LIMIT(
		MIB - 1,
		setting_error("file", file_of(text_of("a #%*s", n - 3, ""))),
		E2BIG, "too large");
	EXPECT_FAILS(E2BIG, setting_error("file", "/dev/zero"), "too large");
}

TEST_F(limits, events_have_limits)
{
	const struct pmc_info info = intel(0x5e);

	EXPECT_LIMIT(PMC_MAX_FREQUENCY,
		     parse_error(info, text_of("cycles/freq=%d/", n)), EINVAL,
		     "from 1 to 100000");
	EXPECT_LIMIT(0,
		     parse_error(info, text_of("cycles/period=%llu/",
					       PMC_MAX_PERIOD + n)),
		     EINVAL, "from 1 to 72057594037927936");
}

/* Of the metric m0 in a file of these contents. */
static int metric_error(const char *text)
{
	const struct pmc_info info = intel(0x5e);
	pmc_formula_t *formula;
	int ret;

	setenv("PMC_METRICS_FILE", file_of(text), 1);
	ret = pmc_formula_metric(&info, "m0", &formula);
	pmc_formula_free(formula);
	return -ret;
}

#define M0 "[m0]\nformula = cycles"

TEST_F(limits, metrics_have_limits)
{
	EXPECT_LIMIT(8,
		     metric_error(text_of("[m0]\n%s",
					  times(n, "formula = cycles\n"))),
		     EINVAL, "up to 8 formulas");
	EXPECT_LIMIT(
		64,
		metric_error(text_of(M0 "\n[%s]\nformula = 1", times(n, "a"))),
		EINVAL, "up to 64 letters");
	EXPECT_LIMIT(31, metric_error(text_of(M0 "\nunit = %s", times(n, "a"))),
		     EINVAL, "longer than 31 bytes");
	EXPECT_LIMIT(PMC_SET_EVENTS,
		     metric_error(text_of(M0 "%s", times(n - 1, " + r%dc4"))),
		     EINVAL, "more than 32 events");
	EXPECT_LIMIT(32768,
		     metric_error(text_of(M0 "%s", times(n - 1, " + 1"))),
		     EINVAL, "too long; split it");
	EXPECT_LIMIT(63,
		     metric_error(text_of(M0 " + %s1%s", times(n, "("),
					  times(n, ")"))),
		     EINVAL, "too deeply");
	EXPECT_LIMIT(
		16,
		metric_error(text_of("%s[m%d]\nformula = cycles",
				     times(n, "[m%d]\nformula = m%d\n"), n)),
		EINVAL, "more than 16 others");
	EXPECT_LIMIT(MIB, metric_error(text_of("%-*s", n, M0 " #")), EINVAL,
		     "larger than 1 MiB");
}

/* There are 4 to the power of 16 ways through these, and each ends in a missing event. */
TEST_F(limits, metrics_that_lead_nowhere_are_given_up)
{
	const char *fan = times(
		16,
		"[m%1$d]\nformula = m%2$d\nformula = m%2$d\nformula = m%2$d\nformula = m%2$d\n");

	EXPECT_FAILS(EINVAL,
		     metric_error(text_of("%s[m16]\nformula = cpu_atom/cycles/",
					  fan)),
		     "too many formulas to try");
}

static const char *const refusals[][3] = {
	{ "pmcdev stat -r 1000001 true", "runs '1000001'", "to 1000000" },
	{ "pmcdev stat --exited-rows 65537 true", "rows '65537'", "to 65536" },
	{ "pmcdev stat --slice 10001 true", "--slice '10001'", "to 10s" },
	{ "pmcdev stat -C 8192 true", "no CPU 8192", "online" },
	{ "pmcdev record -F 100001 true", "frequency '100001'", "to 100000" },
	{ "pmcdev record -c 72057594037927937 true", "period",
	  "to 72057594037927936" },
	{ "pmcdev record -m 32768 true", "pages '32768'", "to 16384" },
	{ "pmcdev record -e a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q true",
	  "more than 16 events", "fewer" },
	{ "pmcdev monitor --buffer-size 4095", "'4095'", "from 4096" },
	{ "pmcdev export --max-cgroups 100001", "'100001'", "to 100000" },
	{ "pmcdev export --processes 100001", "'100001'", "to 100000" },
	{ "pmcdev export --duty 99/1s", "'99/1s'", "at least 100ms" },
	{ "rabbit -sample 10001 true", "'10001'", "to 10000" },
};

TEST_F(limits, commands_have_limits)
{
	const char *events = times(PMC_MAX_EVENTS, ",branches") + 1;
	struct job job;

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		EXPECT_REFUSED(refusals[i][1], refusals[i][2], "exec %s",
			       refusals[i][0]);
	ASSERT_RUNS(0, &job, "exec pmcdev stat -x, -e %s true", events);
	EXPECT_EQ(PMC_MAX_EVENTS, csv_rows(job.err));
	EXPECT_REFUSED("120 events in 64 sets", "fewer",
		       "exec pmcdev stat -e %s,branches true", events);
}

TEST_HARNESS_MAIN
