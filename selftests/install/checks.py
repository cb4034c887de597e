# SPDX-License-Identifier: GPL-2.0
"""What a user does and expects. alice may use sudo, and bob may not."""

import re

import image
from guest import Failure, Guest
from payload import ABI_LEVEL, NEXT_VERSION, OTHER_LEVELS, VERSION

PAYLOAD = "/media/payload"
PACKAGES = "pmcdev-dkms pmcdev-tools libpmcdev-dev libpmcdev1"
APT = "sudo DEBIAN_FRONTEND=noninteractive apt-get -y -o Dpkg::Use-Pty=0"
CLONE = f"git clone -q file://{PAYLOAD}/pmcdev.git"
STAT = "pmcdev stat -- ls /"
RELOAD = "rmmod pmcdev && modprobe pmcdev && udevadm settle"
ENROL = r"mokutil --import /var/lib/dkms/mok\.pub"
OUR_RABBIT = f"^rabbit {re.escape(VERSION)}$"

# All but logs, scratch files, and what is DKMS's own or the tests'.
LIST_FILES = """find / -xdev \\( -path /home -o -path /var/log -o \
-path /var/tmp -o -path '/var/lib/dkms/mok.*' \\) -prune -o -print"""
REGISTERS = """/etc/group /etc/gshadow /etc/ld.so.cache /var/lib/dpkg/status \
/lib/modules/*/modules.dep"""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


def finds_nothing(guest: Guest, search: str) -> None:
    status, output = guest.attempt(search)
    expect((status, output) == (1, ""), f"{search} finds:\n{output}")


def counts(guest: Guest, user: str = "root") -> None:
    output = guest.run(STAT, "^usr$", user=user)
    found = re.search(r"^ *([\d,]+) +instructions", output, re.M)
    expect(found and 10**5 < int(found[1].replace(",", "")) < 10**9,
           f"no likely count of instructions in:\n{output}")


def loaded_version_is(guest: Guest, version: str) -> None:
    guest.run("cat /sys/module/pmcdev/version", f"^{re.escape(version)}$")


def dkms_has(guest: Guest, version: str, *releases: str) -> None:
    status = guest.run("dkms status")
    expect(sorted(status.splitlines()) == sorted(
        f"pmcdev/{version}, {release}, x86_64: installed"
        for release in releases), f"dkms status says:\n{status}")


def doctor_finds(guest: Guest, finding: str) -> None:
    _, output = guest.attempt("pmcdev doctor")
    expect(f"finding: {finding}" in output, f"no {finding} in:\n{output}")


# Installing


def system_is_whole_and_without_pmcdev(guest: Guest) -> None:
    guest.run("systemctl is-system-running --wait || systemctl --failed",
              "^running$")
    guest.run("ls /sys/class/net", r"\Alo\n\Z")
    guest.run(f"{LIST_FILES} >/home/files-before")
    finds_nothing(guest, "grep pmcdev /home/files-before")


def packages_install(guest: Guest) -> None:
    guest.run(f"{APT} install {PAYLOAD}/debs/*.deb", "pmcdev doctor",
              "usermod -aG pmc alice", "enable --now pmcdev-watch",
              user="alice")
    loaded_version_is(guest, VERSION)


def make_install_from_a_clone(guest: Guest) -> None:
    guest.run(f"{CLONE}; cd pmcdev; sudo make install",
              "the module is loaded", "pmcdev doctor",
              "enable --now pmcdev-watch", user="alice")
    loaded_version_is(guest, VERSION)


def clone_can_be_removed_by_its_owner(guest: Guest) -> None:
    guest.run("rm -r pmcdev", user="alice")


def root_counts(guest: Guest) -> None:
    counts(guest)


def outsider_is_told_to_join(guest: Guest) -> None:
    guest.run(STAT, "usermod -aG pmc", user="bob", fails=True)


def new_member_is_told_to_log_in_again(guest: Guest) -> None:
    guest.run(f"sudo usermod -aG pmc alice; {STAT}", "log out and in again",
              user="alice", fails=True)


def member_counts(guest: Guest) -> None:
    counts(guest, "alice")


def program_builds_with_pkg_config(guest: Guest) -> None:
    output = guest.run(
        f"cc -Wl,-z,now -o holder {PAYLOAD}/holder.c "
        "$(pkg-config --cflags --libs libpmcdev); ./holder; ldd holder",
        r"libpmcdev\.so\.1 => /", user="alice")
    expect(re.search(r"^2000\d\d\d exact$", output, re.M),
           f"two million instructions came to:\n{output}")


def vendors_names_were_imported(guest: Guest) -> None:
    guest.run("ls /var/cache/pmcdev", r"\.table$")
    guest.run("pmcdev stat -e ld_blocks.no_sr -M tma_retiring true; "
              "test ! -e .cache/pmcdev", "tma_retiring", user="alice")


def new_perf_renews_the_names(guest: Guest) -> None:
    guest.run("touch /usr/bin/perf; dpkg-trigger --by-package linux-perf "
              "/usr/bin/perf; dpkg --triggers-only -a", "Imported")


def manual_and_completion_are_found(guest: Guest) -> None:
    guest.run("man -w pmcdev pmcdev-stat libpmcdev pmc rabbit", user="bob")
    guest.run("man pmcdev", r"^SYNOPSIS", re.escape(VERSION), user="bob")
    guest.run("""set +e
        . /usr/share/bash-completion/bash_completion
        _comp_load pmcdev
        read -ra spec < <(complete -p pmcdev | sed 's/.*-F //')
        COMP_WORDS=(pmcdev sta) COMP_CWORD=1
        COMP_LINE='pmcdev sta' COMP_POINT=10
        "${spec[0]}" pmcdev sta pmcdev
        echo "${COMPREPLY[@]}" """, "^stat *$", user="bob")


def units_are_installed_but_off(guest: Guest) -> None:
    for unit in "pmcdev-export", "pmcdev-watch":
        guest.run(f"systemctl show {unit} -p LoadState,UnitFileState,SubState",
                  "=loaded$", "=disabled$", "=dead$")


# Living with it


def doctor_is_content(guest: Guest) -> None:
    guest.run("pmcdev doctor", "0 warned, 0 failed, 0 not checked")


def _await(condition: str, unit: str) -> str:
    """However slow the host is, unless the unit ends."""
    return f"""until {condition}; do
        systemctl -q is-active {unit} || {{ journalctl -u {unit}; exit 1; }}
        sleep 2
    done"""


def watch_service_fills_proc(guest: Guest) -> None:
    guest.run("systemctl enable --now pmcdev-watch\n" + _await(
        "grep -E '^instructions.* [1-9][0-9]*' /proc/self/pmc",
        "pmcdev-watch") + "\nsystemctl stop pmcdev-watch")
    guest.run("systemctl show pmcdev-watch -p Result", "=success$")


def _export_serves(guest: Guest, *patterns: str) -> None:
    guest.run("systemctl enable --now pmcdev-export\n" + _await(
        "curl -sf http://127.0.0.1:9847/metrics >/tmp/metrics",
        "pmcdev-export") + "\ngrep -v '^#' /tmp/metrics",
        r'^pmcdev_cpu_instructions_total\{cpu="0".* [1-9]\d*$',
        r'^pmcdev_lease_held\{target="cpus"\} 1$', *patterns)


def export_service_serves(guest: Guest) -> None:
    _export_serves(guest, "^pmcdev_cpu_cycles_total")
    guest.run("ps -o uid= -C pmcdev-export; systemctl stop pmcdev-export",
              r"^ *[1-9]\d*$")
    guest.run("systemctl show pmcdev-export -p Result", "=success$")


def export_service_takes_options(guest: Guest) -> None:
    guest.run("echo 'ARGS=\"-e instructions --per-cgroup\"' "
              ">/etc/default/pmcdev-export")
    _export_serves(guest, '^pmcdev_lease_held{target="tasks"} 1$')


def modules_of_other_abi_levels_work(guest: Guest) -> None:
    try:
        for level in OTHER_LEVELS:
            guest.run(f"rmmod pmcdev; insmod {PAYLOAD}/level-{level}.ko; "
                      "udevadm settle; pmcdev info", f"ABI level {level}")
            counts(guest, "alice")
            doctor_finds(guest, "module-older" if level < ABI_LEVEL
                         else "module-newer")
    finally:
        guest.run(RELOAD)


def debians_rabbit_comes_and_goes(guest: Guest) -> None:
    guest.run("rabbit --version", OUR_RABBIT)
    guest.run(f"dpkg -i {PAYLOAD}/rabbit.deb; head -1 /usr/bin/rabbit", "ruby")
    guest.run("pmcdev-rabbit --version", OUR_RABBIT)
    guest.run("dpkg --purge rabbit >&2")
    guest.run("rabbit --version", OUR_RABBIT)


def debians_rabbit_is_there_first(guest: Guest) -> None:
    guest.run(f"dpkg -i {PAYLOAD}/rabbit.deb")


def debians_rabbit_is_unharmed(guest: Guest) -> None:
    expect(not guest.run("dpkg --verify rabbit"), "its files have changed")
    guest.run("pmcdev-rabbit --version", OUR_RABBIT)


# Upgrading


def upgrade_spares_a_lease(guest: Guest) -> None:
    undisturbed = guest.run("./holder", "exact", user="alice")
    guest.run("""mkfifo /tmp/go
        setpriv --reuid alice --regid alice --init-groups \\
            /home/alice/holder <>/tmp/go >/tmp/held 2>&1 &
        until [ -s /tmp/held ]; do sleep 1; done; cat /tmp/held""", "holding")
    service = "systemctl show pmcdev-export -p MainPID,SubState"
    before = guest.run(service, "=running$")

    guest.run(f"{APT} install {PAYLOAD}/next-debs/*.deb", "stays loaded",
              "takes over", user="alice")
    held = guest.run("""pid=$(pgrep -x holder); echo >/tmp/go
        while [ -e /proc/$pid ]; do sleep 1; done; cat /tmp/held""")
    expect(held == undisturbed, f"it counted {held!r}, not {undisturbed!r}")
    expect(guest.run(service) == before, "the service was restarted")
    _export_serves(guest, '^pmcdev_lease_disturbances_total{target="cpus"} 0$')


def new_tools_use_the_old_module(guest: Guest) -> None:
    guest.run("pmcdev --version", re.escape(NEXT_VERSION))
    loaded_version_is(guest, VERSION)
    counts(guest, "alice")
    guest.run("pmcdev info", f"{re.escape(NEXT_VERSION)} is installed",
              "modprobe pmcdev")


def new_module_takes_over(guest: Guest) -> None:
    dkms_has(guest, NEXT_VERSION, image.first_release())
    guest.run(f"systemctl stop pmcdev-export; {RELOAD}")
    loaded_version_is(guest, NEXT_VERSION)
    counts(guest, "alice")


def make_install_upgrades(guest: Guest) -> None:
    guest.run(f"""{CLONE}; cd pmcdev
        sed -i '/^PACKAGE_VERSION=/s/".*"/"{NEXT_VERSION}"/' dkms.conf
        sudo make install""", "no PMU", user="alice")
    dkms_has(guest, NEXT_VERSION, image.first_release())
    loaded_version_is(guest, NEXT_VERSION)
    guest.run("pmcdev --version", re.escape(NEXT_VERSION))


def second_kernel_gets_a_module(guest: Guest) -> None:
    guest.run(f"{APT} install {PAYLOAD}/second-kernel/*.deb", user="alice")
    dkms_has(guest, VERSION, image.first_release(), image.second_release())


def second_kernel_runs(guest: Guest) -> None:
    guest.run("uname -r", f"^{re.escape(image.second_release())}$")


# Removing


def _no_trace(guest: Guest) -> None:
    finds_nothing(guest, f"grep -l pmc {REGISTERS}")
    finds_nothing(guest, "ls /dev /proc /sys/module | grep pmc")
    # The kernel's own workers are named after the last queue that they served.
    finds_nothing(guest, "pgrep -a pmcdev | grep -v 'kworker/[u0-9]'")


def _files_are_as_before(guest: Guest) -> None:
    guest.run("rm -f /etc/default/pmcdev-export")  # the owner's own file
    guest.run(f"{LIST_FILES} | sort | diff <(sort /home/files-before) -")
    _no_trace(guest)


def purge_leaves_nothing(guest: Guest) -> None:
    guest.run(f"sudo systemctl start pmcdev-export; {APT} purge {PACKAGES}",
              user="alice")
    _files_are_as_before(guest)


def purge_clears_both_kernels(guest: Guest) -> None:
    guest.run(f"{APT} purge {PACKAGES}", user="alice")
    finds_nothing(guest, f"{LIST_FILES} | grep pmcdev")
    _no_trace(guest)


def make_uninstall_leaves_nothing(guest: Guest) -> None:
    guest.run(f"{CLONE}; cd pmcdev; sudo make uninstall", user="alice")
    _files_are_as_before(guest)


def uninstaller_needs_no_clone(guest: Guest) -> None:
    guest.run("rm -r pmcdev; sudo /usr/local/share/pmcdev/uninstall",
              user="alice")
    _files_are_as_before(guest)


# Secure Boot


def secure_boot_is_on(guest: Guest) -> None:
    guest.run("mokutil --sb-state; cat /sys/kernel/security/lockdown",
              "SecureBoot enabled", r"\[integrity\]")


def install_asks_to_enrol_the_key(guest: Guest) -> None:
    guest.run(f"{APT} install {PAYLOAD}/debs/*.deb",
              "rejected the module's signature", ENROL, user="alice")
    guest.run("modinfo -F signer pmcdev", "DKMS")


def unenrolled_key_is_explained(guest: Guest) -> None:
    guest.run("modprobe pmcdev", "Key was rejected", fails=True)
    guest.run(STAT, "its key is not enrolled", ENROL, fails=True)
    guest.run(STAT, "signature", ENROL, user="bob", fails=True)
    doctor_finds(guest, "key-not-enrolled")


def enrolled_module_loads_at_boot(guest: Guest) -> None:
    guest.run("mokutil --list-enrolled", "DKMS")
    loaded_version_is(guest, VERSION)
    counts(guest)


def unsigned_module_is_explained(guest: Guest) -> None:
    guest.run("""rmmod pmcdev
        module=$(modinfo -n pmcdev)
        xz -d $module
        strip -g ${module%.xz}
        xz --check=crc32 --lzma2=dict=1MiB ${module%.xz}
        test -z "$(modinfo -F signer pmcdev)" """)
    guest.run("modprobe pmcdev", "Key was rejected", fails=True)
    guest.run(STAT, "signature", "Secure Boot", ENROL, fails=True)
    doctor_finds(guest, "module-unsigned")
