# SPDX-License-Identifier: GPL-2.0

MICROHTTPD_LIBS := $(call pkg_libs,libmicrohttpd)
EXPORT_OBJS := $(call tool_objs,export)

ifneq ($(MICROHTTPD_LIBS),)
all: $(O)/tools/pmcdev-export
install-user: install-export
endif

$(O)/tools/pmcdev-export: $(EXPORT_OBJS) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS) $(MICROHTTPD_LIBS)

.PHONY: install-export
install-export: $(O)/tools/pmcdev-export
	install -D -m 755 $< $(DESTDIR)$(BINDIR)/pmcdev-export
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/pmcdev \
		tools/export/alerts.yml tools/export/dashboard.json

-include $(EXPORT_OBJS:.o=.d)
