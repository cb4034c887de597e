# SPDX-License-Identifier: GPL-2.0
"""with_python.py LIBSPIN N...: prints what loops of each length count.

First as a block, then as a decorated function.
"""

import ctypes
import errno
import json
import os
import sys
from collections.abc import Callable, Iterator

import pmcdev

spin = ctypes.PyDLL(sys.argv[1]).call_spin


def block(instructions: int) -> None:
    with pmcdev.region("work"):
        spin(instructions)


@pmcdev.region("work")
def decorated(instructions: int) -> str:
    spin(instructions)
    return "result"


def count(function: Callable[[int], object], instructions: int) -> int | None:
    function(instructions)
    totals = pmcdev.read("work")
    assert (totals.calls, totals.status) == (1, "exact"), totals
    pmcdev.reset("work")
    return totals.counts["instructions:u"]


def series(function: Callable[[int], object],
           lengths: list[int]) -> list[object]:
    """What the interpreter adds depends on its heap, and on how far it has
    adapted its code. So each length has a child, and all start alike."""
    reader, writer = os.pipe()
    for index in range(len(lengths)):
        if not os.fork():
            counts = [count(function, lengths[index]) for _ in range(9)]
            os.write(writer, f"{counts}\n".encode())
            os._exit(0)
        assert not os.wait()[1]
    os.close(writer)
    with open(reader) as lines:
        return [json.loads(line) for line in lines]


@pmcdev.region("é")
def recur(depth: int) -> int:
    return recur(depth - 1) + 1 if depth else 0


def generate() -> Iterator[int]:
    yield 1


def raised(function: Callable[[], object]) -> BaseException | None:
    try:
        function()
    except Exception as error:
        return error
    return None


assert pmcdev.why_not_counting() is None
print([series(function, [int(length) for length in sys.argv[2:]])
       for function in (block, decorated)])
assert (decorated.__name__, decorated(2), recur(2)) == (
    "decorated", "result", 2)
assert isinstance(raised(pmcdev.region("thrown")(lambda: 1 / 0)),
                  ZeroDivisionError)
with pmcdev.region("whole", all_threads=True):
    pass
assert isinstance(raised(lambda: pmcdev.region("a")(generate)), TypeError)
assert isinstance(raised(lambda: pmcdev.region("a\0b")), ValueError)
missing = raised(lambda: pmcdev.read("nowhere"))
assert isinstance(missing, OSError) and missing.errno == errno.ENOENT
