# SPDX-License-Identifier: GPL-2.0
"""pmcdev doctor and the other commands, where the module is loaded but
something is in the way.

Matrix: alderlake
"""

import subprocess

import doctors
import tap
from doctors import after, impostor, run

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534"]
MEMBER = [*NOBODY, "--groups=pmc"]
OUTSIDER = [*NOBODY, "--clear-groups"]
P_CORE = ["taskset", "-c", "0"]
PARAMETERS = "/sys/module/pmcdev/parameters"

NEWER_INSTALLED = after("""
    mount -t tmpfs none /var/lib
    mkdir -p /var/lib/dkms/pmcdev
    ln -s 99.0/$(uname -r)/x86_64 \
        /var/lib/dkms/pmcdev/kernel-$(uname -r)-x86_64""")


class Hindered(doctors.Case):
    def hold(self, *command: str) -> None:
        """Has it count a command, until the test ends."""
        holder = subprocess.Popen(
            [*command, "--", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL)
        self.addCleanup(holder.communicate)
        assert holder.stdout
        self.assertEqual(holder.stdout.readline(), b"\n")

    def test_a_member_on_one_cpu_is_told_what_was_not_checked(self) -> None:
        self.set("/proc/sys/kernel/perf_event_paranoid", "3")
        self.set(f"{PARAMETERS}/user_rdpmc", "N")
        self.set(f"{PARAMETERS}/privileged_counters", "1")
        self.doctor(0, *P_CORE, *MEMBER)
        self.assertEqual(self.findings("not checked"), {
            ("exactness", "cpu-out-of-reach"), ("migration", "one-cpu"),
            ("reads", "rdpmc-denied"), ("perf", "perf-forbidden"),
            ("sharing", "perf-forbidden"),
            *((check, "counters-reserved") for check in
              ("exactness", "branches", "cycles", "overflow"))})
        self.assertEqual(self.results("switches"), ["pass", "not checked"])
        self.assertEqual(self.facts["caller"], "unprivileged")
        figures = self.rows("switches")[0]["figures"]
        self.assertAlmostEqual(figures["least"], 10**6, delta=10)
        self.assertGreaterEqual(figures["switches"], 150)
        self.assertEqual(self.rows("noise")[0]["figures"], {
            "instructions_median": 0, "instructions_most": 0,
            "cycles_median_ppm": 0, "cycles_most_ppm": 0})

    def test_the_text_has_each_finding_and_the_verdict(self) -> None:
        self.set("/sys/bus/event_source/devices/cpu_core/rdpmc", "0")
        done = run(*P_CORE, *NEWER_INSTALLED, "pmcdev", "doctor")
        self.assertEqual(done.returncode, 0, done.stdout)
        for pattern in (r"^microcode +0x", r"^pass +exactness +Golden Cove",
                        r"^not checked +reads .*\n +finding: rdpmc-denied$",
                        r"^warn +module .* 99\.0 is installed\n"
                        r" +finding: module-stale\n +remedy: .*modprobe -r",
                        r"1 warned, 0 failed, .* that could be made"):
            self.assertRegex(done.stdout, f"(?m){pattern}")

    def test_a_stale_module_still_serves(self) -> None:
        done = run(*NEWER_INSTALLED, "sh", "-ec",
                   "pmcdev stat -e instructions true; pmcdev info")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("but 99.0 is installed", done.stdout)

    def test_not_in_the_group(self) -> None:
        self.assert_obstacle(OUTSIDER, "permissions", "not-in-group",
                             "usermod -aG pmc")

    def test_in_the_group_since_logging_in(self) -> None:
        for members, finding in [("nobody2,xnobody", "not-in-group"),
                                 ("a,nobody,b", "group-not-in-login")]:
            joined = after(f"""
                sed '/^pmc:/s/$/{members}/' /etc/group >/tmp/joined
                mount --bind /tmp/joined /etc/group""")
            self.assert_obstacle([*joined, *OUTSIDER], "permissions", finding)
        self.assertIn("newgrp pmc", self.text)

    def test_no_udev_rule(self) -> None:
        self.addCleanup(run, "chgrp", "pmc", "/dev/pmc")
        run("chgrp", "root", "/dev/pmc")
        self.assert_obstacle(MEMBER, "permissions", "device-root-only",
                             "60-pmcdev.rules")
        self.hold("pmcdev", "stat", "-a", "--whole-pmu")
        self.doctor(2)
        self.assert_findings("warn", permissions="device-root-only",
                             pmu_users="counters-leased")

    def test_containers(self) -> None:
        self.assert_obstacle(after("mount -t tmpfs none /dev"),
                             "permissions", "device-missing", "--device")
        sandbox = after("mount --bind /dev/pmc /dev/pmc\n"
                        "mount -o remount,bind,nodev /dev/pmc")
        self.assert_obstacle([*sandbox, *MEMBER], "permissions",
                             "device-forbidden", "DeviceAllow")

    def test_a_watchdog_that_may_not_be_paused(self) -> None:
        self.set("/proc/sys/kernel/nmi_watchdog", "1")
        self.set(f"{PARAMETERS}/pause_watchdog", "N")
        self.doctor(1)
        self.assert_findings("fail", watchdog="watchdog-holds-pmu",
                             pmu_users="watchdog-holds-pmu")
        self.assert_nothing_counted()

    def test_perf_has_the_pmu(self) -> None:
        self.hold("perf", "stat", "-e", "instructions")
        self.doctor(2)
        self.assert_findings("warn", pmu_users="perf-has-pmu")
        self.assertIn("(perf)", self.rows("pmu-users")[0]["detail"])
        self.assert_nothing_counted()

    def test_perf_has_some_counters(self) -> None:
        self.hold("pmcdev", "stat", "-e", "branches")
        self.hold("perf", "stat", "-e", "branches")
        self.doctor(0, *P_CORE)
        self.assertEqual(self.findings("warn"), {
            ("pmu-users", "other-leases"), ("pmu-users", "perf-has-pmu")})
        self.assertIn("(perf)", self.rows("pmu-users")[1]["detail"])
        self.assertEqual(self.results("branches")[:2], ["not checked", "pass"])
        self.assertIn("perf holds counters general",
                      self.rows("branches")[0]["detail"])
        self.assertEqual(self.results("sharing")[0], "pass")

    def test_perf_is_not_served(self) -> None:
        self.set("/proc/sys/kernel/nmi_watchdog", "1")
        self.set(f"{PARAMETERS}/serve_perf", "N")
        self.doctor(0, *P_CORE)
        self.assert_findings("warn")
        row, = self.rows("sharing")
        self.assertEqual((row["result"], row["finding"]),
                         ("not checked", "perf-not-served"))
        self.assertIn("serve_perf=N", row["detail"])
        self.assertIn("pauses it", self.rows("watchdog")[0]["detail"])
        self.assertIn("its watchdog is on", self.rows("handback")[0]["detail"])

    def test_a_module_that_cannot_serve_perf(self) -> None:
        self.doctor(0, *P_CORE, *impostor("fails-to-serve"))
        self.assert_findings("warn", sharing="perf-not-served")
        self.assertIn("the kernel's log", self.rows("sharing")[0]["remedy"])

    def test_a_monitor_has_some_counters(self) -> None:
        self.hold("pmcdev", "stat", "-a", "-e", "branches")
        self.doctor(0, *P_CORE)
        self.assert_findings("warn", pmu_users="other-leases")
        self.assertLessEqual(
            {("exactness", "counters-leased"), ("perf", "other-leases"),
             ("handback", "other-leases")}, self.findings("not checked"))

    def test_other_abi_levels_work_as_far_as_they_can(self) -> None:
        for role in "older", "newer":
            done = run(*impostor(role), "pmcdev", "stat", "true")
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_refused(impostor("too-old"), "(ABI level 1) is older",
                            "upgrade the module", "modprobe -r")
        self.doctor(1, *impostor("too-old"))
        self.assert_findings("warn", module="module-older")
        self.assert_findings("fail", pmu_users="lease-refused")
        self.doctor(0, *P_CORE, *impostor("newer"))
        self.assert_findings("warn", module="module-newer")

    def test_each_check_can_fail(self) -> None:
        for role, check, finding in [
                ("leaks-at-switches", "switches", "switch-miscount"),
                ("loses-at-moves", "migration", "migration-miscount"),
                ("loses-at-overflows", "overflow", "overflow-miscount"),
                ("denies-rdpmc", "reads", "rdpmc-faults"),
                ("overcounts-beside-perf", "sharing", "sharing-miscount"),
                ("overcounts", "perf", "perf-disagrees"),
                ("disturbed", "exactness", "disturbed")]:
            with self.subTest(role):
                self.doctor(1, *([] if check == "migration" else P_CORE),
                            *impostor(role))
                self.assertIn((check, finding), self.findings("fail"))


tap.main()
