# SPDX-License-Identifier: GPL-2.0
#
#   make soak         the long runs, on the rig; -j2 runs two at a time
#   make soak-storm-zen2 SOAK_SECONDS=60 SOAK_SEED=7   one of them, briefly
#
# SOAK_RIG adds launcher options.

SOAK_OUT := $(TEST_OUT)/soak
SOAK_COMMON := soak hotplug module
SOAK_STORM := $(basename $(notdir $(wildcard selftests/soak/storm*.c)))
SOAK_FUZZ := $(basename $(notdir $(wildcard selftests/soak/fuzz*.c)))

# Static, since forks are many and the loader is slow under emulation.
SOAK_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -static -pthread

$(SOAK_OUT)/%.o: selftests/soak/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CFLAGS) -c -o $@ $<

$(SOAK_OUT)/%.32.o: selftests/soak/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CFLAGS) -m32 -D_FILE_OFFSET_BITS=64 -c -o $@ $<

$(SOAK_OUT)/subject: selftests/soak/subject.S selftests/soak/subject.h
	@mkdir -p $(@D)
	$(CC) -static -nostdlib -no-pie -o $@ $<

$(SOAK_OUT)/storm: $(patsubst %,$(SOAK_OUT)/%.o,$(SOAK_COMMON) $(SOAK_STORM)) | $(SOAK_OUT)/subject
	$(SOAK_LINK) -o $@ $^

$(SOAK_OUT)/fuzz: $(patsubst %,$(SOAK_OUT)/%.o,$(SOAK_COMMON) $(SOAK_FUZZ))
	$(SOAK_LINK) -o $@ $^

$(SOAK_OUT)/fuzz32: $(patsubst %,$(SOAK_OUT)/%.32.o,$(SOAK_COMMON) $(SOAK_FUZZ))
	$(SOAK_LINK) -m32 -o $@ $^

$(TEST_OUT)/soak_test $(TEST_OUT)/soak_harsh_test: | $(addprefix $(SOAK_OUT)/,storm fuzz fuzz32)

-include $(wildcard $(SOAK_OUT)/*.d)

SOAK_SECONDS ?= 1800
SOAK_FUZZ_SECONDS ?= $(shell echo $$(($(SOAK_SECONDS) / 3)))
ifndef SOAK_SEED
SOAK_SEED := $(shell date +%s)
endif

SOAK_STORMS := $(addprefix soak-storm-,skylake zen2 rt)
SOAK_FUZZINGS := $(addprefix soak-fuzz-,skylake zen2 rt)

soak-storm-skylake: SOAK_MACHINE := --cpu skylake --width 21
soak-storm-zen2: SOAK_MACHINE := --cpu zen2 --svm
soak-storm-zen2: SOAK_SWITCHES := --kvm
soak-storm-rt: SOAK_MACHINE := --kernel 6.12-rt --width 21 --apic x2apic
soak-fuzz-skylake: SOAK_MACHINE := --cpu skylake --width 21
soak-fuzz-zen2: SOAK_MACHINE := --cpu zen2
soak-fuzz-rt: SOAK_MACHINE := --kernel 6.12-rt --cpu alderlake

# $(call soak_boot,SECONDS): the time-out leaves room to say what is stuck.
soak_boot = selftests/rig/run --only soak --dirty --nmi-delay 3000 \
	--seed $(SOAK_SEED) --timeout $$(($(1) + 1200)) $(SOAK_MACHINE) $(SOAK_RIG)

.PHONY: soak $(SOAK_STORMS) $(SOAK_FUZZINGS)
soak: $(SOAK_STORMS) $(SOAK_FUZZINGS)

# The storm itself sees to it that no more NMIs go unclaimed than were foreign.
$(SOAK_STORMS): python
	$(call soak_boot,$(SOAK_SECONDS)) --expect 'NMI received for unknown reason' -- \
		build/rig/selftests/soak/storm --seed $(SOAK_SEED) \
		--seconds $(SOAK_SECONDS) --foreign-nmis --suspend $(SOAK_SWITCHES) </dev/null

$(SOAK_FUZZINGS): python
	$(call soak_boot,$(SOAK_FUZZ_SECONDS)) -- sh -ec 'cd "$$RIG_BUILD"/selftests/soak; \
		./fuzz32 "$$@"; ./fuzz "$$@" --slow-events' sh --seed $(SOAK_SEED) \
		--seconds $$(($(SOAK_FUZZ_SECONDS) / 2)) </dev/null
