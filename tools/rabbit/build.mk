# SPDX-License-Identifier: GPL-2.0

RABBIT_OBJS := $(call tool_objs,rabbit)

all: $(O)/tools/rabbit/rabbit

$(O)/tools/rabbit/rabbit: $(RABBIT_OBJS) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS)

# $(call link_rabbit,DIR,SUFFIX): an unrelated program has the name too.
link_rabbit = link=$(DESTDIR)$(1)/rabbit$(2); \
	if [ ! -e $$link ] || grep -q pmcdev $$link; then ln -sf pmcdev-rabbit$(2) $$link; fi

.PHONY: install-rabbit
install-user: install-rabbit
install-rabbit: $(O)/tools/rabbit/rabbit
	install -D -m 755 $< $(DESTDIR)$(BINDIR)/pmcdev-rabbit
	$(call link_rabbit,$(BINDIR),)

-include $(RABBIT_OBJS:.o=.d)
