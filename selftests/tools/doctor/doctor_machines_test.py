# SPDX-License-Identifier: GPL-2.0
"""pmcdev doctor on machines that count, or claim to, but are out of the
ordinary. Each model below has a method of its name.

Matrix: skylake --deaf-counter 2
Matrix: lunarlake --family-model 6,0xfe
Matrix: zen4 --no-rdpmc 5
Matrix: haswell --deaf-counter all
Matrix: zen2 --svm --amd-masks-lvtpc
"""

import fcntl
import os

import doctors
import tap
from doctors import after, impostor, run

KVM_CREATE_VM = 0xae01

# No CPU of the rig can give a guest a mediated PMU.
MEDIATED = after("""
    mount -t tmpfs none /sys/module/kvm_amd/parameters
    echo Y >/sys/module/kvm_amd/parameters/enable_mediated_pmu""")


class Machines(doctors.Case):
    def assert_broken(self, counters: str) -> None:
        self.doctor(0)
        self.assert_findings("warn", hypervisor="counters-broken")
        self.assertIn(f"do not work (numbers: {counters}, on ",
                      self.rows("hypervisor")[0]["detail"])

    def skylake(self) -> None:
        self.assert_broken("general 2")

    def zen4(self) -> None:
        self.assert_broken("general 5")

    def haswell(self) -> None:
        self.assert_refused([], "advertises performance counters, but")
        self.doctor(1)
        self.assert_findings("fail", pmu="no-pmu", hypervisor="pmu-broken")

    def lunarlake(self) -> None:
        self.doctor(0)
        self.assert_findings("warn", pmu="cpu-unlisted")
        self.assertIn("Intel version 6", self.rows("pmu")[0]["detail"])
        self.assertRegex(self.rows("pmu")[-1]["detail"],
                         "family 6, model 0xfe.* side register")
        self.assertEqual(self.results("exactness"), ["pass", "pass"])

    def zen2(self) -> None:
        """A KVM host, which is itself the guest of one that masks LVTPC."""
        self.assertEqual(run("modprobe", "kvm_amd").returncode, 0)
        self.doctor(0)
        self.assert_findings("warn")
        self.assertIn("no guests", self.rows("kvm")[0]["detail"])
        self.assertEqual(self.results("overflow"), ["pass"])

        self.doctor(2, *MEDIATED, *impostor("yields-to-a-guest"))
        self.assert_findings("warn", kvm="kvm-mediated-pmu",
                             pmu_users="guest-has-pmu")

        with open("/dev/kvm", "rb") as kvm:
            self.addCleanup(os.close, fcntl.ioctl(kvm, KVM_CREATE_VM, 0))
        self.doctor(0)
        self.assert_findings("warn", kvm="kvm-host")

    def test_it_is_recognised(self) -> None:
        getattr(self, str(doctors.CPU))()


tap.main()
