# SPDX-License-Identifier: GPL-2.0
#
#   make bench-multiplex   only this part of make bench

MULTIPLEX_BENCH := python3 -B selftests/bench/multiplex/errors.py

.PHONY: bench-multiplex bench-multiplex-host bench-multiplex-rig
bench: bench-multiplex
bench-multiplex: bench-multiplex-$(BENCH_ON)

bench-multiplex-host: $(O)/tools/pmcdev $(O)/selftests/programs/phases
	$(if $(filter 0,$(shell id -u)),,sudo )$(MULTIPLEX_BENCH) $(O)

bench-multiplex-rig: python
	selftests/rig/run --virtual-time --timeout 1800 $(BENCH_RIG) -- \
		sh -c '$(MULTIPLEX_BENCH) "$$RIG_BUILD"'
