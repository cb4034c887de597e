# SPDX-License-Identifier: GPL-2.0
"""Changes QEMU's settings while the guest runs."""

import json
import socket

from .common import RigError


def one_insn_per_tb(connection: socket.socket) -> None:
    """Turned on only after the boot, which it would stretch to minutes."""
    replies = map(json.loads, connection.makefile("rb"))
    for request in (
        {"execute": "qmp_capabilities"},
        {"execute": "human-monitor-command",
         "arguments": {"command-line": "one-insn-per-tb on"}},
    ):
        connection.sendall(json.dumps(request).encode())
        reply = next((reply for reply in replies
                      if "return" in reply or "error" in reply),
                     {"error": "no answer"})
        if refusal := reply.get("error") or reply["return"]:
            raise RigError(f"QEMU refused --one-insn-per-tb: {refusal}")
