# SPDX-License-Identifier: GPL-2.0
"""Every command's defaults fit beside those of export and watch.

Matrix: skylake zen2
"""

import json
import re

import tap
from exporter import Case, Daemon, Exporter, run

LOOP = 4_000_000


class Neighbours(Case):
    def watch(self):
        return Daemon(self, ["pmcdev", "watch"], "until this ends")

    def succeeds(self, *command):
        result = run(*command)
        self.assertEqual(0, result.returncode, result.stderr)
        return result

    def others_work(self, exporter, watch):
        info = json.loads(self.succeeds("pmcdev", "info", "-j").stdout)
        taken = [len(lease["counters"][0]["general"])
                 for lease in info["leases"]]
        self.assertEqual(2, len(taken))
        self.assertLessEqual(
            2 * sum(taken), len(info["core_types"][0]["counters"]["general"]))

        top = json.loads(self.succeeds("pmcdev", "top", "-j", "-n1").stdout)
        self.assertEqual("watch", top["source"])
        self.assertTrue(any(event["count"] for event in top["events"]))

        work = ["workload", "loop", str(LOOP)]
        stat = self.succeeds("pmcdev", "stat", "-j", "--strict", *work)
        events = json.loads(stat.stderr.splitlines()[-1])["events"]
        counts = {event["event"]: event["count"] for event in events}
        self.assertGreater(counts["instructions"], LOOP)

        summary = self.succeeds("rabbit", *work).stderr
        total = re.search(r"^ *instructions +([\d,]+) ", summary, re.M)
        self.assertTrue(total, summary)
        self.assertGreater(int(total[1].replace(",", "")), LOOP)

        page = exporter.scrape()
        self.assertEqual(1, page.value("lease_held"))
        self.assertEqual(5, len(page.find("event_available", target="cpus",
                                          mode="both")))
        exporter.scrape_until(lambda now: sum(
            n for _, n in now.find("cpu_instructions_total")) > LOOP)
        exporter.stop()
        watch.stop()

    def test_export_then_watch(self):
        self.others_work(Exporter(self), self.watch())

    def test_watch_then_export(self):
        watch = self.watch()
        self.others_work(Exporter(self), watch)


tap.main()
