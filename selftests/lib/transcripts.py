# SPDX-License-Identifier: GPL-2.0
r"""Runs commands, and holds all that they write to selftests/tools/outputs/.

Each test has one file there, named after it. Its lines are:

    $ COMMAND     what was run; with & it ran on during what follows
    1| TEXT       a line of standard output
    2| TEXT       a line of standard error
    = STATUS      the exit status
    < NAME        a file that was read, and then its lines after f|
    # TEXT        what else the test did

A carriage return is <CR>, and a last line without a line feed ends in <EOF>.
A mask replaces a number that varies by its form:

    N             an integer
    N,NNN         an integer of any size, with commas between thousands
    N.NNN         a decimal with just so many places
    REAL          a number with an exponent, or a point and any places
    NUMBER        the same, or an integer: it may be whole by chance

Anything else stays, so null, a string or an empty cell never passes for a
number. With REWRITE_OUTPUTS=1 the files are written instead of checked.
"""

import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from itertools import zip_longest
from pathlib import Path

import tap

EXPECTED = tap.ROOT / "selftests/tools/outputs"
STORED = tap.ROOT / "selftests/data/release-0.1.0"
# Seconds. It only keeps a broken command from holding up the whole boot.
PATIENCE = 300

# A form is what its numbers look like, and what stands for them.
PLAIN = r"\d+(?:\.\d+)?", "N"
GROUPED = r"\d{1,3}(?:,\d{3})*(?:\.\d+)?", "N,NNN"
REAL = r"\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)", "REAL"
NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?", "NUMBER"
CELL = re.compile(r'(?:^|,)("(?:[^"]|"")*"|[^,]*)')


def stand_in(number, form):
    places = 0 if form in (REAL, NUMBER) else len(number.partition(".")[2])
    return form[1] + ("." + "N" * places if places else "")


def swap(pattern, replacement):
    """A mask is a function from text to text."""
    return lambda text: re.sub(pattern, replacement, text, flags=re.M)


def number(before, after="", form=PLAIN):
    """Masks each number that stands between two patterns."""
    return swap(rf"({before})({form[0]})(?!\d|[.,]\d)(?={after})",
                lambda at: at[1] + stand_in(at[2], form))


def column(before, after="", form=GROUPED):
    """The same for one that is padded on its left. It ends where it did."""
    return swap(rf"({before})( +)({form[0]})(?!\d|[.,]\d)(?={after})",
                lambda at: at[1] + stand_in(at[3], form).rjust(
                    len(at[2] + at[3])))


def fields(names, form=PLAIN):
    """Masks the numbers in these fields of JSON, or columns of CSV."""
    names = names.split()
    in_json = number(f'"(?:{"|".join(names)})":', form=form)

    def in_csv(text):
        lines = text.split("\n")
        header = CELL.findall(lines[0].rstrip("\r"))
        chosen = [i for i, name in enumerate(header) if name in names]
        for row, line in enumerate(lines if chosen else []):
            body = line.rstrip("\r")
            cells = CELL.findall(body)
            if len(cells) != len(header):
                continue
            for i in chosen:
                if re.fullmatch(form[0], cells[i]):
                    cells[i] = stand_in(cells[i], form)
            lines[row] = ",".join(cells) + line[len(body):]
        return "\n".join(lines)

    return lambda text: in_json(text) if '{"' in text else in_csv(text)


def repeats(pattern):
    """For lines that come again and again, as often as time allows."""
    return swap(rf"^({pattern})\1+", r"\1(and again, once or more)\n")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def read(path):
    return Path(path).read_bytes().decode(errors="backslashreplace")


def difference(want, got):
    """Lines of JSON are long, so this shows the place where two differ."""
    for line, (old, new) in enumerate(
            zip_longest(want, got, fillvalue="(the end)"), 1):
        if old != new:
            start = max(0, len(os.path.commonprefix([old, new])) - 60)
            case = [x for x in got[:line] if x[:1] in ("$", "<")][-1:]
            return (f"line {line}, from column {start + 1}, under {case}\n"
                    f"expected: {old[start:start + 200]}\n"
                    f"     got: {new[start:start + 200]}")


class Job:
    """A command that has been started. Its input is open until it is ended."""

    def __init__(self, test, line, values):
        words = shlex.split(line)
        for name, value in values.items():
            words = [word.replace(f"${name}", str(value)) for word in words]
        env = {"PATH": str(test.dir / "bin")}
        while "=" in words[0]:
            env.update([words.pop(0).split("=", 1)])
        self.line = line
        self.streams = [os.memfd_create("output") for _ in range(2)]
        for stream in self.streams:
            test.addCleanup(os.close, stream)
        self.process = subprocess.Popen(
            words, cwd=test.dir, env={"PERF_BUILDID_DIR": test.cache, **env},
            stdin=subprocess.PIPE, bufsize=0,
            stdout=self.streams[0], stderr=self.streams[1])
        self.pid = self.process.pid
        test.addCleanup(self.process.wait)
        test.addCleanup(self.process.kill)
        test.addCleanup(self.process.stdin.close)

    def written(self):
        return [os.pread(stream, os.fstat(stream).st_size, 0).decode(
            errors="backslashreplace") for stream in self.streams]

    def wait_for(self, condition):
        def is_met():
            ended, met = self.process.poll() is not None, condition()
            assert met or not ended, f"{self.line} ended: {self.written()}"
            return met

        until(is_met)
        return self

    def says(self, text, times=1):
        return self.wait_for(
            lambda: "".join(self.written()).count(text) >= times)

    def sleeps_in(self, call):
        """Waits for a system call: its number, and any first arguments."""
        return self.wait_for(
            lambda: self.process.returncode is None and
            read(f"/proc/{self.pid}/syscall").startswith(f"{call} "))

    def end(self):
        self.process.stdin.close()
        ended = os.pidfd_open(self.pid) if self.process.poll() is None else -1
        if ended >= 0:
            select.select([ended], [], [], PATIENCE)
            os.close(ended)
        assert self.process.poll() is not None, f"{self.line} does not end"
        return self


class Case(unittest.TestCase):
    """Commands run in an empty directory, with no variable but PATH."""

    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dir.chmod(0o755)
        # Binaries that another test has kept would change a report's notes.
        self.cache = self.enterContext(tempfile.TemporaryDirectory())
        (self.dir / "bin").mkdir()
        self.install("pmcdev", "rabbit")
        self.lines = []

    def install(self, *programs):
        for name in programs:
            found = shutil.which(name)
            # A guest is slow to run what is in the checkout.
            put = os.symlink if found.startswith("/usr/") else shutil.copy
            put(found, self.dir / "bin" / name)

    def add(self, mark, text, masks):
        text = text.replace(str(self.dir), "/DIR")
        for mask in masks if text else []:
            text = mask(text)
        *lines, rest = text.replace("\r", "<CR>").split("\n")
        self.lines += [f"{mark}| {line}" if line else f"{mark}|"
                       for line in lines + ([f"{rest}<EOF>"] if rest else [])]

    def note(self, text):
        self.lines += ["", f"# {text}"]

    def start(self, line, **values):
        """$NAME in the line stands for the value of that name."""
        self.lines += ["", f"$ {line} &"]
        return Job(self, line, values)

    def finish(self, job, *masks):
        self.lines += ["", f"$ wait  # for {job.line}"]
        self.tell(job.end(), masks)

    def tell(self, job, masks):
        for mark, text in enumerate(job.written(), 1):
            self.add(mark, text, masks)
        self.lines.append(f"= {job.process.returncode}")

    def pin(self, line, *masks, again_if=None, **values):
        """A run whose output matches again_if was unlucky, and is redone."""
        for _ in range(10):
            job = Job(self, line, values).end()
            if not again_if or not re.search(again_if, "".join(job.written())):
                break
        self.lines += ["", f"$ {line}"]
        self.tell(job, masks)

    def pin_each(self, command, endings, *masks, **options):
        for ending in endings:
            self.pin(f"{command} {ending}".strip(), *masks, **options)

    def pin_formats(self, command, rest, *masks, **options):
        """As a table, as JSON and as CSV."""
        self.pin_each(command, [rest, f"-j {rest}", f"-x, {rest}"], *masks,
                      **options)

    def pin_file(self, name, *masks, path=None):
        self.lines += ["", f"< {name}"]
        self.add("f", read(self.dir / (path or name)), masks)

    def check(self):
        """Ends each test."""
        name = self.id().rpartition(".test_")[2].replace("_", "-")
        path, got = EXPECTED / f"{name}.txt", self.lines[1:]
        if os.environ.get("REWRITE_OUTPUTS") == "1":
            path.write_text("\n".join(got) + "\n", encoding="utf-8")
        elif found := difference(read(path).split("\n")[:-1], got):
            self.fail(f"{path.relative_to(tap.ROOT)}, {found}")
