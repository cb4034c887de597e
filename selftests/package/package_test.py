# SPDX-License-Identifier: GPL-2.0
"""make install, uninstall, dist and deb, as far as they need no guest.

Usage: package_test.py BUILD TARBALL DEBDIR [-tNAME...]
For `selftests/rig/userland --packaging`, which has every optional library and
no DKMS but the one that $DKMS names. Everything is built from the tarball, and
installed under a DESTDIR.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

import tap  # noqa: E402

TARBALL = Path(sys.argv.pop(2)).resolve()
DEBS = Path(sys.argv.pop(2)).resolve()
NAME = TARBALL.name.removesuffix(".tar.gz")
WORK = tempfile.TemporaryDirectory()
PYTHON = "python{}.{}".format(*sys.version_info)
NOBODY = 65534


def run(*argv, check=True, **options):
    done = subprocess.run(argv, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          **options)
    assert (done.returncode == 0) == check, f"{argv}:\n{done.stdout}"
    return done.stdout


def new_directory():
    os.chmod(WORK.name, 0o755)
    path = Path(tempfile.mkdtemp(dir=WORK.name))
    path.chmod(0o755)
    return path


@functools.cache
def source():
    """With no rig in it, which nothing here may need."""
    top = new_directory() / "my source"
    top.mkdir()
    run("tar", "-xf", TARBALL, "-C", top, "--exclude=selftests")
    return top / NAME


def make(*arguments, cwd=None, **options):
    return run("make", "CFLAGS=-O0", *arguments, cwd=cwd or source(),
               **options)


def install(*arguments, root=None, **options):
    root = root or new_directory()
    make("install", f"DESTDIR={root}", *arguments, **options)
    return root


def everything(root):
    return {f"/{path.relative_to(root)}" for path in root.rglob("*")}


def files(root):
    return {name for name in everything(root)
            if not (root / name[1:]).is_dir()}


def matching(*patterns):
    return [path.relative_to(source()) for pattern in patterns
            for path in source().glob(pattern)]


def expected_files():
    lines = Path(__file__).with_name("files").read_text().splitlines()
    names = [line.replace("PYTHON", PYTHON) for line in lines
             if not line.startswith("#")]
    names += [f"/usr/src/{NAME}/{path}" for path in
              matching("Kbuild", "dkms.conf", "kmod/**/*.*",
                       "uapi/*/*")]
    names += [f"share/doc/pmcdev/{path.relative_to('docs')}"
              for path in matching("docs/**/*.md", "docs/images/*")]
    return {str(Path("/usr/local", name)) for name in names}


def run_staged(root, prefix, command, *arguments):
    """Under a DESTDIR, the library is not yet where a command looks for it."""
    return run(root / prefix / "bin" / command, *arguments,
               env=os.environ | {"LD_LIBRARY_PATH": f"{root}/{prefix}/lib"})


def put(root, name, text):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Install(unittest.TestCase):
    maxDiff = None

    def test_leaves_exactly_its_files_and_then_none(self):
        root = install()
        self.assertEqual(files(root), expected_files())
        make("uninstall", f"DESTDIR={root}")
        self.assertEqual(everything(root), set())
        self.assertIn("nothing to remove",
                      make("uninstall", f"DESTDIR={root}"))

    def test_everyone_can_read_it_whatever_the_umask(self):
        root = install(umask=0o077)
        for path in root.rglob("*"):
            wanted = 0o755 if os.access(path, os.X_OK) else 0o644
            self.assertEqual(path.stat().st_mode & 0o7777, wanted, path)

    def test_names_neither_checkout_nor_destdir_nor_a_blank(self):
        root = install("PREFIX=/opt/p")
        blanks = "@(PREFIX|BINDIR|LIBDIR|INCLUDEDIR|VERSION)@"
        found = run("grep", "-rlIE", f"{WORK.name}|{blanks}", root,
                    check=False)
        self.assertEqual(found, "")

    def test_prefix_moves_all_but_what_the_system_has_to_find(self):
        root = install("PREFIX=/opt/p")
        self.assertEqual(
            {name for name in files(root)
             if not name.startswith(("/opt/p/", f"/usr/src/{NAME}/"))},
            {"/etc/modules-load.d/pmcdev.conf", "/var/lib/pmcdev/manifest",
             "/etc/udev/rules.d/60-pmcdev.rules",
             "/etc/systemd/system/pmcdev-export.service",
             "/etc/systemd/system/pmcdev-watch.service"})
        for unit in root.glob("etc/systemd/system/*"):
            self.assertIn("\nExecStart=/opt/p/bin/pmcdev", unit.read_text())
        self.assertFalse((install("PREFIX=/usr") / "etc").exists())

    def test_a_relative_prefix_is_written_as_absolute(self):
        install()
        self.assertIn("without spaces",
                      make("install-user", "PREFIX=relative", check=False))
        checkout = new_directory() / NAME
        run("cp", "-a", source(), checkout)
        home = new_directory()
        for prefix, place in (("../p", checkout.parent / "p"),
                              ("~/p", home / "p")):
            make("install-user", f"PREFIX={prefix}", cwd=checkout,
                 env=os.environ | {"HOME": str(home)})
            self.assertEqual(run(
                "pkg-config", "--cflags", "--libs",
                place / "lib/pkgconfig/libpmcdev.pc").split(),
                [f"-I{place}/include", f"-L{place}/lib", "-lpmcdev"])
        root = install("PREFIX=p", cwd=checkout)
        self.assertIn(f"ExecStart={checkout}/p/bin/pmcdev", (
            root / "etc/systemd/system/pmcdev-watch.service").read_text())

    def test_a_users_own_install_runs_without_the_checkout(self):
        install()
        checkout = new_directory() / NAME
        run("cp", "-a", source(), checkout)
        home = new_directory()
        make("install-user", "PREFIX=~/.local", cwd=checkout,
             env=os.environ | {"HOME": str(home)})
        shutil.rmtree(checkout)
        for program in home.glob(".local/bin/*"):
            self.assertNotIn("/build/", run("ldd", program))
            self.assertIn("Usage: ", run(program, "--help"))
        self.assertIn(f"=> {home}/.local/lib/libpmcdev.so.1 ",
                      run("ldd", home / ".local/bin/pmcdev"))

    def test_man_pages_read_as_man_pages(self):
        top = install() / "usr/local/share"
        pages = {page.name: page for page in top.glob("man/*/*")}
        texts = {name: run("man", "--warnings", "-l", page)
                 for name, page in pages.items()}
        for name, text in texts.items():
            with self.subTest(name):
                self.assertIn(f'"{pages[name].stem} - ',
                              run("lexgrog", pages[name]))
                self.assertRegex(text, r"(?s)\nDESCRIPTION\n.*\nSEE ALSO\n")
                # Neither Markdown nor a complaint of groff's.
                self.assertNotRegex(
                    text, r"(?m)\]\(|`|\*\*\w+\*\*|^ *[|:] |<!--|warning:")
                for page in re.findall(
                        r"([\w-]*(?:pmc|rabbit)[\w-]*)\((\d)\)", text):
                    self.assertIn(".".join(page), pages)
                for file in re.findall(r"\w+\.md\b", text):
                    self.assertTrue((top / "doc/pmcdev" / file).exists(), file)
        self.assertRegex(texts["pmcdev-stat.1"],
                         r"(?s)\nSYNOPSIS\n.*\nOPTIONS\n.*-r, --repeat N\n")
        self.assertIn("privileged_counters", texts["pmc.4"])

    def test_a_program_builds_with_pkg_config_and_runs(self):
        root = install("PREFIX=/opt/p", "LIBDIR=/opt/p/lib64")
        put(root, "v.c", "#include <pmcdev.h>\n#include <stdio.h>\n"
            'int main(void) { printf("pmcdev-%s", pmc_version()); }\n')
        library = root / "opt/p/lib64"
        env = os.environ | {"PKG_CONFIG_SYSROOT_DIR": str(root),
                            "PKG_CONFIG_PATH": str(library / "pkgconfig"),
                            "LD_LIBRARY_PATH": str(library)}
        self.assertEqual(
            run("sh", "-c", "cc v.c $(pkg-config --cflags --libs libpmcdev)"
                " && ./a.out", cwd=root, env=env), NAME)
        self.assertEqual(
            run("sh", "-c", 'objdump -p "$0" | awk "/NEEDED/ { print \\$2 }"',
                library / "libpmcdev.so.1"), "libc.so.6\n")

    def test_the_modules_source_builds_alone(self):
        module = install() / "usr/src" / NAME
        run("make", "-j2", "-C", os.environ["KDIR"], f"M={module}", "modules")
        version = run("modinfo", "-F", "version", module / "pmcdev.ko")
        self.assertEqual(f"pmcdev-{version.strip()}", NAME)

    def test_a_new_version_and_prefix_leave_nothing_of_the_old(self):
        root = install("PREFIX=/opt/p")
        install("VERSION=99", root=root)
        self.assertEqual(files(root), {name.replace(NAME, "pmcdev-99")
                                       for name in expected_files()})
        self.assertFalse((root / "opt").exists())
        for command in "pmcdev", "rabbit":
            self.assertEqual(
                run_staged(root, "usr/local", command, "--version"),
                f"{command} 99\n")
        self.assertIn('PACKAGE_VERSION="99"',
                      (root / "usr/src/pmcdev-99/dkms.conf").read_text())

    def test_a_program_in_use_is_replaced_not_overwritten(self):
        root = install()
        path = root / "usr/local/lib/libpmcdev.so.1"
        with open(path) as old:
            install(root=root)
            self.assertNotEqual(os.fstat(old.fileno()).st_ino,
                                path.stat().st_ino)

    def test_uninstalls_without_the_checkout_and_spares_the_rest(self):
        root = new_directory() / "with space"
        put(root, "usr/local/bin/other", "")
        (root / "usr/local/include").mkdir()
        before = everything(root)
        install(root=root)
        put(root, f"usr/local/lib/{PYTHON}/dist-packages/pmcdev/__pycache__/x",
            "")
        run(root / "usr/local/share/pmcdev/uninstall", cwd="/",
            env=os.environ | {"DESTDIR": str(root)})
        self.assertEqual(everything(root), before)

    def test_another_rabbit_stays_whenever_it_came(self):
        for came_first in True, False:
            root = new_directory() if came_first else install("PREFIX=/usr")
            (root / "usr/bin/rabbit").unlink(missing_ok=True)
            theirs = put(root, "usr/bin/rabbit", "slides")
            if came_first:
                self.assertIn("ours is pmcdev-rabbit", make(
                    "install", f"DESTDIR={root}", "PREFIX=/usr"))
                make("install-user", f"DESTDIR={root}", "PREFIX=/usr")
            run_staged(root, "usr", "pmcdev-rabbit", "--version")
            make("uninstall", f"DESTDIR={root}")
            self.assertEqual(files(root), {"/usr/bin/rabbit"})
            self.assertEqual(theirs.read_text(), "slides")

    def test_a_list_of_an_unknown_format_is_left_alone(self):
        root = new_directory()
        put(root, "kept", "")
        put(root, "var/lib/pmcdev/manifest", "pmcdev manifest 2\nfile /kept\n")
        before = everything(root)
        for goal in "install", "uninstall":
            self.assertIn("a later pmcdev",
                          make(goal, f"DESTDIR={root}", check=False))
            self.assertEqual(everything(root), before)

    def test_root_leaves_nothing_of_its_own_in_a_users_checkout(self):
        install()
        checkout = new_directory() / NAME
        run("cp", "-a", source(), checkout)
        shutil.rmtree(checkout / "build/host/tools/rabbit")
        if subprocess.run(["chown", "-Rf", str(NOBODY), checkout]).returncode:
            self.skipTest("needs root, to be two users")
        root = install(cwd=checkout)
        self.assertEqual(run("find", checkout, "!", "-uid", str(NOBODY)), "")
        self.assertEqual(run("find", root, "!", "-uid", "0"), "")


class Dependencies(unittest.TestCase):
    def test_all_that_is_missing_is_named_at_once(self):
        text = make("check-dependencies", "CC=no-cc", "KVER=9.9-x",
                    check=False)
        self.assertRegex(text, "apt install gcc libc6-dev dkms.* "
                         "linux-headers-9.9-x\n")

    def test_in_the_words_of_the_distribution(self):
        for release, needed, optional in (
                ('ID="rocky"\nID_LIKE="rhel centos fedora"',
                 "dnf install gcc dkms.* kernel-devel-9.9-x\n",
                 "jansson-devel elfutils-devel"),
                ("ID=opensuse-leap", "zypper install gcc .* kernel-x-devel\n",
                 "libjansson-devel libdw-devel"),
                ("ID=manjaro\nID_LIKE=arch",
                 "pacman -S gcc .* linux-headers\n", "pkgconf jansson libelf"),
                ("ID=unheard", "packages of: gcc dkms", "jansson libdw")):
            check = functools.partial(
                run, "unshare", "--mount", "sh", "-c",
                'mount --bind "$0" /etc/os-release && make "$@"',
                put(new_directory(), "os-release", release + "\n"),
                "check-dependencies", cwd=source())
            text = check("CC=no-cc", "KVER=9.9-x", check=False)
            self.assertRegex(text, needed)
            text += check("DESTDIR=x", "PKG_CONFIG=no-pkg-config")
            self.assertIn(optional, text)
            self.assertNotRegex(text, r"\bapt\b")

    def test_a_refusal_installs_nothing(self):
        for argument, words in (
                ("CC=no-cc", "compiler no-cc is missing"),
                ("CC=cc -nostdinc", "apt install libc6-dev"),
                ("PREFIX=relative", "absolute path"),
                ("PREFIX=/opt/a b", "cannot install in '/opt/a b'")):
            root = new_directory()
            self.assertIn(words, make("install", f"DESTDIR={root}", argument,
                                      check=False))
            self.assertEqual(everything(root), set())

    def test_optional_libraries_are_named_and_done_without(self):
        install()
        run("cp", "-a", "build/host", "build/bare", cwd=source())
        (source() / "build/bare/tools/pmcdev").unlink()
        root = new_directory()
        text = make("install", f"DESTDIR={root}", "O=build/bare",
                    "PKG_CONFIG=no-pkg-config", "PYTHON=no-python", "FC=")
        self.assertIn("apt install pkg-config libjansson-dev libdw-dev "
                      "libmicrohttpd-dev libnl-genl-3-dev libncurses-dev",
                      text)
        self.assertEqual([name for name in files(root) if name.endswith(
            ("-export", "-record", "-report", "-export.service", ".py", ".mod",
             "-export.1", "-record.1", "-report.1"))], [])
        self.assertIn("/usr/local/share/man/man1/pmcdev-rabbit.1", files(root))
        run_staged(root, "usr/local", "pmcdev", "--version")

        text = make("install", f"DESTDIR={root}", "O=build/bare",
                    "LOWDOWN=no-lowdown", "HAS_LIBPFM=")
        self.assertIn("apt install libpfm4-dev lowdown\n", text)
        self.assertFalse((root / "usr/local/share/man").exists())
        run_staged(root, "usr/local", "pmcdev", "--version")

    def test_a_warning_stops_only_our_own_build(self):
        header = put(new_directory(), "w.h", "#warning a newer compiler\n")
        for werror in "", "1":
            out = new_directory()
            self.assertIn("a newer compiler", make(
                f"O={out}", f"CPPFLAGS=-include {header}", f"WERROR={werror}",
                f"{out}/libpmcdev/core/error.o", check=not werror))


class Kernels(unittest.TestCase):
    """A build or a load that cannot work says why."""

    UNFIT = (("5.4.0-1", "", "needs Linux 5.10 or later"),
             ("6.1.0-1", "CONFIG_NET", "needs a kernel with CONFIG_NET=y"))

    def having(self, release, lacking, script, **options):
        """Runs a script where that kernel is running, and DKMS has our source.

        Its headers are empty, but for a configuration.
        """
        top = new_directory()
        config = Path(os.environ["KDIR"], ".config").read_text()
        put(top, f"modules/{release}/build/.config",
            config.replace(f"\n{lacking}=y\n", "\n"))
        put(top, f"modules/{release}/build/include/empty", "")
        put(top, "bin/uname", f'#!/bin/sh\n[ "$1" = -r ] && echo {release} '
            '|| /usr/bin/uname "$@"\n').chmod(0o755)
        (top / "lib/dkms/pmcdev/0").mkdir(parents=True)
        (top / "lib/dkms/pmcdev/0/source").symlink_to(source())
        # The userland has no /lib/modules, and is not ours to change.
        return run("unshare", "--mount", "sh", "-ec", f"""
            mount -t overlay none -o lowerdir={top}:/usr/lib /usr/lib
            mount --bind {top}/lib /var/lib
            PATH={top}/bin:$PATH
            {script}""", cwd=source(), **options)

    def test_dkms_skips_a_kernel_that_cannot_have_the_module(self):
        for release, lacking, _ in self.UNFIT:
            text = self.having(release, lacking, f"""
                $DKMS build -m pmcdev -v 0 -k {release} || echo status $?""")
            self.assertRegex(text, "(?s)BUILD_EXCLUSIVE.*status 77")

    def test_dkms_tries_the_oldest_kernel_that_can(self):
        text = self.having("5.10.0-1", "", "$DKMS build -m pmcdev -v 0",
                           check=False)
        self.assertIn("make.log", text)
        self.assertNotIn("BUILD_EXCLUSIVE", text)

    def test_make_install_refuses_it_at_once(self):
        for release, lacking, why in self.UNFIT:
            self.assertRegex(self.having(release, lacking, "make install",
                                         check=False),
                             f"^pmcdev: the module {why}.*\n.*nothing was")

    def test_the_package_does_not_blame_the_headers(self):
        for release, lacking, why in self.UNFIT:
            text = self.having(release, lacking,
                               ". tools/install/system.sh; start_module",
                               check=False)
            self.assertIn(why, text)
            self.assertNotIn("headers", text)

    def test_dkms_and_the_build_demand_the_same(self):
        self.assertEqual(
            re.findall(r"\bCONFIG_\w+", (source() / "dkms.conf").read_text()),
            re.findall(r"^CONFIG_\w+",
                       (source() / "kmod/compat/probe.sh").read_text(), re.M))

    def test_a_warning_is_fatal_to_us_and_not_under_config_werror(self):
        module = install() / "usr/src" / NAME
        put(module, "kmod/build.c", "#warning a newer compiler\n")
        for asked in [], ["KCFLAGS=-Werror"], ["W=e"]:
            self.assertIn("a newer compiler", run(
                "make", "-C", os.environ["KDIR"], f"M={module}",
                "CONFIG_WERROR=y", *asked, "kmod/build.o", check=not asked))

    def test_suses_refusal_comes_with_its_remedy(self):
        text = run("sh", "-ec", """
            . tools/install/system.sh
            loaded() { false; }
            modprobe() {
                echo "modprobe: ERROR: set allow_unsupported_modules 1" >&2
                return 1
            }
            replace_module""", cwd=source(), check=False)
        self.assertIn("sudo tee /etc/modprobe.d/99-unsupported", text)


class Dist(unittest.TestCase):
    def test_has_one_directory_and_nothing_built(self):
        with tarfile.open(TARBALL) as tar:
            members = tar.getmembers()
        self.assertIn(f"{NAME}/selftests/rig/run",
                      [member.name for member in members])
        for member in members:
            self.assertRegex(member.name, rf"^{NAME}/(?!build/|\.git/)")
            self.assertEqual((member.uid, member.mode & 0o044), (0, 0o044))

    def test_makes_itself_again_without_git(self):
        top = new_directory()
        run("tar", "-xf", TARBALL, "-C", top)
        put(top / NAME, "build/host/litter.o", "")
        make("dist", cwd=top / NAME)
        run("cmp", TARBALL, top / NAME / "build" / TARBALL.name)

    def test_a_bad_version_is_refused(self):
        self.assertIn("cannot be a version",
                      make("dist", "VERSION=v1/2", check=False))


class Packages(unittest.TestCase):
    def debs(self):
        return {deb.name.split("_")[0]: deb for deb in DEBS.glob("*.deb")}

    def test_are_clean_under_lintian(self):
        self.assertEqual(set(self.debs()), {"pmcdev-dkms", "pmcdev-tools",
                                            "libpmcdev1", "libpmcdev-dev"})
        self.assertEqual(run("lintian", "--allow-root", "--display-info",
                             "--pedantic", *self.debs().values()), "")

    def test_the_commands_need_their_own_library(self):
        deb = self.debs()["pmcdev-tools"]
        version = run("dpkg-deb", "-f", deb, "Version").strip()
        self.assertIn(f"libpmcdev1 (= {version})",
                      run("dpkg-deb", "-f", deb, "Depends"))

    def test_do_not_claim_the_name_rabbit(self):
        for deb in self.debs().values():
            self.assertNotRegex(run("dpkg-deb", "-c", deb), r"/rabbit(\.1|\s)")
            self.assertEqual(
                run("dpkg-deb", "-f", deb, "Conflicts", "Breaks", "Replaces"),
                "")

    def test_the_changelog_has_the_version(self):
        version = run("dpkg-parsechangelog", "-SVersion", cwd=tap.ROOT)
        self.assertIn(f'PACKAGE_VERSION="{version.strip()}"',
                      (tap.ROOT / "dkms.conf").read_text())


if __name__ == "__main__":
    tap.main()
