# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The list of what make install has made. After its heading, a line is
# "file PATH" or "directory PATH". A directory that was there already is in none.

root=${DESTDIR:-}
manifest=$root/var/lib/pmcdev/manifest
heading='pmcdev manifest 1'

check_manifest() {
	[ ! -e "$manifest" ] || [ "$(head -n 1 "$manifest")" = "$heading" ] || {
		say "$manifest is damaged or of a later pmcdev; uninstall with the version that wrote it"
		exit 1
	}
}

# listed KIND
listed() {
	[ ! -e "$manifest" ] || sed -n "s|^$1 /|/|p" "$manifest"
}

# An unrelated program is called rabbit too.
anothers() {
	case $1 in
	*/rabbit | */rabbit.1) [ -e "$root$1" ] && ! grep -q pmcdev "$root$1" ;;
	*) false ;;
	esac
}

# These two read their paths.
remove_files() {
	while read -r path; do
		anothers "$path" || printf '%s\0' "$root$path"
		case $path in *.py) rm -rf "$root${path%/*}/__pycache__" ;; esac
	done | xargs -0 rm -f
}

remove_empty_directories() {
	LC_ALL=C sort -r | while read -r path; do
		printf '%s\0' "$root$path"
	done | xargs -0 rmdir 2>/dev/null || true
}
