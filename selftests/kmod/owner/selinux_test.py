# SPDX-License-Identifier: GPL-2.0
"""Leases with SELinux enforcing selinux/policy.cil, which keeps the kernel's
own threads from the NMI watchdog's switch, as Fedora's policy does.

A policy cannot be unloaded, so this has a boot of its own.

Everyday: zen2 --append security=selinux
Matrix: skylake@5.10 skylake@latest --append security=selinux
"""

import itertools
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import doctors
import tap
from doctors import run

SELINUX = Path("/sys/fs/selinux")
WATCHDOG = Path("/proc/sys/kernel/nmi_watchdog")
SERVE_PERF = Path("/sys/module/pmcdev/parameters/serve_perf")
MEMBER = ["setpriv", "--reuid=65534", "--regid=65534", "--groups=pmc"]

# The shell measures itself from outside, so the target is another process.
ATTACH = f"pmcdev stat -e instructions:u -p $$ -- cat {WATCHDOG}; exit $?"


def within(domain: str) -> list[str]:
    """A wrapper that runs a command in that domain."""
    return ["sh", "-ec", f"printf u:any_r:{domain} >/proc/self/attr/current\n"
            'exec "$@"', "sh"]


def enforce() -> None:
    assert doctors.CPU, "this would replace a real machine's policy"
    subprocess.run(["mount", "-t", "selinuxfs", "none", SELINUX], check=True)
    policy = Path(sys.argv[1], "selinux/policy").read_bytes()
    (SELINUX / "load").write_bytes(policy)
    Path("/proc/self/attr/current").write_text("u:any_r:free_t")
    (SELINUX / "enforce").write_text("1")
    # Or the log would leave denials out.
    Path("/proc/sys/kernel/printk_ratelimit").write_text("0")


def let_kernel_read(allowed: bool) -> None:
    (SELINUX / "booleans/kernel_reads_settings").write_text(f"{allowed:d}")
    (SELINUX / "commit_pending_bools").write_text("1")


def reload_module() -> None:
    subprocess.run(
        ["sh", "-ec", 'rmmod pmcdev; insmod "$RIG_MODULE"\n'
         "chgrp pmc /dev/pmc; chmod 660 /dev/pmc"], check=True)


class Enforcing(doctors.Case):
    """The tests run in the order of their names."""

    def denials(self) -> list[str]:
        """Those since the last call.

        They reach the log late but in order, so we cause one and wait for it.
        That also shows that the policy does confine the kernel's domain.
        """
        done = run(*within("kernel_t"), "tee", str(WATCHDOG))
        self.assertIn("Permission denied", done.stderr)
        log, deadline = "", time.monotonic() + 60
        while 'comm="tee"' not in log:
            self.assertLess(time.monotonic(), deadline, log)
            log += run("dmesg", "--read-clear").stdout
        return [line for line in re.findall("avc: +denied.*", log)
                if 'comm="tee"' not in line]

    def assert_watchdog_returns(self) -> None:
        deadline = time.monotonic() + 30
        while WATCHDOG.read_text() != "1\n":
            self.assertLess(time.monotonic(), deadline, "it stayed off")
            time.sleep(0.05)

    def assert_leases_work(self) -> None:
        for serves, user in itertools.product((0, 1), ([], MEMBER)):
            SERVE_PERF.write_text(f"{serves}")
            WATCHDOG.write_text("1")
            done = run(*user, "sh", "-c", ATTACH)
            self.assertEqual((done.returncode, done.stdout),
                             (0, f"{serves}\n"),
                             [done.stderr, *self.denials()])
            self.assertIn("instructions", done.stderr)
            self.assert_watchdog_returns()
        done = run("perf", "stat", "-x,", "-e", "instructions:u", "true")
        self.assertRegex(done.stderr, r"(?m)^[1-9]\d+,,instructions")
        self.assertEqual(self.denials(), [])

    def test_1_loaded_before_the_policy(self) -> None:
        """As from an initramfs, whose processes are in the kernel's domain."""
        for may_read in True, False:
            with self.subTest(may_read=may_read):
                let_kernel_read(may_read)
                self.assert_leases_work()

    def test_2_loaded_under_the_policy(self) -> None:
        for may_read in True, False:
            with self.subTest(may_read=may_read):
                let_kernel_read(may_read)
                reload_module()
                self.assert_leases_work()

    def test_3_doctor_is_content(self) -> None:
        WATCHDOG.write_text("1")
        self.doctor(0)
        self.assert_findings("warn")
        self.assertRegex(self.rows("selinux")[0]["detail"],
                         "^enforcing.* free_t ")
        self.assertEqual(self.denials(), [])

    def test_4_a_confined_user_is_told_why(self) -> None:
        self.assert_obstacle([*MEMBER, *within("confined_t")], "permissions",
                             "selinux-denies", "domain confined_t",
                             "apt install policycoreutils-python-utils")
        self.assertIn('name="pmc"', self.denials()[0])

    def test_5_the_policy_is_not_blamed_for_the_group(self) -> None:
        self.assert_obstacle([*MEMBER[:-1], "--clear-groups"], "permissions",
                             "not-in-group")


os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
enforce()
tap.main()
