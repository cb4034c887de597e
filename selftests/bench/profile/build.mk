# SPDX-License-Identifier: GPL-2.0
#
#   make bench-profile   record -g and report, beside perf's; it needs the rig

selftests: $(BENCH_OUT)/profile/instructions

PROFILE_BENCH := python3 -B selftests/bench/profile/compare.py

# Instructions are counted in virtual time. The long recordings are made in real time,
# which is quicker, and reports on them need no PMU, so they are timed on this machine.
.PHONY: bench-profile
bench-rig: bench-profile
bench-profile: python
	selftests/rig/run --virtual-time --memory 2G $(BENCH_RIG) -- $(PROFILE_BENCH) cost
	selftests/rig/run --memory 4G $(BENCH_RIG) -- $(PROFILE_BENCH) record
	selftests/rig/userland -- $(PROFILE_BENCH) report

$(BENCH_OUT)/profile/instructions: selftests/bench/profile/instructions.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

-include $(BENCH_OUT)/profile/instructions.d
