#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Names all that make install lacks, before it changes anything. With DESTDIR,
# only the compiler is needed.
set -euf
PATH=$PATH:/usr/sbin:/sbin

debian='' redhat=''

fail() {
	echo "pmcdev: $*" >&2
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

# lack WHAT DEBIAN-PACKAGE RED-HAT-PACKAGE
lack() {
	echo "pmcdev: $1" >&2
	debian="$debian $2" redhat="$redhat $3"
}

advise() {
	echo "  Debian, Ubuntu:  sudo apt install$debian"
	echo "  RHEL, Fedora:    sudo dnf install$redhat"
	case $redhat in *dkms*) echo "  (RHEL has dkms in EPEL.)" ;; esac
	debian='' redhat=''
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
		lack "the C compiler ${CC%% *} is missing" 'gcc libc6-dev' gcc
	elif ! printf '#include <%s.h>\n' stdio linux/types | $CC -E - >/dev/null 2>&1; then
		lack "the C library's headers are missing" libc6-dev 'glibc-devel kernel-headers'
	fi
}

check_system() {
	have dkms || lack "dkms is missing" dkms dkms
	have modprobe || lack "modprobe is missing" kmod kmod
	have groupadd || lack "groupadd is missing" passwd shadow-utils
	[ -d "/lib/modules/$KVER/build/include" ] && return
	lack "the headers of Linux $KVER are missing; if they are no longer offered, boot a current kernel" \
		"linux-headers-$KVER" "kernel-devel-$KVER"
}

# optional MODULE USE DEBIAN-PACKAGE RED-HAT-PACKAGE
optional() {
	$PKG_CONFIG --exists "$1" 2>/dev/null || lack "without $1, there is no $2" "$3" "$4"
}

check_optional() {
	have "${PKG_CONFIG%% *}" ||
		lack "without pkg-config, no optional library is found" pkg-config pkgconf-pkg-config
	optional jansson "merge, compare or stat --regions" libjansson-dev jansson-devel
	optional libdw report libdw-dev elfutils-devel
	optional libmicrohttpd export libmicrohttpd-dev libmicrohttpd-devel
	optional libnl-genl-3.0 monitor libnl-genl-3-dev libnl3-devel
	optional ncurses "live view in top" libncurses-dev ncurses-devel
}

check_paths
check_machine
check_compiler
[ -n "$DESTDIR" ] || check_system
if [ -n "$debian" ]; then
	advise
	fail "nothing was installed"
fi
check_optional
if [ -n "$debian" ]; then
	advise
	echo "pmcdev: the rest works without those; to add them later, install again" >&2
fi
