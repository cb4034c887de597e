# SPDX-License-Identifier: GPL-2.0
"""with_python.py LIBSPIN N...: prints what a loop of each length counts.

First as a block, then as a decorated function.
"""

import ctypes
import errno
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


def settled(function: Callable[[int], object], instructions: int) -> int:
    """The interpreter adapts its code for a while, so take the usual count."""
    counts = [count(function, instructions) or 0 for _ in range(9)]
    return max(counts, key=counts.count)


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
print([[settled(function, int(length)) for length in sys.argv[2:]]
       for function in (block, decorated)])
assert (decorated.__name__, decorated(2), recur(2)) == (
    "decorated", "result", 2)
assert isinstance(raised(pmcdev.region("thrown")(lambda: 1 / 0)),
                  ZeroDivisionError)
assert isinstance(raised(lambda: pmcdev.region("a")(generate)), TypeError)
assert isinstance(raised(lambda: pmcdev.region("a\0b")), ValueError)
missing = raised(lambda: pmcdev.read("nowhere"))
assert isinstance(missing, OSError) and missing.errno == errno.ENOENT
