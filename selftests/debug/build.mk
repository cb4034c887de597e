# SPDX-License-Identifier: GPL-2.0

COVERAGE := build/rig/coverage

# A boot of the debug kernel saves its counts if the directory is there.
.PHONY: test-debug
test-debug:
	@rm -rf $(COVERAGE) && mkdir -p $(COVERAGE)
	@selftests/run --debug $(ARGS); status=$$?; \
	selftests/rig/userland -- selftests/debug/coverage.py \
		build/rig/linux-*-debug/build.gcno $(COVERAGE) && exit $$status
