# SPDX-License-Identifier: GPL-2.0

LIBDW_LIBS := $(call pkg_libs,libdw libelf)
REPORT_OBJS := $(call tool_objs,report)

ifneq ($(LIBDW_LIBS),)
all: $(O)/tools/pmcdev-report
install-user: install-report
endif

$(O)/tools/pmcdev-report: $(REPORT_OBJS) $(PROFILE_OBJS) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS) $(LIBDW_LIBS)

.PHONY: install-report
install-report: $(O)/tools/pmcdev-report
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $<

-include $(REPORT_OBJS:.o=.d)
