# SPDX-License-Identifier: MIT

LIB_OUT := $(O)/libpmcdev
LIB_SONAME := libpmcdev.so.1
LIB_OBJS := $(patsubst %,$(O)/%.o,$(basename $(wildcard libpmcdev/*.[cS])))
# dlsym() is in libc only from glibc 2.34, and our reference to it is weak.
LIB_LIBS := -pthread -Wl,--push-state,--no-as-needed -ldl -Wl,--pop-state

all: $(LIB_OUT)/libpmcdev.a $(LIB_OUT)/libpmcdev.so

$(LIB_OUT)/%.o: libpmcdev/%.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -c -o $@ $<

$(LIB_OUT)/%.o: libpmcdev/%.S
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(LIB_OUT)/libpmcdev.a: $(LIB_OBJS)
	rm -f $@
	$(AR) rcs $@ $^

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
	install -m 644 libpmcdev/pmcdev.h $(DESTDIR)$(INCLUDEDIR)
	install -m 644 libpmcdev/pmcdev/*.h $(DESTDIR)$(INCLUDEDIR)/pmcdev
	install -m 644 uapi/linux/pmc.h $(DESTDIR)$(INCLUDEDIR)/linux
	$(call install_filled,libpmcdev/libpmcdev.pc.in,$(LIBDIR)/pkgconfig/libpmcdev.pc)
	$(call install_filled,libpmcdev/libpmcdev-functions.pc.in,$(LIBDIR)/pkgconfig/libpmcdev-functions.pc)

-include $(LIB_OBJS:.o=.d)
-include $(wildcard libpmcdev/*/build.mk)
