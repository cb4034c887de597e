# SPDX-License-Identifier: GPL-2.0
"""Each scenario is one boot, of a copy of the disk that its parent left."""

from collections.abc import Callable
from dataclasses import dataclass

import checks as c
import image
import loaders
from guest import Disk, Guest

Check = Callable[[Guest], None]


@dataclass(frozen=True)
class Scenario:
    name: str
    parent: str | None
    checks: list[Check]
    release: Callable[[], str] = image.first_release
    cpus: int = 1
    pmu: bool = True
    loader: Callable[[Disk, str], list[str]] = loaders.direct


COUNTING = [c.root_counts, c.member_counts, c.outsider_is_told_to_join]
FIRST_USE = [c.new_member_is_told_to_log_in_again, *COUNTING,
             c.program_builds_with_pkg_config, c.vendors_names_were_imported,
             c.manual_and_completion_are_found]
AFTER_REBOOT = [*COUNTING, c.units_are_installed_but_off]

# Parents come first, and otherwise the slowest. Whatever counts cache misses
# slows the rest of its boot, and so comes last in it.
SCENARIOS = [
    Scenario("packages", None, [
        c.system_is_whole_and_without_pmcdev, c.packages_install, *FIRST_USE,
        c.new_perf_renews_the_names]),
    Scenario("source", None, [
        c.system_is_whole_and_without_pmcdev, c.make_install_from_a_clone,
        c.clone_can_be_removed_by_its_owner, *FIRST_USE]),
    Scenario("second-kernel", "packages", [c.second_kernel_gets_a_module],
             pmu=False),
    Scenario("packages-upgraded", "packages", [
        c.export_service_takes_options, c.upgrade_spares_a_lease,
        c.new_tools_use_the_old_module, c.new_module_takes_over,
        c.purge_leaves_nothing]),
    Scenario("source-upgraded", "source", [
        c.make_install_upgrades, c.uninstaller_needs_no_clone], pmu=False),
    Scenario("secure-boot", None, [
        c.secure_boot_is_on, c.debians_rabbit_is_there_first,
        c.install_asks_to_enrol_the_key, c.debians_rabbit_is_unharmed,
        c.unenrolled_key_is_explained], loader=loaders.secure),
    Scenario("packages-rebooted", "packages", [
        *AFTER_REBOOT, c.debians_rabbit_comes_and_goes,
        c.modules_of_other_abi_levels_work, c.doctor_is_content,
        c.watch_service_fills_proc, c.export_service_serves], cpus=2),
    Scenario("source-rebooted", "source", [
        *AFTER_REBOOT, c.export_service_takes_options,
        c.make_uninstall_leaves_nothing]),
    Scenario("second-kernel-booted", "second-kernel", [
        c.second_kernel_runs, *COUNTING, c.purge_clears_both_kernels],
        release=image.second_release),
    Scenario("secure-boot-enrolled", "secure-boot", [
        c.secure_boot_is_on, c.enrolled_module_loads_at_boot,
        c.unsigned_module_is_explained],
        loader=loaders.secure_with_dkms_key),
]
