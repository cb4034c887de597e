# SPDX-License-Identifier: GPL-2.0

RECORD_OBJS := $(call tool_objs,record)

all: $(O)/tools/pmcdev-record

$(O)/tools/pmcdev-record: $(RECORD_OBJS) $(PROFILE_OBJS) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS)

.PHONY: install-record
install-user: install-record
install-record: $(O)/tools/pmcdev-record
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $<

-include $(RECORD_OBJS:.o=.d)
