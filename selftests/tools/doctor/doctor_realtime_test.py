# SPDX-License-Identifier: GPL-2.0
"""pmcdev doctor beside a real-time thread that never leaves CPU 1.

From Linux 6.12 on, ordinary tasks get a turn even with throttling off. So this
runs on 6.1, where whatever waits for that CPU waits for ever. The CPU is set
apart as such a program's would be, or RCU and the disk would stall; Debian's
5.10 cannot do that.

Matrix: alderlake@6.1 --append=nohz_full=1 --append=isolcpus=managed_irq,domain,1 --append=irqaffinity=0
"""  # noqa: E501

import os
import subprocess
import time
from pathlib import Path

import doctors
import tap

WATCHDOG = "/proc/sys/kernel/nmi_watchdog"
CPUMASK = "/proc/sys/kernel/watchdog_cpumask"
RUNTIME = "/proc/sys/kernel/sched_rt_runtime_us"
ANYWHERE = ["taskset", "-c", "0,1"]
# It ends by itself, so that a doctor that hangs fails only its own test.
SPIN = "while ((SECONDS < 60)); do :; done"


class Occupied(doctors.Case):
    def setUp(self) -> None:
        self.set(WATCHDOG, "1")
        self.set(CPUMASK, "0-1")

    def start(self, priority: int, loop: str = SPIN) -> int:
        """The thread ends before the settings that came before it return."""
        thread = subprocess.Popen(
            ["taskset", "-c", "1", "chrt", "-f", str(priority), "bash", "-c",
             f"printf 'a) b; c' >/proc/self/comm; echo; {loop}"],
            stdout=subprocess.PIPE)
        self.addCleanup(thread.wait)
        self.addCleanup(thread.kill)
        self.addCleanup(lambda: self.assertIsNone(thread.poll(), "it hung"))
        assert thread.stdout
        with thread.stdout:
            thread.stdout.readline()
        return thread.pid

    def assert_counted_on_cpu_0(self) -> None:
        self.assertEqual([row["cpu"] for row in self.rows("exactness")
                          if row["result"] == "pass"], [0])

    def test_it_is_named_with_what_it_does_to_the_watchdog(self) -> None:
        pid = self.start(50)
        self.doctor(0, *ANYWHERE)
        self.assert_findings("warn", real_time="real-time-delays-watchdog")
        row, = self.rows("real-time")
        self.assertIn(f"thread {pid} (a) b? c) occupies CPU 1 at SCHED_FIFO "
                      "50", row["detail"])
        self.assertRegex(row["detail"], "some seconds.* times alone")
        self.assertRegex(row["remedy"], "nmi_watchdog=0.*watchdog_cpumask")
        self.assert_counted_on_cpu_0()

    def assert_remedy_works(self, setting: str) -> None:
        self.set(setting, "0")
        self.set(RUNTIME, "-1")
        self.start(98)
        self.doctor(0, *ANYWHERE)
        self.assert_findings("warn")
        self.assertIn("occupies CPU 1", self.rows("real-time")[0]["detail"])
        self.assert_counted_on_cpu_0()

    def test_it_does_no_harm_with_the_watchdog_off(self) -> None:
        self.assert_remedy_works(WATCHDOG)

    def test_it_does_no_harm_on_a_cpu_that_is_not_watched(self) -> None:
        self.assert_remedy_works(CPUMASK)

    def test_the_top_priority(self) -> None:
        self.set(WATCHDOG, "0")
        pid = self.start(99)
        # That leaves the module's own thread waiting behind it.
        subprocess.run(["pmcdev", "stat", "-a", "-o", os.devnull, "true"],
                       check=True)
        self.doctor(0, *ANYWHERE)
        self.assert_findings("warn", real_time="real-time-top-priority")
        self.assertIn(f"chrt -f -p 98 {pid}",
                      self.rows("real-time")[0]["remedy"])
        self.assertNotIn("such threads", self.rows("real-time")[0]["detail"])
        self.assertEqual(self.rows("migration")[0]["finding"], "cpu-busy")

    def test_one_that_sleeps_is_no_finding(self) -> None:
        pid = self.start(99, "exec python3 -c 'import time\n"
                         "while True: time.sleep(0.001)'")
        # While Python starts, it does occupy its CPU.
        while "nanosleep" not in Path(f"/proc/{pid}/stack").read_text():
            time.sleep(0.01)
        self.doctor(0, *ANYWHERE)
        self.assert_findings("warn")
        self.assertEqual(self.results("migration"), ["pass"])

    def test_without_throttling_the_watchdog_is_left_alone(self) -> None:
        self.set(RUNTIME, "-1")
        self.start(50)
        self.doctor(2, *ANYWHERE)
        self.assertIn("for ever", self.rows("real-time")[0]["detail"])
        self.assert_nothing_counted()
        self.assertEqual(Path(WATCHDOG).read_text(), "1\n")

    def test_a_watchdog_that_is_stuck_already(self) -> None:
        self.set(RUNTIME, "-1")
        self.start(50)
        switch = subprocess.Popen(["sh", "-c", f"echo 0 >{WATCHDOG}"])
        stack = Path(f"/proc/{switch.pid}/stack")
        while "smp_call_on_cpu" not in stack.read_text():
            self.assertIsNone(switch.poll())
            time.sleep(0.1)
        self.doctor(2, *ANYWHERE)
        self.assert_findings("warn", watchdog="watchdog-stuck")
        self.doCleanups()
        switch.wait()

    def test_one_that_cannot_be_seen_does_not_hang_it(self) -> None:
        self.set(WATCHDOG, "0")
        self.set(RUNTIME, "-1")
        self.start(50)
        self.doctor(0, "unshare", "--pid", "--fork", "--mount-proc", *ANYWHERE)
        self.assert_counted_on_cpu_0()
        self.assertEqual(self.results("migration"), ["not checked"])


os.sched_setaffinity(0, {0})
tap.main()
