# SPDX-License-Identifier: MIT
"""Named regions, measured by the hardware performance counters.

    with pmcdev.region("solve"):
        solve()

    @pmcdev.region("step")
    def step(): ...

PMC_EVENTS chooses the events, and PMC_OUTPUT asks for a report at exit.
"""

from __future__ import annotations

import ctypes
import errno
import functools
import inspect
import os
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint, c_uint64, c_void_p
from typing import Any, NamedTuple, TypeVar, cast

__all__ = ["Totals", "finish", "read", "region", "reset", "why_not_counting"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Counter = c_uint64 * 960  # a pmc_counter_t
_EXCLUSIVE, _ALL_THREADS = 1, 2

# PyDLL keeps the GIL: handing it over would cost more than the call does.
try:
    _lib = ctypes.PyDLL("libpmcdev.so.1")
except OSError:
    _lib = ctypes.PyDLL("@LIBDIR@/libpmcdev.so.1")


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    function = _lib[name]
    function.restype, function.argtypes = result, arguments
    return function


_error = _bind("pmc_error", c_char_p)
_status_name = _bind("pmc_status_name", c_char_p, c_uint)
_begin = _bind("pmc_region_begin", c_int, c_char_p)
_end = _bind("pmc_region_end", c_int, c_char_p)
_begin_all = _bind("pmc_region_begin_all", c_int, c_char_p)
_end_all = _bind("pmc_region_end_all", c_int, c_char_p)
_read = _bind("pmc_region_read", c_int, c_char_p, c_uint, c_void_p)
_reset = _bind("pmc_region_reset", c_int, c_char_p)
_status = _bind("pmc_region_status", c_int)
_finish = _bind("pmc_region_finish", c_int)
_count = _bind("pmc_count", c_uint64, c_void_p, c_uint)
_events = _bind("pmc_counter_events", c_uint, c_void_p)
_event_name = _bind("pmc_counter_name", c_char_p, c_void_p, c_uint)
_mode = _bind("pmc_counter_mode", c_uint, c_void_p, c_uint)
_calls = _bind("pmc_counter_calls", c_uint64, c_void_p)
_time = _bind("pmc_counter_time", c_uint64, c_void_p)
_counter_status = _bind("pmc_counter_status", c_uint, c_void_p)


def _check(ret: int) -> None:
    if ret < 0:
        raise OSError(-ret, os.fsdecode(_error()))


def _encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError('a region needs a name, as in region("solve")')
    if "\0" in name:
        raise ValueError("the name of a region cannot hold a NUL")
    return name.encode(errors="surrogateescape")


class region:
    """A context manager and a decorator. Any thread may use it, and reuse it.

    The library's failures raise OSError. Having no counters is not one, unless
    PMC_STRICT is set. With all_threads it counts the whole process.
    """

    __slots__ = ("_name", "_begin", "_end")

    def __init__(self, name: str, *, all_threads: bool = False) -> None:
        self._name = _encode(name)
        self._begin = _begin_all if all_threads else _begin
        self._end = _end_all if all_threads else _end

    def __enter__(self) -> None:
        ret = self._begin(self._name)
        if ret == -errno.EIO:
            # Strict mode objects to the counts, but has begun the region.
            self._end(self._name)
        _check(ret)

    def __exit__(self, *exception: object) -> None:
        _check(self._end(self._name))

    def __call__(self, function: _Function) -> _Function:
        if (inspect.isgeneratorfunction(function)
                or inspect.iscoroutinefunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError("a generator or coroutine does its work after the "
                            "call; put the region around what runs it")

        @functools.wraps(function)
        def measured(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        return cast(_Function, measured)


class Totals(NamedTuple):
    """A region's finished calls so far."""

    calls: int
    time_ns: int
    counts: dict[str, int | None]  # by event; None if not counted
    status: str  # "exact", or what is wrong with the counts


def read(name: str, *, exclusive: bool = False,
         all_threads: bool = False) -> Totals:
    """The calling thread's totals. OSError if it never began that region."""
    counter = _Counter()
    flags = _EXCLUSIVE * exclusive | _ALL_THREADS * all_threads
    _check(_read(_encode(name), flags, counter))
    status = _status_name(_counter_status(counter)).decode()
    counts = {os.fsdecode(_event_name(counter, event)):
              _count(counter, event) if _mode(counter, event) else None
              for event in range(_events(counter))}
    return Totals(_calls(counter), _time(counter), counts, status)


def reset(name: str | None = None) -> None:
    """Zeroes one of the calling thread's regions, or all of them."""
    _check(_reset(None if name is None else _encode(name)))


def finish() -> None:
    """Writes the report now, for a process that will leave by os._exit()."""
    _check(_finish())


def why_not_counting() -> str | None:
    """None if regions count events; otherwise why they keep times only."""
    return os.fsdecode(_error()) if _status() else None
