# SPDX-License-Identifier: GPL-2.0

$(TEST_OUT)/programs/instrumented: private TEST_CFLAGS += -finstrument-functions
