# SPDX-License-Identifier: GPL-2.0

SOAK_OUT := $(TEST_OUT)/soak
SOAK_COMMON := soak module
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

$(TEST_OUT)/soak_test: | $(addprefix $(SOAK_OUT)/,storm fuzz fuzz32)

-include $(wildcard $(SOAK_OUT)/*.d)
