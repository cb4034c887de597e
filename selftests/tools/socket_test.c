// SPDX-License-Identifier: GPL-2.0
/*
 * The sockets' events on machines that the rig does not have: their sysfs is
 * copied from the kernel's drivers, and syscall() below plays perf.
 *
 * Everyday: skylake
 */
#include <ftw.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "../../tools/lib/kernel/socket.h"
#include "lib/job.h"

#define INTEL "ven0000fam0006mod0055:feature:,0000"
#define SAPPHIRE_RAPIDS "ven0000fam0006mod008F:feature:,0000"
#define GUEST INTEL ",009F"
#define AMD(family, model) \
	"ven0002fam00" #family "mod00" #model ":feature:,0000"
#define LINE_IN_MIB "6.103515625e-5"
#define JOULE (1ULL << 32)
/* Longer than any test, so that no counter's clock seems to have stopped. */
#define HOUR 3600000000000ULL

static char root[] = "/tmp/sysfs-XXXXXX";
static char pmu_name[64];

static struct opened {
	struct perf_event_attr attr;
	int cpu, fd;
} opened[64];
static int nr_opened;
/* perf_event_open() fails so for this type, on this CPU or -1 for all. */
static struct {
	uint32_t type;
	int cpu, error;
} refusal;

long syscall(long number, ...)
{
	struct opened *event = &opened[nr_opened];
	va_list args;
	int pipe[2];

	MUST(number == SYS_perf_event_open && nr_opened < 64);
	va_start(args, number);
	event->attr = *va_arg(args, struct perf_event_attr *);
	MUST(va_arg(args, int) == -1);
	event->cpu = va_arg(args, int);
	va_end(args);
	if (event->attr.type == refusal.type &&
	    (refusal.cpu < 0 || refusal.cpu == event->cpu)) {
		errno = refusal.error;
		return -1;
	}
	MUST(!pipe2(pipe, O_NONBLOCK));
	event->fd = pipe[1];
	nr_opened++;
	return pipe[0];
}

/* What the next read of the latest such event gives. */
static void feed_times(uint32_t type, uint64_t config, int cpu, uint64_t count,
		       uint64_t enabled, uint64_t running)
{
	const uint64_t reading[] = { count, enabled, running };

	for (int i = nr_opened - 1; i >= 0; i--)
		if (opened[i].attr.type == type && opened[i].cpu == cpu &&
		    opened[i].attr.config == config) {
			MUST(write(opened[i].fd, reading, sizeof(reading)) > 0);
			return;
		}
	errx(1, "type %u, config %#lx is not open on CPU %d", type, config,
	     cpu);
}

static void feed(uint32_t type, uint64_t config, int cpu, uint64_t count)
{
	feed_times(type, config, cpu, count, HOUR, HOUR);
}

static JOB_PRINTF(2) void put(const char *text, const char *format, ...)
{
	char path[PATH_MAX];
	int start = sprintf(path, "%s/", root);
	va_list args;
	FILE *file;

	va_start(args, format);
	vsprintf(path + start, format, args);
	va_end(args);
	for (char *slash = path + start; (slash = strchr(slash, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash++ = '/';
	}
	file = fopen(path, "we");
	MUST(file && fprintf(file, "%s\n", text) > 0 && !fclose(file));
}

#define PUT_PMU(text, format, ...)                                 \
	put(text, "bus/event_source/devices/%s/" format, pmu_name, \
	    ##__VA_ARGS__)

/* CPUs 0 and 1 are on socket 0, and 2 and 3 on socket 3. */
static void machine(const char *cpu, int sockets)
{
	put(cpu, "devices/system/cpu/modalias");
	put(sockets == 1 ? "0-1" : "0-3", "devices/system/cpu/online");
	for (int i = 0; i < 2 * sockets; i++)
		put(i < 2 ? "0" : "3",
		    "devices/system/cpu/cpu%d/topology/physical_package_id", i);
}

static void pmu(const char *name, const char *type, const char *cpumask)
{
	snprintf(pmu_name, sizeof(pmu_name), "%s", name);
	PUT_PMU(type, "type");
	PUT_PMU(cpumask, "cpumask");
	PUT_PMU("config:0-7", "format/event");
	PUT_PMU("config:8-15", "format/umask");
}

static void lines(const char *name, const char *terms)
{
	PUT_PMU(terms, "events/%s", name);
	PUT_PMU(LINE_IN_MIB, "events/%s.scale", name);
	PUT_PMU("MiB", "events/%s.unit", name);
}

static void energy(const char *name, const char *terms)
{
	PUT_PMU(terms, "events/%s", name);
	PUT_PMU("2.3283064365386962890625e-10", "events/%s.scale", name);
	PUT_PMU("Joules", "events/%s.unit", name);
}

/* Ice Lake-SP, where the free-running counters see the same traffic again. */
static void xeon(void)
{
	machine(INTEL, 2);
	pmu("uncore_imc_free_running_0", "30", "0,2");
	lines("read", "event=0xff,umask=0x20");
	for (int i = 0; i < 2; i++) {
		pmu(i ? "uncore_imc_10" : "uncore_imc_0", i ? "21" : "20",
		    "0,2");
		lines("cas_count_read", "event=0x04,umask=0x0f");
		lines("cas_count_write", "event=0x04,umask=0x30");
	}
}

static int remove_one(const char *path, const struct stat *file, int type,
		      struct FTW *place)
{
	return remove(path);
}

FIXTURE(sysfs)
{
	struct sockets *sockets;
};

FIXTURE_SETUP(sysfs)
{
	ASSERT_TRUE(mkdtemp(root));
}

FIXTURE_TEARDOWN(sysfs)
{
	sockets_close(self->sockets);
	nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#define OPEN(events) (self->sockets = sockets_open(root, events))
#define GET(event, index) sockets_total(self->sockets, SOCKET_##event, index)
#define LATEST(event, index) \
	sockets_latest(self->sockets, SOCKET_##event, index)
#define WHY(event) (sockets_why(self->sockets, SOCKET_##event) ?: "")
#define CAVEAT(event) (sockets_caveat(self->sockets, SOCKET_##event) ?: "")
#define IS_EXACT 0
#define IS_ESTIMATED PMC_RESULT_ESTIMATED
#define IS_PARTIAL PMC_STATUS_PARTIAL
#define IS_NOT_COUNTED PMC_RESULT_NOT_COUNTED
#define EXPECT_AMOUNT(amount, name, count)                                \
	do {                                                              \
		EXPECT_EQ((long long)(amount), (long long)(count).value); \
		EXPECT_EQ(IS_##name, (count).status);                     \
	} while (0)

TEST_F(sysfs, a_xeons_channels_add_up_to_their_socket)
{
	xeon();
	OPEN(EVERY_SOCKET_EVENT);
	ASSERT_EQ(8, nr_opened);
	ASSERT_EQ(2, sockets_count(self->sockets));
	EXPECT_EQ(3, sockets_id(self->sockets, 1));
	for (int i = 0; i < 8; i++)
		feed(20 + i % 2, i & 2 ? 0x3004 : 0x0f04, i & 4 ? 2 : 0,
		     1 << i);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 3, EXACT, GET(MEMORY_READS, 0));
	EXPECT_AMOUNT(64 * 12, EXACT, GET(MEMORY_WRITES, 0));
	EXPECT_AMOUNT(64 * 240, EXACT, GET(MEMORY_TRAFFIC, 1));
	EXPECT_AMOUNT(64 * 255, EXACT, GET(MEMORY_TRAFFIC, ALL_SOCKETS));
	EXPECT_AMOUNT(0, NOT_COUNTED, GET(ENERGY_PKG, ALL_SOCKETS));
	EXPECT_HAS(WHY(ENERGY_PKG), "modprobe rapl");
}

TEST_F(sysfs, a_channel_may_be_missing_but_not_a_socket)
{
	xeon();
	refusal = (typeof(refusal)){ 21, 2, EINVAL };
	OPEN(SOCKET_BIT(SOCKET_MEMORY_READS));
	feed(20, 0x0f04, 0, 1);
	feed(21, 0x0f04, 0, 2);
	feed(20, 0x0f04, 2, 4);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 7, EXACT, GET(MEMORY_READS, ALL_SOCKETS));
	sockets_close(self->sockets);

	pmu("uncore_imc_0", "20", "0");
	OPEN(SOCKET_BIT(SOCKET_MEMORY_READS));
	feed(20, 0x0f04, 0, 1);
	feed(21, 0x0f04, 0, 2);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(0, NOT_COUNTED, GET(MEMORY_READS, 1));
	EXPECT_AMOUNT(64 * 3, PARTIAL, GET(MEMORY_READS, ALL_SOCKETS));
}

TEST_F(sysfs, granite_rapids_has_two_sub_channels)
{
	machine(INTEL, 1);
	pmu("uncore_imc_0", "20", "0");
	lines("cas_count_read_sch0", "event=0x05,umask=0xcf");
	lines("cas_count_read_sch1", "event=0x06,umask=0xcf");
	lines("cas_count_write_sch0", "event=0x05,umask=0xf0");
	lines("cas_count_write_sch1", "event=0x06,umask=0xf0");
	OPEN(EVERY_SOCKET_EVENT);
	for (int i = 0; i < 4; i++)
		feed(20, (i & 2 ? 0xf005 : 0xcf05) + i % 2, 0, 1 << i);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 3, EXACT, GET(MEMORY_READS, 0));
	EXPECT_AMOUNT(64 * 15, EXACT, GET(MEMORY_TRAFFIC, 0));
}

TEST_F(sysfs, linux_6_1_names_no_events_on_sapphire_rapids)
{
	machine(SAPPHIRE_RAPIDS, 1);
	pmu("uncore_imc_free_running_0", "30", "0");
	pmu("uncore_imc_0", "20", "0");
	OPEN(EVERY_SOCKET_EVENT);
	ASSERT_EQ(2, nr_opened);
	feed(20, 0xcf05, 0, 1);
	feed(20, 0xf005, 0, 2);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 1, EXACT, GET(MEMORY_READS, 0));
	EXPECT_AMOUNT(64 * 3, EXACT, GET(MEMORY_TRAFFIC, 0));
}

TEST_F(sysfs, memory_that_is_not_counted_makes_traffic_partial)
{
	static const char *const others[][2] = {
		{ "devices/system/node/node2/cpu0", NULL },
		{ "devices/system/node/has_memory", "no CPUs" },
		{ "bus/nd/devices/nmem0", "persistent" },
		{ "bus/cxl/devices/mem0", "CXL" },
		{ "bus/event_source/devices/uncore_type_14_0",
		  "high-bandwidth" },
	};

	machine(SAPPHIRE_RAPIDS, 1);
	pmu("uncore_imc_0", "20", "0");
	lines("cas_count_read", "event=0x05,umask=0xcf");
	put("2", "devices/system/node/has_memory");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		put("2-3", "%s", others[i][0]);
		sockets_close(self->sockets);
		OPEN(SOCKET_BIT(SOCKET_MEMORY_READS));
		feed(20, 0xcf05, 0, 1);
		sockets_read(self->sockets);
		if (!others[i][1]) {
			EXPECT_AMOUNT(64, EXACT, GET(MEMORY_READS, 0));
			continue;
		}
		EXPECT_AMOUNT(64, PARTIAL, GET(MEMORY_READS, 0));
		EXPECT_HAS(CAVEAT(MEMORY_READS), others[i][1]);
	}
}

TEST_F(sysfs, zen1s_traffic_needs_every_die)
{
	machine(AMD(17, 01), 1);
	put("", "bus/pci/devices/0000:00:18.0");
	put("", "bus/pci/devices/0000:00:19.0");
	for (int dies = 1; dies <= 2; dies++) {
		struct pmc_result count;

		pmu("amd_df", "20", dies == 1 ? "0" : "0-1");
		sockets_close(self->sockets);
		OPEN(SOCKET_BIT(SOCKET_MEMORY_TRAFFIC));
		for (int i = 0; i < 2 * dies; i++)
			feed(20, i % 2 ? 0x3847 : 0x3807, i / 2, 1);
		sockets_read(self->sockets);
		count = GET(MEMORY_TRAFFIC, 0);
		EXPECT_EQ(64 * 2 * dies, (int)count.value);
		EXPECT_EQ(dies == 1 ? IS_PARTIAL : IS_EXACT, count.status);
	}
}

TEST_F(sysfs, a_skylake_client)
{
	machine(INTEL, 1);
	pmu("uncore_imc", "20", "0");
	lines("data_reads", "event=0x01");
	lines("data_writes", "event=0x02");
	lines("io_requests", "event=0x05");
	OPEN(EVERY_SOCKET_EVENT);
	feed(20, 1, 0, 1ULL << 40);
	feed(20, 2, 0, 1);
	sockets_read(self->sockets);
	EXPECT_AMOUNT((1ULL << 46) + 64, EXACT, GET(MEMORY_TRAFFIC, 0));
}

TEST_F(sysfs, an_alder_lake_client)
{
	machine(INTEL, 1);
	pmu("uncore_imc_0", "19", "0");
	for (int i = 0; i < 2; i++) {
		pmu(i ? "uncore_imc_free_running_1" :
			"uncore_imc_free_running_0",
		    i ? "21" : "20", "0");
		lines("data_total", "event=0xff,umask=0x10");
		lines("data_read", "event=0xff,umask=0x20");
		lines("data_write", "event=0xff,umask=0x30");
	}
	OPEN(EVERY_SOCKET_EVENT);
	ASSERT_EQ(4, nr_opened);
	for (int i = 0; i < 4; i++)
		feed(20 + i % 2, i & 2 ? 0x30ff : 0x20ff, 0, 1 << i);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 12, EXACT, GET(MEMORY_WRITES, 0));
}

TEST_F(sysfs, zen4s_controllers_each_have_a_socket)
{
	machine(AMD(19, 11), 2);
	pmu("amd_df", "19", "0,2");
	for (int i = 0; i < 2; i++) {
		pmu(i ? "amd_umc_1" : "amd_umc_0", i ? "21" : "20",
		    i ? "2" : "0");
		PUT_PMU("config:8-9", "format/rdwrmask");
	}
	OPEN(EVERY_SOCKET_EVENT);
	ASSERT_EQ(4, nr_opened);
	for (int i = 0; i < 4; i++)
		feed(20 + i % 2, i & 2 ? 0x20a : 0x10a, i % 2 * 2, 1 << i);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(64 * 2, EXACT, GET(MEMORY_READS, 1));
	EXPECT_AMOUNT(64 * 5, EXACT, GET(MEMORY_TRAFFIC, 0));
}

TEST_F(sysfs, romes_eight_channels_take_turns)
{
	static const uint64_t configs[] = {
		0x3807,	     0x3847,	  0x3887,      0x38c7,
		0x100003807, 0x100003847, 0x100003887, 0x1000038c7,
	};
	struct pmc_result first, next;

	machine(AMD(17, 31), 1);
	pmu("amd_df", "20", "0");
	PUT_PMU("config:0-7,32-35,59-60", "format/event");
	OPEN(EVERY_SOCKET_EVENT);
	EXPECT_HAS(WHY(MEMORY_READS), "count memory-traffic");
	for (int i = 0; i < 8; i++)
		feed_times(20, configs[i], 0, 100, HOUR, HOUR / 2);
	sockets_read(self->sockets);
	first = GET(MEMORY_TRAFFIC, 0);
	EXPECT_AMOUNT(64 * 1600, ESTIMATED, first);
	EXPECT_EQ(64 * 800, (int)first.raw);
	EXPECT_TRUE(first.coverage == 0.5);

	/* Four never get a turn; later they stand for that time too. */
	for (int i = 0; i < 8; i++)
		feed_times(20, configs[i], 0, i < 4 ? 300 : 100, 2 * HOUR,
			   HOUR / 2 + (i < 4 ? HOUR : 0));
	sockets_read(self->sockets);
	next = LATEST(MEMORY_TRAFFIC, 0);
	EXPECT_AMOUNT(64 * 800, PARTIAL, next);
	for (int i = 0; i < 8; i++)
		feed_times(20, configs[i], 0, i < 4 ? 400 : 200, 3 * HOUR,
			   HOUR + (i < 4 ? HOUR : 0));
	sockets_read(self->sockets);
	EXPECT_EQ(64 * 8 * 600, (int)GET(MEMORY_TRAFFIC, 0).value);
}

TEST_F(sysfs, an_unknown_fabric_is_not_guessed_at)
{
	machine(AMD(19, 44), 1);
	pmu("amd_df", "20", "0");
	OPEN(EVERY_SOCKET_EVENT);
	EXPECT_EQ(0, nr_opened);
	EXPECT_HAS(WHY(MEMORY_TRAFFIC), "Zen 4");
}

TEST_F(sysfs, intels_dies_each_have_their_own_energy)
{
	machine(INTEL, 1);
	pmu("power", "20", "0-1");
	energy("energy-pkg", "event=0x02");
	energy("energy-ram", "event=0x03");
	OPEN(EVERY_SOCKET_EVENT);
	for (int i = 0; i < 4; i++)
		feed(20, 2 + i / 2, i % 2, JOULE << i);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(3, EXACT, GET(ENERGY_PKG, 0));
	EXPECT_AMOUNT(12, EXACT, GET(ENERGY_RAM, 0));
	EXPECT_HAS(WHY(ENERGY_CORES), "does not report");
}

TEST_F(sysfs, amds_dies_share_their_energy_and_its_cores_do_not)
{
	machine(AMD(17, 01), 1);
	pmu("power", "20", "0-1");
	energy("energy-pkg", "event=0x02");
	pmu("power_core", "21", "0-1");
	energy("energy-core", "event=0x01");
	OPEN(EVERY_SOCKET_EVENT);
	ASSERT_EQ(3, nr_opened);
	feed(20, 2, 0, 9 * JOULE);
	feed(21, 1, 0, JOULE);
	feed(21, 1, 1, 2 * JOULE);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(9, EXACT, GET(ENERGY_PKG, 0));
	EXPECT_AMOUNT(3, EXACT, GET(ENERGY_CORES, 0));
}

TEST_F(sysfs, a_counter_that_stops_is_marked_and_opened_again)
{
	struct pmc_result before;

	machine(INTEL, 1);
	pmu("power", "20", "0-1");
	energy("energy-pkg", "event=0x02");
	OPEN(SOCKET_BIT(SOCKET_ENERGY_PKG));
	for (int hours = 1; hours <= 2; hours++) {
		usleep(30000);
		feed_times(20, 2, 0, hours * JOULE, hours * HOUR, hours * HOUR);
		feed(20, 2, 1, 10 * JOULE);
		sockets_read(self->sockets);
	}
	before = GET(ENERGY_PKG, 0);
	EXPECT_AMOUNT(12, PARTIAL, before);
	ASSERT_EQ(3, nr_opened);
	feed_times(20, 2, 0, 3 * JOULE, 3 * HOUR, 3 * HOUR);
	feed(20, 2, 1, 5 * JOULE);
	sockets_read(self->sockets);
	EXPECT_AMOUNT(6, EXACT, LATEST(ENERGY_PKG, 0));
}

TEST_F(sysfs, one_channel_in_doubt_spoils_the_event)
{
	static const char *const faults[][2] = {
		{ "furlongs", "events/cas_count_read.unit" },
		{ "0,5", "events/cas_count_read.scale" },
		{ "event=0x104", "events/cas_count_read" },
		{ "event=4,new=1", "events/cas_count_read" },
		{ "config3:0-7", "format/umask" },
		{ "0,9", "cpumask" },
		{ "", "type" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		xeon();
		PUT_PMU(faults[i][0], "%s", faults[i][1]);
		sockets_close(self->sockets);
		OPEN(SOCKET_BIT(SOCKET_MEMORY_TRAFFIC));
		EXPECT_HAS(WHY(MEMORY_TRAFFIC), "of uncore_imc_10;");
		EXPECT_EQ(0, nr_opened);
	}
}

TEST_F(sysfs, every_absence_has_a_remedy)
{
	static const char *const machines[][2] = {
		{ INTEL, "modprobe intel_uncore" },
		{ AMD(19, 01), "modprobe amd_uncore" },
		{ GUEST, "on the host" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		machine(machines[i][0], 1);
		OPEN(EVERY_SOCKET_EVENT);
		EXPECT_HAS(WHY(MEMORY_TRAFFIC), machines[i][1]);
		sockets_close(self->sockets);
	}
	xeon();
	refusal = (typeof(refusal)){ 21, -1, EACCES };
	OPEN(EVERY_SOCKET_EVENT);
	sockets_read(self->sockets);
	EXPECT_HAS(WHY(MEMORY_READS), "CAP_PERFMON");
	EXPECT_AMOUNT(0, NOT_COUNTED, GET(MEMORY_READS, ALL_SOCKETS));
}

TEST(names_are_found_in_any_case)
{
	EXPECT_EQ(SOCKET_ENERGY_RAM, socket_event_find("Energy-RAM"));
	EXPECT_EQ(-1, socket_event_find("energy"));
}

TEST_HARNESS_MAIN
