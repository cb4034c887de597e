# SPDX-License-Identifier: GPL-2.0
"""pmcdev list, with the guest's own libpfm4.

Matrix: skylake
Matrix: alderlake lunarlake k10
Matrix: haswell --smt
"""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import tap

CPU = os.environ.get("RIG_CPU", "")


def run(*args: str, program: str = "pmcdev",
        **env: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program, "list", *args], capture_output=True,
                          text=True, env={**os.environ, **env})


def find(*args: str, **env: str) -> dict[tuple[str, str], Any]:
    report = json.loads(run("-j", *args, **env).stdout)
    return {(entry["kind"], entry["name"]): entry for entry in report["names"]}


class List(unittest.TestCase):
    def test_every_name_is_available_or_says_why(self) -> None:
        found = find()
        self.assertEqual({kind for kind, _ in found},
                         {"preset", "metric", "socket"})
        for entry in found.values():
            self.assertEqual(entry["available"], entry["reason"] is None)
            self.assertTrue(entry["description"])
        self.assertEqual(found["metric", "ipc"]["formula"],
                         "instructions / cycles")
        self.assertIn("PAPI_TOT_CYC", found["preset", "cycles"]["aliases"])
        self.assertEqual(found["socket", "memory-traffic"]["unit"], "bytes")

    def test_words_search_names_and_descriptions(self) -> None:
        found = find("MISPREDICTED", "branches")
        self.assertIn(("preset", "branch-misses"), found)
        self.assertIn(("metric", "branch-mpki"), found)
        self.assertNotIn(("preset", "branches"), found)
        self.assertIn("native", {kind for kind, _ in found})
        self.assertEqual(list(find("papi_tot_cyc", "-k", "preset")),
                         [("preset", "cycles")])

    def test_a_preset_shows_its_meaning_on_each_core(self) -> None:
        lines = {
            "skylake": ["DTLB_LOAD_MISSES:WALK_COMPLETED, r0e08 on general "
                        "0-3"],
            "haswell": ["MISS_CAUSES_A_WALK, r0108"],
            "alderlake": ["Golden Cove: DTLB_LOAD_MISSES:WALK_COMPLETED, "
                          "r0e12 on general 0-3", "Gracemont: DTLB_LOAD_MISSES"
                          ":WALK_COMPLETED, r0e08 on general 0-5"],
            "lunarlake": ["Lion Cove: ", "r0e12", "Skymont: ", "r0e08"],
            "k10": ["r0746 on general 0-3 (stores too)"],
        }
        text = run("-k", "preset", "dtlb-load-misses").stdout
        for line in lines[CPU]:
            self.assertIn(line, text)

    def test_what_cannot_be_counted_says_why(self) -> None:
        word, why = {
            "skylake": ("mem_trans_retired.load_latency", "needs PEBS"),
            "haswell": ("PAPI_LD_INS", "allow_ht_leak=1"),
            "alderlake": ("PAPI_L1_ICA", "Golden Cove: absent: no documented"),
            "lunarlake": ("PAPI_FP_OPS", "Skymont: left out"),
            "k10": ("dram_accesses", "not one core's own"),
        }[CPU]
        self.assertIn(why, run(word).stdout)

    def test_a_word_may_spell_an_event_or_nearly(self) -> None:
        entry, = find("cpu/event=0xc0,cmask=1/").values()
        self.assertEqual(entry["events"][0]["encodings"][0]["config"],
                         "0x10000c0")
        missed = run("cycels")
        self.assertEqual((missed.returncode, missed.stdout), (1, ""))
        self.assertIn("did you mean 'cycles'?", missed.stderr)
        self.assertEqual(run("-k", "nativ").returncode, 125)

    def test_it_says_when_libpfm4_lacks_the_cpu(self) -> None:
        shown = run("-k", "native", "retired", LIBPFM_FORCE_PMU="netburst",
                    PMC_TABLE="/no/such/table")
        self.assertIn("most native events are missing", shown.stderr)
        self.assertIn("RETIRED", shown.stdout)

    def test_a_privileged_program_ignores_its_callers_metrics(self) -> None:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
            mine = Path(directory, "mine")
            mine.write_text("[my-own]\nformula = branches / cycles\n")
            copy = shutil.copy(str(shutil.which("pmcdev")), directory)
            words = "-k", "metric", "my-own"
            shown = run(*words, program=copy, PMC_METRICS_FILE=str(mine))
            self.assertIn("= branches / cycles", shown.stdout)
            shutil.chown(copy, group="pmc")
            os.chmod(copy, 0o2755)
            shown = run(*words, program=copy, PMC_METRICS_FILE=str(mine))
            self.assertEqual((shown.returncode, shown.stdout), (1, ""))


if __name__ == "__main__":
    tap.main()
