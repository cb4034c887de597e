# SPDX-License-Identifier: GPL-2.0
"""What pmcdev merge takes for large input.

Matrix: skylake
"""

import json

import tap
from reports import Case, region, report


class Size(Case):
    def test_memory_is_a_few_times_the_text_and_its_lack_is_named(self):
        self.write("a", report(*(region("a", 1, thread=i)
                                 for i in range(60000))))
        self.assertGreater((self.dir / "a").stat().st_size, 12e6)
        self.call("prlimit", "--data=50000000", "pmcdev", "merge", "a")
        self.refused("out of memory", "merge", "a",
                     prefix=["prlimit", "--data=8000000"])

    def test_ten_times_the_reports_cost_ten_times(self):
        def cost(count):
            self.write("a", *(report(region(f"r{i}", 1), rank=i,
                                     notes=[f"note {i}"])
                              for i in range(count)))
            errors = self.call("pmcdev", "stat", "-j", "-e", "instructions:u",
                               "pmcdev", "merge", "-x,", "a")[1]
            return json.loads(errors)["events"][0]["count"]

        self.assertLess(cost(3000), 12 * cost(300))


tap.main()
