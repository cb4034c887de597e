#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: as-owner.sh DIRECTORY COMMAND [ARG...]
# Runs a build into DIRECTORY as the owner of the checkout, so that sudo leaves
# no files there that a later make could not replace.
set -eu

output=$1
shift
owner=$(stat -c %u:%g .)
umask 022

as_owner() {
	env -u TMPDIR chroot --userspec="$owner" --skip-chdir / "$@"
}

# The owner of a tree that root unpacked or built in may be unable to.
# shellcheck disable=SC2016
if [ "$(id -u)" = 0 ] && [ "${owner%:*}" != 0 ] &&
	as_owner sh -c 'test -r "$1/Makefile" && mkdir -p "$2" && test -w "$2"' \
		sh "$PWD" "$output" 2>/dev/null; then
	as_owner "$@"
else
	"$@"
fi
