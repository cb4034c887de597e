# SPDX-License-Identifier: GPL-2.0

obj-m := pmcdev.o
pmcdev-y := $(addprefix kmod/, \
	main.o device.o request.o lease.o place.o match.o attach.o read.o \
	context.o task.o roster.o link.o follow.o reap.o switch.o rotate.o cpu.o \
	overflow.o power.o tamper.o owner.o reserve.o rdpmc.o pce.o memory.o \
	sample.o frames.o ring.o track.o \
	procfs.o proc.o proc_pid.o proc_hook.o netlink.o hw.o intel.o \
	intel_models.o amd.o)

pmcdev-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

ccflags-y := -I$(src)/uapi -I$(obj)/kmod -include $(src)/kmod/compat.h \
	-DPMCDEV_VERSION='"$(pmcdev-version)"'

# Vendors backport, so ask the compiler what this kernel has.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		  -include $(srctree)/include/linux/compiler_types.h \
		  $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE > $@

$(obj)/kmod/compat-probed.h: $(src)/kmod/compat-probe.sh FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/, $(pmcdev-y)): $(obj)/kmod/compat-probed.h
targets += kmod/compat-probed.h
