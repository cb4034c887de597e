# SPDX-License-Identifier: GPL-2.0
#
#   make bench-messaging   what stat adds to a workload; it needs the rig's oracle

selftests: $(BENCH_OUT)/messaging/messaging

# In virtual time, the scheduler's choices do not depend on the load of the host.
.PHONY: bench-messaging
bench-rig: bench-messaging
bench-messaging: python
	selftests/rig/run --virtual-time $(BENCH_RIG) -- \
		sh -c '"$$RIG_BUILD"/selftests/bench/messaging/messaging'

$(BENCH_OUT)/messaging/messaging: $(addprefix $(BENCH_OUT)/,messaging/messaging.o machine.o tool.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

-include $(BENCH_OUT)/messaging/messaging.d
