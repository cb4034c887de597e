# SPDX-License-Identifier: GPL-2.0
"""Writes the cpio archive that the guest's kernel starts from."""

import stat
from collections.abc import Mapping


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _member(inode: int, name: str, data: bytes) -> bytes:
    owner = group = time = major = minor = checksum = 0
    fields = (inode, stat.S_IFREG | 0o755, owner, group, 1, time, len(data),
              major, minor, major, minor, len(name) + 1, checksum)
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return _padded(f"{header}{name}\0".encode()) + _padded(data)


def archive(files: Mapping[str, bytes]) -> bytes:
    members = [*files.items(), ("TRAILER!!!", b"")]
    return b"".join(_member(inode, name, data)
                    for inode, (name, data) in enumerate(members, 1))
