#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: runs each script that guest.py sends, and answers with its
# output and its status. A NUL ends each of the three.

port=/dev/virtio-ports/rig
until [ -e $port ]; do
	sleep 0.2
done
exec 3<>$port

printf '\0%s\0' 0 >&3
while IFS= read -r -d '' script <&3; do
	bash -e -o pipefail -c "$script" </dev/null >/run/rig-output 2>&1 3>&-
	status=$?
	tr -d '\0' </run/rig-output >&3
	printf '\0%s\0' $status >&3
done
