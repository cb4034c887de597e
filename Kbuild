# SPDX-License-Identifier: GPL-2.0

obj-m := pmcdev.o
pmcdev-y := kmod/build.o

# For "make lint", which checks that each file includes all that it uses.
ifdef PMCDEV_SEPARATELY
pmcdev-y := kmod/main.o $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/kmod/*/*.c))
endif

pmcdev-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

ccflags-y := -I$(src)/uapi -I$(src)/kmod -I$(obj)/kmod \
	-include $(src)/kmod/compat/compat.h -DPMCDEV_VERSION='"$(pmcdev-version)"'

# Kernels before 5.18 default to C89.
ccflags-y += -std=gnu11

# With CONFIG_WERROR, as on RHEL, a warning from a compiler that we have never
# met would cost a user the module.  KCFLAGS=-Werror or W=e still makes it fatal.
ifeq ($(filter -Werror,$(KCFLAGS))$(findstring e,$(KBUILD_EXTRA_WARN)),)
ccflags-y += -Wno-error
endif

# Vendors backport, so ask the compiler what this kernel has.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(objtree)/Module.symvers \
		  $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		  -include $(srctree)/include/linux/compiler_types.h \
		  $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE > $@

$(obj)/kmod/compat/probed.h: $(src)/kmod/compat/probe.sh FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(pmcdev-y)): $(obj)/kmod/compat/probed.h
targets += kmod/compat/probed.h
