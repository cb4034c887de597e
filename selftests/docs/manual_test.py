# SPDX-License-Identifier: GPL-2.0
"""The manual's links lead somewhere, and it has what the product has.

Matrix: skylake
"""

import functools
import re
import subprocess
import unittest
from pathlib import Path

import tap

DOCS = tap.ROOT / "docs"
MAN = DOCS / "man"
COMPLETION = tap.ROOT / "tools/completion"

# These go without saying, and the last only humours perf's users.
UNLISTED = {"-h", "--help", "-help", "--version", "-version", "--stdio"}

Options = dict[str, bool]   # whether each takes a value


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


@functools.cache
def anchors(page: Path) -> set[str]:
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)$", prose(page), re.M)}


def links(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", prose(page))


@functools.cache
def man(name: str) -> str:
    return re.sub(r"\\f.", "", (MAN / name).read_text()).replace("\\-", "-")


@functools.cache
def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True,
                          check=True).stdout


def subcommands() -> list[str]:
    return re.findall(r"^  (\w+) ", output("pmcdev", "--help"), re.M)


def entries(tags: list[str]) -> Options:
    """From lines such as "-e, --event LIST". Its names share the value."""
    options = {}
    for tag in tags:
        names = [name.split() for name in tag.split(", ")]
        for name in names:
            options[name[0]] = len(names[-1]) > 1
    return {name: value for name, value in options.items()
            if name not in UNLISTED}


def in_help(*command: str) -> Options:
    tags = re.findall(r"^ {2,6}((?:-\S+, )*-\S+(?: [\[A-Z]\S*| fp)?)",
                      output(*command, "--help"), re.M)
    return entries(tags)


def in_man(page: str) -> Options:
    return entries(re.findall(r"^\.TP\n(-.*)$", man(page), re.M))


@functools.cache
def grammars() -> dict[str, str]:
    script = """. "$0"; for name; do echo "@$name"; _pmcdev_grammar $name; done
        echo @rabbit; _pmcdev_walk() { echo "$2"; }
        COMP_LINE= COMP_POINT=0 COMP_CWORD=0; _pmcdev_rabbit
        echo @pmcdev $_pmcdev_subcommands"""
    text = output("bash", "-c", script, str(COMPLETION / "rabbit"),
                  *subcommands())
    return dict(re.findall(r"@(\w+)([^@]*)", text))


def in_completion(name: str) -> Options:
    return entries([word.replace("=", " ") for word in grammars()[name].split()
                    if word.startswith("-")])


def found_in(pattern: str, files: str) -> set[str]:
    return {name for path in tap.ROOT.glob(files)
            for name in re.findall(pattern, path.read_text())}


class Links(unittest.TestCase):
    def test_every_link_resolves(self) -> None:
        broken = []
        for page in [tap.ROOT / "README.md", *DOCS.glob("*.md")]:
            for link in links(page):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                if "://" not in link and not (
                        target.exists()
                        and (not anchor or anchor in anchors(target))):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_no_link_leaves_what_is_installed(self) -> None:
        self.assertEqual([f"{page.name}: {link}" for page in DOCS.glob("*.md")
                          for link in links(page)
                          if link.startswith(("../", "/", "man/"))], [])

    def test_both_indexes_have_every_page(self) -> None:
        pages = set(DOCS.glob("*.md")) - {DOCS / "README.md"}
        for index in DOCS / "README.md", tap.ROOT / "README.md":
            listed = {index.parent / link for link in links(index)}
            self.assertEqual(pages - listed, set(), index)

    def test_man_pages_name_pages_that_exist(self) -> None:
        for page in MAN.iterdir():
            text = man(page.name)
            named = [DOCS / name for name in re.findall(r"\w+\.md\b", text)]
            named += [MAN / f"{name}.{section}" for name, section in
                      re.findall(r"([\w-]*(?:pmc|rabbit)[\w-]*) ?\((\d)\)",
                                 text)]
            self.assertTrue(named, page)
            self.assertEqual([x for x in named if not x.exists()], [], page)


class Agreement(unittest.TestCase):
    maxDiff = None

    def test_subcommands(self) -> None:
        self.assertIn("stat", subcommands())
        self.assertEqual(grammars()["pmcdev"].split(), subcommands())
        self.assertEqual(
            re.findall(r"^\.TP\npmcdev-(\w+)\(1\)$", man("pmcdev.1"), re.M),
            subcommands())

    def test_options(self) -> None:
        for command in [["rabbit"], *(["pmcdev", x] for x in subcommands())]:
            with self.subTest(command):
                helped = in_help(*command)
                self.assertEqual(in_man("-".join(command) + ".1"), helped)
                if command[-1] == "record":
                    helped["-g"] = False    # only its long form has a value
                self.assertEqual(in_completion(command[-1]), helped)

    def test_help_has_each_option_that_is_parsed(self) -> None:
        parsed = found_in(r'\{ "([\w-]+)", \w+_argument', "tools/**/*.c")
        helped = [*in_help("rabbit"), *UNLISTED,
                  *(x for name in subcommands()
                    for x in in_help("pmcdev", name) if x.startswith("--"))]
        self.assertEqual({name.lstrip("-") for name in helped} - {"h"}, parsed)

    def test_ioctls_and_parameters(self) -> None:
        ioctls = found_in(r"#define (PMC_IOC_\w+)\s+_IO", "uapi/linux/pmc.h")
        parameters = found_in(r"module_param_named\((\w+)", "kmod/*/*.c")
        for names, page in (ioctls, "abi.md"), (parameters, "leases.md"):
            self.assertTrue(names)
            for text in (DOCS / page).read_text(), man("pmc.4"):
                self.assertEqual({x for x in names if x not in text}, set())


if __name__ == "__main__":
    tap.main()
