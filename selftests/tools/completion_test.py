# SPDX-License-Identifier: GPL-2.0
"""The completion, by typing at an interactive bash.

Matrix: skylake
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

# Ctrl-T prints the line as it stands, and empties it.
SET_UP = f"""PS1= HISTFILE=
. '{tap.ROOT}/tools/completion/rabbit'
bind -x '"\\C-t": echo "[$READLINE_LINE]"; READLINE_LINE='
"""
SHOW = "\x14"
LEFT = "\x02"


class Completion(unittest.TestCase):
    def expect(self, lines: dict[str, str], first: str = "") -> None:
        """Each key is typed, and must leave its value on the line."""
        with tempfile.TemporaryDirectory() as here:
            Path(here, "my results.json").touch()
            Path(here, "mydir").mkdir()
            done = subprocess.run(
                ["bash", "--norc", "-i"], cwd=here, text=True,
                input=SET_UP + first + "\n" + SHOW.join([*lines, "\n"]),
                env={"PATH": os.environ["PATH"], "TERM": "dumb",
                     "INPUTRC": "/dev/null"},
                capture_output=True, start_new_session=True)
        got = re.findall(r"^\[(.*)\]$", done.stdout, re.M)
        self.maxDiff = None
        self.assertEqual(dict(zip(lines, got)), lines)
        self.assertEqual([line for line in done.stderr.splitlines()
                          if re.search("bash: |pmcdev: ", line)
                          and not re.search("job control|process group", line)
                          ], [])

    def test_subcommands_options_and_fixed_values(self) -> None:
        self.expect({
            "pmcdev st\t": "pmcdev stat ",
            "pmcdev --v\t": "pmcdev --version ",
            "pmcdev help mo\t": "pmcdev help monitor ",
            "pmcdev stat --who\t": "pmcdev stat --whole-pmu ",
            "pmcdev info --who\t": "pmcdev info --who",
            "pmcdev compare a b --ex\t": "pmcdev compare a b --exclusive ",
            "pmcdev report -s comm,th\t": "pmcdev report -s comm,thread",
            "pmcdev list --kind=na\t": "pmcdev list --kind=native",
            "pmcdev top -bsmp\t": "pmcdev top -bsmpki ",
            "pmcdev stat --rer ls" + 3 * LEFT + "\t": "pmcdev stat --rerun ls",
            "rabbit -comm\t": "rabbit -command-only ",
            "pmcdev-rabbit --ov\t": "pmcdev-rabbit --overwrite ",
            "rabbit --group=tlb,ca\t": "rabbit --group=tlb,cache",
        })

    def test_a_command_is_asked_by_the_path_that_was_typed(self) -> None:
        place = Path(shutil.which("pmcdev") or "").parent
        self.expect({
            f"{place}/pmcdev record --q\t": f"{place}/pmcdev record --quiet ",
            "~/pmcdev st\t": "~/pmcdev stat ",
            "~/pmcdev-rabbit -rot\t": "~/pmcdev-rabbit -rotate ",
            # That one is not in the PATH, so there is nobody to ask.
            "pmcdev stat --who\t": "pmcdev stat --who",
        }, f"HOME={place} PATH=/nowhere")

    def test_what_is_not_for_users_is_not_offered(self) -> None:
        self.expect({
            "pmcdev report --std\t": "pmcdev report --std",
            "pmcdev stat --pri\t": "pmcdev stat --pri",
            "pmcdev stats --who\t": "pmcdev stats --who",
        })

    def test_events_and_metrics_are_this_cpus(self) -> None:
        self.expect({
            "pmcdev stat -e cycles:u,dTLB-load-m\t":
                "pmcdev stat -e cycles:u,dTLB-load-misses",
            "pmcdev stat --event='{loads,l2-m\t":
                "pmcdev stat --event='{loads,L2-misses'",
            "pmcdev stat -e task-\t": "pmcdev stat -e task-clock",
            "pmcdev record -e uops_issued.an\t":
                "pmcdev record -e uops_issued.any",
            "pmcdev watch -e cycles:U\t": "pmcdev watch -e cycles:u",
            # Skylake has none.
            "pmcdev stat -e topdown-sm\t": "pmcdev stat -e topdown-sm",
            "pmcdev stat -M memory-ba\t":
                "pmcdev stat -M memory-bandwidth",
            "rabbit -M ipc,topd\t": "rabbit -M ipc,topdown",
        })

    def test_files_and_the_measured_command(self) -> None:
        self.expect({
            "pmcdev merge my\\ \t": "pmcdev merge my\\ results.json ",
            "pmcdev report --symfs=my\t": "pmcdev report --symfs=mydir/",
            "pmcdev stat -r my\t": "pmcdev stat -r my",
            "pmcdev stat -ie a:u --dur 1s gunz\t":
                "pmcdev stat -ie a:u --dur 1s gunzip ",
            "pmcdev record -g -- gunz\t": "pmcdev record -g -- gunzip ",
            "pmcdev stat ls --who\t": "pmcdev stat ls --who",
            "pmcdev stat ls myd\t": "pmcdev stat ls mydir/",
            "rabbit -sample 10 gunz\t": "rabbit -sample 10 gunzip ",
        })

    def test_bash_completion_gets_the_measured_command(self) -> None:
        self.expect(
            {"pmcdev stat -e a:u git \t": "pmcdev stat -e a:u git from-git "},
            '_command_offset() { COMPREPLY="from-${COMP_WORDS[$1]}"; }')

    def test_leases(self) -> None:
        with subprocess.Popen(
                ["pmcdev", "stat", "-o", "/dev/null", "sh", "-c",
                 "cat /proc/pmc; exec cat"], text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            assert holder.stdout
            lease = next(line.split()[1] for line in holder.stdout
                         if line.startswith("lease "))
            self.expect({"pmcdev revoke \t": f"pmcdev revoke {lease} "})


if __name__ == "__main__":
    tap.main()
