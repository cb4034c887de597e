# SPDX-License-Identifier: MIT
#
# Only Fortran's binding is compiled, and only where there is a compiler.

BINDINGS := libpmcdev/bindings
BINDINGS_OUT := $(O)/$(BINDINGS)

ifeq ($(origin FC),default)
FC := $(shell command -v gfortran)
endif
FFLAGS ?= -O2 -g
PYTHON ?= python3
PYTHONDIR ?= $(shell $(PYTHON) -B $(BINDINGS)/python/site_directory.py \
	'$(PREFIX)' 2>/dev/null)

install_pc = $(call install_filled,$(BINDINGS)/pmcdev-$(1).pc.in,$(LIBDIR)/pkgconfig/pmcdev-$(1).pc)

.PHONY: install-bindings install-python install-fortran
install-user: install-bindings install-python

# likwid.h and papi.h stay off the compiler's path, where the real ones are.
install-bindings:
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) $(BINDINGS)/pmcdev.hpp
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/d $(BINDINGS)/pmcdev.d
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/pmcdev $(BINDINGS)/pmcdev.f90
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/pmcdev/likwid $(BINDINGS)/likwid/*.h
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/pmcdev/papi $(BINDINGS)/papi/*.h
	$(call install_pc,d)
	$(call install_pc,likwid)
	$(call install_pc,papi)

install_python = \
	$(call install_filled,$(BINDINGS)/python/pmcdev/__init__.py,$(1)/pmcdev/__init__.py) && \
	install -m 644 $(BINDINGS)/python/pmcdev/py.typed $(DESTDIR)$(1)/pmcdev

install-python:
	$(or $(foreach dir,$(PYTHONDIR),$(call install_python,$(dir))),\
		@echo "There is no Python binding without $(PYTHON) or PYTHONDIR.")

ifneq ($(FC),)
all: $(BINDINGS_OUT)/libpmcdev-fortran.a
install-user: install-fortran
endif

# From inside, since every compiler writes pmcdev.mod where it runs.
$(BINDINGS_OUT)/libpmcdev-fortran.a: $(BINDINGS)/pmcdev.f90
	@mkdir -p $(@D)
	cd $(@D) && $(or $(FC),gfortran) $(FFLAGS) -fPIC -c -o fortran.o "$(abspath $<)"
	$(AR) rcs $@ $(@D)/fortran.o

install-fortran: $(BINDINGS_OUT)/libpmcdev-fortran.a
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $<
	install -D -m 644 -t $(DESTDIR)$(LIBDIR)/pmcdev/fortran $(<D)/pmcdev.mod
	$(call install_pc,fortran)
