// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor on whether there is a PMU, and whether anything
 * else is using it or keeping us from it.
 */
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "support/perf_users.h"

bool lacks_pmu(void)
{
	return doctor->device < 0 ? pmcs_cpu_lacks_pmu() :
				    !doctor->info.out_nr_types;
}

static void describe_core(const struct core_kind *core)
{
	const struct pmc_core_type *type = &doctor->info.out_types[core->type];

	row_pass("%s version %u, %s: %u CPU%s with counters %s, of %u bits",
		 pmcs_vendor_name(doctor->info.out_vendor),
		 doctor->info.out_version, core->name, type->nr_cpus,
		 pmcs_plural(type->nr_cpus), COUNTERS(type->counters),
		 type->general_width);
}

void check_pmu(void)
{
	const struct pmc_info *info = &doctor->info;

	if (lacks_pmu()) {
		pmc_check_pmu(info);
		row_finding(FAIL, "no-pmu", "%s", pmc_error());
		return;
	}
	if (doctor->device < 0) {
		row_pass("the CPU says that it has one");
		return;
	}
	for (uint32_t type = 0; type < info->out_nr_types; type++)
		describe_core(&doctor->cores[type]);
	if (strstr(doctor->cores[0].name, "unlisted"))
		row_finding(
			WARN, "cpu-unlisted",
			"pmcdev does not know this model (family %u, model %#x), so few events have names%s; upgrade pmcdev, or give the others as rNNN and send this report so that it can be added",
			info->out_family, info->out_model,
			info->out_vendor == PMC_VENDOR_INTEL ?
				", and those that need a side register, such as off-core ones, are refused" :
				"");
}

/*
 * The module needs nothing from the policy, but a confined user may.  So this
 * always passes, and tells the user where to look.
 */
void check_selinux(void)
{
	char domain[DOMAIN_SIZE];
	enum selinux mode = selinux_mode(domain);

	if (mode == SELINUX_ENFORCING)
		row_pass(
			"enforcing, with this process in domain %s ('sudo ausearch -m avc -ts recent' lists what it denies)",
			domain);
	else
		row_pass(mode == SELINUX_OFF ? "off" : "permissive");
}

/* The finding for a refusal that we did not expect. */
static const char unexpected[] = "lease-refused";

const char *refusal_name(uint32_t reason)
{
	static const char *const findings[] = {
		[PMC_REASON_PRIVILEGED] = "counters-reserved",
		[PMC_REASON_FIRMWARE] = "firmware-has-counters",
		[PMC_REASON_LEASED] = "counters-leased",
		[PMC_REASON_PERF] = "perf-has-pmu",
		[PMC_REASON_WATCHDOG] = "watchdog-holds-pmu",
		[PMC_REASON_USER_LEASES] = "no-resources",
		[PMC_REASON_USER_BYTES] = "no-resources",
		[PMC_REASON_GUEST] = "guest-has-pmu",
		[PMC_REASON_PAUSE_FAILED] = "watchdog-not-paused",
		[PMC_REASON_PAUSE_SLOW] = "watchdog-stuck",
		[PMC_REASON_STALLED] = "cpu-busy",
	};

	return reason < ARRAY_SIZE(findings) && findings[reason] ?
		       findings[reason] :
		       unexpected;
}

void row_refusal(enum result result, uint32_t reason)
{
	const char *name = refusal_name(reason);

	if (name == unexpected || reason == PMC_REASON_WATCHDOG ||
	    reason == PMC_REASON_PAUSE_FAILED)
		result = FAIL;
	if (reason == PMC_REASON_LEASED)
		row_finding(
			result, name,
			"other leases hold the counters that it needs; end those that 'pmcdev info' lists (a service by 'sudo systemctl stop pmcdev-watch pmcdev-export'), and run doctor again");
	else
		row_finding(result, name, "%s", pmc_error());
}

static void report_other_users(void)
{
	const struct pmc_info *info = &doctor->info;
	unsigned int rows = doctor->nr_rows;
	char users[PMC_MESSAGE_SIZE / 2];
	uint64_t firmware = 0;

	for (uint32_t type = 0; type < info->out_nr_types; type++)
		firmware |= info->out_types[type].firmware;
	if (firmware)
		row_finding(
			WARN, "firmware-has-counters",
			"firmware holds counters %s, so fewer events fit at once; turn off its power or performance monitoring in its setup",
			COUNTERS(firmware));
	if (info->out_nr_leases > 1)
		row_finding(
			WARN, "other-leases",
			"other leases are in force (%u), which %s; 'pmcdev info' lists their holders",
			info->out_nr_leases - 1,
			perf_is_served() ?
				"leaves fewer counters for the checks and for perf" :
				"keeps perf out");
	if (pmcs_perf_users(users, sizeof(users)))
		row_finding(
			WARN, refusal_name(PMC_REASON_PERF),
			"perf holds some counters, for %s; to have those checked too, stop it or wait for it to end",
			users);
	if (doctor->nr_rows == rows)
		check_watchdog_kept();
	if (doctor->nr_rows == rows)
		row_pass("nobody else is using the PMU");
}

int check_pmu_users(void)
{
	struct meter lease;

	if (!doctor->info.out_nr_types) {
		row_blocked(doctor->device < 0 ? PMC_DEVICE " cannot be used" :
						 "there is no PMU");
		return -1;
	}
	/*
	 * The kernel would stay stuck in the attempt, even after we had given
	 * up.
	 */
	if (pausing_would_stall()) {
		row_blocked("the NMI watchdog cannot be paused in good time");
		return -1;
	}
	if (meter_try(&lease, INSTRUCTIONS, ANY_COUNTER, 0, 0)) {
		row_refusal(WARN, lease.reason);
		return -1;
	}
	/*
	 * The module finds firmware's counters only when it takes the PMU, so
	 * ask again.
	 */
	must(pmc_device_info(doctor->device, &doctor->info));
	report_other_users();
	return lease.fd;
}
