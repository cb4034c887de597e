# SPDX-License-Identifier: GPL-2.0
"""The cache: directories that are named after their inputs and made once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .common import say

# Where programs inside the userland see the cache.
MOUNT_POINT = Path("/rig")


def root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(base).resolve() / "pmcdev"
    path.mkdir(parents=True, exist_ok=True)
    return path


def inside(path: Path) -> Path:
    return MOUNT_POINT / path.relative_to(root())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def digest(inputs: Iterable[object]) -> str:
    """A short hash in which a file stands for its name and contents."""
    state = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Path):
            item = item.name, hashlib.sha256(item.read_bytes()).digest()
        state.update(repr(item).encode())
    return state.hexdigest()[:12]


def entry(name: str, inputs: Iterable[object], doing: str,
          fill: Callable[[Path], None]) -> Path:
    """Returns the directory for these inputs, calling fill if it is new."""
    path = root() / f"{name}-{digest(inputs)}"
    complete = path / ".complete"
    if not complete.exists():
        say(doing)
        with locked(root() / "locks" / path.name):
            if not complete.exists():
                if path.exists():
                    shutil.rmtree(path)
                path.mkdir()
                fill(path)
                complete.touch()
    return path
