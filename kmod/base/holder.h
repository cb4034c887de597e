/* SPDX-License-Identifier: GPL-2.0 */
/* Who holds a lease, and the limits on each unprivileged user. */
#ifndef PMC_BASE_HOLDER_H
#define PMC_BASE_HOLDER_H

#include <linux/capability.h>
#include <linux/pmc.h>
#include <linux/user_namespace.h>

/* The process that asked for a lease, as it was then.  Constant, but for @charged. */
struct pmc_holder {
	bool privileged;
	bool secret;			/* its own user may not inspect it */
	struct pid *pid;
	struct pid_namespace *pid_ns;
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct pmc_user *user;		/* NULL if privileged, and then there is no limit */
	/* To uncharge at the end.  Mapping a ring adds to it, under pmc_rings.mutex. */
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

/* Has the caller CAP_PERFMON?  Most have no need of it, so do not audit. */
static inline bool pmc_privileged(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

#endif /* PMC_BASE_HOLDER_H */
