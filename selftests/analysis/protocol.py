# SPDX-License-Identifier: GPL-2.0
"""Has Spin check each model whole, and then without each of its steps."""

import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path("build/analysis/models")
# Reduction is not valid with "provided".
CFLAGS = ["-O1", "-w", "-DSAFETY", "-DMEMLIM=1024", "-DNOREDUCE", "-DNOCLAIM"]
NEVER_RUN = r'^\t\S+:\d+, state \d+, "(assert.*)"$'


def choices(model: Path, kind: str) -> dict[str, tuple[int, str]]:
    """From each name in a list to Spin's number for it, and its comment."""
    body = model.read_text().split(f"mtype:{kind} = {{")[1].split("};")[0]
    rows = re.findall(r"^\t(\w+),?\t*(?:/\* (.*) \*/)?$", body, re.M)
    return {name: (len(rows) - index, comment)
            for index, (name, comment) in enumerate(rows)}


@cache
def verifier(model: Path) -> Path:
    work = BUILD / model.stem
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    shutil.copy(model, work)
    for command in (["spin", "-a", model.name],
                    ["cc", *CFLAGS, "-o", "pan", "pan.c"]):
        subprocess.run(command, cwd=work, check=True)
    return work


def check(model: Path, machine: str, step: str) -> tuple[bool, str]:
    output = subprocess.run(
        ["./pan", "-w20", "-m100000"], cwd=verifier(model), check=False,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        env={"MACHINE": str(choices(model, "machine")[machine][0]),
             "OMITTED": str(choices(model, "step")[step][0])}).stdout
    fault = re.search(r"^pan:\d+: (assertion violated.*)", output, re.M)
    if step != "nothing":
        return bool(fault), fault[1] if fault else output
    states = re.search(r"(\d+) states, stored", output)
    unfinished = re.search("not completed|too small|MEMLIM", output)
    if (not states or unfinished or "errors: 0\n" not in output
            or re.search(NEVER_RUN, output, re.M)):
        return False, output
    return True, f"{states[1]} states"


def checks() -> dict[str, Callable[[], tuple[bool, str]]]:
    """A step whose comment begins with a machine is needed only there."""
    found: dict[str, Callable[[], tuple[bool, str]]] = {}
    for model in sorted(HERE.glob("*.pml")):
        machines = choices(model, "machine")
        for machine in machines:
            for step, (_, comment) in choices(model, "step").items():
                only = comment.partition(":")[0]
                if only in machines and only != machine:
                    continue
                claim = "holds" if step == "nothing" else f"needs_{step}"
                found[f"model.{model.stem}.{machine}.{claim}"] = partial(
                    check, model, machine, step)
    return found
