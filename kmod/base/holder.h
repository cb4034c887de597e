/* SPDX-License-Identifier: GPL-2.0 */
/* Who holds a lease, and the limits on each unprivileged user. */
#ifndef PMC_BASE_HOLDER_H
#define PMC_BASE_HOLDER_H

#include <linux/capability.h>
#include <linux/pmc.h>
#include <linux/user_namespace.h>

/*
 * The process that asked for a lease, as it was at the time.  Only @charged
 * changes after the request, so the rest can be read without a lock.
 */
struct pmc_holder {
	bool privileged;		/* see pmc_privileged() */
	/*
	 * It had capabilities or was not dumpable, so other processes of the
	 * same user may not inspect it, and netlink does not tell them of it.
	 */
	bool secret;
	struct pid *pid;		/* of the thread group */
	struct pid_namespace *pid_ns;	/* in which pids are reported to it */
	const struct cred *cred;
	struct mem_cgroup *memcg;	/* pays for what forks and workers allocate for it */
	struct pmc_user *user;		/* NULL if privileged, and then there is no limit */
	/*
	 * Bytes to uncharge when the lease is destroyed.  After the grant, only
	 * mapping a ring adds to this, under pmc_rings.mutex.
	 */
	size_t charged;
	char comm[PMC_COMM_SIZE];
};

void pmc_holder_init(struct pmc_holder *holder);
int pmc_holder_limit(struct pmc_holder *holder);
bool pmc_holder_charge(const struct pmc_holder *holder, size_t bytes);
void pmc_holder_uncharge(const struct pmc_holder *holder, size_t bytes);
void pmc_holder_uninit(struct pmc_holder *holder);
void pmc_holder_free(struct pmc_holder *holder);
void pmc_holders_exit(void);

/*
 * Whether the caller has CAP_PERFMON, or CAP_SYS_ADMIN, in the initial user
 * namespace.  Most callers do not need it, so a refusal is not audited.
 */
static inline bool pmc_privileged(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

#endif /* PMC_BASE_HOLDER_H */
