#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Tests of kmod/compat/probe.sh, on the host, against real kernel headers."""

import functools
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

from launcher import cache, kernels, trees  # noqa: E402
from launcher.common import CHECKOUT  # noqa: E402
from launcher.sandbox import Sandbox  # noqa: E402

OUT = CHECKOUT / "build/compat"
NEEDED = ["X86_64", "SMP", "PREEMPT_NOTIFIERS", "TRACEPOINTS", "PERF_EVENTS",
          "PROC_FS", "NET"]


def headers(kernel):
    return cache.inside(kernels.get(kernel).headers)


def run(kernel, *argv):
    """Where kbuild would, in the userland that has clang."""
    box = Sandbox(trees.lint(), {CHECKOUT: CHECKOUT}, headers(kernel))
    with box.start(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                   text=True) as process:
        out, err = process.communicate()
    return process.returncode, out, err


def header(text):
    path = OUT / f"{cache.digest([text])}.h"
    OUT.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def without(*options):
    return header("".join(f"#undef CONFIG_{name}\n" for name in options))


@functools.cache
def flags(kernel):
    """Those of kbuild's that any compiler takes."""
    out = OUT / kernel
    out.mkdir(parents=True, exist_ok=True)
    (out / "Kbuild").write_text(
        "$(info $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) "
        "-include $(srctree)/include/linux/compiler_types.h "
        "$(filter -D% -std=% -fms-% -mfentry,$(KBUILD_CFLAGS)) -DMODULE)\n"
        "$(error enough)\n")
    printed = run(kernel, "make", "-s", f"M={out}", "modules")[1]
    return shlex.split(re.search("^.*-DMODULE$", printed, re.M)[0])


def probe(kernel, compiler, *more, symvers="Module.symvers"):
    return run(kernel, "sh", CHECKOUT / "kmod/compat/probe.sh", symvers,
               compiler, *flags(kernel), *more)


@functools.cache
def clang():
    return next(Path(trees.lint(), "usr/bin").glob("clang-[0-9]*")).name


class Probe(unittest.TestCase):
    def features(self, kernel, compiler, *more):
        status, out, err = probe(kernel, compiler, *more)
        self.assertEqual(status, 0, err)
        return set(re.findall(r"^#define HAVE_(\w+)$", out, re.M))

    def refusal(self, *arguments, **options):
        status, out, err = probe(kernels.DEFAULT, *arguments, **options)
        self.assertEqual((status, out), (1, ""))
        return err

    def test_gcc_and_clang_find_the_same(self):
        for compiler in "gcc", clang():
            self.assertEqual(self.features("5.10", compiler, "-Werror"),
                             {"ALWAYS", "EXPORTED_FPUT_SYNC"})
        self.assertEqual(self.features("6.12", clang(), "-Werror"),
                         self.features("6.12", "gcc", "-Wextra", "-Werror"))

    def test_every_feature_that_is_asked_for_can_be_found(self):
        asked = re.findall(r"\bHAVE_(\w+)",
                           (CHECKOUT / "kmod/compat/compat.h").read_text())
        self.assertEqual(self.features("latest", "gcc"), {*asked, "ALWAYS"})

    def test_a_missing_option_is_named(self):
        for name in NEEDED:
            self.assertRegex(
                self.refusal("gcc", "-include", without(name)),
                rf"\Apmcdev needs a kernel with CONFIG_{name}=y, .*\n\Z")

    def test_the_build_stops_at_a_missing_option(self):
        status, _, err = run(
            kernels.DEFAULT, "make", "-sC", CHECKOUT, f"O={OUT}/module",
            f"KDIR={headers(kernels.DEFAULT)}",
            f"KCFLAGS=-include {without('PREEMPT_NOTIFIERS')}", "module")
        self.assertNotEqual(status, 0)
        self.assertIn("CONFIG_PREEMPT_NOTIFIERS=y", err)
        self.assertIn("CONFIG_KVM selects it", err)
        self.assertNotIn("error:", err)

    def test_a_kernel_before_5_10_is_refused(self):
        def as_version(major, minor):
            fake = OUT / f"version-{major}.{minor}"
            (fake / "linux").mkdir(parents=True, exist_ok=True)
            (fake / "linux/version.h").write_text(
                f"#define LINUX_VERSION_CODE {major << 16 | minor << 8 | 9}\n")
            return run("5.10", "sh", CHECKOUT / "kmod/compat/probe.sh",
                       "Module.symvers", "gcc", f"-I{fake}", *flags("5.10"))

        for major, minor in (4, 18), (5, 9):
            self.assertEqual(
                as_version(major, minor),
                (1, "", "pmcdev needs Linux 5.10 or later, and this kernel "
                        f"is {major}.{minor}\n"))
        for major, minor in (5, 10), (6, 0):
            self.assertEqual(as_version(major, minor)[0], 0)

    def test_a_warning_is_no_error(self):
        warning = header("#warning harmless\n")
        self.assertEqual(
            self.features("6.12", "gcc", "-Werror", "-include", warning),
            self.features("6.12", "gcc"))

    def test_the_module_builds_with_config_werror(self):
        out = OUT / "werror"
        shutil.rmtree(out, ignore_errors=True)
        status, _, err = run(
            "latest", "make", "-sC", CHECKOUT, f"O={out}",
            f"KDIR={headers('latest')}", "CONFIG_WERROR=y", "module")
        self.assertEqual(status, 0, err)
        command, = out.rglob(".probed.h.cmd")
        self.assertIn(" -Werror ", command.read_text())
        probed, = out.rglob("probed.h")
        self.assertEqual(set(re.findall(r"HAVE_(\w+)", probed.read_text())),
                         self.features("latest", "gcc"))

    def test_a_broken_set_up_is_not_taken_for_an_old_kernel(self):
        self.assertIn("no-such-cc cannot compile", self.refusal("no-such-cc"))
        self.assertIn("gcc cannot compile",
                      self.refusal("gcc", "-include", header("int int;\n")))
        self.assertIn("no Module.symvers",
                      self.refusal("gcc", symvers="/dev/null"))


if __name__ == "__main__":
    unittest.main()
