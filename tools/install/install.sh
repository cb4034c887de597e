#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install.sh STAGE
# Copies the staged files into place, over any earlier installation. Without
# DESTDIR, it goes on to build and load the module.
set -eu
umask 022

here=$(dirname "$0")
# shellcheck source=tools/install/system.sh
. "$here/system.sh"
# shellcheck source=tools/install/manifest.sh
. "$here/manifest.sh"

source=/usr/src/pmcdev-$VERSION
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# A copy, since root may be unable to write to a checkout on NFS.
stage=$work/stage
cp -RP "$1" "$stage"

add_uninstaller() {
	install -m 755 "$here/uninstall.sh" "$stage$DATADIR/pmcdev/uninstall"
	install -m 644 "$here/manifest.sh" "$stage$DATADIR/pmcdev"
	mkdir -p "$stage$state"
}

add_library_path() {
	case $LIBDIR in /usr/lib | /usr/lib64 | /usr/lib/x86_64-linux-gnu) return ;; esac
	mkdir -p "$stage/etc/ld.so.conf.d"
	echo "$LIBDIR" >"$stage/etc/ld.so.conf.d/pmcdev.conf"
}

staged_files() {
	find "$stage" ! -type d -printf '/%P\n' | while read -r path; do
		if anothers "$path"; then
			say "$path is another program's, and stays; ours is pmcdev-${path##*/}"
		else
			echo "$path"
		fi
	done
}

new_directories() {
	find "$stage" -mindepth 1 -type d -printf '/%P\n' | while read -r path; do
		[ -d "$root$path" ] || echo "$path"
	done
}

# write_manifest FILE-LIST...
write_manifest() {
	{
		echo "$heading"
		sort -u "$@" | sed 's/^/file /'
		sort -u "$work/directories" | sed 's/^/directory /'
	} >"$manifest.new"
	mv "$manifest.new" "$manifest"
}

# The list is ahead of the files, so an interrupted install can be undone.
copy_files() {
	staged_files >"$work/new"
	listed file >"$work/old"
	{ listed directory && new_directories; } >"$work/directories"
	mkdir -p "$root$state"
	write_manifest "$work/old" "$work/new"

	# New inodes, so that running programs keep their code.
	target=$(cd "$root/" && pwd)
	(cd "$stage" && cut -c2- "$work/new" |
		xargs -d '\n' cp -P --parents --remove-destination -t "$target")

	grep -Fvxf "$work/new" "$work/old" | remove_files
	remove_empty_directories <"$work/directories"
	write_manifest "$work/new"
}

# A module that works is given up only for one that is known to build.
try_build() {
	echo "Trying the new module's build before removing the earlier one."
	mkdir "$work/dkms"
	dkms build -m pmcdev -v "$VERSION" -k "$KVER" --dkmstree "$work/dkms" \
		--sourcetree "$stage/usr/src" && return
	explain_build "$work/dkms/pmcdev/$VERSION/build"
	say "nothing was changed"
	exit 1
}

remove_earlier_modules() {
	earlier=$(dkms_versions)
	[ -n "$earlier" ] || return 0
	[ "$earlier" = "$VERSION" ] && diff -r "$stage$source" "$source" >/dev/null 2>&1 &&
		return
	try_build
	dkms_remove_all
}

# build_module KERNEL
build_module() {
	dkms status -m pmcdev -v "$VERSION" -k "$1" | grep -q ': installed' && return
	! kernel_is_unfit "$1" "$source/dkms.conf" || return 1
	dkms install -m pmcdev -v "$VERSION" -k "$1" && return
	explain_build "/var/lib/dkms/pmcdev/$VERSION/build"
	return 1
}

# A kernel that is installed already gives DKMS no later cue.
build_modules() {
	[ -n "$(dkms_versions)" ] || dkms add -m pmcdev -v "$VERSION"
	build_module "$KVER" || {
		say "there is no module for Linux $KVER; mend that and install again, or run 'sudo make uninstall'"
		exit 1
	}
	for headers in /lib/modules/*/build/include; do
		kernel=$(basename "${headers%/build/include}")
		[ "$kernel" = "$KVER" ] || [ ! -d "/lib/modules/$kernel/kernel" ] ||
			build_module "$kernel" ||
			say "there is no module for Linux $kernel, which is not the one running"
	done
}

# All else works without the vendor's names, so their lack does not stop this.
import_names() {
	[ -x "$BINDIR/pmcdev-import" ] || return 0
	env -u PMC_TABLE "$BINDIR/pmcdev-import" --if-needed ||
		say "the vendor's events and metrics are missing until 'sudo pmcdev import' succeeds"
}

conclude() {
	if start_module; then
		printf '\npmcdev %s is installed, and the module is loaded.\n' "$VERSION"
	else
		printf '\npmcdev %s is installed, but cannot count yet: see above. After that:\n' "$VERSION"
	fi
	# On RHEL, sudo leaves /usr/local/bin out of the path.
	command=pmcdev
	[ "$(command -v pmcdev)" = "$BINDIR/pmcdev" ] || command=$BINDIR/pmcdev
	greet "$command"
	if ! $PKG_CONFIG --exists libpmcdev 2>/dev/null; then
		echo "Let pkg-config find libpmcdev:"
		echo "  export PKG_CONFIG_PATH=$LIBDIR/pkgconfig"
	fi
	echo "Remove it all:"
	echo "  sudo $DATADIR/pmcdev/uninstall"
}

check_manifest
add_uninstaller
if [ -n "$root" ]; then
	copy_files
	echo "pmcdev $VERSION is laid out in $root. This system's DKMS, groups and modules are untouched."
	exit
fi

add_library_path
remove_earlier_modules
copy_files
ldconfig
add_group
! systemd_runs || systemctl daemon-reload
import_names
build_modules
conclude
