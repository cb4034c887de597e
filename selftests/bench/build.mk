# SPDX-License-Identifier: GPL-2.0
#
#   make bench        on this machine's PMU if the module is loaded, else the rig
#   make bench-host   on this machine's PMU, as root
#   make bench BENCH_RIG='--cpu zen2'   on the rig, with these launcher options

BENCH_OUT := $(O)/selftests/bench
BENCH_SOURCES := $(wildcard selftests/bench/*.c)
BENCH_PAPI := $(shell pkg-config --libs papi 2>/dev/null)
ifeq ($(BENCH_PAPI),)
BENCH_SOURCES := $(filter-out %/with_papi.c,$(BENCH_SOURCES))
else
BENCH_CFLAGS := $(shell pkg-config --cflags papi)
endif
BENCH_OBJS := $(patsubst %.c,$(O)/%.o,$(BENCH_SOURCES))

selftests: $(BENCH_OUT)/bench

# perf's read loop is compiled here, and must not suffer from a debug build.
$(BENCH_OUT)/%.o: selftests/bench/%.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -Iselftests -pthread $(BENCH_CFLAGS) -c -o $@ $<

$(BENCH_OUT)/bench: $(BENCH_OBJS) | $(LIB_OUT)/libpmcdev.so
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(TEST_LIBS) $(BENCH_PAPI)

# The kernel registers one of these only if it has found a PMU.
BENCH_HOST_PMU := $(wildcard $(addprefix /sys/bus/event_source/devices/,cpu cpu_core))
BENCH_ON := $(if $(BENCH_RIG),rig,$(if $(and $(wildcard /dev/pmc),$(BENCH_HOST_PMU)),host,rig))

.PHONY: bench bench-host bench-rig
bench: bench-$(BENCH_ON)

bench-host: $(BENCH_OUT)/bench
	$(if $(filter 0,$(shell id -u)),,sudo )$<

bench-rig:
	selftests/rig/run $(BENCH_RIG) -- sh -c '"$$RIG_BUILD"/selftests/bench/bench'

-include $(BENCH_OBJS:.o=.d)
-include $(wildcard selftests/bench/*/build.mk)
