# SPDX-License-Identifier: GPL-2.0
#
# Only the rig names a SECILC: a real machine must never load this policy.

ifdef SECILC
selftests: $(TEST_OUT)/selinux/policy
endif

# Version 32 is the newest that Linux 5.10 reads.
$(TEST_OUT)/selinux/policy: selftests/selinux/policy.cil
	@mkdir -p $(@D)
	$(SECILC) --policyvers 32 --output $@ --filecontext /dev/null $<
