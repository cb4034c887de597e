# SPDX-License-Identifier: GPL-2.0

TOOL_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard tools/*.c))
TOOL_LIBS := -pthread -lm

all: $(O)/tools/pmcdev

$(O)/tools/%.o: tools/%.c dkms.conf
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# With the static library, so that the command runs from the build tree too.
$(O)/tools/pmcdev: $(TOOL_OBJS) $(O)/libpmcdev/libpmcdev.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

.PHONY: install-tools
install-user: install-tools
install-tools: $(O)/tools/pmcdev
	install -D -m 755 $< $(DESTDIR)$(BINDIR)/pmcdev

-include $(TOOL_OBJS:.o=.d)
