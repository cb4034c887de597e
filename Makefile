# SPDX-License-Identifier: GPL-2.0
#
#   make               the library and the commands
#   make module        pmcdev.ko, for the running kernel or the one in KDIR
#   make install       install everything, and load the module
#   make uninstall     undo that
#   make install-user  install only the library and the commands
#   make deb           Debian packages, in build/deb
#   make dist          a tarball of the source, in build
#   make demo          count a real program on the emulated PMU
#   make test          the everyday tests, on the emulated PMU
#   make test-matrix   more kernels and CPU models, and the slow tests
#   make test-debug    the tests under KASAN, lockdep and fault injection
#   make test-host     the tests on this machine, with the module loaded
#   make test-install  install, upgrade and remove, in a whole Debian
#   make soak          hours of storms and fuzzing
#   make bench         what pmcdev and its peers cost
#   make manual        bring the options in docs/commands up to date
#   make lint          style and static checks
#   make help          this list

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

O ?= build/host
KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

# These are written into installed files, so they must mean the same anywhere.
PLACES := PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR
absolute = $(if $(filter /%,$(firstword $(1))),$(1),$(abspath $(patsubst ~/%,$(HOME)/%,$(1))))
$(foreach place,$(PLACES),$(eval override $(place) := $$(call absolute,$$($(place)))))

ifneq ($(filter install-%,$(MAKECMDGOALS)),)
$(foreach place,$(PLACES),$(if $(word 2,$($(place))),\
	$(error cannot install in '$($(place))'; give $(place) a path without spaces)))
endif

CFLAGS ?= -O2 -g
PMC_CPPFLAGS := -D_GNU_SOURCE -DPMCDEV_VERSION='"$(VERSION)"' -Iuapi -Ilibpmcdev/include -Ilibpmcdev
# Other compilers have other warnings, so only the rig's build sets WERROR=1.
PMC_CFLAGS := -std=gnu11 -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror)
COMPILE = $(CC) $(PMC_CPPFLAGS) $(CPPFLAGS) $(PMC_CFLAGS) $(CFLAGS) -MMD -MP

# $(call install_filled,TEMPLATE,FILE)
install_filled = install -D -m 644 $(1) $(DESTDIR)$(2) && sed -i \
	$(foreach name,PREFIX BINDIR LIBDIR INCLUDEDIR VERSION,-e 's|@$(name)@|$($(name))|') \
	$(DESTDIR)$(2)

KMOD_DIRS := kmod/ $(sort $(dir $(wildcard kmod/*/*.h)))
kmod_files = $(wildcard $1*.[ch] $1*.sh)

.PHONY: all module install-user python lint clean
.DELETE_ON_ERROR:
all:

# Each part adds to all and install-user, and includes its own .d files.
-include libpmcdev/build.mk
-include tools/build.mk
-include selftests/build.mk

# A new version recompiles only the files that tell it.
$(patsubst %.c,$(O)/%.o,$(shell grep -rl --include='*.c' PMCDEV_VERSION libpmcdev tools)): \
	$(O)/version-$(VERSION)

$(O)/version-$(VERSION):
	@mkdir -p $(@D) && rm -f $(@D)/version-* && touch $@

# Kbuild writes beside its sources, so give each kernel a tree of links.
# Our O is not the kernel's, so keep it from the sub-make.
module: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
module:
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR): install" \
		"those of Linux $(KVER), or set KDIR." >&2; exit 1; }
	@mkdir -p $(addprefix $(O)/,$(KMOD_DIRS))
	@find $(O)/kmod -xtype l -delete
	@ln -sfn $(abspath Kbuild dkms.conf uapi) $(O)/
	@$(foreach d,$(KMOD_DIRS),ln -sf $(abspath $(call kmod_files,$d)) $(O)/$d &&) true
	$(MAKE) -C $(KDIR) M=$(abspath $(O)) modules

# The rig's launcher fetches everything else for itself.
python:
	@command -v python3 >/dev/null || command -v apt-get >/dev/null || { \
		echo "The rig needs Python 3: install it." >&2; exit 1; }
	@command -v python3 >/dev/null || { echo "Installing python3 for the rig."; \
		$(if $(filter 0,$(shell id -u)),,sudo) sh -c \
		'apt-get update && apt-get install -y --no-install-recommends python3'; }

lint demo test test-matrix test-debug bench-rig: python

lint:
	@selftests/rig/userland --lint -- .ci/lint

.PHONY: help
help:
	@sed -n 's/^#   make /make /p' Makefile

clean:
	rm -rf build
