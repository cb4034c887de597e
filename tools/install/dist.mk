# SPDX-License-Identifier: GPL-2.0
#
# make dist and make deb. Either takes VERSION=, to name a build of your own.

DIST := pmcdev-$(VERSION)
DEBDIR ?= build/deb
DEB_WORK ?= build/deb-host
DEB_NEEDS := build-essential debhelper dh-dkms dh-python gfortran pkgconf libdw-dev \
	libiberty-dev libjansson-dev libmicrohttpd-dev libncurses-dev libnl-genl-3-dev \
	libpfm4-dev lowdown

.PHONY: dist deb deb-rig deb-from-dist

dist:
	@$(INSTALLER)/dist.sh $(VERSION)

deb:
	@if dpkg-checkbuilddeps 2>/dev/null; then $(MAKE) -s dist && $(MAKE) -s deb-from-dist; else \
		echo "This machine lacks some of what builds the packages, which on Debian is:"; \
		echo "  $(DEB_NEEDS)"; \
		echo "So the rig's userland builds them, for Debian 13 or later."; \
		$(MAKE) -s deb-rig; fi

deb-rig: dist python
	@selftests/rig/userland --packaging -- make -s VERSION=$(VERSION) \
		DEBDIR=$(DEBDIR) DEB_WORK=build/deb-rig deb-from-dist

# The objects outlive the unpacked source, so a second build is quick.
deb-from-dist:
	rm -rf $(DEB_WORK)/source
	mkdir -p $(DEB_WORK)/source/pmcdev $(DEBDIR)
	tar -xzf build/$(DIST).tar.gz -C $(DEB_WORK)/source/pmcdev --strip-components=1
	cd $(DEB_WORK)/source/pmcdev && env -u MAKEFLAGS -u MAKELEVEL -u DESTDIR \
		O=../../objects dpkg-buildpackage --build=binary --no-sign
	rm -f $(DEBDIR)/*pmcdev*.deb
	find $(DEB_WORK)/source -maxdepth 1 -name '*.deb' ! -name '*-dbgsym_*' \
		-exec cp -t $(DEBDIR) {} +
	@echo "On Debian or Ubuntu, install them with: sudo apt install $(if $(filter /%,$(DEBDIR)),,./)$(DEBDIR)/*.deb"
