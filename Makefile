# SPDX-License-Identifier: GPL-2.0
#
#   make               the library and the commands
#   make module        pmcdev.ko, for the running kernel or the one in KDIR
#   make install-user  install the library and the commands
#   make demo          count a real program on the emulated PMU
#   make test          the everyday tests, on the emulated PMU
#   make test-matrix   every test on every kernel and CPU model
#   make test-host     the tests on this machine, with the module loaded
#   make bench         what pmcdev and its peers cost
#   make lint          style and static checks

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

O ?= build/host
KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

CFLAGS ?= -O2 -g
PMC_CPPFLAGS := -D_GNU_SOURCE -DPMCDEV_VERSION='"$(VERSION)"' -Iuapi -Ilibpmcdev
PMC_CFLAGS := -std=gnu11 -Wall -Wextra -Werror
COMPILE = $(CC) $(PMC_CPPFLAGS) $(CPPFLAGS) $(PMC_CFLAGS) $(CFLAGS) -MMD -MP

.PHONY: all module install-user python lint clean
.DELETE_ON_ERROR:
all:

# Each part adds to all and install-user, and includes its own .d files.
-include libpmcdev/build.mk
-include tools/build.mk
-include selftests/build.mk

# Kbuild writes beside its sources, so give each kernel a tree of links.
# Our O is not the kernel's, so keep it from the sub-make.
module: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
module:
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }
	@mkdir -p $(O)/kmod
	@ln -sfn $(abspath Kbuild dkms.conf uapi) $(O)/
	@ln -sf $(abspath $(wildcard kmod/*.[ch] kmod/*.sh)) $(O)/kmod/
	$(MAKE) -C $(KDIR) M=$(abspath $(O)) modules

# The rig's launcher fetches everything else for itself.
python:
	@command -v python3 >/dev/null || { echo "Installing python3 for the rig."; \
		$(if $(filter 0,$(shell id -u)),,sudo) sh -c \
		'apt-get update && apt-get install -y --no-install-recommends python3'; }

lint demo test test-matrix bench-rig: python

lint:
	@selftests/rig/userland --lint -- .ci/lint

clean:
	rm -rf build
