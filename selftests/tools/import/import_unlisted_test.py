# SPDX-License-Identifier: GPL-2.0
"""A CPU that is newer than pmcdev needs only the vendor's lists.

Everyday: skylake --cpuid-0xa 0x07300605,0,0x7,0x8603 --family-model 6,0xfe
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase


class Unlisted(StatCase):
    def test_an_event_gets_only_the_counters_that_its_list_allows(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (top / "new").mkdir()
        (top / "mapfile.csv").write_text("GenuineIntel-6-FE,v1,new,core\n")
        (top / "new/all.json").write_text(json.dumps([
            {"EventName": "MADE.UP", "EventCode": "0xc4", "UMask": "0x20",
             "Counter": "1,3"}]))
        os.environ["PMC_TABLE"] = str(top / "table")
        subprocess.run(["pmcdev", "import", top], check=True)
        [entry] = json.loads(subprocess.check_output(
            "pmcdev list -j made.up".split()))["names"]
        self.assertEqual(entry["events"][0]["encodings"][0]["counters"],
                         {"general": [1, 3], "fixed": []})
        ours, raw = self.report("-e {made.up,r20c4}:u true")["events"]
        self.assertEqual(ours["count"], raw["count"])


tap.main()
