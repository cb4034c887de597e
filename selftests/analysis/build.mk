# SPDX-License-Identifier: GPL-2.0
#
# parsers.py asks for the fuzzers, with clang and its sanitizers for all.

FUZZ_OUT := $(TEST_OUT)/analysis
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard selftests/analysis/fuzz_*.c))
COMPARE_PARTS = $(filter-out %/main.o,$(call tool_objs,compare))

.PHONY: fuzzers soak-parsers
fuzzers: $(FUZZERS)

$(FUZZ_OUT)/%.o: selftests/analysis/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Wno-unused-parameter -c -o $@ $<

$(FUZZERS): %: %.o $(FUZZ_OUT)/harness.o
	$(CC) $(CFLAGS) -fsanitize=fuzzer -no-pie -Wl,--wrap=exit -o $@ \
		$(filter %.o,$^) $(filter %.a,$^) $(TOOL_LIBS)

# Without libpfm4, which is not ours, and knows the CPU that runs the fuzzer.
$(FUZZERS): $(LIB_OUT)/event/pfm_absent.o $(TOOL_COMMON) $(LIB_OUT)/libpmcdev.a
$(FUZZ_OUT)/fuzz_elf: $(O)/tools/lib/profile/binary.o
$(FUZZ_OUT)/fuzz_results: $(O)/tools/lib/results/json.o $(COMPARE_PARTS)
$(FUZZ_OUT)/fuzz_values: $(COMPARE_PARTS)
$(FUZZ_OUT)/fuzz_recording: $(filter-out %/main.o %/options.o,$(call tool_objs,report))
$(FUZZ_OUT)/fuzz_rabbit: $(patsubst %,$(O)/tools/rabbit/%.o,plot record run \
	samples script series summary value)

-include $(wildcard $(FUZZ_OUT)/*.d)

soak: soak-parsers
soak-parsers: python
	@selftests/rig/analyse --soak $(SOAK_FUZZ_SECONDS) --seed $(SOAK_SEED)
