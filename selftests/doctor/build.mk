# SPDX-License-Identifier: GPL-2.0

selftests: $(TEST_OUT)/doctor/impostor.so

$(TEST_OUT)/doctor/impostor.so: selftests/doctor/impostor.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -o $@ $<

-include $(TEST_OUT)/doctor/impostor.d
