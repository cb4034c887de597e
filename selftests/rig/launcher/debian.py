# SPDX-License-Identifier: GPL-2.0
"""Resolves, downloads and unpacks Debian packages, without root.

The host's apt does the work, on lists of its own and with nothing installed.
"""

import functools
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .common import RigError, output_of, say

OLDOLDSTABLE = "bullseye"
OLDSTABLE = "bookworm"
STABLE = "trixie"
BACKPORTS = f"{STABLE}-backports"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# The host's settings that decide whether a mirror can be reached and trusted.
HOST_SETTINGS = re.compile(
    r"^Acquire::(https?::|Check-|Force|Max-FutureTime).*$", re.M | re.I)


@dataclass(frozen=True)
class Download:
    uri: str
    name: str
    size: int
    sha256: str

    def is_in(self, path: Path) -> bool:
        if not path.exists() or path.stat().st_size != self.size:
            return False
        with open(path, "rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        return found == self.sha256


def mirror() -> str:
    if chosen := os.environ.get("RIG_MIRROR"):
        return chosen
    targets = output_of(["apt-get", "indextargets", "--no-release-info",
                         "--format", "$(RELEASE) $(REPO_URI)"])
    suites = (OLDSTABLE, STABLE, "forky", "stable", "testing", "unstable",
              "sid")
    uris = [uri for suite, uri in
            (line.split(maxsplit=1) for line in targets.splitlines())
            if suite in suites]
    if not uris:
        raise RigError("apt's sources name no Debian mirror; "
                       "set RIG_MIRROR to the address of one")
    # Other vendors' repositories use Debian's suite names too.
    official = re.compile(r"/debian(/|\.list/?)?$")
    return min(uris, key=lambda uri: (not official.search(uri),
                                      "debian.org" not in uri))


def configure(state: Path) -> dict[str, str]:
    """Returns an environment in which apt keeps everything under state."""
    for directory in "lists/partial", "archives/partial", "empty":
        (state / directory).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": state / "empty",
        "Dir::Etc::parts": state / "empty",
        "Dir::Etc::preferences": state / "empty/none",
        "Dir::Etc::preferencesparts": state / "empty",
        "APT::Architecture": "amd64",
        "APT::Architectures": "amd64",
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
        "Acquire::ForceHash": "SHA256",
        "Acquire::Languages": "none",
        "Acquire::Retries": "3",
    }
    lines = [found[0] for found in
             HOST_SETTINGS.finditer(output_of(["apt-config", "dump"]))]
    lines += [f'{name} "{value}";' for name, value in settings.items()]
    (state / "apt.conf").write_text("\n".join(lines) + "\n")
    return {**os.environ, "APT_CONFIG": str(state / "apt.conf"), "LC_ALL": "C"}


def _with_progress(argv: list[str], env: dict[str, str], what: str) -> None:
    if subprocess.run(argv, env=env, stdin=subprocess.DEVNULL,
                      stdout=sys.stderr).returncode:
        raise RigError(f"could not download {what}; run again to resume, "
                       "or set RIG_MIRROR to another Debian mirror")


def download(wanted: Sequence[Download], into: Path,
             env: dict[str, str]) -> list[Path]:
    """Fetches what is not there yet, going on from any partial file."""
    partial = into / "partial"
    partial.mkdir(parents=True, exist_ok=True)
    missing = [item for item in wanted if not (into / item.name).exists()]
    unfinished = [item for item in missing
                  if not item.is_in(partial / item.name)]
    if unfinished:
        megabytes = sum(item.size for item in unfinished) / 1e6
        say(f"downloading {len(unfinished)} files, {megabytes:.0f} MB")
        argv = ["/usr/lib/apt/apt-helper", "download-file"]
        for item in unfinished:
            argv += [item.uri, str(partial / item.name),
                     f"SHA256:{item.sha256}"]
        _with_progress(argv, env, "every package")
    for item in missing:
        (partial / item.name).rename(into / item.name)
    return [into / item.name for item in wanted]


@functools.cache
def _updated_apt(retiring: bool) -> dict[str, str]:
    """A retiring suite has its own lists, so that its loss spares the rest."""
    if not KEYRING.exists():
        raise RigError(f"{KEYRING} is missing; install debian-archive-keyring")
    state = cache.root() / (f"apt-{OLDOLDSTABLE}" if retiring else "apt")
    env = configure(state)
    source = f"[signed-by={KEYRING}] {mirror()}"
    (state / "sources.list").write_text(
        f"deb {source} {OLDOLDSTABLE} main\n" if retiring else
        f"deb {source} {STABLE} main\n"
        f"deb {source} {BACKPORTS} main\n"
        f"deb-src {source} {BACKPORTS} main\n"
        f"deb {source} {OLDSTABLE} main\n")
    _with_progress(["apt-get", "update", "--error-on=any"], env,
                   "the package lists")
    return env


def _fetch(*request: str, suite: str = STABLE) -> list[Path]:
    with cache.locked(cache.root() / "locks/apt"):
        env = _updated_apt(suite == OLDOLDSTABLE)
        listing = output_of(["apt-get", "-qq", "--print-uris", *request], env)
        wanted = [Download(uri, name, int(size), sha256)
                  for uri, name, size, sha256 in re.findall(
                      r"^'(.+)' (\S+) (\d+) SHA256:(\w+)$", listing, re.M)]
        if not wanted:
            raise RigError(f"apt found no files for: {' '.join(request)}")
        return download(wanted, cache.root() / "downloads", env)


def fetch_with_dependencies(packages: Sequence[str]) -> list[Path]:
    return _fetch("-t", STABLE, "install", *packages)


def fetch_alone(packages: Sequence[str], suite: str = STABLE) -> list[Path]:
    return _fetch("-t", suite, "download", *packages, suite=suite)


def fetch_source(package: str) -> list[Path]:
    return _fetch("source", "--only-source", package)


def dependencies(package: str, suite: str = STABLE) -> list[str]:
    """The first choice of each dependency of NAME or NAME/SUITE."""
    with cache.locked(cache.root() / "locks/apt"):
        record = output_of(["apt-cache", "show", "--no-all-versions", package],
                           _updated_apt(suite == OLDOLDSTABLE))
    field = re.search(r"^Depends: (.*)$", record, re.M)
    return [item.split()[0] for item in field[1].split(",")] if field else []


def unpack(deb: Path, into: Path) -> None:
    """Extracts a package's files and runs none of its scripts."""
    output_of(["bash", "-o", "pipefail", "-c",
               'dpkg-deb --fsys-tarfile "$0" | tar -xp -C "$1" '
               "--no-same-owner --keep-directory-symlink", deb, into])
