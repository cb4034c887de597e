#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Inside a new Debian: what its installer and its owner would have done.
set -eu

echo rig >/etc/hostname
echo 127.0.0.1 localhost rig >/etc/hosts
mkdir -p /media/payload
cat >/etc/fstab <<END
/dev/vda / ext4 noatime 0 0
/dev/vdb /media/payload ext4 ro 0 0
END

useradd -m -s /bin/bash -G sudo alice
useradd -m -s /bin/bash bob
echo '%sudo ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/rig
git config --system safe.directory '*'

install "$(dirname "$0")/agent.sh" /usr/libexec/rig-agent
cat >/etc/systemd/system/rig-agent.service <<END
[Unit]
After=multi-user.target

[Service]
ExecStart=/usr/libexec/rig-agent
Environment=HOME=/root DEBIAN_FRONTEND=noninteractive
IgnoreSIGPIPE=no

[Install]
WantedBy=multi-user.target
END
systemctl enable rig-agent.service

# The rest saves emulated time, and lets a busy host take as long as it needs.
systemctl mask timers.target getty.target e2scrub_reap ldconfig \
	kmod-static-nodes modprobe@configfs modprobe@drm modprobe@efi_pstore \
	modprobe@fuse proc-sys-fs-binfmt_misc.automount dev-hugepages.mount \
	dev-mqueue.mount sys-fs-fuse-connections.mount sys-kernel-config.mount \
	sys-kernel-debug.mount sys-kernel-tracing.mount systemd-binfmt \
	systemd-firstboot systemd-hwdb-update systemd-journal-catalog-update \
	systemd-journal-flush systemd-logind systemd-pstore systemd-random-seed \
	systemd-remount-fs systemd-sysusers systemd-tmpfiles-setup-dev \
	systemd-tmpfiles-setup-dev-early systemd-udev-load-credentials \
	systemd-update-done
mkdir -p /etc/systemd/system-generators
for generator in /usr/lib/systemd/system-generators/*; do
	case $generator in
	*fstab*) ;;
	*) ln -s /dev/null "/etc/systemd/system-generators/${generator##*/}" ;;
	esac
done
mkdir /etc/systemd/system/systemd-udev-trigger.service.d
cat >/etc/systemd/system/systemd-udev-trigger.service.d/rig.conf <<END
[Service]
ExecStart=
ExecStart=udevadm trigger -c add -s block -s misc -s virtio -s virtio-ports
END
mkdir -p /etc/systemd/system.conf.d
cat >/etc/systemd/system.conf.d/rig.conf <<END
[Manager]
DefaultDeviceTimeoutSec=1h
DefaultTimeoutStartSec=1h
ShowStatus=error
END
rm -f /var/lib/man-db/auto-update

# payload.py fills the cache.
ln -sf ../../bin/ccache /usr/lib/ccache/cc
path=/usr/lib/ccache:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
echo "Defaults secure_path=$path" >>/etc/sudoers.d/rig
echo 'DPkg::Path "/usr/lib/ccache:/usr/sbin:/usr/bin";' >/etc/apt/apt.conf.d/rig
cat >/etc/ccache.conf <<END
cache_dir = /media/payload/ccache
temporary_dir = /tmp
read_only_direct = true
stats = false
END
