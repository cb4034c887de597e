#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: dist.sh VERSION
# Writes build/pmcdev-VERSION.tar.gz, from the files as they are now.
set -eu
umask 022

version=$1
name=pmcdev-$version
if ! echo "$version" | grep -Eqx '[0-9][0-9A-Za-z.+~]*'; then
	echo "pmcdev: '$version' cannot be a version; start with a digit, and use letters, digits and .+~" >&2
	exit 1
fi

sources() {
	if [ -e .git ] && git ls-files -z 2>/dev/null; then
		return
	fi
	find . \( -path ./build -o -name .git -o -name __pycache__ \
		-o -name .mypy_cache \) -prune -o ! -type d -print0
}

# Each keeps its time, so that the same source gives the same tarball.
set_version() {
	sed -i "$2" "$work/$name/$1"
	touch -r "$1" "$work/$name/$1"
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/$name" build
sources | xargs -0 cp -P --parents --preserve=timestamps -t "$work/$name"
set_version dkms.conf "s/^PACKAGE_VERSION=.*/PACKAGE_VERSION=\"$version\"/"
set_version debian/changelog "1s/([^)]*)/($version)/"

(cd "$work" && find "$name" ! -type d -print0 | LC_ALL=C sort -z |
	tar --null -T - --owner=0 --group=0 --numeric-owner --mode=u+w,go=u-w -cf source.tar)
gzip -n <"$work/source.tar" >"$work/source.tar.gz"
mv "$work/source.tar.gz" "build/$name.tar.gz"
echo "build/$name.tar.gz"
