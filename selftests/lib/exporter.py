# SPDX-License-Identifier: GPL-2.0
"""Starts pmcdev export for a test, and reads its metrics."""

import os
import re
import signal
import socket
import subprocess
import time
import unittest

CGROUPS = "/sys/fs/cgroup"
# What a program that does nothing else runs, from exec to exit, at most.
STARTUP = 400_000

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def read(path):
    with open(path) as file:
        return file.read()


def until(condition):
    """The launcher's time-out ends a wait in vain."""
    while not (result := condition()):
        time.sleep(0.1)
    return result


def request(port, text):
    """Sends it to our own server on loopback; gives the status and body."""
    with socket.socket() as client:
        client.connect(("127.0.0.1", port))
        client.sendall(text.encode())
        head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), body.decode()


def unescape(value):
    return re.sub(r"\\(.)", lambda at: "\n" if at[1] == "n" else at[1], value)


class Page:
    def __init__(self, text):
        self.text = text
        lines = [line.rpartition(" ") for line in text.split("\n")
                 if line and line[0] != "#"]
        self.samples = {series: float(value) for series, _, value in lines}
        assert len(self.samples) == len(lines), f"a series twice in {text}"

    def find(self, name, **wanted):
        """The labels and value of each sample that matches."""
        found = [({key: unescape(text) for key, text in LABEL.findall(series)},
                  value) for series, value in self.samples.items()
                 if series.startswith(f"pmcdev_{name}{{")]
        return [each for each in found if wanted.items() <= each[0].items()]

    def value(self, name, **wanted):
        found = self.find(name, **wanted)
        assert len(found) == 1, f"{name} {wanted} in {self.text}"
        return found[0][1]


def held(page):
    return page.value("lease_held", target="cpus")


class Daemon:
    """A command that is ready once its standard error has said @ready."""

    def __init__(self, test, command, ready):
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE,
                                        stdin=subprocess.DEVNULL, text=True)
        test.addCleanup(self.kill)
        self.said = ""
        self.ready = self.expect(ready)

    def expect(self, pattern):
        for line in self.process.stderr:
            self.said += line
            if found := re.search(pattern, line):
                return found
        raise AssertionError(f"no '{pattern}' in: {self.said}")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.said += self.process.stderr.read()
        assert self.process.wait() == 0, self.said

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stderr.close()


class Exporter(Daemon):
    """Each scrape also checks that no counter has gone backwards."""

    def __init__(self, test, *options, prefix=(), listen=("--listen", "0")):
        super().__init__(test,
                         [*prefix, "pmcdev", "export", *listen, *options],
                         r"serving http://127\.0\.0\.1:(\d+)/metrics")
        self.port = int(self.ready[1])
        self.highest = {}

    def scrape(self):
        status, body = request(self.port, "GET /metrics HTTP/1.0\r\n\r\n")
        assert status == 200, body
        page = Page(body)
        for series, value in page.samples.items():
            if series.partition("{")[0].endswith("_total"):
                assert value >= self.highest.get(series, 0), f"{series} fell"
                self.highest[series] = value
        return page

    def scrape_until(self, condition):
        return until(lambda: condition(page := self.scrape()) and page)


class Case(unittest.TestCase):
    def cgroup(self, path):
        """Makes it, and its parents, for the length of the test."""
        if not os.path.exists(f"{CGROUPS}/cgroup.procs"):
            run("mount", "-t", "cgroup2", "none", CGROUPS, check=True)
        parent = os.path.dirname(path)
        if not os.path.exists(CGROUPS + parent):
            self.cgroup(parent)
        os.mkdir(CGROUPS + path)
        self.addCleanup(os.rmdir, CGROUPS + path)
        return path

    def workload(self, *steps, cgroup=None):
        """It has started up, and takes its steps at finish()."""
        process = subprocess.Popen(
            ["workload", "ready", "wait", *steps],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        process.stdout.readline()
        if cgroup:
            write(f"{CGROUPS}{cgroup}/cgroup.procs", str(process.pid))
        return process

    def finish(self, process):
        process.communicate()
        self.assertEqual(0, process.returncode)

    def assertLoop(self, instructions, count):
        self.assertGreaterEqual(count, instructions)
        self.assertLessEqual(count, instructions + STARTUP)
