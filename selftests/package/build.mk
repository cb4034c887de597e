# SPDX-License-Identifier: GPL-2.0
#
#   make test-package   the part of make test-install that needs no guest

.PHONY: test-package
test-package: deb-rig
	@selftests/rig/userland --packaging -- python3 -B selftests/package/package_test.py \
		build build/$(DIST).tar.gz $(DEBDIR)
