# SPDX-License-Identifier: GPL-2.0

PKG_CONFIG ?= pkg-config
TOOL_OUT := $(O)/tools

# Without an optional library, the files and programs that need it are left out,
# and their commands say what to install.
pkg_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)
LIBNL_LIBS := $(call pkg_libs,libnl-genl-3.0)
NCURSES_LIBS := $(call pkg_libs,ncurses)
JANSSON_LIBS := $(call pkg_libs,jansson)
# libiberty has the demanglers. It has no pkg-config file, and its header no one place.
LIBIBERTY_HEADER := $(filter %/demangle.h,$(foreach name,libiberty/demangle.h demangle.h,\
	$(shell $(CC) $(CPPFLAGS) -M -include $(name) -xc /dev/null 2>/dev/null)))
LIBDW_LIBS := $(call pkg_libs,libdw libelf)
PROFILE_LIBS := $(if $(and $(LIBDW_LIBS),$(LIBIBERTY_HEADER)),$(LIBDW_LIBS) -liberty)
MICROHTTPD_LIBS := $(call pkg_libs,libmicrohttpd)
TOOL_OMITTED := $(if $(LIBNL_LIBS),,tools/monitor/netlink.c) \
	$(if $(NCURSES_LIBS),,tools/top/live.c) \
	$(if $(PROFILE_LIBS),,$(wildcard tools/lib/profile/*.c tools/lib/samples/*.c)) \
	$(if $(JANSSON_LIBS),,$(wildcard tools/lib/results/json*.c))
# As system headers, theirs give no warnings, which we could not fix.
TOOL_CPPFLAGS := $(patsubst -I%,-isystem %,$(foreach pkg,libnl-genl-3.0 ncurses,\
	$(shell $(PKG_CONFIG) --cflags-only-I $(pkg) 2>/dev/null))) \
	$(addprefix -idirafter ,$(dir $(firstword $(LIBIBERTY_HEADER))))
TOOL_LIBS := $(LIB_LIBS) -Wl,--as-needed -lm $(LIBNL_LIBS) $(NCURSES_LIBS) \
	$(JANSSON_LIBS) $(PROFILE_LIBS) $(MICROHTTPD_LIBS)

# $(call tool_objs,FOLDER...)
tool_objs = $(patsubst %.c,$(O)/%.o,$(filter-out $(TOOL_OMITTED),$(wildcard $(1:%=tools/%/*.c))))

$(TOOL_OUT)/%.o: tools/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TOOL_CPPFLAGS) -c -o $@ $<

# What the commands share. A program takes from it only what it uses.
TOOL_COMMON := $(TOOL_OUT)/libcommon.a

$(TOOL_COMMON): $(call tool_objs,lib lib/*) $(call lib_objs,support)
	rm -f $@
	$(AR) qcs $@ $^

# A command is a folder with a main.c, and is part of the program pmcdev. Those
# named here are programs of their own, pmcdev-NAME, since they need large
# libraries or have a name of their own.
PROFILERS := record report annotate diff script
SEPARATE := export import rabbit $(PROFILERS)
SUBCOMMANDS := $(filter-out $(SEPARATE),$(patsubst tools/%/main.c,%,$(wildcard tools/*/main.c)))
PROGRAMS := pmcdev pmcdev-rabbit $(if $(PROFILE_LIBS),$(PROFILERS:%=pmcdev-%)) \
	$(if $(MICROHTTPD_LIBS),pmcdev-export) $(if $(JANSSON_LIBS),pmcdev-import)

# The reader of JSON is called through a weak symbol, which would not make the
# linker take it from the archive. So its folder is named here.
pmcdev_OBJS := $(TOOL_OUT)/pmcdev.o $(call tool_objs,$(SUBCOMMANDS) stat/regions lib/results)
$(foreach name,$(SEPARATE),$(eval pmcdev-$(name)_OBJS := $(call tool_objs,$(name))))

# $(call link_tool,PROGRAM,FILE,where it finds libpmcdev.so if the loader would not)
link_tool = $(CC) $(CFLAGS) $(LDFLAGS) -o $(2) $($(1)_OBJS) $(TOOL_COMMON) \
	$(LIB_OUT)/libpmcdev.so $(if $(3),-Xlinker -rpath='$(3)') $(TOOL_LIBS)

all: $(PROGRAMS:%=$(TOOL_OUT)/%)
$(foreach program,$(PROGRAMS),$(eval $(TOOL_OUT)/$(program): $($(program)_OBJS)))

$(PROGRAMS:%=$(TOOL_OUT)/%): $(TOOL_OUT)/%: $(TOOL_COMMON) $(LIB_OUT)/libpmcdev.so
	$(call link_tool,$*,$@,$(abspath $(LIB_OUT)))

# The programs above use the library in the build tree, so those that are installed
# are linked anew. The loader always looks in the distribution's own places.
INSTALLED_RPATH := $(filter-out /lib /lib64 /usr/lib /usr/lib64 /usr/lib/x86_64-linux-gnu,$(LIBDIR))

.PHONY: install-tools $(PROGRAMS:%=install-%)
install-user: install-tools

$(PROGRAMS:%=install-%): install-%: $(TOOL_OUT)/%
	install -d $(DESTDIR)$(BINDIR)
	$(call link_tool,$*,$(DESTDIR)$(BINDIR)/$*,$(INSTALLED_RPATH))
	chmod 755 $(DESTDIR)$(BINDIR)/$*

# $(call link_rabbit,DIR,SUFFIX): an unrelated program has the name too.
link_rabbit = link=$(DESTDIR)$(1)/rabbit$(2); \
	if [ ! -e $$link ] || grep -q pmcdev $$link; then ln -sf pmcdev-rabbit$(2) $$link; fi

install-tools: $(PROGRAMS:%=install-%)
	$(call link_rabbit,$(BINDIR),)
ifneq ($(MICROHTTPD_LIBS),)
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/pmcdev \
		tools/export/alerts.yml tools/export/dashboard.json
endif

-include $(patsubst %.o,%.d,$(TOOL_OUT)/pmcdev.o $(call tool_objs,* */*))
include tools/manual/build.mk
include tools/install/build.mk
