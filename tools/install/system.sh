# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# What make install and the Debian packages both do to the running system.

PATH=$PATH:/usr/sbin:/sbin
state=/var/lib/pmcdev

say() {
	echo "pmcdev: $*" >&2
}

# This distribution's: apt, dnf, zypper or pacman; or else "other".
package_manager() {
	names=$(sed -n 's/^ID\(_LIKE\)\{0,1\}=//p' /etc/os-release 2>/dev/null | tr -d "\"'")
	for name in $names; do
		case $name in
		debian | ubuntu) echo apt ;;
		fedora | rhel) echo dnf ;;
		suse | opensuse* | sles) echo zypper ;;
		arch) echo pacman ;;
		*) continue ;;
		esac
		return
	done
	echo other
}

# how_to_install PACKAGE...
how_to_install() {
	case $(package_manager) in
	pacman) echo "sudo pacman -S $*" ;;
	other) echo "install this distribution's packages of: $*" ;;
	*) echo "sudo $(package_manager) install $*" ;;
	esac
}

# headers_package KERNEL
headers_package() {
	case $(package_manager) in
	apt) echo "linux-headers-$1" ;;
	dnf) echo "kernel-devel-$1" ;;
	zypper) echo "kernel-${1##*-}-devel" ;;
	pacman) echo "$(cat "/lib/modules/$1/pkgbase" 2>/dev/null || echo linux)-headers" ;;
	*) echo "kernel-headers" ;;
	esac
}

# A group that the site made is the site's to remove.
add_group() {
	getent group pmc >/dev/null && return
	groupadd --system pmc
	mkdir -p "$state"
	: >"$state/made-group"
}

# kernel_is_unfit KERNEL DKMS-CONF: says why DKMS would skip that kernel, if it
# would. DKMS itself says only that some BUILD_EXCLUSIVE line does not match.
kernel_is_unfit() {
	[ -f "$2" ] || return 1
	oldest=$(sed -n 's/^BUILD_EXCLUSIVE_KERNEL_MIN="\(.*\)"/\1/p' "$2")
	options=$(sed -n 's/^BUILD_EXCLUSIVE_CONFIG="\(.*\)"/\1/p' "$2")
	if ! printf '%s\n' "$oldest" "$1" | sort -CV; then
		say "the module needs Linux $oldest or later, and $1 is older; use a newer kernel"
		return 0
	fi
	[ -f "/lib/modules/$1/build/.config" ] || return 1
	lacking=
	for option in $options; do
		grep -q "^$option=y" "/lib/modules/$1/build/.config" || lacking="$lacking $option=y"
	done
	[ -n "$lacking" ] || return 1
	say "the module needs a kernel with$lacking, which Linux $1 lacks; use one that has it"
}

running_kernel_is_unfit() {
	for conf in /var/lib/dkms/pmcdev/*/source/dkms.conf; do
		! kernel_is_unfit "$(uname -r)" "$conf" || return 0
	done
	return 1
}

# explain_build DIRECTORY: where DKMS built, and failed.
explain_build() {
	[ -f "$1/make.log" ] || return 0
	say "the module did not build:"
	grep -i -m 5 -E 'error|not found' "$1/make.log" >&2 || tail -n 5 "$1/make.log" >&2
}

# The site's choice, or else Ubuntu's, or else DKMS's own.
certificate() {
	{
		echo /var/lib/dkms/mok.pub
		[ -f /var/lib/dkms/mok.pub ] || ls /var/lib/shim-signed/mok/MOK.der
		sed -n 's/^mok_certificate=//p' /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf
	} 2>/dev/null | tail -n 1
}

explain_signature() {
	if [ -z "$(modinfo -F sig_id pmcdev)" ]; then
		say "the kernel rejected the module's signature: it has none, and Secure Boot or module.sig_enforce demands one."
		say "DKMS 3 signs if openssl is installed. Install pmcdev again with those, and then enrol the key:"
	else
		say "the kernel rejected the module's signature: Secure Boot or module.sig_enforce is on, and DKMS's key is not enrolled."
		say "All is installed, and the module will load once you enrol the key:"
	fi
	cat >&2 <<-END
		  sudo mokutil --import $(certificate)    # choose a password for the next step
		  sudo reboot    # at the console, choose "Enroll MOK"
	END
}

explain_unsupported() {
	say "modprobe is set to refuse modules that SUSE does not support. All is installed; to allow them:"
	cat >&2 <<-END
		  echo allow_unsupported_modules 1 | sudo tee /etc/modprobe.d/99-unsupported-modules.conf
		  sudo modprobe pmcdev
	END
}

loaded() {
	[ -e /sys/module/pmcdev/initstate ]
}

loaded_is_installed() {
	for field in version srcversion; do
		[ "$(cat /sys/module/pmcdev/$field 2>/dev/null)" = \
			"$(modinfo -F $field pmcdev)" ] || return
	done
}

loaded_parameters() {
	for file in /sys/module/pmcdev/parameters/*; do
		[ ! -r "$file" ] || echo "${file##*/}=$(cat "$file")"
	done
}

# The kernel refuses to unload a module in use, so no lease can be lost here.
replace_module() {
	parameters=
	if loaded; then
		loaded_is_installed && return
		parameters=$(loaded_parameters)
		if ! rmmod pmcdev 2>/dev/null; then
			say "the earlier module is in use, so it stays loaded and its leases go on; 'pmcdev info' lists them."
			say "The new one takes over at the next boot, or, once they have ended, after 'sudo modprobe -r pmcdev && sudo modprobe pmcdev'."
			return 0
		fi
	fi
	# shellcheck disable=SC2086
	error=$(LC_ALL=C modprobe pmcdev $parameters 2>&1) && return
	case $error in
	*"Key was rejected"* | *"Required key not available"*) explain_signature ;;
	*allow_unsupported_modules*) explain_unsupported ;;
	*) say "the module is installed, but did not load ($error); 'sudo pmcdev doctor' says why" ;;
	esac
	return 1
}

apply_udev_rule() {
	if [ -S /run/udev/control ] && udevadm control --reload; then
		udevadm trigger --settle --name-match=pmc
	else
		chgrp pmc /dev/pmc && chmod 660 /dev/pmc
	fi
}

# Fails, having said why, if there is nothing to count with yet.
start_module() {
	if ! modinfo pmcdev >/dev/null 2>&1; then
		! running_kernel_is_unfit || return 1
		say "there is no module for Linux $(uname -r), which is running; DKMS builds one when its headers are installed:"
		echo "  $(how_to_install "$(headers_package "$(uname -r)")")" >&2
		echo "  sudo modprobe pmcdev" >&2
		return 1
	fi
	replace_module || return
	apply_udev_rule || say "could not give /dev/pmc to group pmc; 'sudo pmcdev doctor' says why"
	grep -qs '^vendor none' /proc/pmc || return 0
	if grep -qsx PV /sys/hypervisor/guest_type; then
		say "no PMU: this is a paravirtualized (PV) Xen domain; run it as an HVM or PVH guest of a host booted with vpmu=on, or use bare metal"
	elif grep -qw hypervisor /proc/cpuinfo; then
		say "no PMU: this virtual machine has no performance counters; turn on its virtual PMU (in QEMU, -cpu host), or use bare metal"
	else
		say "no PMU: this CPU has no performance counters that pmcdev can use; use an Intel or AMD machine that has them"
	fi
	return 1
}

systemd_runs() {
	[ -d /run/systemd/system ]
}

# The module's file goes next, and without it modprobe -r finds no module.
stop_module() {
	if systemd_runs; then
		systemctl stop pmcdev-export.service pmcdev-watch.service 2>/dev/null || true
	fi
	! loaded || rmmod pmcdev 2>/dev/null ||
		say "the module is in use, so it stays loaded until the next boot, or until 'sudo rmmod pmcdev' once its leases have ended"
}

dkms_versions() {
	for link in /var/lib/dkms/pmcdev/*/source; do
		[ ! -L "$link" ] || basename "${link%/source}"
	done
}

# DKMS cannot remove a version whose source is gone.
dkms_remove_all() {
	for each in $(dkms_versions); do
		if [ -f "/var/lib/dkms/pmcdev/$each/source/dkms.conf" ]; then
			dkms remove -m pmcdev -v "$each" --all
		else
			rm -rf /var/lib/dkms/pmcdev/"$each" /var/lib/dkms/pmcdev/kernel-*
			rmdir --ignore-fail-on-non-empty /var/lib/dkms/pmcdev
		fi
	done
}

# greet COMMAND: how to run pmcdev under sudo.
greet() {
	cat <<-END

		Check this machine, and count something:
		  sudo $1 doctor
		  sudo $1 stat -- ls
		Count without sudo, from your next login:
		  sudo usermod -aG pmc ${SUDO_USER:-USER}
		Fill /proc/<pid>/pmc for every process (perf has fewer counters meanwhile):
		  sudo systemctl enable --now pmcdev-watch
	END
}
