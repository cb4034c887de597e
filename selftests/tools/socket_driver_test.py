# SPDX-License-Identifier: GPL-2.0
"""The sockets' events, through the kernel's own drivers.

Matrix: zen4 zen4@latest
"""

import tap
from exporter import Case, Exporter, run

MIB = 1 << 20


class Drivers(Case):
    def setUp(self):
        run("modprobe", "-a", "amd_uncore", "rapl", check=True)
        self.exporter = Exporter(self, "-e", "memory-reads,memory-writes,"
                                 "memory-traffic,energy-pkg")

    def gain(self, *workload):
        before = self.exporter.scrape()
        run("known", *workload, check=True)
        after = self.exporter.scrape()
        return [after.value(f"socket_{name}_total", socket="0")
                - before.value(f"socket_{name}_total", socket="0")
                for name in ("memory_read_bytes", "memory_written_bytes",
                             "memory_traffic_bytes", "package_joules")]

    def test_a_stream_of_known_bytes(self):
        for kind, index in (("read", 0), ("write", 1)):
            gain = self.gain(kind, "4M", "128")
            # The cache keeps 1 MiB, and the rest of the machine adds its own.
            self.assertLess(511 * MIB, gain[index])
            self.assertLess(gain[index], 580 * MIB)
            self.assertEqual(kind == "write", gain[1] > 68 * MIB)
            self.assertEqual(gain[0] + gain[1], gain[2])
            self.assertLess(0, gain[3])
        page = self.exporter.scrape()
        self.assertEqual([1] * 4,
                         [n for _, n in page.find("socket_coverage_ratio")])
        self.assertEqual([0] * 4,
                         [n for _, n in page.find("socket_gaps_total")])
        self.assertFalse(page.find("lease_held"))


tap.main()
