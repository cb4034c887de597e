# SPDX-License-Identifier: MIT
#
#   make examples   these programs, static so that they run from anywhere

EXAMPLES := $(patsubst %.c,$(O)/%,$(wildcard libpmcdev/examples/*.c))

.PHONY: examples
selftests: examples
examples: $(EXAMPLES)

$(EXAMPLES): $(O)/%: %.c $(LIB_OUT)/libpmcdev.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -static -pthread -o $@ $< $(LIB_OUT)/libpmcdev.a

-include $(EXAMPLES:=.d)
