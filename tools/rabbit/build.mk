# SPDX-License-Identifier: GPL-2.0

RABBIT_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard tools/rabbit/*.c))

all: $(O)/tools/rabbit/rabbit

$(O)/tools/rabbit/rabbit: $(RABBIT_OBJS) $(TOOL_COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(TOOL_LIBS)

.PHONY: install-rabbit
install-user: install-rabbit
install-rabbit: $(O)/tools/rabbit/rabbit
	install -D -m 755 $< $(DESTDIR)$(BINDIR)/rabbit

-include $(RABBIT_OBJS:.o=.d)
