# SPDX-License-Identifier: GPL-2.0
#
# Built as users build them: against an installed copy, with pkg-config's flags.

BOUND_OUT := $(O)/selftests/programs
BOUND_PREFIX := $(abspath $(O)/selftests/prefix)
BOUND_STAMP := $(O)/selftests/prefix.stamp
BOUND := $(addprefix $(BOUND_OUT)/with_,cxx d fortran likwid papi mpi)

GDC ?= gdc
BOUND_WARNINGS := -O2 -Wall -Wextra -Werror
bound_flags = $$(PKG_CONFIG_PATH=$(BOUND_PREFIX)/lib/pkgconfig pkg-config \
	--cflags --libs $(1)) -Wl,-z,now,-rpath,$(abspath $(LIB_OUT))

selftests: $(BOUND)

# The programs find the library in the build tree, so its changes leave them be.
$(BOUND_STAMP): $(wildcard libpmcdev/include/*.h libpmcdev/include/*/*.h \
		$(BINDINGS)/*.* $(BINDINGS)/*/*.h) | $(LIB_OUT)/libpmcdev.a \
		$(LIB_OUT)/libpmcdev.so $(BINDINGS_OUT)/libpmcdev-fortran.a
	$(MAKE) DESTDIR= LIBDIR=$(BOUND_PREFIX)/lib PREFIX=$(BOUND_PREFIX) \
		INCLUDEDIR=$(BOUND_PREFIX)/include \
		install-library install-bindings install-fortran
	@mkdir -p $(BOUND_OUT)
	touch $@

$(BOUND): $(BOUND_STAMP) selftests/bindings/spin.h

$(BOUND_OUT)/with_cxx: selftests/bindings/with_cxx.cpp
	$(CXX) $(BOUND_WARNINGS) -std=c++11 -o $@ $< $(call bound_flags,libpmcdev)

$(BOUND_OUT)/with_d: selftests/bindings/with_d.d
	$(GDC) $(BOUND_WARNINGS) -o $@ $< $(call bound_flags,pmcdev-d)

$(BOUND_OUT)/with_fortran: selftests/bindings/with_fortran.f90 $(BOUND_OUT)/libspin.so
	$(or $(FC),gfortran) $(BOUND_WARNINGS) -o $@ $< $(abspath $(BOUND_OUT)/libspin.so) \
		$(call bound_flags,pmcdev-fortran)

$(BOUND_OUT)/with_likwid $(BOUND_OUT)/with_papi: $(BOUND_OUT)/with_%: selftests/bindings/with_%.c
	$(CC) $(BOUND_WARNINGS) -o $@ $< $(call bound_flags,pmcdev-$*)

$(BOUND_OUT)/with_mpi: selftests/bindings/with_mpi.c
	$(CC) $(BOUND_WARNINGS) -fopenmp -o $@ $< $(call bound_flags,libpmcdev ompi-c)

$(BOUND_OUT)/libspin.so: selftests/bindings/spin.c selftests/bindings/spin.h
	@mkdir -p $(@D)
	$(CC) $(BOUND_WARNINGS) -shared -fPIC -o $@ $<
