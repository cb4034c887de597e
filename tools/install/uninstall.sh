#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Undoes make install, whatever its PREFIX was. It honours DESTDIR.
set -eu

here=$(dirname "$0")
# shellcheck source=tools/install/system.sh
. "$here/system.sh"
# shellcheck source=tools/install/manifest.sh
. "$here/manifest.sh"

remove_from_system() {
	if command -v systemctl >/dev/null; then
		listed file | sed -n 's|.*/\(.*\.service\)$|\1|p' |
			xargs -r systemctl --quiet disable || true
	fi
	stop_module
	dkms_remove_all
	rm -rf /var/cache/pmcdev
	if [ -e "$state/made-group" ]; then
		# A module that is still in use must not pass to the next group.
		[ ! -e /dev/pmc ] || chgrp root /dev/pmc
		groupdel pmc || say "group pmc stays"
		rm "$state/made-group"
	fi
}

if [ $# != 0 ]; then
	echo "Usage: $0    (removes all that pmcdev's 'make install' installed)" >&2
	exit 2
fi
if [ ! -e "$manifest" ]; then
	say "nothing to remove: 'make install' has left no $manifest"
	exit
fi
if [ -z "$root" ] && [ "$(id -u)" != 0 ]; then
	say "removing the module needs root; run this with sudo"
	exit 1
fi
check_manifest

[ -n "$root" ] || remove_from_system
listed file | remove_files
directories=$(listed directory)
rm "$manifest"
printf '%s\n' "$state" "$directories" | grep . | remove_empty_directories
if [ -z "$root" ]; then
	ldconfig
	! systemd_runs || systemctl daemon-reload
fi
echo "pmcdev is removed."
