# SPDX-License-Identifier: GPL-2.0
#
# One program of known shares, in each of the forms that symbols come in.

OBJCOPY ?= objcopy

SHARES := $(TEST_OUT)/profile
SHARES_HEADERS := selftests/profile/shares.h selftests/lib/common.h
# At -O2, functions with the same code would be merged, and tail calls vanish.
SHARES_CC = $(CC) $(PMC_CPPFLAGS) $(PMC_CFLAGS) -Wno-unused-parameter -O1 -g \
	-fno-omit-frame-pointer -pthread -Wl,-z,now
SHARES_FORMS := $(addprefix $(SHARES)/,shares shares-fixed shares-no-id shares-32)

selftests: $(SHARES_FORMS) $(SHARES)/liblate.so $(SHARES)/shares-stripped

$(SHARES)/shares: SHARES_FORM := -fPIE -pie -Wl,--build-id
$(SHARES)/shares-fixed: SHARES_FORM := -fno-PIE -no-pie -Wl,--build-id
$(SHARES)/shares-no-id: SHARES_FORM := -Wl,--build-id=none
$(SHARES)/shares-32: SHARES_FORM := -m32 -Wl,--build-id

$(SHARES_FORMS): selftests/profile/shares.c $(SHARES_HEADERS)
	@mkdir -p $(@D)
	$(SHARES_CC) $(SHARES_FORM) -Wl,-rpath,'$$ORIGIN' -o $@ $< -ldl

$(SHARES)/liblate.so: selftests/profile/late.c $(SHARES_HEADERS)
	@mkdir -p $(@D)
	$(SHARES_CC) -fPIC -shared -Wl,--build-id -o $@ $<

# The debug file is out of the way; the tests put it where it is to be found.
$(SHARES)/shares-stripped: $(SHARES)/shares
	@mkdir -p $(@D)/debug
	$(OBJCOPY) --only-keep-debug $< $(@D)/debug/shares.debug
	$(OBJCOPY) --strip-all --add-gnu-debuglink=$(@D)/debug/shares.debug $< $@

# Programs as people build them, in three languages.  Only the tests of Rust need rustc.
RUSTC ?= rustc
PLAIN_FLAGS := -O2 -g -fomit-frame-pointer -pthread
PLAIN_FORMS := $(addprefix $(SHARES)/,plain plain-32 plain-framed)
RUST_FORMS := $(addprefix $(SHARES)/,words-rust words-rust-v0)

selftests: $(PLAIN_FORMS) $(SHARES)/words-cxx $(if $(shell command -v $(RUSTC)),$(RUST_FORMS))

$(SHARES)/plain-32: PLAIN_FORM := -m32
$(SHARES)/plain-framed: PLAIN_FORM := -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -g0
$(SHARES)/words-rust-v0: PLAIN_FORM := -C symbol-mangling-version=v0

# The tests read the source by the path that the debug information has.
$(PLAIN_FORMS): selftests/profile/plain.c
	@mkdir -p $(@D)
	$(CC) $(PMC_CPPFLAGS) $(PMC_CFLAGS) -Wno-unused-parameter $(PLAIN_FLAGS) $(PLAIN_FORM) \
		-Wl,--build-id -o $@ $(abspath $<)

$(SHARES)/words-cxx: selftests/profile/words.cpp
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(PLAIN_FLAGS) -Wl,--build-id -o $@ $<

$(RUST_FORMS): selftests/profile/words.rs
	@mkdir -p $(@D)
	$(RUSTC) -O -g -D warnings $(PLAIN_FORM) -o $@ $<
