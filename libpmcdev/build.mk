# SPDX-License-Identifier: MIT

LIB_OUT := $(O)/libpmcdev
LIB_SONAME := libpmcdev.so.1

# Each may use those before it; .ci/layers reads this line, and checks that.
LIB_LAYERS := support core metric event formula plan handle report region

# libpfm4 is loaded at run time, so building needs only its header.
HAS_LIBPFM := $(shell $(CC) $(CPPFLAGS) -E -include perfmon/pfmlib.h -xc /dev/null \
	>/dev/null 2>&1 && echo yes)
LIB_OMITTED := libpmcdev/event/$(if $(HAS_LIBPFM),pfm_absent.c,pfm.c)

# $(call lib_objs,FOLDER...)
lib_objs = $(patsubst %,$(O)/%.o,$(basename \
	$(filter-out $(LIB_OMITTED),\
	$(wildcard $(1:%=libpmcdev/%/*.[cS]) $(1:%=libpmcdev/%/*/*.c)))))
LIB_OBJS := $(call lib_objs,$(LIB_LAYERS))

# dlsym() is in libc only from glibc 2.34, and our reference to it is weak.
LIB_LIBS := -pthread -Wl,--push-state,--no-as-needed -ldl -Wl,--pop-state

all: $(LIB_OUT)/libpmcdev.a $(LIB_OUT)/libpmcdev.so

# Without errno to set, a square root is one instruction, and needs no libm.
$(LIB_OUT)/%.o: libpmcdev/%.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -fno-math-errno -c -o $@ $<

# The assembler takes it in, which the compiler's list of headers does not show.
$(LIB_OUT)/metric/file.o: libpmcdev/metric/built-in.metrics

$(LIB_OUT)/%.o: libpmcdev/%.S
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# With q, since files in different folders have the same names.
$(LIB_OUT)/libpmcdev.a: $(LIB_OBJS)
	rm -f $@
	$(AR) qcs $@ $^

# nodelete: threads run the library's destructors even after a dlclose().
$(LIB_OUT)/$(LIB_SONAME): $(LIB_OBJS) libpmcdev/libpmcdev.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIB_OBJS) $(LIB_LIBS) \
		-Wl,-soname,$(LIB_SONAME),-z,defs,-z,nodelete,-z,now \
		-Wl,-Bsymbolic-functions,--version-script=libpmcdev/libpmcdev.map

$(LIB_OUT)/libpmcdev.so: $(LIB_OUT)/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $@

.PHONY: install-library
install-user: install-library
install-library: $(LIB_OUT)/libpmcdev.a $(LIB_OUT)/$(LIB_SONAME)
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(INCLUDEDIR)/linux \
		$(DESTDIR)$(INCLUDEDIR)/pmcdev
	install -m 644 $^ $(DESTDIR)$(LIBDIR)
	ln -sf $(LIB_SONAME) $(DESTDIR)$(LIBDIR)/libpmcdev.so
	install -m 644 libpmcdev/include/pmcdev.h $(DESTDIR)$(INCLUDEDIR)
	install -m 644 libpmcdev/include/pmcdev/*.h $(DESTDIR)$(INCLUDEDIR)/pmcdev
	install -m 644 uapi/linux/pmc.h $(DESTDIR)$(INCLUDEDIR)/linux
	$(call install_filled,libpmcdev/libpmcdev.pc.in,$(LIBDIR)/pkgconfig/libpmcdev.pc)
	$(call install_filled,libpmcdev/libpmcdev-functions.pc.in,$(LIBDIR)/pkgconfig/libpmcdev-functions.pc)

-include $(LIB_OBJS:.o=.d)
-include $(wildcard libpmcdev/*/build.mk)
