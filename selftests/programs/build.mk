# SPDX-License-Identifier: GPL-2.0

$(TEST_OUT)/programs/instrumented: private TEST_CFLAGS += -finstrument-functions
$(TEST_OUT)/programs/host: private TEST_CFLAGS += -rdynamic
$(TEST_OUT)/programs/triad: private TEST_CFLAGS += -fopenmp
$(TEST_OUT)/programs/bare: private TEST_LIBS := -nostdlib -static

PLUG_INS := $(addprefix $(TEST_OUT)/programs/,static.so shared.so constructor.so heavy.so light.so namesakes.so)
HOOKED := -finstrument-functions -finstrument-functions-exclude-file-list=common.h

selftests: $(PLUG_INS)
$(TEST_OUT)/programs/static.so: $(LIB_OUT)/libpmcdev.a
$(TEST_OUT)/programs/static.so: PLUG_IN_FLAGS := -Wl,--exclude-libs,ALL,-Bsymbolic $(LIB_OUT)/libpmcdev.a
$(TEST_OUT)/programs/shared.so: $(LIB_OUT)/libpmcdev.so
$(TEST_OUT)/programs/shared.so: PLUG_IN_FLAGS = $(TEST_LIBS)
$(TEST_OUT)/programs/constructor.so: PLUG_IN_FLAGS := -DCONSTRUCTOR
$(TEST_OUT)/programs/heavy.so: PLUG_IN_FLAGS := $(HOOKED) -DFUNCTION=heavy -DINSTRUCTIONS=1000000
$(TEST_OUT)/programs/light.so: PLUG_IN_FLAGS := $(HOOKED) -DFUNCTION=light -DINSTRUCTIONS=1000
$(TEST_OUT)/programs/namesakes.so: PLUG_IN_FLAGS := $(HOOKED) -DFUNCTION=heavy -DINSTRUCTIONS=1000 \
	selftests/programs/plug-ins/namesake.c

$(PLUG_INS): $(wildcard selftests/programs/plug-ins/*.c)
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CFLAGS) -shared -fPIC -o $@ selftests/programs/plug-ins/plug_in.c $(PLUG_IN_FLAGS)
