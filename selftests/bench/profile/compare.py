# SPDX-License-Identifier: GPL-2.0
"""usage: compare.py cost | record | report

pmcdev's whole stacks beside perf's, on a C++ program built with plain -O2.
Each tool has its defaults, but keeps no copies of binaries. perf gets rings
as large as ours, or it would lose more of its samples on the rig.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

BUILD = Path("build/rig")
PROGRAM = f"{BUILD.resolve()}/selftests/profile/words-cxx"
KEPT = Path("build/bench-profile")
RECORD = {"pmcdev": "pmcdev record -qN -e cycles:u -g",
          "perf": "perf record -qN -e cycles:u --call-graph dwarf -m 2048"}
REPORT = {"pmcdev": "pmcdev report", "perf": "perf report --stdio"}
# Samples in a second: the default 4000, less what the rig loses to throttling.
RATE = 3000
SAMPLES = 100_000


def run(command: str) -> str:
    return subprocess.check_output(command, shell=True, text=True,
                                   stdin=subprocess.DEVNULL)


def instructions(command: str) -> int:
    oracle = f"{BUILD}/selftests/bench/profile/instructions"
    before, after = run(f"{oracle}; {command} >/dev/null; {oracle}").split()
    return int(after) - int(before)


def samples_in(tool: str, data: Path) -> tuple[int, int]:
    """Those that it has, and those that were lost."""
    if tool == "pmcdev":
        report = json.loads(run(f"pmcdev report -j -s cpu -i {data}"))
        return report["events"][0]["samples"], report["lost_samples"]
    text = run(f"perf report --stats -i {data} 2>/dev/null")
    # The last of each is the event's own line, which counts samples.
    kept, lost = (["0", *re.findall(rf" {kind} events: +(\d+)", text)][-1]
                  for kind in ("SAMPLE", "LOST_SAMPLES"))
    return int(kept), int(lost)


def verdict(what: str, ratio: float, most: float) -> None:
    print(f"{what}: {ratio:.3f}; target {'met' if ratio <= most else 'MISSED'}"
          f": at most {most:g}")


def lift_perfs_brake() -> None:
    """It would cut perf's rate to a fraction, as the rig's NMIs are slow."""
    Path("/proc/sys/kernel/perf_cpu_time_max_percent").write_text("0")


def cost() -> None:
    lift_perfs_brake()
    work, data = f"{PROGRAM} 600000", Path("/tmp/profile.data")
    run(f"{PROGRAM} 1")
    alone = instructions(work)
    print(f"EMULATED PMU ({os.environ['RIG_CPU']}), at the default rate. "
          f"Instructions beyond the program's own {alone:,}.\n"
          f"{'':8}{'samples':>9}{'lost':>6}{'bytes':>13}{'record':>16}"
          f"{'report':>16}")
    sizes, sums = {}, {}
    for tool, record in RECORD.items():
        # The first run reads the tool from the disk.
        run(f"{record} -o {data} true; {REPORT[tool]} -i {data} 2>&1")
        data.unlink()
        recording = instructions(f"{record} -o {data} {work}") - alone
        reporting = instructions(f"{REPORT[tool]} -i {data} 2>/dev/null")
        kept, lost = samples_in(tool, data)
        size = data.stat().st_size
        print(f"{tool:8}{kept:9,}{lost:6}{size:13,}{recording:16,}"
              f"{reporting:16,}")
        sizes[tool], sums[tool] = size, recording + reporting
        data.unlink()
    verdict("Bytes, over perf's", sizes["pmcdev"] / sizes["perf"], 0.1)
    verdict("Instructions, over perf's", sums["pmcdev"] / sums["perf"], 0.5)


def record() -> None:
    lift_perfs_brake()
    KEPT.mkdir(exist_ok=True)
    for tool, name, count in (("pmcdev", "pmcdev", SAMPLES),
                              ("perf", "perf", SAMPLES),
                              ("pmcdev", "tenfold", 10 * SAMPLES)):
        run(f"{RECORD[tool]} -o /tmp/{name} bash -c 'while ((SECONDS < "
            f"{count // RATE})); do {PROGRAM} 100000; done'")
        shutil.move(f"/tmp/{name}", KEPT / name)


def seconds_for_a_sample(tool: str, name: str) -> float:
    kept, lost = samples_in(tool, KEPT / name)
    began = time.monotonic()
    run(f"{REPORT[tool]} -s srcline -i {KEPT / name} >/dev/null 2>&1")
    seconds = time.monotonic() - began
    print(f"{tool:8}{kept:11,}{lost:8,}{seconds:10.2f}", flush=True)
    return seconds / kept


def report() -> None:
    os.environ["PATH"] = f"{BUILD}/tools:{os.environ['PATH']}"
    print(f"'report -s srcline' on this machine, of emulated recordings\n"
          f"{'':8}{'samples':>11}{'lost':>8}{'seconds':>10}")
    ours = seconds_for_a_sample("pmcdev", "pmcdev")
    tenfold = seconds_for_a_sample("pmcdev", "tenfold")
    theirs = seconds_for_a_sample("perf", "perf")
    verdict("Time for a sample, over perf's", ours / theirs, 0.2)
    verdict("The same with ten times as many, over that", tenfold / ours, 1.25)
    shutil.rmtree(KEPT)


{"cost": cost, "record": record, "report": report}[sys.argv[1]]()
