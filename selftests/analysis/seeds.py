# SPDX-License-Identifier: GPL-2.0
"""For each fuzzer: inputs to start from, and words to put into them."""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

SELFTESTS = Path(__file__).resolve().parent.parent

EVENTS = [
    "instructions,cycles:u", "{cycles,branches}:k, flops", "r1a8:uk",
    "cpu/event=0xc0,umask=0,cmask=1,inv,edge,name='a'/u", "PAPI_TOT_INS",
    "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "cycles/period=1000/k",
    "cpu_atom/instructions,freq=10/,cpu_core/config=0x1c6,frontend=0x11/",
    "UOPS_ISSUED:ANY:c=1", "mem_inst_retired.all_loads", "skl::INST_RETIRED",
    "LLC-load-misses,ref-cycles,slots,instructions-minus-irqs",
]
VALUES = ["0-3,8", "8191", "0.5s", "250us", "87600h", ".5m",
          "18446744073709551615", "instructions:u=0.5%", "calls@so*=+1000"]
OPTIONS = [
    "events = instructions:u, cycles # two\nmetrics: ipc\nstrict\n",
    "[set 1]\ncycles\ncpu/event=0xc0,umask=0/u\n[set]\n- {a,b}:u\n"
    "[metrics]\nipc",
    "\ufeffexport PMC_OUTPUT='a-%h.%p%%'\r\n--pmc-format json\r\n",
    "; so\n[pmc]\nsubtract = off // why\nmetrics = a, \\\n  b\n",
    "[set]\na\n" * 64, "a,b,c,d," * 8,
]
METRICS = [
    "[m]\nformula = 100 * branch-misses / (branches + 1e-3)\nunit = %\n"
    "groups = g, h\ndescription = So # it is\n",
    "version = 1\n[a]\ngroup = g\nformula = no_such.event\nformula = flops\n"
    "[m]\nformula = max(a:u, -ipc) / seconds - min(cpu/event=0xc4/k, 2.5)\n",
    "[m]\nformula = " + "(" * 62 + "ipc" + ")" * 62,
    "100*{0}/max({1},{2}*seconds)",
]
WORDS = {
    "events": "cpu/ cpu_core/ cpu_atom/ event= umask= cmask= inv edge config= "
              "offcore_rsp= frontend= period= freq= name= 0xff :u :k :: :c=1",
    "values": "us ms , - . = % @ 8192 99999999999999999999",
    "options": "[set] [events] [metrics] events metrics output format strict "
               "subtract serialize file export pmc_ --pmc- yes csv %r //",
    "metrics": "[m] [a] formula= unit= groups= seconds min( max( cycles ipc "
               "flops cpu_core/ cpu_atom/ :u :k 1e308 {0} slots",
    "rabbit": "column event metric note state signal write-error rotates "
              "partial socket disturbed 18446744073709551615 -2147483648 {1}",
}


def on_cpus(texts: list[str]) -> list[bytes]:
    """On Skylake, Alder Lake and Zen 2: see cpu_for()."""
    return [bytes([cpu]) + text.encode() for text in texts
            for cpu in (0, 6, 10)]


def elves() -> list[bytes]:
    note = struct.pack("<III4s20s", 4, 20, 3, b"GNU", bytes(range(20)))
    wide = struct.pack("<16s16xQ16xH6x", b"\x7fELF\2\1\1", 64, 1)
    narrow = struct.pack("<16s12xI12xH18x", b"\x7fELF\1\1\1", 64, 1)
    return [wide + struct.pack("<I4xQ16xQ8xQ", 4, 120, len(note), 4) + note,
            narrow + struct.pack("<II8xI8xI", 4, 96, len(note), 4) + note]


def recordings() -> list[bytes]:
    """Two of each kind of record from a real one: see fuzz_recording.c."""
    real = (SELFTESTS / "profile/format-1.data").read_bytes()
    at, size = struct.unpack_from("<QQ", real, 40)
    end, records, kinds = at + size, b"", []
    while at < end:
        kind, length = struct.unpack_from("<I2xH", real, at)
        kinds.append(kind)
        if kinds.count(kind) <= 2:
            records += real[at:at + length]
        at += length
    fork = struct.pack("<IHH4IQ32x", 7, 0, 64, 9, 1, 9, 1, 0)
    head = bytearray(real[104:104 + 80 + 2 * 168])
    struct.pack_into("<Q", head, 24, len(fork + records))
    return [bytes([keys]) + head + fork + records
            for keys in (0, 1, 0x3c, 0x40, 0x80, 0x81)]


def results() -> list[bytes]:
    spread = {"reports": 1, "min": 5, "max": 5, "min_report": 0,
              "max_report": 0}
    event = {"event": "instructions:u", "count": 5, "exclusive": 5, "max": 5,
             "mode": "user", "coverage": 1, "status": "exact", "unit": None,
             "spread": spread}
    counts: dict[str, Any] = {
        "events": [event, {**event, "event": "cycles:u"}],
        "metrics": [{"metric": "ipc", "value": 1, "status": "exact"}]}
    region = {"name": "a", "kind": "region", "thread": 0, "tid": 7, "open": 0,
              "calls": 5, "time_ns": 5, "exclusive_time_ns": 5, **counts}
    origin = {"host": "node", "pid": 1, "rank": 0, "notes": ["so"],
              "machine": {"name": "CPU", "vendor": "Intel", "family": 6,
                          "model": 94, "virtual": False}}
    top = {"version": 1, "elapsed_ns": 5, "command": ["solver"], **counts}
    regions = {**top, **origin, "type": "regions", "regions": [region]}
    stat = {**top, **origin, "type": "stat", "runs": 1, "time_ns": 5}
    merged = {**top, "type": "merged", "of": "regions", "time_spread": spread,
              "reports": [{**origin, "id": "1", "label": "first"}],
              "regions": [{**region, "threads": 1, "reports": 1,
                           "calls_spread": spread, "time_spread": spread}]}
    return [(json.dumps(one) + between + json.dumps(other)).encode()
            for one, other in ((regions, {**regions, "rank": 1}),
                               (stat, {**stat, "time_ns": 10}),
                               (merged, regions))
            for between in "\n\f"]


def rabbit_runs() -> list[bytes]:
    run = SELFTESTS / "data/rabbit-1"
    rows = (run / "samples.csv").read_bytes().partition(b"\n")[2]
    return [(run / "run.txt").read_bytes() + b"\f" + rows]


def inputs(fuzzer: str) -> list[bytes]:
    makers: dict[str, Callable[[], list[bytes]]] = {
        "elf": elves,
        "events": lambda: on_cpus(EVENTS),
        "metrics": lambda: on_cpus(METRICS),
        "options": lambda: [text.encode() for text in OPTIONS],
        "rabbit": rabbit_runs,
        "recording": recordings,
        "results": results,
        "values": lambda: [text.encode() for text in VALUES],
    }
    return makers[fuzzer]()
