# SPDX-License-Identifier: GPL-2.0
"""What a user would download, on a disk that the guest can only read."""

import re
import shutil
from pathlib import Path

from launcher import cache, debian
from launcher.common import CHECKOUT, output_of, say
from launcher.sandbox import PATH, Sandbox

import image
from guest import WORK

FILES = WORK / "payload"
SCRATCH = WORK / "scratch"
# In the guest.
CLONE = Path("/home/alice/pmcdev")

CCACHE_SETTINGS = """\
compiler_check = none
depend_mode = true
max_size = 200M
sloppiness = include_file_ctime, include_file_mtime, locale
"""


def _setting(file: str, pattern: str) -> str:
    found = re.search(pattern, (CHECKOUT / file).read_text())
    assert found
    return found[1]


VERSION = _setting("dkms.conf", r'PACKAGE_VERSION="(.*)"')
NEXT_VERSION = f"{VERSION}.1"
ABI_LEVEL = int(_setting("uapi/linux/pmc.h", r"define PMC_ABI_LEVEL\s+(\d+)"))
OTHER_LEVELS = ABI_LEVEL - 1, ABI_LEVEL + 1


def _sandbox(cwd: Path = Path("/")) -> Sandbox:
    """The guest's own compiler, at the paths that it will use there."""
    box = image.sandbox(image.tree(), {
        WORK: WORK, Path("/home"): SCRATCH / "home",
        Path("/var/lib/dkms"): SCRATCH / "dkms"}, cwd)
    box.env = {"CCACHE_DIR": str(WORK / "ccache")}
    return box


def _make(cwd: Path, *arguments: str) -> None:
    _sandbox(cwd).check(["env", f"PATH=/usr/lib/ccache:{PATH}", "make", "-j2",
                         *arguments])


def _repository() -> None:
    """The checkout as it would be with everything committed."""
    names = output_of(["git", "-C", CHECKOUT, "ls-files", "-z", "--cached",
                       "--others", "--exclude-standard"]).split("\0")
    source = SCRATCH / CLONE.relative_to("/")
    for name in filter(lambda name: (CHECKOUT / name).is_file(), names):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name, follow_symlinks=False)
    _sandbox(CLONE).check(["sh", "-ec", """
        git init -q
        git add -f .
        git -c user.name=rig -c user.email=rig@localhost commit -qm pmcdev
        git clone -q --bare --no-local . "$0" """, FILES / "pmcdev.git"])


def _module(version: str, level: int = ABI_LEVEL) -> Path:
    """Builds it where DKMS will."""
    inner = Path("/var/lib/dkms/pmcdev", version, "build")
    outer = SCRATCH / inner.relative_to("/var/lib")
    shutil.rmtree(outer, ignore_errors=True)
    for name in "kmod", "uapi":
        shutil.copytree(CHECKOUT / name, outer / name)
    shutil.copy(CHECKOUT / "Kbuild", outer)
    (outer / "dkms.conf").write_text(f'PACKAGE_VERSION="{version}"\n')
    header = outer / "uapi/linux/pmc.h"
    header.write_text(re.sub(r"(define PMC_ABI_LEVEL\s+)\d+", rf"\g<1>{level}",
                             header.read_text()))
    _make(Path("/"), "-C", f"/lib/modules/{image.first_release()}/build",
          f"M={inner}", "modules")
    return outer / "pmcdev.ko"


def _compile_ahead() -> None:
    """What the guest finds in ccache, it need not take minutes to compile."""
    (WORK / "ccache").mkdir(exist_ok=True)
    (WORK / "ccache/ccache.conf").write_text(CCACHE_SETTINGS)
    for version in VERSION, NEXT_VERSION:
        _make(CLONE, "--always-make", "CC=ccache cc", f"VERSION={version}",
              "DESTDIR=/tmp/stage", "install-files")
        _module(version)
    shutil.copytree(WORK / "ccache", FILES / "ccache")
    for level in OTHER_LEVELS:
        shutil.copy(_module(VERSION, level), FILES / f"level-{level}.ko")


def _packages() -> None:
    for name, version in ("debs", VERSION), ("next-debs", NEXT_VERSION):
        output_of(["make", "-C", CHECKOUT, "deb-rig", f"VERSION={version}",
                   f"DEBDIR={(FILES / name).relative_to(CHECKOUT)}"])


def _rabbit() -> Path:
    """Debian's package of that name, less its need for Ruby and GTK."""
    def fill(path: Path) -> None:
        deb, = debian.fetch_alone(["rabbit"])
        output_of(["dpkg-deb", "--raw-extract", deb, path / "files"])
        control = path / "files/DEBIAN/control"
        control.write_text(re.sub(r"(?m)^Depends: .*\n", "",
                                  control.read_text()))
        output_of(["dpkg-deb", "-Znone", "--build", path / "files",
                   path / "rabbit.deb"])

    return cache.entry("rabbit", [], "taking Debian's rabbit",
                       fill) / "rabbit.deb"


def make() -> None:
    for directory in FILES, SCRATCH:
        shutil.rmtree(directory, ignore_errors=True)
    for directory in FILES / "second-kernel", SCRATCH / "dkms":
        directory.mkdir(parents=True)
    for deb in image.second_kernel():
        shutil.copy(deb, FILES / "second-kernel")
    for file in _rabbit(), image.HERE / "holder.c":
        shutil.copy(file, FILES)
    _repository()
    say("building the packages, in two versions")
    _packages()
    say("compiling ahead of the guest")
    _compile_ahead()
    image.make_disk(FILES, WORK / "payload.img", "1G")
