// SPDX-License-Identifier: GPL-2.0
/*
 * A guest with KVM's mediated PMU gets the registers themselves, so it and a lease
 * must never exist together.  Whichever comes second is refused.
 *
 * Everyday: zen4@latest --svm
 */
#include "lib/harness.h"
#include "lib/kvm.h"
#include "lib/lease.h"
#include "lib/perf.h"

#define MEDIATED "/sys/module/kvm_amd/parameters/enable_mediated_pmu"

FIXTURE(mediated)
{
	struct guest guest;
	struct ask ask;
	bool watchdog;
};

/* KVM gives its mediated PMU only to a guest whose interrupts it handles itself. */
static void create_vm(struct guest *guest)
{
	guest_create_vm(guest);
	MUST(!ioctl(guest->vm, KVM_CREATE_IRQCHIP, 0));
}

FIXTURE_SETUP(mediated)
{
	if (!rig_present() || is_intel())
		SKIP(return, "needs an AMD model of the rig, with --svm");
	kvm_unload();
	kvm_load("enable_mediated_pmu=1");
	if (access(MEDIATED, F_OK) || *read_text(MEDIATED) != 'Y')
		SKIP(return, "needs KVM's mediated PMU");
	/* The watchdog alone would have every such guest refused. */
	self->watchdog = watchdog_reads_on();
	MUST(write_text(WATCHDOG, "0"));
	ask_init(&self->ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&self->ask);
}

FIXTURE_TEARDOWN(mediated)
{
	if (self->watchdog)
		write_text(WATCHDOG, "1");
}

TEST_F(mediated, a_lease_is_refused_until_the_guest_has_gone)
{
	int fd;

	create_vm(&self->guest);
	ASSERT_EQ(0, guest_create_vcpu(&self->guest));
	guest_run(&self->guest, 1000);
	EXPECT_EQ(-EBUSY, ask_try(&self->ask));
	EXPECT_EQ(PMC_REASON_GUEST, (int)self->ask.req.out_reason);
	EXPECT_EQ(0, query().out_state & PMC_INFO_OWNED);
	guest_run(&self->guest, 1000);

	guest_destroy(&self->guest);
	fd = ask_grant(&self->ask);
	EXPECT_EQ(count_loop(fd, 2) + 1000, count_loop(fd, 1002));
	close(fd);
}

TEST_F(mediated, a_guest_is_refused_until_the_last_lease_has_ended)
{
	int first = ask_grant(&self->ask), second = ask_grant(&self->ask);

	create_vm(&self->guest);
	ASSERT_EQ(-EBUSY, guest_create_vcpu(&self->guest));
	close(first);
	ASSERT_EQ(-EBUSY, guest_create_vcpu(&self->guest));
	EXPECT_EQ(count_loop(second, 2) + 1000, count_loop(second, 1002));
	close(second);

	ASSERT_EQ(0, guest_create_vcpu(&self->guest));
	guest_run(&self->guest, 1000);
	guest_destroy(&self->guest);
}

TEST_F(mediated, a_lease_from_before_kvm_was_loaded_keeps_the_guest_out)
{
	int fd;

	kvm_unload();
	fd = ask_grant(&self->ask);
	kvm_load("enable_mediated_pmu=1");
	create_vm(&self->guest);
	EXPECT_EQ(-EBUSY, guest_create_vcpu(&self->guest));
	close(fd);
}

TEST_F(mediated, a_guest_without_a_pmu_runs_beside_a_lease)
{
	struct kvm_enable_cap no_pmu = { .cap = KVM_CAP_PMU_CAPABILITY,
					 .args = { KVM_PMU_CAP_DISABLE } };
	int fd = ask_grant(&self->ask);

	create_vm(&self->guest);
	MUST(!ioctl(self->guest.vm, KVM_ENABLE_CAP, &no_pmu));
	ASSERT_EQ(0, guest_create_vcpu(&self->guest));
	call(fd, PMC_IOC_START, NULL);
	guest_run(&self->guest, 1000000);
	EXPECT_GT(1000, total(fd));
	EXPECT_EQ(0, status_of(fd));
	close(fd);
}

/* Else anybody could keep guests out, and have an event outlive the module. */
TEST_F(mediated, nobody_else_can_open_the_event_that_keeps_guests_out)
{
	const char *type =
		read_text("/sys/bus/event_source/devices/pmcdev/type");
	struct perf_event_attr attr = { .size = sizeof(attr) };

	ASSERT_NE(NULL, type);
	attr.type = (uint32_t)atoi(type);
	EXPECT_EQ(-1, syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0));
	EXPECT_EQ(ENOENT, errno);
}

TEST_HARNESS_MAIN
