# SPDX-License-Identifier: GPL-2.0
"""A real Prometheus scrapes the exporter, on a model that has every event.

On the host's clock, a busy host would make every scrape time out.

Matrix: zen4 --virtual-time
"""

import json
import socket
import tempfile
import time
from urllib.parse import urlencode

import tap
from exporter import Case, Daemon, Exporter, read, request, until, write

LOOP = 100_000_000
EXAMPLES = tap.ROOT / "tools/export"


class Prometheus(Case):
    def start(self, **exporters):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        write(f"{directory}/config.yml", json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "5s"},
            "rule_files": [str(EXAMPLES / "alerts.yml")],
            "scrape_configs": [
                {"job_name": job, "static_configs": [
                    {"targets": [f"127.0.0.1:{exporter.port}"]}]}
                for job, exporter in exporters.items()]}))
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        Daemon(self, ["prometheus", f"--config.file={directory}/config.yml",
                      f"--storage.tsdb.path={directory}/data",
                      f"--web.listen-address=127.0.0.1:{self.port}"],
               "Server is ready")

    def query(self, expression, at=None):
        fields = urlencode({"query": expression, "time": at or time.time()})
        status, body = request(self.port,
                               f"GET /api/v1/query?{fields} HTTP/1.0\r\n\r\n")
        self.assertEqual(200, status, body)
        return json.loads(body)["data"]["result"]

    def samples(self, series):
        found = self.query(f"{series}[1h]")
        return [(at, float(n)) for each in found for at, n in each["values"]]

    def test_a_known_rate_and_the_whole_dashboard(self):
        group = self.cgroup("/known")
        usual = Exporter(self, "--per-cgroup", "--processes", "5")
        exact = Exporter(self, "--per-cgroup", "-e", "instructions:u")
        # A cgroup has no series until something has run in it.
        self.finish(self.workload(cgroup=group))
        job = self.workload("loop", str(LOOP), cgroup=group)
        exact.scrape()
        self.start(usual=usual, exact=exact)

        series = 'pmcdev_cgroup_instructions_user_total{cgroup="/known"}'
        first, before = until(lambda: self.samples(series))[-1]
        self.finish(job)
        done = time.time()
        last, after = until(lambda: [sample for sample in self.samples(series)
                                     if sample[0] > done])[0]
        self.assertLoop(LOOP, after - before)
        window = round((last - first) * 1000) + 2
        rate = self.query(f"rate({series}[{window}ms])", last + 0.001)
        self.assertAlmostEqual(
            1, float(rate[0]["value"][1]) / (LOOP / (last - first)), delta=.01)

        until(lambda: len(self.samples(
            'pmcdev_cpu_itlb_load_misses_total{cpu="0"}')) > 2)
        dashboard = json.loads(read(EXAMPLES / "dashboard.json"))
        queries = [target["expr"] for panel in dashboard["panels"]
                   for target in panel["targets"]]
        self.assertLess(10, len(queries))
        for query in queries:
            self.assertTrue(self.query(
                query.replace("$instance", f"127.0.0.1:{usual.port}")
                .replace("$__rate_interval", "1h")), query)
        self.assertEqual(2, len(self.query("pmcdev_build_info")))
        until(lambda: self.query(
            "instance:pmcdev_instructions_per_cycle:ratio_rate5m"))


tap.main()
