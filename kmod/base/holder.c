// SPDX-License-Identifier: GPL-2.0
/* Who holds a lease, and the limits on each unprivileged user. */
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "base/holder.h"

/* Kept until unloading: a few words for each user that ever took a lease. */
struct pmc_user {
	atomic_t leases;
	atomic_long_t bytes;
};

static DEFINE_XARRAY(pmc_users);

/* Counts one more lease against the caller. */
static struct pmc_user *pmc_user_get(void)
{
	unsigned long uid = __kuid_val(current_uid());
	struct pmc_user *user = xa_load(&pmc_users, uid), *fresh;

	if (!user) {
		fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
		if (!fresh)
			return ERR_PTR(-ENOMEM);
		user = xa_cmpxchg(&pmc_users, uid, NULL, fresh, GFP_KERNEL);
		if (user)
			kfree(fresh);
		if (xa_is_err(user))
			return ERR_PTR(xa_err(user));
		user = user ?: fresh;
	}
	if (!atomic_add_unless(&user->leases, 1, PMC_MAX_USER_LEASES))
		return ERR_PTR(-EDQUOT);
	return user;
}

/* Records the calling process in @holder, which is zeroed.  Pairs with pmc_holder_uninit(). */
void pmc_holder_init(struct pmc_holder *holder)
{
	holder->privileged = pmc_privileged();
	holder->secret = holder->privileged || !pmc_current_dumpable() ||
			 !cap_isclear(current_cred()->cap_permitted);
	holder->pid = get_pid(task_tgid(current));
	holder->pid_ns = get_pid_ns(task_active_pid_ns(current));
	holder->cred = get_current_cred();
	holder->memcg = get_mem_cgroup_from_mm(current->mm);
	get_task_comm(holder->comm, current);
}

/* Puts @holder, who is the caller, under its user's limits.  0, -EDQUOT or -ENOMEM. */
int pmc_holder_limit(struct pmc_holder *holder)
{
	struct pmc_user *user = pmc_user_get();

	if (IS_ERR(user))
		return PTR_ERR(user);
	holder->user = user;
	return 0;
}

bool pmc_holder_charge(const struct pmc_holder *holder, size_t bytes)
{
	struct pmc_user *user = holder->user;

	if (!user || atomic_long_add_return(bytes, &user->bytes) <= PMC_MAX_USER_BYTES)
		return true;
	pmc_holder_uncharge(holder, bytes);
	return false;
}

void pmc_holder_uncharge(const struct pmc_holder *holder, size_t bytes)
{
	if (holder->user)
		atomic_long_sub(bytes, &holder->user->bytes);
}

/* A fork may still be passing, so pmc_holder_free() follows after a grace period. */
void pmc_holder_uninit(struct pmc_holder *holder)
{
	pmc_holder_uncharge(holder, holder->charged);
	if (holder->user)
		atomic_dec(&holder->user->leases);
	put_pid(holder->pid);
	put_pid_ns(holder->pid_ns);
	put_cred(holder->cred);
}

void pmc_holder_free(struct pmc_holder *holder)
{
	mem_cgroup_put(holder->memcg);
}

void pmc_holders_exit(void)
{
	struct pmc_user *user;
	unsigned long uid;

	xa_for_each(&pmc_users, uid, user) {
		WARN_ON(atomic_read(&user->leases) || atomic_long_read(&user->bytes));
		kfree(user);
	}
	xa_destroy(&pmc_users);
}
