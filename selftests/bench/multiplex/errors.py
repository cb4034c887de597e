# SPDX-License-Identifier: GPL-2.0
"""How far off pmcdev and perf are when forty events share the counters.

Both count the branches of the same programs forty times over, on four counters
and with their default settings. The argument is the build directory.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1])
PMCDEV = str(BUILD / "tools/pmcdev")
PHASES = str(BUILD / "selftests/programs/phases")
COPIES = 40
EVENTS = ",".join(["branches:u"] * COPIES)
# Without the braces, pmcdev would leave one of the four to perf.
FOURS = ",".join(["{" + ",".join(["branches:u"] * 4) + "}"] * (COPIES // 4))
SLICE_MS = 2
TURNS = 200


def run(*command: str) -> tuple[str, str]:
    done = subprocess.run(command, capture_output=True, text=True,
                          env={"PATH": "/usr/bin:/bin:/usr/local/bin"})
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout, done.stderr


def pmcdev(*program: str) -> tuple[str, Any]:
    out, err = run(PMCDEV, "stat", "-j", "-e", FOURS, *program)
    return out, json.loads(err)


def errors(counts: list[int], truth: int) -> str:
    each = [abs(count - truth) / truth for count in counts]
    return f"{statistics.median(each):8.1%}{max(each):8.1%}"


def compare(title: str, period: int, total: int) -> None:
    program = [PHASES, str(period), str(total)]
    out, report = pmcdev(*program)
    truth, events = int(out), report["events"]
    ours = errors([event["count"] for event in events], truth)
    reach = statistics.median(
        (event["high"] - event["low"]) / 2 / truth for event in events)

    out, err = run("perf", "stat", "-x,", "-e", EVENTS, *program)
    counts = [line.split(",")[0] for line in err.splitlines()
              if "branches" in line]
    perfs = errors([int(n) if n.isdigit() else 0 for n in counts], int(out))
    print(f"{title:36}{ours}{reach:10.1%}  {perfs}", flush=True)


def main() -> None:
    report = pmcdev("true")[1]
    ours = report["sets"] * SLICE_MS
    total = ours * TURNS
    # perf moves its list on by one event at a time.
    setting = next(Path("/sys/bus/event_source/devices").glob(
        "cpu*/perf_event_mux_interval_ms"))
    perfs = COPIES * int(setting.read_text())

    emulated = ", emulated" if report["machine"]["virtual"] else ""
    print(f"\nError of {COPIES} estimates, in {report['sets']} sets"
          f" over {total / 1000:g} s{emulated}\n\n"
          f"{'':36}{'pmcdev':>16}{'':12}{'perf':>16}\n"
          f"{'program':36}  median   worst  interval    median   worst")
    compare("steady", 0, total)
    compare(f"phases of pmcdev's period, {ours} ms", ours, total)
    compare(f"phases of perf's period, {perfs} ms", perfs, total)


if __name__ == "__main__":
    main()
