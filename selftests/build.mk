# SPDX-License-Identifier: GPL-2.0
#
# KSELFTEST_INCLUDE is the tools/testing/selftests directory of a kernel source.
# ONLY="count rig/pmu" leaves the other test programs unbuilt.

TEST_OUT := $(O)/selftests

# The product's tests are all built into $(TEST_OUT), so their names must differ.
# boots.py has the same list of folders.
TEST_DIRS := $(shell find $(addprefix selftests/,kmod library tools docs release) -type d)
tests_in = $(patsubst %.$(1),$(TEST_OUT)/%,$(notdir $(wildcard $(TEST_DIRS:=/*_test.$(1)))))
vpath %_test.c $(TEST_DIRS)
vpath %_test.py $(TEST_DIRS)

TESTS := $(call tests_in,c) $(patsubst %.c,$(O)/%,$(wildcard selftests/rig/*_test.c))
TEST_SCRIPTS := $(call tests_in,py)
TEST_PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard selftests/programs/*.c))

# As in the kernel, a callback need not use its parameters.
TEST_CFLAGS = -Wno-unused-parameter -Iselftests -isystem $(KSELFTEST_INCLUDE) -pthread
# Bound at once: lazy binding would add instructions to a first call only.
TEST_LIBS = -L$(LIB_OUT) -Wl,-z,now,--as-needed -lpmcdev -lm -Wl,-rpath,$(abspath $(LIB_OUT))

.PHONY: selftests
selftests: $(TEST_SCRIPTS) $(TEST_PROGRAMS) \
	$(filter $(or $(ONLY:%=$(TEST_OUT)/%_test),%),$(TESTS) $(TEST_OUT)/abi32_test)

define build_test
@test -f "$(KSELFTEST_INCLUDE)/kselftest_harness.h" || { echo "No" \
	"kselftest_harness.h: set KSELFTEST_INCLUDE to" \
	"tools/testing/selftests of a kernel source." >&2; exit 1; }
@mkdir -p $(@D) $(O)/$(<D)
$(COMPILE) $(TEST_CFLAGS) -MF $(O)/$(<:.c=.d) -o $@ $< $(TEST_LIBS)
endef

$(call tests_in,c): $(TEST_OUT)/%: %.c | $(LIB_OUT)/libpmcdev.so
	$(build_test)

$(TEST_OUT)/%: selftests/%.c | $(LIB_OUT)/libpmcdev.so
	$(build_test)

$(TEST_OUT)/socket_test: $(O)/tools/libcommon.a
$(TEST_OUT)/socket_test: private TEST_LIBS := $(O)/tools/libcommon.a $(TEST_LIBS)

$(TEST_SCRIPTS): $(TEST_OUT)/%: %.py
	@mkdir -p $(@D)
	printf '#!/bin/sh\nPYTHONPATH="%s" exec python3 -B "%s" "$${0%%/*}" "$$@"\n' \
		'$(abspath selftests/lib)' '$(abspath $<)' >$@
	chmod +x $@

$(TEST_OUT)/abi32_test: selftests/kmod/abi_test.c $(TEST_OUT)/abi_test
	$(COMPILE) $(TEST_CFLAGS) -m32 -static -o $@ $<

-include $(wildcard $(TEST_DIRS:%=$(O)/%/*.d) $(TEST_OUT)/rig/*.d) $(TEST_PROGRAMS:=.d)
-include $(wildcard selftests/*/build.mk)

.PHONY: test test-matrix test-host demo
test:
	@selftests/run

test-matrix:
	@selftests/run --matrix

test-host: all selftests
	@PATH="$(abspath $(O)/tools):$$PATH" selftests/run --host

demo:
	@selftests/rig/run -- selftests/demo </dev/null
