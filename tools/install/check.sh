#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Names all that make install lacks, before it changes anything. With DESTDIR,
# only the compiler is needed.
set -euf

# shellcheck source=tools/install/system.sh
. "$(dirname "$0")/system.sh"

manager=$(package_manager)
packages=''

fail() {
	say "$@"
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

# lack WHAT PACKAGE [MANAGER=PACKAGE...]: the first is for the managers not named.
lack() {
	say "$1"
	package=$2
	shift 2
	for choice; do
		[ "${choice%%=*}" != "$manager" ] || package=${choice#*=}
	done
	packages="$packages $package"
}

advise() {
	echo "  $(how_to_install "${packages# }")"
	case "$manager$packages" in dnf*dkms*) echo "  (RHEL has dkms in EPEL.)" ;; esac
	packages=''
} >&2

check_paths() {
	for path in "$PREFIX" "$BINDIR" "$LIBDIR" "$DATADIR"; do
		case $path in
		*[!A-Za-z0-9/._+@=~-]* | [!/]*)
			fail "cannot install in '$path'; give an absolute path of letters, digits and /._+@=~-"
			;;
		esac
	done
}

check_machine() {
	[ "$(uname -m)" = x86_64 ] ||
		fail "this machine is $(uname -m), and pmcdev is for x86-64 only"
	[ -z "$DESTDIR" ] || return 0
	[ "$(id -u)" = 0 ] ||
		fail "installing the module needs root; run 'sudo make install', or 'make install-user PREFIX=DIR' for the library and the commands alone"
	# shellcheck disable=SC2016
	if dpkg-query -Wf '${Status}\n' pmcdev-dkms libpmcdev1 2>/dev/null |
		grep -Eqv 'not-installed|config-files'; then
		fail "pmcdev's Debian packages are installed; upgrade them with 'make deb', or first run 'sudo apt purge pmcdev-dkms pmcdev-tools libpmcdev-dev libpmcdev1'"
	fi
}

check_compiler() {
	if ! have "${CC%% *}"; then
		lack "the C compiler ${CC%% *} is missing" gcc apt='gcc libc6-dev'
	elif ! printf '#include <%s.h>\n' stdio linux/types | $CC -E - >/dev/null 2>&1; then
		lack "the C library's headers are missing" 'glibc linux-api-headers' apt=libc6-dev \
			dnf='glibc-devel kernel-headers' zypper='glibc-devel linux-glibc-devel'
	fi
}

check_system() {
	! kernel_is_unfit "$KVER" "$(dirname "$0")/../../dkms.conf" || fail "nothing was installed"
	have dkms || lack "dkms is missing" dkms
	have modprobe || lack "modprobe is missing" kmod
	have groupadd || lack "groupadd is missing" shadow apt=passwd dnf=shadow-utils
	[ -d "/lib/modules/$KVER/build/include" ] && return
	lack "the headers of Linux $KVER are missing; if they are no longer offered, boot a current kernel" \
		"$(headers_package "$KVER")"
}

# optional MODULE USE PACKAGE [MANAGER=PACKAGE...]
optional() {
	$PKG_CONFIG --exists "$1" 2>/dev/null && return
	what="without $1, there is no $2"
	shift 2
	lack "$what" "$@"
}

# Ubuntu has a perf for each kernel.
perf_package() {
	if grep -qs '^ID.*ubuntu' /etc/os-release; then
		echo "linux-tools-$KVER"
	else
		echo linux-perf
	fi
}

check_optional() {
	profilers="record, report, annotate, diff or script"

	have "${PKG_CONFIG%% *}" ||
		lack "without pkg-config, no optional library is found" pkg-config \
			dnf=pkgconf-pkg-config pacman=pkgconf
	optional jansson "import, merge, compare or stat --regions" jansson \
		apt=libjansson-dev dnf=jansson-devel zypper=libjansson-devel
	optional libdw "$profilers" libdw \
		apt=libdw-dev dnf=elfutils-devel zypper=libdw-devel pacman=libelf
	[ -n "$LIBIBERTY_HEADER" ] ||
		lack "without libiberty, there is no $profilers" libiberty \
			apt=libiberty-dev dnf=binutils-devel zypper=binutils-devel pacman=binutils
	optional libmicrohttpd export libmicrohttpd \
		apt=libmicrohttpd-dev dnf=libmicrohttpd-devel zypper=libmicrohttpd-devel
	optional libnl-genl-3.0 monitor libnl \
		apt=libnl-genl-3-dev dnf=libnl3-devel zypper=libnl3-devel
	optional ncurses "live view in top" ncurses \
		apt=libncurses-dev dnf=ncurses-devel zypper=ncurses-devel
	[ -n "$HAS_LIBPFM" ] ||
		lack "without libpfm4's header, there are none of its names for native events" \
			libpfm apt=libpfm4-dev dnf=libpfm-devel zypper=libpfm-devel
	[ -n "$DESTDIR" ] || have perf ||
		lack "without perf, there is nothing to import the vendor's events and metrics from" \
			perf apt="$(perf_package)"
	[ -n "$HAS_LOWDOWN" ] || lack "without lowdown, there are no man pages" lowdown
}

check_paths
check_machine
check_compiler
[ -n "$DESTDIR" ] || check_system
if [ -n "$packages" ]; then
	advise
	fail "nothing was installed"
fi
check_optional
if [ -n "$packages" ]; then
	advise
	echo "pmcdev: the rest works without those; to add them later, install again" >&2
fi
