# SPDX-License-Identifier: GPL-2.0
#
# make install lays the files out in a stage, and install.sh copies that and
# keeps a list for uninstall.sh. Packages call install-files, which only copies.

INSTALLER := tools/install
INSTALL_STAGE := $(O)/install-stage
JOBS ?= $(shell nproc)

# udev and systemd do not look under every prefix.
SYSTEMDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/usr/lib,/etc)
UNITDIR ?= $(if $(filter /usr/local /usr/local/,$(PREFIX)),/usr/local/lib,$(SYSTEMDIR))/systemd/system
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
DOCDIR ?= $(DATADIR)/doc/pmcdev
DKMSDIR := /usr/src/pmcdev-$(VERSION)

UNITS := $(filter-out $(if $(MICROHTTPD_LIBS),,%-export.service),$(wildcard tools/systemd/*.service))
man_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))

define newline


endef

.PHONY: install uninstall install-files install-manual install-system check-dependencies

install-user: install-manual
install-manual: $(MAN_PAGES)
	$(foreach page,$(MAN_PAGES),\
		install -D -m 644 $(page) $(DESTDIR)$(call man_path,$(page))$(newline))
	$(if $(MAN_PAGES),$(call link_rabbit,$(MANDIR)/man1,.1))
	install -D -m 644 tools/completion/pmcdev $(DESTDIR)$(COMPLETIONDIR)/pmcdev
	install -m 644 tools/completion/rabbit $(DESTDIR)$(COMPLETIONDIR)/pmcdev-rabbit
	$(call link_rabbit,$(COMPLETIONDIR),)
	install -D -m 644 -t $(DESTDIR)$(DOCDIR) $(wildcard docs/*.md)
	install -D -m 644 -t $(DESTDIR)$(DOCDIR)/commands $(wildcard docs/commands/*.md)
	sed 's,](docs/,](,g' CHANGELOG.md >$(DESTDIR)$(DOCDIR)/CHANGELOG.md
	chmod 644 $(DESTDIR)$(DOCDIR)/CHANGELOG.md
	install -D -m 644 -t $(DESTDIR)$(DOCDIR)/images $(wildcard docs/images/*)

install-system:
	install -D -m 644 -t $(DESTDIR)$(DKMSDIR) Kbuild dkms.conf
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' $(DESTDIR)$(DKMSDIR)/dkms.conf
	$(foreach d,$(KMOD_DIRS),install -D -m 644 -t $(DESTDIR)$(DKMSDIR)/$d $(call kmod_files,$d) &&) true
	chmod 755 $(DESTDIR)$(DKMSDIR)/kmod/compat/probe.sh
	install -D -m 644 -t $(DESTDIR)$(DKMSDIR)/uapi/linux uapi/linux/pmc.h
	install -D -m 644 -t $(DESTDIR)$(DKMSDIR)/uapi/tables uapi/tables/*.h
	install -D -m 644 -t $(DESTDIR)$(SYSTEMDIR)/udev/rules.d tools/udev/60-pmcdev.rules
	install -D -m 644 $(INSTALLER)/modules-load.conf \
		$(DESTDIR)$(SYSTEMDIR)/modules-load.d/pmcdev.conf
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/pmcdev $(INSTALLER)/system.sh
	$(foreach unit,$(UNITS),\
		$(call install_filled,$(unit),$(UNITDIR)/$(notdir $(unit)))$(newline))

install-files: install-user install-system

INSTALL_ENV = CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' \
	BINDIR='$(BINDIR)' LIBDIR='$(LIBDIR)' DATADIR='$(DATADIR)' \
	VERSION='$(VERSION)' KVER='$(KVER)' HAS_LIBPFM='$(HAS_LIBPFM)' \
	LIBIBERTY_HEADER='$(LIBIBERTY_HEADER)' \
	HAS_LOWDOWN='$(HAS_LOWDOWN)'

check-dependencies:
	@$(INSTALL_ENV) $(INSTALLER)/check.sh

# After all, if that is asked for too, so that two makes never build at once.
install: check-dependencies $(filter all,$(MAKECMDGOALS))
	@$(INSTALLER)/as-owner.sh $(O) rm -rf $(INSTALL_STAGE)
	@echo "Building the library and the commands."
	@$(INSTALLER)/as-owner.sh $(O) $(MAKE) -s -j$(JOBS) DESTDIR=$(INSTALL_STAGE) install-files
	@$(INSTALL_ENV) $(INSTALLER)/install.sh $(INSTALL_STAGE)

uninstall:
	@DESTDIR='$(DESTDIR)' $(INSTALLER)/uninstall.sh

include $(INSTALLER)/dist.mk
