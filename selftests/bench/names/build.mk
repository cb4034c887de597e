# SPDX-License-Identifier: GPL-2.0
#
#   make bench-names   what a vendor's name adds to stat, on the rig

.PHONY: bench-names
bench-rig: bench-names
bench-names: python
	selftests/rig/run --virtual-time $(BENCH_RIG) -- \
		python3 -B selftests/bench/names/lookup.py
