# SPDX-License-Identifier: GPL-2.0

PKG_CONFIG ?= pkg-config

# Each optional library serves one file. Without it, the command that needs the
# file says what to install.
pkg_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)
LIBNL_LIBS := $(call pkg_libs,libnl-genl-3.0)
NCURSES_LIBS := $(call pkg_libs,ncurses)
JANSSON_LIBS := $(call pkg_libs,jansson)
TOOL_OMITTED := $(if $(LIBNL_LIBS),,tools/monitor/netlink.c) \
	$(if $(NCURSES_LIBS),,tools/top/live.c) \
	$(if $(JANSSON_LIBS),,$(wildcard tools/lib/results/json*.c))
# Their headers are not ours to fix.
TOOL_CPPFLAGS := $(patsubst -I%,-isystem %,$(foreach pkg,libnl-genl-3.0 ncurses,\
	$(shell $(PKG_CONFIG) --cflags-only-I $(pkg) 2>/dev/null)))

# $(call tool_objs,FOLDER...)
tool_objs = $(patsubst %.c,$(O)/%.o,$(filter-out $(TOOL_OMITTED),$(wildcard $(1:%=tools/%/*.c))))

# A command is a folder with a main.c. It is part of the program pmcdev, unless
# its own build.mk makes it a program.
SUBCOMMANDS := $(filter-out $(patsubst tools/%/build.mk,%,$(wildcard tools/*/build.mk)),\
	$(patsubst tools/%/main.c,%,$(wildcard tools/*/main.c)))
TOOL_LIB_OBJS := $(call tool_objs,lib lib/results)
TOOL_OBJS := $(O)/tools/pmcdev.o $(call tool_objs,$(SUBCOMMANDS)) $(TOOL_LIB_OBJS)
PROFILE_OBJS := $(call tool_objs,lib/profile)
TOOL_LIBS := $(LIB_LIBS) -lm $(LIBNL_LIBS) $(NCURSES_LIBS) $(JANSSON_LIBS)

all: $(O)/tools/pmcdev

$(O)/tools/%.o: tools/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TOOL_CPPFLAGS) -c -o $@ $<

# With the static library, so that the command runs from the build tree too.
$(O)/tools/pmcdev: $(TOOL_OBJS) $(O)/libpmcdev/libpmcdev.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

# What the other programs share with it.
TOOL_COMMON := $(O)/tools/libcommon.a $(O)/libpmcdev/libpmcdev.a

$(O)/tools/libcommon.a: $(TOOL_LIB_OBJS)
	rm -f $@
	$(AR) rcs $@ $^

.PHONY: install-tools
install-user: install-tools
install-tools: $(O)/tools/pmcdev
	install -D -m 755 $< $(DESTDIR)$(BINDIR)/pmcdev

-include $(TOOL_OBJS:.o=.d) $(PROFILE_OBJS:.o=.d)
-include $(wildcard tools/*/build.mk)
