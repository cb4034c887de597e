# SPDX-License-Identifier: GPL-2.0
"""pmcdev export.

Everyday: skylake
"""

import os
import socket
import tempfile

import tap
from exporter import (CGROUPS, Case, Daemon, Exporter, Page, held, read,
                      request, run, until, write)

LOOP = 4_000_000
EXACT = ("-e", "instructions:u")
POD = "0a1b2c3d-0000-4111-8222-333344445555"
CONTAINER = "c0" * 32
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


def as_user(capabilities):
    return ["setpriv", "--reuid=65534", "--regid=65534", "--no-new-privs",
            f"--groups={os.stat('/dev/pmc').st_gid}",
            *(f"--{kind}={capabilities}"
              for kind in ("inh-caps", "ambient-caps", "bounding-set"))]


class Metrics(Case):
    def test_the_defaults_need_only_cap_perfmon_and_please_promtool(self):
        self.addCleanup(write, PARANOID, read(PARANOID))
        write(PARANOID, "2")
        group = self.cgroup(os.fsdecode(b'/a"b\\c\xff'))
        exporter = Exporter(self, "--per-cgroup", "--processes", "50",
                            prefix=as_user("-all,+perfmon"), listen=())
        self.assertEqual(9847, exporter.port)
        self.assertRegex(exporter.said, "perf has only the other.*--duty")
        self.assertNotIn("CAP_PERFMON", exporter.said)
        self.assertIn("left out memory-reads, memory-writes, memory-traffic: ",
                      exporter.said)
        name = os.fsdecode(b'x"\\\n\xff\x1b}')
        self.finish(self.workload("name", name, "loop", "1000", cgroup=group))
        page = exporter.scrape_until(lambda page: all(
            len(page.find(f"cpu_{event}_total", socket="0")) == os.cpu_count()
            for event in ("instructions", "cycles", "cache_misses",
                          "dtlb_load_misses", "itlb_load_misses")))
        self.assertTrue(page.find("process_coverage_ratio",
                                  comm='x"\\\n\ufffd?}'))
        self.assertTrue(page.find("cgroup_coverage_ratio",
                                  cgroup='/a"b\\c\ufffd'))
        self.assertLess(page.value("cpu_coverage_ratio", cpu="0",
                                   event="cache-misses"), 1)
        exporter.stop()
        check = run("promtool", "check", "metrics", input=page.text)
        self.assertEqual((0, ""), (check.returncode, check.stderr))

    def test_promtool_passes_the_rules(self):
        check = run("promtool", "check", "rules", "--lint-fatal",
                    tap.ROOT / "tools/export/alerts.yml")
        self.assertEqual(0, check.returncode, check.stderr)

    def test_cgroups_keep_their_exited_tasks_and_are_bounded(self):
        pod = self.cgroup(
            f"/kubepods.slice/kubepods-pod{POD.replace('-', '_')}.slice"
            f"/cri-containerd-{CONTAINER}.scope")
        plain = self.cgroup(f"/kubepods/pod{POD}/crio-conmon-{CONTAINER}")
        extra = self.cgroup("/extra")
        jobs = [self.workload("fork", str(LOOP), "loop", str(LOOP),
                              cgroup=group) for group in (pod, plain, extra)]
        exporter = Exporter(self, *EXACT, "--max-cgroups", "3")
        for job in jobs:
            self.finish(job)
            page = exporter.scrape()
        total = "cgroup_instructions_user_total"
        self.assertEqual(4, len(page.find(total)))
        self.assertLoop(2 * LOOP, page.value(total, cgroup=pod, pod_uid=POD,
                                             container_id=CONTAINER))
        self.assertLoop(2 * LOOP, page.value(total, cgroup=plain, pod_uid=POD,
                                             container_id=""))
        self.assertLoop(2 * LOOP, page.value(total, cgroup="other"))
        self.assertEqual(1, page.value("cgroup_coverage_ratio", cgroup=pod))

        # As when a service is restarted.
        os.rmdir(CGROUPS + pod)
        exporter.scrape()
        os.mkdir(CGROUPS + pod)
        self.finish(self.workload("loop", str(LOOP), cgroup=pod))
        self.assertLoop(3 * LOOP, exporter.scrape().value(total, cgroup=pod))

    def test_counts_split_at_a_change_of_cgroup(self):
        busy, idle = self.cgroup("/busy"), self.cgroup("/idle")
        exporter = Exporter(self, *EXACT, "--per-cgroup", "--processes=1000")
        job = self.workload("loop", str(LOOP), "ready", "wait", cgroup=busy)
        job.stdin.write(b"\n")
        job.stdin.flush()
        job.stdout.readline()
        write(f"{CGROUPS}{idle}/cgroup.procs", str(job.pid))
        self.finish(job)
        page = exporter.scrape()
        total = "cgroup_instructions_user_total"
        self.assertLoop(LOOP, page.value(total, cgroup=busy))
        self.assertLoop(0, page.value(total, cgroup=idle))
        self.assertLoop(LOOP, page.value("process_instructions_user_total",
                                         pid=str(job.pid)))

    def test_a_recycled_pid_is_another_series(self):
        total = "process_instructions_user_total"
        exporter = Exporter(self, *EXACT, "--processes", "1000")
        # A new kernel thread may get to the pid first.
        for _ in range(5):
            first = self.workload("spawn", str(LOOP), "loop", str(LOOP),
                                  "join")
            self.finish(first)
            write("/proc/sys/kernel/ns_last_pid", str(first.pid - 1))
            second = self.workload("loop", str(LOOP))
            self.finish(second)
            if first.pid == second.pid:
                break
        self.assertEqual(first.pid, second.pid)
        found = exporter.scrape().find(total, pid=str(first.pid),
                                       comm="workload")
        self.assertEqual([1, 2], sorted(n // LOOP for _, n in found))

    def test_only_the_busiest_processes_are_shown(self):
        exporter = Exporter(self, *EXACT, "--processes", "1")
        job = self.workload("loop", str(10**15))
        self.addCleanup(job.kill)
        job.stdin.close()
        page = exporter.scrape_until(lambda page: page.find(
            "process_instructions_user_total", pid=str(job.pid)))
        self.assertEqual(1, len(page.find("process_instructions_user_total")))


class Outlets(Case):
    def connect(self, port, text):
        client = self.enterContext(socket.socket())
        client.connect(("127.0.0.1", port))
        client.sendall(text)
        return client

    def test_stalled_and_oversized_requests_delay_no_other(self):
        exporter = Exporter(self, *EXACT)
        port = exporter.port
        for _ in range(200):
            stalled = self.connect(port, b"GET /metrics HTTP/1.1\r\nHo")
        unread = self.connect(port, b"GET /metrics HTTP/1.0\r\n\r\n")
        huge = self.connect(port, b"GET / HTTP/1.0\r\nX: " + b"x" * 40_000)
        post = self.connect(port, b"POST /metrics HTTP/1.0\r\n"
                            b"Content-Length: 99999999999\r\n\r\n")
        self.assertEqual(1, held(exporter.scrape()))
        # It was not a time-out that let the scrape through.
        stalled.sendall(b"st: localhost\r\n\r\n")
        self.assertEqual([b"200", b"200", b"431", b"405"],
                         [client.recv(12)[-3:]
                          for client in (stalled, unread, huge, post)])
        self.assertEqual(404, request(port, "GET /x HTTP/1.0\r\n\r\n")[0])
        exporter.stop()

    def test_the_file_is_replaced_whole(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        path = f"{directory}/pmcdev.prom"
        exporter = Daemon(self, ["pmcdev", "export", "-o", path, "-I", "50"],
                          "writing")
        with open(path) as old:
            text = old.read()
            until(lambda: os.stat(path).st_ino != os.fstat(old.fileno())[1])
            old.seek(0)
            self.assertEqual(text, old.read())
        self.assertEqual(1, held(Page(read(path))))
        exporter.stop()
        self.assertNotIn("serving", exporter.said)
        self.assertEqual(0, held(Page(read(path))))
        self.assertEqual(["pmcdev.prom"], os.listdir(directory))
        self.assertEqual(0o644, os.stat(path).st_mode & 0o777)

    def test_bad_input_is_refused(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        for options, message in (
                ("--duty 5s", "5s/60s"), ("--duty 1m/5s", "longer period"),
                ("--listen 65536", "65535"), ("--listen 127.0.0.1", "port"),
                (f"--listen {taken.getsockname()[1]}", "in use.*--listen"),
                ("-e energy-pkg:u", "write energy-pkg"),
                ("-e cycels", "cycles"), ("-e cycles,CYCLES", "one of them"),
                ("-e energy-pkg --per-cgroup", "no cgroup"), ("-I 1s", "-o"),
                (f"-o {directory}/x.prom -I 99us --timeout 1", "least 100us"),
                ("--retry 99us --timeout 1", "least 100us"),
                (f"-o {directory}", "not a plain file"),
                (f"-o {directory}/no/x.prom", "No such.*directory")):
            result = run("pmcdev", "export", *options.split())
            self.assertEqual(125, result.returncode, options)
            self.assertRegex(result.stderr, message)
        result = run(*as_user("-all"), "pmcdev", "export")
        self.assertEqual(125, result.returncode)
        self.assertIn("CAP_PERFMON", result.stderr)


tap.main()
