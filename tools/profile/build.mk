# SPDX-License-Identifier: GPL-2.0

LIBDW_LIBS := $(call pkg_libs,libdw libelf)

PROFILE_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard tools/profile/*.c))
RECORD_OBJS := $(filter $(O)/tools/profile/record%,$(PROFILE_OBJS))
REPORT_OBJS := $(filter $(O)/tools/profile/report%,$(PROFILE_OBJS))
PROFILE_SHARED := $(filter-out $(RECORD_OBJS) $(REPORT_OBJS),$(PROFILE_OBJS))
PROFILE_PROGRAMS := $(O)/tools/pmcdev-record $(if $(LIBDW_LIBS),$(O)/tools/pmcdev-report)

all: $(PROFILE_PROGRAMS)

$(O)/tools/pmcdev-record: $(RECORD_OBJS) $(PROFILE_SHARED) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS)

$(O)/tools/pmcdev-report: $(REPORT_OBJS) $(PROFILE_SHARED) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS) $(LIBDW_LIBS)

.PHONY: install-profile
install-user: install-profile
install-profile: $(PROFILE_PROGRAMS)
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $^

-include $(PROFILE_OBJS:.o=.d)
