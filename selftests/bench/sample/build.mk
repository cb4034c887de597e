# SPDX-License-Identifier: GPL-2.0
#
#   make bench-sample   what a sample costs; it needs the rig's oracle

selftests: $(BENCH_OUT)/sample/sample

# In virtual time, the timer's ticks do not depend on the load of the host.
.PHONY: bench-sample
bench-rig: bench-sample
bench-sample: python
	selftests/rig/run --virtual-time $(BENCH_RIG) -- sh -c '"$$RIG_BUILD"/selftests/bench/sample/sample'

$(BENCH_OUT)/sample/sample: selftests/bench/sample/sample.c $(BENCH_OUT)/machine.o
	@mkdir -p $(@D)
	$(COMPILE) -O1 -fno-omit-frame-pointer -o $@ $< $(BENCH_OUT)/machine.o

-include $(BENCH_OUT)/sample/sample.d
