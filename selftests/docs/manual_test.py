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
PAGES = sorted(DOCS.rglob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


@functools.cache
def anchors(page: Path) -> set[str]:
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)$", prose(page), re.M)}


def links(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", prose(page))


@functools.cache
def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True,
                          check=True).stdout


def subcommands() -> list[str]:
    return re.findall(r"^  (\w+) ", output("pmcdev", "--help"), re.M)


def commands() -> dict[str, list[str]]:
    """By the name of each one's page."""
    return {"pmcdev": ["pmcdev"], "rabbit": ["rabbit"],
            **{name: ["pmcdev", name] for name in subcommands()}}


def page_of(name: str) -> str:
    return (DOCS / f"commands/{name}.md").read_text()


def found_in(pattern: str, files: str) -> set[str]:
    return {name for path in tap.ROOT.glob(files)
            for name in re.findall(pattern, path.read_text())}


class Links(unittest.TestCase):
    def test_every_link_resolves(self) -> None:
        broken = []
        for page in [tap.ROOT / "README.md", tap.ROOT / "CHANGELOG.md",
                     *PAGES]:
            for link in links(page):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                if "://" not in link and not (
                        target.exists()
                        and (not anchor or anchor in anchors(target))):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_no_link_leaves_what_is_installed(self) -> None:
        self.assertEqual(
            [f"{page.name}: {link}" for page in PAGES for link in links(page)
             if DOCS.resolve() not in (page.parent / link).resolve().parents
             and not link.startswith("#")], [])

    def test_both_indexes_have_every_page(self) -> None:
        pages = set(PAGES) - {DOCS / "README.md"}
        for index in DOCS / "README.md", tap.ROOT / "README.md":
            listed = {index.parent / link for link in links(index)}
            self.assertEqual(pages - listed, set(), index)


class Agreement(unittest.TestCase):
    maxDiff = None

    def test_each_command_has_a_page(self) -> None:
        self.assertIn("stat", subcommands())
        self.assertEqual({page.stem for page in DOCS.glob("commands/*")},
                         set(commands()))

    def test_every_option_in_help_has_its_line(self) -> None:
        total = 0
        for name, command in commands().items():
            helped = re.findall(r"^ {2,6}((?:-\w, )?-\S+(?: \S+)?)",
                                output(*command, "--help"), re.M)
            ours = re.split("### perf's other|<!--", page_of(name))[0]
            listed = re.findall(r"^\| (`-.*?`) \| \S", ours, re.M)
            self.assertEqual([tag.replace("`", "") for tag in listed], helped,
                             f"run 'make manual' for {name}")
            total += len(helped)
        self.assertGreater(total, 100)

    def test_pages_begin_with_what_the_commands_say(self) -> None:
        for name, command in commands().items():
            self.assertEqual(page_of(name).partition("\n<!-- ")[0],
                             output(*command, "--print-manual"),
                             f"run 'make manual' for {name}")

    def test_help_fits_a_terminal(self) -> None:
        self.assertEqual([line for command in commands().values()
                          for line in output(*command, "--help").splitlines()
                          if len(line) > 80], [])

    def test_ioctls_and_parameters(self) -> None:
        ioctls = found_in(r"#define (PMC_IOC_\w+)\s+_IO", "uapi/linux/pmc.h")
        parameters = found_in(r"module_param_named\((\w+)", "kmod/*/*.c")
        for names, page in (ioctls, "abi.md"), (parameters, "leases.md"):
            self.assertTrue(names)
            text = (DOCS / page).read_text()
            self.assertEqual({x for x in names if x not in text}, set())


if __name__ == "__main__":
    tap.main()
