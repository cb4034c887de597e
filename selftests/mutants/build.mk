# SPDX-License-Identifier: GPL-2.0

.PHONY: test-mutants
test-mutants: python
	@selftests/mutants/run
