# SPDX-License-Identifier: GPL-2.0
"""What users are told at each stage before the module is loaded. The files
that DKMS and the kernel would have are made up.

Matrix: skylake --no-module
"""

import os
import shlex

import doctors
import tap
from doctors import after

RELEASE = os.uname().release
KEY_ID = "a1b2c3d4e5f60718293a4b5c6d7e8f9001122334"
DER = "".join(rf"\x{byte:02x}" for byte in bytes.fromhex("3082" + KEY_ID))
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

NO_MODULES = "mount -t tmpfs none /lib/modules\n"
INSTALLED = NO_MODULES + """
    modules=/lib/modules/$(uname -r)
    mkdir -p $modules/updates/dkms
    echo kernel/not_pmcdev.ko: updates/dkms/pmcdev.ko >$modules/modules.dep
    mount -t tmpfs none /var/lib
    mkdir -p /var/lib/dkms/pmcdev/0.1.0/source
"""
HEADERS = INSTALLED + "mkdir $modules/build\n"
BUILT = HEADERS + """
    seq 100 >$modules/updates/dkms/pmcdev.ko
    echo updates/dkms/pmcdev.ko: >>$modules/modules.dep
"""
ENFORCED = BUILT + """
    mount -t tmpfs none /sys/module/module/parameters
    echo Y >/sys/module/module/parameters/sig_enforce
"""
SIGNED = ENFORCED + f"""
    echo '~Module signature appended~' >>$modules/updates/dkms/pmcdev.ko
    /usr/bin/printf '{DER}' >/var/lib/dkms/mok.pub
"""
ENROLLED = SIGNED + f"""
    cat /proc/keys >/var/lib/keys
    echo '1 I- 1 perm 1f010000 0 0 asymmetri DKMS key: {KEY_ID}: X509.rsa' \
        >>/var/lib/keys
    mount --bind /var/lib/keys /proc/keys
"""
ENROL = "sudo mokutil --import /var/lib/dkms/mok.pub"


def on(release: str, script: str) -> list[str]:
    """As after(), on the distribution that has this os-release."""
    return after(f"""{script}
        printf '%s\\n' {shlex.quote(release)} >/tmp/os-release
        mount --bind /tmp/os-release /etc/os-release""")


class NotLoaded(doctors.Case):
    def test_in_a_container(self) -> None:
        marked = "mount -t tmpfs none /run; : >/run/.containerenv"
        for container in (["unshare", "--pid", "--fork", *after(NO_MODULES)],
                          after(NO_MODULES + marked)):
            self.assert_obstacle(container, "module", "module-not-on-host",
                                 "on the host")

    def test_a_machine_without_modules_is_no_container(self) -> None:
        self.assert_obstacle(after(NO_MODULES), "module",
                             "module-not-installed", "pmcdev-dkms")

    def test_no_headers(self) -> None:
        self.assert_obstacle(after(INSTALLED), "module", "headers-missing",
                             "Linux 6.", "apt install linux-headers-6.")

    def test_remedies_are_in_the_words_of_the_distribution(self) -> None:
        pkgbase = "echo linux-lts >$modules/pkgbase"
        for release, command, headers in (
                ('ID=pop\nID_LIKE="ubuntu debian"', "apt install",
                 f"linux-headers-{RELEASE}"),
                ('ID="rocky"\nID_LIKE="rhel centos fedora"', "dnf install",
                 f"kernel-devel-{RELEASE}"),
                ("VERSION_ID=arch\nID=fedora", "dnf install",
                 f"kernel-devel-{RELEASE}"),
                ("ID='opensuse-leap'", "zypper install", "kernel-amd64-devel"),
                ("ID_LIKE=arch\nID=manjaro", "pacman -S",
                 "linux-lts-headers")):
            with self.subTest(release):
                self.assert_refused(
                    on(release, INSTALLED + pkgbase),
                    f"run 'sudo {command} {headers}', then")
                self.assert_refused(on(release, SIGNED),
                                    f"run 'sudo {command} mokutil', then")
                said = self.assert_refused(on(release, NO_MODULES))
                self.assertEqual("pmcdev-dkms" in said, "apt" in command)
        self.assert_refused(on("ID=unheard", INSTALLED),
                            "package of that kernel's headers")

    def test_a_kernel_that_dkms_leaves_out(self) -> None:
        fit = HEADERS + f"""
            conf=/var/lib/dkms/pmcdev/0.1.0/source/dkms.conf
            cp '{tap.ROOT}/dkms.conf' $conf
            grep -o 'CONFIG_[A-Z0-9_]*' $conf | sed 's/$/=y/' \
                >$modules/build/.config
        """
        self.assert_refused(after(fit), "dkms autoinstall")
        self.assert_obstacle(
            after(fit + "sed -i 's/NET=y/NETX=y/' $modules/build/.config"),
            "module", "kernel-unfit", "a kernel with CONFIG_NET=y")
        self.assert_refused(after(fit + "sed -i 's/5\\.10/6.100/' $conf"),
                            "needs Linux 6.100 or later")

    def test_suses_modprobe_refuses_it(self) -> None:
        refusing = BUILT + """
            mount -t tmpfs none /etc
            mount -t tmpfs none /usr/lib/modprobe.d
            mkdir /etc/modprobe.d
            printf '# allow_unsupported_modules 1\\n%s\\n' \
                'allow_unsupported_modules 0' \
                >/usr/lib/modprobe.d/10-unsupported-modules.conf
        """
        allow = "echo allow_unsupported_modules 1 >/etc/modprobe.d/"
        self.assert_obstacle(after(refusing + allow + "00-early.conf"),
                             "module", "module-unsupported",
                             "/etc/modprobe.d/99-unsupported-modules.conf")
        for mend in (allow + "99-unsupported-modules.conf",
                     ": >/etc/modprobe.d/10-unsupported-modules.conf"):
            self.assert_refused(after(refusing + mend), "load it with")

    def test_xen_pv_is_told_before_anything_is_installed(self) -> None:
        xen = NO_MODULES + "mount -t tmpfs none /sys/hypervisor\n"
        paravirtual = after(xen + "echo PV >/sys/hypervisor/guest_type")
        self.assert_obstacle(paravirtual, "pmu", "no-pmu", "HVM or PVH")
        self.assertIn(("hypervisor", "xen-pv"), self.findings("fail"))
        self.assert_refused(
            after(xen + "echo PVH >/sys/hypervisor/guest_type"),
            "not installed")

    def test_not_built(self) -> None:
        self.assert_obstacle(after(HEADERS), "module", "module-not-built",
                             "not built for Linux 6.", "dkms autoinstall")

    def test_not_loaded(self) -> None:
        self.assert_obstacle(after(BUILT), "module", "module-not-loaded",
                             "sudo modprobe pmcdev")
        self.assertEqual(self.results("signature"), ["pass"])

    def test_loading_is_disabled(self) -> None:
        disabled = after(BUILT + """
            echo 1 >/var/lib/one
            mount --bind /var/lib/one /proc/sys/kernel/modules_disabled""")
        self.assert_obstacle(disabled, "module", "modules-disabled", "reboot")

    def test_unsigned(self) -> None:
        self.assert_obstacle(after(ENFORCED), "signature", "module-unsigned",
                             "has no signature", ENROL)

    def test_unsigned_under_lockdown(self) -> None:
        locked = after(BUILT + """
            mount -t tmpfs none /sys/kernel/security
            echo 'none [integrity] confidentiality' \
                >/sys/kernel/security/lockdown""")
        self.assert_obstacle(locked, "signature", "module-unsigned")

    def test_root_is_told_that_the_key_is_not_enrolled(self) -> None:
        self.assert_obstacle(after(SIGNED), "signature", "key-not-enrolled",
                             "not enrolled", ENROL)

    def test_what_cannot_be_known_is_not_claimed(self) -> None:
        for wrapper in [*after(SIGNED), *NOBODY], after(ENROLLED):
            self.assert_obstacle(wrapper, "signature", "signature-required",
                                 "if 'sudo modprobe pmcdev' is refused", ENROL)

    def test_the_certificate_is_the_one_that_dkms_uses(self) -> None:
        configured = after(SIGNED + """
            mount -t tmpfs none /etc
            mkdir -p /etc/dkms/framework.conf.d
            echo 'mok_certificate="/root/my.der" # ours' \
                >/etc/dkms/framework.conf.d/site.conf""")
        self.assert_refused(configured, "mokutil --import /root/my.der'")


tap.main()
