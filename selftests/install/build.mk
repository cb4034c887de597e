# SPDX-License-Identifier: GPL-2.0

.PHONY: test-install
test-install: python test-package
	@selftests/install/run
