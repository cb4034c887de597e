# SPDX-License-Identifier: GPL-2.0
"""Builds and runs the fuzzers. A run is set by its seed, not by the clock."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import seeds

BUILD = Path("build/analysis")
CFLAGS = ("-O1 -gline-tables-only -gdwarf-4 -fno-omit-frame-pointer "
          "-fsanitize=fuzzer-no-link,address,undefined "
          "-fno-sanitize-recover=all "
          "-fno-sanitize-coverage=trace-cmp,stack-depth")
ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=5:"
                    "quarantine_size_mb=16",
    "ASAN_SYMBOLIZER_PATH": "/usr/bin/addr2line",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}

# The inputs of a short run, which takes a second or so; and their longest.
FUZZERS = {
    "elf": (5000, 256),
    "events": (3000, 300),
    "metrics": (2000, 1200),
    "options": (2000, 1024),
    "rabbit": (2000, 2048),
    "recording": (3000, 2048),
    "results": (1000, 6000),
    "values": (10000, 64),
}


def build() -> bool:
    return not subprocess.call(
        ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"O={BUILD}",
         "WERROR=1", "CC=clang-19", f"CFLAGS={CFLAGS}", "fuzzers"])


def prepare(name: str, purpose: str) -> Path:
    """A directory with the seeds, the words and an empty corpus."""
    work = BUILD / purpose / name
    shutil.rmtree(work, ignore_errors=True)
    (work / "corpus").mkdir(parents=True)
    paths = []
    for number, seed in enumerate(seeds.inputs(name)):
        paths.append(work / f"seed-{number}")
        paths[-1].write_bytes(seed)
    # A list, since the order of a directory differs between machines.
    (work / "seeds").write_text(",".join(map(str, paths)))
    words = [*seeds.WORDS.get(name, "").split(), "\\x00"]
    (work / "words").write_text("".join(f'"{word}"\n' for word in words))
    return work


def run(name: str, work: Path, seed: int, *more: str) -> tuple[bool, str]:
    """Returns whether nothing was found, and what there is to say."""
    program = BUILD / "selftests/analysis" / f"fuzz_{name}"
    done = subprocess.run(
        [str(program), f"-seed={seed}", f"-max_len={FUZZERS[name][1]}",
         f"-seed_inputs=@{work}/seeds", f"-dict={work}/words", "-reload=0",
         f"-artifact_prefix={work}/", "-timeout=120", "-close_fd_mask=3",
         "-detect_leaks=0", "-print_funcs=0", *more, str(work / "corpus")],
        env={**os.environ, **ENVIRONMENT}, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        errors="replace", check=False)
    end = re.search(r"^#(\d+)\s+DONE +cov: (\d+)", done.stdout, re.M)
    if end and not done.returncode:
        return True, f"{end[1]} inputs, {end[2]} edges"
    return False, re.sub(r"(?m)^(#\d+\t|INFO: ).*\n", "", done.stdout)


def briefly(name: str) -> tuple[bool, str]:
    return run(name, prepare(name, "short"), 1, f"-runs={FUZZERS[name][0]}")


def soak(name: str, seconds: float, seed: int) -> tuple[bool, str]:
    """In rounds, since a command that refuses its input frees nothing."""
    work, end = prepare(name, "soak"), time.monotonic() + seconds
    rounds: list[str] = []
    while True:
        left = max(1, round(end - time.monotonic()))
        clean, words = run(name, work, (seed + len(rounds)) % 2**31 + 1,
                           f"-runs={30 * FUZZERS[name][0]}",
                           f"-max_total_time={left}")
        rounds.append(words)
        if not clean or time.monotonic() >= end:
            return clean, "\n".join([f"seed {seed}", *rounds])
