# SPDX-License-Identifier: GPL-2.0
"""The counters of pmcdev export go on rising, whatever befalls its lease.

Matrix: skylake zen2@latest
"""

import json
import signal

import tap
from exporter import Case, Exporter, held, read, run, write

LOOP = 4_000_000
EXACT = ("-e", "instructions:u")
CPU1 = "/sys/devices/system/cpu/cpu1/online"


def leases():
    return json.loads(run("pmcdev", "info", "-j").stdout)["leases"]


def counter_address():
    """The only lease's counter: a fixed one on Intel, a general one on Zen."""
    counters = leases()[0]["counters"][0]
    address, = ([0x309 + i for i in counters["fixed"]] +
                [0xc0010201 + 2 * i for i in counters["general"]])
    return hex(address)


class Upsets(Case):
    def counts_again(self, exporter, cpu="0"):
        def count(page):
            return sum(n for _, n in page.find("cpu_instructions_user_total",
                                               cpu=cpu))

        before = count(exporter.scrape_until(held))
        run("taskset", "-c", cpu, "workload", "loop", str(LOOP), check=True)
        self.assertGreaterEqual(count(exporter.scrape()), before + LOOP)

    def test_a_revoked_lease_is_taken_again_and_the_gap_shows(self):
        exporter = Exporter(self, *EXACT, "--retry", "300ms")
        self.counts_again(exporter)
        self.assertEqual(
            1, exporter.scrape().value("cpu_coverage_ratio", cpu="0"))
        run("pmcdev", "revoke", str(leases()[0]["id"]), check=True)
        exporter.expect("an administrator revoked")
        self.counts_again(exporter)
        page = exporter.scrape()
        self.assertEqual(1, page.value("lease_revocations_total"))
        self.assertLess(page.value("cpu_coverage_ratio", cpu="0"), 1)

    def test_a_disturbed_count_is_dropped(self):
        run("modprobe", "msr", check=True)
        exporter = Exporter(self, *EXACT)
        self.counts_again(exporter)
        run("wrmsr", "-p", "0", counter_address(), str(1 << 45), check=True)
        page = exporter.scrape()
        self.assertEqual(1, page.value("lease_disturbances_total"))
        self.counts_again(exporter)
        self.assertLess(max(exporter.highest.values()), 1 << 40)

    def test_tasks_that_were_lost_lower_the_coverage(self):
        exporter = Exporter(self, *EXACT, "--per-cgroup")
        self.assertEqual(
            1, exporter.scrape().value("cgroup_coverage_ratio", cgroup="/"))
        exporter.process.send_signal(signal.SIGSTOP)
        run("workload", "churn", "16400", check=True)
        exporter.process.send_signal(signal.SIGCONT)
        page = exporter.scrape()
        self.assertLess(0, page.value("lease_lost_tasks_total",
                                      target="tasks"))
        self.assertLess(page.value("cgroup_coverage_ratio", cgroup="/"), 1)

    def test_cpus_come_and_go(self):
        self.addCleanup(write, CPU1, "1")
        write(CPU1, "0")
        exporter = Exporter(self, *EXACT)
        self.assertFalse(exporter.scrape().find("cpu_coverage_ratio", cpu="1"))
        write(CPU1, "1")
        exporter.scrape_until(
            lambda page: page.find("cpu_coverage_ratio", cpu="1", socket="0"))
        exporter.expect("a CPU came online")
        self.assertEqual(1, exporter.scrape().value("lease_incomplete_total"))
        write(CPU1, "0")
        exporter.scrape().value("cpu_instructions_user_total", cpu="1",
                                socket="0")
        write(CPU1, "1")
        self.counts_again(exporter, "1")

    def test_a_cpu_that_was_away_for_a_new_lease_is_counted_again(self):
        self.addCleanup(write, CPU1, "1")
        exporter = Exporter(self, *EXACT, "--retry", "1ms")
        write(CPU1, "0")
        run("pmcdev", "revoke", str(leases()[0]["id"]), check=True)
        exporter.expect("an administrator revoked")
        exporter.scrape_until(held)
        write(CPU1, "1")
        exporter.scrape()
        self.counts_again(exporter, "1")

    def test_duty_returns_the_pmu(self):
        exporter = Exporter(self, "--duty", "0.3s/1h")
        self.assertIn("records, for 0.3 s of every 3600 s", exporter.said)
        page = exporter.scrape_until(lambda page: not held(page))
        self.assertEqual([], leases())
        self.assertEqual("1\n", read("/proc/sys/kernel/nmi_watchdog"))
        self.assertLess(page.value("cpu_coverage_ratio", cpu="0",
                                   event="instructions"), 1)

    def test_a_window_stands_for_its_period(self):
        job = self.workload("loop", str(LOOP))
        exporter = Exporter(self, *EXACT, "--duty=1h/4h", "--processes=1000")
        self.finish(job)
        self.assertLoop(4 * LOOP, exporter.scrape().value(
            "process_instructions_user_total", pid=str(job.pid)))

    def test_windows_follow_one_another(self):
        exporter = Exporter(self, "--duty", "0.3s/0.6s")
        for state in (0, 1, 0, 1):
            exporter.scrape_until(lambda page: held(page) == state)
        exporter.stop()

    def test_it_waits_for_counters_that_are_taken(self):
        info = json.loads(run("pmcdev", "info", "-j").stdout)
        general = info["core_types"][0]["counters"]["general"]
        holder = Exporter(self, "--counters", "32", "-e",
                          ",".join(f"r{0x1c4 + 256 * i:x}" for i in general))
        exporter = Exporter(self, "-e", "branches", "--retry", "100ms")
        self.assertIn("(pmcdev-export) holds", exporter.said)
        page = exporter.scrape()
        self.assertEqual(0, held(page))
        self.assertLess(0, page.value("lease_refusals_total"))
        self.assertFalse(page.find("cpu_branches_total"))
        holder.stop()
        exporter.scrape_until(lambda page: page.find("cpu_branches_total"))


tap.main()
